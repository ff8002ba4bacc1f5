"""What `Layered` and `Dense` share, which is all but how they say what their layers are."""

import reprlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ...ecs import EcotopeError
from ...ecs.views.vec import singles
from ..genome import Genome
from ..protocol import Channels, Family, Graph, Network
from . import arrays, packed
from .drawing import graph_of
from .plan import Plan


class Weighted(Family):
    """A family whose genes are a float vector: a header, then the weights of a `Plan`."""

    header: ClassVar[int]
    """How many leading genes are not weights. A search leaves them alone."""
    vary = staticmethod(packed.vary)
    recombine = staticmethod(packed.recombine)

    if TYPE_CHECKING:  # each family lists these among its settings, in an order of its own

        @property
        def mutation_chance(self) -> float: ...
        @property
        def mutation_sigma(self) -> float: ...

    def _head(self) -> list[float]:
        """The header of new genes."""
        raise NotImplementedError

    def _plan(self, genes: Sequence[float] | np.ndarray, channels: Channels) -> Plan:
        """That of genes with this header."""
        raise NotImplementedError

    def _are_alike(self, first: np.ndarray, second: np.ndarray) -> bool:
        raise NotImplementedError

    def mutate(self, genes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        child = genes.copy()
        chosen = self.header + np.flatnonzero(rng.random(len(genes) - self.header) < self.mutation_chance)
        child[chosen] += rng.normal(0.0, self.mutation_sigma, len(chosen))
        return child

    def cross(self, first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Each weight goes to one child or the other. Brains of different shapes are not crossed."""
        if not self._are_alike(first, second):
            return first, second
        swapped = rng.random(len(first)) < 0.5
        swapped[: self.header] = False
        return np.where(swapped, second, first), np.where(swapped, first, second)

    def build(self, genes: np.ndarray, channels: Channels) -> Network:
        plan, weights = self._plan(genes, channels), genes[self.header :]
        if len(weights) != len(plan.places):
            raise EcotopeError(
                f"the {self.name} genome was made for other channels: it has {len(weights)} weights, and these take "
                f"{len(plan.places)}. Move it to these with `adapt`."
            )
        parameters = packed.pack(plan.blank, plan.places, weights, self.mutation_chance, self.mutation_sigma)
        return Network(parameters, np.zeros(plan.state), remembers=plan.state > 0)

    def varied(self, genes: np.ndarray, channels: Channels, parameters: np.ndarray) -> np.ndarray:
        return np.append(genes[: self.header], singles(parameters)[self._plan(genes, channels).places])

    def adapt(self, genes: np.ndarray, old: Channels, new: Channels) -> np.ndarray:
        """Weights follow their channels by name. Those of new channels start at 0."""
        weights = arrays.moved(genes[self.header :], self._plan(genes, old), self._plan(genes, new))
        return np.append(genes[: self.header], weights)

    def graph(self, genes: np.ndarray, channels: Channels, state: np.ndarray | None = None) -> Graph:
        """Only layers with a memory keep signals to show."""
        return graph_of(self._plan(genes, channels), genes[self.header :], state)

    def arrays(self, genome: Genome) -> dict[str, np.ndarray]:
        """A genome's weights, in the order and the shapes of a PyTorch `state_dict`."""
        family = genome.family
        if not isinstance(family, Weighted):
            raise EcotopeError(f"only layered and dense brains have arrays of weights, and this one is {family.name}.")
        return arrays.arrays_of(family._plan(genome.genes, genome.channels), genome.genes[family.header :])

    def from_arrays(self, weights: Any, channels: Channels) -> Genome:
        """The genome with these arrays: a PyTorch `state_dict`, or a dict or list in its order."""
        head = self._head()
        return Genome(self, np.append(head, arrays.weights_from(self._plan(head, channels), weights)), channels)


def check_weights(weights: list[Any]) -> None:
    """For those that a file gives."""
    for at, weight in enumerate(weights):
        if type(weight) not in (int, float) or not abs(weight) < 1e300:
            raise EcotopeError(f"weight {at} of the genome must be a finite number, not {reprlib.repr(weight)}.")
