"""Finds the sums that need no check for overflow, because they only count.

Without its check, `if alike: count += 1` needs no branch either.
"""

import operator
from collections.abc import Mapping
from typing import Any

from numba import types
from numba.core import ir


def tallies(code: Any, typemap: Mapping[str, Any]) -> set[int]:
    """The `id` of each sum that adds 1 or a truth value to an int that starts small and grows in no other way.

    No machine counts as far as 2**62.
    """
    assignments = [found for block in code.blocks.values() for found in block.find_insts(ir.Assign)]
    counts = {name for name, given in typemap.items() if types.unliteral(given) == types.int64}

    def is_step(value: Any) -> bool:
        if not (isinstance(value, ir.Expr) and value.op in ("binop", "inplace_binop")):
            return False
        step = typemap[value.rhs.name]
        is_small = step == types.boolean or getattr(step, "literal_value", None) == 1
        return value.fn in (operator.add, operator.iadd) and value.lhs.name in counts and is_small

    def stays_small(value: Any) -> bool:
        if isinstance(value, ir.Const):
            return type(value.value) is int and abs(value.value) < 2**32
        return value.name in counts if isinstance(value, ir.Var) else is_step(value)

    while others := {found.target.name for found in assignments if not stays_small(found.value)} & counts:
        counts -= others
    return {id(found.value) for found in assignments if found.target.name in counts and is_step(found.value)}
