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

_LEARNT = ("_mean", "_sigma", "_C", "_pc", "_p_sigma", "_g")  # all that cmaes.CMA carries between generations
_LEAST_SIZE = 4  # below it the library's learning rates divide by zero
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


class CMAES(Search):
    """Searches about the first genome of `start`, or else about the centre of the family's random genomes.

    The first `family.header` genes, if the family has that attribute, stay as they are. A `size` of None is the
    library's choice for the number of genes.
    """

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
        rng = stream(seed, 0)
        founders = list(start[:1]) or [family.make(channels, rng) for _ in range(100)]
        first = founders[0]
        if not all(isinstance(g, np.ndarray) and g.dtype == float and g.shape == (first.size,) for g in founders):
            raise EcotopeError(
                f"CMA-ES needs genes that are one float vector of a fixed length, and those of a {family.name} brain "
                "are not. Use a dense brain, or the genetic algorithm."
            )
        self._seed = int(seed)
        self._header = first[: getattr(family, "header", 0)]
        self._begin(np.mean(founders, axis=0)[len(self._header) :], options.sigma, size)
        self._sample(0)

    def save(self) -> Any:
        """Everything that the search needs to go on, as JSON data."""
        return {
            "generation": self.generation,
            "seed": self._seed,
            "size": len(self._genomes),
            "header": self._header.tolist(),
            "learnt": {name: value.tolist() for name, value in self._learnt.items()},
        }

    def _restore(self, data: Any) -> None:
        learnt = data["learnt"]
        self._seed, self._header = int(data["seed"]), np.array(data["header"], dtype=float)
        self._begin(np.array(learnt["_mean"], dtype=float), 1.0, int(data["size"]))
        for name in _LEARNT:
            value = np.array(learnt[name]).reshape(np.shape(getattr(self._cma, name)))
            setattr(self._cma, name, value if value.ndim else value.item())
        self._sample(int(data["generation"]))

    def _begin(self, mean: np.ndarray, sigma: float, size: int | None) -> None:
        import cmaes  # it loads SciPy, which is slow

        self._cma = cmaes.CMA(mean, sigma, population_size=size)

    @_one_blas_thread()
    def _advance(self, fitness: np.ndarray) -> dict[str, Any]:
        spread = self._spread()
        points = [genes[len(self._header) :] for genes in self._genomes]
        self._cma.tell(list(zip(points, (-fitness).tolist(), strict=True)))
        self._sample(self.generation + 1)
        return {"sigma": spread}

    @_one_blas_thread()
    def _sample(self, generation: int) -> None:
        cma = self._cma
        self._learnt = {name: np.array(getattr(cma, name)) for name in _LEARNT}  # sampling rounds the covariance
        cma.reseed_rng(int(stream(self._seed, generation + 1).integers(2**32)))
        points = [cma.ask() for _ in range(cma.population_size)]
        if generation == 0:
            points[0] = cma.mean  # so that a start genome is itself scored
        self._genomes = [np.concatenate([self._header, point]) for point in points]
        spread = self._spread()
        self.finished = None
        if not 1e-12 < spread < 1e12:
            self.finished = f"CMA-ES has {'converged' if spread < 1 else 'diverged'}: its step size is {spread:.1e}"

    def _spread(self) -> float:
        """The largest standard deviation of any gene."""
        return float(self._cma._sigma) * math.sqrt(self._cma._C.diagonal().max())
