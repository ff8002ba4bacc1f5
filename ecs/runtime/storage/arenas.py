"""The memory of a world's arenas: their headers, layers and provided arrays, and numpy's way into their tables."""

import ctypes
import dataclasses
import functools
import mmap
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from ...compiler.explain import explain_failure
from ...compiler.plan import Plan
from ...compiler.table_ops import Op
from ...errors import EcotopeError
from ...model.layers import layer_shape, number_type
from ...model.model import Model
from ...model.rows import place
from ...views import memory
from ...views.arena import Arena
from ...views.buffers import require
from ...views.checked import strict_numpy
from ...views.kind import KEEP_ALL, KEEP_FOUNDERS
from ...views.parts import SPACE, PartKey, kind_key
from ...views.view import Slot


@functools.cache
def word(name: str) -> int:
    """Which word of a header holds a member of `Arena`."""
    return getattr(Arena, name).offset // 8


class _Block:
    """Owns a table's rows once numpy looks at them, so that an array outlives the table's growth and the world."""

    def __init__(self, address: int) -> None:
        weakref.finalize(self, memory.release, address).atexit = False


class Storage:
    """`headers` has a row of words for each arena, laid out by the plan. Compiled code allocates the rest."""

    def __init__(self, plan: Plan, model: Model, seed: int, count: int, series: bool, events: bool) -> None:
        self.plan, self.layout, self.model, self.count = plan, plan.layout, model, count
        self.layers = _make_layers(model, plan, count)
        self._arrays: dict[str, np.ndarray] = {}
        self._per_arena: dict[str, bool] = {}  # of those that do not come with the scenario
        self.causes = plan.causes
        """The systems' names by their numbers. Those of a snapshot's systems that have gone come last."""
        self._lent_out: list[np.ndarray] = []  # replaced arrays that blobs may still borrow from
        self._blocks: dict[tuple[str, int], np.ndarray] = {}
        self._starts = _starting_header(plan, model).copy()
        self._starts[word("_world_seed")], self._starts[word("_recording")] = seed, series
        if events:
            self._starts[[self.layout.word(kind_key(kind), "_keeps") for kind in self.layout.kinds]] = KEEP_ALL
        self.headers = np.zeros((count, len(self._starts)), np.int64)
        self.address = self.headers.ctypes.data
        self.done, self.goal, self.fresh, self.stopped, self.last_id, self.agent_steps = (
            self.headers[:, word(name)] for name in ("_done", "_goal", "_fresh", "_stopped", "_serial", "_steps")
        )
        """Each has an entry for each arena, and is live."""
        for part, values in self.layers.items():
            self._point(part, "_address", values, per_arena=True)
        for name, values in plan.arrays.items():
            self.provide(name, values)
        self._per_arena.clear()
        weakref.finalize(self, _release, plan.program.run, self.headers, self._blocks).atexit = False

    def reset(self, arenas: Any, layouts: Any, episodes: Any, mid_tick: bool) -> None:
        """Empty some arenas (a slice or their numbers), keeping their memory. They are set up by the next run."""
        if mid_tick or any(rows.blobs for rows in self.layout.kinds.values()):
            spans = [(0, self.count)] if isinstance(arenas, slice) else [(arena, arena + 1) for arena in arenas]
            for begin, end in spans:
                self.call(self.address, begin, end, int(Op.CLEAR), 0, 0, 0)
        if isinstance(arenas, slice):
            self._lent_out.clear()
        self.headers[arenas] = np.where(self.layout.lasting, self.headers[arenas], self._starts)
        self.headers[arenas, word("_layout")], self.headers[arenas, word("_episode")] = layouts, episodes
        for name, value in self.model.layers.items():
            self.layers[PartKey("layer", name)][arenas] = value

    def aim(self, ticks: int) -> None:
        """The next run is to go so many ticks further."""
        np.add(self.done, ticks, out=self.goal)

    def stop(self, arenas: Any) -> None:
        self.fresh[arenas] = 0
        self.stopped[arenas] = self.headers[arenas, word("_stopping")] = 1

    def provide(self, name: str, values: np.ndarray, per_arena: bool = False) -> None:
        if PartKey("data", name) in self.plan.lent and name in self._arrays:
            self._lent_out.append(self._arrays[name])
        self._per_arena[name] = bool(per_arena)
        self._arrays[name] = values = np.require(values, float, ["C_CONTIGUOUS", "ALIGNED"])
        self._point(PartKey("data", name), "address", values, per_arena)
        self.column(PartKey("data", name), "length")[:] = values[0].size if per_arena else values.size

    def provided(self) -> dict[str, tuple[np.ndarray, bool]]:
        """The arrays that did not come with the scenario, and whether each has a row for each arena."""
        return {name: (self._arrays[name], per_arena) for name, per_arena in self._per_arena.items()}

    def lenders(self) -> list[np.ndarray]:
        """The arrays that blobs may point into."""
        named = [values for name, values in self._arrays.items() if PartKey("data", name) in self.plan.lent]
        return list({id(values): values for values in (*named, *self._lent_out)}.values())

    def keep_lending(self, lenders: list[np.ndarray]) -> None:
        self._lent_out = list(lenders)

    def obey(self, model: Model) -> None:
        """Take over other values of the settings, in every arena and for later resets."""
        old, new = (_starting_header(self.plan, one) for one in (self.model, model))
        changed = np.flatnonzero(old != new)
        self.model = model
        self._starts[changed] = self.headers[:, changed] = new[changed]

    def states(self, name: str) -> np.ndarray:
        """Each arena's instance of a @state class, as a row. Writes reach the world."""
        placement, offset = place(self.plan.states[name], 0), self.layout.parts[PartKey("state", name)].offset
        return np.ndarray(self.count, placement.dtype(placement.end), self.headers, offset, self.headers.strides[:1])

    def log_all_dead(self, all: bool) -> None:
        """Or else only the founders that measures need."""
        for kind in self.layout.kinds:
            keeps = KEEP_ALL if all else KEEP_FOUNDERS * (kind in self.model.measured)
            self._starts[self.layout.word(kind_key(kind), "_keeps")] = self.column(kind_key(kind), "_keeps")[:] = keeps

    def set_acting(self, kind: str, acts: bool) -> None:
        self._starts[self.layout.word(kind_key(kind), "_acts")] = self.column(kind_key(kind), "_acts")[:] = acts

    def call(self, *arguments: int) -> int:
        """The program's entry point, with its failures explained."""
        program = self.plan.program
        try:
            if program.is_compiled:
                return program.run(*arguments)
            with strict_numpy():
                return program.run(*arguments)
        except Exception as error:
            address, begin, end = arguments[:3]
            headers = memory.array_at(address, (end, self.headers.shape[1]), np.int64)[begin:]
            signs = headers[:, word("_site")] != 0, headers[:, word("_blamed_first")] != 0, _under_way(headers)
            at = address + (begin + next((int(sign.argmax()) for sign in signs if sign.any()), 0)) * self.layout.size
            root = self.layout.root(at, at)
            cause = None if root._site or isinstance(error, EcotopeError) else error
            raise self.explain(error, root) from cause

    @property
    def is_mid_tick(self) -> bool:
        """Whether an arena has begun a tick, or its set-up, and not ended it."""
        return bool((_under_way(self.headers) & (self.headers[:, word("_tick_key")] != 0)).any())

    def explain(self, error: Exception, root: Any) -> EcotopeError:
        """What went wrong in an arena, as a message that points at the user's line."""
        when = f"tick {root._tick}" if root._tick else "set-up"
        when += f" of episode {root._episode}" if self.count > 1 else ""
        blamed = root._blamed_first, root._blamed_second
        explained = explain_failure(error, self.plan.program.reach, root._site, blamed, when)
        root._site = root._blamed_first = 0
        return explained

    def do(self, op: Op, arena: int | None = None) -> None:
        begin, end = (0, self.count) if arena is None else (arena, arena + 1)
        self.call(self.address, begin, end, int(op), 0, 0, 0)

    def take_in_writes(self) -> None:
        if self._blocks:
            self.do(Op.REFIT)

    def column(self, part: PartKey, member: str) -> np.ndarray:
        """One member of one part, across the arenas."""
        return self.headers[:, self.layout.word(part, member)]

    def root(self, arena: int) -> Any:
        """An arena's view, for running verbs as Python."""
        address = self.address + arena * self.layout.size
        return self.layout.root(address, address)

    def table(self, kind: str, arena: int) -> Any:
        return getattr(self.root(arena), str(kind_key(kind)))

    def row_counts(self, kind: str) -> np.ndarray:
        """For each arena. Hidden dead count, until the next `SETTLE`."""
        return self.column(kind_key(kind), "_count")

    def rows(self, kind: str, arena: int) -> np.ndarray:
        """The living rows themselves, in the order of their ids. Writes reach the world."""
        self.do(Op.SETTLE, arena)
        table, dtype = self.table(kind, arena), self.layout.kinds[kind].dtype
        if not table._rows:
            return np.zeros(0, dtype)
        if not table._adopted:
            self._blocks[kind, arena] = memory.array_at(table._rows, (table._capacity,), dtype, _Block(table._rows))
            table._adopted = 1
        return self._blocks[kind, arena][: table._count]

    def peek(self, kind: str, arena: int) -> np.ndarray:
        """The living rows, to be read before the next call."""
        self.do(Op.SETTLE, arena)
        table = self.table(kind, arena)
        return memory.array_at(table._rows, (table._count,), self.layout.kinds[kind].dtype)

    def multiply(self, kind: str, arena: int, count: int) -> np.ndarray:
        """Spawn one entity and copy it, to make `count`. Gives their rows, to be filled in before the next call."""
        self.do(Op.SETTLE, arena)
        root, table, more = self.root(arena), self.table(kind, arena), count - 1
        table._add(table._template)
        while table._capacity < table._total + more:
            table._grow()
        table._total += more
        table._seats += more * root._fresh
        root._serial += more
        rows = self.peek(kind, arena)[-count:]
        rows[1:] = rows[0]
        rows["id"] += np.arange(count)
        rows["seat"] += np.arange(count, dtype=np.int32) * root._fresh
        return rows

    def blank_rows(self, kind: str, arena: int, count: int, alive: bool) -> np.ndarray:
        """Give an empty table, or its log of the dead, so many rows of zeros, to be filled in before the next call."""
        table, dtype = self.table(kind, arena), self.layout.kinds[kind].dtype
        if not alive:
            table._logged = count
            memory.fill_bytes(table._log.reserve(count * dtype.itemsize), 0, count * dtype.itemsize)
            return memory.array_at(table._log.address, (count,), dtype)
        capacity = count + count // 8 + 32
        block = require(memory.allocate(capacity * dtype.itemsize))
        _prefer_huge_pages(block, count * dtype.itemsize)
        if not table._adopted:
            memory.release(table._rows)
        table._rows = table._birth_block = block
        table._capacity, table._adopted = capacity, 0
        table._count = table._total = table._living = count
        table._outdate()
        return memory.array_at(block, (count,), dtype)

    def dead(self, kind: str, arena: int) -> np.ndarray:
        """The logged rows of the dead, valid until the next call."""
        self.do(Op.SETTLE, arena)
        table = self.table(kind, arena)
        return memory.array_at(table._log.address, (table._logged,), self.layout.kinds[kind].dtype)

    def exchange(self, op: Op, kind: str, rows: np.ndarray, lengths: np.ndarray | int) -> None:
        """Copy between a kind's tables and `rows`, of which each arena has a stretch of the given length."""
        key = kind_key(kind)
        report, seats = self.column(key, "_exchange_at"), self.column(key, "_exchange_count")
        first, size = rows.ctypes.data, rows.itemsize
        if isinstance(lengths, int):  # as each step of an environment asks
            report[:] = np.arange(first, first + self.count * lengths * size, lengths * size) if lengths else first
        else:
            report[:] = first + (lengths.cumsum() - lengths) * size
        seats[:] = lengths
        try:
            self.do(op)
        finally:
            report[:] = seats[:] = 0

    def kill(self, kind: str, ids: np.ndarray, arena: int) -> None:
        table, ids = self.table(kind, arena), np.ascontiguousarray(ids, np.int64)
        table._exchange_at, table._exchange_count = ids.ctypes.data, ids.size
        try:
            self.do(Op.KILL, arena)
        finally:
            table._exchange_at = table._exchange_count = 0

    def _point(self, part: PartKey, member: str, values: np.ndarray, per_arena: bool) -> None:
        stride = values[0].nbytes if per_arena else 0
        self.column(part, member)[:] = values.ctypes.data + stride * np.arange(self.count)


