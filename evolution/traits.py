"""A kind's `gene` fields as a vector that a search can vary."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..ecs.model.genes import Gene, crossed, mutated

Traits = dict[str, Any]


class TraitSpace:
    """Every vector stands for valid traits, and 1 in it is about four mutations' worth, as it is for a brain's weight.

    A number past a bound is reflected in it, so that a search meets no plateau there. Whole numbers are rounded.
    """

    def __init__(self, genes: Mapping[str, Gene], names: Sequence[str], founders: Sequence[Traits]) -> None:
        """Those of a kind's `genes` that are `names` vary, beginning with the `founders`' values."""
        self._genes, self._founders = genes, founders
        self._places: dict[str, slice] = {}
        self.size = 0
        ranges = []
        for name in names:
            count = math.prod(genes[name].shape)
            self._places[name], self.size = slice(self.size, self.size + count), self.size + count
            ranges += [_range(genes[name])] * count
        self._low, self._high, self._unit = np.array(ranges).reshape(-1, 3).T
        self._decoded = functools.lru_cache(4096)(self._decode)  # a parent is read for each of its children

    def make(self, rng: np.random.Generator) -> np.ndarray:
        """A mutant of a founder."""
        return self.vector(mutated(self._genes, self._founders[int(rng.integers(len(self._founders)))], rng))

    def mutate(self, vector: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.vector(mutated(self._genes, self._all(vector), rng))

    def cross(self, first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.vector(crossed(self._genes, self._all(first), self._all(second), rng))

    def vector(self, traits: Mapping[str, Any]) -> np.ndarray:
        """What the traits lack is as in the first founder."""
        vector = np.empty(self.size)
        for name, place in self._places.items():
            value, options = traits.get(name, self._founders[0][name]), self._genes[name].options
            vector[place] = options.index(value) if options else np.ravel(value)
        return vector / self._unit

    def traits(self, vector: np.ndarray) -> Traits:
        return dict(self._decoded(vector.tobytes()))

    def _decode(self, vector: bytes) -> Traits:
        values = np.frombuffer(vector) * self._unit
        if ((values < self._low) | (values > self._high)).any():
            values = np.array([_reflected(*each) for each in zip(values, self._low, self._high, strict=True)])
        traits = {}
        for name, place in self._places.items():
            gene, own = self._genes[name], values[place]
            if gene.options:
                own = np.take(gene.options, np.rint(own).astype(int), mode="clip")
            elif gene.dtype != float:
                own = np.rint(own).clip(gene.low, gene.high).astype(gene.dtype)
            traits[name] = own.reshape(gene.shape).tolist()
        return traits

    def _all(self, vector: np.ndarray) -> Traits:
        return {**self._founders[0], **self.traits(vector)}


def can_vary(gene: Gene) -> bool:
    return gene.low < gene.high and gene.chance != 0 and (gene.sigma != 0 or gene.dtype != float)


def _range(gene: Gene) -> tuple[float, float, float]:
    """Its bounds, and a unit that is a power of two, so that a trait comes back from its vector exactly."""
    low, high = (0, len(gene.options) - 1) if gene.options else (gene.low, gene.high)
    step = (high - low) / 20 if isinstance(gene.sigma, str) else gene.sigma
    if gene.dtype != float:  # each whole number has a stretch of the same length
        low, high, step = low - 0.5, high + 0.5, max(step, 0.25 if gene.dtype == bool else 0.5)
    return low, high, 2.0 ** round(math.log2(4 * step)) if 0 < step < math.inf else 1.0


def _reflected(value: float, low: float, high: float) -> float:
    if low <= value <= high or low == high:
        return min(max(value, low), high)
    edge, inward = (low, 1) if value < low else (high, -1)
    excess = abs(value - edge) % (2 * (high - low))
    return min(max(edge + inward * min(excess, 2 * (high - low) - excess), low), high)
