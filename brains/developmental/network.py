"""One step of a developed network, and its Hebbian learning.

The state holds the weight of each edge, then the signals of the inputs and of the hidden neurons, then the
activations of the outputs. Edges are sorted by target, in the order of computing.

The parameters hold pairs of 32-bit indexes among their floats:

    (edges, hidden neurons)
    for each edge: (source's slot, target's slot), source's threshold, target's threshold, source's rate
    for each hidden neuron and output, one index: where its edges end

An output's threshold is stored as its atanh, so that learning needs no tanh.
"""

import numpy as np

from ..squash import tanh

_EDGE = np.dtype(
    [("source", "u4"), ("target", "u4"), ("source_threshold", "f8"), ("target_threshold", "f8"), ("rate", "f8")],
    align=True,
)


def _edges(parameters: np.ndarray) -> np.ndarray:
    return parameters[1 : 1 + 4 * np.int64(parameters.view(np.uint32)[0])].view(_EDGE)


def step(parameters: np.ndarray, state: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
    """Pass the inputs through the hidden neurons, and leave each output's plain sum in `outputs`."""
    edges, hidden = _edges(parameters), np.int64(parameters.view(np.uint32)[1])
    ends = parameters[1 + 4 * len(edges) :].view(np.uint32)
    for i in range(len(inputs)):
        state[len(edges) + i] = inputs[i]
    edge = 0
    for neuron in range(hidden + len(outputs)):
        total, end = 0.0, ends[neuron]
        while edge < end:
            total += state[edge] * state[edges[edge]["source"]]
            edge += 1
        if neuron < hidden:
            total = tanh(total)
        else:
            outputs[neuron - hidden] = total
        state[len(edges) + len(inputs) + neuron] = total


def learn(parameters: np.ndarray, state: np.ndarray, outputs: np.ndarray) -> None:
    """Strengthen each edge from an active neuron to an active one, and weaken those to an inactive one."""
    first_output = len(state) - len(outputs)
    for i in range(len(outputs)):
        state[first_output + i] = outputs[i]
    for number, edge in enumerate(_edges(parameters)):
        rate, weight = edge["rate"], state[number]
        change = rate if state[edge["target"]] > edge["target_threshold"] else -rate
        learnt = min(max(weight + change, -1.0), 1.0)
        state[number] = learnt if state[edge["source"]] > edge["source_threshold"] else weight


def live_weights(parameters: np.ndarray, state: np.ndarray) -> dict[tuple[int, int], float]:
    """The present weight of each edge, by the slots of its source and target."""
    return dict(zip(_edges(parameters)[["source", "target"]].tolist(), state.tolist(), strict=False))
