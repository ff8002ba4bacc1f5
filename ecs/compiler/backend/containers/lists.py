"""The instructions that make lists and add to them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.listobj import ListInstance

from ....views.faults import Fault
from ....views.view import Slot, View
from ..aliasing import mark_memory, mark_slot
from ..arithmetic import counts_references, fail_if
from ..current import session
from ..primitives import BYTES, WORD, array_over
from . import memory
from .kinds import TableType, within

READ_ONLY = "a global list, dict or set is read-only in a rule. Change a copy, or keep what changes in a @state class."
_STACK_ROOM, _HEAP_ROOM = 1024, 512  # bytes for the first items
_SIZE, _CAPACITY, _SKIPS_DEAD, _ITEMS = range(4)  # numba's fields; it uses the third only for Python's own lists


class _List(View):
    """These tell LLVM that a list's own words are no field of anything else."""

    data = Slot()
    size = Slot()
    capacity = Slot()


def _layout(context: Any, kind: Any) -> tuple[Any, int, int]:
    """The type of a list's data, the bytes before its items, and those of each."""
    payload, item = context.get_data_type(types.ListPayload(kind)), context.get_data_type(kind.dtype)
    size = context.get_abi_sizeof(item)
    return payload, context.get_abi_sizeof(payload) - size, max(size, 1)


def _block(builder: Any, value: Any) -> Any:
    return builder.extract_value(value, 0)


def _field(lower: Any, kind: Any, value: Any, number: int) -> Any:
    builder, payload = lower.builder, _layout(lower.context, kind)[0]
    data = builder.load(memory.word(builder, _block(builder, value), memory.DATA, payload.as_pointer()))
    return cgutils.gep_inbounds(builder, mark_slot(data, _List.data), 0, number)


def _outlives_call(lower: Any, kind: Any) -> bool:
    """Whether a list of this type could be returned, or be put into an argument."""
    inside = [part for given in lower.fndesc.argtypes for part in list(within(given))[1:]]
    reached = (*within(lower.fndesc.restype), *inside)
    return any(isinstance(part, types.List) and part.dtype == kind.dtype for part in reached)


