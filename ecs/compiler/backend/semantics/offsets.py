"""Finds the sums that need no check for overflow, because an array's bounds are checked straight after."""

import operator
from collections import Counter
from collections.abc import Mapping
from typing import Any

from numba import types
from numba.core import ir

from .names import reads


def index_sums(code: Any, typemap: Mapping[str, Any]) -> set[int]:
    """The `id` of each `a + b` that only indexes an array, and has a small part.

    If such a sum overflows, it is still nearly 2**63 from 0, so it is out of range.
    """
    statements = [statement for block in code.blocks.values() for statement in block.body]
    assignments = [statement for statement in statements if isinstance(statement, ir.Assign)]
    times_set = Counter(assignment.target.name for assignment in assignments)
    values = {a.target.name: a.value for a in assignments if times_set[a.target.name] == 1}
    times_read = Counter(name for statement in statements for name in reads(statement))

    def made_by(variable: Any, op: str) -> Any:
        value = variable
        while isinstance(value, ir.Var):
            value = values.get(value.name)
        return value if isinstance(value, ir.Expr) and value.op == op else None

    def calls(variable: Any, function: Any) -> bool:
        call = made_by(variable, "call")
        return bool(call) and getattr(typemap[call.func.name], "typing_key", None) is function and len(call.args) == 1

    def is_small(variable: Any) -> bool:
        """A constant, a length, or the turn of a loop over `range(n)`, which no machine counts as far as 2**62."""
        if isinstance(given := typemap[variable.name], types.IntegerLiteral):
            return abs(given.literal_value) < 2**32
        if calls(variable, len):
            return isinstance(typemap[made_by(variable, "call").args[0].name], types.Array)
        for op in "pair_first", "iternext", "getiter":
            if not (step := made_by(variable, op)):
                return False
            variable = step.value
        return calls(variable, range)

    def is_offset(total: Any) -> bool:
        if not (total and total.fn is operator.add):
            return False
        parts = total.lhs, total.rhs
        return all(types.unliteral(typemap[part.name]) == types.int64 for part in parts) and any(map(is_small, parts))

    reading = [a.value for a in assignments if isinstance(a.value, ir.Expr) and a.value.op == "getitem"]
    indexed = [(found.value, found.index) for found in reading]
    indexed += [(found.target, found.index) for found in statements if isinstance(found, ir.SetItem)]
    sums = (
        made_by(index, "binop")
        for array, index in indexed
        if isinstance(typemap[array.name], types.Array)
        and times_read[index.name] == 1
        and isinstance(values.get(index.name), ir.Expr)
    )
    return {id(total) for total in sums if is_offset(total)}
