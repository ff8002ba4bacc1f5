"""From bytecode to numba's IR, where numba's own translation would lose something."""

import dis
import sys
import types
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from numba.core import byteflow, interpreter, ir, ir_utils

from ..standins.writing import unpack_starred
from .compat import hook, replaced

_OUTER_VALUE = "the value of a name outside a comprehension"


@dataclass(eq=False)
class Closure:
    """A lambda, a local function or a comprehension. It shares the variables in `outer` with the code around it."""

    function: types.FunctionType
    outer: Mapping[str, Any]
    defaults: Any  # the variable that holds them as a tuple, or None

    def assigned(self) -> list[Any]:
        """The outer variables that it may change."""
        names = set(_stored_names(self.function.__code__))
        return [variable for name, variable in self.outer.items() if name in names]


def _stored_names(code: types.CodeType) -> Iterator[str]:
    yield from (found.argval for found in dis.get_instructions(code) if found.opname == "STORE_DEREF")
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _stored_names(constant)


class _Tracer(byteflow.TraceRunner):
    """Follows the stack through instructions that numba lacks."""

    def op_UNPACK_EX(self, state: Any, instruction: Any) -> None:
        before, after, items = instruction.arg & 255, instruction.arg >> 8, state.pop()
        parts = [state.make_temp() for _ in range(before + 1 + after)]
        state.append(instruction, items=items, parts=parts, before=before)
        for part in reversed(parts):
            state.push(part)

    def op_SET_ADD(self, state: Any, instruction: Any) -> None:
        item = state.pop()
        state.append(instruction, item=item, target=state.peek(instruction.arg))


