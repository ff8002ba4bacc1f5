"""What grids and planes share: offsets and distances between places."""

import math
from typing import Any

import numpy as np

from ..arena import InArena
from ..faults import Fault
from ..parts import SPACE
from ..view import Slot, by_type
from .geometry import NEVER_WRAPS, ROUND, shortest

SPACE_SETTING = "Change it with the `space` settings."


def _pair_in_cell(place: Any, space: Any) -> tuple[Any, Any]:
    x, y = place
    return space._snap(x, y)


def _pair_in_sight(place: Any, space: Any) -> tuple[Any, Any]:
    x, y = _pair_in_cell(place, space)
    if not space.contains((x, y)):
        if not (math.isfinite(x) and math.isfinite(y)):
            raise Fault("a place is NaN or infinite.")
        if space.see_across:
            x, y = space._fit(x, y)
        elif max(abs(float(x)), abs(float(y))) > space._furthest:
            raise Fault("a place is too far away for its distance to be worked out.")
    return x, y


cell_at = by_type(lambda place, space: place._locate(), _pair_in_cell)
"""Like `locate`, but on a grid a pair of floats means the cell that it lies in."""

in_sight = by_type(lambda place, space: place._locate(), _pair_in_sight)
"""The same, and a pair beyond an edge that can be seen across is brought in."""


class Space(InArena):
    """The arena's grid or plane. A place is a Position, an entity that has one, or an `(x, y)` pair."""

    _owner = SPACE
    _furthest = 1e70  # beyond this, offsets and their squares could overflow
    _slant = ROUND  # the shape that a radius marks out; see `geometry.steps`
    _sides = 4  # of a layer's cell
    _inscribed = 1.0  # the squared radius of the largest circle within a radius of 1
    _pitch = _pitch_squared = 1.0  # the distance from one line to the next
    _leeway = 0.0  # degrees added to a cone, where rounding would decide about the cells on its edge
    wrap = Slot(np.bool_, locked=SPACE_SETTING, fixed=True)
    see_across = Slot(np.bool_, locked=SPACE_SETTING, fixed=True)

    def offset(self, start: Any, end: Any) -> tuple[Any, Any]:
        """The shortest `(dx, dy)` from one place to another, across the edges if they can be seen across."""
        x, y = in_sight(start, self)
        end_x, end_y = in_sight(end, self)
        dx, dy = self._gap(x, y, end_x, end_y)
        return self._true_offset(dx, dy)

    def distance(self, start: Any, end: Any) -> float:
        x, y = in_sight(start, self)
        end_x, end_y = in_sight(end, self)
        dx, dy = self._gap(x, y, end_x, end_y)
        return math.sqrt(self._squared(float(dx), float(dy)))

    def _gap(self, x: Any, y: Any, end_x: Any, end_y: Any) -> tuple[Any, Any]:
        """The shortest offset, with `dy` in lines. Among hexagons too it is exact, so ties are ties."""
        (from_x, from_y), (to_x, to_y) = self._centre(x, y), self._centre(end_x, end_y)
        return self._shortest(to_x - from_x, to_y - from_y)

    def _centre(self, x: Any, y: Any) -> tuple[Any, Any]:
        return x, y

    def _true_offset(self, dx: Any, dy: Any) -> tuple[Any, Any]:
        return dx, dy

    def _squared(self, dx: float, dy: float) -> float:
        """The squared length of a gap."""
        return dx * dx + self._pitch_squared * dy * dy

    def _diffuses_diagonally(self) -> bool:
        return False

    def _scattered_place(self) -> tuple[Any, Any]:
        return self.random_place()

    def _shortest(self, dx: Any, dy: Any) -> tuple[Any, Any]:
        if self.see_across:
            dx, dy = shortest(dx, self.width), shortest(dy, self.height)
        return dx, dy

    def _periods(self) -> tuple[float, float]:
        return (float(self.width), float(self.height)) if self.see_across else (NEVER_WRAPS, NEVER_WRAPS)

    def _snap(self, x: Any, y: Any) -> tuple[Any, Any]:
        return float(x), float(y)

    def _occupy(self, x: Any, y: Any, change: int) -> None:
        """A grid counts the entities in each cell while a system asks for empty ones."""
