"""neat-python's operators on single genomes, with no population to count nodes and innovations.

Each is a pure function of its arguments: a new node gets a random key, and an innovation number follows from the two
nodes that a connection joins.
"""

import contextlib
import functools
import random
from collections.abc import Iterator
from typing import Any

import numpy as np

from .config import Rules
from .genes import Genes
from .library import Counter, as_founder, drawing_from, freeze, make_config, neat, thaw

_NEW_KEYS = 2**20, 2**40  # above those that a population counts out


class PairTracker:
    """Stands in for neat-python's innovation tracker."""

    def get_innovation_number(self, source: int, target: int, mutation: str = "") -> int:
        return (source * 0x9E3779B97F4A7 + target * 0x632BE59BD9B4F) % (2**53 - 111)  # a prime; JSON readers keep it


def make(rules: Rules, inputs: int, outputs: int, rng: np.random.Generator) -> Genes:
    """A founder."""
    with _operating(rules, inputs, outputs, rules.values["feed_forward"], rng) as config:
        return freeze(as_founder(neat.DefaultGenome(0), config), config)


def mutate(rules: Rules, genes: Genes, rng: np.random.Generator) -> Genes:
    """A mutant."""
    genome = thaw(genes, neat.DefaultGenome(0))
    while (new_key := int(rng.integers(*_NEW_KEYS))) in genome.nodes:
        pass
    with _operating(rules, genes.inputs, genes.outputs, genes.feed_forward, rng) as config:
        config.node_indexer = Counter(new_key)
        genome.mutate(config)
        return freeze(genome, config)


def cross(rules: Rules, first: Genes, second: Genes, rng: np.random.Generator) -> tuple[Genes, Genes]:
    """Two children. Each parent counts as the fitter for one, which takes its structure."""
    parents = [thaw(genes, neat.DefaultGenome(0), PairTracker()) for genes in (first, second)]
    children = []
    for genes, (fitter, other) in zip((first, second), (parents, parents[::-1]), strict=True):
        fitter.fitness, other.fitness = 1.0, 0.0
        with _operating(rules, genes.inputs, genes.outputs, genes.feed_forward, rng) as config:
            child = neat.DefaultGenome(0)
            child.configure_crossover(fitter, other, config)
            children.append(freeze(child, config))
    return children[0], children[1]


@contextlib.contextmanager
def _operating(rules: Rules, inputs: int, outputs: int, feed_forward: bool, rng: np.random.Generator) -> Iterator[Any]:
    """The genome config, which threads share: it is used only under the lock that `drawing_from` holds."""
    with drawing_from(random.Random(int(rng.integers(2**63)))):
        yield _genome_config(rules, inputs, outputs, feed_forward)


@functools.lru_cache(maxsize=32)
def _genome_config(rules: Rules, inputs: int, outputs: int, feed_forward: bool) -> Any:
    config = make_config(rules, inputs, outputs, feed_forward).genome_config
    config.innovation_tracker = PairTracker()
    return config
