"""Finds the variables that need not count their references.

Numba counts one for each copy of a list, and a loop makes several copies in each turn. But where some variables can
only hold what one statement made, or was given as an argument, one reference will do for them all.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from numba import types
from numba.core import analysis, ir

from ...standins import marks
from .kinds import TableType

_UNCHANGING = (marks.in_any_order, marks.addends, marks.by_place, marks.python_numbers)


class Borrowing(NamedTuple):
    names: set[str]
    makers: list[Any]
    """The assignments whose reference is kept until they run again, or the function returns."""


def _lender(assignment: Any, typemap: Mapping[str, Any]) -> str | None:
    """The variable whose reference also keeps the assigned value alive."""
    value, kind = assignment.value, typemap[assignment.target.name]
    if isinstance(value, ir.Var):
        return value.name if typemap[value.name] == kind else None
    if not isinstance(value, ir.Expr):
        return None
    if value.op == "call" and getattr(typemap[value.func.name], "target", None) in _UNCHANGING:
        return value.args[0].name
    if value.op == "getattr":  # a method, or one of a dict's lists
        return value.value.name if isinstance(typemap[value.value.name], types.List | TableType) else None
    return value.value.name if value.op == "getiter" else None


def borrowing(code: Any, typemap: Mapping[str, Any]) -> Borrowing:
    if not any(isinstance(kind, types.List | TableType) for kind in typemap.values()):
        return Borrowing(set(), [])
    assigned = defaultdict(list)
    for assignment in (found for block in code.blocks.values() for found in block.find_insts(ir.Assign)):
        assigned[assignment.target.name].append(assignment)
    lenders = {name: {_lender(one, typemap) for one in found} for name, found in assigned.items()}
    borrowers = defaultdict(set)
    for name, found in lenders.items():
        for lender in found:
            borrowers[lender].add(name)
    uses = analysis.compute_use_defs(code.blocks)
    graph = analysis.compute_cfg_from_blocks(code.blocks)
    doubtful = analysis.compute_live_map(graph, code.blocks, uses.usemap, uses.defmap)[graph.entry_point()]
    result = Borrowing(set(), [])
    for name, (first, *others) in assigned.items():
        is_made = isinstance(first.value, ir.Arg) or (isinstance(first.value, ir.Expr) and lenders[name] == {None})
        if others or not is_made or not isinstance(typemap[name], types.List | TableType) or _is_result(first):
            continue
        group = [name]
        for member in group:
            group += borrowers[member].difference(group)
        members = set(group)
        while strays := {member for member in members - {name} if not lenders[member] <= members}:
            members -= strays
        if members.isdisjoint(doubtful):  # so none still holds the last value when the next is made
            result.names.update(members)
            result.makers.extend([] if isinstance(first.value, ir.Arg) else [first])
    return result


def _is_result(assignment: Any) -> bool:
    """Its reference goes to the caller."""
    return isinstance(assignment.value, ir.Expr) and assignment.value.op == "cast"
