"""The blocks that hold lists, and the counting of references, in place of numba's runtime.

A block begins as numba's `MemInfo` does, and has room for the first items after that, so a short list takes at most
one allocation. Nothing that a rule makes is seen by another thread, so counting needs no atomic instructions. A global
table's count is negative, and never changes.
"""

from typing import Any

import llvmlite.binding as binding
from llvmlite import ir
from numba.core import cgutils

from ..compat import hook
from ..linking import Library
from ..primitives import BYTES, WORD

COUNT, ROOM, DESTRUCTOR, DATA, HOME = range(5)
"""The words of a block. `HOME` is where numba keeps a size, which is never negative."""
ON_HEAP, ON_STACK = -1, -2
HEADER = 48
_RESIZE = "ecotope_resize_list"
_NUMBAS_RESIZE = "NRT_MemInfo_varsize_realloc"
_VOID = ir.VoidType()


def word(builder: Any, block: Any, number: int, kind: Any = WORD) -> Any:
    return builder.bitcast(builder.gep(block, [WORD(8 * number)]), kind.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def allocate(builder: Any, size: Any) -> Any:
    return _call(builder, "PyMem_RawMalloc", BYTES, size)


def resize(builder: Any, block: Any, size: Any) -> Any:
    """Gives where the data now lies, or null if memory has run out."""
    return _call(builder, _RESIZE, BYTES, block, size)


def _define(module: Any, name: str, result: Any, *parameters: Any, rare: bool = False) -> tuple[Any, ...]:
    function = cgutils.get_or_insert_function(module, ir.FunctionType(result, parameters), name)
    function.attributes.add("noinline" if rare else "inlinehint")
    function.attributes.add("nounwind")
    return ir.IRBuilder(function.append_basic_block()), *function.args


def _define_counting(module: Any, name: str, step: int) -> None:
    builder, block = _define(module, name, _VOID, BYTES)
    with builder.if_then(cgutils.is_not_null(builder, block)):
        count = builder.load(word(builder, block, COUNT))
        with builder.if_then(builder.icmp_signed(">", count, WORD(0)), likely=True):
            builder.store(builder.add(count, WORD(step)), word(builder, block, COUNT))
            if step < 0:
                with builder.if_then(builder.icmp_signed("==", count, WORD(1))):
                    _call(builder, "ecotope_drop", _VOID, block)
    builder.ret_void()


def _is_numbas(builder: Any, block: Any) -> Any:
    return builder.icmp_signed(">=", builder.load(word(builder, block, HOME)), WORD(0))


def _data(builder: Any, block: Any) -> tuple[Any, Any]:
    """And whether it has outgrown the block."""
    data = builder.load(word(builder, block, DATA, BYTES))
    return data, builder.icmp_unsigned("!=", data, builder.gep(block, [WORD(HEADER)]))


def _define_drop(module: Any) -> None:
    builder, block = _define(module, "ecotope_drop", _VOID, BYTES, rare=True)
    with builder.if_then(_is_numbas(builder, block)):
        _call(builder, "NRT_MemInfo_call_dtor", _VOID, block)
        builder.ret_void()
    data, is_apart = _data(builder, block)
    destructor = builder.load(word(builder, block, DESTRUCTOR, ir.FunctionType(_VOID, [BYTES]).as_pointer()))
    with builder.if_then(cgutils.is_not_null(builder, destructor)):
        builder.call(destructor, [data])
    with builder.if_then(is_apart):
        _call(builder, "PyMem_RawFree", _VOID, data)
    with builder.if_then(builder.icmp_signed("==", builder.load(word(builder, block, HOME)), WORD(ON_HEAP))):
        _call(builder, "PyMem_RawFree", _VOID, block)
    builder.ret_void()


def _define_resize(module: Any, name: str) -> None:
    builder, block, size = _define(module, name, BYTES, BYTES, WORD, rare=True)
    with builder.if_then(_is_numbas(builder, block)):
        builder.ret(_call(builder, _NUMBAS_RESIZE, BYTES, block, size))
    data, is_apart = _data(builder, block)
    room = builder.load(word(builder, block, ROOM))
    with builder.if_then(builder.and_(builder.not_(is_apart), builder.icmp_signed("<=", size, room))):
        builder.ret(data)
    moved = _call(builder, "PyMem_RawRealloc", BYTES, builder.select(is_apart, data, BYTES(None)), size)
    with builder.if_then(cgutils.is_not_null(builder, moved)):
        with builder.if_then(builder.not_(is_apart)):
            cgutils.raw_memcpy(builder, moved, data, room, 1)
        builder.store(moved, word(builder, block, DATA, BYTES))
    builder.ret(moved)


class LibraryWithLists(Library):
    """A program that makes no list keeps numba's runtime."""

    has_lists = False

    @hook
    def _optimize_final_module(self) -> None:
        if self.has_lists:
            self._link_runtime()
        super()._optimize_final_module()

    def _link_runtime(self) -> None:
        final, module = self._final_module, ir.Module("lists")
        module.triple, module.data_layout = final.triple, final.data_layout
        _define_drop(module)
        _define_counting(module, "NRT_incref", 1)
        _define_counting(module, "NRT_decref", -1)
        _define_resize(module, _RESIZE)
        for function in [function for function in final.functions if function.name == _NUMBAS_RESIZE]:
            function.name = f"{_RESIZE}_for_numba"  # numba's own code for lists must resize ours as we do
            _define_resize(module, function.name)
        final.link_in(binding.parse_assembly(str(module)))
        for function in module.functions:
            if not function.is_declaration:
                final.get_function(function.name).linkage = "internal"