def blob_floats(blob: np.void) -> np.ndarray:
    """The floats behind a row's Blob field. They are live, and valid until the next call."""
    return memory.float_array(int(blob["address"]), int(blob["length"]))


def _prefer_huge_pages(address: int, size: int) -> None:
    """As numpy does for its large arrays on Linux. Faulting small pages in takes a third of loading."""
    if size >= 4 << 20 and (advice := getattr(mmap, "MADV_HUGEPAGE", None)):
        skipped = -address % mmap.PAGESIZE
        ctypes.CDLL(None).madvise(ctypes.c_void_p(address + skipped), ctypes.c_size_t(size - skipped), advice)


def _under_way(headers: np.ndarray) -> np.ndarray:
    return (headers[:, word("_tick")] > headers[:, word("_done")]) | (headers[:, word("_fresh")] != 0)


def _release(run: Callable[..., int], headers: np.ndarray, blocks: Any) -> None:
    run(headers.ctypes.data, 0, len(headers), int(Op.RELEASE), 0, 0, 0)


def check_layers(model: Model, arenas: int) -> None:
    if model.layers:
        width, height, _ = layer_shape(model.space)
        if (cells := len(model.layers) * arenas * width * height) > model.settings.limits.cells:
            raise EcotopeError(f"the layers would have {cells:,} cells. If that is meant, raise limits.cells.")


