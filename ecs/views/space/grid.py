"""A grid of square cells with eight neighbours or four, and what rules ask of its cells."""

from typing import Any

import numpy as np

from ...errors import EcotopeError
from ..faults import Fault
from ..memory import words
from ..view import Part, Slot, as_rule, by_type, effect, locate, rare
from .geometry import steps
from .occupancy import Occupancy
from .places import SPACE_SETTING, Space, cell_at, in_sight


def _floor(value: Any) -> int:
    """Cell n stretches from n up to n + 1."""
    if not -(2**62) < value < 2**62:
        raise Fault("a place is NaN, infinite, or too far away.")
    whole = int(value)
    return whole - int(whole > value)


_cell_along = by_type(lambda value: value, _floor, int)


class _Compiled(Slot):
    """A setting that chooses the grid's class of view, so that compiled code knows it."""

    def store(self, view: Any, value: Any) -> None:
        name = self.label.partition(".")[2]
        if not view._suits(name, value):
            raise EcotopeError(
                f"space.{name} cannot become {value} in code that is compiled already. "
                "Make the scenario anew, with scenario.extend(space=Grid(...))."
            )
        super().store(view, value)


class GridView(Space):
    """Cells are `(x, y)`, from `(0, 0)` at the top left."""

    width = Slot(locked=SPACE_SETTING, fixed=True)
    height = Slot(locked=SPACE_SETTING, fixed=True)
    neighbours = _Compiled(locked=SPACE_SETTING, fixed=True)
    capacity = _Compiled(locked=SPACE_SETTING, fixed=True)
    diffuse_diagonally = Slot(np.bool_, locked=SPACE_SETTING, fixed=True)
    _occupancy = Part(Occupancy)
    _furthest = 2.0**62
    _ways = 8  # how many neighbours a cell has
    _slant = 0.0
    _stagger = 0  # how many half cells an odd line lies to the right
    _around_x: tuple[int, ...] = (-1, 0, 1, -1, 1, -1, 0, 1)  # in half cells, where lines are staggered
    _around_y: tuple[int, ...] = (-1, -1, -1, 0, 0, 1, 1, 1)
    _is_limited = False
    _counted_for = frozenset({"is_empty", "random_empty_cell", "empty_cells_around", "scatter_on_empty"})
    """A system that names one of these has the occupants of each cell counted."""

    def _suits(self, setting: str, value: int) -> bool:
        return value == self._ways if setting == "neighbours" else (value > 0) == self._is_limited

    def contains(self, place: Any) -> bool:
        x, y = locate(place)
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)

    def random_place(self) -> tuple[int, int]:
        rng = self._arena._random
        return rng.integer(self.width), rng.integer(self.height)

    def steps(self, start: Any, end: Any) -> int:
        """The fewest steps from one place to another, each to a neighbouring cell. It is what a radius counts."""
        x, y = in_sight(start, self)
        end_x, end_y = in_sight(end, self)
        dx, dy = self._gap(x, y, end_x, end_y)
        return int(steps(dx, dy, self._slant))

    @as_rule
    def cells_around(self, place: Any, radius: float = 1) -> list[tuple[int, int]]:
        """The cells at most `radius` steps from a place, without its own."""
        return self._cells_around(place, radius, False)

    @as_rule
    @effect("write", "cells")
    def empty_cells_around(self, place: Any, radius: float = 1) -> list[tuple[int, int]]:
        """Those of `cells_around` that are empty."""
        return self._cells_around(place, radius, True)

    @as_rule
    def _cells_around(self, place: Any, radius: float, only_empty: bool) -> list[tuple[int, int]]:
        cells = []
        for number in range(self._list_around(place, radius, only_empty)):
            cells.append(self._listed_cell(number))
        return cells

    def _list_around(self, place: Any, radius: float, only_empty: bool) -> int:
        """List the cells in the scratch, a word each, and give their number."""
        x, y = in_sight(place, self)
        if self.wrap:
            x, y = self._fit(x, y)
        if not self.contains((x, y)):
            self._arena._blame(x, y)
            raise Fault("({0}, {1}) is outside the grid. Check `space.contains((x, y))` first.")
        if radius != radius:
            raise Fault("the radius of a query is NaN.")
        reach = int(min(radius, float(self.width + self.height))) if radius >= 0 else 0
        size = min(2 * reach + 1, self.width) * min(2 * reach + 1, self.height)
        if size > self._arena._limit:
            self._arena._blame(size, self._arena._limit)
            raise Fault("a list of {0} cells passes the limit of {1}. If that is meant, raise limits.entities.")
        self._arena._scratch.reserve(8 * (self._arena._top + size + 1))
        listed, count = self._listed(), 0
        top, bottom = self._lines(y, reach)
        for dy in range(top, bottom + 1):
            line, left, end = self._stretch(x, y, dy, reach)
            own = x if dy == 0 else -1
            while left < end:
                for column in range(left, min(end, self.width)):
                    listed[count] = line << 32 | column
                    count += (column != own) & (not only_empty or self._occupants(line * self.width + column) == 0)
                left, end = 0, end - self.width
        return count

    def _listed(self) -> Any:
        return words(self._arena._scratch.address + 8 * self._arena._top)

    def _listed_cell(self, number: int) -> tuple[int, int]:
        return self._listed()[number] & 0xFFFFFFFF, self._listed()[number] >> 32

    def _lines(self, y: int, reach: int) -> tuple[int, int]:
        """The first and last `dy` within reach. No line comes twice."""
        if self.see_across:
            return -min(reach, (self.height - 1) >> 1), min(reach, self.height >> 1)
        return max(-reach, -y), min(reach, self.height - 1 - y)

    def _span(self, y: int, dy: int, reach: int) -> tuple[int, int]:
        """In such a line, the first and last `dx` within reach."""
        half = 2 * reach - int(2 * self._slant) * abs(dy)
        shift = (y & self._stagger) - ((y + dy) & self._stagger)
        return (shift - half + 1) >> 1, (shift + half) >> 1

    def _stretch(self, x: int, y: int, dy: int, reach: int) -> tuple[int, int, int]:
        """The line itself, its first column within reach, and the one after its last. Those past the width wrap."""
        left, right = self._span(y, dy, reach)
        line, first, end = y + dy, x + left, x + right + 1
        if not self.see_across:
            return line, max(first, 0), min(end, self.width)
        line += self.height * ((line < 0) - (line >= self.height))
        if end - first >= self.width:
            return line, 0, self.width
        return line, first + self.width * (first < 0), end + self.width * (first < 0)

    def is_empty(self, place: Any) -> bool:
        """Whether a cell holds no entity of any kind, queued births included."""
        return self._holds_under(place, 1)

    def has_room(self, place: Any) -> bool:
        """Whether a cell holds fewer than the grid's capacity. With no capacity, every cell has room."""
        x, y = cell_at(place, self)
        return self.wrap or self.contains((x, y))

    @effect("write", "cells")
    def _holds_under(self, place: Any, limit: int) -> bool:
        x, y = cell_at(place, self)
        if self.wrap:
            x, y = self._fit(x, y)
        return self.contains((x, y)) and self._occupants(y * self.width + x) < limit

    def random_empty_cell(self) -> tuple[int, int]:
        return self._random_cell_under(1)

    @effect("write", "cells")
    def _random_cell_under(self, limit: int) -> tuple[int, int]:
        for _ in range(max(32, self.width * self.height // 16)):  # by then a look at all cells costs no more
            x, y = self.random_place()
            if self._occupants(y * self.width + x) < limit:
                return x, y
        return self._rare_cell_under(limit)

    @rare
    def _rare_cell_under(self, limit: int) -> tuple[int, int]:
        seen = chosen = 0
        for cell in range(self.width * self.height):
            if self._occupants(cell) < limit:
                seen += 1
                if self._arena._random.integer(seen) == 0:
                    chosen = cell
        if seen == 0 and limit == 1:
            raise Fault("the grid has no empty cell left. Make it larger, or put fewer things on it.")
        if seen == 0:
            raise Fault("the grid has no cell with room left. Make it larger, or raise space.capacity.")
        return chosen % self.width, chosen // self.width

    def _occupants(self, cell: int) -> int:
        if not self._occupancy.counting:
            raise Fault("empty cells are known only to a @system, or a function that it calls.")
        return self._occupancy.at(cell)

    def _start_counting(self, entities: int) -> None:
        self._occupancy.start(self.width * self.height, entities)

    def _stop_counting(self) -> bool:
        """Gives whether a cell is left with more than its capacity."""
        self._occupancy.counting = 0
        return False

    def _occupy(self, x: int, y: int, change: int) -> None:
        if self._occupancy.counting:
            self._occupancy.add(y * self.width + x, change)

    def _fit(self, x: int, y: int) -> tuple[int, int]:
        return (x, y) if self.contains((x, y)) else self._bring_in(x, y)

    @rare
    def _bring_in(self, x: int, y: int) -> tuple[int, int]:
        if self.wrap:
            return x % self.width, y % self.height
        return min(max(x, 0), self.width - 1), min(max(y, 0), self.height - 1)

    def _diffuses_diagonally(self) -> bool:
        return self._ways == 8 and self.diffuse_diagonally

    def _reaches(self, x: int, y: int) -> bool:
        return False

    def _snap(self, x: Any, y: Any) -> tuple[int, int]:
        return _cell_along(x), _cell_along(y)

    def _cell_of(self, x: int, y: int, layer: Any) -> tuple[int, int]:
        return x, y

    def _after(self, x: int, y: int, dx: float, dy: float) -> tuple[int, int]:
        across, down = self._rounded(abs(dx), abs(dy), (x + y) & 1)
        return x + (across if dx > 0 else -across), y + (down if dy > 0 else -down)

    def _rounded(self, across: float, down: float, parity: int) -> tuple[int, int]:
        return self._snap(across + 0.5, down + 0.5)  # halves go outward, so no way is favoured

    def _step_from(self, x: int, y: int) -> tuple[int, int]:
        while self.width * self.height > 1:
            cell = self._neighbour(x, y, self._arena._random.integer(self._ways))
            if self.contains(cell) or self.wrap:
                return cell
        return x, y

    def _neighbour(self, x: int, y: int, way: int) -> tuple[int, int]:
        """Not yet wrapped."""
        return x + ((self._around_x[way] + (y & self._stagger)) >> self._stagger), y + self._around_y[way]


class CrossView(GridView):
    """A cell's neighbours are the four that share a side with it."""

    _ways = 4
    _slant = 1.0
    _inscribed = 0.5
    _around_x = (0, -1, 1, 0)
    _around_y = (-1, 0, 0, 1)

    def _rounded(self, across: float, down: float, parity: int) -> tuple[int, int]:
        """To no more steps than the offset is long, so that a speed of 1 never cuts a corner."""
        x, y = self._snap(across + 0.5, down + 0.5)
        if x + y <= across + down + 0.5:
            return x, y
        lean = (x - across) - (y - down)
        return (x - 1, y) if (lean > 0 if abs(lean) > 1e-9 else parity == 1) else (x, y - 1)  # a tie makes a staircase
