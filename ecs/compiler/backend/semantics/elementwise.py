"""Operations on whole arrays: one loop with numpy's broadcasting, types and overlap, and the checks of single numbers.

Arithmetic and comparisons are our own instructions. Other ufuncs call numpy's inner loops, so they give numpy's bits.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np import arrayobj
from numba.np.numpy_support import as_dtype, from_dtype

from ....views.faults import Fault
from ..aliasing import mark_memory
from ..arithmetic import fail_if
from ..primitives import BYTES, WORD, array_over
from ..ufunc_loops import loop_number, symbol_of
from . import scalars
from .operands import Operand, Route, is_whole, number_type, refusal

UFUNCS: dict[Any, np.ufunc] = {
    operator.add: np.add, operator.sub: np.subtract, operator.mul: np.multiply, operator.truediv: np.true_divide,
    operator.floordiv: np.floor_divide, operator.mod: np.remainder, operator.pow: np.power,
    operator.lshift: np.left_shift, operator.rshift: np.right_shift,
    operator.and_: np.bitwise_and, operator.or_: np.bitwise_or, operator.xor: np.bitwise_xor,
    operator.lt: np.less, operator.le: np.less_equal, operator.gt: np.greater, operator.ge: np.greater_equal,
    operator.eq: np.equal, operator.ne: np.not_equal,
    operator.neg: np.negative, operator.pos: np.positive, operator.invert: np.invert, abs: np.absolute,
}  # fmt: skip
_OPERATORS = {ufunc: op for op, ufunc in UFUNCS.items()}
_EXACT_IN_NUMBA = (np.sqrt, np.floor, np.ceil, np.rint, np.trunc, np.fabs, np.isnan, np.isinf, np.isfinite, np.copysign)
_LOOP = ir.FunctionType(ir.VoidType(), [BYTES] * 4)
_SHAPES = "these arrays' shapes do not match. Compare their len() or shape."
Kernel = Callable[..., Any]
"""`kernel(lower, *elements)`"""


def _dtype(given: Any) -> Any:
    """A single number is taken to be Python's, which adapts to an array's type."""
    plain = number_type(given.dtype if isinstance(given, types.Array) else given)
    weak = {} if isinstance(given, types.Array) else {types.int64: int, types.float64: float}
    return weak.get(plain) or as_dtype(plain)


def ufunc_route(ufunc: np.ufunc, inputs: Sequence[Any], out: Any = None) -> Route | None:
    """With `out`, the last operand is that array."""
    dimensions = max(getattr(given, "ndim", 0) for given in inputs)
    try:
        *taken, made = ufunc.resolve_dtypes((*map(_dtype, inputs), None))
    except TypeError as error:
        return refusal(types.float64, f"numpy refuses this: {error}")
    if made.kind == "f" and made != np.float64:
        return refusal(types.float64, f"numpy would work this out as {made}. Convert it with float() or astype(float).")
    kernel = _own_kernel(ufunc, [from_dtype(dtype) for dtype in taken], single=dimensions == 0)
    loop = None if kernel else loop_number(ufunc, taken, made)
    if (kernel is None and loop is None) or (out is not None and dimensions > out.ndim):
        return None
    element = from_dtype(made)
    if out is not None and not (out.mutable and np.can_cast(made, as_dtype(out.dtype), "same_kind")):
        reason = f"holds {out.dtype}, and cannot take {made}" if out.mutable else "is read-only"
        return refusal(out, f"this array {reason}. Make a new one instead of changing it in place.")

    def emit(lower: Any, *operands: Operand) -> Any:
        sources, target = operands[: len(inputs)], operands[-1] if out is not None else None
        if kernel:
            return _apply(lower, kernel, sources, element, target)
        result = _call_loop(lower, ufunc, loop, sources, [from_dtype(dtype) for dtype in taken], element)
        if target is None:
            return result.value
        assign(lower, target, result)
        lower.decref(result.type, result.value)
        lower.incref(*target[:2])
        return target.value

    return Route(out if out is not None else _made_type(element, dimensions), emit)


def _made_type(element: Any, dimensions: int) -> Any:
    return types.Array(element, dimensions, "C") if dimensions else element


def _own_kernel(ufunc: np.ufunc, taken: Sequence[Any], single: bool) -> Kernel | None:
    op, kind = _OPERATORS.get(ufunc), taken[0]
    if ufunc in _EXACT_IN_NUMBA and kind == types.float64 and single:

        def exact(lower: Any, *elements: Operand) -> Any:
            signature = lower.context.typing_context.resolve_function_type(ufunc, tuple(taken), {})
            values = [scalars.as_float(lower, element) for element in elements]
            return lower.context.get_function(ufunc, signature)(lower.builder, values)

        return exact
    if ufunc is np.square and kind != types.boolean:
        multiply = _own_kernel(np.multiply, [kind, kind], single)
        return lambda lower, element: multiply and multiply(lower, element, element)
    if op is None or kind == types.boolean or (op is operator.pow and not is_whole(kind)):
        return None

    def kernel(lower: Any, *elements: Operand) -> Any:
        if not is_whole(kind):
            elements = tuple(Operand(types.float64, scalars.as_float(lower, element)) for element in elements)
        if op in scalars.COMPARISONS:
            return scalars.compare(lower, op, *elements)
        if len(elements) == 2:
            return (
                scalars.on_ints(lower, op, *elements, kind)
                if is_whole(kind)
                else scalars.on_floats(lower, op, *elements)
            )
        route: Any = scalars.unary(op, kind)
        return route.emit(lower, *elements)

    return kernel


class _Walk:
    """An operand, stretched to a shape."""

    def __init__(self, lower: Any, operand: Operand, dimensions: int) -> None:
        self.lower, self.operand = lower, operand
        builder = lower.builder
        self.is_array = isinstance(operand.type, types.Array)
        self.lengths: list[Any] = []
        strides: list[Any] = []
        if self.is_array:
            self.array = lower.context.make_array(operand.type)(lower.context, builder, operand.value)
            self.lengths, strides = (
                cgutils.unpack_tuple(builder, part) for part in (self.array.shape, self.array.strides)
            )
            if operand.type.layout == "C" and strides:  # known, so that the loop can be vectorised
                strides[-1] = WORD(as_dtype(operand.type.dtype).itemsize)
        single = [builder.icmp_signed("==", length, WORD(1)) for length in self.lengths]
        missing = dimensions - len(strides)
        self.strides = [WORD(0)] * missing + [
            builder.select(one, WORD(0), s) for one, s in zip(single, strides, strict=True)
        ]
        self.lengths = [WORD(1)] * missing + self.lengths

    def pointer(self, indexes: Sequence[Any]) -> Any:
        builder, at = self.lower.builder, self.lower.builder.bitcast(self.array.data, BYTES)
        for index, stride in zip(indexes, self.strides, strict=False):
            at = builder.gep(at, [builder.mul(index, stride)])
        return builder.bitcast(at, self.array.data.type)

    def load(self, indexes: Sequence[Any]) -> Operand:
        if not self.is_array:
            return self.operand
        lower, element = self.lower, self.operand.type.dtype
        loaded = mark_memory(lower.builder.load(self.pointer(indexes)))
        return Operand(element, lower.context.data_model_manager[element].from_data(lower.builder, loaded))

    def store(self, indexes: Sequence[Any], value: Any) -> None:
        model = self.lower.context.data_model_manager[self.operand.type.dtype]
        mark_memory(self.lower.builder.store(model.as_data(self.lower.builder, value), self.pointer(indexes)))


def _shape(lower: Any, walks: Sequence[_Walk], fixed: _Walk | None) -> list[Any]:
    builder, shape = lower.builder, []
    for axis, length in enumerate((fixed or walks[0]).lengths):
        for walk in walks if fixed is None else ():
            length = builder.select(builder.icmp_signed("==", length, WORD(1)), walk.lengths[axis], length)
        for walk in walks:
            differs = [builder.icmp_signed("!=", walk.lengths[axis], other) for other in (length, WORD(1))]
            fail_if(lower.context, builder, builder.and_(*differs), Fault, _SHAPES)
        shape.append(length)
    return shape


def _new_array(lower: Any, element: Any, shape: list[Any]) -> Operand:
    context, builder, size = lower.context, lower.builder, WORD(as_dtype(element).itemsize)
    for length in shape:
        size = scalars.on_ints(
            lower, operator.mul, Operand(types.int64, size), Operand(types.int64, length), types.int64
        )
    meminfo, made = context.nrt.meminfo_alloc(builder, size), types.Array(element, len(shape), "C")
    return Operand(made, array_over(context, builder, made, context.nrt.meminfo_data(builder, meminfo), shape, meminfo))


def _apply(lower: Any, kernel: Kernel, sources: Sequence[Operand], element: Any, target: Operand | None) -> Any:
    """Gives a new reference to `target`, to a new array, or to a single number."""
    dimensions = max(getattr(operand.type, "ndim", 0) for operand in (*sources, *filter(None, [target])))
    if dimensions == 0 and target is None:
        return kernel(lower, *(_Walk(lower, source, 0).load([]) for source in sources))
    with _apart_from(lower, target, sources) as safe:
        walks = [_Walk(lower, source, dimensions) for source in safe]
        shape = _shape(lower, walks, target and _Walk(lower, target, dimensions))
        if target:
            lower.incref(target.type, target.value)
        target = target or _new_array(lower, element, shape)
        into = _Walk(lower, target, dimensions)
        with cgutils.loop_nest(lower.builder, shape, WORD) as indexes:
            value = kernel(lower, *(walk.load(indexes) for walk in walks))
            into.store(indexes, scalars.stored(lower, Operand(element, value), target.type.dtype))
    return target.value


@contextmanager
def _apart_from(lower: Any, target: Operand | None, sources: Sequence[Operand]) -> Iterator[Sequence[Operand]]:
    """The sources, with a copy in place of each that the loop would overwrite before reading it."""
    context, builder, safe, copies = lower.context, lower.builder, [], []
    for source in sources:
        if target is None or not isinstance(source.type, types.Array) or source.value is target.value:
            safe.append(source)
            continue
        kind = types.Array(
            source.type.dtype, source.type.ndim, "C" if source.type.layout == "C" else "A", readonly=True
        )
        slot = cgutils.alloca_once_value(builder, source.value)
        with builder.if_else(_clash(lower, source, target), likely=False) as (clashing, apart):
            with clashing:
                builder.store(as_type(lower, source, source.type.dtype), slot)
            with apart:
                lower.incref(source.type, source.value)
        copies.append(Operand(kind, builder.load(slot)))
        safe.append(copies[-1])
    yield safe
    for copy in copies:
        context.nrt.decref(builder, copy.type, copy.value)


def _clash(lower: Any, source: Operand, target: Operand) -> Any:
    """Whether two arrays overlap otherwise than element for element."""
    context, builder, extents = lower.context, lower.builder, []
    walks = [_Walk(lower, operand, target.type.ndim) for operand in (source, target)]
    for walk in walks:
        layout = [cgutils.unpack_tuple(builder, part) for part in (walk.array.shape, walk.array.strides)]
        extents += arrayobj.get_array_memory_extents(
            context, builder, walk.operand.type, walk.array, *layout, walk.array.data
        )
    differs = builder.icmp_unsigned("!=", *(builder.ptrtoint(walk.array.data, WORD) for walk in walks))
    for pair in zip(walks[0].strides, walks[1].strides, strict=True):
        differs = builder.or_(differs, builder.icmp_signed("!=", *pair))
    return builder.and_(differs, arrayobj.extents_may_overlap(context, builder, *extents))


def as_type(lower: Any, source: Operand, element: Any) -> Any:
    """A copy with elements of another type."""
    return _apply(lower, lambda lower, one: scalars.converted(lower, one, element), [source], element, None)


def assign(lower: Any, target: Operand, source: Operand) -> None:
    """`target[...] = source`"""
    if isinstance(source.type, types.Array):
        element = source.type.dtype
    else:  # it must fit even if the target is empty
        element = target.type.dtype
        source = Operand(element, scalars.stored(lower, source, element))
    lower.decref(target.type, _apply(lower, lambda lower, one: one.value, [source], element, target))


def _call_loop(
    lower: Any, ufunc: np.ufunc, number: Any, sources: Sequence[Operand], taken: Any, element: Any
) -> Operand:
    context, builder = lower.context, lower.builder
    dimensions = max(getattr(source.type, "ndim", 0) for source in sources)
    arrays = [_as_array(lower, source, kind) for source, kind in zip(sources, taken, strict=True)]
    walks = [_Walk(lower, array, max(dimensions, 1)) for array in arrays]
    shape = _shape(lower, walks, None)
    made = _new_array(lower, element, shape) if dimensions else _on_stack(lower, element)
    walks.append(_Walk(lower, made, len(shape)))
    name = symbol_of(ufunc)
    tables = builder.module.globals.get(name) or cgutils.add_global_variable(builder.module, BYTES.as_pointer(), name)
    function, data = (
        builder.load(builder.gep(builder.load(builder.gep(tables, [WORD(i)])), [WORD(number)])) for i in (0, 1)
    )

    def listed(values: list[Any]) -> Any:
        return builder.bitcast(cgutils.alloca_once_value(builder, cgutils.pack_array(builder, values)), BYTES)

    with cgutils.loop_nest(builder, shape[:-1], WORD) as indexes:
        starts = listed([builder.bitcast(walk.pointer(indexes), BYTES) for walk in walks])
        steps = listed([walk.strides[-1] for walk in walks])
        builder.call(builder.bitcast(function, _LOOP.as_pointer()), [starts, listed(shape[-1:]), steps, data])
    for array in arrays:
        context.nrt.decref(builder, array.type, array.value)
    return made if dimensions else walks[-1].load([])


def _on_stack(lower: Any, element: Any) -> Operand:
    """An array of one element. It has room to spare, since numpy takes another path for arrays that touch."""
    kind, room = types.Array(element, 1, "C"), cgutils.alloca_once(lower.builder, WORD, size=10)
    return Operand(kind, array_over(lower.context, lower.builder, kind, room, [WORD(1)]))


def _as_array(lower: Any, source: Operand, element: Any) -> Operand:
    if getattr(source.type, "ndim", 0) == 0:
        array = _on_stack(lower, element)
        _Walk(lower, array, 1).store([], scalars.converted(lower, _Walk(lower, source, 0).load([]), element))
        return array
    if source.type.dtype == element:
        lower.incref(source.type, source.value)
        return source
    return Operand(types.Array(element, source.type.ndim, "C"), as_type(lower, source, element))
