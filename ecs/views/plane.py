"""A continuous plane, and an index that sorts a kind's positions into buckets."""

import math
from typing import Any

import numpy as np

from .buffers import Buffer
from .geometry import direction
from .memory import BLOCK, fill_bytes, floats, halves, high_product, list_within, words
from .spatial import FRESH, SPACE_SETTING, STALE, Space, SpatialKind
from .view import Fault, Part, Slot, locate, out_of_line, rare

_FEW = 64  # so few entities share one bucket
_PER_BUCKET = 3.0
_CACHE = 1 << 20  # bytes; a larger table is visited from neighbour to neighbour
_NOWHERE = 1e150  # where the index puts the dead
_NEVER_WRAPS = 1e300


class PlaneView(Space):
    """Places are `(x, y)`, from `(0, 0)` at the top left."""

    width = Slot(np.float64, locked=SPACE_SETTING, fixed=True)
    height = Slot(np.float64, locked=SPACE_SETTING, fixed=True)

    def contains(self, place: Any) -> bool:
        x, y, _ = locate(place)
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)

    def random_place(self) -> tuple[float, float]:
        rng = self._arena._random
        return rng._unit() * self.width, rng._unit() * self.height

    def _fit(self, x: float, y: float) -> tuple[float, float]:
        if self.contains((x, y)):
            return float(x), float(y)
        return self._bring_in(float(x), self.width), self._bring_in(float(y), self.height)

    @rare
    def _bring_in(self, value: float, size: float) -> float:
        if not math.isfinite(value):
            self._arena._blame(value, 0.0)
            raise Fault("a position became {0}. Look for a division by a zero length, or an overflow, before this.")
        if not self.wrap:
            return min(max(value, 0.0), size)
        value %= size
        return value if value < size else 0.0

    def _cell_of(self, x: float, y: float, layer: Any) -> tuple[int, int]:
        return min(int(x * layer._scale), layer.width - 1), min(int(y * layer._scale), layer.height - 1)

    def _step_from(self, x: float, y: float) -> tuple[float, float]:
        dx, dy = direction(360.0 * self._arena._random._unit())
        return x + dx, y + dy


def _bucket_along(value: float, start: float, scale: float, count: int) -> int:
    return int(min(max((value - start) * scale, 0.0), count - 1.0))


def _buckets_along(
    centre: float, reach: float, period: float, start: float, scale: float, count: int
) -> tuple[int, int]:
    """The first and last bucket within reach. Across the wrap, the last is counted on past `count`."""
    low, high = centre - reach, centre + reach
    if 2.0 * reach >= period:
        return 0, count - 1
    if period == _NEVER_WRAPS or (low >= 0.0 and high < period):
        return _bucket_along(low, start, scale, count), _bucket_along(high, start, scale, count)
    first = _bucket_along(low + period if low < 0.0 else low, start, scale, count)
    last = _bucket_along(high if low < 0.0 else high - period, start, scale, count)
    return (first, last + count) if last < first else (0, count - 1)


