"""Operations on single numbers: Python's value, or an error."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype, from_dtype

from ....views.faults import DOES_NOT_FIT, FLOAT_IN_INT_ARRAY, OVERFLOW, Fault
from ...standins import numbers
from ..arithmetic import fail_if
from ..primitives import WORD
from .operands import Operand, Origin, Route, is_whole, number_type, problem

REAL = ir.DoubleType()
COMPARISONS = {
    operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">=", operator.eq: "==", operator.ne: "!=",
}  # fmt: skip
_OVERFLOWING = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_BITWISE = {operator.and_: "and_", operator.or_: "or_", operator.xor: "xor"}
_ON_FLOATS = (*_OVERFLOWING, operator.truediv, operator.floordiv, operator.mod, operator.pow)
BINARY = (*COMPARISONS, *_BITWISE, *_ON_FLOATS, operator.lshift, operator.rshift)
UNARY = (operator.neg, operator.pos, operator.invert, abs)
_NUMPY_BOOLS = "a truth value from an array is numpy's, which does not count as 0 or 1. Put int() around it."
_NOT_WHOLE = "this is NaN, infinite or past 64 bits, so it cannot become an int."
_NOT_EXACT = "this int must become a float here, and is too large to do so exactly. Use float(), or keep to ints."
_DOMAIN = "math.{}() was given a value outside its domain, or its result is too large. Check the value first."


def as_int(lower: Any, operand: Operand) -> Any:
    return lower.context.cast(lower.builder, operand.value, operand.type, types.int64)


def as_float(lower: Any, operand: Operand) -> Any:
    if is_whole(operand.type):
        return lower.builder.sitofp(as_int(lower, operand), REAL)
    return lower.context.cast(lower.builder, operand.value, operand.type, types.float64)


def _intrinsic(lower: Any, name: str, value: Any) -> Any:
    return lower.builder.call(lower.module.declare_intrinsic(f"llvm.{name}", [REAL]), [value])


def _fail(lower: Any, condition: Any, message: str) -> None:
    fail_if(lower.context, lower.builder, condition, Fault, message)


def _is_large(builder: Any, whole: Any) -> Any:
    """Whether a float might not hold it."""
    return builder.icmp_unsigned(">", builder.add(whole, WORD(2**53)), WORD(2**54))


def narrowed(lower: Any, whole: Any, wanted: Any) -> Any:
    if wanted.bitwidth == 64 and wanted.signed:
        return whole
    builder, bounds = lower.builder, np.iinfo(as_dtype(wanted))
    span = min(bounds.max, 2**63 - 1) - bounds.min
    _fail(
        lower, builder.icmp_unsigned(">", builder.sub(whole, WORD(bounds.min)), WORD(span)), DOES_NOT_FIT.format(wanted)
    )
    return lower.context.cast(builder, whole, types.int64, wanted)


def truncated(lower: Any, real: Any) -> Any:
    builder = lower.builder
    above = builder.fcmp_ordered(">=", real, REAL(-(2.0**63)))
    _fail(lower, builder.not_(builder.and_(above, builder.fcmp_ordered("<", real, REAL(2.0**63)))), _NOT_WHOLE)
    return builder.fptosi(real, WORD)


def converted(lower: Any, operand: Operand, wanted: Any) -> Any:
    """As `astype` or `np.int8(...)` does it, but an int that does not fit is an error."""
    if isinstance(wanted, types.Integer):
        whole = as_int(lower, operand) if is_whole(operand.type) else truncated(lower, as_float(lower, operand))
        return narrowed(lower, whole, wanted)
    if isinstance(operand.type, types.IntEnumMember):
        operand = Operand(types.int64, as_int(lower, operand))
    return lower.context.cast(lower.builder, operand.value, operand.type, wanted)


def stored(lower: Any, operand: Operand, wanted: Any) -> Any:
    """For an element of an array."""
    if isinstance(wanted, types.Integer) and not is_whole(operand.type):
        raise problem(FLOAT_IN_INT_ARRAY)
    return converted(lower, operand, wanted)


def check_exact(lower: Any, operand: Operand, wanted: Any) -> None:
    """Before an int becomes a float only because it shares a name or a list with one."""
    wanted = wanted.type if isinstance(wanted, types.Optional) else wanted
    if isinstance(wanted, types.BaseTuple) and isinstance(operand.type, types.BaseTuple) and operand.type != wanted:
        for place, (given, part) in enumerate(zip(operand.type, wanted, strict=False)):
            check_exact(lower, Operand(given, lower.builder.extract_value(operand.value, place)), part)
    if isinstance(wanted, types.Float) and number_type(operand.type) == types.int64:
        _fail(lower, _is_large(lower.builder, as_int(lower, operand)), _NOT_EXACT)


def _unless(lower: Any, unusual: Any, usual: Any, otherwise: Callable[[], Any]) -> Any:
    builder = lower.builder
    result = cgutils.alloca_once_value(builder, usual)
    with builder.if_then(unusual, likely=False):
        builder.store(otherwise(), result)
    return builder.load(result)


def whole_type(*given: Any) -> Any:
    """A narrow int stays narrow beside one of Python's, as in numpy."""
    narrow = [as_dtype(number_type(one)) for one in given if number_type(one) not in (types.int64, types.boolean)]
    return from_dtype(np.result_type(*narrow)) if narrow else types.int64


