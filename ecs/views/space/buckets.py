"""A plane's index: positions sorted into square buckets over the box around them."""

import math
from typing import Any

import numpy as np

from ..buffers import Buffer
from ..memory import BLOCK, fill_bytes, floats, halves, list_within, words
from ..view import Part, Slot, View, out_of_line, rare
from .geometry import NEVER_WRAPS

FEW = 64  # so few entries share one bucket
_PER_BUCKET = 3.0
_NOWHERE = 1e150  # where the dead are put
_ADDRESS, _ID, _DRIFT, _COLUMNS = 2, 3, 4, 5  # the columns that follow all x and all y
_ROW = _DRIFT  # until they are sorted


def _bucket_along(value: float, start: float, scale: float, count: int) -> int:
    return int(min(max((value - start) * scale, 0.0), count - 1.0))


def _buckets_along(
    centre: float, reach: float, period: float, start: float, scale: float, count: int
) -> tuple[int, int]:
    """The first and last bucket within reach. Across the wrap, the last is counted on past `count`."""
    low, high = centre - reach, centre + reach
    if 2.0 * reach >= period:
        return 0, count - 1
    if period == NEVER_WRAPS or (low >= 0.0 and high < period):
        return _bucket_along(low, start, scale, count), _bucket_along(high, start, scale, count)
    first = _bucket_along(low + period if low < 0.0 else low, start, scale, count)
    last = _bucket_along(high if low < 0.0 else high - period, start, scale, count)
    return (first, last + count) if last < first else (0, count - 1)


