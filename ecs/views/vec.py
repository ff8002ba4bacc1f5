"""A few floats that are worked on at once. `compiler.backend.vec_types` gives each operation its vector instructions.

The code chooses the number of lanes, not the machine. Every operation rounds once, and sums have a fixed order, so
every processor gives the bits that this plain form gives. Overflow and division by zero are no errors.
"""

from typing import Any

import numpy as np

OUTSIDE = "a vector reaches outside its array"


def _operators(ufunc: Any) -> tuple[Any, Any]:
    """A method and its reflection. numpy rounds one of Python's floats to the array's type."""

    def method(self: "Vec", other: "Vec | float") -> "Vec":
        if not isinstance(other, Vec):
            return Vec(ufunc(self.values, float(other)))
        if other.values.itemsize != self.values.itemsize or other.values.size != self.values.size:
            raise TypeError("two vectors must have the same type and number of lanes")
        return Vec(ufunc(self.values, other.values))

    return method, lambda self, other: Vec(ufunc(float(other), self.values))


class Vec:
    """A value that never changes. `+ - * /` work lane by lane, and a number stands for itself in every lane.

    Compiled code names a constant made by `zeros`, and loads others that are like it.
    """

    __slots__ = ("values",)
    __array_ufunc__ = None  # so that numpy's numbers leave the operator to us

    def __init__(self, values: np.ndarray) -> None:
        self.values = values

    @property
    def __name__(self) -> str:
        """What the cache of compiled code knows a constant by."""
        return f"{self.values.dtype}{self.values.tolist()}"

    def __len__(self) -> int:
        return len(self.values)

    __add__, __radd__ = _operators(np.add)
    __sub__, __rsub__ = _operators(np.subtract)
    __mul__, __rmul__ = _operators(np.multiply)
    # Around a rule, numpy is set to raise on a division by zero.
    __truediv__, __rtruediv__ = _operators(np.errstate(all="ignore")(np.divide))


def zeros(dtype: Any, lanes: int) -> Vec:
    """For Python only."""
    if dtype not in (np.float32, np.float64) or lanes < 1 or lanes & (lanes - 1):
        raise ValueError("a vector holds float32 or float64, in a number of lanes that is a power of 2")
    return Vec(np.zeros(lanes, dtype))


def span(array: np.ndarray, at: int, length: int) -> np.ndarray:
    """A slice that is never cut short, so the compiler knows its length."""
    if not 0 <= at <= at + length <= len(array):
        raise IndexError(OUTSIDE)
    return np.asarray(array)[at : at + length]


def load(like: Vec, array: np.ndarray, at: int) -> Vec:
    """The floats from `at` on, as many as `like` has and rounded to its type."""
    return Vec(span(array, at, len(like)).astype(like.values.dtype))


def store(vec: Vec, array: np.ndarray, at: int) -> None:
    span(array, at, len(vec))[:] = vec.values


def lane(vec: Vec, number: int) -> float:
    return float(span(vec.values, number, 1)[0])


def with_lane(vec: Vec, number: int, value: float) -> Vec:
    """A copy with one lane changed."""
    values = vec.values.copy()
    span(values, number, 1)[0] = float(value)
    return Vec(values)


def at_most(vec: Vec, limit: Vec | float) -> Vec:
    """NaN stays NaN."""
    limits = limit.values if isinstance(limit, Vec) else float(limit)
    return Vec(np.where(vec.values > limits, limits, vec.values))


def at_least(vec: Vec, limit: Vec | float) -> Vec:
    """NaN stays NaN."""
    limits = limit.values if isinstance(limit, Vec) else float(limit)
    return Vec(np.where(vec.values < limits, limits, vec.values))


def add_up(vec: Vec) -> float:
    """The sum of the lanes: the upper half is added to the lower until one is left."""
    values = vec.values
    while half := len(values) // 2:
        values = values[:half] + values[half:]
    return float(values[0])


def add_products(total: Vec, rows: np.ndarray, at: int, factors: np.ndarray, chosen: np.ndarray | None) -> Vec:
    """For each factor in turn, or the `chosen` ones, `total += factor * row`. The rows lie end to end from `at`.

    It is the inner loop of a product of matrices, with one check of the bounds in place of one for each row.
    """
    dtype, lanes = total.values.dtype, len(total)
    table, factors = span(rows, at, lanes * len(factors)).reshape(-1, lanes), np.asarray(factors, dtype)
    if chosen is not None:
        if len(chosen) and chosen.max() >= len(factors):
            raise IndexError(OUTSIDE)
        table, factors = table[chosen], factors[chosen]
    terms = np.empty((1 + len(factors), lanes), dtype)
    terms[0], terms[1:] = total.values, table
    terms[1:] *= factors[:, None]
    return Vec(np.add.accumulate(terms)[-1])


def fetch_ahead(array: np.ndarray, at: int) -> None:
    """Ask for the line of memory at this place, which will be read soon. Beyond the array, it does no harm."""


def scratch(length: int) -> np.ndarray:
    """Float32s to calculate in until the caller returns. Compiled, `length` is a constant, and they are not cleared."""
    return np.zeros(length, np.float32)


def nonzero(values: np.ndarray, room: np.ndarray) -> np.ndarray:
    """The places of the values that are not 0, as uint32s in `room`, which is scratch of at least their length."""
    places = np.flatnonzero(values)
    found = span(room, 0, len(values)).view(np.uint32)[: len(places)]
    found[:] = places
    return found


def singles(floats: np.ndarray) -> np.ndarray:
    """The same memory as twice as many float32. A rule itself may not name that type."""
    return floats.view(np.float32)
