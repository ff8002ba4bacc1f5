"""An evolution strategy whose time and memory grow only in proportion to the number of genes.

It is PGPE (Sehnke and others, 2010), with the ranks and the Adam steps of Salimans and others (2017).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..brains.protocol import Channels, Family, Genes
from ..brains.search import Search, packed, stream, unpacked
from ..ecs import EcotopeError, setting, settings
from .vectors import starting_point

DEFAULT_SIZE = 129
_LEAST_SIZE = 3  # the centre and one pair
_MOMENTUM, _MEMORY, _TINY = 0.9, 0.999, 1e-8  # Adam's usual constants
_MOST_CHANGE = 0.2  # of a gene's sigma, in one generation
_LEARNT = ("_centre", "_sigmas", "_slope", "_square")


@settings
class Strategy:
    sigma: float = setting(0.1, min=1e-9, max=1e9, doc="standard deviation of the first generation about its centre")
    rate: float = setting(0.03, min=0, max=1e9, doc="about the most that a gene of the centre moves in a generation")
    half_life: float = setting(0.0, min=0, doc="generations in which that rate halves; 0 keeps it as it is")
    sigma_rate: float = setting(0.1, min=0, max=1, doc="how fast each gene's own sigma adapts; 0 keeps it as it is")
    decay: float = setting(0.0, min=0, max=1, doc="times the rate, the share of each gene that a generation takes off")


class EvolutionStrategy(Search):
    """Tries pairs of genomes on opposite sides of a centre, and moves the centre towards the better of each pair.

    The centre itself is the first genome. In a population of even size it is the second too, which costs no play.
    """

    def __init__(
        self,
        family: Family,
        channels: Channels,
        size: int | None,
        seed: int,
        start: Sequence[Genes] = (),
        options: Strategy = Strategy(),  # noqa: B008 (settings are frozen)
    ) -> None:
        self._size, self._seed, self._options = DEFAULT_SIZE if size is None else size, int(seed), options
        if self._size < _LEAST_SIZE:
            raise EcotopeError(
                f"a population of {size} is too small for the evolution strategy. Use at least {_LEAST_SIZE}."
            )
        self._header, self._centre = starting_point("the evolution strategy", family, channels, seed, start)
        self._sigmas = np.full_like(self._centre, options.sigma)
        self._slope, self._square = np.zeros((2, len(self._centre)))  # Adam's running means of the gradient
        self._sample(0)

    def centre(self) -> Genes:
        """The genes about which the current generation is drawn."""
        return self._genomes[0]

    def save(self) -> Any:
        """Everything that the search needs to go on, as JSON data. The generation is drawn again from the seed."""
        return {
            "generation": self.generation,
            "seed": self._seed,
            "size": self._size,
            "header": self._header.tolist(),
            "learnt": {name: packed(getattr(self, name)) for name in _LEARNT},
        }

    def _restore(self, data: Any) -> None:
        learnt = [unpacked(data["learnt"][name]).reshape(self._centre.shape) for name in _LEARNT]
        self._seed, self._size, self._header = int(data["seed"]), int(data["size"]), np.array(data["header"], float)
        self._centre, self._sigmas, self._slope, self._square = learnt
        self._sample(int(data["generation"]))

    def _advance(self, fitness: np.ndarray) -> dict[str, Any]:
        options, noise, age = self._options, self._noise, self.generation + 1
        statistics = {"centre": float(fitness[0]), "sigma": float(self._sigmas.mean())}
        ahead, behind = centred_ranks(fitness[-2 * len(noise) :]).astype(np.float32).reshape(-1, 2).T / (2 * len(noise))
        # Unlike a matrix product, einsum gives the same bits on any number of threads.
        gradient = self._sigmas * np.einsum("p,pg->g", ahead - behind, noise)
        self._slope += (1 - _MOMENTUM) * (gradient - self._slope)
        self._square += (1 - _MEMORY) * (gradient * gradient - self._square)
        step = self._slope / (1 - _MOMENTUM**age) / (np.sqrt(self._square / (1 - _MEMORY**age)) + _TINY)
        rate = options.rate * 0.5 ** (self.generation / options.half_life) if options.half_life else options.rate
        self._centre += rate * step - min(rate * options.decay, 1.0) * self._centre
        if options.sigma_rate:  # the ranks add up to 0, so the squares need no mean taken off
            widening = options.sigma_rate * np.einsum("p,pg,pg->g", ahead + behind, noise, noise)
            self._sigmas *= 1.0 + widening.astype(float).clip(-_MOST_CHANGE, _MOST_CHANGE)
        self._sample(age)
        return statistics

    def _sample(self, generation: int) -> None:
        pairs, header = (self._size - 1) // 2, len(self._header)
        self._noise = stream(self._seed, generation + 1).standard_normal((pairs, len(self._centre)), np.float32)
        centre = np.concatenate([self._header, self._centre])
        genomes = self._genomes = [centre] * (self._size - 2 * pairs)
        offset = np.zeros_like(centre)
        for noise in self._noise:  # a genome that outlives its generation must not keep one array of them all alive
            np.multiply(self._sigmas, noise, out=offset[header:])
            genomes += centre + offset, centre - offset


def centred_ranks(scores: np.ndarray) -> np.ndarray:
    """From -0.5 for the worst to 0.5 for the best. Equal scores share a rank, so a tie moves nothing."""
    ordered = np.sort(scores)
    places = ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right") - 1
    return places / (2 * (len(scores) - 1)) - 0.5
