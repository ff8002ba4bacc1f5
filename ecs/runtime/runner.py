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
from ..cores import usable_cores
from ..views.known import known
from .storage import Lanes, Storage

WORTH_A_THREAD = 4000  # entity-steps; below this, handing work over costs more than it saves
CALL_SECONDS = 0.02
WORTH_A_SPLIT = 0.0004  # seconds; the same for one phase of one tick, once its cost is known


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="ecotope")


def _wait_for(jobs: list[Future[None]]) -> None:
    while wait(jobs, timeout=0.1).not_done:  # Ctrl-C cannot end an endless wait on Windows
        pass


class Runner:
    def __init__(self, storage: Storage, threads: int | None) -> None:
        """Without `threads`, it takes the usable cores, which are counted only once there is work to share."""
        self._storage, self._program = storage, storage.plan.program
        self._asked = threads if self._program.is_compiled else 1
        self._budget = 1  # entity-steps a call; it grows until a call takes `CALL_SECONDS`
        self._cancelled, self._watch = False, Watch()
        self._row_seconds: dict[int, float] = {}  # what a row cost when each phase was last split
        self._lanes: Lanes | None = None
        self.mid_tick = False
        """Whether an arena was left part-way through a tick."""
        weakref.finalize(storage, known.let_go).atexit = False

    @functools.cached_property
    def _threads(self) -> int:
        return self._asked or usable_cores()

    def run(self, first: int, last: int) -> None:
        """Phases `first` to `last` of every arena, over and over if they are a whole tick, up to its goal."""
        storage = self._storage
        self._cancelled, self._watch = False, Watch()
        if self._asked != 1 and storage.count > 1 and self._work(last) >= WORTH_A_THREAD and self._threads > 1:
            edges = np.linspace(0, storage.count, min(storage.count, 16 * self._threads) + 1).astype(int).tolist()
            self._together(lambda span: self._run_arenas(span[0], span[1], first, last), itertools.pairwise(edges))
        else:
            self._run_arenas(0, storage.count, first, last)
        if self._watch.held:
            raise KeyboardInterrupt

    def _call(self, address: int, begin: int, end: int, first: int, last: int, budget: int = 0) -> int:
        return self._watch.call(self._storage.call, address, begin, end, 0, first, last, budget)

    def _work(self, last: int) -> int:
        storage = self._storage
        ticks = max(int(storage.goal[0] - storage.done[0]), 1) if last == self._program.phases else 1
        return ticks * (int(storage.last_id.sum()) + 20 * storage.count)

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
        may_split = self._asked != 1 and storage.count == 1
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
        storage = self._storage
        is_due = storage.done[0] < storage.goal[0] and not (storage.fresh[0] or storage.stopped[0])
        if storage.last_id[0] < WORTH_A_THREAD or not is_due or self._threads == 1:
            return []
        first = max(first, self._program.first_tick_phase)
        splits = ((phase, kind) for phase, kind in self._program.splits.items() if first <= phase < last)
        counts = {phase: storage.row_counts(kind)[0] for phase, kind in splits}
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
        lanes = self._lanes = self._lanes or Lanes(self._storage, 4 * self._threads)
        kind, seconds = self._program.splits[phase], []
        rows = lanes.split(kind)

        def run_lane(lane: int) -> None:
            started = time.perf_counter()
            self._call(lanes.address, lane, lane + 1, phase, phase + 1)
            seconds.append(time.perf_counter() - started)

        self._together(run_lane, range(lanes.count))
        self._row_seconds[phase] = float(np.median(seconds)) * lanes.count / max(rows, 1)
        lanes.join(kind)
