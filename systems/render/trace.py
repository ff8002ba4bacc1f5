"""The numbers behind a running chart."""

from typing import Any

import numpy as np


class Trace:
    """Numbers over a whole run in bounded memory: when it is full, every other sample is dropped."""

    _MOST = 600

    def __init__(self) -> None:
        self._table = np.zeros((self._MOST + 2, 1))  # a tick and its numbers; the last row in use is the latest
        self._count, self._gap = 0, 1

    def add(self, tick: int, numbers: Any) -> None:
        """Those of a tick that is not after the latest are passed over, unless it is the latest."""
        count = self._count
        if not count:
            self._table = np.zeros((self._MOST + 2, 1 + len(numbers)))
        ticks = self._table[:count, 0]
        if count and tick < ticks[-1]:
            return
        if count and (tick == ticks[-1] or (count > 1 and ticks[-1] < ticks[-2] + self._gap)):
            count -= 1  # that one was only there for being the latest
        self._table[count, 0], self._table[count, 1:], self._count = tick, numbers, count + 1
        if self._count > self._MOST:
            self._keep(np.r_[0:count:2, count])

    def add_many(self, tick: int, rows: np.ndarray) -> None:
        """A row for each tick up to this one."""
        first = tick + 1 - len(rows)
        start = max(first, int(self._table[self._count - 1, 0]) + 1) if self._count else first
        step = max(self._gap, (tick - start) // self._MOST)
        for at in [*range(start + (-start % step if self._count else 0), tick, step), tick] if len(rows) else ():
            self.add(at, rows[at - first])

    def until(self, tick: float) -> tuple[np.ndarray, np.ndarray]:
        """The ticks up to this one, and a row of numbers for each."""
        table = self._table[: self._table[: self._count, 0].searchsorted(tick, "right")]
        return table[:, 0], table[:, 1:]

    def cut(self, tick: int) -> None:
        self._keep(np.arange(len(self.until(tick)[0])))

    def _keep(self, which: np.ndarray) -> None:
        self._table[: len(which)], self._count = self._table[which], len(which)
        self._gap = max(int(np.ptp(self._table[: len(which), 0])) // (self._MOST // 2), 1) if len(which) else 1


def worth_charting(counts: np.ndarray) -> np.ndarray:
    """For each column. A constant count far above the changing ones, such as that of walls, would flatten those."""
    changing = np.ptp(counts, axis=0) > 0
    return (counts[0] <= 2 * counts[:, changing].max(initial=0)) | (not changing.any())
