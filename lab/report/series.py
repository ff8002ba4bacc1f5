"""A recording's series, read a part at a time and boiled down to what a page can show."""

from collections.abc import Iterator

import numpy as np

from ..store.parquet import Table, read_columns
from ..store.records import Missing, RunRecord

MOST_POINTS = 2000


class Trace:
    """One series as the mean, least and most of each stretch of ticks. What is not finite does not count."""

    def __init__(self, stretches: int, first: np.generic) -> None:
        self.first = self.last = first.item()
        self.is_count = first.dtype.kind == "i"
        """Counts are the only series of whole numbers."""
        self.lows, self.highs = np.full((2, stretches), np.nan)
        self.ticks_above_zero = self.last_above_zero = 0
        self._sums, self._known = np.zeros((2, stretches))

    def add(self, ticks: np.ndarray, values: np.ndarray, stretches: np.ndarray, starts: np.ndarray) -> None:
        """The values of each of `stretches` begin at one of `starts`."""
        known, above_zero = np.isfinite(values), ticks[values > 0]
        self.last, finite = values[-1].item(), np.where(known, values, np.nan)
        self.ticks_above_zero += len(above_zero)
        self.last_above_zero = int(above_zero.max(initial=self.last_above_zero))
        self._sums[stretches] += np.add.reduceat(np.where(known, values, 0), starts)
        self._known[stretches] += np.add.reduceat(known, starts, dtype=int)
        self.lows[stretches] = np.fmin(self.lows[stretches], np.fmin.reduceat(finite, starts))
        self.highs[stretches] = np.fmax(self.highs[stretches], np.fmax.reduceat(finite, starts))

    @property
    def means(self) -> np.ndarray:
        return self._sums / np.where(self._known, self._known, np.nan)

    @property
    def total(self) -> float:
        return self._sums.sum()

    @property
    def mean(self) -> float:
        return self.total / (self._known.sum() or np.nan)

    @property
    def least(self) -> float:
        return np.fmin.reduce(self.lows)

    @property
    def most(self) -> float:
        return np.fmax.reduce(self.highs)


class Overview:
    """All the series of a run. A stretch is one tick, unless there are over `MOST_POINTS` and it is `thinned`."""

    def __init__(self, record: RunRecord) -> None:
        self.start, self.end, tables = _series_of(record)
        self.interventions = record.interventions
        span = self.end + 1 - self.start
        self.thinned = span > MOST_POINTS
        count = MOST_POINTS // 2 if self.thinned else span
        self.traces: dict[str, Trace] = {}
        for table in tables:
            self.traces = self.traces or {name: Trace(count, values[0]) for name, values in table.items()}
            stretches, starts = np.unique((table["tick"] - self.start) * count // span, return_index=True)
            for name, trace in self.traces.items():
                trace.add(table["tick"], table[name], stretches, starts)
        self.ticks = self.traces.pop("tick").means
        """The middle of each stretch."""
        self.kinds = [name for name, trace in self.traces.items() if trace.is_count]
        changing = [kind for kind in self.kinds if self.traces[kind].least < self.traces[kind].most]
        self.changing_kinds = changing or self.kinds
        """Walls and the like are left out, unless nothing is born or dies at all."""


def sampled(record: RunRecord, count: int) -> Table:
    """The rows of up to `count` evenly spaced ticks, the first and the last among them."""
    start, end, tables = _series_of(record)
    wanted, pieces = np.linspace(start, end, count).round().astype(int), []
    for table in tables:
        kept = np.isin(table["tick"], wanted)
        pieces.append({name: values[kept] for name, values in table.items()})
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def _series_of(record: RunRecord) -> tuple[int, int, Iterator[Table]]:
    """The first and the last tick, and each part in turn. Those that a live run adds meanwhile are not read."""
    parts = record.parts("series") if "series" in record.tables else []
    if not (parts := [part for number, part in enumerate(parts) if number or len(read_columns([part])["tick"])]):
        raise Missing(f"{record.folder} has not recorded a tick yet.")
    first, last = (int(read_columns([parts[end]], ["tick"])["tick"][end]) for end in (0, -1))
    return first, last, (read_columns([part]) for part in parts)
