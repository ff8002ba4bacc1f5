"""CMA-MAE, Fontaine and Nikolaidis's idea: CMA-ES searches that climb towards wherever the archive gains most.

Each cell has a threshold, which creeps up towards the fitness of those who land there. A search ranks its samples by
how far they beat their cells' thresholds, so it tires of any place and moves on. Searches and thresholds are pyribs's.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from ..brains.protocol import Channels, Family, Genes
from ..brains.search import packed, stream, unpacked
from ..ecs import EcotopeError
from ..ecs.errors import check_whole
from .keeping import Keeper, are_vectors, check_share
from .map_elites import Archive, Gridded

_MOST_FOR_FULL_COVARIANCE = 300  # genes. Past this, each search learns only a step size for each gene.
_USUAL_SAMPLES, _LEAST_SAMPLES = 20, 4
_LEARNT = ("current_eval", "mean", "sigma", "pc", "ps")  # all that a search carries on, besides its covariance


@dataclass(frozen=True)
class CmaMae(Gridded):
    """An optimiser for genes that are one float vector. The first `family.header` genes stay as they are."""

    sigma: float = field(default=0.5, kw_only=True)
    """The step size with which a search sets out from an elite."""
    learning_rate: float = field(default=0.05, kw_only=True)
    """How fast a threshold rises. Towards 0 it seeks fitness alone, and towards 1 new cells."""
    floor: float | None = field(default=None, kw_only=True)
    """The threshold of an empty cell. By default, a standard deviation below the first generation's worst fitness."""
    emitters: int | None = field(default=None, kw_only=True)
    """How many searches share a generation. By default, one for about every 20 children."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share(self, "learning_rate")
        if not (isinstance(self.sigma, Real) and 0 < self.sigma < math.inf):
            raise EcotopeError(f"CmaMae's `sigma` must be a number above 0, not {self.sigma!r}.")
        if not (self.floor is None or (isinstance(self.floor, Real) and math.isfinite(self.floor))):
            raise EcotopeError(f"CmaMae's `floor` must be a finite number or None, not {self.floor!r}.")
        if self.emitters is not None:
            check_whole("CmaMae's `emitters`", self.emitters, 1, 10_000)

    def __call__(
        self, family: Family, channels: Channels, size: int | None, seed: int, start: Sequence[Genes] = ()
    ) -> Keeper:
        if not are_vectors(list(start) or [family.make(channels, stream(seed, 0, n)) for n in range(8)]):
            raise EcotopeError(
                f"CmaMae needs genes that are float vectors of one length, and those of these {family.name} brains "
                "are not. Use MapElites, which takes any."
            )
        return _Annealing(self, family, channels, size, seed, start)


class _Annealing(Archive):
    _options: CmaMae
    _searches: list[Any]

    def __init__(self, options: CmaMae, *arguments: Any) -> None:
        super().__init__(options, *arguments)
        if min(shares := self._shares()) < _LEAST_SAMPLES:
            raise EcotopeError(
                f"a population of {self._size} has {sum(shares)} children for {len(shares)} `emitters`, and each "
                f"needs {_LEAST_SAMPLES}. Raise the population."
            )

    def save(self) -> Any:
        if not self._searches:
            return super().save()
        cells = self._thresholds.data(["index", "threshold"])
        return super().save() | {
            "floor": float(self._thresholds.threshold_min),
            "thresholds": {name: packed(column) for name, column in cells.items()},
            "header": packed(self._header),
            "searches": [_learnt(search) for search in self._searches],
        }

    def _restore(self, data: Any) -> None:
        self._searches = []
        if "searches" in data:
            self._size, self._header = int(data["size"]), unpacked(data["header"])
            self._set_out(data["floor"], unpacked(data["searches"][0][0]["mean"]))
            for search, parts in zip(self._searches, data["searches"], strict=True):
                for part, learnt in zip((search, search.cov), parts, strict=True):
                    vars(part).update({name: unpacked(value)[()] for name, value in learnt.items()})
            cells, thresholds = (unpacked(data["thresholds"][name]) for name in ("index", "threshold"))
            unread = {"solution": np.zeros((len(cells), 1)), "measures": np.zeros((len(cells), len(self.reads)))}
            self._thresholds._store.add(cells, {"threshold": thresholds, "objective": thresholds, **unread})
        super()._restore(data)

    def _begin(self, entrants: Sequence[Genes]) -> None:
        self._searches = []
        super()._begin(entrants)

    def _shares(self) -> list[int]:
        """How many children each search has."""
        children = self._size - self._replays
        emitters = self._options.emitters or max(round(children / _USUAL_SAMPLES), 1)
        return [len(part) for part in np.array_split(range(children), emitters)]

    def _set_out(self, floor: float, centre: np.ndarray) -> None:
        options, library = self._options, self._options.imported("emitters.opt")
        full = len(centre) <= _MOST_FOR_FULL_COVARIANCE
        strategy = _uncompiled(library.CMAEvolutionStrategy if full else library.SeparableCMAEvolutionStrategy)
        self._thresholds = options.grid(learning_rate=options.learning_rate, threshold_min=floor)
        self._searches = [strategy(float(options.sigma), len(centre), share) for share in self._shares()]
        for search in self._searches:
            search.reset(centre)

    def _children(self, count: int, rng: np.random.Generator) -> list[Genes]:
        for search in self._searches:
            search._rng = rng
        return [np.concatenate([self._header, point]) for search in self._searches for point in search.ask()]

    def _learn(self, scores: np.ndarray) -> None:
        if not self._genes:
            self._searches = []
            return
        fit = np.isfinite(scores).all(axis=1)
        fitness, first = scores[fit, 0], not self._searches
        if first:
            self._header = self._genes[0][: getattr(self._family, "header", 0)]
            floor = fitness.min() - (fitness.std() or 1) if self._options.floor is None else self._options.floor
            self._set_out(float(floor), self._genes[0][len(self._header) :])
        gains = np.zeros(len(scores))
        if fit.any():
            nothing = np.zeros((len(fitness), 1), np.int64)
            gains[fit] = self._thresholds.add(nothing, fitness, self._within(scores[fit, 1:]))["value"]
        gains[~fit] = gains.min() - 1
        rng = stream(self._seed, self.generation, 1)
        for search, own in zip(self._searches, np.split(gains, np.cumsum(self._shares())), strict=False):
            if not first:
                order = np.argsort(-own, kind="stable")
                search.tell(order, own, len(own) // 2)
            if first or search.check_stop(own[order]):
                search.reset(self._genes[rng.choice(self._parents)][len(self._header) :])


def _uncompiled(strategy: type) -> type:
    """Its numba helpers are a few array operations each, and take ten seconds to compile in every process."""
    helpers = {name: getattr(getattr(strategy, name), "py_func", None) for name in vars(strategy)}
    return type(strategy.__name__, (strategy,), {name: staticmethod(f) for name, f in helpers.items() if f})


def _learnt(search: Any) -> list[dict[str, Any]]:
    """Its own attributes, and those of its covariance."""
    parts = {name: getattr(search, name) for name in _LEARNT}, vars(search.cov)
    return [{name: packed(np.asarray(value)) for name, value in part.items() if name != "dtype"} for part in parts]
