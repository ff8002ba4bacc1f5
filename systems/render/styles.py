"""A scenario's looks, checked, and with whatever they leave out filled in."""

import dataclasses
import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import matplotlib
import numpy as np

from ...components import Look, Position, Segment
from ...ecs import EcotopeError, Scenario, unknown
from .canvas import SHAPES
from .colours import pixel

_KIND_COLOURS = ("#56b4e9", "#f5a623", "#2ecc9a", "#e879b9", "#f0e442", "#a78bfa", "#ef6548", "#c9d1d9")
_LAYER_COLOURS = ("#2a8c7c", "#b5651d", "#6f5bd0", "#b03a68", "#3a6fb0")
_WALL_COLOUR = "#9aa5b1"
_STILL_SHAPES = ("circle", "triangle", "square", "rhombus")
_FACING_SHAPES = ("boid", "agent", "triangle", "rhombus")
_AMOUNTS = ("size", "sight", "half_angle", "danger", "body")
LEVELS = 128


@dataclass(frozen=True)
class KindStyle:
    name: str
    colour: int
    shape: str
    """One of `SHAPES`, or "line" for a kind with a Segment."""
    amounts: dict[str, float | str]
    """Those that the look gives: numbers, or the names of fields."""
    target: str | None


@dataclass(frozen=True)
class LayerStyle:
    name: str
    colours: np.ndarray
    opacities: np.ndarray
    """The pixel and the opacity of each of the `LEVELS`."""
    low: float | None
    high: float | None


def styles_of(scenario: Scenario) -> tuple[list[KindStyle], list[LayerStyle]]:
    """Raises EcotopeError for a look that cannot be drawn."""
    kinds: list[KindStyle] = []
    layers: list[LayerStyle] = []
    for name in (*scenario.kinds, *scenario.layers):
        look = scenario.looks.get(name, Look())
        try:
            if not isinstance(look, Look):
                raise EcotopeError(f'{look!r} is not a Look. Write, for example, Look("crimson", "triangle").')
            if len(kinds) < len(scenario.kinds):
                kinds.append(_kind_style(scenario, name, look, kinds))
            else:
                layers.append(_layer_style(scenario, name, look, len(layers)))
        except EcotopeError as error:
            raise EcotopeError(f"the look of {name!r}: {error}") from None
    return kinds, layers


def has_heading(fields: Any) -> bool:
    return "heading.degrees" in fields or ("velocity.x" in fields and "velocity.y" in fields)


def _kind_style(scenario: Scenario, name: str, look: Look, earlier: list[KindStyle]) -> KindStyle:
    layout = scenario.rows[name]
    fields = [field for field in layout.columns if not layout.dtype[field].shape]
    if look.shape not in (None, *SHAPES):
        raise EcotopeError(unknown("shape", str(look.shape), SHAPES))
    if look.target is not None and look.target not in (ids := [f for f in fields if layout.dtype[f] == np.int64]):
        raise EcotopeError(unknown("Id field", str(look.target), ids))
    amounts = {part: _amount(scenario, part, getattr(look, part), fields) for part in _AMOUNTS}
    if any(isinstance(amount, float) and amount < 0 for amount in amounts.values()):
        raise EcotopeError("sizes, radii and angles cannot be negative.")
    if Segment in layout.components and Position not in layout.components:
        shape, colour = "line", look.colour or _WALL_COLOUR
    else:
        taken = [style.shape for style in earlier] + [getattr(other, "shape", "") for other in scenario.looks.values()]
        shape = look.shape or min(_FACING_SHAPES if has_heading(fields) else _STILL_SHAPES, key=taken.count)
        colour = look.colour or _KIND_COLOURS[len(earlier) % len(_KIND_COLOURS)]
    given = {part: amount for part, amount in amounts.items() if amount is not None}
    return KindStyle(name, pixel(colour), shape, given, look.target)


def _layer_style(scenario: Scenario, name: str, look: Look, depth: int) -> LayerStyle:
    low, high = (_amount(scenario, part, getattr(look, part), []) for part in ("low", "high"))
    if low is not None and high is not None and low > high:
        raise EcotopeError(f"low ({low:g}) is above high ({high:g}). Swap them.")
    colour, ramp = look.colour or _LAYER_COLOURS[depth % len(_LAYER_COLOURS)], np.linspace(0, 1, LEVELS)
    style = LayerStyle(name, np.zeros(LEVELS, np.uint32), ramp * (0.75 if depth else 1.0), low, high)
    if matplotlib.colors.is_color_like(colour):
        style.colours[:] = pixel(colour)
        return style
    if colour not in matplotlib.colormaps:
        raise EcotopeError(unknown("colour or colour map", str(colour), matplotlib.colormaps))
    style.colours[:] = [pixel(tuple(shade)) for shade in matplotlib.colormaps[colour](ramp)]
    return style if depth else dataclasses.replace(style, opacities=np.full(LEVELS, 0.7))  # upper layers let it show


def _amount(scenario: Scenario, part: str, amount: Any, fields: list[str]) -> Any:
    if amount is None or (isinstance(amount, str) and amount in fields):
        return amount
    if isinstance(amount, str):
        settings = scenario.settings.flat()
        if amount not in settings:
            raise EcotopeError(unknown("setting or field", amount, [*settings, *fields]))
        amount = settings[amount]
    if not (isinstance(amount, Real) and math.isfinite(amount)):
        raise EcotopeError(f"{part} must be a finite number, or name one, not {amount!r}.")
    return float(amount)
