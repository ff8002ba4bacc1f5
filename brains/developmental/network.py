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


def step(parameters: np.ndarray, state: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
    """Pass the inputs through the hidden neurons, and leave each output's plain sum in `outputs`."""
    index = parameters.view(np.uint32)
    edges, hidden = np.int64(index[0]), np.int64(index[1])
    for i in range(len(inputs)):
        state[edges + i] = inputs[i]
    edge = 0
    for neuron in range(hidden + len(outputs)):
        total = 0.0
        end = index[2 + 8 * edges + neuron]
        while edge < end:
            total += state[edge] * state[index[2 + 8 * edge]]
            edge += 1
        if neuron < hidden:
            total = tanh(total)
        else:
            outputs[neuron - hidden] = total
        state[edges + len(inputs) + neuron] = total


def learn(parameters: np.ndarray, state: np.ndarray, outputs: np.ndarray) -> None:
    """Strengthen each edge from an active neuron to an active one, and weaken those to an inactive one."""
    index = parameters.view(np.uint32)
    first_output = len(state) - len(outputs)
    for i in range(len(outputs)):
        state[first_output + i] = outputs[i]
    for edge in range(np.int64(index[0])):
        at = 1 + 4 * edge
        rate, weight = parameters[at + 3], state[edge]
        change = rate if state[index[2 * at + 1]] > parameters[at + 2] else -rate
        learnt = min(max(weight + change, -1.0), 1.0)
        state[edge] = learnt if state[index[2 * at]] > parameters[at + 1] else weight


def live_weights(parameters: np.ndarray, state: np.ndarray) -> dict[tuple[int, int], float]:
    """The present weight of each edge, by the slots of its source and target."""
    index = parameters.view(np.uint32).tolist()
    return {(index[2 + 8 * edge], index[3 + 8 * edge]): float(state[edge]) for edge in range(index[0])}