def _make_layers(model: Model, plan: Plan, count: int) -> dict[PartKey, np.ndarray]:
    return {
        key: np.zeros((count, *layer_shape(model.space)[:2]), number_type(model.layers[key.name]))
        for key in plan.layout.keys("layer")
    }


def _starting_header(plan: Plan, model: Model) -> np.ndarray:
    """A header as it is before set-up. The plan keeps the last one made."""
    settings, header = plan.header
    if settings is model.settings:
        return header
    header = plan.layout.blank()
    root = plan.layout.root(header.ctypes.data, header.ctypes.data)
    root._fresh, root._last_row = 1, 2**62
    root._limit = model.settings.limits.entities
    values = {key: _fields(model.settings[key.name]) for key in plan.layout.keys("settings")}
    if space := model.space:
        values[SPACE] = _fields(space) | {"see_across": space.wrap and space.see_across}
    for key in plan.layout.keys("layer"):
        values[key] = dict(zip(("width", "height", "_scale"), layer_shape(space), strict=True))
    for kind in model.rows:
        values[kind_key(kind)] = {"_acts": kind in plan.agents, "_keeps": KEEP_FOUNDERS * (kind in model.measured)}
    for key, fields in values.items():
        view = getattr(root, str(key))
        for name, value in fields.items():
            if isinstance(slot := getattr(type(view), name, None), Slot):
                slot.store(view, value)
    plan.header = (model.settings, header)
    return header


def _fields(group: Any) -> dict[str, Any]:
    return {field.name: getattr(group, field.name) for field in dataclasses.fields(group)}