class PlaneKind(SpatialKind):
    """Buckets cover the box around the entities, so crowds and empty worlds cost no more than an even spread.

    An entity that moves during a system keeps its entry; queries reach further by the largest drift instead.
    """

    _left = Slot(np.float64)
    _upper = Slot(np.float64)
    _scale = Slot(np.float64)  # buckets per unit
    _period_x = Slot(np.float64)
    _period_y = Slot(np.float64)
    _slack = Slot(np.float64)
    _first_reach = Slot(np.float64)
    _columns = Slot()
    _lines = Slot()
    _starts = Part(Buffer)  # for each bucket, its first entry
    _entries = Part(Buffer)  # in the order of the buckets: all x, all y, all rows' addresses, all drifts, all ids
    _unsorted = Part(Buffer)
    _pitch = Slot()  # the bytes that each of those takes
    _entry_of = Part(Buffer)  # for each row, its entry

    def _entry_place(self, entry: int) -> tuple[float, float]:
        return floats(self._entries.address)[entry], floats(self._entries.address + self._pitch)[entry]

    def _entry_address(self, entry: int) -> int:
        return words(self._entries.address + 2 * self._pitch)[entry]

    def _entry_id(self, entry: int) -> int:
        return words(self._entries.address + 4 * self._pitch)[entry]

    def _gather(self, x: float, y: float, radius: float, row: int) -> int:
        x, y, radius = float(x), float(y), float(radius)
        self._open(self._count)
        if not (self._space.contains((x, y)) and radius > 0.0):
            if not (math.isfinite(x + y) and radius == radius):
                raise Fault("the place or radius of a query is NaN or infinite.")
            if radius <= 0.0:
                return 0
            if self._space.see_across:
                x, y = self._space._fit(x, y)
        query = x, y, min(radius * radius, _NOWHERE), self._period_x, self._period_y
        skip = halves(self._entry_of.address)[row] if row >= 0 else -1
        starts, columns, lines = halves(self._starts.address), self._columns, self._lines
        if columns * lines == 1:
            return self._scan(query, skip, 0, starts[1], 0)
        reach = (radius + self._slack) * (1.0 + 1e-12)
        left, right = _buckets_along(x, reach, self._period_x, self._left, self._scale, columns)
        top, bottom = _buckets_along(y, reach, self._period_y, self._upper, self._scale, lines)
        count = 0
        for line in range(top, bottom + 1):
            start = (line - lines if line >= lines else line) * columns
            count = self._scan(query, skip, starts[start + left], starts[start + min(right + 1, columns)], count)
            if right >= columns:
                count = self._scan(query, skip, starts[start], starts[start + right - columns + 1], count)
        return count

    def _scan(self, query: Any, skip: int, first: int, last: int, count: int) -> int:
        found = self._arena._scratch.address + 8 * (self._arena._top + 1)
        entries, pitch = self._entries.address, self._pitch
        while True:
            count += list_within(words(found + 8 * count), entries, pitch, first, last - first, query, skip)
            first += BLOCK
            if first >= last:
                return count

    @out_of_line
    def _rebuild(self) -> None:
        """The rows are read once. A few entries stay in their order; more are sorted from a compact copy."""
        space, rows, living = self._space, self._rows, self._living
        self._period_x = space.width if space.see_across else _NEVER_WRAPS
        self._period_y = space.height if space.see_across else _NEVER_WRAPS
        self._slack = 0.0
        self._pitch = pitch = 8 * (living + BLOCK)
        entries = self._entries.reserve(5 * pitch)
        unsorted = entries if living <= _FEW else self._unsorted.reserve(5 * pitch)
        entry_of, entry = halves(self._entry_of.reserve(4 * self._count)), 0
        for row in range(self._count):
            entity = self._entity(rows + row * self._stride)
            floats(unsorted)[entry], floats(unsorted + pitch)[entry] = entity.position._x, entity.position._y
            words(unsorted + 2 * pitch)[entry], words(unsorted + 4 * pitch)[entry] = entity._at, entity._id
            entry_of[row] = entry if entity._alive else -1
            entry += entity._alive
        if living <= _FEW:
            starts = halves(self._starts.reserve(8))
            starts[0], starts[1] = 0, living
            self._columns = self._lines = 1
            self._first_reach = math.inf
        else:
            self._choose_buckets(floats(unsorted), floats(unsorted + pitch), living)
            self._sort(unsorted, living)

    def _sort(self, unsorted: int, count: int) -> None:
        entries, pitch, columns, lines = self._entries.address, self._pitch, self._columns, self._lines
        left, upper, scale, rows = self._left, self._upper, self._scale, self._rows
        xs, ys, addresses = floats(unsorted), floats(unsorted + pitch), words(unsorted + 2 * pitch)
        starts, entry_of = halves(self._starts.reserve(4 * columns * lines + 8)), halves(self._entry_of.address)
        fill_bytes(self._starts.address, 0, 4 * columns * lines + 8)
        buckets, sources = halves(entries + 3 * pitch), halves(entries + 3 * pitch + 4 * count)  # where drifts will be
        for i in range(count):
            buckets[i] = _bucket_along(ys[i], upper, scale, lines) * columns + _bucket_along(
                xs[i], left, scale, columns
            )
        for i in range(count):
            starts[buckets[i] + 2] += 1
        for bucket in range(columns * lines):
            starts[bucket + 2] += starts[bucket + 1]
        for i in range(count):
            entry = starts[buckets[i] + 1]
            starts[buckets[i] + 1] = entry + 1
            sources[entry] = i
            entry_of[high_product(addresses[i] - rows, self._reciprocal)] = entry
        for entry in range(count):
            i = sources[entry]
            floats(entries)[entry], floats(entries + pitch)[entry] = xs[i], ys[i]
            words(entries + 2 * pitch)[entry] = addresses[i]
            words(entries + 4 * pitch)[entry] = words(unsorted + 4 * pitch)[i]

    def _plan_route(self) -> None:
        self._visits, self._route = self._count, 0
        if self._count * self._stride > _CACHE:
            self._prepare(False)
            self._visits = halves(self._starts.address)[self._columns * self._lines]
            self._route = self._entries.address + 2 * self._pitch

    def _choose_buckets(self, xs: Any, ys: Any, count: int) -> None:
        left, upper, right, lower = xs[0], ys[0], xs[0], ys[0]
        for i in range(count):
            x, y = xs[i], ys[i]
            left, right = x if x < left else left, x if x > right else right
            upper, lower = y if y < upper else upper, y if y > lower else lower
        width, height, share = right - left, lower - upper, _PER_BUCKET / count
        side = max(math.sqrt(width * height * share), max(width, height) * share, 1e-9)
        self._left, self._upper, self._scale = left, upper, 1.0 / side
        self._columns, self._lines = int(width / side) + 1, int(height / side) + 1
        self._first_reach = 1.5 * side

    def _entry_at(self, address: int) -> int:
        return halves(self._entry_of.address)[high_product(address - self._rows, self._reciprocal)]

    def _moved(self, address: int, old_x: float, old_y: float) -> None:
        entity = self._entity(address)
        if self._follows(address) and entity._alive:
            entries, entry = self._entries.address, self._entry_at(address)
            x, y = entity.position._x, entity.position._y
            floats(entries)[entry], floats(entries + self._pitch)[entry] = x, y
            if self._slack == 0.0:
                fill_bytes(entries + 3 * self._pitch, 0, self._pitch)
            dx, dy = abs(x - old_x), abs(y - old_y)
            drifts = floats(entries + 3 * self._pitch)
            drifts[entry] += max(min(dx, self._period_x - dx), min(dy, self._period_y - dy))
            self._slack = max(self._slack, drifts[entry], 1e-300)

    def _prepare(self, in_order: bool = True) -> None:
        """Slack only grows, so any move calls for a rebuild."""
        if self._index_state != FRESH and (in_order or self._index_state == STALE or self._slack > 0.0):
            self._rebuild()
            self._index_state = FRESH

    def _forget(self, address: int) -> None:
        if self._follows(address):
            floats(self._entries.address)[self._entry_at(address)] = _NOWHERE
