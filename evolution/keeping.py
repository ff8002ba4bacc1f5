"""What searches share that keep a set of genomes, such as an archive or a front, by scores that are partly luck.

A member's scores are means over all its plays. A share of each generation goes to playing members again, and one that
has been played `PROOF` times is proven. Members are chosen twice, from all and from the proven alone, and both sets
are kept. So a lucky newcomer gets its further plays, but cannot oust a proven member before it has had them.
"""

import importlib
import importlib.metadata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from ..brains.protocol import Channels, Family, Genes
from ..brains.search import Search, packed, stream, unpacked
from ..ecs import EcotopeError
from .genetic import DEFAULT_SIZE

PROOF = 3
Columns = Mapping[str, np.ndarray]
"""One number for each genome, by name: the measures' means, and "fitness" unless a measure is called that."""


@dataclass(frozen=True)
class Keeping:
    """The options of such a search. It serves as a stage's `optimiser`."""

    replays: float = field(default=0.3, kw_only=True)
    """The share of a generation that plays members again. 0 suits a world without luck."""

    library: ClassVar[str]

    def __post_init__(self) -> None:
        check_share(self, "replays", 0.9)

    @property
    def reads(self) -> tuple[str, ...]:
        """The columns that it is told besides the fitness."""
        raise NotImplementedError

    def imported(self, module: str) -> Any:
        """A module of its library, which is slow to load and need not be installed."""
        try:
            return importlib.import_module(f"{self.library}.{module}")
        except ImportError as error:
            raise EcotopeError(
                f"{type(self).__name__} needs the library {self.library} ({error}). "
                'Install it: pip install "ecotope[search]".'
            ) from None


def check_share(owner: Any, name: str, most: float = 1) -> None:
    if not (isinstance(value := getattr(owner, name), Real) and 0 <= float(value) <= most):
        raise EcotopeError(f"{type(owner).__name__}'s `{name}` must be a number from 0 to {most}, not {value!r}.")


