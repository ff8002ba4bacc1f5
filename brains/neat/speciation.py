"""neat-python's genetic distance and speciation, a row of distances at a time.

Terms are added in the library's order, so distances agree to the last bit and species come out the same.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from .table import GeneColumns, GeneTable

compiled = njit(cache=True, nogil=True, error_model="numpy")


class _ByKey(NamedTuple):
    """Genes in the order of their codes, so that all which match one gene lie together."""

    starts: np.ndarray
    owners: np.ndarray
    values: np.ndarray
    labels: np.ndarray


def _by_key(genes: GeneColumns) -> _ByKey:
    counts = np.bincount(genes.codes)
    order = np.argsort(genes.codes.astype(np.min_scalar_type(len(counts))), kind="stable")  # narrow ints sort fastest
    owners = np.repeat(np.arange(len(genes.starts) - 1), np.diff(genes.starts))
    starts = np.concatenate([[0], counts.cumsum()])
    return _ByKey(starts, owners[order], genes.values.take(order, axis=1), genes.labels.take(order, axis=1))


@compiled
def _add_distances(
    genes: GeneColumns, by_key: _ByKey, one: int, weight: float, disjoint: float, room: np.ndarray, row: np.ndarray
) -> None:
    """Add these genes' share of the distance from genome `one` to each. `room` is two rows of zeros, and stays so."""
    starts, codes, own_values, own_labels = genes
    spans, owners, values, labels = by_key
    for gene in range(starts[one], starts[one + 1]):
        for match in range(np.uint64(spans[codes[gene]]), np.uint64(spans[codes[gene] + 1])):
            gap = abs(own_values[0, gene] - values[0, match])
            if len(values) >= 2:
                gap += abs(own_values[1, gene] - values[1, match])
            if len(values) == 3:
                gap += abs(own_values[2, gene] - values[2, match])
            gap += own_labels[0, gene] != labels[0, match]
            if len(labels) == 2:
                gap += own_labels[1, gene] != labels[1, match]
            room[0, np.uint64(owners[match])] += gap * weight
            room[1, np.uint64(owners[match])] += 2.0
    count = starts[one + 1] - starts[one]
    for other in range(len(row)):
        theirs = starts[other + 1] - starts[other]
        row[other] += (room[0, other] + disjoint * (count + theirs - room[1, other])) / max(count, theirs, 1)
        room[0, other] = room[1, other] = 0.0


class Distances:
    """The distances among a table's genomes."""

    def __init__(self, table: GeneTable, weight: float, disjoint: float) -> None:
        self._parts = [(genes, _by_key(genes)) for genes in (table.nodes, table.links)]
        self._coefficients, self._room = (float(weight), float(disjoint)), np.zeros((2, len(table.remembers)))

    def __len__(self) -> int:
        return self._room.shape[1]

    def row(self, one: int) -> np.ndarray:
        """neat-python's `distance` from genome `one` to each."""
        row = np.zeros(len(self))
        for genes, by_key in self._parts:
            _add_distances(genes, by_key, one, *self._coefficients, self._room, row)
        return row


@compiled
def _recruit(
    row: np.ndarray, species: int, first: int, nearest: np.ndarray, chosen: np.ndarray
) -> tuple[float, int, int]:
    """Draw in the genomes from `first` on for which this representative is the nearest yet.

    Gives the sum and the number of the distances that were looked at, and the first genome that still has no species.
    """
    total, count, homeless = 0.0, 0, len(chosen)
    for genome in range(first, len(chosen)):
        if nearest[genome] >= 0:
            total += row[genome]
            count += 1
            if row[genome] < nearest[genome]:
                nearest[genome], chosen[genome] = row[genome], species
            if chosen[genome] < 0:
                homeless = min(homeless, genome)
    return total, count, homeless


def speciate(distances: Distances, size: int, threshold: float) -> tuple[list[list[int]], float]:
    """Sort the first `size` genomes into species. The rest are the former representatives of those there are.

    Gives each species' members, its new representative first, and the mean of the distances that decided it.
    """
    nearest, chosen = np.full(size, float(threshold)), np.full(size, -1)  # a representative's `nearest` is -1
    leaders: list[int] = []
    total, count, homeless = 0.0, 0, 0
    for old in range(size, len(distances)):
        row = distances.row(old)[:size]
        row[leaders] = np.inf
        leaders.append(int(row.argmin()))
    nearest[leaders] = -1.0
    for species, leader in enumerate(leaders):
        more, looked, homeless = _recruit(distances.row(leader), species, 0, nearest, chosen)
        total, count = total + more, count + looked
    while homeless < size:
        leaders.append(homeless)
        nearest[homeless] = -1.0
        more, looked, homeless = _recruit(distances.row(homeless), len(leaders) - 1, homeless + 1, nearest, chosen)
        total, count = total + more, count + looked

    groups = [[leader] for leader in leaders]
    for genome, species in enumerate(chosen.tolist()):
        if species >= 0:
            groups[species].append(genome)
    return groups, float(total) / max(count, 1)
