"""Takes the branch out of `[item for item in items if test]`, where the processor would often guess it wrong.

The item is written after the list's end whatever the test says, and the test is added to the length.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from numba import types
from numba.core import ir

from ....views.view import Part, Slot
from ..arithmetic import counts_references
from ..view_types import ViewType
from .kinds import is_position, storable


def sift(code: Any, typemap: Mapping[str, Any]) -> dict[int, tuple[Any, bool]]:
    """Moves such appends before their branch. Gives each call's `id`, its test, and the answer that keeps it."""
    arrivals = Counter(target for block in code.blocks.values() for target in block.terminator.get_targets())
    moved = {}
    for block in code.blocks.values():
        branch = block.terminator
        if not isinstance(branch, ir.Branch) or typemap[branch.cond.name] != types.boolean:
            continue
        sides = [code.blocks[label] for label in (branch.truebr, branch.falsebr)]
        if any(block.find_exprs("pair_second")) or any(side.terminator.is_exit for side in sides):
            continue  # the test may be that there is an item at all, or that a name has a value
        for side, label in zip(sides, branch.get_targets(), strict=True):
            work = [statement for statement in side.body[:-1] if not _is_harmless(statement, typemap)]
            if arrivals[label] == 1 and isinstance(side.terminator, ir.Jump) and _is_one_append(work, typemap):
                end = next(at for at, statement in enumerate(side.body) if statement is work[0]) + 1
                block.body[-1:-1], side.body = side.body[:end], side.body[end:]
                moved[id(work[0].value)] = branch.cond, label == branch.truebr
                break
    return moved


def _is_one_append(work: list[Any], typemap: Mapping[str, Any]) -> bool:
    call = work[0].value if len(work) == 1 and isinstance(work[0], ir.Assign) else None
    if not (isinstance(call, ir.Expr) and call.op == "call" and len(call.args) == 1):
        return False
    method, item = typemap[call.func.name], typemap[call.args[0].name]
    if getattr(method, "typing_key", None) != "container.append" or not isinstance(method.this, types.List):
        return False
    return storable(item) == method.this.dtype and not counts_references(item)


def _is_harmless(statement: Any, typemap: Mapping[str, Any]) -> bool:
    """Whether it costs little, cannot fail, and changes only a variable that nothing else assigns."""
    if not isinstance(statement, ir.Assign):
        return False
    value, kind = statement.value, typemap[statement.target.name]
    if isinstance(value, ir.Var):
        return typemap[value.name] == kind
    if not isinstance(value, ir.Expr):
        return isinstance(value, ir.Const | ir.Global)
    if value.op != "getattr":
        return value.op == "build_tuple"
    owner = typemap[value.value.name]
    if isinstance(owner, types.List) or is_position(owner):
        return value.attr in ("append", "x", "y")
    return isinstance(owner, ViewType) and isinstance(getattr(owner.view, value.attr, None), Slot | Part)
