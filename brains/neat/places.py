"""Where a brain's channels lie, for HyperNEAT.

Genome files hold only the spots that differ from `usual_spots`, so its rules are part of their format.
"""

import math
import re
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...ecs import EcotopeError, unknown
from ..protocol import Channels

HIDDEN = "hidden"
"""Stands for the hidden units where places are given by field."""
OPEN_PLANE = ""
"""The sheet of a flat substrate's spots that were given outright. They get no band of their own."""

_CELL = 0.25
_FULL_STRENGTH = 4  # hidden units


class Spot(NamedTuple):
    """A neuron's place on one of the substrate's sheets. `gain` multiplies the weights that leave it."""

    sheet: str
    x: float
    y: float
    gain: float = 1.0


def fields_of(names: Sequence[str]) -> dict[str, list[str]]:
    """The channels of each "component.field"."""
    fields: dict[str, list[str]] = {}
    for name in names:
        fields.setdefault(name.partition("[")[0], []).append(name)
    return fields


def usual_spots(names: Sequence[str], flat: bool) -> dict[str, Spot]:
    """Each field is a sheet, as is each plane of a window. But if `flat`, a component's single numbers form a row."""
    spots: dict[str, Spot] = {}
    rows: dict[str, list[str]] = {}
    for field, channels in fields_of(names).items():
        if not (shape := _shape(channels)) and flat:
            rows.setdefault(f"{_component(field)}.*", []).extend(channels)
        elif len(shape) < 2:
            spots |= _in_a_row(field, channels)
        else:
            spots |= zip(channels, (_cell(field, shape, index) for index in np.ndindex(shape)), strict=True)
    for sheet, channels in rows.items():
        spots |= _in_a_row(sheet, channels)
    return spots


def chosen_spots(channels: Channels, outright: Mapping[str, Any], flat: bool) -> dict[str, Spot]:
    """The spots that differ from the usual, because of what the components say or of what is given `outright`."""
    names = (*channels.inputs, *channels.outputs)
    fields, usual = fields_of(names), usual_spots(names, flat)
    spots = dict(usual)
    for origin, places in ("channel_places", channels.places), ("`places`", outright):
        for field, given in places.items():
            if field not in fields:
                raise EcotopeError(f"{origin} names an {unknown('field', field, fields)}")
            points = _points(f"{field} in {origin}", given, shape := _shape(fields[field]))
            for name, (x, y) in zip(fields[field], points, strict=True):
                sheet = usual[name].sheet if shape else _component(field)
                spots[name] = Spot(OPEN_PLANE if flat and places is outright else sheet, x, y)
    inputs = fields_of(channels.inputs)
    for field, gain in channels.gains.items():
        if field not in inputs:
            raise EcotopeError(f"channel_gains names an {unknown('input field', field, inputs)}")
        if not (isinstance(gain, int | float) and math.isfinite(gain)):
            raise EcotopeError(f"channel_gains must give {field} one finite number, not {reprlib.repr(gain)}.")
        spots |= {name: spots[name]._replace(gain=float(gain)) for name in inputs[field]}
    return {name: spot for name, spot in spots.items() if spot != usual[name]}


def hidden_spots(count: int, outright: Any, flat: bool) -> tuple[Spot, ...]:
    """Many units share the strength of a few, so that one CPPN behaves alike with any number."""
    gain = _FULL_STRENGTH / max(count, _FULL_STRENGTH)
    if outright is None:
        return tuple(Spot("(hidden)", x, 0.0, gain) for x in _spread(count))
    points = _points(f"the {count} hidden units in `places` (`hidden` sets their number)", outright, (count,))
    return tuple(Spot(OPEN_PLANE if flat else "(hidden)", x, y, gain) for x, y in points)


def _points(what: str, given: Any, shape: tuple[int, ...]) -> list[list[float]]:
    try:
        points = np.array(given, dtype=float)
    except (TypeError, ValueError):
        points = np.array(math.nan)
    if not np.isfinite(points).all():
        raise EcotopeError(f"the places of {what} must be pairs of finite numbers, not {reprlib.repr(given)}.")
    if points.shape not in ((*shape, 2), (math.prod(shape), 2)):
        raise EcotopeError(
            f"the places of {what} have the shape {points.shape}. Give an (x, y) for each, in the shape {(*shape, 2)}."
        )
    return points.reshape(-1, 2).tolist()


def _shape(channels: Sequence[str]) -> tuple[int, ...]:
    """That of a field, from its channels' names. Those that are not a whole array, in order, count as a row."""
    shape = tuple(int(last) + 1 for last in re.findall(r"\[(\d{1,9})\]", channels[-1]))
    return shape if math.prod(shape) == len(channels) else (len(channels),)


def _component(field: str) -> str:
    return field.rpartition(".")[0] or "(channels)"


def _spread(count: int) -> list[float]:
    """The middles of equal parts of the line from -1 to 1."""
    return [(2 * at + 1 - count) / count for at in range(count)]


def _in_a_row(sheet: str, channels: Sequence[str]) -> dict[str, Spot]:
    return {name: Spot(sheet, x, 0.0) for name, x in zip(channels, _spread(len(channels)), strict=True)}


def _cell(field: str, shape: tuple[int, ...], index: tuple[int, ...]) -> Spot:
    """By its offset from the middle. Planes come first, unless the shape begins with a square and ends in none."""
    first = 0 if shape[0] == shape[1] and shape[-2] != shape[-1] else len(shape) - 2
    x, y = (_CELL * (index[axis] - shape[axis] // 2) for axis in (first, first + 1))
    return Spot(field + "".join(f"[{plane}]" for plane in (*index[:first], *index[first + 2 :])), x, y)
