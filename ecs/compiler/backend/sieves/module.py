"""The LLVM module that holds a program's sieves."""

import re
from collections.abc import Mapping
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ....views.arena import Arena
from ....views.sifting import WIDTH, sift
from ..primitives import PRIMITIVES, WORD
from .reading import Function
from .turn import Turn
from .writing import ALL, vector

Turns = Mapping[int, tuple[str, int, bool]]
"""For each sieve's number: the symbol of one entity's turn, the size of a row, and whether the loop goes by lot."""

_PRIVATE = [Arena._random.offset + Arena._random.view._stream.offset, Arena._cause.offset]
_CONSTANT = re.compile(r"\S+ = (private|internal) (unnamed_addr )?constant [^@]*$")
_WORK_FOR_A_FIELD = 3
"""Bringing a field of eight rows into a vector costs as much as the vector saves on so many operations."""


def _call_sieve(context: Any, builder: Any, *values: Any) -> Any:
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(WORD, [WORD] * 5), "ecotope_sift")
    return builder.call(function, values)


PRIMITIVES[sift] = (types.int64(*[types.int64] * 5), _call_sieve)


def sieves_of(module: Any, turns: Turns) -> Any:
    """A module that defines `ecotope_sift`, from the turns as they are in an optimised module."""

    def constant(name: str) -> str | None:
        text = next((str(value) for value in module.global_variables if value.name == name[1:].strip('"')), "")
        return text if _CONSTANT.match(text) else None

    sieves: dict[int, str] = {}
    declarations: dict[str, None] = {}
    for number, (symbol, stride, by_lot) in turns.items():
        function = Function(str(module.get_function(symbol)))
        trial = Turn(function, function.blocks, stride, _PRIVATE, constant)
        turn = Turn(function, trial.hopeful, stride, _PRIVATE, constant)
        if turn.hopeful and (by_lot or turn.operations >= _WORK_FOR_A_FIELD * turn.memory.accesses):
            sieves[number] = _sieve(number, turn, stride)
            declarations |= turn.code.declarations
    arguments = "ptr %header, ptr %rows, i64 %count, ptr %marks"
    entry = [
        "define i64 @ecotope_sift(i64 %number, i64 %header.at, i64 %rows.at, i64 %count, i64 %marks.at) {",
        *(f"%{name} = inttoptr i64 %{name}.at to ptr" for name in ("header", "rows", "marks")),
        f"switch i64 %number, label %none [{' '.join(f'i64 {n}, label %case{n}' for n in sieves)}]",
        *(f"case{n}:\n%left{n} = call i64 @sieve{n}({arguments})\nret i64 %left{n}" for n in sieves),
        "none:\nret i64 -1\n}",
    ]
    parsed = llvm.parse_assembly("\n".join([*declarations, *sieves.values(), *entry]))
    parsed.data_layout, parsed.triple = module.data_layout, module.triple
    parsed.verify()
    return parsed


def _sieve(number: int, turn: Turn, stride: int) -> str:
    code, marks = turn.code, vector("i32")
    left = code.cast("zext", "i1", code.binary("xor", "i1", turn.done, ALL), "i32")
    code.lines.append(f"store {marks} {left}, ptr {code.value('getelementptr i32, ptr %marks, i64 %at')}, align 4")
    code.declarations[f"declare i32 @llvm.vector.reduce.add.v{WIDTH}i32({marks})"] = None
    once, lines = "\n".join(code.once), "\n".join(code.lines)
    return f"""
define internal i64 @sieve{number}(ptr %header, ptr %rows, i64 %count, ptr %marks) {{
entry:
{once}
br label %strip
strip:
%at = phi i64 [0, %entry], [%next, %strip]
%so.far = phi {marks} [zeroinitializer, %entry], [%tally, %strip]
%offset = mul i64 %at, {stride}
%row = getelementptr i8, ptr %rows, i64 %offset
{lines}
%tally = add {marks} %so.far, {left}
%next = add i64 %at, {WIDTH}
%more = icmp slt i64 %next, %count
br i1 %more, label %strip, label %end
end:
%sum = call i32 @llvm.vector.reduce.add.v{WIDTH}i32({marks} %tally)
%left = zext i32 %sum to i64
ret i64 %left
}}"""
