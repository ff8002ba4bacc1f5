"""CMA-ES, from the `cmaes` library, for brain families whose genes are one vector of floats."""

import contextlib
import functools
import math
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ..brains.protocol import Channels, Family, Genes
from ..brains.search import Search, stream
from ..ecs import EcotopeError, setting, settings
from .vectors import starting_point

_LEARNT = ("_mean", "_sigma", "_C", "_pc", "_p_sigma", "_g")  # all that cmaes.CMA carries between generations
_LEAST_SIZE = 4  # below it the library's learning rates divide by zero
_MOST_GENES = 5000  # a generation then takes some 10 GB
_BLAS_LOCK = threading.RLock()  # the thread count belongs to the whole process
_thread_pools = functools.cache(ThreadpoolController)


@contextlib.contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The bits of a matrix product or decomposition depend on how many threads share it."""
    with _BLAS_LOCK, _thread_pools().limit(limits=1, user_api="blas"):
        yield


@settings
class Cma:
    """CMA-ES tunes everything but its first step size by itself."""

    sigma: float = setting(0.5, min=1e-9, max=1e9, doc="standard deviation of the first generation about its mean")
    least_sigma: float = setting(0.0, min=0, max=1e9, doc="the standard deviation stays above this in every direction")
    restarts: int = setting(0, min=0, doc="how many times a search that has converged or stalled begins again")
    patience: int = setting(0, min=0, doc="generations without a new best that count as a stall; 0 suits the genes")
    growth: float = setting(2.0, min=1, max=10, doc="each restart multiplies the population by this")

    def __post_init__(self) -> None:
        if self.least_sigma > self.sigma:
            raise ValueError(f"`least_sigma` ({self.least_sigma:g}) cannot be above `sigma` ({self.sigma:g})")


class CMAES(Search):
    """Searches about the first genome of `start`, or else about the centre of the family's random genomes.

    Every restart begins there too. A `size` of None is the library's choice for the number of genes.
    """

    _best: float | None

    def __init__(
        self,
        family: Family,
        channels: Channels,
        size: int | None,
        seed: int,
        start: Sequence[Genes] = (),
        options: Cma = Cma(),  # noqa: B008 (settings are frozen)
    ) -> None:
        if size is not None and size < _LEAST_SIZE:
            raise EcotopeError(f"a population of {size} is too small for CMA-ES. Use at least {_LEAST_SIZE}.")
        self._seed, self._options = int(seed), options
        self._header, self._origin = starting_point("CMA-ES", family, channels, seed, start)
        if len(self._origin) > _MOST_GENES:
            raise EcotopeError(
                f"CMA-ES keeps a number for every pair of genes, and {len(self._origin):,} genes are too many. "
                f"Use `optimiser=EvolutionStrategy`, or a brain of at most {_MOST_GENES:,} weights."
            )
        self._begin(size, 0)
        self._sample(0)

    def centre(self) -> Genes:
        """The genes about which the current generation is drawn."""
        return np.concatenate([self._header, self._cma.mean])

    def save(self) -> Any:
        """Everything that the search needs to go on, as JSON data."""
        return {
            "generation": self.generation,
            "seed": self._seed,
            "size": len(self._genomes),
            "header": self._header.tolist(),
            "learnt": {name: value.tolist() for name, value in self._learnt.items()},
            "origin": self._origin.tolist(),
            "attempt": [self._restarts, self._best, self._stalled],
        }

    def _restore(self, data: Any) -> None:
        learnt, (restarts, best, stalled) = data["learnt"], data.get("attempt", (0, None, 0))
        self._seed, self._header = int(data["seed"]), np.array(data["header"], dtype=float)
        self._origin = np.array(data.get("origin", learnt["_mean"]), dtype=float)
        self._begin(int(data["size"]), int(restarts))
        self._best, self._stalled = best, int(stalled)
        for name in _LEARNT:
            value = np.array(learnt[name]).reshape(np.shape(getattr(self._cma, name)))
            setattr(self._cma, name, value if value.ndim else value.item())
        self._sample(int(data["generation"]))

    def _begin(self, size: int | None, restarts: int) -> None:
        import cmaes  # it loads SciPy, which is slow

        self._cma = cmaes.CMA(self._origin, self._options.sigma, population_size=size)
        self._restarts, self._stalled = restarts, 0
        self._best = None

    @_one_blas_thread()
    def _advance(self, fitness: np.ndarray) -> dict[str, Any]:
        options, cma = self._options, self._cma
        statistics = {"sigma": self._spread()} | ({"restarts": self._restarts} if options.restarts else {})
        points = [genes[len(self._header) :] for genes in self._genomes]
        cma.tell(list(zip(points, (-fitness).tolist(), strict=True)))
        if options.least_sigma:
            narrowest = math.sqrt(max(np.linalg.eigvalsh(cma._C)[0], 1e-300))
            cma._sigma = max(cma._sigma, options.least_sigma / narrowest)
        self._stalled += 1
        if self._best is None or fitness.max() > self._best:
            self._best, self._stalled = float(fitness.max()), 0
        patience = options.patience or 10 + math.ceil(30 * cma.dim / cma.population_size)  # Auger and Hansen's
        if self._restarts < options.restarts and (self._stalled >= patience or self._ending()):
            self._begin(round(cma.population_size * options.growth), self._restarts + 1)
        self._sample(self.generation + 1)
        return statistics

    @_one_blas_thread()
    def _sample(self, generation: int) -> None:
        cma = self._cma
        self._learnt = {name: np.array(getattr(cma, name)) for name in _LEARNT}  # sampling rounds the covariance
        cma.reseed_rng(int(stream(self._seed, generation + 1).integers(2**32)))
        points = [cma.ask() for _ in range(cma.population_size)]
        if generation == 0:
            points[0] = cma.mean  # so that a start genome is itself scored
        self._genomes = [np.concatenate([self._header, point]) for point in points]
        self.finished = self._ending()

    def _ending(self) -> str | None:
        if 1e-12 < (spread := self._spread()) < 1e12:
            return None
        return f"CMA-ES has {'converged' if spread < 1 else 'diverged'}: its step size is {spread:.1e}"

    def _spread(self) -> float:
        """The largest standard deviation of any gene."""
        return float(self._cma._sigma) * math.sqrt(self._cma._C.diagonal().max())
