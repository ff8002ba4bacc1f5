"""`views.vec` as a numba type, and its instructions. LLVM splits a vector over the machine's registers."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.datamodel import models
from numba.core.typing import templates
from numba.extending import register_model, typeof_impl
from numba.np.numpy_support import from_dtype

from ...views import vec

_WORD, _LANE_NUMBER = ir.IntType(64), ir.IntType(32)
_SINGLES, _PLACES = types.float32[::1], types.uint32[::1]
_MOST_ON_STACK = 4096  # float32s


class VecType(types.Type):
    def __init__(self, element: Any, lanes: int) -> None:
        self.element, self.lanes = element, lanes
        super().__init__(f"Vec({element}, {lanes})")


@typeof_impl.register(vec.Vec)
def _type_of(value: vec.Vec, context: Any) -> VecType:
    return VecType(from_dtype(value.values.dtype), len(value))


@register_model(VecType)
class _VecModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VecType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager[kind.element].get_value_type(), kind.lanes))


@imputils.lower_constant(VecType)
def _constant(context: Any, builder: Any, kind: VecType, value: vec.Vec) -> Any:
    return context.get_value_type(kind)(value.values.tolist())


def _check(context: Any, builder: Any, at: Any, count: Any, length: Any) -> None:
    outside = builder.or_(
        builder.icmp_signed("<", at, _WORD(0)), builder.icmp_signed(">", at, builder.sub(length, count))
    )
    with builder.if_then(outside, likely=False):
        context.call_conv.return_user_exc(builder, IndexError, (vec.OUTSIDE,))


class _Emitter:
    """The steps that the operations share, for one type of vector."""

    def __init__(self, context: Any, builder: Any, kind: VecType) -> None:
        self.context, self.builder, self.lanes = context, builder, kind.lanes
        self.element = context.get_value_type(kind.element)

    def rounded(self, value: Any, element: Any) -> Any:
        """A float or a vector, with another type of element."""
        wanted = ir.VectorType(element, self.lanes) if isinstance(value.type, ir.VectorType) else element
        convert = self.builder.fpext if element == ir.DoubleType() else self.builder.fptrunc
        return value if value.type == wanted else convert(value, wanted)

    def spread(self, value: Any) -> Any:
        """A vector as it is, and a float in every lane."""
        if isinstance(value.type, ir.VectorType):
            return value
        first = ir.VectorType(self.element, self.lanes)(None)
        first = self.builder.insert_element(first, self.rounded(value, self.element), _WORD(0))
        return self.picked(first, [0] * self.lanes)

    def picked(self, vector: Any, lanes: Any) -> Any:
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(_LANE_NUMBER, len(lanes))(list(lanes)))

    def check(self, at: Any, count: Any, length: Any) -> None:
        _check(self.context, self.builder, at, count, length)

    def vectors_in(self, array: Any, at: Any, count: Any) -> Any:
        """A pointer to the first of `count` vectors, all within the array."""
        self.check(at, self.builder.mul(count, _WORD(self.lanes)), array.nitems)
        vector = ir.VectorType(array.data.type.pointee, self.lanes)
        return self.builder.bitcast(self.builder.gep(array.data, [at]), vector.as_pointer())

    def read(self, pointer: Any) -> Any:
        return self.rounded(self.builder.load(pointer, align=4), self.element)


def _accepted(role: str, given: Any, kind: VecType) -> Any:
    """The type that an argument is converted to, or None if it cannot serve."""
    if role == "places":
        return given if given in (_PLACES, types.none) else None
    if isinstance(given, types.Array):
        unbroken = given.layout == "C"
        serves = {"floats": True, "array": unbroken, "target": unbroken and given.mutable}.get(role)
        return given if serves and given.ndim == 1 and isinstance(given.dtype, types.Float) else None
    if isinstance(given, VecType):
        return given if given == kind and role in ("vec", "operand") else None
    if role == "int":
        return types.int64 if isinstance(given, types.Integer) else None
    return types.float64 if role in ("float", "operand") and isinstance(given, types.Integer | types.Float) else None


def _operation(function: Any, parameters: str, result: Any = None) -> Callable[[Any], Any]:
    """Teach numba a function that takes a vector, and gives another unless `result` says otherwise."""
    roles = parameters.split()

    class Template(templates.AbstractTemplate):
        def generic(self, args: Any, kws: Any) -> Any:
            kind = next((given for given in args if isinstance(given, VecType)), None)
            if kind is None or kws or len(args) != len(roles):
                return None
            accepted = [_accepted(role, given, kind) for role, given in zip(roles, args, strict=True)]
            return None if None in accepted else (result or kind)(*accepted)

    def register(emit: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind = next(given for given in signature.args if isinstance(given, VecType))
            values = [
                context.make_array(given)(context, builder, value) if isinstance(given, types.Array) else value
                for given, value in zip(signature.args, values, strict=True)
            ]
            return emit(_Emitter(context, builder, kind), *values)

        templates.infer_global(function)(Template)
        imputils.lower_builtin(function, VecType, *[types.Any] * (len(roles) - 1))(lower)
        if roles[0] == "operand":
            imputils.lower_builtin(function, types.Float, VecType)(lower)
        return emit

    return register


def _arithmetic(instruction: str) -> Any:
    return lambda emitter, a, b: getattr(emitter.builder, instruction)(emitter.spread(a), emitter.spread(b))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in getattr(operator, _name), getattr(operator, f"i{_name}"):
        _operation(_function, "operand operand")(_arithmetic(_instruction))


def _limiting(comparison: str) -> Any:
    def emit(emitter: _Emitter, vector: Any, limit: Any) -> Any:
        limit = emitter.spread(limit)
        return emitter.builder.select(emitter.builder.fcmp_ordered(comparison, limit, vector), limit, vector)

    return emit


_operation(vec.at_most, "vec operand")(_limiting("<"))
_operation(vec.at_least, "vec operand")(_limiting(">"))


@_operation(len, "vec", types.int64)
def _len(emitter: _Emitter, vector: Any) -> Any:
    return _WORD(emitter.lanes)


@_operation(vec.load, "vec array int")
def _load(emitter: _Emitter, like: Any, array: Any, at: Any) -> Any:
    return emitter.read(emitter.vectors_in(array, at, _WORD(1)))


@_operation(vec.store, "vec target int", types.none)
def _store(emitter: _Emitter, vector: Any, array: Any, at: Any) -> Any:
    pointer = emitter.vectors_in(array, at, _WORD(1))
    emitter.builder.store(emitter.rounded(vector, array.data.type.pointee), pointer, align=4)
    return emitter.context.get_dummy_value()


@_operation(vec.lane, "vec int", types.float64)
def _lane(emitter: _Emitter, vector: Any, number: Any) -> Any:
    emitter.check(number, _WORD(1), _WORD(emitter.lanes))
    return emitter.rounded(emitter.builder.extract_element(vector, number), ir.DoubleType())


@_operation(vec.with_lane, "vec int float")
def _with_lane(emitter: _Emitter, vector: Any, number: Any, value: Any) -> Any:
    emitter.check(number, _WORD(1), _WORD(emitter.lanes))
    return emitter.builder.insert_element(vector, emitter.rounded(value, emitter.element), number)


@_operation(vec.add_up, "vec", types.float64)
def _add_up(emitter: _Emitter, vector: Any) -> Any:
    while half := vector.type.count // 2:
        vector = emitter.builder.fadd(*(emitter.picked(vector, range(first, first + half)) for first in (0, half)))
    return emitter.rounded(emitter.builder.extract_element(vector, _WORD(0)), ir.DoubleType())


@_operation(vec.add_products, "vec array int floats places")
def _add_products(emitter: _Emitter, start: Any, rows: Any, at: Any, factors: Any, chosen: Any) -> Any:
    builder, all_of_them = emitter.builder, isinstance(chosen, ir.Value)  # as None is
    first, total = emitter.vectors_in(rows, at, factors.nitems), cgutils.alloca_once_value(builder, start)
    with cgutils.for_range(builder, (factors if all_of_them else chosen).nitems) as loop:
        index = loop.index
        if not all_of_them:
            index = builder.zext(builder.load(builder.gep(chosen.data, [index])), _WORD)
            emitter.check(index, _WORD(1), factors.nitems)
        offset = builder.mul(index, builder.extract_value(factors.strides, 0))
        place = builder.gep(builder.bitcast(factors.data, cgutils.voidptr_t), [offset])
        factor = emitter.spread(builder.load(builder.bitcast(place, factors.data.type)))
        product = builder.fmul(emitter.read(builder.gep(first, [index])), factor)
        builder.store(builder.fadd(builder.load(total), product), total)
        body = builder.block
    _keep_rolled(body.terminator)
    return builder.load(total)


def _keep_rolled(latch: Any) -> None:
    """Unless its length is a constant. Copies of a loop's body would only slow compiling, and short loops."""
    module = latch.module
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))  # not shared, as `add_metadata` would make it
    loop.operands = loop, module.add_metadata(["llvm.loop.unroll.runtime.disable"])
    latch.set_metadata("llvm.loop", loop)


