"""Systems: functions whose signature is their query."""

import dataclasses
import dis
import inspect
import itertools
import typing
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, TypeVar, overload

import numpy as np

from ..errors import EcotopeError, as_names, at_caller, at_line, is_engine_module, unknown
from ..views.arena import Arena
from ..views.entity import Entity
from ..views.kind import Kind
from ..views.random import Random
from ..views.space.layer import Layer
from ..views.space.links import Links
from ..views.space.places import Space

T = TypeVar("T")

Before = Annotated[T, "before"]
"""`Before[Kind]` or `Before[Layer]`: a read-only copy, made as the system begins."""

Data = Annotated[np.ndarray, "data"]
"""A read-only float array, from `system.using(name=array)` or `world.provide(name, array)`."""

_ROLES = {view: view.__name__.lower() for view in (Entity, Kind, Layer, Links, Arena, Random, Space)}
_BINDABLE = ("kind", "layer", "links", "settings", "data", "component")
_USUAL_TYPES = {"rng": "Random", "me": "Entity", "self": "Entity", "grid": "Space"}


class Parameter(NamedTuple):
    """What one parameter of a system asks for."""

    name: str
    role: str
    type: Any
    before: bool = False


@dataclass(frozen=True, eq=False)
class System:
    """A function whose signature is its query."""

    function: Callable[..., Any]
    parameters: tuple[Parameter, ...]
    on_columns: bool = False
    kinds: tuple[str, ...] = ()
    bindings: Mapping[str, Any] = field(default_factory=dict)
    period: int | str | None = None
    compiled: bool = True
    lot: object = None
    """What the systems of one `together` have in common."""
    loads: tuple[str, str] | None = None
    """For a step of `loading`: the method of the world that takes what it returns, and the kind or links it names."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def per_entity(self) -> bool:
        return bool(self.kinds) or any(parameter.role in ("component", "entity") for parameter in self.parameters)

    def asks_for(self, role: str) -> list[Any]:
        """The names of the kinds, layers or links that it asks for."""
        return [self.bindings.get(p.name, p.name) for p in self.parameters if p.role == role]

    def runs_on(self, kind: str, components: Container[type]) -> bool:
        fits = all(p.type in components for p in self.parameters if p.role == "component")
        return self.per_entity and fits and kind in (self.kinds or [kind])

    def on(self, *kinds: str) -> "System":
        """The same system, for these kinds only."""
        return dataclasses.replace(self, kinds=kinds)

    def every(self, period: int | str) -> "System":
        """The same system, only in ticks that are multiples of a number, or of a setting such as "season.length".

        A setting of 0 turns it off.
        """
        if not isinstance(period, str) and (type(period) is not int or period < 1):
            raise at_caller(f"{self.name}.every() takes a whole number of ticks or a setting's key, not {period!r}.")
        return dataclasses.replace(self, period=period)

    def using(self, **bindings: Any) -> "System":
        """The same system, with parameters bound to arrays, to `named` components, or to things of other names."""
        known = {p.name: p for p in self.parameters if p.role in _BINDABLE}
        for name in bindings.keys() - known:
            raise at_caller(f"{self.name}.using(): {unknown('parameter', name, known)}")
        types = {name: bindings.pop(name) for name in list(bindings) if known[name].role == "component"}
        for name, cls in types.items():
            if not (isinstance(cls, type) and issubclass(cls, known[name].type)):
                wanted = known[name].type.__name__
                raise at_caller(f'{self.name}.using(): `{name}` takes a class such as named({wanted}, "other").')
        parameters = tuple(p._replace(type=types.get(p.name, p.type)) for p in self.parameters)
        return dataclasses.replace(self, parameters=parameters, bindings={**self.bindings, **bindings})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<system {self.name}>"

    def error(self, message: str) -> EcotopeError:
        """An error that points at the system's definition."""
        return _error_at(self.function, message)


@overload
def system(function: Callable[..., Any], /) -> System: ...
@overload
def system(*, on: str | Sequence[str] = (), compiled: bool = True) -> Callable[[Callable[..., Any]], System]: ...
def system(function: Any = None, /, *, on: str | Sequence[str] = (), compiled: bool = True) -> Any:
    """Declare a rule: for each entity that has the components it asks for, or else once for the arena.

    With `compiled=False` it runs as plain Python, in the same order, and may use any library.
    """
    return _declare(function, on, on_columns=False, compiled=compiled)


@overload
def column_system(function: Callable[..., Any], /) -> System: ...
@overload
def column_system(*, on: str | Sequence[str]) -> Callable[[Callable[..., Any]], System]: ...
def column_system(function: Any = None, /, *, on: str | Sequence[str] = ()) -> Any:
    """Declare a rule that runs as Python, once for each kind that it matches, with fields as numpy arrays."""
    return _declare(function, on, on_columns=True, compiled=False)


