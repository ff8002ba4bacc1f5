"""A Dense brain laid out for stepping, in float32, with its units in the lanes of vectors.

The parameters are a header, then blocks of rows, and each row is one vector. A block of hidden units has a row of
biases, a row for each source, and a row for each output, of the weights from these units to it. A block of outputs has
a row of biases and, if there are no hidden units, a row for each input. Lanes without a unit hold -0.0, which no
weight is.

Only a recurrent brain has a state: its hidden signals, and after wide blocks room for a float32 copy of them.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from ..ecs import EcotopeError
from ..ecs.views.vec import Vec, add_products, add_up, lane, load, singles, store, with_lane, zeros
from ..ecs.views.view import out_of_line
from .protocol import Network
from .squash import tanh_of_sums

_Array = np.ndarray
_HIDDEN, _CHANCE, _SIGMA, _HEADER = range(4)  # the first is two int32: the hidden units, and `_MARK`
_MARK = 0x44454E53  # tells these parameters from another family's
_FIRST_ROW = 2 * _HEADER
_PADDING = -(2**31)  # the bits of -0.0
_LARGEST, _ZERO = float(np.finfo(np.float32).max), np.zeros((), np.float32)

# A small brain is one vector. A larger one fills several registers at a time, whose sums the processor overlaps.
_NARROW, _WIDE = zeros(np.float32, 8), zeros(np.float32, 32)


class Shape(NamedTuple):
    inputs: int
    hidden: int
    recurrent: bool
    outputs: int


def _through_hidden(
    like: Vec, blocks: int, rows: _Array, state: _Array, memory: _Array, inputs: _Array, sums: _Array
) -> int:
    """Put what the hidden units send to each output in `sums`, and return where their rows end."""
    lanes, at = len(like), _FIRST_ROW
    for block in range(blocks):
        total = add_products(load(like, rows, at), rows, at + lanes, inputs)
        at += lanes * (1 + len(inputs))
        if len(state):
            total = add_products(total, rows, at, memory)
            at += lanes * len(memory)
        signals = tanh_of_sums(total)
        if len(state):
            store(signals, state, lanes * block)
        for output in range(len(sums)):
            part = add_up(signals * load(like, rows, at))
            sums[output] = sums[output] + part if block else part
            at += lanes
    return at


@out_of_line
def _through_wide_blocks(hidden: int, rows: _Array, state: _Array, inputs: _Array, sums: _Array) -> int:
    blocks = (hidden - 1) // len(_WIDE) + 1
    copy = singles(state[blocks * len(_WIDE) :])  # one block's signals must not reach the next in the same step
    for first in range(0, len(copy), len(_WIDE)):
        store(load(_WIDE, state, first), copy, first)
    return _through_hidden(_WIDE, blocks, rows, state, copy[:hidden], inputs, sums)


def step(parameters: np.ndarray, state: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
    rows, hidden, at = singles(parameters), int(parameters.view(np.int32)[_HIDDEN]), _FIRST_ROW
    if hidden > len(_NARROW):
        at = _through_wide_blocks(hidden, rows, state, inputs, outputs)
    elif hidden > 0:
        at = _through_hidden(_NARROW, 1, rows, state, state[:hidden], inputs, outputs)
    lanes = len(_NARROW)
    for first in range(0, len(outputs), lanes):
        count, total = min(len(outputs) - first, lanes), _NARROW
        if hidden > 0:
            for i in range(count):
                total = with_lane(total, i, outputs[first + i])
        else:
            total = add_products(total, rows, at + lanes, inputs)
        signals = tanh_of_sums(total + load(_NARROW, rows, at))
        at += lanes if hidden > 0 else lanes * (1 + len(inputs))
        for i in range(count):
            outputs[first + i] = lane(signals, i)


def vary(parameters: np.ndarray, rng: Any) -> None:
    weights, bits = singles(parameters), parameters.view(np.int32)
    chance, sigma = float(parameters[_CHANCE]), float(parameters[_SIGMA])
    for i in range(_FIRST_ROW, len(weights)):
        if bits[i] != _PADDING and rng.chance(chance):
            weights[i] = float(weights[i]) + rng.normal(0.0, sigma)


def _are_alike(parameters: np.ndarray, other: np.ndarray) -> bool:
    return len(parameters) == len(other) > 0 and parameters.view(np.int64)[_HIDDEN] == other.view(np.int64)[_HIDDEN]


def _is_foreign(parameters: np.ndarray) -> bool:
    return len(parameters) > 0 and parameters.view(np.int32)[1] != _MARK


def recombine(parameters: np.ndarray, mate: np.ndarray, rng: Any) -> None:
    if _are_alike(parameters, mate):
        weights, others, coins = singles(parameters), singles(mate), 0
        for i in range(_FIRST_ROW, len(weights)):
            coins = coins >> 1 if (i - _FIRST_ROW) & 31 else rng.integer(2**32)
            own, other = weights[i], others[i]
            weights[i] = other if coins & 1 else own


def weight_distance(brain: Any, other: Any) -> float:
    """For rules: the mean difference between the weights of two `Brain`s of the Dense family.

    It is infinite if their shapes or families differ, or if one has no weights, as a founder before its first `think`.
    """
    parameters, others = brain.parameters.shared, other.parameters.shared
    if _is_foreign(parameters) and _is_foreign(others):
        raise ValueError("weight_distance compares Dense brains, and these are of another family.")
    if not _are_alike(parameters, others):
        return math.inf
    first, second, bits = singles(parameters), singles(others), parameters.view(np.int32)
    total, count = 0.0, 0
    for i in range(_FIRST_ROW, len(first)):
        total += abs(float(first[i]) - float(second[i]))
        count += 1 if bits[i] != _PADDING else 0
    return total / max(count, 1)


class _Layout(NamedTuple):
    places: np.ndarray  # of each weight among the singles, in the order of the genes
    blank: np.ndarray  # singles with no weights yet
    state: int


@functools.lru_cache(maxsize=16)
def _layout(shape: Shape) -> _Layout:
    inputs, hidden, recurrent, outputs = shape
    lanes = len(_WIDE if hidden > len(_NARROW) else _NARROW)
    blocks, heard = math.ceil(hidden / lanes), 1 + inputs + hidden * recurrent
    of_hidden, middle = _blocks_from(_FIRST_ROW, hidden, heard + outputs, lanes)
    of_outputs, end = _blocks_from(middle, outputs, 1 if hidden else 1 + inputs, len(_NARROW))
    places = np.append(of_hidden[:, :heard], np.hstack([of_outputs, of_hidden[:, heard:].T]))
    state = blocks * lanes * 3 // 2 if lanes == len(_WIDE) else lanes
    blank = np.full(end, -0.0, np.float32)
    blank.view(np.int32)[:2] = hidden, _MARK
    return _Layout(places, blank, state * recurrent)


def _blocks_from(start: int, units: int, rows: int, lanes: int) -> tuple[np.ndarray, int]:
    """Where each unit has its lane in each row of its block, and where the blocks end."""
    block, own_lane = np.divmod(np.arange(units)[:, None], lanes)
    return start + lanes * (rows * block + np.arange(rows)) + own_lane, start + lanes * rows * math.ceil(units / lanes)


def pack(shape: Shape, weights: np.ndarray, chance: float, sigma: float) -> Network:
    """`chance` and `sigma` are for `vary`."""
    if not np.vdot(weights, weights) <= _LARGEST**2 and not (largest := abs(weights).max()) <= _LARGEST:  # quick first
        raise EcotopeError(
            f"a dense brain computes in float32, which cannot hold a weight of size {largest:.3g}. "
            "Use smaller weights, or smaller steps in the search."
        )
    layout = _layout(shape)
    rows = layout.blank.copy()
    rows[layout.places] = weights.astype(np.float32) + _ZERO  # which leaves no -0.0
    parameters = rows.view(np.float64)
    parameters[_CHANCE], parameters[_SIGMA] = chance, sigma
    return Network(parameters, np.zeros(layout.state), remembers=shape.recurrent)


def weights_of(shape: Shape, parameters: np.ndarray) -> np.ndarray:
    """In the order of the genes."""
    return singles(parameters)[_layout(shape).places]
