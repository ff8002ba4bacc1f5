"""Stepping a network, which `packing` has laid out in two flat arrays.

The state holds a zero, the inputs, the outputs and the hidden nodes. A recurrent network writes its nodes to a second
row after them, and copies that over the first when all are done. Last comes room for the terms of an aggregation.

The parameters hold two 32-bit counts (of the nodes to compute, and of those in the second row), then a record for each
such node, then records for their links. A continuous-time network ends with its number of substeps, and for each node
the share of the way that it goes, in a substep, from its value in the first row to its target in the second.

Links go in twos, padded with links from the zero, because a loop whose length varies less is predicted better. A node
that does not sum has one link and one of padding in each two.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import functions
from .functions import SUM

Functions = tuple[Callable[..., float], ...]

NODE = np.dtype(
    [("end", "u4"), ("slot", "u4"), ("activation", "u4"), ("aggregation", "u4"), ("bias", "f8"), ("response", "f8")],
    align=True,
)
TWO_LINKS = np.dtype([("first", "u4"), ("second", "u4"), ("first_weight", "f8"), ("second_weight", "f8")], align=True)


@functools.cache
def stepper(activations: Functions, aggregations: Functions) -> Callable[..., None]:
    """The step function for networks that may also use these functions of a user's."""
    activate = _extended(functions.activate, len(functions.ACTIVATIONS), activations)
    aggregate = _extended(functions.aggregate, len(functions.AGGREGATIONS), aggregations)

    def step(parameters: np.ndarray, state: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
        counts = parameters.view(np.uint32)
        middle, carried = 1 + 4 * np.int64(counts[0]), np.int64(counts[1])
        links = parameters[middle:].view(TWO_LINKS)
        state[0] = 0.0
        for i in range(len(inputs)):
            state[1 + i] = inputs[i]
        first, substeps = 1 + len(inputs), 0
        while True:
            link = 0
            for node in parameters[1:middle].view(NODE):
                total, end = 0.0, int(node["end"])
                if node["aggregation"] == SUM:
                    while link < end:
                        two = links[link]
                        total += state[two["first"]] * two["first_weight"]
                        total += state[two["second"]] * two["second_weight"]
                        link += 1
                else:
                    terms = state[len(state) - (end - link) :]
                    for i in range(len(terms)):
                        terms[i] = state[links[link + i]["first"]] * links[link + i]["first_weight"]
                    total, link = aggregate(node["aggregation"], terms), end
                state[node["slot"]] = activate(node["activation"], node["bias"] + node["response"] * total)
            timing = middle + 3 * link
            if carried == 0 or timing == len(parameters):
                for i in range(carried):
                    state[first + i] = state[first + carried + i]
                break
            for i in range(carried):
                share = parameters[timing + 1 + i]
                state[first + i] = (1.0 - share) * state[first + i] + share * state[first + carried + i]
            substeps += 1
            if substeps >= parameters[timing]:
                break
        for i in range(len(outputs)):
            outputs[i] = state[first + i]

    return step


def _extended(built_in: Callable[..., float], first_kind: int, own: Functions) -> Callable[..., float]:
    """`built_in(kind, value)` with further kinds. Compiled code cannot index a list of functions, so it is a chain."""
    if not own:
        return built_in
    function, rest = own[0], _extended(built_in, first_kind + 1, own[1:])

    def choose(kind: int, value: Any) -> float:
        return float(function(value)) if kind == first_kind else rest(kind, value)

    return choose
