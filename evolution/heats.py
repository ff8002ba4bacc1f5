"""Several searches from scratch, one after another, and then a final between the best of each."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..brains.protocol import Channels, Family, Genes, Optimiser
from ..brains.search import Search, stream
from ..ecs import EcotopeError
from .keeping import Keeping


class Heats(Search):
    """For landscapes on which a search keeps to the first hill that it finds.

    Each of `count` heats is a new `heat` search of `generations`, and sends the `qualifiers` best of its last
    generation on. They are the whole first generation of the `final` search, which runs for as long as it is asked.
    Bind the keywords with `functools.partial` to make a stage's `optimiser`.
    """

    def __init__(
        self,
        family: Family,
        channels: Channels,
        size: int | None,
        seed: int,
        start: Sequence[Genes] = (),
        *,
        heat: Callable[..., Optimiser],
        final: Callable[..., Optimiser],
        count: int,
        generations: int,
        qualifiers: int,
    ) -> None:
        if min(count, generations, qualifiers) < 1:
            raise EcotopeError("heats need a `count`, `generations` and `qualifiers` of at least 1.")
        if isinstance(heat, Keeping) or isinstance(final, Keeping):
            raise EcotopeError("heats rank by fitness alone, so they cannot hold a search for an archive or a front.")
        self._family, self._channels, self._size, self._seed, self._start = family, channels, size, int(seed), start
        self._heat, self._final = heat, final
        self._count, self._generations, self._qualifiers = count, generations, qualifiers
        self._finalists: list[Genes] = []
        self._begin(0)
        self._genomes = self._search.ask()
        entrants = min(qualifiers, len(self._genomes)) * count
        final(family, channels, entrants, seed, self._genomes[:1])  # a final that cannot be held is refused now

    def save(self) -> Any:
        """Everything that the search needs to go on, as JSON data."""
        return {
            "generation": self.generation,
            "seed": self._seed,
            "heat": self._number,
            "age": self._age,
            "finalists": [self._family.to_data(genes) for genes in self._finalists],
            "search": self._search.save(),
        }

    def _restore(self, data: Any) -> None:
        self._seed = int(data["seed"])
        self._finalists = [self._family.from_data(genes, self._channels) for genes in data["finalists"]]
        self._begin(int(data["heat"]))
        self._age = int(data["age"])
        self._search.restore(data["search"])
        self._look_ahead()

    def _begin(self, number: int) -> None:
        """The final comes after the last heat."""
        self._number, self._age = number, 0
        seed = int(stream(self._seed, number).integers(2**63))
        if number < self._count:
            self._search = self._heat(self._family, self._channels, self._size, seed, self._start)
        else:
            self._search = self._final(self._family, self._channels, len(self._finalists), seed, self._finalists)

    def _advance(self, fitness: np.ndarray) -> dict[str, Any]:
        statistics = self._search.tell(fitness) | {"heat": self._number}
        self._age += 1
        if self._number < self._count and (self._age == self._generations or self._search.finished):
            self._finalists += [self._genomes[i] for i in np.argsort(-fitness, kind="stable")[: self._qualifiers]]
            self._begin(self._number + 1)
        self._look_ahead()
        return statistics

    def _look_ahead(self) -> None:
        self.finished = self._search.finished
        if not self.finished:
            self._genomes = self._search.ask()
