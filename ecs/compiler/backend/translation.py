"""From bytecode to numba's IR, where numba's own translation would lose something."""

import dis
import sys
from typing import Any

from numba.core import interpreter, ir, ir_utils

from .compat import hook

_OUTER_VALUE = "the value of a name outside a comprehension"


class Interpreter(interpreter.Interpreter):
    """From 3.12 on, a comprehension borrows its function's variables and then puts them back. Here it gets its own."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._offset = 0
        self._borrowed: list[tuple[int, range]] = []  # a variable's number, and the offsets of the comprehension
        instructions = list(dis.get_instructions(function.code)) if sys.version_info >= (3, 12) else []
        for at, instruction in enumerate(instructions):
            if instruction.opname == "LOAD_FAST_AND_CLEAR" and instruction.arg is not None:
                end = next(later.argval for later in instructions[at:] if later.opname == "FOR_ITER")
                self._borrowed.append((instruction.arg, range(instruction.offset, end + 2)))

    @hook
    def interpret(self, bytecode: Any) -> Any:
        code = super().interpret(bytecode)
        if self._borrowed:
            _drop_restores(code)
        return code

    @hook
    def _var_used_in_binop(self, name: str, expression: Any) -> bool:
        """Keeps numba from dropping a temporary that `if found := query():` still needs."""
        return True

    @hook
    def _dispatch(self, instruction: Any, arguments: Any) -> Any:
        self._offset = instruction.offset - 2  # numba puts a NOP first
        if instruction.opname == "LOAD_FAST_AND_CLEAR":
            return self.store(ir.Const(_OUTER_VALUE, self.loc), arguments["res"])
        return super()._dispatch(instruction, arguments)

    @hook  # type: ignore[prop-decorator]
    @property
    def code_locals(self) -> list[str]:
        names = list(super().code_locals)
        for number, offsets in self._borrowed:
            if self._offset in offsets and number < len(names):
                names[number] = f"{super().code_locals[number]}__{offsets.start}"
        return names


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
