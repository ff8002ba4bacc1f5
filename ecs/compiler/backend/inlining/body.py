"""A function's blocks while others are copied into them."""

import inspect
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from types import CodeType
from typing import Any

from numba.core import bytecode, ir, ir_utils

from ....errors import at_line
from ...explain import RECURSION
from ..current import Place, session
from ..semantics.names import reads, refuse_statements
from ..translation import Closure, Interpreter

UNKNOWN = object()
_CONSTANTS = ir.Const | ir.Global | ir.FreeVar


def is_expression(value: Any, *ops: str) -> bool:
    return isinstance(value, ir.Expr) and value.op in ops


def refusal(loc: Any, reason: str) -> Exception:
    if not (isinstance(loc, Place) or session().current.is_users):
        return session().problem(reason)
    return session().problem(at_line(loc.filename, loc.line, reason), placed=True)


class Body:
    """New statements gather in `pending`, until `replace` puts them in the place of an old one."""

    def __init__(self, code: Any) -> None:
        self.blocks = code.blocks
        self.scope = self.blocks[min(self.blocks)].scope
        self.pending: list[Any] = []
        self._labels, self._frames = itertools.count(max(self.blocks) + 1), itertools.count(1)
        self._definitions: dict[str, list[Any]] | None = None
        self._shared: list[Any] = []  # variables that a closure assigns to, wherever it is called
        self._note_closures(self.blocks)

    def assignments(self) -> list[Any]:
        return [found for block in self.blocks.values() for found in block.find_insts(ir.Assign)]

    def changed(self) -> None:
        self._definitions = None

    def sources(self, variable: Any) -> list[Any]:
        """The assignments that a variable's value may come from, through any copies."""
        if self._definitions is None:
            self._definitions = defaultdict(list)
            for assignment in self.assignments():
                self._definitions[assignment.target.name].append(assignment)
            for shared in self._shared:
                self._definitions[shared.name].append(ir.Assign(ir.Expr.null(shared.loc), shared, shared.loc))
        found, names = [], [variable.name]
        for name in names:
            for assignment in self._definitions[name]:
                if not isinstance(assignment.value, ir.Var):
                    found.append(assignment)
                elif assignment.value.name not in names:
                    names.append(assignment.value.name)
        return found

    def source(self, variable: Any) -> Any:
        """The one expression that a variable's value comes from, or None."""
        found = self.sources(variable)
        return found[0].value if len(found) == 1 else None

    def known(self, value: Any, depth: int = 0) -> Any:
        """The object that a variable or an expression is sure to be, or `UNKNOWN`."""
        value = self.source(value) if isinstance(value, ir.Var) else value
        if isinstance(value, _CONSTANTS):
            return value.value
        owner = self.known(value.value, depth + 1) if is_expression(value, "getattr") and depth < 8 else None
        is_fixed = inspect.ismodule(owner) or owner is itertools.chain or owner is dict
        return getattr(owner, value.attr, UNKNOWN) if is_fixed else UNKNOWN

    def emit(self, value: Any, loc: Any) -> Any:
        """A new variable with this value."""
        target = self.scope.make_temp(loc)
        self.pending.append(ir.Assign(value, target, loc))
        return target

    def constant(self, value: Any, loc: Any) -> Any:
        is_plain = value is None or type(value) in (bool, int, float, str)
        return self.emit(ir.Const(value, loc) if is_plain else ir.Global("constant", value, loc), loc)

    def call(self, function: Any, arguments: Sequence[Any], loc: Any) -> Any:
        return ir.Expr.call(self.constant(function, loc), list(arguments), (), loc)

    def find(self, statement: Any) -> tuple[int, int]:
        """The label of a statement's block, and its place there."""
        places = ((label, at, found) for label, block in self.blocks.items() for at, found in enumerate(block.body))
        return next((label, at) for label, at, found in places if found is statement)

    def holds(self, statement: Any) -> bool:
        return any(found is statement for block in self.blocks.values() for found in block.body)

    def replace(self, statement: Any, *last: Any) -> None:
        label, at = self.find(statement)
        self.blocks[label].body[at : at + 1] = [*self.pending, *last]
        self.pending = []
        self.changed()

    def add_block(self, statements: Sequence[Any]) -> int:
        label, block = next(self._labels), ir.Block(self.scope, statements[0].loc)
        block.body = list(statements)
        self.blocks[label] = block
        self.changed()
        return label

    def cut(self, statement: Any) -> int:
        """End a block with this statement. Gives the label of the new block that holds what came after it."""
        label, at = self.find(statement)
        body = self.blocks[label].body
        rest = self.add_block(body[at + 1 :])
        del body[at + 1 :]
        return rest

    def translate(self, closure: Closure, arguments: Sequence[Any], caller: Any) -> dict[int, Any]:
        """A function's blocks, with labels and variables that fit among ours, and its parameters taken as given."""
        code = closure.function.__code__
        is_users = session().users_function(code) is not None
        within: tuple[CodeType, ...] = getattr(caller, "within", ())
        if is_users and within.count(code) > 2:
            raise refusal(caller, RECURSION.format(code.co_name))
        if is_users:
            refuse_statements(code)
        identity = bytecode.FunctionIdentity.from_function(closure.function)
        blocks = Interpreter(identity, closure.outer).interpret(bytecode.ByteCode(identity)).blocks
        entry = blocks[min(blocks)]
        own = self._adopt_variables(blocks, entry.scope)
        for block in blocks.values():
            block.scope = self.scope
            for statement in block.body:
                loc = Place(code.co_filename, statement.loc.line, (*within, code)) if is_users else caller
                statement.loc = block.loc = loc
                if isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Arg):
                    statement.value = arguments[statement.value.index]
                elif isinstance(statement, ir.Assign) and not isinstance(statement.value, ir.Var):
                    statement.value.loc = loc
        if is_users:  # a call does not find the values that the last one left
            entry.body[:0] = [ir.Del(variable.name, caller) for variable in own if not variable.is_temp]
        self._note_closures(blocks)
        labels = {label: next(self._labels) for label in sorted(blocks)}
        for block in blocks.values():
            redirect(block, labels)
        return {labels[label]: block for label, block in blocks.items()}

    def _adopt_variables(self, blocks: Mapping[int, Any], scope: Any) -> list[Any]:
        used = (variable for block in blocks.values() for statement in block.body for variable in statement.list_vars())
        own = {id(v): v for v in (*scope.localvars._con.values(), *used) if v.scope is not self.scope}
        frame = next(self._frames)
        for variable in own.values():
            variable.name, variable.scope = f"{variable.name}.in{frame}", self.scope
            if variable.name not in self.scope.localvars:
                self.scope.localvars.define(variable.name, variable)
        return list(own.values())

    def _note_closures(self, blocks: Mapping[int, Any]) -> None:
        for assignment in (found for block in blocks.values() for found in block.find_insts(ir.Assign)):
            if isinstance(assignment.value, ir.Global) and isinstance(assignment.value.value, Closure):
                self._shared += assignment.value.value.assigned()

    def reachable(self, starts: Sequence[int], without: Sequence[int] = ()) -> set[int]:
        found, waiting = set(), list(starts)
        while waiting:
            if (label := waiting.pop()) not in found and label not in without:
                found.add(label)
                waiting += self.blocks[label].terminator.get_targets()
        return found

    def drop_unreachable(self) -> None:
        for label in self.blocks.keys() - self.reachable([min(self.blocks)]):
            del self.blocks[label]
        self.changed()

    def uses(self) -> Iterator[tuple[Any, Any]]:
        """Each statement that does more with a variable than copy it, with that variable."""
        for statement in (statement for block in self.blocks.values() for statement in block.body):
            if not (isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Var)):
                read = reads(statement)
                yield from ((statement, variable) for variable in statement.list_vars() if variable.name in read)

    def drop_unused(self) -> None:
        """Only temporaries that cost nothing and cannot fail, such as a function that has been copied in."""

        def is_idle(value: Any) -> bool:
            is_copy = isinstance(value, ir.Var) and value.is_temp
            return is_copy or is_expression(value, "build_tuple") or self.known(value) is not UNKNOWN

        statements = [statement for block in self.blocks.values() for statement in block.body]
        idle: dict[str, list[Any]] = defaultdict(list)
        needed: list[str] = []
        for statement in statements:
            is_temporary = isinstance(statement, ir.Assign) and statement.target.is_temp
            if is_temporary and is_idle(statement.value) and not _copies_a_name(statement):
                idle[statement.target.name].append(statement)
            else:
                needed += reads(statement)
        for name in needed:
            needed += [read for statement in idle.pop(name, ()) for read in reads(statement)]
        dropped = {id(statement) for found in idle.values() for statement in found}
        for block in self.blocks.values():
            block.body = [statement for statement in block.body if id(statement) not in dropped]
        self.changed()

    def finish(self, code: Any, reorder: bool) -> None:
        if reorder:  # numba infers types in the order of the blocks
            self.drop_unreachable()
            ir_utils.merge_adjacent_blocks(self.blocks)
            code.blocks = dict(sorted(ir_utils.rename_labels(self.blocks).items()))
        code._definitions = ir_utils.build_definitions(code.blocks)


def _copies_a_name(assignment: Any) -> bool:
    """That fails if the name has no value."""
    return isinstance(assignment.value, ir.Var) and not assignment.value.is_temp


def redirect(block: Any, labels: Mapping[int, int]) -> None:
    last = block.terminator
    targets = [labels.get(target, target) for target in last.get_targets()]
    if isinstance(last, ir.Jump):
        block.body[-1] = ir.Jump(*targets, last.loc)
    elif isinstance(last, ir.Branch):
        block.body[-1] = ir.Branch(last.cond, *targets, last.loc)
