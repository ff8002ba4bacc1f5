"""Writes the Python source of one loop: what must be ready before it, the entities' turns, and what follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..model.binding import Call
from ..model.reach import Reach
from ..views.parts import ARENA, SPACE, kind_key
from ..views.space.capacity import OVERFULL
from ..views.view import Effect
from .layout import Layout
from .ordering import Effects, Group
from .table_ops import indent

_SERVICES = ("random", "scratch", "workspace", "retired", "cause", "commit")
_EVERYTHING = frozenset({Effect("write", ARENA, "anything")} | {Effect("use", ARENA, what) for what in _SERVICES})
_STRIP = 16


class LoopSource(NamedTuple):
    before: list[str]
    shared: list[str]
    """Turns in any order, whose rows threads may share out. A loop by lot is wholly in `before`."""
    after: list[str]


class Sieve(NamedTuple):
    """What the compiler makes a loop's vector code from. `turn` is the body of `turn(root, at)`, for one row."""

    turn: list[str]
    stride: int
    by_lot: bool


def function_name(call: Call) -> str:
    return f"{call.system.name.strip('<>')}_{call.key % 2**32:08x}"


def any_effects(call: Call, layout: Layout) -> Effects:
    """What must be assumed of a call that runs as plain Python."""
    tables = call.keys("kind", "links")
    indexed = [key for key in tables if hasattr(layout.parts[key].view, "_prepare")]
    services = {Effect("use", key, what) for key in indexed for what in ("index", "order")}
    return _EVERYTHING | services | {Effect("use", key, "no dead") for key in tables}


def _uses(effects: Effects, what: str) -> bool:
    return any(effect.mode == "use" and effect.what == what for effect in effects)


def _when_due(call: Call, lines: list[str]) -> list[str]:
    if call.period is None:
        return lines
    period = call.period if isinstance(call.period, int) else f"root.settings_{call.period}"
    return [f"if {period} > 0 and root._tick % {period} == 0:", *indent(lines)]


