"""The grid world as one hand-fused numba loop, world set-up included, for any developed network.

It leaves out work that cannot change a life: inputs without edges draw no noise, and an output is compared with
atanh of its threshold instead of being squashed. A hidden neuron's tanh is worked out from one exp.
"""

import math

import numpy as np
from numba import njit, uint64

from .fused_random import below, first_state, normal
from .outcome import Outcome
from .plain_grid import (
    EMPTY,
    FOOD,
    FOODS,
    GAINS,
    INPUTS,
    LIFETIME,
    NOISE,
    OUTPUTS,
    POISON,
    POISONS,
    SCORING_ENERGY,
    SIDE,
    START_ENERGY,
    STEP_COST,
    WALL,
    Network,
)

EDGE = np.dtype([("weight", "f8"), ("rate", "f8"), ("source", "u4"), ("target", "u4")])
BARE_GRID = np.pad(np.full((SIDE - 2, SIDE - 2), EMPTY, np.uint8), 1, constant_values=WALL).ravel()
INSIDE = np.flatnonzero(BARE_GRID == EMPTY).astype(np.uint16)
STRIDES = np.array([-SIDE, 1, SIDE, -1])
GAIN_OF = np.array(GAINS)
ONE_HOT = np.eye(4, INPUTS)


@njit(forceinline=True)
def _weighted_sum(edges, start, stop, signals):
    total = 0.0
    for index in range(start, stop):
        total += edges[index].weight * signals[edges[index].source]
    return total


@njit(error_model="numpy")
def _lives(state, worlds, inputs, thresholds, starts, developed):
    """Neurons are numbered in the order of evaluation; `starts` says where each one's incoming edges begin."""
    one = uint64(1)
    first_output = uint64(len(thresholds) - OUTPUTS)
    scores, agent_steps = np.empty(worlds, np.int64), 0
    grid, cells, edges = BARE_GRID.copy(), INSIDE.copy(), developed.copy()
    signals, activity = np.zeros(len(thresholds)), np.zeros(len(thresholds))  # activity is +1 or -1

    for world in range(worlds):
        for index in range(len(grid)):
            grid[index] = BARE_GRID[index]
        for index in range(FOODS + POISONS + 1):
            state, pick = below(state, len(cells) - index)
            pick += uint64(index)
            cells[index], cells[pick] = cells[pick], cells[index]
            grid[cells[index]] = FOOD if index < FOODS else POISON
        position = np.int64(cells[FOODS + POISONS])
        grid[position] = EMPTY
        state, pick = below(state, 4)
        heading = np.int64(pick)
        for index in range(len(edges)):
            edges[index].weight = developed[index].weight
        energy, score, steps = START_ENERGY, 0, 0

        while energy > 0 and steps < LIFETIME:
            stride = STRIDES[uint64(heading)]
            ahead = grid[uint64(position + stride)]
            for index in range(len(inputs)):
                state, noise = normal(state)
                if inputs[index] == INPUTS - 1:
                    signal = min(energy / START_ENERGY, 1.0) + NOISE * noise
                else:
                    signal = ONE_HOT[ahead, inputs[index]] + NOISE * noise
                signals[index] = signal
                activity[index] = 1.0 if signal > thresholds[index] else -1.0
            for neuron in range(uint64(len(inputs)), first_output):
                total = _weighted_sum(edges, starts[neuron], starts[neuron + one], signals)
                signal = 1.0 - 2.0 / (math.exp(2.0 * total) + 1.0)
                signals[neuron] = signal
                activity[neuron] = 1.0 if signal > thresholds[neuron] else -1.0
            action, strongest = 0, -np.inf
            for output in range(OUTPUTS):
                neuron = first_output + uint64(output)
                state, noise = normal(state)
                total = _weighted_sum(edges, starts[neuron], starts[neuron + one], signals) + NOISE * noise
                activity[neuron] = 1.0 if total > thresholds[neuron] else -1.0
                action = max(action, output * (total > strongest))
                strongest = max(strongest, total)

            for index in range(len(edges)):
                edge = edges[index]
                if activity[edge.source] > 0.0:
                    edge.weight = max(-1.0, min(1.0, edge.weight + edge.rate * activity[edge.target]))

            forward = action >> 1
            heading = (heading + 1 + 2 * action - forward) & 3  # a quarter turn, three quarters, or a whole one
            energy += forward * GAIN_OF[ahead] - STEP_COST
            position += stride * (forward & (ahead != WALL))
            grid[uint64(position)] = EMPTY
            score += energy > SCORING_ENERGY
            steps += 1
        scores[world] = score
        agent_steps += steps
    return scores, agent_steps


def run(seed: int, network: Network, worlds: int) -> Outcome:
    """One life in each of `worlds` fresh worlds."""
    inputs = sorted({source for source, _, _ in network.edges if source < INPUTS})
    order = [*inputs, *network.hidden_order(), *range(len(network.coordinates))[-OUTPUTS:]]
    place = {neuron: index for index, neuron in enumerate(order)}
    rows = [(weight, network.rates[source], place[source], place[target]) for source, target, weight in network.edges]
    edges = np.array(sorted(rows, key=lambda row: row[3]), EDGE)
    starts = np.searchsorted(edges["target"], np.arange(len(order) + 1)).astype(np.uint64)
    thresholds = np.array([network.thresholds[neuron] for neuron in order], float)
    thresholds[-OUTPUTS:] = [math.atanh(value) if value < 1 else math.inf for value in thresholds[-OUTPUTS:]]
    scores, agent_steps = _lives(first_state(seed), worlds, np.array(inputs, np.uint8), thresholds, starts, edges)
    return Outcome(agent_steps, {"score": float(scores.mean()), "score_sd": float(scores.std())})
