"""A grid of cells, and an index that chains the entities of each cell."""

from typing import Any

from ..buffers import Buffer
from ..faults import Fault
from ..memory import fill_bytes, halves, words
from ..view import Part, Slot, by_type, effect, for_all_kinds, locate, out_of_line, rare
from .box_tree import FOUND_EFFORT, QUERY_EFFORT
from .occupancy import Occupancy
from .places import SPACE_SETTING, Space, cell_at
from .queries import SpatialKind, own_row

_AROUND_X = (-1, 0, 1, -1, 1, -1, 0, 1)
_AROUND_Y = (-1, -1, -1, 0, 0, 1, 1, 1)


def _floor(value: Any) -> int:
    """Cell n stretches from n up to n + 1."""
    if not -(2**62) < value < 2**62:
        raise Fault("a place is NaN, infinite, or too far away.")
    whole = int(value)
    return whole - int(whole > value)


_cell_along = by_type(lambda value: value, _floor, int)


class GridView(Space):
    """Cells are `(x, y)`, from `(0, 0)` at the top left."""

    width = Slot(locked=SPACE_SETTING, fixed=True)
    height = Slot(locked=SPACE_SETTING, fixed=True)
    _occupancy = Part(Occupancy)
    _furthest = 2.0**62

    def contains(self, place: Any) -> bool:
        x, y = locate(place)
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)

    def random_place(self) -> tuple[int, int]:
        rng = self._arena._random
        return rng.integer(self.width), rng.integer(self.height)

    @effect("write", "cells")
    def is_empty(self, place: Any) -> bool:
        """Whether a cell holds no entity of any kind, queued births included."""
        x, y = cell_at(place, self)
        if self.wrap:
            x, y = self._fit(x, y)
        return self.contains((x, y)) and self._occupants(y * self.width + x) == 0

    @effect("write", "cells")
    def random_empty_cell(self) -> tuple[int, int]:
        for _ in range(max(32, self.width * self.height // 16)):  # by then a look at all cells costs no more
            x, y = self.random_place()
            if self._occupants(y * self.width + x) == 0:
                return x, y
        return self._rare_empty_cell()

    @rare
    def _rare_empty_cell(self) -> tuple[int, int]:
        seen = chosen = 0
        for cell in range(self.width * self.height):
            if self._occupants(cell) == 0:
                seen += 1
                if self._arena._random.integer(seen) == 0:
                    chosen = cell
        if seen == 0:
            raise Fault("the grid has no empty cell left. Make it larger, or put fewer things on it.")
        return chosen % self.width, chosen // self.width

    def _occupants(self, cell: int) -> int:
        if not self._occupancy.counting:
            raise Fault("empty cells are known only to a @system, or a function that it calls.")
        return self._occupancy.at(cell)

    def _start_counting(self, entities: int) -> None:
        self._occupancy.start(self.width * self.height, entities)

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

    def _reaches(self, x: int, y: int) -> bool:
        return False

    def _snap(self, x: Any, y: Any) -> tuple[int, int]:
        return _cell_along(x), _cell_along(y)

    def _cell_of(self, x: int, y: int, layer: Any) -> tuple[int, int]:
        return x, y

    def _step_from(self, x: int, y: int) -> tuple[int, int]:
        while self.width * self.height > 1:
            way = self._arena._random.integer(8)
            cell = x + _AROUND_X[way], y + _AROUND_Y[way]
            if self.contains(cell) or self.wrap:
                return cell
        return x, y


def _push(heads: Any, links: Any, backs: Any, bucket: int, row: int) -> None:
    following = heads[bucket]
    heads[bucket], links[row], backs[row] = row, following, -1 - bucket
    backs[following] = row


class GridKind(SpatialKind):
    """Cells hash to buckets, so a huge empty grid costs nothing. An entry is a row's number, and -1 ends a chain."""

    _mask = Slot()
    _exact = Slot()  # whether every cell has a bucket of its own
    _heads = Part(Buffer)  # for each bucket, its first row
    _links = Part(Buffer)  # for each row, the next
    _backs = Part(Buffer)  # a spare; then for each row, the one before it, or else -1 - its bucket
    _first_reach = 2.0
    _square = True
    _blurred = False

    @effect("read", "position", "alive")
    @effect("use", "index", "order")
    def at(self, place: Any) -> Any:
        """The others in a cell."""
        self._ready()
        x, y = cell_at(place, self._space)
        self._open(self._count)
        return self._close(self._list_cell(x, y, own_row(place, self), 0, True))

    @effect("read", "position", "alive")
    @effect("use", "index", "order")
    def one_at(self, place: Any) -> Any:
        """The first of `at(place)`, or None. Faster."""
        self._ready()
        x, y = cell_at(place, self._space)
        row = self._next_in_cell(x, y, own_row(place, self), -1)
        return self._item(row) if row >= 0 else None

    @effect("read", "position", "alive")
    @effect("use", "index")
    def any_at(self, place: Any) -> bool:
        """Whether `at(place)` would find any. Faster still."""
        self._ready()
        x, y = cell_at(place, self._space)
        if self._exact and own_row(place, self) < 0 and self._space.contains((x, y)):
            return halves(self._heads.address)[y * self._space.width + x] >= 0
        return self._next_in_cell(x, y, own_row(place, self), -1) >= 0

    def _bucket(self, x: int, y: int) -> int:
        return (y * self._space.width + x) & self._mask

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
        return self._rows + row * self._stride

    def _next_in_cell(self, x: int, y: int, skip: int, row: int) -> int:
        if not self._space.contains((x, y)):
            if not self._space.see_across:
                return -1
            x, y = self._space._bring_in(x, y)
        links = halves(self._links.address)
        row = links[row] if row >= 0 else halves(self._heads.address)[self._bucket(x, y)]
        while row >= 0 and (row == skip or not (self._exact or self._entry_place(row) == (x, y))):
            row = links[row]
        return row

    def _list_cell(self, x: int, y: int, skip: int, count: int, as_addresses: bool) -> int:
        found = self._listed()
        row = self._next_in_cell(x, y, skip, -1)
        while row >= 0:
            found[count] = self._entry_address(row) if as_addresses else row
            count += 1
            row = self._next_in_cell(x, y, skip, row)
        return count

    @out_of_line
    @for_all_kinds
    def _gather(self, x: int, y: int, radius: float, skip: int, as_addresses: bool) -> int:
        """Cell by cell; or in the order of the rows, where the cells would be many and mostly empty."""
        space = self._space
        found, count = words(self._open(self._count)), 0
        reach = int(min(radius, float(space.width + space.height)))
        side = 2 * reach + 1
        sparse = side > 16 and 16.0 * self._living < float(space.width) * space.height
        by_cells = not (sparse or side > min(space.width, space.height) or float(side) * side > 2 * self._living)
        if self._tree.built and not (by_cells and (as_addresses or 2 * side * side <= QUERY_EFFORT)):
            return -1
        if by_cells:
            for cell_y in range(y - reach, y + reach + 1):
                for cell_x in range(x - reach, x + reach + 1):
                    count = self._list_cell(cell_x, cell_y, skip, count, as_addresses)
            self._charge(0 if as_addresses else 2 * side * side)
            return count
        for row in range(self._count):
            dx, dy = self._offset_to(x, y, row)
            found[count] = self._entry_address(row) if as_addresses else row
            count += (max(abs(dx), abs(dy)) <= radius) & (row != skip) & (self._item(row)._alive != 0)
        self._charge(self._count - FOUND_EFFORT * count)
        return count

    @out_of_line
    @for_all_kinds
    def _rebuild(self) -> None:
        width, cells = self._space.width, self._space.width * self._space.height
        buckets = 64
        while buckets < min(cells, 16 * self._count + 1024):
            buckets *= 2
        self._mask, self._exact = buckets - 1, buckets >= cells
        used = min(buckets, cells)
        heads, links = halves(self._heads.reserve(4 * used + 4)), halves(self._links.reserve(4 * self._count))
        fill_bytes(self._heads.address, 255, 4 * used)
        heads[used] = -1
        rows, backs = self._rows, halves(self._backs.reserve(4 * self._count + 4) + 4)
        for row in range(self._count - 1, -1, -1):
            entity = self._entity(rows, row * self._stride)
            bucket = (entity.position._y * width + entity.position._x) & (buckets - 1)
            bucket = used + (bucket - used) * entity._alive  # the dead go to a spare one
            _push(heads, links, backs, bucket, row)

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
        _push(heads, links, backs, self._bucket(position._x, position._y), row)
        if self._tree.built:
            self._tree.move(row, float(position._x), float(position._y))

    def _chains(self) -> tuple[Any, Any, Any]:
        return halves(self._heads.address), halves(self._links.address), halves(self._backs.address + 4)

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
