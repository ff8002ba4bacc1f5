"""How many entities stand in each cell of a grid, kept while a system asks for empty cells."""

from typing import Any

from ..buffers import Buffer
from ..memory import copy_bytes, fill_bytes, halves, high_product, words
from ..random import mix
from ..view import Part, Slot, View, out_of_line, rare

_CELLS_FOR_A_SLOT = 64  # a grid with more cells than this for each slot of a hash table gets the table


class Occupancy(View):
    """A count for every cell; or, on a large and sparse grid, a hash table of the cells that have been entered."""

    counting = Slot()
    excess = Slot()  # how many entities there are beyond their cells' capacity
    _cells = Slot()
    _slots = Slot()  # of the hash table, or 0
    _used = Slot()
    _counts = Part(Buffer)  # a slot is two words: one more than its cell, and the count
    _former = Part(Buffer)

    def start(self, cells: int, entities: int) -> None:
        self.counting, self.excess, self._cells = 1, 0, cells
        self._clear(4 * entities + 256)

    def at(self, cell: int) -> int:
        return self._slot(cell)[1] if self._slots else halves(self._counts.address)[cell]

    def add(self, cell: int, change: int) -> None:
        if self._slots:
            self._add_hashed(cell, change)
        else:
            halves(self._counts.address)[cell] += change

    @out_of_line
    def _clear(self, slots: int) -> None:
        self._slots, self._used = slots if self._cells > _CELLS_FOR_A_SLOT * slots else 0, 0
        size = 16 * slots if self._slots else 4 * self._cells
        fill_bytes(self._counts.reserve(size), 0, size)

    @out_of_line
    def _slot(self, cell: int) -> Any:
        """The cell's own, or the free one that it would take."""
        number = high_product(mix(0, cell), self._slots)
        while (key := words(self._counts.address)[2 * number]) != 0 and key != cell + 1:
            number = number + 1 if number + 1 < self._slots else 0
        return words(self._counts.address + 16 * number)

    @out_of_line
    def _add_hashed(self, cell: int, change: int) -> None:
        self._enter(cell, change)
        if 2 * self._used > self._slots:
            self._grow()

    def _enter(self, cell: int, change: int) -> None:
        slot = self._slot(cell)
        self._used += slot[0] == 0
        slot[0], slot[1] = cell + 1, slot[1] + change

    @rare
    def _grow(self) -> None:
        slots = self._slots
        copy_bytes(self._former.reserve(16 * slots), self._counts.address, 16 * slots)
        self._clear(4 * slots)
        for number in range(slots):
            slot = words(self._former.address + 16 * number)
            if slot[0] and self._slots:
                self._enter(slot[0] - 1, slot[1])
            elif slot[0]:
                halves(self._counts.address)[slot[0] - 1] = slot[1]