def binary(op: Any, left: Any, right: Any) -> Route | None:
    whole = is_whole(left) and is_whole(right)
    if op in COMPARISONS:
        return Route(types.boolean, lambda lower, a, b: compare(lower, op, a, b))
    if op is operator.truediv and whole:
        return Route(types.float64, _divide_ints)
    if not whole:
        return Route(types.float64, lambda lower, a, b: on_floats(lower, op, a, b)) if op in _ON_FLOATS else None
    if op is operator.pow and getattr(right, "literal_value", 0) < 0:
        return Route(types.float64, _inverse_power)
    on_bools = number_type(left) == number_type(right) == types.boolean
    if on_bools and op in _BITWISE:
        return Route(types.boolean, lambda lower, a, b: getattr(lower.builder, _BITWISE[op])(*map(lower.truth, (a, b))))
    result = whole_type(left, right)

    def emit(lower: Any, a: Operand, b: Operand) -> Any:
        if on_bools and op is not operator.mul and lower.may_be_numpys(a, b):
            raise problem(_NUMPY_BOOLS)
        return on_ints(lower, op, a, b, result)

    return Route(result, emit)


def compare(lower: Any, op: Any, a: Operand, b: Operand) -> Any:
    builder, sign = lower.builder, COMPARISONS[op]
    if is_whole(a.type) and is_whole(b.type):
        return builder.icmp_signed(sign, as_int(lower, a), as_int(lower, b))
    x, y = as_float(lower, a), as_float(lower, b)
    rounded = (builder.fcmp_unordered if op is operator.ne else builder.fcmp_ordered)(sign, x, y)
    whole = next((one for one in (a, b) if number_type(one.type) == types.int64), None)
    if whole is None:
        return rounded

    def exactly() -> Any:
        """They are equal as floats, so the float is whole, and at most 2**63."""
        real, value = y if whole is a else x, as_int(lower, whole)
        past = builder.fcmp_ordered(">=", real, REAL(2.0**63))
        pair = builder.select(past, WORD(0), value), builder.select(past, WORD(1), builder.fptosi(real, WORD))
        return builder.icmp_signed(sign, *(pair if whole is a else pair[::-1]))

    doubtful = builder.and_(_is_large(builder, as_int(lower, whole)), builder.fcmp_ordered("==", x, y))
    return _unless(lower, doubtful, rounded, exactly)


def _divide_ints(lower: Any, a: Operand, b: Operand) -> Any:
    builder = lower.builder
    large = builder.or_(*(_is_large(builder, as_int(lower, one)) for one in (a, b)))
    usual = on_floats(lower, operator.truediv, a, b)
    wide = [Operand(types.int64, as_int(lower, one)) for one in (a, b)]
    return _unless(lower, large, usual, lambda: lower.run(numbers.divide_large, *wide))


def _inverse_power(lower: Any, a: Operand, b: Operand) -> Any:
    if lower.may_be_numpys(a):
        raise problem("numpy refuses an array's int to a negative power. Put float() around it.")
    return on_floats(lower, operator.pow, a, b)


def _numbas(lower: Any, op: Any, kind: Any, *values: Any) -> Any:
    return lower.context.get_function(op, kind(*[kind] * len(values)))(lower.builder, values)


def on_floats(lower: Any, op: Any, a: Operand, b: Operand) -> Any:
    x, y = as_float(lower, a), as_float(lower, b)
    if op is operator.pow:
        return lower.run(numbers.float_power, Operand(types.float64, x), Operand(types.float64, y))
    if op is operator.mod:
        return lower.remainder(lambda builder, values: _numbas(lower, op, types.float64, *values), x, y)
    return _numbas(lower, op, types.float64, x, y)


def on_ints(lower: Any, op: Any, a: Operand, b: Operand, result: Any) -> Any:
    builder, x, y = lower.builder, as_int(lower, a), as_int(lower, b)
    narrowed(lower, x, result), narrowed(lower, y, result)
    if op in _OVERFLOWING:
        both = getattr(builder, f"{_OVERFLOWING[op]}_with_overflow")(x, y)
        _fail(lower, builder.extract_value(both, 1), OVERFLOW)
        value = builder.extract_value(both, 0)
    elif op in _BITWISE:
        value = getattr(builder, _BITWISE[op])(x, y)
    elif op is operator.pow:
        value = lower.run(numbers.int_power, Operand(types.int64, x), Operand(types.int64, y))
    elif op in (operator.lshift, operator.rshift):
        value = _shift(lower, op, x, y)
    else:
        if op is operator.floordiv:
            past = builder.and_(builder.icmp_signed("==", x, WORD(-(2**63))), builder.icmp_signed("==", y, WORD(-1)))
            _fail(lower, past, OVERFLOW)
        value = _numbas(lower, op, types.int64, x, y)
    return narrowed(lower, value, result)


