"""A scenario's looks, checked, and with whatever they leave out filled in."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import matplotlib
import numpy as np

from ...components import Look, Position, Radius, Segment
from ...ecs import EcotopeError, Scenario, unknown
from ...ecs.model.layers import number_type
from ...ecs.model.rows import RowLayout
from .canvas import SHAPES
from .colours import DISTINCT, pixel
from .palettes import Palette, Values, field_palette, layer_palette

_LAYER_COLOURS = ("#2a8c7c", "#b5651d", "#6f5bd0", "#b03a68", "#3a6fb0")
_LINK_COLOURS = ("#8793a1", "#c98bb9", "#7fb89a", "#c9a86b")
_WALL_COLOUR = "#9aa5b1"
_STILL_SHAPES = ("circle", "triangle", "square", "rhombus")
_FACING_SHAPES = ("boid", "agent", "triangle", "rhombus")
_AMOUNTS = ("size", "sight", "half_angle", "danger", "body")


@dataclass(frozen=True)
class KindStyle:
    name: str
    colour: int
    shape: str
    """One of `SHAPES`, or "line" for links and for a kind with a Segment."""
    amounts: dict[str, float | str]
    """Those that the look gives: numbers, or the names of fields."""
    target: str | None = None
    by: str | None = None
    palette: Palette | None = None
    """What the values of the field `by` look like. `colour` and `shape` then stand for the kind as a whole."""
    is_disc: bool = False
    """Whether each one's size is twice its Radius."""


def kind_styles(scenario: Scenario, looks: Mapping[str, Any] | None = None) -> list[KindStyle]:
    """By the scenario's looks, or others. Raises EcotopeError for one that cannot be drawn, as the other two do."""
    styles: list[KindStyle] = []
    for name in scenario.kinds:
        with _look_of(looks or scenario.looks, name) as look:
            styles.append(_kind_style(scenario, name, look, styles))
    return styles


def layer_palettes(scenario: Scenario) -> list[Palette]:
    palettes: list[Palette] = []
    for depth, (name, start) in enumerate(scenario.layers.items()):
        with _look_of(scenario.looks, name) as look:
            if look.by not in (None, name) or isinstance(look.shape, Mapping):
                raise EcotopeError("a layer's cells are coloured by their own values. Remove `by` and `shape`.")
            colour = _LAYER_COLOURS[depth % len(_LAYER_COLOURS)] if look.colour is None else look.colour
            values = Values(name, np.dtype(number_type(start)))
            palettes.append(layer_palette(values, colour, depth == 0, *_ends(scenario, look)))
    return palettes


def link_styles(scenario: Scenario) -> list[KindStyle]:
    """A link's field is named as in its table, or with its component before it."""
    styles: list[KindStyle] = []
    for number, (name, relation) in enumerate(scenario.links.items()):
        with _look_of(scenario.looks, name) as look:
            if look.shape is not None:
                raise EcotopeError("links are drawn as lines, which have no shapes. Remove `shape`.")
            fields = {key: Values(key, f.dtype, f.members) for key, f in relation.columns.items() if not f.shape}
            prefixed = {f"{relation.placement.name}.{key}": key for key in fields}
            named: dict[str, Any] = {part: getattr(look, part) for part in ("by", "size")}
            look = dataclasses.replace(look, **{part: prefixed.get(given, given) for part, given in named.items()})
            styles.append(_style(scenario, name, look, fields, _LINK_COLOURS[number % len(_LINK_COLOURS)], "line"))
    return styles


def has_heading(fields: Any) -> bool:
    return "heading.degrees" in fields or ("velocity.x" in fields and "velocity.y" in fields)


@contextlib.contextmanager
def _look_of(looks: Mapping[str, Any], name: str) -> Iterator[Look]:
    look = looks.get(name, Look())
    try:
        if not isinstance(look, Look):
            raise EcotopeError(f'{look!r} is not a Look. Write, for example, Look("crimson", "triangle").')
        yield look
    except EcotopeError as error:
        raise EcotopeError(f"the look of {name!r}: {error}") from None


