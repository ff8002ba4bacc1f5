"""The genetic algorithm of Tsokov, Lazarova and Aleksieva-Petrova, for any brain family."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..brains.protocol import Channels, Family, Genes
from ..brains.search import Search, stream
from ..ecs import EcotopeError, setting, settings

DEFAULT_SIZE = 100


@settings
class Genetic:
    """Selection and the mutation schedule. What a mutation or a crossover does is up to the brain family."""

    elites: int = setting(2, min=0, doc="best genomes copied unchanged to the next generation")
    tournament: int = setting(2, min=1, doc="distinct genomes drawn to choose one parent")
    crossover: float = setting(1.0, min=0, max=1, doc="share of the pairs of parents that the family may cross")
    mutation_start: float = setting(0.9, min=0, max=1, doc="chance that a child mutates, in generation 0")
    mutation_decay: float = setting(0.01, min=0, max=1, doc="fall in that chance with each generation")
    mutation_floor: float = setting(0.2, min=0, max=1, doc="least chance that a child mutates")
    truncation: float = setting(0.0, min=0, max=1, doc="share of the best who are parents alike; 0 holds tournaments")


class GeneticAlgorithm(Search):
    """Elitism, selection, crossover and one mutation a child. An unchanged genome stays the same object.

    With `start`, the first generation is those genomes, filled up with mutants of them.
    """

    def __init__(
        self,
        family: Family,
        channels: Channels,
        size: int | None,
        seed: int,
        start: Sequence[Genes] = (),
        options: Genetic = Genetic(),  # noqa: B008 (settings are frozen)
    ) -> None:
        size = DEFAULT_SIZE if size is None else size
        least = max(options.elites + 1, options.tournament)
        if size < least:
            raise EcotopeError(
                f"a population of {size} is too small for {options.elites} elites and tournaments of "
                f"{options.tournament}. Use at least {least}, or lower the settings `elites` and `tournament`."
            )
        self._family, self._channels, self._options, self._seed = family, channels, options, int(seed)
        rng = stream(seed, 0)
        self._genomes = list(start[:size]) + [
            family.mutate(start[i % len(start)], rng) if len(start) else family.make(channels, rng)
            for i in range(len(start), size)
        ]

    def save(self) -> Any:
        """Everything that the search needs to go on, as JSON data."""
        genomes = [self._family.to_data(genes) for genes in self._genomes]
        return {"generation": self.generation, "seed": self._seed, "genomes": genomes}

    def _restore(self, data: Any) -> None:
        genomes = [self._family.from_data(genes, self._channels) for genes in data["genomes"]]
        self._seed, self._genomes = int(data["seed"]), genomes

    def _advance(self, fitness: np.ndarray) -> dict[str, Any]:
        options, family, genomes = self._options, self._family, self._genomes
        rng = stream(self._seed, self.generation + 1)
        chance = max(options.mutation_floor, options.mutation_start - options.mutation_decay * self.generation)
        births = len(genomes) - options.elites
        if options.truncation:
            parents = truncated(fitness, births + births % 2, options.truncation, rng)
        else:
            parents = tournaments(fitness, births + births % 2, options.tournament, rng)
        pairs = [(genomes[a], genomes[b]) for a, b in parents.reshape(-1, 2).tolist()]
        crossed = round(options.crossover * len(pairs))
        pairs[:crossed] = [family.cross(*pair, rng) for pair in pairs[:crossed]]
        children = [child for pair in pairs for child in pair][:births]
        for child in np.flatnonzero(rng.random(births) < chance):
            children[child] = family.mutate(children[child], rng)
        self._genomes = [genomes[i] for i in np.argsort(-fitness, kind="stable")[: options.elites]] + children
        return {"mutation_chance": chance}


def truncated(fitness: np.ndarray, count: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """`count` parents in a random order, each of the best `share` as often as any other. Ties go by lot."""
    ranked = np.lexsort((rng.random(len(fitness)), -fitness))
    best = rng.permutation(ranked[: max(round(share * len(fitness)), 1)])
    return rng.permutation(np.resize(best, count))


def tournaments(fitness: np.ndarray, count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """The winners of `count` tournaments of `size` distinct genomes. The first drawn wins a tie."""
    drawn = np.empty((count, size), dtype=int)
    for turn in range(size):
        pick = rng.integers(len(fitness) - turn, size=count)
        for taken in np.sort(drawn[:, :turn]).T:  # step over those already drawn
            pick += pick >= taken
        drawn[:, turn] = pick
    return drawn[np.arange(count), fitness[drawn].argmax(axis=1)]