def _shift(lower: Any, op: Any, x: Any, count: Any) -> Any:
    builder = lower.builder
    _fail(lower, builder.icmp_signed("<", count, WORD(0)), "a shift's count cannot be negative.")
    beyond = builder.icmp_signed(">", count, WORD(63))
    count = builder.select(beyond, WORD(63), count)
    if op is operator.rshift:
        return builder.ashr(x, count)
    value = builder.select(beyond, WORD(0), builder.shl(x, count))
    _fail(lower, builder.icmp_signed("!=", builder.ashr(value, count), x), OVERFLOW)
    return value


def unary(op: Any, given: Any) -> Route | None:
    if not is_whole(given):
        signs = {
            operator.neg: lambda lower, x: lower.builder.fneg(x),
            abs: lambda lower, x: _intrinsic(lower, "fabs", x),
        }
        apply = signs.get(op, lambda lower, x: x)
        return (
            None if op is operator.invert else Route(types.float64, lambda lower, a: apply(lower, as_float(lower, a)))
        )
    result, is_bool = whole_type(given), number_type(given) == types.boolean

    def emit(lower: Any, a: Operand) -> Any:
        if is_bool and op is operator.invert:
            raise problem("`~` turns True into -2. Use `not`.")
        if is_bool and op is not abs and lower.may_be_numpys(a):
            raise problem(_NUMPY_BOOLS)
        builder, x = lower.builder, as_int(lower, a)
        if op is operator.invert:
            return builder.not_(lower.context.cast(builder, x, types.int64, result))
        if op is not operator.pos:
            _fail(lower, builder.icmp_signed("==", x, WORD(-(2**63))), OVERFLOW)
            negated = builder.neg(x)
            x = negated if op is operator.neg else builder.select(builder.icmp_signed("<", x, WORD(0)), negated, x)
        return narrowed(lower, x, result)

    return Route(result, emit)


def to_int(rounding: str | None) -> Route:
    """`int`, `round`, and `math`'s `floor`, `ceil` and `trunc`."""

    def emit(lower: Any, a: Operand) -> Any:
        if is_whole(a.type):
            return as_int(lower, a)
        return truncated(lower, _intrinsic(lower, rounding, as_float(lower, a)) if rounding else as_float(lower, a))

    return Route(types.int64, emit)


def truth(lower: Any, a: Operand) -> Any:
    return compare(lower, operator.ne, a, Operand(types.boolean, cgutils.false_bit))


def extreme(op: Any, result: Any) -> Route:
    """`min` or `max` of several numbers. The first wins a tie."""

    def emit(lower: Any, *operands: Operand) -> Any:
        for operand in operands:
            check_exact(lower, operand, result)
        widen = as_float if result == types.float64 else lambda lower, operand: lower.cast(operand, result)
        best, *rest = (Operand(result, widen(lower, operand)) for operand in operands)
        for other in rest:
            best = best._replace(value=lower.builder.select(compare(lower, op, other, best), other.value, best.value))
        return best.value

    return Route(result, emit)


def from_libm(function: Any) -> Route:
    """As in CPython, a NaN from numbers and an infinity from finite ones are errors."""

    def emit(lower: Any, *operands: Operand) -> Any:
        builder, values = lower.builder, [as_float(lower, operand) for operand in operands]
        message = _DOMAIN.format(function.__name__)
        if function is math.sqrt:
            _fail(lower, builder.fcmp_ordered("<", values[0], REAL(0)), message)
            return _intrinsic(lower, "sqrt", values[0])
        result = _numbas(lower, function, types.float64, *values)

        def is_finite(value: Any) -> Any:
            return builder.fcmp_ordered("<", _intrinsic(lower, "fabs", value), REAL(math.inf))

        with builder.if_then(builder.not_(is_finite(result)), likely=False):
            from_numbers = builder.fcmp_ordered("ord", values[0], values[-1])
            from_finite = builder.and_(is_finite(values[0]), is_finite(values[-1]))
            is_nan = builder.fcmp_unordered("uno", result, result)
            _fail(lower, builder.select(is_nan, from_numbers, from_finite), message)
        return result

    return Route(types.float64, emit)


def rounded_to_digits(lower: Any, real: Operand, digits: Operand) -> Any:
    origin = real.origin if lower.may_be_numpys(real) else Origin.PYTHON
    way = {Origin.PYTHON: numbers.round_as_python, Origin.NUMPY: numbers.round_as_numpy}.get(
        origin, numbers.round_as_both
    )
    return lower.run(way, Operand(types.float64, as_float(lower, real)), Operand(types.int64, as_int(lower, digits)))
