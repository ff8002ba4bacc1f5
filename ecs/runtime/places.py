"""Places that are pointed at from Python: whether they are in the space, have room, and which cells lie around them."""

import math
import numbers
from typing import Any

import numpy as np

from ..errors import EcotopeError
from ..model.layers import layer_shape
from ..views.parts import SPACE
from .storage import Storage


def checked(storage: Storage, x: Any, y: Any) -> tuple[Any, Any]:
    """On a grid, floats mean the cell that they lie in."""
    if not (space := storage.model.space):
        raise EcotopeError("this scenario has no space, so nothing in it has a place.")
    if not (all(isinstance(along, numbers.Real) for along in (x, y))):
        raise EcotopeError(f"a place is two numbers, x and y, not {x!r} and {y!r}.")
    if not (0 <= x < space.width and 0 <= y < space.height):
        raise EcotopeError(
            f"({x}, {y}) is outside the space, where x is from 0 to below {space.width:g}, and y from 0 to below "
            f"{space.height:g}."
        )
    return space.coordinate(x), space.coordinate(y)


def cells_within(storage: Storage, x: Any, y: Any, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """The columns and lines of a place's own cell, and of those that `near` would find from there."""
    space, (width, height, scale) = _view(storage), layer_shape(storage.model.space)
    if hasattr(space, "cells_around"):
        top, bottom = space._lines(y, reach := int(min(radius, width + height)))
        lines, firsts, ends = np.array([space._stretch(x, y, dy, reach) for dy in range(top, bottom + 1)]).T
        return np.concatenate([*map(np.arange, firsts, ends)]) % width, np.repeat(lines, np.maximum(ends - firsts, 0))
    gaps = [abs((np.arange(count) + 0.5) / scale - at) for count, at in ((width, x), (height, y))]
    if space.see_across:
        gaps = [np.minimum(gap, abs(size - gap)) for gap, size in zip(gaps, (space.width, space.height), strict=True)]
    columns, lines = (np.flatnonzero(gap <= radius) for gap in gaps)
    across, down = np.nonzero(np.hypot(gaps[0][columns, None], gaps[1][lines]) < radius)
    own = min(int(x * scale), width - 1), min(int(y * scale), height - 1)
    return np.append(columns[across], own[0]), np.append(lines[down], own[1])


def refuse_full(storage: Storage, arena: int, x: Any, y: Any) -> None:
    space: Any = storage.model.space
    if (most := getattr(space, "capacity", 0)) and (occupied(storage, arena) == x * space.height + y).sum() >= most:
        raise EcotopeError(f"the cell ({x}, {y}) is full, as space.capacity is {most}. Choose another.")


def nearest_with_room(storage: Storage, arena: int, x: Any, y: Any) -> tuple[Any, Any]:
    """The place itself, unless it is a full cell."""
    space: Any = storage.model.space
    if not getattr(space, "capacity", 0):
        return x, y
    cells, counts = np.unique(occupied(storage, arena), return_counts=True)
    if len(full := cells[counts >= space.capacity]) == space.width * space.height:
        raise EcotopeError("the grid has no cell with room left. Make it larger, or raise space.capacity.")
    view, radius = _view(storage), 0
    while True:
        columns, lines = cells_within(storage, x, y, radius)
        if (free := ~np.isin(columns * space.height + lines, full)).any():
            options = zip(columns[free].tolist(), lines[free].tolist(), strict=True)
            return min(options, key=lambda cell: view.distance((x, y), cell))
        radius = math.ceil(1.2 * radius + 1)


def occupied(storage: Storage, arena: int) -> np.ndarray:
    """The cell of each entity on a grid."""
    space: Any = storage.model.space
    rows = [storage.peek(kind, arena) for kind in storage.layout.placed]
    return np.concatenate([np.zeros(0, int), *(own["position.x"] * space.height + own["position.y"] for own in rows)])


def _view(storage: Storage) -> Any:
    return getattr(storage.root(0), str(SPACE))
