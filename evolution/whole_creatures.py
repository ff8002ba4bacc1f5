"""Brain and traits in one search, whatever the optimiser.

One that works through the family's operators, or on its vectors, is handed a family whose genes hold both. One that
makes genes in its own way, as NEAT does, is left to the brains, and the traits follow its pedigree.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..brains import Channels, Family, Network, Optimiser
from ..brains.protocol import Genes
from ..brains.search import Search, stream
from .genetic import tournaments
from .traits import TraitSpace


class Pair(NamedTuple):
    brain: Genes
    traits: np.ndarray


class WithTraits:
    """A family as an optimiser sees it. Genes that are a float vector get the traits appended; others form a `Pair`."""

    def __init__(self, family: Family, channels: Channels, space: TraitSpace) -> None:
        self._family, self._space = family, space
        samples = [family.make(channels, stream(0, number)) for number in range(8)]
        is_vector = [isinstance(g, np.ndarray) and g.dtype == float and g.shape == (samples[0].size,) for g in samples]
        self._length = len(samples[0]) if all(is_vector) else None

    def __getattr__(self, name: str) -> Any:
        """Its name, settings and `header` are the family's."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._family, name)

    def joined(self, brain: Genes, traits: np.ndarray) -> Genes:
        return Pair(brain, traits) if self._length is None else np.concatenate([brain, traits])

    def parted(self, genes: Genes) -> Pair:
        if isinstance(genes, Pair):
            return genes
        genes = np.asarray(genes, dtype=float)
        return Pair(genes[: -self._space.size], genes[-self._space.size :])

    def lacks_traits(self, genes: Genes) -> bool:
        """Whether an optimiser has made these for a brain alone."""
        return not isinstance(genes, Pair) if self._length is None else len(genes) == self._length

    def make(self, channels: Channels, rng: np.random.Generator) -> Genes:
        return self.joined(self._family.make(channels, rng), self._space.make(rng))

    def mutate(self, genes: Genes, rng: np.random.Generator) -> Genes:
        brain, traits = self.parted(genes)
        return self.joined(self._family.mutate(brain, rng), self._space.mutate(traits, rng))

    def cross(self, first: Genes, second: Genes, rng: np.random.Generator) -> tuple[Genes, Genes]:
        one, other = self.parted(first), self.parted(second)
        brains = self._family.cross(one.brain, other.brain, rng)
        children = [self.joined(brain, self._space.cross(one.traits, other.traits, rng)) for brain in brains]
        return children[0], children[1]

    def build(self, genes: Genes, channels: Channels) -> Network | None:
        return self._family.build(self.parted(genes).brain, channels)

    def to_data(self, genes: Genes) -> Any:
        brain, traits = self.parted(genes)
        return {"brain": self._family.to_data(brain), "traits": traits.tolist()}

    def from_data(self, data: Any, channels: Channels) -> Genes:
        return self.joined(self._family.from_data(data["brain"], channels), np.array(data["traits"], dtype=float))

    def optimiser(self, channels: Channels, size: int | None, seed: int, start: Sequence[Genes]) -> Optimiser | None:
        pairs = [self.parted(genes) for genes in start]
        search = self._family.optimiser(channels, size, seed, [pair.brain for pair in pairs])
        return search and Pedigree(search, self, self._space, seed, [pair.traits for pair in pairs])


class Pedigree(Search):
    """Gives each brain of another search the crossed and mutated traits of its parents. A survivor keeps its own.

    A search that has `parents()` tells, for each genome, the places of its two in the generation before, or None.
    Those of any other child are drawn by tournament.
    """

    def __init__(
        self, search: Optimiser, family: WithTraits, space: TraitSpace, seed: int, start: Sequence[np.ndarray]
    ) -> None:
        self._search, self._family, self._space, self._seed = search, family, space, int(seed)
        rng, count = stream(seed, 1, 0), len(search.ask())
        mutants = (space.mutate(start[i % len(start)], rng) if start else space.make(rng) for i in range(count))
        self._take([*start, *mutants][:count])
        if hasattr(search, "networks"):
            self.networks = search.networks

    def save(self) -> Any:
        traits = [vector.tolist() for vector in self._traits]
        return {"generation": self.generation, "seed": self._seed, "traits": traits, "search": self._search.save()}

    def _restore(self, data: Any) -> None:
        self._seed = int(data["seed"])
        self._search.restore(data["search"])
        self._take([np.array(vector, dtype=float) for vector in data["traits"]])

    def _advance(self, fitness: np.ndarray) -> dict[str, Any]:
        self._search.ask()
        statistics, traits = self._search.tell(fitness), self._traits
        if not self._search.finished:
            rng, brains = stream(self._seed, 1, self.generation + 1), self._search.ask()
            told = self._search.parents() if hasattr(self._search, "parents") else [None] * len(brains)
            drawn = tournaments(fitness, 2 * len(brains), min(2, len(fitness)), rng).reshape(-1, 2).tolist()
            kept = dict(zip(map(id, self._brains), traits, strict=True)) if hasattr(self._search, "parents") else {}
            traits = [
                kept[id(brain)] if id(brain) in kept else self._child(parents or lot, rng)
                for brain, parents, lot in zip(brains, told, drawn, strict=True)
            ]
        self._take(traits)
        return statistics

    def _child(self, parents: Sequence[int], rng: np.random.Generator) -> np.ndarray:
        first, second = (self._traits[parent] for parent in parents)
        return self._space.mutate(self._space.cross(first, second, rng), rng)

    def _take(self, traits: list[np.ndarray]) -> None:
        self._traits, self.finished = traits, self._search.finished
        if not self.finished:
            self._brains = self._search.ask()
            self._genomes = [self._family.joined(*pair) for pair in zip(self._brains, traits, strict=True)]
