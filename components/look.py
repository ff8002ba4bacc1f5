"""How a kind, a layer or links are drawn."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

Amount = float | str
"""A number, a setting such as "predator.radius", or a field of each entity such as "body.sight"."""


@dataclass(frozen=True)
class Look:
    """What `Scenario.looks` holds for a kind, a layer or links. Whatever is left out gets a default."""

    colour: str | Mapping[Any, str] | None = None
    """A name or "#rrggbb".

    With `by`, and for a layer: a matplotlib colour map, `{value: colour}`, or the colour that high values fade to.
    """
    shape: str | Mapping[Any, str] | None = None
    """Circle, square, triangle, rhombus, hexagon, boid (an arrowhead), kite or agent (a disc with its heading).

    With `by`, it may be `{value: shape}`.
    """
    size: Amount | None = None
    """The shape's full width, in world units; for walls and links, the line's."""
    _: KW_ONLY
    by: str | None = None
    """The field, such as "health.state", that decides each entity's colour and shape."""
    low: float | str | None = None
    high: float | str | None = None
    """The values, or settings, at the ends of a colour map. By default, the extremes seen so far."""
    sight: Amount | None = None
    """The radius of the field of view. This and the rest are drawn by "Toggle lines"."""
    half_angle: Amount | None = None
    """Half the field of view, in degrees. By default, all round."""
    danger: Amount | None = None
    """The radius of the danger zone."""
    body: Amount | None = None
    """The full side of the body's box."""
    target: str | None = None
    """An Id field, such as "target.id": a line leads to that entity."""
