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

COUNT, ROOM, DESTRUCTOR, DATA, HOME, SKIPPED = range(6)
"""The words of a block. `HOME` is where numba keeps a size, which is never negative. Data that has outgrown the block
lies `SKIPPED` bytes into its own allocation, of `ROOM` bytes."""
ON_HEAP, ON_STACK = -1, -2
HEADER = 48
_RESIZE = "ecotope_resize_list"
_BEFORE_ITEMS = 24  # the data's size, capacity and flag
_SHIFT = "ecotope_shift_start"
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


def shift_start(builder: Any, block: Any, item_size: int, count: int) -> Any:
    """Let a long list begin one item later (1) or earlier (-1), without moving the rest. Says if it could."""
    if item_size % 8:
        return cgutils.false_bit
    return _call(builder, _SHIFT, ir.IntType(1), block, WORD(item_size), WORD(count))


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


def _allocation(builder: Any, block: Any, data: Any) -> Any:
    return builder.gep(data, [builder.neg(builder.load(word(builder, block, SKIPPED)))])


def _define_shift(module: Any) -> None:
    """It must not be inlined: the list's size takes an item's place, and callers are told that those never overlap."""
    builder, block, item_size, count = _define(module, _SHIFT, ir.IntType(1), BYTES, WORD, WORD, rare=True)
    with builder.if_then(builder.or_(_is_numbas(builder, block), builder.not_(_data(builder, block)[1]))):
        builder.ret(cgutils.false_bit)
    step, skipped = builder.mul(item_size, count), word(builder, block, SKIPPED)
    with builder.if_then(builder.icmp_signed("<", builder.add(builder.load(skipped), step), WORD(0))):
        _leave_room_at_both_ends(builder, block, item_size)
    data = _data(builder, block)[0]
    moved = builder.gep(data, [step])
    size, capacity = (builder.sub(builder.load(word(builder, data, number)), count) for number in (0, 1))
    for number, part in enumerate((size, capacity, builder.load(word(builder, data, 2, cgutils.int8_t)))):
        builder.store(part, word(builder, moved, number, part.type))
    builder.store(moved, word(builder, block, DATA, BYTES))
    builder.store(builder.add(builder.load(skipped), step), skipped)
    builder.ret(cgutils.true_bit)


def _leave_room_at_both_ends(builder: Any, block: Any, item_size: Any) -> None:
    data = _data(builder, block)[0]
    size = builder.load(word(builder, data, 0))
    spare = builder.add(builder.lshr(size, WORD(1)), WORD(8))
    gap, used = builder.mul(spare, item_size), builder.add(builder.mul(size, item_size), WORD(_BEFORE_ITEMS))
    room = builder.add(used, builder.add(gap, gap))
    allocation = _call(builder, "PyMem_RawCalloc", BYTES, room, WORD(1))
    with builder.if_then(cgutils.is_null(builder, allocation)):
        builder.ret(cgutils.false_bit)
    moved = builder.gep(allocation, [gap])
    cgutils.raw_memcpy(builder, moved, data, used, 1)
    builder.store(builder.add(size, spare), word(builder, moved, 1))
    _call(builder, "PyMem_RawFree", _VOID, _allocation(builder, block, data))
    for number, part in (DATA, moved), (ROOM, room), (SKIPPED, gap):
        builder.store(part, word(builder, block, number, part.type))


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
        _call(builder, "PyMem_RawFree", _VOID, _allocation(builder, block, data))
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
    with builder.if_then(is_apart):
        start, skipped = _allocation(builder, block, data), builder.load(word(builder, block, SKIPPED))
        cgutils.raw_memmove(builder, start, data, builder.sub(room, skipped), 1)
        builder.store(start, word(builder, block, DATA, BYTES))
    builder.store(WORD(0), word(builder, block, SKIPPED))
    data = builder.load(word(builder, block, DATA, BYTES))
    moved = _call(builder, "PyMem_RawRealloc", BYTES, builder.select(is_apart, data, BYTES(None)), size)
    with builder.if_then(cgutils.is_not_null(builder, moved)):
        with builder.if_then(builder.not_(is_apart)):
            cgutils.raw_memcpy(builder, moved, data, room, 1)
        builder.store(moved, word(builder, block, DATA, BYTES))
        builder.store(size, word(builder, block, ROOM))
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
        _define_shift(module)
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
