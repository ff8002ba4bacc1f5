"""Numbers that are reduced inside the compiled loop and kept for every tick."""

from typing import TYPE_CHECKING, NamedTuple

from .errors import at_caller, unknown
from .fields import name_of

if TYPE_CHECKING:
    from .scenario import Scenario


class Series(NamedTuple):
    reduction: str
    path: str


def mean(path: str) -> Series:
    """The mean of "kind.component.field" over the living; NaN when there are none."""
    return Series("mean", path)


def total(path: str) -> Series:
    """The sum of "kind.component.field" or of a "layer", or the value of a "state.field"."""
    return Series("total", path)


def check_series(scenario: "Scenario") -> None:
    fields = [
        f"{kind}.{name}" for kind, rows in scenario.rows.items() for name in rows.columns if not rows.dtype[name].shape
    ]
    asked = (p for step in (*scenario.setup, *scenario.systems) for p in getattr(step, "parameters", ()))
    states = [
        f"{name_of(p.type)}.{f.name}" for p in asked if p.role == "state" for f in p.type.__layout__ if not f.shape
    ]
    for name, series in scenario.series.items():
        if not isinstance(series, Series) or name in ("tick", *scenario.kinds):
            raise at_caller(f"the series {name!r} must be a mean(...) or a total(...), and not be named after a kind.")
        known = fields if series.reduction == "mean" else [*fields, *scenario.layers, *states]
        if series.path not in known:
            raise at_caller(f"the series {name!r} reads an {unknown('field', series.path, known)}")
