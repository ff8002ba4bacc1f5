"""The machine instructions behind `views.memory`, and through `vec_types` those behind `views.vec`."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ...views import memory
from . import vec_types  # noqa: F401 (importing it teaches numba the vectors)

WORD, BYTES, WIDE = ir.IntType(64), cgutils.voidptr_t, ir.IntType(128)
_INT, _FLOATS = types.int64, types.Array(types.float64, 1, "C")

PRIMITIVES: dict[Callable[..., Any], tuple[Any, Callable[..., Any]]] = {}
"""For each function, its signature and what emits it: `emit(context, builder, *arguments)`."""


def _primitive(function: Callable[..., Any], signature: Any) -> Callable[[Any], Any]:
    return lambda emit: PRIMITIVES.setdefault(function, (signature, emit))


def array_over(context: Any, builder: Any, array_type: Any, data: Any, shape: list[Any], meminfo: Any = None) -> Any:
    """A contiguous array. Without `meminfo` it counts no references, so its memory must outlive the call."""
    array = context.make_array(array_type)(context, builder)
    stride = WORD(context.get_abi_sizeof(context.get_data_type(array_type.dtype)))
    itemsize = stride
    strides: list[Any] = []
    for length in reversed(shape):
        strides.insert(0, stride)
        stride = builder.mul(stride, length)
    data = builder.bitcast(data, array.data.type)
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=meminfo)
    return array._getvalue()


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _wide_product(builder: Any, a: Any, b: Any) -> tuple[Any, Any]:
    product = builder.mul(builder.zext(a, WIDE), builder.zext(b, WIDE))
    return builder.trunc(builder.lshr(product, WIDE(64)), WORD), builder.trunc(product, WORD)


@_primitive(memory.allocate, _INT(_INT))
def _allocate(context: Any, builder: Any, size: Any) -> Any:
    return builder.ptrtoint(_call(builder, "PyMem_RawCalloc", BYTES, size, WORD(1)), WORD)


@_primitive(memory.reallocate, _INT(_INT, _INT))
def _reallocate(context: Any, builder: Any, address: Any, size: Any) -> Any:
    return builder.ptrtoint(_call(builder, "PyMem_RawRealloc", BYTES, builder.inttoptr(address, BYTES), size), WORD)


@_primitive(memory.release, types.none(_INT))
def _release(context: Any, builder: Any, address: Any) -> None:
    _call(builder, "PyMem_RawFree", ir.VoidType(), builder.inttoptr(address, BYTES))


@_primitive(memory.copy_bytes, types.none(_INT, _INT, _INT))
def _copy_bytes(context: Any, builder: Any, target: Any, source: Any, size: Any) -> None:
    cgutils.raw_memmove(builder, builder.inttoptr(target, BYTES), builder.inttoptr(source, BYTES), size, 1)


@_primitive(memory.fill_bytes, types.none(_INT, _INT, _INT))
def _fill_bytes(context: Any, builder: Any, target: Any, value: Any, size: Any) -> None:
    cgutils.memset(builder, builder.inttoptr(target, BYTES), size, builder.trunc(value, ir.IntType(8)))


def _pointer_to(element: Any) -> Callable[..., Any]:
    return lambda context, builder, address: builder.inttoptr(address, context.get_value_type(types.CPointer(element)))


for _function, _element in ((memory.floats, types.float64), (memory.words, _INT), (memory.halves, types.int32)):
    PRIMITIVES[_function] = (types.CPointer(_element)(_INT), _pointer_to(_element))


@_primitive(memory.float_array, _FLOATS(_INT, _INT))
def _float_array(context: Any, builder: Any, address: Any, length: Any) -> Any:
    return array_over(context, builder, _FLOATS, builder.inttoptr(address, BYTES), [length])


@_primitive(memory.read_only, _FLOATS.copy(readonly=True)(_FLOATS))
def _read_only(context: Any, builder: Any, values: Any) -> Any:
    context.nrt.incref(builder, _FLOATS, values)
    return values


@_primitive(memory.swap, _INT(_INT, _INT))
def _swap(context: Any, builder: Any, address: Any, value: Any) -> Any:
    return builder.atomic_rmw("xchg", builder.inttoptr(address, WORD.as_pointer()), value, "seq_cst")


@_primitive(memory.is_compiled, types.boolean())
def _is_compiled(context: Any, builder: Any) -> Any:
    return cgutils.true_bit


@_primitive(memory.prefetch, types.none(_INT))
def _prefetch(context: Any, builder: Any, address: Any) -> None:
    options = [ir.IntType(32)(option) for option in (1, 3, 1)]  # for writing, keep it close, data
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), builder.inttoptr(address, BYTES), *options)


@_primitive(memory.list_within, _INT(types.CPointer(_INT), *[_INT] * 4, types.UniTuple(types.float64, 5), _INT, _INT))
def _list_within(context: Any, builder: Any, *arguments: Any) -> Any:
    found, entries, pitch, first, count, query, skip, labels = arguments
    lanes = memory.BLOCK
    reals, whole = ir.VectorType(ir.DoubleType(), lanes), ir.VectorType(WORD, lanes)

    def spread(value: Any) -> Any:
        vector = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, WORD(0))
        return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), lanes)(None))

    def block_at(address: Any, vector: Any) -> Any:
        start = builder.add(address, builder.mul(first, WORD(8)))
        return builder.load(builder.inttoptr(start, vector.as_pointer()), align=8)

    def squared_offsets(address: Any, centre: Any, period: Any) -> Any:
        values = block_at(address, reals)
        direct = _call(builder, f"llvm.fabs.v{lanes}f64", reals, builder.fsub(values, centre))
        around = builder.fsub(period, direct)
        shorter = builder.select(builder.fcmp_ordered("<", around, direct), around, direct)
        return builder.fmul(shorter, shorter)

    x, y, limit, period_x, period_y = map(spread, cgutils.unpack_tuple(builder, query))
    squared = builder.fadd(
        squared_offsets(entries, x, period_x), squared_offsets(builder.add(entries, pitch), y, period_y)
    )
    steps = whole(list(range(lanes)))
    numbers = builder.add(spread(first), steps)
    wanted = builder.and_(
        builder.icmp_signed("<", steps, spread(count)), builder.icmp_signed("!=", numbers, spread(skip))
    )
    wanted = builder.and_(wanted, builder.fcmp_ordered("<", squared, limit))
    labelled = builder.icmp_signed("!=", labels, WORD(0))
    listed = builder.select(labelled, block_at(builder.select(labelled, labels, entries), whole), numbers)
    compress = f"llvm.experimental.vector.compress.v{lanes}i64"
    packed = _call(builder, compress, whole, listed, wanted, whole(ir.Undefined))
    builder.store(packed, builder.bitcast(found, whole.as_pointer()), align=8)
    return builder.zext(builder.ctpop(builder.bitcast(wanted, ir.IntType(lanes))), WORD)


@_primitive(memory.fused, types.float64(*[types.float64] * 3))
def _fused(context: Any, builder: Any, *values: Any) -> Any:
    return _call(builder, "llvm.fma.f64", ir.DoubleType(), *values)


@_primitive(memory.c_power, types.float64(*[types.float64] * 2))
def _c_power(context: Any, builder: Any, *values: Any) -> Any:
    result = _call(builder, "pow", ir.DoubleType(), *values)
    for attribute in ("nobuiltin", "nounwind", "readnone"):
        result.callee.attributes.add(attribute)
    return result


@_primitive(memory.wrapping_add, _INT(_INT, _INT))
def _wrapping_add(context: Any, builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b)


@_primitive(memory.high_product, _INT(_INT, _INT))
def _high_product(context: Any, builder: Any, a: Any, b: Any) -> Any:
    return _wide_product(builder, a, b)[0]


@_primitive(memory.folded_product, _INT(_INT, _INT))
def _folded_product(context: Any, builder: Any, a: Any, b: Any) -> Any:
    return builder.xor(*_wide_product(builder, a, b))
