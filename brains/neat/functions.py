"""neat-python's activation and aggregation functions, as plain Python that compiles.

A network names each function by its position in ACTIVATIONS or AGGREGATIONS. A user's own are numbered after them.
"""

import math

import numpy as np

from ...ecs.views.view import out_of_line
from ..squash import clamp, logistic, tanh

# fmt: off
ACTIVATIONS = (
    "sigmoid", "tanh", "relu", "identity", "clamped", "sin", "gauss", "elu", "lelu",
    "selu", "softplus", "inv", "log", "exp", "abs", "hat", "square", "cube",
)
(
    SIGMOID, TANH, RELU, IDENTITY, CLAMPED, SIN, GAUSS, ELU, LELU,
    SELU, SOFTPLUS, INV, LOG, EXP, ABS, HAT, SQUARE, CUBE,
) = range(len(ACTIVATIONS))
# fmt: on
AGGREGATIONS = ("sum", "product", "max", "min", "maxabs", "median", "mean")
SUM, PRODUCT, MAX, MIN, MAXABS, MEDIAN, MEAN = range(len(AGGREGATIONS))

_SELU_SCALE = 1.0507009873554805
_SELU_FLOOR = _SELU_SCALE * 1.6732632423543772
_LARGEST = 1e300


def activate(kind: int, z: float) -> float:
    """A built-in activation. A value that would overflow stops at 1e300, so a runaway network stays finite."""
    if kind == SIGMOID:
        return logistic(5.0 * z)
    if kind == TANH:
        return tanh(2.5 * z) if z == z else 1.0  # like neat-python's other clamps, it turns NaN into 1
    if kind == RELU:
        return clamp(z if z > 0.0 else 0.0, _LARGEST)
    return _activate_otherwise(kind, z)


@out_of_line
def _activate_otherwise(kind: int, z: float) -> float:
    if kind == CLAMPED:
        z = clamp(z, 1.0)
    elif kind == SIN:
        z = math.sin(clamp(5.0 * z, 60.0))
    elif kind == GAUSS:
        z = clamp(z, 3.4)
        z = math.exp(-5.0 * (z * z))
    elif kind == ELU:
        z = z if z > 0.0 else math.exp(z) - 1.0
    elif kind == LELU:
        z = z if z > 0.0 else 0.005 * z
    elif kind == SELU:
        z = _SELU_SCALE * z if z > 0.0 else _SELU_FLOOR * (math.exp(z) - 1.0)
    elif kind == SOFTPLUS:
        z = 0.2 * math.log(1.0 + math.exp(clamp(5.0 * z, 60.0)))
    elif kind == INV:
        z = 1.0 / z if z != 0.0 else 0.0
    elif kind == LOG:
        z = math.log(z if z > 1e-7 else 1e-7)
    elif kind == EXP:
        z = math.exp(clamp(z, 60.0))
    elif kind == ABS:
        z = abs(z)
    elif kind == HAT:
        z = 1.0 - abs(z) if abs(z) < 1.0 else 0.0
    elif kind == SQUARE:
        z = z * z
    elif kind == CUBE:
        z = z * z * z
    return clamp(z, _LARGEST)


@out_of_line
def aggregate(kind: int, terms: np.ndarray) -> float:
    """A built-in aggregation other than the sum, which needs no list of terms. It may reorder `terms`."""
    count = len(terms)
    if count == 0:
        return 1.0 if kind == PRODUCT else 0.0
    if kind == MEDIAN:
        for unsorted in range(1, count):
            for at in range(unsorted, 0, -1):
                if not terms[at - 1] > terms[at]:
                    break
                terms[at - 1], terms[at] = terms[at], terms[at - 1]
        return terms[count // 2] if count % 2 else (terms[count // 2 - 1] + terms[count // 2]) / 2.0
    result = terms[0]
    for at in range(1, count):
        term = terms[at]
        if kind == PRODUCT:
            result *= term
        elif kind == MEAN:
            result += term
        elif term > result if kind == MAX else term < result if kind == MIN else abs(term) > abs(result):
            result = term
    return result / count if kind == MEAN else result
