"""A value for each cell of the space, such as grass or scent."""

import math
from typing import Any

import numpy as np

from ..arena import InArena
from ..faults import Fault
from ..memory import copy_bytes, float_array, floats
from ..vec import load, store, zeros
from ..view import Slot, as_rule, by_type, effect, out_of_line, rare
from .places import SPACE_SETTING, cell_at


def _around(columns: Any, lines: tuple[int, int, int], sides: tuple[bool, bool, bool, bool], ways: int) -> float:
    """The sum of a cell's neighbours. Beyond a closed side, the cell's own value stands in, so that nothing flows.

    There, its own column or line is given for the one that is missing.
    """
    (left, here, right), (up, y, down), (has_left, has_right, has_up, has_down) = columns, lines, sides
    own = here[y]
    total = left[y] + right[y] + here[up] + here[down]
    if ways == 4:
        return total
    leftward = _either(has_left & has_up, left[up], own) + _either(has_left & has_down, left[down], own)
    rightward = _either(has_right & has_up, right[up], own) + _either(has_right & has_down, right[down], own)
    return total + (leftward + rightward if ways == 8 else _either(y & 1 == 1, rightward, leftward))


def _either(test: bool, one: float, other: float) -> float:
    """Both are read first, so the loop has no branch."""
    return one if test else other


def _copy_singly(like: Any, layer: Any, first: int, into: Any) -> None:
    for i in range(len(into)):
        into[i] = layer._nth(first + i).value


def _copy_by_fours(like: float, layer: Any, first: int, into: Any) -> None:
    if len(into) < 4:
        _copy_singly(like, layer, first, into)
        return
    cells = float_array(layer._address + 8 * first, len(into))
    for at in range(0, len(into) - 4, 4):
        store(load(_FOUR, cells, at), into, at)
    store(load(_FOUR, cells, len(into) - 4), into, len(into) - 4)


_FOUR = zeros(np.float64, 4)
_copy_cells = by_type(_copy_singly, _copy_by_fours, int)


