"""Several objectives at once, by Deb and others' NSGA-II. The sorting into fronts and the crowding are pymoo's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..brains.protocol import Channels, Family, Genes
from ..ecs import EcotopeError
from ..ecs.errors import as_names
from .keeping import Columns, Keeper, Keeping, check_share


@dataclass(frozen=True, kw_only=True)
class Pareto(Keeping):
    """An optimiser for any family. It seeks the front: the genomes that no other beats in one objective for free."""

    most: str | Sequence[str] = ()
    """The measures that are to be high."""
    least: str | Sequence[str] = ()
    """Those that are to be low."""
    crossover: float = 0.5
    """The share of children that have two parents. All are mutated."""

    library: ClassVar = "pymoo"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share(self, "crossover")
        for name in "most", "least":
            object.__setattr__(self, name, tuple(as_names(getattr(self, name))))
        if not 2 <= len(self.reads) == len(set(self.reads)):
            raise EcotopeError(
                'Pareto needs two or more different measures, as in Pareto(most="meals", least="effort"), and has '
                f"{', '.join(self.reads) or 'none'}."
            )

    @property
    def reads(self) -> tuple[str, ...]:
        return *self.most, *self.least

    def __call__(
        self, family: Family, channels: Channels, size: int | None, seed: int, start: Sequence[Genes] = ()
    ) -> Keeper:
        return _Front(self, family, channels, size, seed, start)


class _Front(Keeper):
    """It keeps a population's worth of the best fronts, and shows the first front of those that are proven."""

    _options: Pareto

    def __init__(self, options: Pareto, *arguments: Any) -> None:
        self._sorting = options.imported("util.nds.non_dominated_sorting").NonDominatedSorting()
        self._crowding = options.imported("operators.survival.rank_and_crowding.metrics").get_crowding_function("cd")
        self._wishes = {name: "most" if name in options.most else "least" for name in options.reads}
        self._signs = np.array([-1.0 if wish == "most" else 1.0 for wish in self._wishes.values()])  # pymoo minimises
        super().__init__(options, *arguments)

    def layout(self, columns: Columns) -> dict[str, Any]:
        costs = np.column_stack([columns[name] for name in self.reads]) * self._signs
        holds, known = np.zeros(len(costs), bool), np.flatnonzero(np.isfinite(costs).all(axis=1))
        holds[known[self._sorting.do(costs[known], only_non_dominated_front=True)]] = True
        return {"objectives": self._wishes, "holds": holds}

    def _costs(self, members: np.ndarray) -> np.ndarray:
        return self._means[members, 1:] * self._signs

    def _ranked(self, members: np.ndarray) -> np.ndarray:
        """Front by front, and in each the least crowded first. The young win ties, so that plateaus are crossed."""
        costs, parts = self._costs(members), []
        for front in self._sorting.do(costs):
            parts.append(members[front[np.lexsort((-front, -self._crowding.do(costs[front])))]])
        return np.concatenate(parts)

    def _chosen(self, members: np.ndarray) -> np.ndarray:
        return self._ranked(members)[: self._size]

    def _result(self, proven: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        members = np.flatnonzero(proven if proven.any() else ~proven)
        front = members[self._sorting.do(self._costs(members), only_non_dominated_front=True)]
        distinct = front[np.unique(self._costs(front), axis=0, return_index=True)[1]]
        return distinct, self._ranked(np.arange(len(proven)))

    def _children(self, count: int, rng: np.random.Generator) -> list[Genes]:
        winners = rng.integers(len(self._parents), size=(count, 2, 2)).min(axis=2)  # of tournaments of two
        return self._offspring(self._parents[winners], self._options.crossover, rng)

    def _figures(self) -> dict[str, Any]:
        bests = self._costs(self._shown).min(axis=0) * self._signs
        names = (f"{wish}_{name}" for name, wish in self._wishes.items())
        return {"on_the_front": len(self._shown), **dict(zip(names, bests.tolist(), strict=True))}
