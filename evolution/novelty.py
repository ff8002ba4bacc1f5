"""Novelty search, Lehman and Stanley's idea: a genome is rewarded for behaving as no other has."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..ecs import EcotopeError, unknown
from ..ecs.errors import as_names


class Novelty:
    """A fitness: the mean distance to the nearest behaviours among the rest of the generation and an archive.

    A behaviour is the named measures, each averaged over arenas, as one vector; give them like scales. The
    `archived` most novel of each generation join the archive. `bonus` adds the means of other measures, by weight:
    a large weight on "has reached the goal" changes nothing until one does, and then makes it the champion.
    """

    def __init__(
        self,
        behaviour: str | Sequence[str],
        *,
        neighbours: int = 15,
        archived: int = 3,
        bonus: Mapping[str, float] | None = None,
    ) -> None:
        self._names = as_names(behaviour)
        if not self._names:
            raise EcotopeError('novelty needs at least one measure of behaviour, as in Novelty(["x", "y"]).')
        for name, count, least in ("neighbours", neighbours, 1), ("archived", archived, 0):
            if not isinstance(count, int) or count < least:
                raise EcotopeError(f"novelty's `{name}` must be a whole number of at least {least}, not {count!r}.")
        self._neighbours, self._archived, self._bonus = neighbours, archived, dict(bonus or {})
        self.archive: list[list[float]] = []

    def __call__(self, measures: Mapping[str, np.ndarray]) -> np.ndarray:
        from scipy.spatial import KDTree  # slow to load

        behaviours = np.column_stack([_means(measures, name) for name in self._names])
        bonus = [weight * _means(measures, name).sum(axis=1) for name, weight in self._bonus.items()]
        known = np.vstack([behaviours, *self.archive])
        novelty = np.zeros(len(behaviours))
        if others := min(self._neighbours, len(known) - 1):
            distances, _ = KDTree(known).query(behaviours, others + 1)
            novelty = distances[:, 1:].mean(axis=1)  # the nearest is the behaviour itself
        self.archive += behaviours[np.argsort(-novelty, kind="stable")[: self._archived]].tolist()
        return novelty + sum(bonus)

    def save(self) -> Any:
        return {"archive": list(self.archive)}

    def restore(self, data: Any) -> None:
        self.archive = list(data["archive"])


def _means(measures: Mapping[str, np.ndarray], name: str) -> np.ndarray:
    """A row for each genome."""
    if name not in measures:
        raise EcotopeError(f"novelty search names an {unknown('measure', name, measures)}")
    means = measures[name].mean(axis=1).reshape(len(measures[name]), -1)
    if not np.isfinite(means).all():
        raise EcotopeError(f"novelty search needs finite numbers, but the measure {name!r} is NaN or infinite.")
    return means
