"""A grid whose cells hold only so many entities."""

from typing import Any

from ..view import effect
from .grid import GridView

OVERFULL = (
    "after {}, a cell holds more entities than space.capacity. "
    "Check `space.has_room(place)` before a move or a birth, or raise the capacity."
)
_MOVES_AND_BIRTHS = {"x", "y", "move_to", "move_by", "wander", "spawn", "scatter", "copy", "breed", "become"}


class Limited(GridView):
    """A cell may be overfull while a system runs, as it is half-way through a swap, but not when the system ends."""

    _is_limited = True
    _counted_for = GridView._counted_for | _MOVES_AND_BIRTHS | {"has_room"}

    def has_room(self, place: Any) -> bool:
        return self._holds_under(place, self.capacity)

    def _scattered_place(self) -> tuple[int, int]:
        return self._random_cell_under(self.capacity)

    def _step_from(self, x: int, y: int) -> tuple[int, int]:
        """To one of the neighbours that have room, if any has."""
        ways = count = 0
        for way in range(self._ways):
            fits = int(self.has_room(self._neighbour(x, y, way)))
            ways, count = ways << 3 * fits | way * fits, count + fits
        if count == 0:
            return x, y
        return self._neighbour(x, y, ways >> 3 * self._arena._random.integer(count) & 7)

    @effect("write", "cells")
    def _occupy(self, x: int, y: int, change: int) -> None:
        occupancy = self._occupancy
        if occupancy.counting:
            before = occupancy.at(y * self.width + x)
            occupancy.add(y * self.width + x, change)
            occupancy.excess += change * (max(before, before + change) > self.capacity)

    def _stop_counting(self) -> bool:
        self._occupancy.counting = 0
        return self._occupancy.excess > 0
