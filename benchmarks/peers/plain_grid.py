"""The grid world of Tsokov, Lazarova and Aleksieva-Petrova in plain Python, for an already developed network."""

import math
import random
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from .outcome import Outcome

EMPTY, WALL, FOOD, POISON = range(4)
CLOCKWISE, ANTICLOCKWISE, FORWARD = range(3)
INPUTS, OUTPUTS = 5, 3
SIDE, FOODS, POISONS, LIFETIME, NOISE = 20, 100, 100, 1500, 0.05
START_ENERGY, STEP_COST, SCORING_ENERGY = 1000, 11, 500
GAINS = (0, -200, 400, -400)  # for moving at each kind of cell
HEADINGS = ((-1, 0), (0, 1), (1, 0), (0, -1))


class Network(NamedTuple):
    """Neurons in birth order: inputs, hidden, outputs. An edge is (source, target, initial weight)."""

    coordinates: list[tuple[float, float]]
    edges: list[tuple[int, int, float]]
    thresholds: list[float]
    rates: list[float]

    def hidden_order(self) -> list[int]:
        """The hidden neurons that have edges, by increasing x."""
        wired = {target for _, target, _ in self.edges if target < len(self.coordinates) - OUTPUTS}
        return sorted(wired, key=lambda neuron: (self.coordinates[neuron][0], neuron))


def network_from(entry: dict[str, Any]) -> Network:
    """Read the `genome`, `coordinates` and `edges` of a test vector."""
    first, *middle, last = entry["genome"]
    groups = [(INPUTS, *first[2:]), *((genes[0], *genes[4:]) for genes in middle), (OUTPUTS, last[1], 0.0)]
    return Network(
        coordinates=[tuple(point) for point in entry["coordinates"]],
        edges=[tuple(edge) for edge in entry["edges"]],
        thresholds=[threshold for count, threshold, _ in groups for _ in range(count)],
        rates=[rate for count, _, rate in groups for _ in range(count)],
    )


def live(
    network: Network, grid: list[list[int]], row: int, column: int, heading: int, noise: Callable[[], float]
) -> tuple[int, int]:
    """One life, which eats from `grid`. Returns its score and its steps."""
    neurons = len(network.coordinates)
    hidden, outputs = network.hidden_order(), range(neurons - OUTPUTS, neurons)
    thresholds, rates = network.thresholds, network.rates
    weights = [weight for _, _, weight in network.edges]
    incoming: list[list[tuple[int, int]]] = [[] for _ in range(neurons)]
    for edge, (source, target, _) in enumerate(network.edges):
        incoming[target].append((edge, source))
    signals = [0.0] * neurons
    energy, score, steps = START_ENERGY, 0, 0

    while energy > 0 and steps < LIFETIME:
        down, right = HEADINGS[heading]
        ahead = grid[row + down][column + right]
        for kind in range(4):
            signals[kind] = (kind == ahead) + noise()
        signals[4] = min(energy / START_ENERGY, 1.0) + noise()

        for neuron in hidden:
            total = 0.0
            for edge, source in incoming[neuron]:
                total += weights[edge] * signals[source]
            signals[neuron] = math.tanh(total)
        activations = []
        for neuron in outputs:
            total = 0.0
            for edge, source in incoming[neuron]:
                total += weights[edge] * signals[source]
            total += noise()
            activations.append(total)
            signals[neuron] = math.tanh(total)
        action = activations.index(max(activations))

        for edge, (source, target, _) in enumerate(network.edges):
            if signals[source] > thresholds[source]:
                change = rates[source] if signals[target] > thresholds[target] else -rates[source]
                weights[edge] = max(-1.0, min(1.0, weights[edge] + change))

        energy -= STEP_COST
        if action == FORWARD:
            energy += GAINS[ahead]
            if ahead != WALL:
                row, column = row + down, column + right
                grid[row][column] = EMPTY
        else:
            heading = (heading + (1 if action == CLOCKWISE else -1)) % 4
        score += energy > SCORING_ENERGY
        steps += 1
    return score, steps


def run(seed: int, network: Network, worlds: int) -> Outcome:
    """One life in each of `worlds` fresh worlds."""
    rng = random.Random(seed)
    noise = partial(rng.gauss, 0.0, NOISE)
    inside = [(row, column) for row in range(1, SIDE - 1) for column in range(1, SIDE - 1)]
    scores, agent_steps = [], 0
    for _ in range(worlds):
        grid = [[WALL] * SIDE, *([WALL, *[EMPTY] * (SIDE - 2), WALL] for _ in range(SIDE - 2)), [WALL] * SIDE]
        start, *items = rng.sample(inside, 1 + FOODS + POISONS)
        for index, (row, column) in enumerate(items):
            grid[row][column] = FOOD if index < FOODS else POISON
        score, steps = live(network, grid, *start, rng.randrange(4), noise)
        scores.append(score)
        agent_steps += steps
    return Outcome(agent_steps, {"score": statistics.fmean(scores), "score_sd": statistics.pstdev(scores)})