# Arrays for vectors to work in


def _of_arrays(function: Any, result: Callable[..., Any]) -> Callable[[Any], Any]:
    """Teach numba a function of arrays and ints. `result` gives its type from theirs, or None to refuse them.

    The emitter gives nothing, or an array's data, length and memory.
    """

    class Template(templates.AbstractTemplate):
        prefer_literal = function is vec.scratch

        def generic(self, args: Any, kws: Any) -> Any:
            kind = None if kws or len(args) != function.__code__.co_argcount else result(*args)
            words = [types.int64 if isinstance(a, types.Integer) and not self.prefer_literal else a for a in args]
            return None if kind is None else kind(*words)

    def register(emit: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            values = [
                context.make_array(given)(context, builder, value)
                if isinstance(given, types.Array)
                else getattr(given, "literal_value", value)
                for given, value in zip(signature.args, values, strict=True)
            ]
            if not (made := emit(context, builder, *values)):
                return context.get_dummy_value()
            (data, length, memory), kind = made, signature.return_type
            array, size = context.make_array(kind)(context, builder), _WORD(kind.dtype.bitwidth // 8)
            data = builder.bitcast(data, array.data.type)
            context.populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=memory)
            return array._getvalue()

        templates.infer_global(function)(Template)
        imputils.lower_builtin(function, types.VarArg(types.Any))(lower)
        return emit

    return register


def _is_floats(given: Any) -> bool:
    return isinstance(given, types.Array) and _accepted("array", given, None) is not None  # type: ignore[arg-type]


def _are_ints(*given: Any) -> bool:
    return all(isinstance(one, types.Integer) for one in given)


def _shared(context: Any, builder: Any, array: Any) -> Any:
    """Another reference to its memory."""
    context.nrt.incref(builder, types.MemInfoPointer(types.voidptr), array.meminfo)
    return array.meminfo


@_of_arrays(vec.scratch, lambda length: _SINGLES if isinstance(length, types.IntegerLiteral) else None)
def _scratch(context: Any, builder: Any, length: int) -> Any:
    if length > _MOST_ON_STACK:
        memory = context.nrt.meminfo_alloc(builder, _WORD(4 * length))
        return context.nrt.meminfo_data(builder, memory), _WORD(length), memory
    with builder.goto_entry_block():
        data = builder.alloca(ir.ArrayType(ir.FloatType(), length))
    data.align = 64
    return data, _WORD(length), None


@_of_arrays(
    vec.span,
    lambda array, *ints: array if _is_floats(array) and _are_ints(*ints) else None,
)
def _span(context: Any, builder: Any, array: Any, at: Any, length: Any) -> Any:
    _check(context, builder, length, _WORD(0), array.nitems)
    _check(context, builder, at, length, array.nitems)
    return builder.gep(array.data, [at]), length, _shared(context, builder, array)


@_of_arrays(vec.fetch_ahead, lambda array, at: types.none if _is_floats(array) and _are_ints(at) else None)
def _fetch_ahead(context: Any, builder: Any, array: Any, at: Any) -> None:
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[_LANE_NUMBER] * 3])
    place = builder.bitcast(builder.gep(array.data, [at]), cgutils.voidptr_t)
    options = map(_LANE_NUMBER, (0, 3, 1))  # for reading, keep it close, data
    builder.call(cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0"), [place, *options])


@_of_arrays(vec.nonzero, lambda values, room: _PLACES if _is_floats(values) and room == _SINGLES else None)
def _nonzero(context: Any, builder: Any, values: Any, room: Any) -> Any:
    """It marks 64 at a time in a word, and then lists the marks."""
    _check(context, builder, _WORD(0), values.nitems, room.nitems)
    places, count = builder.bitcast(room.data, _LANE_NUMBER.as_pointer()), cgutils.alloca_once_value(builder, _WORD(0))

    def marks(pointer: Any, kind: Any) -> Any:
        floats = builder.load(builder.bitcast(pointer, kind.as_pointer()), align=4)
        return builder.fcmp_unordered("!=", floats, kind(None))

    def note(word: Any, first: Any) -> None:
        start, left = builder.load(count), cgutils.alloca_once_value(builder, word)
        builder.store(builder.add(start, builder.ctpop(word)), count)
        with cgutils.for_range(builder, builder.load(count), start) as loop:
            word = builder.load(left)
            place = builder.add(first, builder.cttz(word, cgutils.true_bit))
            builder.store(builder.trunc(place, _LANE_NUMBER), builder.gep(places, [loop.index]))
            builder.store(builder.and_(word, builder.sub(word, _WORD(1))), left)
            body = builder.block
        _keep_rolled(body.terminator)

    element, whole = values.data.type.pointee, builder.and_(values.nitems, _WORD(-64))
    with cgutils.for_range_slice(builder, _WORD(0), whole, _WORD(64)) as (first, _):
        note(builder.bitcast(marks(builder.gep(values.data, [first]), ir.VectorType(element, 64)), _WORD), first)
    last = cgutils.alloca_once_value(builder, _WORD(0))
    with cgutils.for_range(builder, builder.sub(values.nitems, whole)) as loop:
        mark = builder.zext(marks(builder.gep(values.data, [builder.add(whole, loop.index)]), element), _WORD)
        builder.store(builder.or_(builder.load(last), builder.shl(mark, loop.index)), last)
    note(builder.load(last), whole)
    return places, builder.load(count), _shared(context, builder, room)
