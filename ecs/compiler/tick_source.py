"""Writes the Python source of a schedule: its phases, the steps that stay Python, and the entry point.

Without effects (as plain Python) every loop goes by lot, which must give the same result as `ordering`'s short cuts.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..model.binding import Call
from ..model.series import Series
from .layout import Layout
from .loop_source import LoopWriter, any_effects
from .ordering import Effects, grouped
from .table_ops import Op, check_arrays, indent, record, table_ops

_MARKS = dict.fromkeys(("phase_0", "record", "commit"), "@out_of_line\n") | {"table_ops": "@rare\n"}


@dataclass(frozen=True)
class Blueprint:
    """All that the source depends on."""

    layout: Layout
    setup: Sequence[Any]
    tick: Sequence[Any]
    causes: Sequence[str]
    agents: Sequence[str]
    series: Mapping[str, Series]
    classes: Sequence[type]
    """Those whose methods the systems could call."""

    @property
    def rules(self) -> list[Call]:
        """The calls that the source makes, compiled or not."""
        return [step for step in (*self.setup, *self.tick) if isinstance(step, Call) and not step.system.on_columns]

    @property
    def compiled(self) -> list[Call]:
        return [call for call in self.rules if call.compiled]


@dataclass
class _Phase:
    lines: list[str] = field(default_factory=list)
    splits: str | None = None  # the kind whose rows may be shared out among threads


def python_steps(steps: Sequence[Any]) -> list[Any]:
    """Those that are not compiled. A system with `compiled=False` is one step, which its first call stands for."""
    firsts = {call.step: call for call in reversed(steps) if isinstance(call, Call)}
    return [
        step
        for step in steps
        if not isinstance(step, Call) or step.system.on_columns or (not step.compiled and firsts[step.step] is step)
    ]


def plain_name(call: Call) -> str:
    """Of the source's function that takes an arena through a system with `compiled=False`."""
    return f"plain_{call.step}"


def write_source(blueprint: Blueprint, name: str, effects_of: Callable[[Call], Effects] | None) -> str:
    """The module's text. `PYTHON_STEPS` tells before which phase each step that is not compiled belongs."""
    return _Writer(blueprint, effects_of).module(name)


class _Writer:
    def __init__(self, blueprint: Blueprint, effects_of: Callable[[Call], Effects] | None) -> None:
        self.blueprint, self.layout = blueprint, blueprint.layout
        self.effects = {
            call: effects_of(call) if effects_of and call.compiled else any_effects(call, self.layout)
            for call in blueprint.rules
        }
        self.loop_writer = LoopWriter(self.layout, blueprint.causes, blueprint.classes, self.effects)
        self.phases = [_Phase(["root._begin_setup()"])]
        self.plain: dict[str, list[str]] = {}
        self.python_steps: list[int] = []
        self.loops: list[tuple[Any, ...]] = []
        self._add_steps(blueprint.setup, in_setup=True)
        self._emit(*check_arrays(self.layout))
        self._emit("root._fresh = 0", "root._stopped = root._stopping", "if root._recording:", "    record(root)")
        self.first_tick_phase = len(self.phases)
        self.phases.append(_Phase(["root._begin_tick()"]))
        self._emit(*(f"root._steps += root.kind_{kind}._acts * root.kind_{kind}._living" for kind in blueprint.agents))
        self._add_steps(blueprint.tick, in_setup=False)
        self._emit(*check_arrays(self.layout))
        self._emit("root._done += 1", "root._stopped = root._stopping", "if root._recording:", "    record(root)")

    def _emit(self, *lines: str) -> None:
        self.phases[-1].lines += lines

    def _add_steps(self, steps: Sequence[Any], in_setup: bool) -> None:
        for compiled, run in itertools.groupby(steps, lambda step: isinstance(step, Call) and step.compiled):
            stretch = list(run)
            for group in grouped([step for step in stretch if step in self.effects], self.effects):
                self.loops.append(tuple(group.described(in_setup)))
                before, shared, after = self.loop_writer.write(group)
                if not compiled:
                    self.plain[f"{plain_name(group.calls[0])}(root)"] = before
                    continue
                self._emit(*before)
                self.phases += [_Phase(shared, group.calls[0].kind), _Phase(after)] if shared else []
            for _ in python_steps(stretch):
                self.python_steps.append(len(self.phases))
                self.phases.append(_Phase())

    def _guarded(self, numbers: range) -> list[str]:
        filled = [number for number in numbers if self.phases[number].lines]
        return [line for n in filled for line in (f"if first <= {n} < last:", f"    phase_{n}(root)")]

    def module(self, name: str) -> str:
        tables = [f"root.kind_{kind}" for kind in self.layout.kinds]
        work = " + ".join(
            ["1", *(f"{table}._count" for table in sorted({f"root.kind_{c.kind}" for c in self.effects if c.kind}))]
        )
        functions = {f"phase_{n}(root)": phase.lines for n, phase in enumerate(self.phases) if phase.lines}
        functions |= self.plain
        functions |= {f"turn_{n}(root, at)": sieve.turn for n, sieve in enumerate(self.loop_writer.sieves)}
        functions["commit(root, thorough)"] = ["root._changed = 0", *(f"{table}._settle(thorough)" for table in tables)]
        functions["record(root)"] = record(self.layout, self.blueprint.series) or ["pass"]
        functions["table_ops(root, op)"] = table_ops(self.layout)
        functions[f"{name}(headers, begin, end, op, first, last, budget)"] = [
            '"""Run phases `first` to `last` of each tick that is due. Gives the arena where the budget ran out."""',
            "for arena in range(begin, end):",
            f"    root = Root(headers + arena * {self.layout.size}, headers + arena * {self.layout.size})",
            f"    if op != {Op.RUN}:",
            "        table_ops(root, op)",
            "        continue",
            "    if root._fresh:",
            "        if budget < 0:",
            "            return arena",
            *indent(self._guarded(range(self.first_tick_phase)), 2),
            "        budget -= 16 + root._serial",
            "    while root._done < root._goal and not root._stopped:",
            "        if budget < 0:",
            "            return arena",
            *indent(self._guarded(range(self.first_tick_phase, len(self.phases))), 2),
            f"        budget -= {work}",
            f"        if last < {len(self.phases)}:",
            "            break",
            "return end",
        ]
        facts = {
            "PHASES": len(self.phases),
            "FIRST_TICK_PHASE": self.first_tick_phase,
            "PYTHON_STEPS": self.python_steps,
            "SIEVES": [(sieve.stride, sieve.by_lot) for sieve in self.loop_writer.sieves],
            "LOOPS": self.loops,
            "SPLITS": {n: phase.splits for n, phase in enumerate(self.phases) if phase.splits},
        }
        text = "".join(f"{k} = {v!r}\n" for k, v in facts.items())
        for signature, lines in functions.items():
            mark = _MARKS.get(signature.partition("(")[0], "")
            text += f"\n\n{mark}def {signature}:\n" + "\n".join(indent(lines)) + "\n"
        return text
