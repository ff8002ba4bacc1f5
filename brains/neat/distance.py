"""neat-python's genetic distance, from one genome to a whole generation at once.

Terms are added in the library's order, so distances agree to the last bit and species come out the same.
"""

import operator
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .genes import Genes


class _Genes:
    """All node genes, or all connection genes, of a generation, a column for each attribute."""

    def __init__(self, genomes: Sequence[Sequence[Any]], numbers: int, labels: int) -> None:
        """A gene is its key, then `numbers` that differ by their gap, then `labels` that differ by 1."""
        self._numbers, self._width = numbers, 1 + numbers + labels
        self._codes: dict[Hashable, int] = {}
        self._counts = np.array([len(genes) for genes in genomes])
        keys, *self._attributes = self._columns([gene for genes in genomes for gene in genes])
        self._keys, self._owners = keys, np.repeat(np.arange(len(genomes)), self._counts)

    def _columns(self, genes: Sequence[Any]) -> list[np.ndarray]:
        columns = []
        for at in range(self._width):
            values = list(map(operator.itemgetter(at), genes))
            if 0 < at <= self._numbers:
                columns.append(np.array(values, dtype=float))
                continue
            for value in set(values):
                self._codes.setdefault(value, len(self._codes))
            columns.append(np.fromiter(map(self._codes.__getitem__, values), np.intp, len(values)))
        return columns

    def distances(self, genes: Sequence[Any], weight: float, disjoint: float) -> np.ndarray:
        """This kind of gene's share of the distance from `genes` to each genome."""
        keys, *attributes = self._columns(genes)
        place = np.full(len(self._codes), -1)
        place[keys] = np.arange(len(keys))
        places = place[self._keys]
        theirs = np.flatnonzero(places >= 0)
        narrow = places[theirs].astype(np.min_scalar_type(len(keys)))  # numpy sorts narrow ints in linear time
        theirs = theirs[np.argsort(narrow, kind="stable")]  # bincount adds in the order given
        ours, owners = places[theirs], self._owners[theirs]
        gaps = np.zeros(len(theirs))
        for at, (own, all_) in enumerate(zip(attributes, self._attributes, strict=True)):
            gaps += np.abs(own[ours] - all_[theirs]) if at < self._numbers else own[ours] != all_[theirs]
        matching = np.bincount(owners, gaps * weight, len(self._counts))
        unmatched = self._counts + len(genes) - 2 * np.bincount(owners, minlength=len(self._counts))
        return (matching + disjoint * unmatched) / np.maximum(self._counts, max(len(genes), 1))


class Distances:
    """The distances from any genome to each of a generation's."""

    def __init__(self, generation: Sequence[Genes], weight: float, disjoint: float) -> None:
        self._coefficients = weight, disjoint
        self._nodes = _Genes([genome.nodes for genome in generation], numbers=2, labels=2)
        self._links = _Genes([genome.connections for genome in generation], numbers=1, labels=1)

    def to_all(self, genome: Genes) -> list[float]:
        """`genome.distance(other)` for each of the generation, in order."""
        nodes = self._nodes.distances(genome.nodes, *self._coefficients)
        return (nodes + self._links.distances(genome.connections, *self._coefficients)).tolist()
