"""Passes over a rule before it is typed: names that may be unassigned, and statements that numba gets wrong."""

import dis
import operator
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Any

from numba.core import ir, ir_utils

from ....errors import at_line
from ....views.faults import UNASSIGNED, Fault
from ...explain import OR_AS_PYTHON
from ..current import session

_REFUSED = {
    "PUSH_EXC_INFO": "`try` and `with` cannot be compiled. Test for the case with `if`.",
    "DELETE_FAST": "`del` of a name cannot be compiled. Leave it out.",
    "DELETE_DEREF": "`del` of a name cannot be compiled. Leave it out.",
}


def refuse_statements(code: CodeType) -> None:
    reason = None
    for instruction in dis.get_instructions(code):
        reason = reason or _REFUSED.get(instruction.opname)
        if reason and (line := instruction.positions and instruction.positions.lineno):
            raise session().problem(at_line(code.co_filename, line, reason + OR_AS_PYTHON), placed=True)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            refuse_statements(constant)


def float_powers(code: Any) -> None:
    """`2 ** -n` is a float. Any other int to a negative power is an error, since its type would depend on the value."""
    for block in code.blocks.values():
        for power in block.find_exprs("binop"):
            base, exponent = (ir_utils.guard(ir_utils.get_definition, code, side) for side in (power.lhs, power.rhs))
            negated = isinstance(exponent, ir.Expr) and exponent.op == "unary" and exponent.fn is operator.neg
            is_int = isinstance(base, ir.Const | ir.Global | ir.FreeVar) and type(base.value) is int
            if power.fn is operator.pow and negated and power.lhs.is_temp and is_int:
                base.value = float(base.value)


def reads(statement: Any) -> list[str]:
    if isinstance(statement, ir.Assign):
        value = statement.value
        return [
            v.name
            for v in ([value] if isinstance(value, ir.Var) else value.list_vars() if isinstance(value, ir.Expr) else ())
        ]
    return [variable.name for variable in statement.list_vars()]


def _doubtful_reads(code: Any) -> Iterator[tuple[Any, str]]:
    """The statements that read a name which some path has not assigned. A `Del` takes a name's value away."""

    def follow(statement: Any, unset: set[str]) -> None:
        if isinstance(statement, ir.Assign):
            unset.discard(statement.target.name)
        elif isinstance(statement, ir.Del):
            unset.add(statement.value)

    statements = [statement for block in code.blocks.values() for statement in block.body]
    used = {name for statement in statements for name in reads(statement) if not name.startswith("$")}
    unset: dict[int, set[str]] = {min(code.blocks): used}
    waiting = [min(code.blocks)]
    while waiting:
        block, left = code.blocks[waiting[-1]], unset[waiting.pop()].copy()
        for statement in block.body:
            follow(statement, left)
        for successor in block.terminator.get_targets():
            if successor not in unset or left - unset[successor]:
                unset[successor] = unset.get(successor, set()) | left
                waiting.append(successor)
    for label, left in unset.items():
        for statement in code.blocks[label].body:
            yield from ((statement, name) for name in dict.fromkeys(reads(statement)) if name in left)
            follow(statement, left)


def check_assigned(code: Any, refused: Mapping[str, str]) -> None:
    """Gives each such name a flag, and tests it before the name is read. Those in `refused` must leave no doubt."""
    doubtful = list(_doubtful_reads(code))
    for statement, name in doubtful:
        if name in refused:
            raise session().problem(at_line(statement.loc.filename, statement.loc.line, refused[name]), placed=True)
    entry = code.blocks[min(code.blocks)]
    flags = {name: entry.scope.redefine(f"assigned_{name.replace('.', '_')}", entry.loc) for _, name in doubtful}

    def set_flag(name: str, value: bool, loc: Any) -> Any:
        return ir.Assign(ir.Const(value, loc, use_literal_type=False), flags[name], loc)

    for block in list(code.blocks.values()):
        statements, block.body = block.body, [set_flag(name, False, block.loc) for name in flags if block is entry]
        for statement in statements:
            for name in (name for reader, name in doubtful if reader is statement):
                block = _raise_unless(code, block, flags[name], name, statement.loc)
            if not isinstance(statement, ir.Del):
                block.append(statement)
            elif statement.value in flags:
                block.append(set_flag(statement.value, False, statement.loc))
            if isinstance(statement, ir.Assign) and statement.target.name in flags:
                block.append(set_flag(statement.target.name, True, statement.loc))
    if flags:  # numba infers types in the order of the blocks
        code.blocks = dict(sorted(ir_utils.rename_labels(code.blocks).items()))
    code._definitions = ir_utils.build_definitions(code.blocks)


def _raise_unless(code: Any, block: Any, flag: Any, name: str, loc: Any) -> Any:
    """Ends a block with the test, and gives the block that goes on."""
    label, rest, failing = max(code.blocks) + 1, ir.Block(block.scope, loc), ir.Block(block.scope, loc)
    failing.append(ir.StaticRaise(Fault, (UNASSIGNED.format(name.partition(".")[0]),), loc))
    truth, test = block.scope.make_temp(loc), block.scope.make_temp(loc)
    block.append(ir.Assign(ir.Global("bool", bool, loc), truth, loc))
    block.append(ir.Assign(ir.Expr.call(truth, [flag], (), loc), test, loc))
    block.append(ir.Branch(test, label, label + 1, loc))
    code.blocks.update({label: rest, label + 1: failing})
    return rest