class Interpreter(interpreter.Interpreter):
    """Closures become `Closure`s, and a variable that they share keeps one name.

    From 3.12 on, a comprehension borrows its function's variables and then puts them back. Here it gets its own.
    """

    def __init__(self, function: Any, outer: Mapping[str, Any] | None = None) -> None:
        super().__init__(function)
        self._outer, self._offset = outer or {}, 0
        self._borrowed: list[tuple[int, range]] = []  # a variable's number, and the offsets of the comprehension
        self._captures: set[int] = set()  # the offsets of the instructions that gather a closure's cells
        self._captured: list[int] = []  # the numbers of the variables that have been gathered
        code = function.code
        has_inner = any(isinstance(constant, types.CodeType) for constant in code.co_consts)
        listed = dis.get_instructions(code) if has_inner or sys.version_info >= (3, 12) else ()
        instructions = [instruction for instruction in listed if instruction.opname != "EXTENDED_ARG"]
        for at, instruction in enumerate(instructions):
            if instruction.opname == "LOAD_FAST_AND_CLEAR" and instruction.arg is not None:
                end = next(later.argval for later in instructions[at:] if later.opname == "FOR_ITER")
                self._borrowed.append((instruction.arg, range(instruction.offset, end + 2)))
            elif isinstance(instruction.argval, types.CodeType) and (count := len(instruction.argval.co_freevars)):
                self._captures.update(load.offset for load in instructions[at - 1 - count : at - 1])

    @hook
    def interpret(self, bytecode: Any) -> Any:
        bytecode.exception_entries = ()  # `try` is refused, so these only tidy up after generators and comprehensions
        with replaced(byteflow, TraceRunner=_Tracer):
            code = super().interpret(bytecode)
        if self._borrowed:
            _drop_restores(code)
        return code

    @hook
    def post_process(self, peepholes: list[Any], code: Any) -> Any:
        """One of them only serves numba's own dicts, and fails on `{**a, key: value}`."""
        return super().post_process([one for one in peepholes if "fuse_dict" not in one.__name__], code)

    @hook
    def _var_used_in_binop(self, name: str, expression: Any) -> bool:
        """Keeps numba from dropping a temporary that `if found := query():` still needs."""
        return True

    @hook
    def get(self, name: str) -> Any:
        """A loop may read a name above the line that assigns it."""
        if name.isidentifier():
            self.current_scope.get_or_define(name, self.loc)
        return super().get(name)

    @hook
    def _dispatch(self, instruction: Any, arguments: Any) -> Any:
        self._offset = instruction.offset - 2  # numba puts a NOP first
        if instruction.opname == "LOAD_FAST_AND_CLEAR":
            return self.store(ir.Const(_OUTER_VALUE, self.loc), arguments["res"])
        if self._offset in self._captures:
            self._captured.append(instruction.arg)
            return self.store(ir.Const(None, self.loc), arguments["res"])
        return super()._dispatch(instruction, arguments)

    @hook  # type: ignore[prop-decorator]
    @property
    def code_locals(self) -> list[str]:
        code = self.func_id.code
        count = len({*code.co_varnames, *code.co_cellvars}) + len(code.co_freevars)
        return [self._name_of(number) for number in range(count)] if self._borrowed else list(super().code_locals)

    def _name_of(self, number: int) -> str:
        name = self.func_id.code._varname_from_oparg(number)
        starts = [
            offsets.start for borrowed, offsets in self._borrowed if borrowed == number and self._offset in offsets
        ]
        return f"{name}__{starts[-1]}" if starts else name

    def _cell(self, number: int) -> Any:
        """The variable that stands for a cell; or the cell itself, if it was filled before the rule began."""
        name, free = self._name_of(number), self.code_freevars
        if name in self._outer:
            return self._outer[name]
        if name in free:
            return self.func_id.func.__closure__[free.index(name)]
        return self.current_scope.get_or_define(name, self.loc)

    def _assign(self, value: Any, target: Any) -> Any:
        """Unlike `store`, it makes no new version of the variable, and the copy is never skipped."""
        self.current_block.append(ir.Assign(value, target, self.loc))
        self.definitions[target.name].append(value)
        return target

    def _temporary(self, value: Any) -> Any:
        return self._assign(value, self.current_scope.make_temp(self.loc))

    @hook
    def op_LOAD_DEREF(self, instruction: Any, res: str) -> None:
        if isinstance(cell := self._cell(instruction.arg), ir.Var):
            self._assign(cell, self.current_scope.get_or_define(res, self.loc))
        else:
            super().op_LOAD_DEREF(instruction, res)

    @hook
    def op_STORE_DEREF(self, instruction: Any, value: str) -> None:
        if not isinstance(cell := self._cell(instruction.arg), ir.Var):
            raise NotImplementedError("opcode (STORE_GLOBAL")
        self._assign(self.get(value), cell)

    @hook
    def op_MAKE_FUNCTION(self, instruction: Any, code: str, defaults: Any, kwdefaults: Any, res: str, **_: Any) -> None:
        if kwdefaults:
            raise NotImplementedError("a local function with defaults after `*`")
        inner = self.definitions[code][0].value
        cells = dict(zip(inner.co_freevars, map(self._cell, self._captured), strict=True))
        outer = {name: cell for name, cell in cells.items() if isinstance(cell, ir.Var)}
        filled = tuple(types.CellType() if name in outer else cell for name, cell in cells.items())
        function = types.FunctionType(inner, self.func_id.func.__globals__, closure=filled)
        self._captured = []
        self.store(ir.Global(inner.co_name, Closure(function, outer, defaults and self.get(defaults)), self.loc), res)

    def op_UNPACK_EX(self, instruction: Any, items: str, parts: list[str], before: int) -> None:
        function = self._temporary(ir.Global("unpack", unpack_starred(before, len(parts) - 1 - before), self.loc))
        unpacked = self._temporary(ir.Expr.call(function, [self.get(items)], (), self.loc))
        for place, part in enumerate(parts):
            self.store(ir.Expr.static_getitem(unpacked, place, None, self.loc), part)

    def op_SET_ADD(self, instruction: Any, item: str, target: str) -> None:
        method = self._temporary(ir.Expr.getattr(self.get(target), "add", self.loc))
        self._temporary(ir.Expr.call(method, [self.get(item)], (), self.loc))


def _drop_restores(code: Any) -> None:
    assignments = [found for block in code.blocks.values() for found in block.find_insts(ir.Assign)]
    outer = {a.target.name for a in assignments if isinstance(a.value, ir.Const) and a.value.value is _OUTER_VALUE}

    def passes_on(assignment: Any) -> bool:
        return isinstance(assignment.value, ir.Var) and assignment.value.name in outer

    while more := {a.target.name for a in assignments if passes_on(a) and a.target.is_temp} - outer:
        outer |= more
    dropped = {id(a) for a in assignments if passes_on(a) or a.target.name in outer}
    for block in code.blocks.values():
        block.body = [statement for statement in block.body if id(statement) not in dropped]
    code._definitions = ir_utils.build_definitions(code.blocks)
