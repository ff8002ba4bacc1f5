"""A brain family of leaky integrate-and-fire neurons, in the grid world."""

import numpy as np

from ecotope.brains import Channels, Family, Graph, Link, Network, Node
from ecotope.ecs import setting, settings
from ecotope.scenarios import grid_world

MOMENTS = 4  # of the neurons' time in each tick
LEAK = 0.5


@settings
class Spiking(Family):
    """Genes are a matrix: a row for each neuron, outputs last, with a weight for each input and each neuron."""

    name = "spiking"
    hidden: int = setting(3, min=0, doc="neurons besides the outputs")
    sigma: float = setting(0.5, min=0, doc="the size of a mutation")

    @staticmethod
    def step(parameters: np.ndarray, state: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
        """An output is its neuron's rate of firing."""
        count = len(state) // 2
        charges, spikes, first_output = state[:count], state[count:], count - len(outputs)
        outputs[:] = 0.0
        for _ in range(MOMENTS):
            for neuron in range(count):
                weights = parameters[neuron * (len(inputs) + count) :]
                charges[neuron] *= LEAK
                for i in range(len(inputs)):
                    charges[neuron] += weights[i] * inputs[i]
                for i in range(count):
                    charges[neuron] += weights[len(inputs) + i] * spikes[i]
            for neuron in range(count):
                spikes[neuron] = charges[neuron] >= 1.0
                charges[neuron] *= 1.0 - spikes[neuron]
            for i in range(len(outputs)):
                outputs[i] += spikes[first_output + i] / MOMENTS

    def make(self, channels: Channels, rng: np.random.Generator) -> np.ndarray:
        count = self.hidden + len(channels.outputs)
        return rng.normal(size=(count, len(channels.inputs) + count))

    def mutate(self, genes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return genes + rng.normal(0, self.sigma, genes.shape) * (rng.random(genes.shape) < 0.2)

    def build(self, genes: np.ndarray, channels: Channels) -> Network:
        return Network(parameters=genes.ravel(), state=np.zeros(2 * len(genes)))

    def graph(self, genes: np.ndarray, channels: Channels, state: np.ndarray | None = None) -> Graph:
        first = len(channels.inputs)
        labels = [""] * (len(genes) - len(channels.outputs)) + list(channels.outputs)
        nodes = [Node(key, "input", name) for key, name in enumerate(channels.inputs)]
        for neuron, label in enumerate(labels):
            charge = None if state is None else state[neuron]
            nodes.append(Node(first + neuron, "output" if label else "hidden", label, signal=charge))
        links = [Link(source, first + neuron, weight) for (neuron, source), weight in np.ndenumerate(genes)]
        return Graph(nodes, links)


scenario = grid_world.scenario.extend(brains={"agent": Spiking()})
