"""Numbers that are reduced inside the compiled loop and kept for every tick."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..errors import at_caller, unknown
from .components import BLOB, Field, name_of
from .rows import RowLayout


class Series(NamedTuple):
    reduction: str
    path: str


def mean(path: str) -> Series:
    """The mean of "kind.component.field" over the living; NaN when there are none."""
    return Series("mean", path)


def total(path: str) -> Series:
    """The sum of "kind.component.field" or of a "layer", or the value of a "state.field"."""
    return Series("total", path)


def _is_number(field: Field) -> bool:
    return not (field.shape or field.members or field.dtype == BLOB)


def check_series(
    named: Mapping[str, Any], kinds: Mapping[str, RowLayout], layers: Iterable[str], steps: Iterable[Any]
) -> None:
    fields = []
    for kind, rows in kinds.items():
        fields += [f"{kind}.{part.name}.{field.name}" for part, field, _ in rows.fields() if _is_number(field)]
        fields += [f"{kind}.{part.name}.active" for part in rows.components.values() if part.switch is not None]
    asked = (p for step in steps for p in getattr(step, "parameters", ()))
    states = [
        f"{name_of(p.type)}.{f.name}" for p in asked if p.role == "state" for f in p.type.__layout__ if _is_number(f)
    ]
    for name, series in named.items():
        if not isinstance(series, Series) or name in ("tick", *kinds):
            raise at_caller(f"the series {name!r} must be a mean(...) or a total(...), and not be named after a kind.")
        known = fields if series.reduction == "mean" else [*fields, *layers, *states]
        kind, _, rest = series.path.partition(".")
        if series.path not in known and kind in kinds and rest in kinds[kind].columns:
            raise at_caller(
                f"the series {name!r} reads {series.path}, which is an enum or an array. Have a system count into a "
                '@state class, and use total("state.field").'
            )
        if series.path not in known:
            raise at_caller(f"the series {name!r} reads an {unknown('field', series.path, known, known)}")
