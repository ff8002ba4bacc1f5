"""The stages of a step. Each is made for one layer's sizes and places, which the compiler then knows as constants.

A stage is `stage(rows, signals, state, inputs, outputs)`. `signals` is scratch, in which each layer's signals follow
those of the layer before. A vector may spill past their end, into room that is written later.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...ecs.views.vec import Vec, fetch_ahead, load, nonzero, scratch, singles, span, store
from ..squash import linear_of_sums, sigmoid_of_sums, tanh_of_sums
from .packed import SHAPE
from .units import NARROW, WIDE, Activate, into_outputs, through_units

_Array = np.ndarray
Stage = Callable[[_Array, _Array, _Array, _Array, _Array], None]
SPILL = len(WIDE)
_LINE = 16  # singles in a line of the cache
_FETCHED = 24 * _LINE  # about as many as a processor can wait for at once


class Span(NamedTuple):
    start: int
    size: int


class Blocks(NamedTuple):
    """Where a layer's rows begin, and the vectors that its units fill."""

    at: int
    like: Vec
    number: int


NOTHING = Span(0, 0)


def step_of(stages: Sequence[Stage], shape: int, singles_count: int, signal_count: int) -> Callable[..., None]:
    everything, room = _in_turn(stages, singles_count), signal_count + SPILL

    def step(parameters: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        rows = singles(parameters)
        if len(rows) != singles_count or parameters.view(np.int32)[SHAPE] != shape:  # later checks then fold away
            raise ValueError("this brain's parameters do not fit its layers. A rule must not write to them.")
        everything(rows, scratch(room), state, inputs, outputs)

    return step


def _in_turn(stages: Sequence[Stage], singles_count: int, fetched: int = 0) -> Stage:
    """In a crowd a brain's weights have left the cache, so some more of them are asked for before each stage."""
    if len(stages) == 1:
        return stages[0]
    end = min(fetched + _FETCHED, singles_count)
    first, rest = stages[0], _in_turn(stages[1:], singles_count, end)

    def in_turn(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        for at in range(fetched, end, _LINE):
            fetch_ahead(rows, at)
        first(rows, signals, state, inputs, outputs)
        rest(rows, signals, state, inputs, outputs)

    return in_turn


def taking_in(first: int, planes: int, cells: int, target: int, stride: int) -> Stage:
    """Inputs that lie plane by plane become signals that lie cell by cell."""

    def take_in(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        for plane in range(planes):
            for cell in range(cells):
                signals[target + cell * stride + plane] = inputs[first + plane * cells + cell]

    return take_in


def giving_out(source: int) -> Stage:
    def give_out(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        for i in range(len(outputs)):
            outputs[i] = signals[source + i]

    return give_out


def remembering(source: int, memory: Span) -> Stage:
    kept, count = memory

    def remember(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        for i in range(count):
            state[kept + i] = signals[source + i]

    return remember


def _all(sources: _Array, room: _Array) -> None:
    return None


def _not_zero(sources: _Array, room: _Array) -> _Array:
    return nonzero(sources, room)


def hidden_units(
    blocks: Blocks, activate: Activate, sources: Span, sparse: bool, memory: Span, target: int, sums: int
) -> Stage:
    """`sparse` passes over the sources that are 0."""
    (at, like, number), (start, count), (kept, remembered) = blocks, sources, memory
    choose, room, filled = _not_zero if sparse else _all, count * sparse + SPILL, number * len(like)

    def hidden(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        heard, own, past = span(signals, start, count), span(signals, target, filled), span(state, kept, remembered)
        chosen = choose(heard, scratch(room))
        through_units(like, number, activate, rows, at, heard, chosen, past, own, span(outputs, 0, sums))

    return hidden


def output_units(at: int, activate: Activate, summed: bool, sources: Span) -> Stage:
    start, count = sources

    def output(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        into_outputs(activate, rows, at, summed, count > 0, span(signals, start, count), outputs)

    return output


def lstm_cells(gates: int, units: int, target: int, cells: int, keeps: bool) -> Stage:
    """From the sums of the input, forget, candidate and output gates. The state has whole vectors for the `cells`."""

    def lstm(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        for first in range(0, units, len(NARROW)):
            at = gates + first
            new = sigmoid_of_sums(load(NARROW, signals, at)) * tanh_of_sums(load(NARROW, signals, at + 2 * units))
            cell = sigmoid_of_sums(load(NARROW, signals, at + units)) * load(NARROW, state, cells + first) + new
            store(sigmoid_of_sums(load(NARROW, signals, at + 3 * units)) * tanh_of_sums(cell), signals, target + first)
            if keeps:
                store(cell, state, cells + first)

    return lstm


def gru_cells(gates: int, units: int, target: int, from_past: Blocks, kept: int) -> Stage:
    """From the sources' sums for the reset, update and new gates. The state has whole vectors for what is `kept`."""
    at, like, number = from_past
    room = number * len(like) + SPILL

    def gru(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        past, none = scratch(room), span(state, 0, 0)
        through_units(like, number, linear_of_sums, rows, at, span(state, kept, units), None, none, past, none)
        for first in range(0, units, len(NARROW)):
            now = gates + first
            reset = sigmoid_of_sums(load(NARROW, signals, now) + load(NARROW, past, first))
            update = sigmoid_of_sums(load(NARROW, signals, now + units) + load(NARROW, past, first + units))
            new = tanh_of_sums(load(NARROW, signals, now + 2 * units) + reset * load(NARROW, past, first + 2 * units))
            store(new + update * (load(NARROW, state, kept + first) - new), signals, target + first)

    return gru


def _mark(outputs: _Array, chosen: int) -> None:
    for i in range(len(outputs)):
        outputs[i] = i == chosen


def _largest(outputs: _Array) -> int:
    chosen = 0
    for i in range(1, len(outputs)):
        chosen = i if outputs[i] > outputs[chosen] else chosen
    return chosen


def take_strongest(outputs: _Array, rng: Any) -> None:
    _mark(outputs, _largest(outputs))


@functools.cache
def sampling(temperature: float) -> Callable[[_Array, Any], None]:
    def sample(outputs: _Array, rng: Any) -> None:
        largest, total = float(outputs[_largest(outputs)]), 0.0
        for i in range(len(outputs)):
            total += math.exp((float(outputs[i]) - largest) / temperature)
            outputs[i] = total
        drawn, chosen = rng.random() * total, 0
        for i in range(len(outputs) - 1):
            chosen += 1 if outputs[i] <= drawn else 0
        _mark(outputs, chosen)

    return sample
