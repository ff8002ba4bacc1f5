"""What a rule's loops do at the start of each turn: give back the memory of queries, and notice Ctrl-C."""

import sys
from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import analysis, cgutils, ir

from ....views.found import Found
from ..compat import hook
from ..containers.kinds import TableType, is_found, present, within
from ..current import session
from ..primitives import WORD
from ..view_types import ViewType, view_type
from .ending import must_end
from .interpreter import enter_python
from .operands import Operand
from .references import LowerReferences

_TURNS = 1024  # of a `while` loop, between looks at the clock
_PATIENCE = 30 if sys.platform == "win32" else 30_000  # 30 ms between calls of Python, in the units of C's `clock`
_SLACK = 4096  # words of scratch that may lie unused, before results that are kept are moved down
_INT = llvm.IntType(32)


def _holds_found(given: Any) -> bool:
    """In itself, or in a tuple."""
    given = present(given)
    return any(map(_holds_found, given)) if isinstance(given, types.BaseTuple) else is_found(given)


def _leads_to_found(given: Any) -> bool:
    return any(map(is_found, within(given)))


class LowerLoops(LowerReferences):
    @hook
    def pre_lower(self) -> None:
        super().pre_lower()
        graph = analysis.compute_cfg_from_blocks(self.blocks)
        self._loops = graph.loops()
        self._headers = {id(self.blocks[label].body[0]): label for label in self._loops}
        self._entries = [
            (self.blocks[entry].terminator, label) for label, loop in self._loops.items() for entry in loop.entries
        ]
        typemap = self.fndesc.typemap
        self._ending = {label for label, loop in self._loops.items() if must_end(loop, self.blocks, graph, typemap)}
        self._turns, self._asked = (cgutils.alloca_once_value(self.builder, _INT(0)) for _ in range(2))
        results = (signature.return_type for signature in self.fndesc.calltypes.values() if signature)
        kinds = {*typemap.values(), *results}  # a result that is made a list at once has no variable
        in_containers = any(isinstance(kind, types.List | TableType) and _leads_to_found(kind) for kind in kinds)
        self._arena = self._find_arena() if any(map(_holds_found, kinds)) and not in_containers else None
        if self._arena:
            uses = analysis.compute_use_defs(self.blocks)
            self._live = analysis.compute_live_map(graph, self.blocks, uses.usemap, uses.defmap)
            self._first_top = self._top()
            self._tops = {label: cgutils.alloca_once(self.builder, WORD) for label in self._loops}

    def lower_statement(self, inst: Any) -> None:
        if (label := self._headers.get(id(inst))) is not None:
            if label not in self._ending:
                self._heed_interrupts()
            if self._arena:
                self._free_results(label)
        for label in (label for entry, label in self._entries if entry is inst and self._arena):
            self.builder.store(self._top(), self._tops[label])
        if self._arena and isinstance(inst, ir.Return) and not _leads_to_found(self.fndesc.restype):
            self._set(*self._arena[:2], "_top", types.int64, self._first_top)
        super().lower_statement(inst)

    def _find_arena(self) -> Operand | None:
        waiting = list(zip(self.fndesc.argtypes, self.fnargs, strict=True))
        for given, value in waiting:
            if isinstance(given, ViewType):
                base = self.builder.extract_value(value, 0)
                return Operand(view_type(session().root), cgutils.make_anonymous_struct(self.builder, [base, base]))
            if isinstance(given, types.BaseTuple):
                waiting += zip(given, cgutils.unpack_tuple(self.builder, value, len(given)), strict=True)
        return None

    def _top(self) -> Any:
        assert self._arena
        return self._get(*self._arena[:2], "_top", types.int64)

    def _free_results(self, label: int) -> None:
        """Only results that a later turn can still reach are kept."""
        assert self._arena
        if self._carries_iterator(label):
            return
        builder, start = self.builder, self.builder.load(self._tops[label])
        kept = sorted(name for name in self._live[label] if _holds_found(self.typeof(name)))
        if not kept:
            self._set(*self._arena[:2], "_top", types.int64, start)
            return
        end = self._top()
        with builder.if_then(builder.icmp_signed(">", builder.sub(end, start), WORD(_SLACK)), likely=False):
            bounds = Operand(types.int64, start), Operand(types.int64, end)
            for name in kept:
                self._alloca_var(name, self.typeof(name))
                builder.store(self._moved(self.typeof(name), self.loadvar(name), bounds), self.getvar(name))
            self.run(session().root._drop_scratch, self._arena, *bounds)

    def _carries_iterator(self, label: int) -> bool:
        """Whether one turn may leave the next an iterator over a result, which could not be told that it has moved."""
        kinds = {name: self.typeof(name) for name in self._live[label]}
        names = [name for name, kind in kinds.items() if _leads_to_found(kind) and not _holds_found(kind)]
        inside = [found for part in self._loops[label].body for found in self.blocks[part].find_insts(ir.Assign)]
        for name in names:
            for value in (assignment.value for assignment in inside if assignment.target.name == name):
                if not isinstance(value, ir.Var):
                    return True
                names += [value.name] * (value.name not in names)
        return False

    def _moved(self, given: Any, value: Any, bounds: tuple[Operand, Operand]) -> Any:
        builder = self.builder
        if not _holds_found(given):
            return value
        if isinstance(given, types.Optional | types.BaseTuple):
            for i, part in enumerate([given.type] if isinstance(given, types.Optional) else given):
                value = builder.insert_value(value, self._moved(part, builder.extract_value(value, i), bounds), i)
            return value
        slot = cgutils.alloca_once_value(builder, value)
        with builder.if_then(cgutils.is_not_null(builder, builder.extract_value(value, 0))):  # None, or unassigned
            at = self.run(Found._keep, Operand(given, value), *bounds)
            builder.store(builder.insert_value(value, builder.inttoptr(at, cgutils.voidptr_t), 1), slot)
        return builder.load(slot)

    def _heed_interrupts(self) -> None:
        builder = self.builder
        turns = builder.add(builder.load(self._turns), _INT(1))
        builder.store(turns, self._turns)
        with builder.if_then(builder.icmp_signed("==", builder.and_(turns, _INT(_TURNS - 1)), _INT(0)), likely=False):
            now = builder.call(cgutils.get_or_insert_function(self.module, llvm.FunctionType(_INT, []), "clock"), [])
            is_first = builder.icmp_signed("==", turns, _INT(_TURNS))
            asked = builder.select(is_first, now, builder.load(self._asked))
            due = builder.icmp_unsigned(">", builder.sub(now, asked), _INT(_PATIENCE))
            builder.store(builder.select(due, now, asked), self._asked)
            with builder.if_then(due, likely=False):
                python = self.context.get_python_api(builder)
                python.gil_release(enter_python(self, python, always_polls=True))
