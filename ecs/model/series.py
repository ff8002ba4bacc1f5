"""Numbers that are kept for every tick: reductions made inside the compiled loop, and what functions return."""

import dataclasses
import enum
import inspect
import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import at_caller, unknown
from .components import BLOB, Field, name_of
from .layers import number_type
from .relations import Relation
from .rows import RowLayout
from .systems import Parameter, System

Function = Callable[[Any], Any]


class Series(NamedTuple):
    """A path is "kind.component.field", "links.field" or "layer"; with a `function`, also "kind" or "links".

    `function` is given what the path names, and gives the number. `where` is given the entity, the link or the cell's
    value, and says whether it takes part. Both are compiled.
    """

    reduction: str
    path: str
    function: Function | None = None
    where: Function | None = None
    value: Any = None  # that which is counted, or a quantile's share


def mean(path: str, function: Function | None = None, *, where: Function | None = None) -> Series:
    """The mean over the living, the links or the cells; NaN when there are none."""
    return Series("mean", path, function, where)


def total(path: str, function: Function | None = None, *, where: Function | None = None) -> Series:
    """Their sum, or the value of a "state.field"."""
    return Series("total", path, function, where)


def minimum(path: str, function: Function | None = None, *, where: Function | None = None) -> Series:
    return Series("minimum", path, function, where)


def maximum(path: str, function: Function | None = None, *, where: Function | None = None) -> Series:
    return Series("maximum", path, function, where)


def quantile(path: str, share: float, function: Function | None = None, *, where: Function | None = None) -> Series:
    """As `numpy.quantile` gives it: a `share` of 0.5 is the median."""
    if not (isinstance(share, numbers.Real) and 0 <= share <= 1):
        raise at_caller(f"a quantile takes a share from 0 to 1, not {share!r}.")
    return Series("quantile", path, function, where, float(share))


def count(path: str, which: Any = None, *, where: Function | None = None) -> Series:
    """How many have the value `which`, or pass it as a test. Without it, an enum gives a series for each member."""
    is_test = inspect.isfunction(which)
    return Series("count", path, which if is_test else None, where, None if is_test else which)


def checked_series(
    named: Mapping[str, Any],
    kinds: Mapping[str, RowLayout],
    layers: Mapping[str, Any],
    links: Mapping[str, Relation],
    steps: Iterable[Any],
) -> dict[str, Any]:
    """The same, with a series for each member of an enum that is counted."""
    fields = {f"{kind}.{name}": field for kind, rows in kinds.items() for name, field in rows.named_fields.items()}
    fields |= {f"{link}.{name}": field for link, relation in links.items() for name, field in relation.columns.items()}
    fields |= {name: Field(name, np.dtype(number_type(values))) for name, values in layers.items()}
    asked = (p.type for step in steps for p in getattr(step, "parameters", ()) if p.role == "state")
    states = [f"{name_of(cls)}.{field.name}" for cls in asked for field in cls.__layout__ if _is_number(field)]
    checked = {}
    for name, series in named.items():
        if not isinstance(name, str) or name in ("tick", *kinds):
            raise at_caller(f"a series cannot be named {name!r}. Give it text that is not 'tick' or a kind's name.")
        if not isinstance(series, Series):
            _check_function(name, series, kinds)
            checked[name] = series
        elif series == total(series.path) and series.path in states:
            checked[name] = series
        elif series.path in fields or series.path in (*kinds, *links):
            checked |= dict(_checked_reduction(name, series, fields.get(series.path)))
        elif series.path in states:
            raise at_caller(f'the series {name!r} reads a state, which is one number. Use total("{series.path}").')
        else:
            known = [*fields, *states, *links]
            raise at_caller(f"the series {name!r} reads an {unknown('field', str(series.path), known, known)}")
    return checked


def _is_number(field: Field) -> bool:
    return not (field.shape or field.members or field.dtype == BLOB)


def _takes_one(function: Any) -> bool:
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        return False
    return True


