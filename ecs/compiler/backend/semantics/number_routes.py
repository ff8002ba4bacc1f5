"""Routes for operators, built-ins and `math` on single numbers."""

import math
import operator

from numba import types

from ...standins import numbers
from ..current import session
from . import scalars
from .interpreter import through_python
from .operands import Route, is_whole, number_type
from .operations import Operation, element_type, stand_in

_TO_INT = {int: None, math.trunc: None, math.floor: "floor", math.ceil: "ceil", round: "rint"}
_FROM_LIBM = {
    math.sqrt, math.exp, math.expm1, math.log, math.log2, math.log10, math.log1p, math.erf, math.erfc,
    math.sin, math.cos, math.tan, math.asin, math.acos, math.atan,
    math.sinh, math.cosh, math.tanh, math.asinh, math.acosh, math.atanh,
}  # fmt: skip


def on_numbers(operation: Operation) -> Route | None:
    function, given = operator.pow if operation.key is pow else operation.function, operation.plain
    if not given or operation.keywords or not all(map(number_type, given)):
        return None
    if len(given) == 1:
        return _of_one(function, *given)
    if function in scalars.BINARY and len(given) == 2:
        return scalars.binary(function, *given)
    if function in (min, max):
        result = session().typing.unify_types(*map(number_type, given))
        return scalars.extreme(operator.lt if function is min else operator.gt, result)
    if function is math.atan2:
        return scalars.from_libm(function)
    if function is round and is_whole(given[0]):
        return through_python(round, types.int64)
    if function is round and is_whole(given[1]):
        return Route(types.float64, scalars.rounded_to_digits)
    return stand_in(numbers.STAND_INS[function], given) if function in numbers.STAND_INS else None


def _of_one(function: object, given: types.Type) -> Route | None:
    if function in _FROM_LIBM:
        return scalars.from_libm(function)
    if function is bool:
        return Route(types.boolean, scalars.truth)
    if function is operator.not_:
        return Route(types.boolean, lambda lower, operand: lower.builder.not_(scalars.truth(lower, operand)))
    if function in scalars.UNARY:
        return scalars.unary(function, given)
    if function in _TO_INT:
        return scalars.to_int(_TO_INT[function])
    if wanted := element_type(function):
        return Route(wanted, lambda lower, operand: scalars.converted(lower, operand, wanted))
    return None
