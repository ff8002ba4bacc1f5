"""`statistics`, and the functions of `math` that take many numbers."""

import math
import statistics
from collections import Counter
from collections.abc import Callable
from typing import Any

from ...views.faults import Fault
from ...views.memory import fused
from .calls import in_python
from .marks import in_any_order, inlined, python_numbers, routed

_NO_DATA = "there is nothing to take the average of. Check the len() first."


def _two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and exactly what it lacks."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _exact_sum(numbers: list[Any]) -> tuple[float, float, bool]:
    """Two floats, and whether they add up to the true sum. They nearly always do."""
    high, low, is_exact = 0.0, 0.0, True
    for number in numbers:
        high, error = _two_sum(high, float(number))
        low, error = _two_sum(low, error)
        is_exact &= error == 0.0
    return high, low, is_exact


def _fsum(numbers: list[Any]) -> float:
    high, low, is_exact = _exact_sum(numbers)
    return high + low if is_exact else in_python(0.0, math.fsum, numbers)


def fsum(numbers: Any, /) -> float:
    return _fsum(list(in_any_order(numbers)))


def fmean(data: Any) -> float:
    numbers = list(in_any_order(data))
    if not numbers:
        raise Fault(_NO_DATA)
    return _fsum(numbers) / len(numbers)


def _mean(numbers: list[Any]) -> float:
    """The nearest float to the true mean."""
    if not numbers:
        raise Fault(_NO_DATA)
    high, low, is_exact = _exact_sum(numbers)
    high, low = _two_sum(high, low)
    count = float(len(numbers))
    rough = high / count
    is_small = all(abs(float(number)) < 2.0**53 for number in numbers)  # or an int may have been rounded
    rest, error = _two_sum(fused(-rough, count, high), low)
    if is_exact and error == 0.0 and (high == 0.0 or abs(high) > 1e-200) and is_small:
        return rough + rest / count
    return in_python(0.0, statistics.mean, numbers)


def mean(data: Any) -> float:
    return _mean(python_numbers(list(in_any_order(data))))


@inlined
def _ordered(data: Any) -> Any:
    numbers = sorted(data)
    if not numbers:
        raise Fault(_NO_DATA)
    return numbers


def median(data: Any) -> Any:
    numbers = _ordered(data)
    middle = len(numbers) >> 1
    return numbers[middle] if len(numbers) & 1 else (numbers[middle - 1] + numbers[middle]) / 2


def median_low(data: Any) -> Any:
    numbers = _ordered(data)
    return numbers[(len(numbers) - 1) >> 1]


def median_high(data: Any) -> Any:
    numbers = _ordered(data)
    return numbers[len(numbers) >> 1]


def mode(data: Any) -> Any:
    counts = Counter(list(data))
    if not counts:
        raise Fault(_NO_DATA)
    return max(counts.items(), key=lambda item: item[1])[0]


def by_python(function: Callable[[Any], Any]) -> Callable[[Any], float]:
    """For one that calculates in fractions, or differs from one version of Python to the next."""

    def call(data: Any) -> float:
        return in_python(0.0, function, python_numbers(list(data)))

    return call


@routed
def distance(p: Any, q: Any) -> float:
    """Two pairs go to `numbers.flat_distance`, which needs no list."""
    offsets = [float(a) - float(b) for a, b in zip(p, q, strict=True)]
    if len(offsets) == 2:
        return math.hypot(offsets[0], offsets[1])
    return in_python(0.0, math.dist, offsets, [0.0] * len(offsets))
