"""The step of every Dense brain. It reads the number of hidden units as it runs, so one compiled world takes any.

Only a recurrent brain has a state: its hidden signals, and after wide blocks room for a float32 copy of them.
"""

import math
from typing import Any

import numpy as np

from ..ecs.views.vec import load, singles, store
from ..ecs.views.view import out_of_line
from .layered.packed import FIRST_ROW, MARK, PADDING, SHAPE, are_alike
from .layered.units import NARROW, WIDE, into_outputs, through_units
from .squash import tanh_of_sums

_Array = np.ndarray


def state_length(hidden: int) -> int:
    return -(-hidden // len(WIDE)) * len(WIDE) * 3 // 2 if hidden > len(NARROW) else len(NARROW)


@out_of_line
def _through_wide_blocks(hidden: int, rows: _Array, state: _Array, inputs: _Array, sums: _Array) -> int:
    blocks = (hidden - 1) // len(WIDE) + 1
    copy = singles(state[blocks * len(WIDE) :])  # one block's signals must not reach the next in the same step
    for first in range(0, len(copy), len(WIDE)):
        store(load(WIDE, state, first), copy, first)
    return through_units(WIDE, blocks, tanh_of_sums, rows, FIRST_ROW, inputs, None, copy[:hidden], state, sums)


def step(parameters: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
    rows, hidden, at = singles(parameters), int(parameters.view(np.int32)[SHAPE]), FIRST_ROW
    if hidden > len(NARROW):
        at = _through_wide_blocks(hidden, rows, state, inputs, outputs)
    elif hidden > 0:
        at = through_units(NARROW, 1, tanh_of_sums, rows, at, inputs, None, state[:hidden], state, outputs)
    into_outputs(tanh_of_sums, rows, at, hidden > 0, hidden <= 0, inputs, outputs)


def _is_foreign(parameters: _Array) -> bool:
    return len(parameters) > 0 and parameters.view(np.int32)[1] != MARK


def weight_distance(brain: Any, other: Any) -> float:
    """For rules: the mean difference between the weights of two `Brain`s of the Dense or the Layered family.

    It is infinite if their shapes or families differ, or if one has no weights, as a founder before its first `think`.
    """
    parameters, others = brain.parameters.shared, other.parameters.shared
    if _is_foreign(parameters) and _is_foreign(others):
        raise ValueError("weight_distance compares Dense brains or Layered ones, and these are of another family.")
    if not are_alike(parameters, others):
        return math.inf
    first, second, bits = singles(parameters), singles(others), parameters.view(np.int32)
    total, count = 0.0, 0
    for i in range(FIRST_ROW, len(first)):
        total += abs(float(first[i]) - float(second[i]))
        count += 1 if bits[i] != PADDING else 0
    return total / max(count, 1)
