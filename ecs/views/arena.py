"""The start of every arena's header: its clock, keys and working memory."""

import numpy as np

from .buffers import Buffer, require
from .memory import allocate, float_array, floats, release, words
from .random import Random, mix
from .view import Maker, Part, Slot, View, effect, rare


class Arena(View):
    """One arena's clock, and the way to end it."""

    _random = Part(Random)
    _tick = Slot()
    tick = Slot(offset=8, locked="The engine keeps the clock.")
    """0 during set-up, 1 during the first tick, and so on."""
    _done = Slot()  # ticks completed
    _goal = Slot(fixed=True)  # how many it is to complete
    _fresh = Slot()  # not set up yet
    _stopping = Slot()
    _stopped = Slot()
    _world_seed = Slot(fixed=True)
    _layout = Slot(fixed=True)  # with the seed, keys the streams of set-up
    _episode = Slot(fixed=True)  # and those of the ticks
    _episode_key = Slot()
    _tick_key = Slot()
    _serial = Slot()  # the last id given out
    _limit = Slot(fixed=True)  # the most entities of one kind
    _steps = Slot()  # agent-steps so far
    _cause = Slot(what="cause")  # which system is running, for the record of births and deaths
    _changed = Slot()  # a birth or death awaits `Kind._settle`
    _tracked = Slot()  # a bit for each table whose index must follow moves during this system
    _first_row = Slot(fixed=True)  # the rows that this thread takes, when a system is split
    _last_row = Slot(fixed=True)
    _top = Slot(what="scratch")  # words of scratch in use by this call of a system
    _scratch = Part(Buffer)
    _stack = Part(Buffer)  # of a walk through a tree
    _order = Part(Buffer)  # the shuffled rows of a system that goes by lot
    _workspace = Slot()  # its first word leads to the outgrown workspaces, which may still be in use
    _workspace_length = Slot()
    _recording = Slot(fixed=True)
    _recorded = Slot()
    _series = Part(Buffer)
    _site = Slot()  # where a failure was raised
    _blamed_first = Slot(np.float64)
    _blamed_second = Slot(np.float64)
    _buffer = Maker(Buffer)

    @effect("write", "clock")
    def stop(self) -> None:
        """End this arena once the tick is complete."""
        self._stopping = 1

    def workspace(self, length: int) -> np.ndarray:
        """Floats to calculate in, with any contents. Every call gives the same memory."""
        if length > self._workspace_length:
            self._grow_workspace(2 * length)
        return float_array(self._workspace + 8, max(length, 0))

    @rare
    def _grow_workspace(self, length: int) -> None:
        block = require(allocate(8 + 8 * length))
        words(block)[0] = self._workspace
        self._workspace = block
        self._workspace_length = length

    def _begin_setup(self) -> None:
        key = mix(mix(self._world_seed, 0), 0)
        self._tick_key = mix(mix(key, self._layout), 0)
        self._episode_key = mix(key, self._episode)

    def _begin_tick(self) -> None:
        self._tick = self._done + 1
        self._tick_key = mix(self._episode_key, self._tick)

    def _stream_for(self, system: int, entity: int) -> int:
        return mix(self._tick_key ^ system, entity)

    def _blame(self, first: float, second: float) -> None:
        """Keep the values that the `Fault` about to be raised speaks of."""
        self._blamed_first = first
        self._blamed_second = second

    def _record(self, value: float) -> None:
        floats(self._series.reserve(8 * self._recorded + 8))[self._recorded] = value
        self._recorded += 1

    def _release_buffers(self) -> None:
        for offset in self._buffers:
            self._buffer(self._base + offset).release()

    def _release_workspace(self) -> None:
        while self._workspace:
            block = self._workspace
            self._workspace = words(block)[0]
            release(block)
        self._workspace_length = 0


class InArena(View):
    """A view that reaches its arena."""

    _arena = Part(Arena, 0, rooted=True)