class Keeper(Search):
    """A subclass says which members it keeps and shows, and makes children. Members are named by their places."""

    def __init__(
        self, options: Keeping, family: Family, channels: Channels, size: int | None, seed: int, start: Sequence[Genes]
    ) -> None:
        self._options, self._family, self._channels = options, family, channels
        self._seed, self._size = int(seed), DEFAULT_SIZE if size is None else size
        self.reads = options.reads
        if options.replays and not self._replays:
            raise EcotopeError(
                f"a population of {self._size} leaves no room for replays={options.replays}. Raise it, or give "
                f"{type(options).__name__} replays=0."
            )
        self._begin(start)
        self._breed(0)

    def tell(self, fitness: np.ndarray, columns: Columns | None = None) -> dict[str, Any]:
        """`columns` has those that it `reads`. A genome with a NaN among them is not kept."""
        shapes = {np.shape((columns or {}).get(name, 0)) for name in self.reads}
        if columns is None or shapes != {(len(self._genomes),)}:
            raise EcotopeError(
                f"{type(self._options).__name__} needs one number for each of the {len(self._genomes)} genomes under "
                f"each of {', '.join(self.reads)}. Call tell(fitness, {{name: numbers}})."
            )
        self._told = np.column_stack([columns[name] for name in self.reads]).astype(float)
        return super().tell(fitness)

    def members(self) -> tuple[list[Genes], np.ndarray, Columns]:
        """Its result so far, with their means of the fitness and of what it `reads`."""
        fitness, *others = self._means[self._shown].T
        return [self._genes[member] for member in self._shown], fitness, dict(zip(self.reads, others, strict=True))

    def layout(self, columns: Columns) -> dict[str, Any]:
        """Fields of the `members`' `Scores`, given what they did in other arenas."""
        raise NotImplementedError

    def begin_again(self) -> None:
        """Scores of one stage mean nothing in the next, so the members all compete anew."""
        self._begin([self._genes[member] for member in self._parents])
        self._breed(self.generation)

    def save(self) -> Any:
        """Everything that the search needs to go on, as JSON data."""
        return {
            "generation": self.generation,
            "version": importlib.metadata.version(self._options.library),
            "seed": self._seed,
            "size": self._size,
            "entrants": self._genes_to_data(self._entrants),
            "genes": self._genes_to_data(self._genes),
            "means": packed(self._means),
            "plays": packed(self._plays),
        }

    def _chosen(self, members: np.ndarray) -> np.ndarray:
        """Those of them that deserve to stay."""
        raise NotImplementedError

    def _result(self, proven: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The members that it shows, and those that it breeds from. `proven` says of each member whether it is."""
        raise NotImplementedError

    def _children(self, count: int, rng: np.random.Generator) -> list[Genes]:
        raise NotImplementedError

    def _figures(self) -> dict[str, Any]:
        """For the history, when it has members."""
        raise NotImplementedError

    def _learn(self, scores: np.ndarray) -> None:
        """Take note of how the newcomers did, after the members have been chosen."""

    @property
    def _replays(self) -> int:
        return int(self._options.replays * self._size)

    def _begin(self, entrants: Sequence[Genes]) -> None:
        self._entrants = list(entrants)
        self._hold([], np.zeros((0, 1 + len(self.reads))), np.zeros(0, np.int64))

    def _hold(self, genes: list[Genes], means: np.ndarray, plays: np.ndarray) -> None:
        """`means` has a row for each member: its fitness, and then what the search `reads`."""
        self._genes, self._means, self._plays = genes, means, plays
        self._shown, self._parents = self._result(plays >= PROOF) if genes else (np.zeros(0, int),) * 2

    def _restore(self, data: Any) -> None:
        if data["version"] != (version := importlib.metadata.version(library := self._options.library)):
            raise EcotopeError(
                f"the search began with {library} {data['version']}, and this is {version}. Install what it began "
                "with, or train on in a new folder with `ecotope train --from`."
            )
        self._seed, self._size = int(data["seed"]), int(data["size"])
        self._entrants = self._genes_from_data(data["entrants"])
        self._hold(self._genes_from_data(data["genes"]), unpacked(data["means"]), unpacked(data["plays"]))
        self._breed(int(data["generation"]))

    def _advance(self, fitness: np.ndarray) -> dict[str, Any]:
        scores, again = np.column_stack([fitness, self._told]), self._replayed
        new = len(scores) - len(again)
        self._genes, self._entrants = self._genes + list(self._genomes[:new]), []
        self._means = means = np.vstack([self._means, scores[:new]])
        self._plays = plays = np.concatenate([self._plays, np.ones(new, np.int64)])
        plays[again] += 1
        means[again] += (scores[new:] - means[again]) / plays[again, None]

        fit = np.isfinite(means).all(axis=1)
        kept = np.zeros(len(means), bool)
        for rivals in np.flatnonzero(fit), np.flatnonzero(fit & (plays >= PROOF)):
            if len(rivals):
                kept[self._chosen(rivals)] = True
        self._hold([self._genes[member] for member in np.flatnonzero(kept)], means[kept], plays[kept])
        self._learn(scores[:new])
        self._breed(self.generation + 1)
        return self._figures() if self._genes else {}

    def _breed(self, generation: int) -> None:
        """Proofs that have begun are finished first. Then the members with the fewest plays have another."""
        family, entrants, rng = self._family, self._entrants, stream(self._seed, generation)
        turns = np.where(self._plays < PROOF, -self._plays, self._plays)
        self._replayed = np.argsort(turns, kind="stable")[: self._replays]
        if self._genes:
            new = self._children(self._size - self._replays, rng)
        else:  # all who are given take part, however many
            new = entrants + [
                family.mutate(entrants[i % len(entrants)], rng) if entrants else family.make(self._channels, rng)
                for i in range(len(entrants), self._size)
            ]
        self._genomes = new + [self._genes[member] for member in self._replayed]

    def _offspring(self, pairs: np.ndarray, crossover: float, rng: np.random.Generator) -> list[Genes]:
        """A mutant for each pair of members: of their child for the share `crossover`, and else of the first."""
        family, genes, crossed = self._family, self._genes, rng.random(len(pairs)) < crossover
        return [
            family.mutate(family.cross(genes[own], genes[mate], rng)[0] if cross else genes[own], rng)
            for (own, mate), cross in zip(pairs.tolist(), crossed.tolist(), strict=True)
        ]

    def _genes_to_data(self, listed: list[Genes]) -> Any:
        return packed(np.array(listed)) if are_vectors(listed) else [self._family.to_data(genes) for genes in listed]

    def _genes_from_data(self, data: Any) -> list[Genes]:
        if isinstance(data, list):
            return [self._family.from_data(genes, self._channels) for genes in data]
        return [vector.copy() for vector in unpacked(data)]


def are_vectors(listed: Sequence[Genes]) -> bool:
    """Whether there are any, and they are float vectors of one length."""
    return len(listed) > 0 and all(
        type(genes) is np.ndarray and genes.dtype == float and genes.shape == (listed[0].size,) for genes in listed
    )