def _kind_style(scenario: Scenario, name: str, look: Look, earlier: list[KindStyle]) -> KindStyle:
    layout = scenario.rows[name]
    fields = single_fields(layout)
    for given in look.shape.values() if isinstance(look.shape, Mapping) else [look.shape or SHAPES[0]]:
        if given not in SHAPES:
            raise EcotopeError(unknown("shape", str(given), SHAPES))
    if look.target is not None and look.target not in (ids := [f for f in fields if fields[f].dtype == np.int64]):
        raise EcotopeError(unknown("Id field", str(look.target), ids))
    if Segment in layout.components and Position not in layout.components:
        return _style(scenario, name, look, fields, _WALL_COLOUR, "line")
    if Radius in layout.components and look.size is None and look.body is None:
        shape = (
            look.shape if look.shape and isinstance(look.shape, str) else "agent" if has_heading(fields) else "circle"
        )
        style = _style(scenario, name, look, fields, DISTINCT[len(earlier) % len(DISTINCT)], shape)
        return dataclasses.replace(style, is_disc=True)
    taken = [style.shape for style in earlier] + [getattr(other, "shape", "") for other in scenario.looks.values()]
    free = min(_FACING_SHAPES if has_heading(fields) else _STILL_SHAPES, key=taken.count)
    shape = look.shape if look.shape and isinstance(look.shape, str) else free
    return _style(scenario, name, look, fields, DISTINCT[len(earlier) % len(DISTINCT)], shape)


def _style(scenario: Scenario, name: str, look: Look, fields: dict[str, Values], colour: str, shape: str) -> KindStyle:
    """`colour` is for a look that has none."""
    amounts = {part: _amount(scenario, part, getattr(look, part), fields) for part in _AMOUNTS}
    if any(isinstance(amount, float) and amount < 0 for amount in amounts.values()):
        raise EcotopeError("sizes, radii and angles cannot be negative.")
    given = {part: amount for part, amount in amounts.items() if amount is not None}
    if look.by is None:
        is_map = isinstance(look.colour, str) and look.colour in matplotlib.colormaps
        is_map = is_map and not matplotlib.colors.is_color_like(look.colour)
        if is_map or isinstance(look.colour, Mapping) or isinstance(look.shape, Mapping):
            raise EcotopeError(f'say which field decides it, as in by="{next(iter(fields), "component.field")}".')
        return KindStyle(name, pixel(look.colour or colour), shape, given, look.target)
    if not isinstance(look.by, str) or look.by not in fields:
        raise EcotopeError(unknown("field", str(look.by), fields))
    if shape == "line" and isinstance(look.shape, Mapping):
        raise EcotopeError("it is drawn as lines, which have no shapes. Remove `shape`.")
    palette = field_palette(fields[look.by], look.colour, look.shape, shape, *_ends(scenario, look))
    typical = palette.colours[0 if palette.categories else len(palette.colours) * 3 // 4]
    return KindStyle(name, int(typical), shape, given, look.target, look.by, palette)


def single_fields(layout: RowLayout) -> dict[str, Values]:
    members = {f"{part.name}.{field.name}": field.members for part, field, _ in layout.fields()}
    dtypes = {name: layout.dtype[name] for name in layout.columns}
    return {name: Values(name, dtype, members.get(name)) for name, dtype in dtypes.items() if not dtype.shape}


def _ends(scenario: Scenario, look: Look) -> tuple[float | None, float | None]:
    low, high = (_amount(scenario, part, getattr(look, part), ()) for part in ("low", "high"))
    if low is not None and high is not None and low > high:
        raise EcotopeError(f"low ({low:g}) is above high ({high:g}). Swap them.")
    return low, high


def _amount(scenario: Scenario, part: str, amount: Any, fields: Any) -> Any:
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
