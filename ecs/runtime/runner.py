"""Runs compiled phases: in batches short enough for Ctrl-C, on threads that take whole arenas first."""

import functools
import itertools
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from ..compiler.interrupts import Watch
from .storage import Storage, word

WORTH_A_THREAD = 4000  # entity-steps; below this, handing work over costs more than it saves
CALL_SECONDS = 0.02
WORTH_A_SPLIT = 0.0004  # seconds; the same for one phase of one tick, once its cost is known
_DONE, _GOAL, _STOPPED, _FRESH, _CHANGED, _SERIAL = map(
    word, ("_done", "_goal", "_stopped", "_fresh", "_changed", "_serial")
)
_LANE_WORDS = [word(name) + i for name in ("_scratch", "_stack", "_workspace") for i in (0, 1)]  # address and length
_LANE_WORDS.append(word("_retired"))


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="ecotope")


def _wait_for(jobs: list[Future[None]]) -> None:
    while wait(jobs, timeout=0.1).not_done:  # Ctrl-C cannot end an endless wait on Windows
        pass


class Runner:
    def __init__(self, storage: Storage, threads: int, debug: bool) -> None:
        self._storage, self._program = storage, storage.plan.program
        self._threads = 1 if debug else threads
        self._budget = 1  # entity-steps a call; it grows until a call takes `CALL_SECONDS`
        self._cancelled, self._watch = False, Watch()
        self._row_seconds: dict[int, float] = {}  # what a row cost when each phase was last split
        self._lanes: np.ndarray | None = None
        self.mid_tick = False
        """Whether an arena was left part-way through a tick."""

    def run(self, first: int, last: int) -> None:
        """Phases `first` to `last` of every arena, over and over if they are a whole tick, up to its goal."""
        storage = self._storage
        self._cancelled, self._watch = False, Watch()
        if self._threads > 1 and storage.count > 1 and self._work(last) >= WORTH_A_THREAD:
            edges = np.linspace(0, storage.count, min(storage.count, 16 * self._threads) + 1).astype(int).tolist()
            self._together(lambda span: self._run_arenas(span[0], span[1], first, last), itertools.pairwise(edges))
        else:
            self._run_arenas(0, storage.count, first, last)
        if self._watch.held:
            raise KeyboardInterrupt

    def _call(self, address: int, begin: int, end: int, first: int, last: int, budget: int = 0) -> int:
        return self._watch.call(self._storage.call, address, begin, end, 0, first, last, budget)

    def _work(self, last: int) -> int:
        headers = self._storage.headers
        ticks = max(int(headers[0, _GOAL] - headers[0, _DONE]), 1) if last == self._program.phases else 1
        return ticks * (int(headers[:, _SERIAL].sum()) + 20 * len(headers))

    def _together(self, job: Callable[[Any], Any], items: Iterable[Any]) -> None:
        """Share out jobs between this thread and the pool. None is still running when this returns or raises."""
        pending, lock = iter(items), threading.Lock()

        def work() -> None:
            try:
                while not self._cancelled:
                    with lock:
                        item = next(pending, None)
                    if item is None:
                        return
                    job(item)
            except BaseException:
                self._cancelled = True
                raise

        helpers = [_pool(self._threads - 1, os.getpid()).submit(work) for _ in range(self._threads - 1)]
        try:
            work()
            for helper in helpers:
                _wait_for([helper])
                helper.result()
        except BaseException as error:
            self._cancelled = True
            if not isinstance(error, Exception):
                self._watch.note(error)
            raise
        finally:
            while not all(helper.done() for helper in helpers):
                try:
                    _wait_for(helpers)
                except KeyboardInterrupt as error:
                    self._watch.note(error)

    def _run_arenas(self, begin: int, end: int, first: int, last: int) -> None:
        storage = self._storage
        may_split = self._threads > 1 and storage.count == 1
        while begin < end and not (self._cancelled or self._watch.held):
            if may_split and (phases := self._worth_splitting(first, last)):
                self._split_tick(phases, first, last)
                if last < self._program.phases:
                    return
                continue
            started = time.perf_counter()
            begin = self._call(storage.address, begin, end, first, last, self._budget)
            if begin < end:
                seconds = time.perf_counter() - started
                self._budget = max(int(self._budget * min(CALL_SECONDS / (seconds + 1e-9), 16.0)), 1)

    def _worth_splitting(self, first: int, last: int) -> list[int]:
        header, layout = self._storage.headers[0], self._storage.layout
        if header[_SERIAL] < WORTH_A_THREAD or header[_FRESH] or header[_STOPPED] or header[_DONE] >= header[_GOAL]:
            return []
        first = max(first, self._program.first_tick_phase)
        splits = ((phase, kind) for phase, kind in self._program.splits.items() if first <= phase < last)
        counts = {phase: header[layout.word(f"kind_{kind}", "_count")] for phase, kind in splits}
        return [
            phase
            for phase, count in counts.items()
            if count >= WORTH_A_THREAD and count * self._row_seconds.get(phase, 1.0) >= WORTH_A_SPLIT
        ]

    def _split_tick(self, phases: list[int], first: int, last: int) -> None:
        storage = self._storage
        self.mid_tick = True
        for phase in phases:
            self._call(storage.address, 0, 1, first, phase)
            self._split_phase(phase)
            first = phase + 1
        self._call(storage.address, 0, 1, first, last)
        self.mid_tick = False

    def _split_phase(self, phase: int) -> None:
        """A lane is a copy of the header with its own rows, stream and scratch. All else it writes is a tally."""
        storage, header = self._storage, self._storage.headers[0]
        if self._lanes is None:
            self._lanes = np.zeros((4 * self._threads, len(header)), np.int64)
            weakref.finalize(self, _release_lanes, self._lanes, storage.layout.root).atexit = False
        lanes, table = self._lanes, f"kind_{self._program.splits[phase]}"
        own = lanes[:, _LANE_WORDS]
        lanes[:] = header
        lanes[:, _LANE_WORDS] = own
        edges = np.arange(len(lanes) + 1) * header[storage.layout.word(table, "_count")] // len(lanes)
        lanes[:, word("_first_row")], lanes[:, word("_last_row")] = edges[:-1], edges[1:]
        address = lanes.ctypes.data
        seconds = []

        def run_lane(lane: int) -> None:
            started = time.perf_counter()
            self._call(address, lane, lane + 1, phase, phase + 1)
            seconds.append(time.perf_counter() - started)

        self._together(run_lane, range(len(lanes)))
        self._row_seconds[phase] = float(np.median(seconds)) * len(lanes) / max(edges[-1], 1)
        header[_CHANGED] = lanes[:, _CHANGED].max()
        for tally in (storage.layout.word(table, "_dead"), storage.layout.word(table, "_living")):
            header[tally] += (lanes[:, tally] - header[tally]).sum()
        if hasattr(storage.layout.parts[table].view, "_index_state"):
            state = storage.layout.word(table, "_index_state")
            header[state] = lanes[:, state].min()


def _release_lanes(lanes: np.ndarray, root: Any) -> None:
    for lane in lanes:
        view = root(lane.ctypes.data, lane.ctypes.data)
        view._release_workspace()
        view._scratch.release()
        view._stack.release()