class Buckets(View):
    """An entity that moves during a system keeps its entry; queries reach further by the largest drift instead."""

    count = Slot()
    slack = Slot(np.float64)
    first_reach = Slot(np.float64)  # a radius that holds a few entries
    _left = Slot(np.float64)
    _upper = Slot(np.float64)
    _scale = Slot(np.float64)  # buckets per unit
    _period_x = Slot(np.float64)
    _period_y = Slot(np.float64)
    _columns = Slot()
    _lines = Slot()
    _starts = Part(Buffer)  # for each bucket, its first entry
    _entries = Part(Buffer)  # column after column, each in the order of the buckets
    _unsorted = Part(Buffer)
    _pitch = Slot()  # the bytes that a column takes
    _entry_of = Part(Buffer)  # for each row, its entry

    @property
    def addresses(self) -> int:
        """Where the rows' addresses are listed."""
        return self._entries.address + _ADDRESS * self._pitch

    def place(self, entry: int) -> tuple[float, float]:
        return floats(self._entries.address)[entry], floats(self._entries.address + self._pitch)[entry]

    def id(self, entry: int) -> int:
        return words(self._entries.address + _ID * self._pitch)[entry]

    def entry_of(self, row: int) -> int:
        return halves(self._entry_of.address)[row] if row >= 0 else -1

    def begin(self, rows: int, count: int, periods: tuple[float, float]) -> int:
        """Start afresh with `count` living rows, and give the block to `put` them in. A few stay in their order."""
        self._period_x, self._period_y = periods
        self.count, self.slack, self._pitch = count, 0.0, 8 * (count + BLOCK)
        self._entry_of.reserve(4 * rows)
        entries = self._entries.reserve(_COLUMNS * self._pitch)
        return entries if count <= FEW else self._unsorted.reserve(_COLUMNS * self._pitch)

    def put(self, block: int, entry: int, row: int, alive: int, address: int, id: int, x: float, y: float) -> None:
        """The dead are put too, without a branch, and then overwritten."""
        pitch = self._pitch
        floats(block)[entry], floats(block + pitch)[entry] = x, y
        words(block + _ADDRESS * pitch)[entry], words(block + _ID * pitch)[entry] = address, id
        halves(block + _ROW * pitch)[entry] = row
        halves(self._entry_of.address)[row] = entry if alive else -1

    def finish(self) -> None:
        if self.count <= FEW:
            self.first_reach = math.inf
        else:
            self._sort()

    def within(
        self, x: float, y: float, radius: float, skip: int, found: int, labels: int, patience: int
    ) -> tuple[int, int]:
        """List at `found` the entries within a radius in rising order, but for `skip`; or else their `labels`.

        Gives their number, and the effort in rough nanoseconds; or -1 where that would pass `patience`.
        """
        query = x, y, min(radius * radius, _NOWHERE), self._period_x, self._period_y
        if self.count <= FEW:
            return self._scan(query, skip, 0, self.count, found, labels), 0
        starts, columns, lines = halves(self._starts.address), self._columns, self._lines
        reach = (radius + self.slack) * (1.0 + 1e-12)
        left, right = _buckets_along(x, reach, self._period_x, self._left, self._scale, columns)
        top, bottom = _buckets_along(y, reach, self._period_y, self._upper, self._scale, lines)
        wrapped, count, effort = max(bottom + 1 - lines, 0), 0, 0
        for line in range(bottom + 1 - top):
            start = (line if line < wrapped else top + line - wrapped) * columns
            first, last = starts[start + left], starts[start + min(right + 1, columns)]
            across, end = (starts[start], starts[start + right + 1 - columns]) if right >= columns else (0, 0)
            effort += last - first + end - across + 12
            if effort >> 2 > patience:
                return -1, 0
            if right >= columns:
                count += self._scan(query, skip, across, end, found + 8 * count, labels)
            count += self._scan(query, skip, first, last, found + 8 * count, labels)
        return count, effort >> 2

    def move(self, entry: int, x: float, y: float) -> None:
        entries, pitch = self._entries.address, self._pitch
        old_x, old_y = self.place(entry)
        floats(entries)[entry], floats(entries + pitch)[entry] = x, y
        if self.count > FEW:
            if self.slack == 0.0:
                self._allow_drift(0.0)
            dx, dy = abs(x - old_x), abs(y - old_y)
            drifts = floats(entries + _DRIFT * pitch)
            drifts[entry] += max(min(dx, self._period_x - dx), min(dy, self._period_y - dy))
            if drifts[entry] > self.slack:
                self._allow_drift(drifts[entry])

    @rare
    def _allow_drift(self, drift: float) -> None:
        """Behind a branch, so that the next query need not wait for this move to be worked out."""
        if self.slack == 0.0:
            fill_bytes(self._entries.address + _DRIFT * self._pitch, 0, self._pitch)
        self.slack = max(1.03 * drift, 1e-300)

    def forget(self, entry: int) -> None:
        floats(self._entries.address)[entry] = _NOWHERE

    def _scan(self, query: Any, skip: int, first: int, last: int, found: int, labels: int) -> int:
        entries, pitch, count = self._entries.address, self._pitch, 0
        while True:
            count += list_within(words(found + 8 * count), entries, pitch, first, last - first, query, skip, labels)
            first += BLOCK
            if first >= last:
                return count

    @out_of_line
    def _sort(self) -> None:
        count, entries, unsorted, pitch = self.count, self._entries.address, self._unsorted.address, self._pitch
        xs, ys = floats(unsorted), floats(unsorted + pitch)
        self._choose_buckets(xs, ys, count)
        left, upper, scale, columns, lines = self._left, self._upper, self._scale, self._columns, self._lines
        starts, entry_of = halves(self._starts.reserve(4 * columns * lines + 8)), halves(self._entry_of.address)
        fill_bytes(self._starts.address, 0, 4 * columns * lines + 8)
        buckets, sources = halves(entries + _DRIFT * pitch), halves(entries + _DRIFT * pitch + 4 * count)
        for i in range(count):
            line, column = _bucket_along(ys[i], upper, scale, lines), _bucket_along(xs[i], left, scale, columns)
            buckets[i] = line * columns + column
        for i in range(count):
            starts[buckets[i] + 2] += 1
        for bucket in range(columns * lines):
            starts[bucket + 2] += starts[bucket + 1]
        for i in range(count):
            entry = starts[buckets[i] + 1]
            starts[buckets[i] + 1] = entry + 1
            sources[entry] = i
            entry_of[halves(unsorted + _ROW * pitch)[i]] = entry
        for entry in range(count):
            i = sources[entry]
            floats(entries)[entry], floats(entries + pitch)[entry] = xs[i], ys[i]
            words(entries + _ADDRESS * pitch)[entry] = words(unsorted + _ADDRESS * pitch)[i]
            words(entries + _ID * pitch)[entry] = words(unsorted + _ID * pitch)[i]

    def _choose_buckets(self, xs: Any, ys: Any, count: int) -> None:
        left, upper, right, lower = xs[0], ys[0], xs[0], ys[0]
        for i in range(count):
            x, y = xs[i], ys[i]
            left, right, upper, lower = min(left, x), max(right, x), min(upper, y), max(lower, y)
        width, height, share = right - left, lower - upper, _PER_BUCKET / count
        side = max(math.sqrt(width * height * share), max(width, height) * share, 1e-9)
        self._left, self._upper, self._scale = left, upper, 1.0 / side
        self._columns, self._lines = int(width / side) + 1, int(height / side) + 1
        self.first_reach = 1.5 * side
