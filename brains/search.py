"""What all ask/tell optimisers share: the order of calls, and the checks on scores and on saved data."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..ecs import EcotopeError
from .protocol import Genes


class Search:
    """A base for an `Optimiser`. A subclass keeps `_genomes` and defines `_advance`, `save` and `_restore`."""

    finished: str | None = None
    generation: int = 0
    _genomes: Sequence[Genes]
    _asked = False

    def ask(self) -> list[Genes]:
        """The current generation. Asking again gives the same genomes."""
        if self.finished:
            raise EcotopeError(f"the search has finished: {self.finished}. Check `finished` before calling ask().")
        self._asked = True
        return list(self._genomes)

    def tell(self, fitness: np.ndarray) -> dict[str, Any]:
        """Take one finite score for each genome asked, and move on. Returns JSON statistics of that generation."""
        if not self._asked:
            raise EcotopeError(
                "tell() was called with no generation waiting for scores. Call ask() before each tell()."
            )
        statistics = self._advance(self._checked(fitness))
        self._asked = False
        self.generation += 1
        return statistics

    def restore(self, data: Any) -> None:
        """Go on from what `save` returned, exactly."""
        try:
            generation = int(data["generation"])
            self._restore(data)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise EcotopeError(
                f"the saved search is damaged, or is not one of {type(self).__name__} ({error!r}). Train afresh."
            ) from None
        self.generation, self._asked = generation, False

    def _advance(self, fitness: np.ndarray) -> dict[str, Any]:
        raise NotImplementedError

    def _restore(self, data: Any) -> None:
        raise NotImplementedError

    def _checked(self, fitness: np.ndarray) -> np.ndarray:
        scores = as_scores(fitness, len(self._genomes))
        for genome in np.flatnonzero(~np.isfinite(scores))[:1]:
            raise EcotopeError(
                f"genome {genome} of generation {self.generation} has the fitness {scores[genome]}. "
                "Fitness must be finite: look for a division by zero, or a mean of nothing, in the fitness function."
            )
        return scores


def as_scores(fitness: Any, count: int, advice: str = "") -> np.ndarray:
    """A new array of one float for each of `count` genomes."""
    wanted = f"fitness must be one number for each of the {count} genomes"
    try:
        scores = np.array(fitness, dtype=float)
    except (TypeError, ValueError) as error:
        raise EcotopeError(f"{wanted}: {error}.{advice}") from None
    if scores.shape != (count,):
        raise EcotopeError(f"{wanted}, but it has the shape {scores.shape}.{advice}")
    return scores


def stream(seed: int, *keys: int) -> np.random.Generator:
    """The random stream for a seed and, say, a generation: a search that uses these has no random state to save."""
    return np.random.default_rng(np.random.SeedSequence(int(seed) % 2**64, spawn_key=keys))


def packed(array: np.ndarray) -> dict[str, Any]:
    """An array as JSON data, exactly. It is written and read some twenty times as fast as a list of its numbers."""
    contents = base64.b64encode(array.tobytes()).decode()
    return {"dtype": array.dtype.str, "shape": list(array.shape), "base64": contents}


def unpacked(data: Any) -> np.ndarray:
    return np.frombuffer(base64.b64decode(data["base64"]), data["dtype"]).reshape(data["shape"]).copy()
