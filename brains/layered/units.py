"""The arithmetic of fully connected units, which lie in the lanes of vectors.

A block of hidden units has a row of biases, a row for each source, and one for each remembered signal. Before a layer
of outputs it also has a row for each of those, of the weights from these units to it. A block of outputs has a row of
biases, and a row for each source that it hears itself.
"""

from collections.abc import Callable

import numpy as np

from ...ecs.views.vec import Vec, add_products, add_up, lane, load, store, with_lane, zeros

_Array = np.ndarray
Activate = Callable[[Vec], Vec]

# A small layer is one vector. A larger one fills several registers at a time, whose sums the processor overlaps.
NARROW, WIDE = zeros(np.float32, 8), zeros(np.float32, 32)


def through_units(
    like: Vec,
    blocks: int,
    activate: Activate,
    rows: _Array,
    at: int,
    sources: _Array,
    chosen: _Array | None,
    memory: _Array,
    signals: _Array,
    sums: _Array,
) -> int:
    """Keep the units' `signals`, put what they send to each output in `sums`, and return where their rows end.

    `memory`, `signals` and `sums` may be empty. If some sources are `chosen`, the rest are 0.
    """
    lanes = len(like)
    for block in range(blocks):
        total = add_products(load(like, rows, at), rows, at + lanes, sources, chosen)
        at += lanes * (1 + len(sources))
        if len(memory):
            total = add_products(total, rows, at, memory, None)
            at += lanes * len(memory)
        total = activate(total)
        if len(signals):
            store(total, signals, lanes * block)
        for output in range(len(sums)):
            part = add_up(total * load(like, rows, at))
            sums[output] = sums[output] + part if block else part
            at += lanes
    return at


def into_outputs(
    activate: Activate, rows: _Array, at: int, summed: bool, hears: bool, sources: _Array, outputs: _Array
) -> None:
    """If `summed`, the outputs hold the sums from `through_units`. If it `hears`, it has rows for the `sources`."""
    lanes = len(NARROW)
    for first in range(0, len(outputs), lanes):
        count, total = min(len(outputs) - first, lanes), NARROW
        if summed:
            for i in range(count):
                total = with_lane(total, i, outputs[first + i])
        if hears:
            total = add_products(total, rows, at + lanes, sources, None)
        signals = activate(total + load(NARROW, rows, at))
        at += lanes * (1 + len(sources)) if hears else lanes
        for i in range(count):
            outputs[first + i] = lane(signals, i)
