"""Many genomes as arrays with a row for each gene, which speciation and packing work on in compiled loops."""

import functools
import operator
import struct
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, chain, count
from typing import Any, NamedTuple

import numpy as np

from .genes import Genes


class GeneColumns(NamedTuple):
    """All node genes, or all connection genes. Those of genome `i` are the rows from `starts[i]` to `starts[i + 1]`."""

    starts: np.ndarray
    codes: np.ndarray
    """The same small number for genes of the same key."""
    values: np.ndarray
    """`[attribute, gene]`: a node's bias, response and any time constant, or a connection's weight."""
    labels: np.ndarray
    """The same for the codes of a node's activation and aggregation, or whether a connection is enabled."""


class GeneTable:
    """The genomes have the same channels. Nodes' codes begin with the inputs and then the outputs, in order."""

    def __init__(self, genomes: Sequence[Genes]) -> None:
        self.inputs, self.outputs = genomes[0].inputs, genomes[0].outputs
        self.remembers = np.array([genes.remembers for genes in genomes], bool)
        self.clocks = np.zeros((len(genomes), 2))
        """Each genome's time step and substeps, or zeros."""
        keys, pairs, names = (_numbering() for _ in range(3))
        _coded(keys, [*range(-1, -self.inputs - 1, -1), *range(self.outputs)])

        starts, (key, bias, response, activation, aggregation) = _columns([genes.nodes for genes in genomes], 5)
        functions = _coded(names, activation + aggregation).reshape(2, -1)
        values = bias + response
        if timed := any(genes.clock for genes in genomes):
            self.clocks[:] = [genes.clock or (0, 0) for genes in genomes]
            values += chain.from_iterable(genes.time_constants or [1.0] * len(genes.nodes) for genes in genomes)
        self.nodes = GeneColumns(starts, _coded(keys, key), _array(values, "d").reshape(2 + timed, -1), functions)
        starts, (pair, weight, enabled, _) = _columns([genes.connections for genes in genomes], 4)
        labels = _array(enabled, "?").astype(np.int64)
        self.links = GeneColumns(starts, _coded(pairs, pair), _array(weight, "d")[None], labels[None])
        self.ends = _coded(keys, list(chain.from_iterable(pairs))).reshape(-1, 2)
        """The codes of the source and the target, for each code of a connection."""
        self.keys: list[int] = list(keys)
        self.names: list[str] = list(names)
        """What the codes of nodes, and of functions, stand for."""


def _numbering() -> dict[Any, int]:
    return defaultdict(count().__next__)


def _coded(numbering: dict[Any, int], values: list[Any]) -> np.ndarray:
    codes = operator.itemgetter(*values)(numbering) if len(values) > 1 else [numbering[value] for value in values]
    return _array(codes, "q").view(np.int64)


def _array(values: Sequence[Any], code: str) -> np.ndarray:
    """Several times as fast as `np.array`."""
    return np.frombuffer(bytearray(struct.Struct(f"{len(values)}{code}").pack(*values)), code)


def _columns(genomes: list[Any], width: int) -> tuple[np.ndarray, list[list[Any]]]:
    flat: list[Any] = functools.reduce(operator.iadd, chain.from_iterable(genomes), [])
    starts = np.fromiter(accumulate(map(len, genomes), initial=0), np.int64, len(genomes) + 1)
    return starts, [flat[at::width] for at in range(width)]
