"""numpy's functions, in numpy's own order of rounding and with every index and store checked."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...views.faults import Fault
from ...views.view import has_nan, out_of_line
from .calls import in_python
from .marks import as_array
from .sorting import stable_order

_BLOCK = 128  # numpy adds up to so many floats in eight interleaved sums, and halves a longer array


def _add_block(values: np.ndarray) -> float:
    total, done = 0.0, len(values) & -8
    if done:
        a, b, c, d, e, f, g, h = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for i in range(0, done, 8):
            a, b, c, d = a + values[i], b + values[i + 1], c + values[i + 2], d + values[i + 3]
            e, f, g, h = e + values[i + 4], f + values[i + 5], g + values[i + 6], h + values[i + 7]
        total = ((a + b) + (c + d)) + ((e + f) + (g + h))
    for value in values[done:]:
        total += value
    return total


def _by_halves(depth: int) -> Callable[[np.ndarray], float]:
    """Compiled code cannot recurse, so each depth is a function."""
    if depth == 0:
        return _add_block
    add_half = _by_halves(depth - 1)

    @out_of_line
    def add(values: np.ndarray) -> float:
        if len(values) <= _BLOCK:
            return add_half(values)
        half = len(values) // 2 & -8
        return add_half(values[:half]) + add_half(values[half:])

    return add


_add_pairwise = _by_halves(5)


def _flat(values: np.ndarray) -> np.ndarray:
    return values.ravel()


def _add_floats(values: np.ndarray) -> float:
    if values.size > 3000:
        return in_python(0.0, np.sum, values)
    return _add_block(_flat(values)) if values.size <= _BLOCK else _add_pairwise(_flat(values))


def add_ints(values: np.ndarray) -> int:
    total = 0
    for value in values.flat:
        total += int(value)
    return total


def _mean(values: np.ndarray) -> float:
    return _add_floats(values) / values.size


def _variance(values: np.ndarray) -> float:
    deviations = values - _mean(values)
    deviations *= deviations
    return _mean(deviations)


def _deviation(values: np.ndarray) -> float:
    return math.sqrt(_variance(values))


def _median(values: np.ndarray) -> float:
    if values.size == 0 or has_nan(values):
        return _mean(values)
    ordered, middle = np.sort(_flat(values)), values.size // 2
    return float(ordered[middle]) if values.size % 2 else (float(ordered[middle - 1]) + float(ordered[middle])) / 2


def _norm(values: np.ndarray) -> float:
    floats = values.astype(np.float64)
    return math.sqrt(np.dot(floats, floats))


def _argsort(a: np.ndarray, kind: Any = None) -> np.ndarray:
    """How numpy breaks ties depends on the processor, unless it is asked for a stable sort."""
    if has_nan(a):
        raise Fault("a NaN cannot be sorted. Look at how these values are made.")
    order = np.array(stable_order(a))
    for i in range(1, len(a)):
        if a[order[i - 1]] == a[order[i]]:
            return order if kind is not None and kind in ("stable", "mergesort") else in_python(order, np.argsort, a)
    return order


def _clip(a: np.ndarray, a_min: Any, a_max: Any) -> np.ndarray:
    return np.minimum(np.maximum(a, a_min), a_max)


def _fill(values: np.ndarray, value: Any) -> None:
    values[...] = value


def _roll(a: np.ndarray, shift: int) -> np.ndarray:
    rolled, split = np.zeros_like(a), shift % max(len(a), 1)
    rolled[split:], rolled[:split] = a[: len(a) - split], a[len(a) - split :]
    return rolled


def _check_mask(values: np.ndarray, mask: np.ndarray) -> None:
    if len(mask) != len(values):
        raise Fault("a mask must be as long as the array that it picks from.")


def masked(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    _check_mask(values, mask)
    return gathered(values, np.flatnonzero(mask))


def gathered(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    picked = np.zeros(len(places), values.dtype)
    for i in range(len(places)):
        picked[i] = values[places[i]]
    return picked


def _check_fits(values: np.ndarray, value: Any) -> None:
    """Even if no element is picked."""
    np.zeros(1, values.dtype)[0] = value


def fill_masked(values: np.ndarray, mask: np.ndarray, value: Any) -> None:
    _check_mask(values, mask)
    _check_fits(values, value)
    for i, is_picked in enumerate(mask.copy()):
        if is_picked:
            values[i] = value


def fill_places(values: np.ndarray, places: np.ndarray, value: Any) -> None:
    _check_fits(values, value)
    for place in places.copy():
        values[place] = value


def assign_items(values: np.ndarray, index: Any, items: Any) -> None:
    values[index] = np.array(items)


def _empty(shape: Any, dtype: Any = None) -> np.ndarray:
    """It never shows what the memory held before."""
    if dtype is None:
        return np.zeros(shape)
    return np.zeros(shape, dtype)


def _empty_like(prototype: np.ndarray, dtype: Any = None) -> np.ndarray:
    if dtype is None:
        return np.zeros_like(prototype)
    return np.zeros_like(prototype, dtype)


def _full(shape: Any, fill_value: Any, dtype: Any) -> np.ndarray:
    values = np.zeros(shape, dtype)
    values[...] = fill_value
    return values


def _array(object: Any, dtype: Any) -> np.ndarray:
    return np.array(object).astype(dtype)


def of_position(position: Any) -> np.ndarray:
    return np.array((position.x, position.y))


def dot_of_lists(a: Any, b: Any) -> Any:
    return np.dot(np.asarray(a), np.asarray(b))


def stacked(rows: list[np.ndarray]) -> np.ndarray:
    if not rows:
        raise Fault("there are no arrays in this list to put together. Check its len() first.")
    table = np.zeros((len(rows), len(rows[0])), rows[0].dtype)
    for place, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise Fault("the arrays in this list must be equally long.")
        table[place] = row
    return table


@functools.cache
def on_rows(function: Any, has_axis: bool) -> Callable[..., Any]:
    """One of numpy's reductions, for a list of arrays."""
    return (lambda rows, axis: function(stacked(rows), axis)) if has_axis else (lambda rows: function(stacked(rows)))


@functools.cache
def on_list(function: Any, gives_number: bool) -> Callable[[Any], Any]:
    """One of numpy's functions, for a list or a tuple."""
    return (lambda items: function(as_array(items))) if gives_number else (lambda items: function(np.array(items)))


MAKERS: dict[Any, Any] = {"empty": _empty, "empty_like": _empty_like, "full": _full, "array": _array}
OF_ALL_ELEMENTS: dict[Any, Any] = {
    "sum": _add_floats, "mean": _mean, "var": _variance, "std": _deviation, "median": _median, "norm": _norm,
    "clip": _clip, "fill": _fill,
}  # fmt: skip
STAND_INS: dict[Any, Any] = {**OF_ALL_ELEMENTS, "argsort": _argsort, "roll": _roll}
"""By the name of the function or method, for arrays of one dimension."""