def together(*systems: System) -> list[System]:
    """One step in which the entities of all these systems, each on kinds of its own, take turns in one random order."""
    for one in systems:
        if not isinstance(one, System) or one.on_columns or not one.per_entity:
            raise at_caller(f"together() takes systems that run for each entity, and {one!r} is not one.")
        if one.period != systems[0].period:
            raise at_caller(f"{systems[0].name} and {one.name} take turns together, so give them the same every().")
    lot = object()
    return [dataclasses.replace(one, lot=lot) for one in systems]


def continues_lot(steps: Sequence[Any], place: int) -> bool:
    """Whether the step at this place takes turns together with the one before it."""
    lots = [step.lot for step in steps[max(place - 1, 0) : place + 1] if isinstance(step, System) and step.lot]
    return len(lots) == 2 and lots[0] is lots[1]


def step_name(step: Any) -> str:
    return getattr(step, "name", None) or type(step).__name__


def _declare(function: Any, on: str | Sequence[str], on_columns: bool, compiled: bool) -> Any:
    kinds = tuple(as_names(on))
    frame: Any = inspect.currentframe()
    names = frame.f_back.f_back.f_locals

    def declare(function: Any) -> System:
        if not inspect.isfunction(function):
            raise at_caller('a system is a plain function. To choose its kinds, write @system(on="wolf").')
        if function.__code__.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
            raise _error_at(function, "a system runs to its end each tick, so it cannot yield or be async.")
        parameters = _parameters(function, names)
        _refuse_lost_stores(function, parameters)
        return System(function, parameters, on_columns, kinds, compiled=compiled)

    return declare if function is None else declare(function)


def _parameters(function: Callable[..., Any], names: Mapping[str, Any]) -> tuple[Parameter, ...]:
    try:
        hints = typing.get_type_hints(function, localns=dict(names), include_extras=True)
    except NameError as error:
        raise _error_at(function, f"an annotation of {function.__name__} is not defined yet: {error}.") from None
    parameters = []
    for name, declared in inspect.signature(function).parameters.items():
        if name not in hints or declared.kind is not declared.POSITIONAL_OR_KEYWORD:
            example = f"`{name}: {_USUAL_TYPES.get(name) or name.title().replace('_', '')}`"
            raise _error_at(
                function, f"the parameter `{name}` needs an annotation that says what it is, like {example}."
            )
        hint, *marks = typing.get_args(hints[name]) if typing.get_origin(hints[name]) is Annotated else (hints[name],)
        role = "data" if "data" in marks else _ROLES.get(hint) or getattr(hint, "__ecotope__", None)
        if role is None or ("before" in marks and role not in ("kind", "layer")):
            raise _error_at(
                function,
                f"the parameter `{name}` asks for {getattr(hint, '__name__', hint)}, which the engine cannot supply. "
                "Use a class declared with @component, @settings or @state, or one of "
                "Entity, Kind, Layer, Links, Before[Kind], Before[Layer], Space, Random, Arena and Data.",
            )
        parameters.append(Parameter(name, role, hint, "before" in marks))
    return tuple(parameters)


def _refuse_lost_stores(function: Callable[..., Any], parameters: Sequence[Parameter]) -> None:
    """`position = ...` only gives the name another meaning. If nothing reads it again, it was meant for the world."""
    fixes = {"layer": "cells", "component": "fields", "state": "fields"}
    last: dict[str, tuple[bool, Any]] = {}
    for previous, step in itertools.pairwise(dis.get_instructions(function)):
        if "BACKWARD" in step.opname:  # a loop's next round may read any name
            last.clear()
        elif "FAST" in step.opname:
            in_place = previous.opname == "BINARY_OP" and previous.argrepr.endswith("=")  # as numpy's `scent *= 0.9`
            names = step.argval if isinstance(step.argval, tuple) else [step.argval]
            last |= dict.fromkeys(names, (step.opname == "STORE_FAST" and not in_place, step.positions))
    for name, role, *_ in parameters:
        lost, positions = last.get(name, (False, None))
        if lost and role in fixes:
            problem = f"assigning to `{name}` changes nothing in the world. Assign to its {fixes[role]} instead."
            raise EcotopeError(at_line(function.__code__.co_filename, positions.lineno, problem))


def _error_at(function: Callable[..., Any], message: str) -> EcotopeError:
    if is_engine_module(function.__globals__):
        return at_caller(message)
    code = function.__code__
    try:
        lines, first = inspect.getsourcelines(code)
    except OSError:  # typed at a prompt
        lines, first = [], code.co_firstlineno
    past_decorators = next((i for i, line in enumerate(lines) if line.lstrip().startswith("def ")), 0)
    return EcotopeError(at_line(code.co_filename, first + past_decorators, message))
