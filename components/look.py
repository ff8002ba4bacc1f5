"""How a kind or a layer is drawn."""

from dataclasses import KW_ONLY, dataclass

Amount = float | str
"""A number, a setting such as "predator.radius", or a field of each entity such as "body.sight"."""


@dataclass(frozen=True)
class Look:
    """What `Scenario.looks` holds for a kind or a layer. Whatever is left out gets a default."""

    colour: str | None = None
    """A name or "#rrggbb". For a layer, the colour that its highest values fade to, or a matplotlib colour map."""
    shape: str | None = None
    """One of circle, square, triangle, rhombus, boid (an arrowhead), kite and agent (a disc with its heading)."""
    size: Amount | None = None
    """The shape's full width, in world units."""
    _: KW_ONLY
    low: float | str | None = None
    high: float | str | None = None
    """The values, or settings, at the ends of a layer's colours. By default, the extremes seen so far."""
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
