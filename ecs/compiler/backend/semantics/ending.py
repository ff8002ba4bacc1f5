"""Finds the loops that must end, so that they need not watch for Ctrl-C."""

import operator
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from numba import types
from numba.core import ir


def must_end(loop: Any, blocks: Mapping[int, Any], graph: Any, typemap: Mapping[str, Any]) -> bool:
    """True for a `for`, and for `while i < end` where each turn adds to the int `i` and leaves `end` alone."""
    first = blocks[loop.header]
    if isinstance(first.terminator, ir.Jump) and not any(first.find_insts(ir.Assign)):  # a long loop begins so
        first = blocks[first.terminator.target]
    if any(first.find_exprs("iternext")):
        return True
    assigned = defaultdict(list)
    for label in loop.body:
        for assignment in blocks[label].find_insts(ir.Assign):
            assigned[assignment.target.name].append(assignment.value)

    def source(value: Any) -> Any:
        """Through copies and `bool`, as far as a name that also has a value from before the loop."""
        while True:
            if isinstance(value, ir.Expr) and value.op == "call" and _is_bool(typemap[value.func.name]):
                value = value.args[0]
            elif isinstance(value, ir.Var) and value.name not in from_before and len(assigned[value.name]) == 1:
                value = assigned[value.name][0]
            else:
                return value

    def raised(value: Any) -> Any:
        """The name that `value` adds a positive constant to, if that is what it does."""
        total = source(value)
        if not _applies(total, operator.add, operator.iadd):
            return None
        step, base = typemap[total.rhs.name], source(total.lhs)
        is_rise = isinstance(step, types.IntegerLiteral) and step.literal_value > 0
        return base.name if is_rise and isinstance(base, ir.Var) else None

    def is_bound(test: Any) -> bool:
        if not _applies(test, operator.lt, operator.le):
            return False
        tested, end = source(test.lhs), source(test.rhs)
        counter = tested.name if isinstance(tested, ir.Var) else raised(tested)
        is_fixed = isinstance(end, ir.Const) or (isinstance(end, ir.Var) and not assigned[end.name])
        is_whole = all(isinstance(typemap[side.name], types.Integer) for side in (test.lhs, test.rhs))
        rises = bool(assigned[counter]) and all(raised(value) == counter for value in assigned[counter])
        return is_fixed and is_whole and rises

    outside = (block for label, block in blocks.items() if label not in loop.body)
    from_before = {assignment.target.name for block in outside for assignment in block.find_insts(ir.Assign)}
    last_blocks = [label for label, _ in graph.predecessors(loop.header) if label in loop.body]
    for label in set.intersection(*(graph.dominators()[last] for last in last_blocks)) & loop.body:
        branch = blocks[label].terminator
        if isinstance(branch, ir.Branch) and branch.falsebr not in loop.body and is_bound(source(branch.cond)):
            return True
    return False


def _applies(value: Any, *operators: Any) -> bool:
    return isinstance(value, ir.Expr) and value.op in ("binop", "inplace_binop") and value.fn in operators


def _is_bool(callee: Any) -> bool:
    return getattr(callee, "typing_key", None) is bool