def _check_function(name: str, given: Any, kinds: Mapping[str, RowLayout]) -> None:
    if isinstance(given, System):
        run_on = [kind for kind, rows in kinds.items() if given.runs_on(kind, rows.components)]
        if given.per_entity and not given.on_columns:
            raise given.error(
                f"the series {name!r} is one number, and {given.name} runs for each entity. Ask for a Kind and loop "
                "over it, or make it a @column_system."
            )
        if len(run_on) > 1:
            raise given.error(f'the series {name!r} could be of {" or ".join(run_on)}. Choose with .on("...").')
        return
    hints = inspect.get_annotations(given).values() if inspect.isfunction(given) else ()
    if any(hasattr(hint, "__ecotope__") or hasattr(hint, "_owner") for hint in hints):
        raise at_caller(f"the series {name!r} asks for what a system does. Put @system or @column_system above it.")
    if not _takes_one(given):
        raise at_caller(
            f"the series {name!r} must be a count(...), mean(...), total(...), minimum(...), maximum(...) or "
            "quantile(...), a system that returns a number, or a function of the world."
        )


def _checked_reduction(name: str, series: Series, field: Field | None) -> Iterator[tuple[str, Series]]:
    """`field` is None for whole entities or links."""
    for function in series.function, series.where:
        if function is not None and not (inspect.isfunction(function) and _takes_one(function)):
            raise at_caller(f"the series {name!r} takes a function of one argument, not {function!r}.")
    counts = series.reduction == "count"
    if series.function or (field is None and counts and series.value is None):
        yield name, series
    elif field is None:
        raise at_caller(f"the series {name!r} needs a field of {series.path!r}, or a function that is given each one.")
    elif counts and field.members:
        members = field.members.__members__
        if series.value is None:
            yield from ((f"{name}.{member.name}", series._replace(value=member)) for member in field.members)
        elif isinstance(series.value, field.members) or (isinstance(series.value, str) and series.value in members):
            yield name, series._replace(value=members[getattr(series.value, "name", str(series.value))])
        else:
            raise at_caller(f"the series {name!r} counts an {unknown('member', str(series.value), members)}")
    elif not _is_number(field):
        raise at_caller(
            f"the series {name!r} reads {series.path}, which is an enum or an array. Use count(...) for an enum, or "
            "add a function that gives a number."
        )
    elif counts and isinstance(series.value, enum.IntEnum | np.generic):
        yield name, series._replace(value=np.asarray(series.value).item())
    elif counts and not isinstance(series.value, int | float | None):
        raise at_caller(f"the series {name!r} counts numbers, so it takes a number or a test, not {series.value!r}.")
    else:
        yield name, series


def methods_for(named: Mapping[str, Any]) -> dict[str, Any]:
    """The reductions' functions as methods of an arena, by which the generated source calls them."""
    methods = {}
    for number, series in enumerate(named.values()):
        if not isinstance(series, Series):
            continue
        for part in ("function", "where"):
            if function := getattr(series, part):
                methods[f"_{part}_{number}"] = _around(function, part, ["root", "thing"], "return given_(thing)")
        if series.reduction == "count" and series.value is not None:
            methods[f"_function_{number}"] = _around(series.value, "has", ["root", "thing"], "return thing == given_")
    return methods


def readers(named: Mapping[str, Any]) -> list[System]:
    """For each series that is a system, a step that keeps what it returns in the part ("series", its number)."""
    steps = []
    for number, given in enumerate(named.values()):
        if isinstance(given, System):
            names = [parameter.name for parameter in given.parameters]
            body = f"reading_.value = given_({', '.join(names)})"
            function = _around(given.function, given.name, [*names, "reading_"], body)
            parameters = (*given.parameters, Parameter("reading_", "series", None))
            bindings = {**given.bindings, "reading_": str(number)}
            steps.append(dataclasses.replace(given, function=function, parameters=parameters, bindings=bindings))
    return steps


def _around(given: Any, name: str, parameters: Sequence[str], body: str) -> Any:
    """A function outside the engine, so that what it is given is compiled and watched for edits as a rule's helper is.

    An error in its one line points at where `given` is defined.
    """
    code = getattr(given, "__code__", None)
    source = "\n" * (code.co_firstlineno - 1 if code else 0) + f"def around({', '.join(parameters)}): {body}"
    names: dict[str, Any] = {"__name__": "series", "given_": given}
    exec(compile(source, code.co_filename if code else "<series>", "exec"), names)
    names["around"].__name__ = name
    return names["around"]