@dataclass(frozen=True)
class LoopWriter:
    layout: Layout
    causes: Sequence[str]
    classes: Sequence[type]
    effects: Mapping[Call, Effects]
    sieves: list[Sieve] = field(default_factory=list)

    def write(self, group: Group) -> LoopSource:
        calls, effects = group
        first, table = calls[0], f"root.kind_{calls[0].kind}"
        before = ["commit(root, True)"] if _uses(effects, "no dead") else []
        if first is next(call for call in self.effects if call.step == first.step):  # one copy serves the whole step
            before += [f"root.{key}._mirror(root.{key.original})" for key in first.copies]
        indexed = sorted(effect.owner for effect in effects if (effect.mode, effect.what) == ("use", "index"))
        before += [f"root.{key}._prepare({Effect('use', key, 'order') in effects})" for key in indexed]
        walls = sorted(effect.owner for effect in effects if effect.what == "wall index")
        moved = {effect.owner for effect in effects if effect.what == "segment" and effect.mode != "read"}
        before += [f"root.{key}._index_walls({key not in moved})" for key in walls]
        before.append(f"root._tracked = {' | '.join(f'root.{key}._bit' for key in indexed) or 0}")
        after = ["if root._changed:", "    commit(root, False)"] if _uses(effects, "commit") else []
        if group.by_lot and self._asks_for_empty_cells(calls):
            placed = [f"root.kind_{kind}" for kind in self.layout.placed]
            before.append(f"root.space._start_counting({' + '.join(['0', *(f'{kind}._living' for kind in placed)])})")
            before += [f"{kind}._count_occupants()" for kind in placed]
            overfull = OVERFULL.format(" and ".join(dict.fromkeys(call.system.name for call in calls)))
            after[:0] = ["if root.space._stop_counting():", f"    raise Fault({overfull!r})"]
        title = f"# {', '.join(call.system.name for call in calls)}"
        if first.kind is None:
            return LoopSource([title, *_when_due(first, [*before, *self._calls(calls), *after])], [], [])
        # Brains take so much of a tick that a sieve would save less than it takes to compile.
        sieve = self._add_sieve(group) if group.can_be_sifted and not self.layout.kinds[str(first.kind)].blobs else None
        if sieve is not None and Effect("own", kind_key(first.kind), "position") in effects:
            before.append(f"{table}._outdate()")  # or else each that moves would be left over to do so
        if group.by_lot:
            loop = self._loop_by_lot(first, sieve) if len(calls) == 1 else self._loop_over_kinds(calls)
            living = " or ".join(f"root.kind_{call.kind}._living" for call in calls)
            return LoopSource([title, *_when_due(first, [f"if {living}:", *indent([*before, *loop, *after])])], [], [])
        before = _when_due(first, [*before, f"{table}._plan_route()"] if indexed else before)
        return LoopSource([title, *before], _when_due(first, self._free_loop(calls, bool(indexed), sieve)), after)

    def _add_sieve(self, group: Group) -> int:
        kind = str(group.calls[0].kind)
        body = ["    return" if line == "    continue" else line for line in self._calls(group.calls)]
        turn = [f"me = root.kind_{kind}._own_entity(at)", *body]
        self.sieves.append(Sieve(turn, self.layout.kinds[kind].stride, group.by_lot))
        return len(self.sieves) - 1

    def _loop_by_lot(self, call: Call, sieve: int | None) -> list[str]:
        """The next entity is fetched, and its stream keyed, a turn ahead: a mispredicted `if` then delays neither."""
        table = f"root.kind_{call.kind}"
        if self.effects[call] >= _EVERYTHING:
            me = f"me = {table}._begin_turn(turn, {call.key}, {self.causes.index(call.system.name)})"
            body = [me, "if me._alive:", *indent(self._call(call, "me", []))]
            return [f"for turn in range({table}._shuffle({call.key})):", *indent(body)]

        def fetch(turn: str) -> list[str]:
            return [f"ahead = {table}._drawn({turn})", f"stream_ahead = root._stream_for({call.key}, ahead._id)"]

        body = ["me, stream = ahead, stream_ahead", *fetch("turn + 1"), *self._calls([call], "stream")]
        shuffle = f"_shuffle({call.key})" if sieve is None else f"_shuffle_left_over({sieve}, {call.key})"
        return [f"turns = {table}.{shuffle}", *fetch("0"), "for turn in range(turns):", *indent(body)]

    def _loop_over_kinds(self, calls: Sequence[Call]) -> list[str]:
        """One lot for the entities of all the kinds, whose rows are numbered on from kind to kind."""
        lines, body = ["turns = start_0 = 0"], ["row = root._in_turn(turn)"]
        for n, call in enumerate(calls):
            table, me = f"root.kind_{call.kind}", f"one_{call.kind}"
            lines += [f"turns = {table}._enter_lot(turns, start_{n})", f"start_{n + 1} = start_{n} + {table}._count"]
            turn = [f"{me} = {table}._own_item(row - start_{n})", *self._calls([call], me=me)]
            body += [f"{'elif' if n else 'if'} row < start_{n + 1}:", *indent(turn)]
        return [*lines, f"root._mix_order({calls[0].key}, turns)", "for turn in range(turns):", *indent(body)]

    def _free_loop(self, group: Sequence[Call], routed: bool, sieve: int | None) -> list[str]:
        """Neighbour queries make long chains of dependent work. Taking a few entities through each system in turn lets
        the processor overlap their chains, while the rows stay in its cache.
        """
        table = f"root.kind_{group[0].kind}"
        stop = f"stop = min(root._last_row, {table}.{'_visits' if routed else '_count'})"
        me = f"me = {table}.{'_visit' if routed else '_own_item'}(turn)"
        if sieve is not None:
            run = f"start, end = {table}._next_run(end, root._first_row, stop) if sifted >= 0 else (end, stop)"
            turns = [run, "for turn in range(start, end):", *indent([me, *self._calls(group)])]
            sift = f"sifted = {table}._sift({sieve}, root._first_row, stop)"
            return [stop, sift, "end = max(sifted, root._first_row)", "while end < stop:", *indent(turns)]
        if not any(_uses(self.effects[call], "scratch") for call in group):
            body = self._calls(group)
            return [stop, "for turn in range(root._first_row, stop):", *indent([me, *body])]
        lines = [f"end = min(start + {_STRIP}, stop)"]
        lines += [f"{table}._fetch_ahead(end, min(end + {_STRIP}, stop))"] if routed else []
        for call in group:
            lines += ["for turn in range(start, end):", *indent([me, *self._calls([call])])]
        return [stop, f"for start in range(root._first_row, stop, {_STRIP}):", *indent(lines)]

    def _asks_for_empty_cells(self, calls: Sequence[Call]) -> bool:
        """Judged by names rather than effects, so that plain Python counts the same cells."""
        if SPACE not in self.layout.parts or not hasattr(self.layout.parts[SPACE].view, "_start_counting"):
            return False
        reach = Reach([call.system for call in calls], self.classes, compiled=False)
        return not reach.names.isdisjoint(self.layout.parts[SPACE].view._counted_for)  # type: ignore[attr-defined]

    def _calls(self, group: Sequence[Call], stream: str = "", me: str = "me") -> list[str]:
        """The dead are passed over: at first, and after each system that may kill."""
        lines: list[str] = []
        may_be_dead = group[0].kind is not None
        for call in group:
            lines += [f"if not {me}._alive:", "    continue"] * may_be_dead
            lines += self._call(call, me, self._services(call, stream, me))
            may_be_dead = _uses(self.effects[call], "commit")
        return lines

    def _services(self, call: Call, stream: str, me: str) -> list[str]:
        stream = stream or f"root._stream_for({call.key}, {me + '._id' if call.kind else 0})"
        services = {
            "random": f"root._random._stream = {stream}",
            "scratch": "root._top = 0",
            "workspace": "root._workspace_used = 0",
            "retired": "root._free_retired()",
            "cause": f"root._cause = {self.causes.index(call.system.name)}",
        }
        return [line for what, line in services.items() if _uses(self.effects[call], what)]

    def _call(self, call: Call, me: str, before: list[str]) -> list[str]:
        sources = {"component": me + ".{.name}", "entity": me, "random": "root._random", "data": "root.{}.values()"}
        arguments = ", ".join(sources.get(key.role, "root.{}").format(key) for key in call.parts)
        lines = [*before, f"{function_name(call)}({arguments})"]
        if call.kind is None:
            return lines
        placements = self.layout.kinds[call.kind].components
        optional = [
            f"{me}.{part.name}.active" for p, part in call.wanted("component") if placements[p.type].switch is not None
        ]
        return [f"if {' and '.join(optional)}:", *indent(lines)] if optional else lines
