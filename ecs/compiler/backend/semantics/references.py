"""Lowers the assignments of a rule that `borrowing` has freed from counting references."""

from typing import Any

from numba.core import cgutils, ir

from ..compat import hook
from ..containers.borrowing import borrowing
from .lowering import LowerRule


class LowerReferences(LowerRule):
    _is_counting = True

    @hook
    def pre_lower(self) -> None:
        super().pre_lower()
        self._borrowers, makers = borrowing(self.func_ir, self.fndesc.typemap)
        kinds = {id(maker): self.typeof(maker.target.name) for maker in makers}
        self._kept = {
            maker: (kind, cgutils.alloca_once_value(self.builder, self.context.get_constant_null(kind)))
            for maker, kind in kinds.items()
        }

    @hook
    def incref(self, kind: Any, value: Any) -> None:
        if self._is_counting:
            super().incref(kind, value)

    @hook
    def decref(self, kind: Any, value: Any) -> None:
        if self._is_counting:
            super().decref(kind, value)

    def lower_statement(self, inst: Any) -> None:
        if isinstance(inst, ir.Assign) and inst.target.name in self._borrowers:
            self._borrow(inst, self.typeof(inst.target.name))
        elif not (isinstance(inst, ir.Del) and inst.value in self._borrowers):
            for kind, slot in self._kept.values() if isinstance(inst, ir.Return) else ():
                self.decref(kind, self.builder.load(slot))
            super().lower_statement(inst)

    def _borrow(self, assignment: Any, kind: Any) -> None:
        if id(assignment) in self._kept:
            slot = self._kept[id(assignment)][1]
            self.decref(kind, self.builder.load(slot))
            self.builder.store(value := self.lower_assign(kind, assignment), slot)
        else:
            is_loop = isinstance(assignment.value, ir.Expr) and assignment.value.op == "getiter"
            self._is_counting = is_loop  # numba's iterators count for themselves, so that is undone
            self.decref(kind, value := self.lower_assign(kind, assignment))
        self._is_counting = False
        self.storevar(value, assignment.target.name)
        self._is_counting = True
