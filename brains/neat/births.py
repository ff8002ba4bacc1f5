"""neat-python's operators on single genomes, with no population to count nodes and innovations.

Each is a pure function of its arguments: a new node gets a random key, and an innovation number follows from the two
nodes that a connection joins.
"""

import functools
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from .config import Rules
from .genes import Form, Genes
from .library import Child, Counter, as_founder, drawing_from, freeze, make_config, neat, thaw

_NEW_KEYS = 2**20, 2**40  # above those that a population counts out


class _Node(neat.DefaultNodeGene):
    """It spends no time on the time constant, which only continuous-time networks have."""

    _gene_attributes = tuple(part for part in neat.DefaultNodeGene._gene_attributes if part.name != "time_constant")


class PairTracker:
    """Stands in for neat-python's innovation tracker."""

    def get_innovation_number(self, source: int, target: int, mutation: str = "") -> int:
        return (source * 0x9E3779B97F4A7 + target * 0x632BE59BD9B4F) % (2**53 - 111)  # a prime; JSON readers keep it


def make(rules: Rules, form: Form, rng: np.random.Generator) -> Genes:
    """A founder."""
    with drawing_from(_stream(rng)):
        config = _genome_config(rules, form)
        return freeze(as_founder(neat.DefaultGenome(0), config), config)


def mutate(rules: Rules, genes: Genes, rng: np.random.Generator) -> Genes:
    """A mutant."""
    return offspring(rules, [(genes, None)], rng)[0]


def cross(rules: Rules, first: Genes, second: Genes, rng: np.random.Generator) -> tuple[Genes, Genes]:
    """Two children. Each parent counts as the fitter for one, which takes its structure."""
    one, other = _as_parent(first), _as_parent(second)
    with drawing_from(_stream(rng)):
        child = freeze(_crossed(one, other), _genome_config(rules, first.form))
        return child, freeze(_crossed(other, one), _genome_config(rules, second.form))


def offspring(rules: Rules, parents: Sequence[tuple[Genes, Genes | None]], rng: np.random.Generator) -> list[Genes]:
    """A mutated child of each pair. Living parents have no fitness, so a coin says which counts as the fitter."""
    children, thawed = [], {}
    new_keys = rng.integers(*_NEW_KEYS, len(parents)).tolist()
    with drawing_from(stream := _stream(rng)):
        for (own, mate), new_key in zip(parents, new_keys, strict=True):
            if mate is None:
                genome = thaw(own, neat.DefaultGenome(0), node_type=_node_type(own))
            else:
                if stream.random() < 0.5:
                    own, mate = mate, own
                for genes in own, mate:
                    if id(genes) not in thawed:
                        thawed[id(genes)] = _as_parent(genes)
                genome = _crossed(thawed[id(own)], thawed[id(mate)])
            while new_key in genome.nodes:
                new_key += 1
            config = _genome_config(rules, own.form)
            config.node_indexer = Counter(new_key)
            genome.mutate(config)
            children.append(freeze(genome, config))
    return children


def _as_parent(genes: Genes) -> Any:
    """Numbered by `PairTracker`, since its own numbers may be those of some population."""
    return thaw(genes, neat.DefaultGenome(0), PairTracker(), _node_type(genes))


def _node_type(genes: Genes) -> type:
    return neat.DefaultNodeGene if genes.clock else _Node


def _crossed(fitter: Any, other: Any) -> Any:
    other.fitness, fitter.fitness, child = 0.0, 1.0, Child(0)
    child.configure_crossover(fitter, other, None)
    return child


def _stream(rng: np.random.Generator) -> random.Random:
    return random.Random(int(rng.integers(2**63)))


@functools.lru_cache(maxsize=32)
def _genome_config(rules: Rules, form: Form) -> Any:
    """Threads share it: it is changed only under the lock that `drawing_from` holds."""
    config = make_config(rules, form).genome_config
    config.innovation_tracker = PairTracker()
    return config
