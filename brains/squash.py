"""The S-shaped functions, which take most of a small network's time.

For one float, they look up a Taylor series about the nearest sixteenth, so a step makes no library call and no
division. A vector cannot look anything up, and takes a ratio of polynomials.
"""

import math

import numpy as np

from ..ecs.views.vec import Vec, at_least, at_most

_REACH = 60.0
_STEPS = 16  # rows of the table for each unit
_ROWS = 2048
_MIDDLE = _ROWS // 2
_ROUNDER = 1.5 * 2**48 + _MIDDLE / _STEPS  # adding it rounds to a sixteenth, and leaves the row in the lowest bits


def _taylor_table() -> np.ndarray:
    """Eight terms of the logistic function s about each point, from s' = s * (1 - s)."""
    falls = np.array([math.exp((_MIDDLE - row) / _STEPS) for row in range(_ROWS)])
    terms, complement = [1.0 / (1.0 + falls)], [falls / (1.0 + falls)]
    for order in range(1, 8):
        terms.append(sum(a * b for a, b in zip(terms, reversed(complement), strict=True)) / order)
        complement.append(-terms[-1])
    return np.stack(terms, axis=1)


_TAYLOR = _taylor_table()


def clamp(x: float, limit: float) -> float:
    """`x`, kept within `limit` of 0. NaN becomes `limit`."""
    x = x if x < limit else limit
    return x if x > -limit else -limit


def logistic(x: float) -> float:
    """`1 / (1 + exp(-clamp(x, 60)))`, with a relative error below 2e-15."""
    x = clamp(x, _REACH)
    rounded = x + _ROUNDER
    row = np.float64(rounded).view(np.int64) & (_ROWS - 1)
    rest = x - (rounded - _ROUNDER)
    square = rest * rest
    low = (_TAYLOR[row, 0] + rest * _TAYLOR[row, 1]) + square * (_TAYLOR[row, 2] + rest * _TAYLOR[row, 3])
    high = (_TAYLOR[row, 4] + rest * _TAYLOR[row, 5]) + square * (_TAYLOR[row, 6] + rest * _TAYLOR[row, 7])
    return low + square * square * high


def tanh(x: float) -> float:
    """`math.tanh`, to within 2e-15."""
    if abs(x) > 0.002:
        return 2.0 * logistic(2.0 * x) - 1.0
    return math.tanh(x)  # keeps the digits of small values, and NaN


def tanh_of_sums(x: Vec) -> Vec:
    """`tanh` of each lane, with a relative error below 7e-7 in float32. A sum that has overflowed gives NaN."""
    # The best ratio of its degree up to 8, where it reaches 1. As factors, it takes fewer steps one after another.
    s, scale = at_most(x * x, 64.0), 46.471886 * x + (x - x)
    above = (scale * (s + 9.879796)) * ((s + 43.166668) * (s + 205.17122))
    below = ((s + 2.4674656) * (s + 22.527847)) * ((s + 85.01199) * (s + 860.5028))
    return at_least(at_most(above / below, 1.0), -1.0)


def linear_of_sums(x: Vec) -> Vec:
    return x + (x - x)


def relu_of_sums(x: Vec) -> Vec:
    return at_least(x + (x - x), 0.0)


def sigmoid_of_sums(x: Vec) -> Vec:
    return 0.5 * tanh_of_sums(0.5 * x) + 0.5


def softsign_of_sums(x: Vec) -> Vec:
    return x / (1.0 + at_least(x, 0.0 - x))


ACTIVATIONS = {
    "linear": linear_of_sums,
    "tanh": tanh_of_sums,
    "sigmoid": sigmoid_of_sums,
    "relu": relu_of_sums,
    "softsign": softsign_of_sums,
}
"""Each gives NaN for a sum that has overflowed."""