def _take_block(lower: Any, kind: Any, room: int) -> tuple[Any, Any]:
    """And its home. Each place that makes a list has one block on the stack, and uses it whenever that is free."""
    builder = lower.builder

    def from_heap() -> Any:
        block = memory.allocate(builder, WORD(memory.HEADER + room))
        fail_if(lower.context, builder, cgutils.is_null(builder, block), MemoryError, "cannot allocate a list")
        return block

    if _outlives_call(lower, kind):
        return from_heap(), WORD(memory.ON_HEAP)
    with builder.goto_entry_block():
        own = builder.bitcast(builder.alloca(ir.ArrayType(WORD, (memory.HEADER + room + 7) // 8)), BYTES)
        builder.store(WORD(0), memory.word(builder, own, memory.COUNT))
    chosen = cgutils.alloca_once_value(builder, own)
    is_taken = builder.icmp_signed("!=", builder.load(memory.word(builder, own, memory.COUNT)), WORD(0))
    with builder.if_then(is_taken, likely=False):
        builder.store(from_heap(), chosen)
    return builder.load(chosen), builder.select(is_taken, WORD(memory.ON_HEAP), WORD(memory.ON_STACK))


def empty(lower: Any, kind: Any, room: int | None = None) -> Any:
    """A new reference to an empty list, dict or set."""
    context, builder = lower.context, lower.builder
    if isinstance(kind, TableType):
        return cgutils.make_anonymous_struct(builder, [empty(lower, part, 256) for part in kind.parts.values()])
    session().library.has_lists = True
    _, start, size = _layout(context, kind)
    capacity = max((room or (_HEAP_ROOM if _outlives_call(lower, kind) else _STACK_ROOM)) // size, 1)
    room = start + capacity * size
    block, home = _take_block(lower, kind, room)
    value, data = context.get_constant_null(kind), builder.gep(block, [WORD(memory.HEADER)])
    value, destructor = builder.insert_value(value, block, 0), BYTES(None)
    if counts_references(kind.dtype):  # numba's code takes the unused items to be null
        destructor = ListInstance(context, builder, kind, value).get_dtor()
        cgutils.memset(builder, data, WORD(room), 0)
    for number, part in enumerate((WORD(1), WORD(room), destructor, data, home)):
        builder.store(part, memory.word(builder, block, number, part.type))
    for number, part in enumerate((WORD(0), WORD(capacity), cgutils.int8_t(0))):
        builder.store(part, memory.word(builder, data, number, part.type))
    return value


def length(lower: Any, kind: Any, value: Any) -> Any:
    return mark_slot(lower.builder.load(_field(lower, kind, value, _SIZE)), _List.size)


def skips_dead(lower: Any, kind: Any, value: Any) -> Any:
    """The address of the byte that says so."""
    return _field(lower, kind, value, _SKIPS_DEAD)


def check_writable(lower: Any, value: Any) -> None:
    builder = lower.builder
    count = builder.load(memory.word(builder, _block(builder, value), memory.COUNT))
    fail_if(lower.context, builder, builder.icmp_signed("<", count, WORD(0)), Fault, READ_ONLY)


def _address(lower: Any, kind: Any, value: Any, place: Any) -> Any:
    return lower.builder.gep(_field(lower, kind, value, _ITEMS), [place], inbounds=True)


def as_array(lower: Any, kind: Any, value: Any, array: Any) -> Any:
    items = _address(lower, kind, value, WORD(0))
    return array_over(lower.context, lower.builder, array, items, [length(lower, kind, value)])


def read(lower: Any, kind: Any, value: Any, index: Any) -> Any:
    """A borrowed reference."""
    address = _address(lower, kind, value, lower.within(index, length(lower, kind, value)))
    return lower.context.data_model_manager[kind.dtype].from_data(
        lower.builder, mark_memory(lower.builder.load(address))
    )


def _put(lower: Any, kind: Any, value: Any, place: Any, item: Any) -> None:
    lower.incref(kind.dtype, item)
    stored = lower.context.data_model_manager[kind.dtype].as_data(lower.builder, item)
    mark_memory(lower.builder.store(stored, _address(lower, kind, value, place)))


def write(lower: Any, kind: Any, value: Any, index: Any, item: Any) -> None:
    check_writable(lower, value)
    place = lower.within(index, length(lower, kind, value))
    old = read(lower, kind, value, place) if counts_references(kind.dtype) else None
    _put(lower, kind, value, place, item)
    lower.decref(kind.dtype, old)


def append(lower: Any, kind: Any, value: Any, item: Any, is_kept: Any = cgutils.true_bit) -> None:
    """An item that is not kept is still written, after the end. It must count no references."""
    builder, count = lower.builder, length(lower, kind, value)
    session().library.has_lists = True
    capacity = mark_slot(builder.load(_field(lower, kind, value, _CAPACITY)), _List.capacity)
    done = builder.append_basic_block("appended")
    with builder.if_then(builder.icmp_signed(">=", count, capacity), likely=False):  # a global one is always full
        with builder.if_then(builder.not_(is_kept)):
            builder.branch(done)
        _grow(lower, kind, value, count)
    size = _field(lower, kind, value, _SIZE)
    _put(lower, kind, value, count, item)
    mark_slot(builder.store(builder.add(count, builder.zext(is_kept, WORD)), size), _List.size)
    builder.branch(done)
    builder.position_at_end(done)


def _grow(lower: Any, kind: Any, value: Any, count: Any) -> None:
    context, builder = lower.context, lower.builder
    check_writable(lower, value)
    _, start, size = _layout(context, kind)
    capacity = builder.add(builder.shl(count, WORD(1)), WORD(8))
    data = memory.resize(builder, _block(builder, value), builder.add(builder.mul(capacity, WORD(size)), WORD(start)))
    fail_if(context, builder, cgutils.is_null(builder, data), MemoryError, "cannot make this list longer")
    mark_slot(builder.store(capacity, _field(lower, kind, value, _CAPACITY)), _List.capacity)
    if counts_references(kind.dtype):
        ListInstance(context, builder, kind, value).zfill(count, capacity)


def _shift_start(lower: Any, kind: Any, value: Any, count: int) -> Any:
    session().library.has_lists = True
    return memory.shift_start(lower.builder, _block(lower.builder, value), _layout(lower.context, kind)[2], count)


def insert(lower: Any, kind: Any, value: Any, place: Any, item: Any) -> None:
    """The place must be from 0 to the length."""
    builder, count = lower.builder, length(lower, kind, value)
    check_writable(lower, value)
    done = builder.append_basic_block("opened")
    with builder.if_then(cgutils.is_null(builder, place)), builder.if_then(_shift_start(lower, kind, value, -1)):
        builder.branch(done)
    append(lower, kind, value, item)
    lower.decref(kind.dtype, item)  # the move overwrites that copy
    later = builder.add(place, WORD(1))
    ListInstance(lower.context, builder, kind, value).move(later, place, builder.sub(count, place))
    builder.branch(done)
    builder.position_at_end(done)
    _put(lower, kind, value, place, item)


def pop(lower: Any, kind: Any, value: Any, index: Any) -> Any:
    """The list's own reference to the item."""
    builder, numbas = lower.builder, ListInstance(lower.context, lower.builder, kind, value)
    check_writable(lower, value)
    count = length(lower, kind, value)
    place, last = lower.within(index, count), builder.sub(count, WORD(1))
    item = read(lower, kind, value, place)
    done = builder.append_basic_block("popped")
    with builder.if_then(builder.icmp_signed("!=", place, last)):
        with builder.if_then(cgutils.is_null(builder, place)), builder.if_then(_shift_start(lower, kind, value, 1)):
            builder.branch(done)
        numbas.move(place, builder.add(place, WORD(1)), builder.sub(last, place))
    if counts_references(kind.dtype):
        numbas.zfill(last, count)
    mark_slot(builder.store(last, _field(lower, kind, value, _SIZE)), _List.size)
    builder.branch(done)
    builder.position_at_end(done)
    return item
