"""The index of a kind on a grid, which chains the entities of each cell."""

from typing import Any

from ..buffers import Buffer
from ..memory import fill_bytes, halves, words
from ..view import Part, Slot, effect, for_all_kinds, out_of_line
from .box_tree import FOUND_EFFORT, QUERY_EFFORT
from .geometry import steps
from .places import cell_at
from .queries import FRESH, SpatialKind, own_row

_MARGIN = 2
"""Where every cell has a bucket, so do this many columns and lines of empty cells beyond each edge."""


def _push(heads: Any, links: Any, backs: Any, bucket: int, row: int) -> bool:
    """Gives whether the bucket held a row already."""
    following = heads[bucket]
    heads[bucket], links[row], backs[row] = row, following, -1 - bucket
    backs[following] = row
    return following >= 0


class GridKind(SpatialKind):
    """Cells hash to buckets, so a huge empty grid costs nothing. An entry is a row's number, and -1 ends a chain."""

    _mask = Slot()
    _exact = Slot()  # whether every cell has a bucket of its own
    _shared = Slot()  # whether a bucket may serve more than one row or cell
    _heads = Part(Buffer)  # for each bucket, its first row
    _links = Part(Buffer)  # for each row, the next
    _backs = Part(Buffer)  # a spare; then for each row, the one before it, or else -1 - its bucket
    _first_reach = 2.0
    _blurred = False

    def scatter_on_empty(self, count: int) -> Any:
        """Spawn `count` entities, each on a random cell that holds nothing, and return them."""
        found = self._open_births(count)
        for i in range(count):
            found[i] = self.spawn(self._space.random_empty_cell())._at
        return self._close(count)

    @effect("read", "position", "alive")
    @effect("use", "index", "order")
    def at(self, place: Any) -> Any:
        """The others in a cell."""
        self._ready()
        x, y = cell_at(place, self._space)
        found, count, skip = words(self._open(self._count)), 0, own_row(place, self)
        row, x, y = self._first_in_bucket(x, y)
        while row >= 0:
            found[count] = self._entry_address(row)
            count += (row != skip) & self._lies_at(row, x, y)
            row = halves(self._links.address)[row]
        return self._close(count)

    @effect("read", "position", "alive")
    @effect("use", "index", "order")
    def one_at(self, place: Any) -> Any:
        """The first of `at(place)`, or None. Faster."""
        self._ready()
        x, y = cell_at(place, self._space)
        row = self._first_in_cell(x, y, own_row(place, self))
        return self._item(row) if row >= 0 else None

    @effect("read", "position", "alive")
    @effect("use", "index")
    def any_at(self, place: Any) -> bool:
        """Whether `at(place)` would find any. Faster still."""
        self._ready()
        x, y = cell_at(place, self._space)
        if self._exact and own_row(place, self) < 0 and self._space.contains((x, y)):
            return self._first_rows()[self._cell_number(x, y)] >= 0
        return self._first_in_cell(x, y, own_row(place, self)) >= 0

    def _cell_number(self, x: int, y: int) -> int:
        """The margin at the end of one line is also that before the next."""
        return (y + _MARGIN) * (self._space.width + _MARGIN) + x + _MARGIN

    def _bucket(self, x: int, y: int) -> int:
        return self._cell_number(x, y) & self._mask

    def _first_rows(self) -> Any:
        return halves(self._heads.address)

    @property
    def _entries(self) -> int:
        return self._count

    def _entry_of(self, row: int) -> int:
        return row

    def _entry_place(self, row: int) -> tuple[int, int]:
        return self._item(row).position._x, self._item(row).position._y

    def _entry_id(self, row: int) -> int:
        return self._item(row)._id

    def _entry_address(self, row: int) -> int:
        return self._item(row)._at

    def _first_in_bucket(self, x: int, y: int) -> tuple[int, int, int]:
        """The row, or -1; and the cell, brought in across an edge."""
        if not self._space.contains((x, y)):
            if not self._space.see_across:
                return -1, x, y
            x, y = self._space._bring_in(x, y)
        return int(self._first_rows()[self._bucket(x, y)]), x, y

    def _first_in_cell(self, x: int, y: int, skip: int) -> int:
        row, x, y = self._first_in_bucket(x, y)
        while row >= 0 and (row == skip or not self._lies_at(row, x, y)):
            row = halves(self._links.address)[row]
        return row

    def _lies_at(self, row: int, x: int, y: int) -> bool:
        """Of a row in that cell's bucket."""
        return self._exact != 0 or (self._item(row).position._x == x) & (self._item(row).position._y == y)

    def _gather(self, x: int, y: int, radius: float, skip: int, as_addresses: bool) -> int:
        """A radius of 1 or 2 is by far the commonest. Given as a constant, it has its loops unrolled."""
        if 1.0 <= radius < 2.0 and self._is_plain_around(x, y, 1, skip):
            return self._gather_close(x, y, 1, skip, as_addresses)
        if 2.0 <= radius < 3.0 and self._is_plain_around(x, y, 2, skip):
            return self._gather_close(x, y, 2, skip, as_addresses)
        return self._gather_anywhere(x, y, radius, skip, as_addresses)

    def _is_plain_around(self, x: int, y: int, reach: int, skip: int) -> bool:
        """Whether no cell holds two, the margin stands for all that lies beyond an edge, and `skip` is nowhere else."""
        space = self._space
        edge = reach * space.see_across
        inside = (x >= edge) & (x < space.width - edge) & (y >= edge) & (y < space.height - edge)
        return (self._shared == 0) & inside and (skip < 0 or self._first_rows()[self._cell_number(x, y)] == skip)

    def _gather_close(self, x: int, y: int, reach: int, skip: int, as_addresses: bool) -> int:
        """No branch depends on what the cells hold."""
        found, heads, count = words(self._open((2 * reach + 1) * (2 * reach + 1))), self._first_rows(), 0
        for dy in range(-reach, reach + 1):
            left, right = self._space._span(y, dy, reach)
            for dx in range(left, right + 1):
                row = int(heads[self._cell_number(x, y + dy) + dx])
                found[count] = self._entry_address(row) if as_addresses else row
                count += row >= 0 if dx | dy else row > skip
        return count

    @out_of_line
    @for_all_kinds
    def _gather_anywhere(self, x: int, y: int, radius: float, skip: int, as_addresses: bool) -> int:
        """Cell by cell; or in the order of the rows, where the cells would be many and mostly empty."""
        space = self._space
        reach = int(min(radius, float(space.width + space.height + _MARGIN)))
        side = 2 * reach + 1
        sparse = side > 16 and 16.0 * self._living < float(space.width) * space.height
        wasteful = sparse or side > min(space.width, space.height) or side * side > 2 * self._living
        by_cells = radius < _MARGIN + 1 or not wasteful
        if self._tree.built and not (by_cells and (as_addresses or 2 * side * side <= QUERY_EFFORT)):
            return -1
        if not by_cells:
            return self._gather_rows(x, y, radius, skip, as_addresses)
        self._charge(0 if as_addresses else 2 * side * side)
        return self._gather_cells(x, y, reach, skip, as_addresses)

    def _gather_cells(self, x: int, y: int, reach: int, skip: int, as_addresses: bool) -> int:
        """The first of each cell are sifted out without a branch. If there may be more, the chains are followed."""
        start = self._open(self._count + (2 * reach + 1) * (2 * reach + 1))
        found = words(start)
        if not self._shared:
            return self._list_firsts(x, y, reach, skip, as_addresses, found)
        firsts, links, count = words(start + 8 * self._count + 8), halves(self._links.address), 0
        for number in range(self._list_firsts(x, y, reach, -1, False, firsts)):
            row = first = firsts[number]
            while row >= 0:
                found[count] = self._entry_address(row) if as_addresses else row
                count += (row != skip) & bool(self._exact or self._entry_place(row) == self._entry_place(first))
                row = links[row]
        return count

    def _list_firsts(self, x: int, y: int, reach: int, skip: int, as_addresses: bool, listed: Any) -> int:
        space, heads, count = self._space, self._first_rows(), 0
        top, bottom = space._lines(y, reach)
        for dy in range(top, bottom + 1):
            line, left, end = space._stretch(x, y, dy, reach)
            start = self._cell_number(0, line)
            while left < end:
                for column in range(left, min(end, space.width)):
                    row = int(heads[start + column]) if self._exact else self._first_in_cell(column, line, -1)
                    listed[count] = self._entry_address(row) if as_addresses else row
                    count += (row >= 0) & (row != skip)
                left, end = 0, end - space.width
        return count

    def _gather_rows(self, x: int, y: int, radius: float, skip: int, as_addresses: bool) -> int:
        found, count = words(self._open(self._count)), 0
        for row in range(self._count):
            dx, dy = self._gap_to(x, y, row)
            found[count] = self._entry_address(row) if as_addresses else row
            count += (steps(dx, dy, self._space._slant) <= radius) & (row != skip) & (self._item(row)._alive != 0)
        self._charge(self._count - FOUND_EFFORT * count)
        return count

    @out_of_line
    @for_all_kinds
    def _rebuild(self) -> None:
        cells = self._cell_number(0, self._space.height + _MARGIN)
        buckets = 64
        while buckets < min(cells, 16 * self._count + 1024):
            buckets *= 2
        self._mask, self._exact = buckets - 1, buckets >= cells
        used = min(buckets, cells)
        heads, links = halves(self._heads.reserve(4 * used + 4)), halves(self._links.reserve(4 * self._count))
        fill_bytes(self._heads.address, 255, 4 * used)
        heads[used] = -1
        backs = halves(self._backs.reserve(4 * self._count + 4) + 4)
        shared = int(buckets < cells)
        for row in range(self._count - 1, -1, -1):
            entity = self._item(row)
            bucket = self._cell_number(entity.position._x, entity.position._y) & (buckets - 1)
            bucket = used + (bucket - used) * entity._alive  # the dead go to a spare one
            shared |= _push(heads, links, backs, bucket, row) & entity._alive
        self._shared = shared

    def _moved(self, address: int, old_x: int, old_y: int) -> None:
        entity = self._entity(address)
        if self._space._occupancy.counting and entity._alive:
            self._space._occupy(old_x, old_y, -1)
            entity._appear(True)
        if self._follows(address) and entity._alive:
            self._relink(address)

    @out_of_line
    def _relink(self, address: int) -> None:
        row, position = self._unlink(address), self._entity(address).position
        heads, links, backs = self._chains()
        self._shared |= _push(heads, links, backs, self._bucket(position._x, position._y), row)
        if not self._shared:  # a chain of one has no order for history to shape
            self._index_state = FRESH
        if self._tree.built:
            x, y = self._space._centre(position._x, position._y)
            self._tree.move(row, float(x), float(y))

    def _chains(self) -> tuple[Any, Any, Any]:
        return self._first_rows(), halves(self._links.address), halves(self._backs.address + 4)

    def _unlink(self, address: int) -> int:
        row, (heads, links, backs) = self._row_at(address), self._chains()
        back, following = backs[row], links[row]
        (links if back >= 0 else heads)[max(back, -1 - back)] = following
        backs[following] = back
        return row

    def _forget(self, address: int) -> None:
        """The chain that is left is the one that a rebuild would make."""
        state = self._index_state
        if self._follows(address):
            self._index_state = state
            row = self._unlink(address)
            if self._tree.built:
                self._tree.forget(row)

    @out_of_line
    def _count_occupants(self) -> None:
        for entity in self:
            entity._appear(True)