class Layer(InArena):
    """The layer that the parameter is named after. Index it by a place: `grass[position]` or `grass[x, y]`."""

    _address = Slot(fixed=True)
    _scale = Slot(np.float64, fixed=True)  # cells per unit
    width = Slot(locked=SPACE_SETTING, fixed=True)
    height = Slot(locked=SPACE_SETTING, fixed=True)

    def __getitem__(self, place: Any) -> Any:
        return self._cell_at(place).value

    def __setitem__(self, place: Any, value: Any) -> None:
        self._cell_at(place).value = value

    def window(self, place: Any, into: Any) -> None:
        """Fill floats, indexed [x, y], with the values around a place, one unit apart. Beyond an edge they are 0."""
        (x, y), (across, down), space = cell_at(place, self._space), into.shape, self._space
        left, top = x - across // 2, y - down // 2
        fits = space.contains((left, top)) and space.contains((left + (across - 1), top + (down - 1)))
        if self._scale != 1.0 or (space.see_across and not fits):
            self._window_by_cell(left, top, into)
            return
        low, high = 0, down  # the lines that lie inside
        while low < high and not space.contains((0, top + low)):
            low += 1
        while low < high and not space.contains((0, top + (high - 1))):
            high -= 1
        for i in range(across):
            column, inside = into[i], space.contains((left + i, 0))
            first = int(left + i) * self.height + int(top + low)
            if inside and high - low == down:  # of a length that the compiler knows
                _copy_cells(self._nth(0).value, self, first, column)
                continue
            for j in range(down):
                column[j] = 0
            if inside:
                _copy_cells(self._nth(0).value, self, first, column[low:high])

    @out_of_line
    def _window_by_cell(self, left: Any, top: Any, into: Any) -> None:
        for i in range(into.shape[0]):
            for j in range(into.shape[1]):
                place = left + i, top + j
                into[i, j] = self[place] if self._space.see_across or self._space.contains(place) else 0

    def fill(self, value: Any) -> None:
        for cell in range(self.width * self.height):
            self._nth(cell).unchecked = value
        self._refuse_nan(value != value)

    @as_rule
    def total(self) -> Any:
        total = 0
        for cell in range(self.width * self.height):
            total += self._nth(cell).value
        return total

    def add(self, amount: Any, low: Any, high: Any) -> None:
        """Add to every cell, and keep it between `low` and `high`: regrowth, or a countdown."""
        nans = 0
        for cell in range(self.width * self.height):
            value = self._nth(cell).unchecked = min(max(self._nth(cell).value + amount, low), high)
            nans += value != value
        self._refuse_nan(nans > 0)

    def decay(self, rate: float) -> None:
        """Every cell loses this share of its value."""
        self._check_rate(rate)
        nans = 0
        for cell in range(self.width * self.height):
            value = self._nth(cell).unchecked = self._nth(cell).value * (1.0 - rate)
            nans += value != value
        self._refuse_nan(nans > 0)

    @effect("write", "cells")
    def diffuse(self, rate: float) -> None:
        """Every cell shares `rate` of its value evenly among its neighbours. The total stays the same."""
        self._check_rate(rate)
        if self._space._diffuses_diagonally():
            self._diffuse(rate, 8)
        else:
            self._diffuse(rate, self._space._sides)

    def _diffuse(self, rate: float, ways: int) -> None:
        """`ways` is a constant, so that the loop is vectorised."""
        width, height, wrap = self.width, self.height, self._space.wrap
        arena = self._arena
        before = arena._scratch.reserve(8 * (arena._top + width * height)) + 8 * arena._top
        copy_bytes(before, self._address, 8 * width * height)
        top, bottom, nans = height - 1 if wrap else 0, 0 if wrap else height - 1, 0
        for x in range(width):
            here = floats(before + 8 * height * x)
            left = floats(before + 8 * height * (x - 1 if x > 0 else width - 1 if wrap else x))
            right = floats(before + 8 * height * (x + 1 if x + 1 < width else 0 if wrap else x))
            columns, has_left, has_right = (left, here, right), wrap or x > 0, wrap or x + 1 < width
            for y in range(1, height - 1):
                around = _around(columns, (y - 1, y, y + 1), (has_left, has_right, True, True), ways)
                nans += self._blend(x * height + y, here[y], around / ways, rate)
            for y in (0, height - 1):
                lines = y - 1 if y > 0 else top, y, y + 1 if y + 1 < height else bottom
                around = _around(columns, lines, (has_left, has_right, wrap or y > 0, wrap or y + 1 < height), ways)
                nans += self._blend(x * height + y, here[y], around / ways, rate)
        self._refuse_nan(nans > 0)

    def _blend(self, cell: int, own: float, around: float, rate: float) -> bool:
        value = self._nth(cell).unchecked = own + rate * (around - own)
        return value != value

    def _nth(self, cell: int) -> Any:
        return self._cell(self._address, 8 * cell)

    def _refuse_nan(self, found: bool) -> None:
        """After a loop over all cells, since one that can end early cannot be vectorised."""
        for cell in range(self.width * self.height if found else 0):
            self._nth(cell).value = self._nth(cell).value

    def _check_rate(self, rate: float) -> None:
        if not 0.0 <= rate <= 1.0:
            self._arena._blame(rate, 0.0)
            raise Fault("a rate of decay or diffusion is a share from 0 to 1, not {0}.")

    def _cell_at(self, place: Any) -> Any:
        x, y = cell_at(place, self._space)
        if not self._space.contains((x, y)):
            x, y = self._bring_in(x, y)
        column, line = self._space._cell_of(x, y, self)
        return self._nth(column * self.height + line)

    @rare
    def _bring_in(self, x: Any, y: Any) -> tuple[Any, Any]:
        if not (math.isfinite(x) and math.isfinite(y) and (self._space.wrap or self._space._reaches(x, y))):
            self._arena._blame(x, y)
            raise Fault("({0}, {1}) is outside the layer. Check `space.contains((x, y))` first, or let the space wrap.")
        return self._space._fit(x, y)

    def _mirror(self, source: Any) -> None:
        copy_bytes(self._address, source._address, 8 * self.width * self.height)
