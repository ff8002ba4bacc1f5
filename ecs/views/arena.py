"""The start of every arena's header: its clock, keys and working memory."""

import numpy as np

from .buffers import Buffer, require
from .memory import allocate, copy_bytes, fill_bytes, float_array, floats, halves, high_product, release, words
from .random import Random, draw, mix
from .view import Maker, Part, Slot, View, effect, out_of_line, rare

_FEW_BYTES = 192


@out_of_line
def _release_chain(block: int) -> None:
    while block:
        following = words(block)[0]
        release(block)
        block = following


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
    _workspace_used = Slot(what="workspace")  # by this call of a system
    _retired = Slot(what="retired")  # the first of a chain of blocks that blobs have given up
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
        """Floats to calculate in, zero when a system's call first asks for them. Asking again gives the same ones."""
        used = self._workspace_used
        if length > used:
            if length > self._workspace_length:
                self._grow_workspace(length)
            start = self._workspace + 8 + 8 * used
            fill_bytes(start, 0, _FEW_BYTES)  # a fixed size needs no call
            if 8 * (length - used) > _FEW_BYTES:
                fill_bytes(start, 0, 8 * (length - used))
            self._workspace_used = length
        return float_array(self._workspace + 8, max(length, 0))

    @rare
    def _grow_workspace(self, length: int) -> None:
        block = require(allocate(8 + 16 * length + _FEW_BYTES) if length < 2**40 else 0)
        copy_bytes(block + 8, self._workspace + 8, 8 * self._workspace_used)
        words(block)[0] = self._workspace
        self._workspace = block
        self._workspace_length = 2 * length

    def _retire(self, block: int) -> None:
        words(block)[0] = self._retired
        self._retired = block

    def _free_retired(self) -> None:
        if self._retired:
            _release_chain(self._retired)
            self._retired = 0

    def _drop_scratch(self, start: int, end: int) -> None:
        """Close a gap of words."""
        address = self._scratch.address
        copy_bytes(address + 8 * start, address + 8 * end, 8 * (self._top - end))
        self._top -= end - start

    @out_of_line
    def _mix_order(self, key: int, count: int) -> None:
        order = halves(self._order.address)
        order[count] = 0  # a loop looks one turn ahead
        key = self._stream_for(key, -1)
        for last in range(count - 1, 0, -1):
            key, bits = draw(key)
            other = high_product(bits, last + 1)
            order[last], order[other] = order[other], order[last]

    def _in_turn(self, turn: int) -> int:
        return halves(self._order.address)[turn]

    def _begin_setup(self) -> None:
        key = mix(mix(self._world_seed, 0), 0)
        self._tick_key = mix(mix(key, self._layout), 0)
        self._episode_key = mix(key, self._episode)

    def _begin_tick(self) -> None:
        self._tick = self._done + 1
        self._tick_key = mix(self._episode_key, self._tick)

    def _begin_python_call(self, key: int, cause: int) -> None:
        """For a step that has no loop. Every index is taken to be in use."""
        self._begin_call(key, 0, cause)
        self._tracked = -1

    def _begin_call(self, key: int, entity: int, cause: int) -> None:
        """Get ready for a system that may do anything. A compiled loop does only the parts that its system needs."""
        self._free_retired()
        self._random._stream = self._stream_for(key, entity)
        self._top = self._workspace_used = 0
        self._cause = cause

    def _stream_for(self, system: int, entity: int) -> int:
        return mix(self._tick_key ^ system, entity)

    def _blame(self, first: float, second: float) -> None:
        """Keep the values that the `Fault` about to be raised speaks of."""
        self._blamed_first = first
        self._blamed_second = second

    def _record(self, value: float) -> None:
        floats(self._series.reserve(8 * self._recorded + 8))[self._recorded] = value
        self._recorded += 1

    def _series_so_far(self) -> np.ndarray:
        return float_array(self._series.address, self._recorded)

    def _release_buffers(self) -> None:
        for offset in self._buffers:
            self._buffer(self._base + offset).release()

    def _release_workspace(self) -> None:
        _release_chain(self._workspace)
        self._workspace = self._workspace_length = 0
        self._free_retired()


class InArena(View):
    """A view that reaches its arena."""

    _arena = Part(Arena, 0, rooted=True)
