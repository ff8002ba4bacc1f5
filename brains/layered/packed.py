"""A layered brain's parameters: a header, then its weights in float32, in rows that are each one vector.

A lane without a weight holds -0.0, which no weight is. So births need not know the layers.
"""

from typing import Any

import numpy as np

from ...ecs import EcotopeError
from ...ecs.views.vec import singles

SHAPE, _CHANCE, _SIGMA, _HEADER = range(4)  # the first is two int32: a number for the shape, and `MARK`
MARK = 0x44454E53  # tells these parameters from another family's
FIRST_ROW = 2 * _HEADER
PADDING = -(2**31)  # the bits of -0.0
_LARGEST, _ZERO = float(np.finfo(np.float32).max), np.zeros((), np.float32)


def blank_rows(length: int, shape: int) -> np.ndarray:
    """Singles with no weights yet."""
    rows = np.full(length, -0.0, np.float32)
    rows.view(np.int32)[:2] = shape, MARK
    return rows


def pack(blank: np.ndarray, places: np.ndarray, weights: np.ndarray, chance: float, sigma: float) -> np.ndarray:
    """`chance` and `sigma` are for `vary`."""
    if not np.vdot(weights, weights) <= _LARGEST**2 and not (largest := abs(weights).max()) <= _LARGEST:  # quick first
        raise EcotopeError(
            f"this brain computes in float32, which cannot hold a weight of size {largest:.3g}. "
            "Use smaller weights, or smaller steps in the search."
        )
    rows = blank.copy()
    rows[places] = weights.astype(np.float32) + _ZERO  # which leaves no -0.0
    parameters = rows.view(np.float64)
    parameters[_CHANCE], parameters[_SIGMA] = chance, sigma
    return parameters


def vary(parameters: np.ndarray, rng: Any) -> None:
    weights, bits = singles(parameters), parameters.view(np.int32)
    chance, sigma = float(parameters[_CHANCE]), float(parameters[_SIGMA])
    for i in range(FIRST_ROW, len(weights)):
        if bits[i] != PADDING and rng.chance(chance):
            weights[i] = float(weights[i]) + rng.normal(0.0, sigma)


def are_alike(parameters: np.ndarray, other: np.ndarray) -> bool:
    return len(parameters) == len(other) > 0 and parameters.view(np.int64)[SHAPE] == other.view(np.int64)[SHAPE]


def recombine(parameters: np.ndarray, mate: np.ndarray, rng: Any) -> None:
    if are_alike(parameters, mate):
        weights, others, coins = singles(parameters), singles(mate), 0
        for i in range(FIRST_ROW, len(weights)):
            coins = coins >> 1 if (i - FIRST_ROW) & 31 else rng.integer(2**32)
            own, other = weights[i], others[i]
            weights[i] = other if coins & 1 else own
