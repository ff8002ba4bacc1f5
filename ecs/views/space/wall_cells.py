"""An index of walls: square cells over the box around them, each with the rows of the walls that pass through it."""

import math
from typing import Any

import numpy as np

from ..buffers import Buffer
from ..memory import fill_bytes, floats, halves
from ..view import Part, Slot, View, out_of_line

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class WallCells(View):
    """It keeps a copy of the walls' ends, by which it knows when to be built again."""

    side = Slot(np.float64)
    margin = Slot(np.float64)  # more than any rounding of a place
    _count = Slot()
    _left = Slot(np.float64)
    _top = Slot(np.float64)
    _right = Slot(np.float64)
    _bottom = Slot(np.float64)
    _columns = Slot()
    _lines = Slot()
    _ends = Part(Buffer)  # for each row: x1, y1, x2, y2
    _starts = Part(Buffer)  # for each cell, its first entry
    _entries = Part(Buffer)  # rows, in the order of the cells

    @property
    def box(self) -> Box:
        return self._left, self._top, self._right, self._bottom

    def resize(self, count: int) -> bool:
        """Make room for the ends of `count` rows, and say whether that is a change."""
        self._ends.reserve(32 * count)
        changed, self._count = count != self._count, count
        return changed

    def note(self, row: int, line: Any) -> bool:
        """Copy a wall's ends, and say whether that is a change."""
        ends = floats(self._ends.address + 32 * row)
        changed = (ends[0] != line.x1) | (ends[1] != line.y1) | (ends[2] != line.x2) | (ends[3] != line.y2)
        ends[0], ends[1], ends[2], ends[3] = line.x1, line.y1, line.x2, line.y2
        return changed

    @out_of_line
    def build(self, box: Box) -> None:
        """About one cell for each wall; fewer where long walls would each be in too many."""
        self._left, self._top, self._right, self._bottom = box
        width, height, count, total = box[2] - box[0], box[3] - box[1], self._count, 0.0
        for row in range(count):
            ends = floats(self._ends.address + 32 * row)
            total += abs(ends[2] - ends[0]) + abs(ends[3] - ends[1])
        self.margin = 1e-9 * max(abs(box[0]), abs(box[1]), abs(box[2]), abs(box[3]), 1e-9)
        self.side = max(math.sqrt(width * height / count), max(width, height, total / 16) / count, self.margin)
        self._columns, self._lines = int(width / self.side) + 1, int(height / self.side) + 1
        cells = self._columns * self._lines
        starts = halves(self._starts.reserve(4 * cells + 8))
        fill_bytes(self._starts.address, 0, 4 * cells + 8)
        self._enter(False)
        for cell in range(cells):
            starts[cell + 2] += starts[cell + 1]
        self._entries.reserve(4 * starts[cells + 1])
        self._enter(True)

    def column(self, x: float) -> int:
        return int(min(max((x - self._left) / self.side, 0.0), self._columns - 1.0))

    def line(self, y: float) -> int:
        return int(min(max((y - self._top) / self.side, 0.0), self._lines - 1.0))

    def first_entry(self, column: int, line: int) -> int:
        """A cell's entries end where those of the next column begin."""
        return halves(self._starts.address)[line * self._columns + column]

    def row(self, entry: int) -> int:
        return halves(self._entries.address)[entry]

    @out_of_line
    def _enter(self, counted: bool) -> None:
        """The two passes of a counting sort."""
        starts, margin = halves(self._starts.address), self.margin
        for row in range(self._count):
            ends = floats(self._ends.address + 32 * row)
            x, y, dx, dy = ends[0], ends[1], ends[2] - ends[0], ends[3] - ends[1]
            for line in range(self.line(min(y, y + dy) - margin), self.line(max(y, y + dy) + margin) + 1):
                top = self._top + line * self.side
                enters, leaves = within(y, dy, top - 2 * margin, top + self.side + 2 * margin, 0.0, 1.0)
                one, other = x + enters * dx, x + leaves * dx
                for column in range(self.column(min(one, other) - margin), self.column(max(one, other) + margin) + 1):
                    cell = line * self._columns + column
                    if counted:
                        halves(self._entries.address)[starts[cell + 1]] = row
                    starts[cell + 2 - counted] += 1


def within(start: float, step: float, low: float, high: float, first: float, last: float) -> tuple[float, float]:
    """Of the times from `first` to `last`, those at which `start + time * step` lies from `low` to `high`."""
    if step == 0.0:
        return (first, last) if low <= start <= high else (1.0, 0.0)
    one, other = (low - start) / step, (high - start) / step
    return max(first, min(one, other)), min(last, max(one, other))
