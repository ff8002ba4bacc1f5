"""Two more ways to give the grid world's agent a brain: a script, and a Python function of a batch."""

import numpy as np

from ecotope.brains import Channels, Family, Scripted
from ecotope.scenarios import grid_world


def forage(inputs: np.ndarray, outputs: np.ndarray, memory: np.ndarray) -> None:
    """Turn from walls and poison, and now and then on empty ground, so as not to walk one path for ever."""
    empty, food = inputs[0] > 0.5, inputs[2] > 0.5
    memory[0] += 1
    forward = food or (empty and memory[0] % 7 != 0)
    outputs[0], outputs[1], outputs[2] = not forward, 0, forward


class Linear(Family):
    """One matrix product for all the agents of a genome, in all arenas. A torch model would be called here."""

    name = "linear"

    def make(self, channels: Channels, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(size=(len(channels.inputs), len(channels.outputs)))

    def mutate(self, genes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return genes + rng.normal(0, 0.3, genes.shape)

    def step_batch(self, parameters: np.ndarray, states: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        return np.tanh(inputs @ parameters.reshape(inputs.shape[1], -1))


forager = Scripted(forage, memory=1)
scenario = grid_world.scenario.extend(brains={"agent": Linear()}, champions={"agent": {"forager": forager}})
