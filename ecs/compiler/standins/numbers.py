"""Powers, rounding and the rest of `math`."""

import math
import operator
import sys
from typing import Any

import numpy as np

from ...views.faults import Fault
from ...views.memory import c_power, fused
from ...views.view import rare
from .calls import in_python

_MARGIN = 1.07 if sys.platform == "linux" else math.inf
"""Linux's `pow` errs by under 0.53 of the last place, so it gives the nearest float unless that is a close call."""
_TENS = np.array([10.0**digits for digits in range(23)])


@rare
def divide_large(a: int, b: int) -> float:
    return in_python(0.0, operator.truediv, a, b)


def int_power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise Fault("an int to a negative power is a float. Make the base one: write 2.0, or float(base).")
    result = base if exponent & 1 else 1
    for _ in range(63):
        exponent >>= 1
        if exponent == 0:
            break
        base *= base
        if exponent & 1:
            result *= base
    return result


def float_power(x: float, y: float) -> float:
    """The C library's bits, as in CPython. Squares, cubes and roots seldom need the call."""
    result = error = math.nan
    if y == 2.0:
        result = x * x
        error = fused(x, x, -result)
    elif y == 3.0:
        square = x * x
        rough = square * x
        rest = fused(square, x, -rough) + fused(x, x, -square) * x
        result = rough + rest
        error = (rough - result) + rest
    elif y == 0.5 and x > 1e-200:
        result = math.sqrt(x)
        error = fused(-result, result, x) / (2.0 * result)
    if 1e-200 < abs(result) < 1e200 and result + error * _MARGIN == result:
        return result
    result = c_power(x, y)
    if not math.isfinite(result) and math.isfinite(x) and math.isfinite(y):
        if x == 0.0:
            raise ZeroDivisionError
        raise Fault("this power is too large, or is a root of a negative number. Check the base first.")
    return result


def round_as_python(x: float, digits: int) -> float:
    """By the exact value of `x`, so 2.675, which is a little less, gives 2.67."""
    if not (0 <= digits < len(_TENS) and abs(x) * _TENS[digits] < 2.0**51):
        return in_python(0.0, round, x, digits)
    scale = float(_TENS[digits])
    scaled = x * scale
    whole, error = np.rint(scaled), fused(x, scale, -scaled)
    if abs(scaled - whole) == 0.5 and error != 0.0:
        whole = math.copysign(scaled + math.copysign(0.5, error), x)
    return whole / scale


def round_as_numpy(x: float, digits: int) -> float:
    if not (0 <= digits < len(_TENS) and abs(x) < 1e200):
        return in_python(0.0, np.round, x, digits)
    return np.rint(x * _TENS[digits]) / _TENS[digits]


def round_as_both(x: float, digits: int) -> float:
    result = round_as_python(x, digits)
    if result != round_as_numpy(x, digits) and x == x:
        raise Fault("Python and numpy round this differently, and it may be either's number. Put float() around it.")
    return result


def _math_power(x: float, y: float) -> float:
    return float_power(float(x), float(y))


def _logarithm(x: float, base: float) -> float:
    return math.log(x) / math.log(base)


def _hypotenuse(x: float, y: float) -> float:
    """CPython's is the nearest float to the true length. So is a root with one step of Newton's on the exact rest."""
    x, y = max(abs(float(x)), abs(float(y))), float(x) if abs(x) <= abs(y) else float(y)
    if y == 0.0 and x == x:
        return x
    if not (1e-100 < abs(y) <= x < 1e100):
        return in_python(0.0, math.hypot, x, y)
    xx, yy = x * x, y * y
    total = xx + yy
    root = math.sqrt(total)
    rest = fused(-root, root, total) + ((xx - total) + yy) + fused(x, x, -xx) + fused(y, y, -yy)
    return root + rest / (2.0 * root)


def _quotient_and_remainder(a: Any, b: Any) -> tuple[Any, Any]:
    return a // b, a % b


def _common_divisor(a: int, b: int) -> int:
    x, y = abs(int(a | 0)), abs(int(b | 0))
    while y:
        x, y = y, x % y
    return x


def flat_distance(p: Any, q: Any) -> float:
    (x, y), (u, v) = p, q
    return _hypotenuse(float(x) - float(u), float(y) - float(v))


def is_close(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return _is_close(float(a), float(b), float(rel_tol), float(abs_tol))


def _is_close(a: float, b: float, relative: float, absolute: float) -> bool:
    if relative < 0.0 or absolute < 0.0:
        raise Fault("a tolerance cannot be negative.")
    if a == b or math.isinf(a) or math.isinf(b):
        return a == b
    gap = abs(b - a)
    return gap <= abs(relative * b) or gap <= abs(relative * a) or gap <= absolute


def clip(a: Any, a_min: Any, a_max: Any) -> Any:
    """A NaN anywhere gives a NaN."""
    raised = a_min if a < a_min or a_min != a_min else a
    return a_max if raised > a_max or a_max != a_max else raised


STAND_INS: dict[Any, Any] = {
    math.pow: _math_power,
    math.log: _logarithm,
    math.hypot: _hypotenuse,
    math.gcd: _common_divisor,
    divmod: _quotient_and_remainder,
}
