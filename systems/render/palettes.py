"""From the values of a field or a layer to colours and shapes: along a colour map, or by category."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap, is_color_like

from ...ecs import EcotopeError, unknown
from .colours import DISTINCT, RISING, pixel
from .raster import graded

LEVELS = 128
_GREY = "#59626e"
_MOST_QUALITATIVE = 20  # a colour map with so few colours, such as tab10, is a list of distinct ones


@dataclass(frozen=True)
class Palette:
    """Each value has a level, and each level a pixel and an opacity."""

    title: str
    colours: np.ndarray
    opacities: np.ndarray
    low: float | None = None
    high: float | None = None
    categories: Mapping[float, str] | None = None
    """The label of each value, in the order of their levels. One more level is for all other values."""
    shapes: tuple[str, ...] = ()
    """The shape of each level, if they differ."""
    is_complete: bool = False
    """Whether there can be no other values than the categories."""


@dataclass(frozen=True)
class Shading:
    """A palette, with the values at the ends of its colours as they are now."""

    palette: Palette
    low: float = 0.0
    high: float = 0.0

    def levels(self, values: np.ndarray) -> np.ndarray:
        if (categories := self.palette.categories) is None:
            ends = float(self.low), float(self.high - self.low) or 1.0
            flat = np.array(values, float, order="C").ravel()
            return graded(flat, *ends, len(self.palette.colours) - 1).reshape(values.shape)
        levels = np.full(values.shape, len(categories), np.int32)
        for level, value in enumerate(categories.values() if values.dtype.kind == "U" else categories):  # enums by name
            levels[values == value] = level
        return levels


@dataclass(frozen=True)
class Values:
    """What a field or a layer can hold."""

    name: str
    dtype: np.dtype
    members: type[enum.Enum] | None = None

    @property
    def categories(self) -> dict[float, str]:
        """All of them, if they can be listed."""
        return dict(map(self.category, self.members or ((False, True) if self.dtype == bool else ())))

    def category(self, key: Any) -> tuple[float, str]:
        """The stored value that a key of a look stands for, and its label."""
        short = self.name.rpartition(".")[2]
        if self.members:
            for member in self.members:
                if key is member or (not isinstance(key, enum.Enum) and key in (member.name, member.value)):
                    return member.value, member.name
            raise EcotopeError(f"{self.name} has an {unknown('value', str(key), self.members.__members__)}")
        value = key.value if isinstance(key, enum.Enum) else key
        number = isinstance(value, Real | np.bool_) and np.isfinite(float(value))
        if not number or (self.dtype.kind != "f" and value % 1) or (self.dtype == bool and value not in (0, 1)):
            held = {"b": "True or False", "f": "numbers"}.get(self.dtype.kind, "whole numbers")
            raise EcotopeError(f"{self.name} holds {held}, and is never {key!r}.")
        if isinstance(key, enum.Enum):
            return value, key.name
        if self.dtype == bool:
            return bool(value), short if value else f"not {short}"
        return value, f"{short} {value}"


def field_palette(values: Values, colour: Any, shape: Any, usual: str, low: Any, high: Any) -> Palette:
    """`colour` and `shape` are a look's; `usual` is the shape of whatever it gives none."""
    colours, shapes = (_by_value(values, part) for part in (colour, shape))
    title, categories = values.name.rpartition(".")[2], values.categories or _listed(values, colour, shape)
    if not categories:
        ramp = _colour_map(colour)(np.linspace(0, 1, LEVELS))
        return Palette(title, _pixels(map(tuple, ramp)), np.ones(LEVELS), low, high)
    _refuse_range(low, high)
    if colours:
        shades = [colours.get(value, _GREY) for value in categories]
    elif colour is None:
        shades = [DISTINCT[level % len(DISTINCT)] for level in range(len(categories))]
    elif shapes and is_color_like(colour):
        shades = [colour] * len(categories)
    else:
        scale, count = _colour_map(colour), len(categories)
        places = np.arange(count) % scale.N if scale.N <= _MOST_QUALITATIVE else np.linspace(0, 1, count)
        shades = list(map(tuple, scale(places)))
    outlines = (*(shapes.get(value, usual) for value in categories), usual) if shapes else ()
    pixels, is_complete = _pixels([*shades, _GREY]), bool(values.categories)
    return Palette(title, pixels, np.ones(len(pixels)), None, None, categories, outlines, is_complete)


def layer_palette(values: Values, colour: Any, lowest: bool, low: Any, high: Any) -> Palette:
    """Layers above the `lowest` let it show, and so does any layer where its value has no colour."""
    opacity, ramp = 1.0 if lowest else 0.75, np.linspace(0, 1, LEVELS)
    if colours := _by_value(values, colour):
        _refuse_range(low, high)
        opacities = np.array([*[opacity] * len(colours), 0.0])
        return Palette(values.name, _pixels([*colours.values(), _GREY]), opacities, categories=_listed(values, colour))
    if is_color_like(colour):
        return Palette(values.name, _pixels([colour] * LEVELS), ramp * opacity, low, high)
    shades = _pixels(map(tuple, _colour_map(colour)(ramp)))
    return Palette(values.name, shades, np.full(LEVELS, 0.7) if lowest else ramp * opacity, low, high)


def _by_value(values: Values, part: Any) -> dict[float, Any]:
    if not isinstance(part, Mapping):
        return {}
    if not part:
        raise EcotopeError('its dict is empty. Write, for example, {0: "orange", 1: "royalblue"}.')
    return {values.category(key)[0]: given for key, given in part.items()}


def _listed(values: Values, *parts: Any) -> dict[float, str]:
    return dict(values.category(key) for part in parts if isinstance(part, Mapping) for key in part)


def _colour_map(colour: Any) -> Colormap:
    """A plain colour stands for a map from grey to that colour."""
    if isinstance(colour, str) and colour in matplotlib.colormaps:
        return matplotlib.colormaps[colour]
    if colour is None or is_color_like(colour):
        return LinearSegmentedColormap.from_list("", RISING if colour is None else [_GREY, colour])
    raise EcotopeError(unknown("colour or colour map", str(colour), matplotlib.colormaps))


def _refuse_range(low: Any, high: Any) -> None:
    if low is not None or high is not None:
        raise EcotopeError("low and high are the ends of a colour map, and these values are categories. Remove them.")


def _pixels(colours: Any) -> np.ndarray:
    return np.array([pixel(colour) for colour in colours], np.uint32)
