"""Ending a search by the work that it has done, so that unlike searches can be compared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..brains import Optimiser
from ..ecs import EcotopeError, unknown
from .stages import Fitness, Stage


def budgeted(stages: Sequence[Stage], steps: int, counter: str) -> list[Stage]:
    """One role's stages, which now end with the generation in which `steps` agent-steps in all have been spent.

    `counter` is a measure whose sum grows by 1 with each step of a life. Every genome's lives are charged, even
    those of a duplicate that was not played again; choosing the champion is free. A budget of 0 sets no limit.
    """
    if not steps:
        return list(stages)
    begin = stages[0].optimiser
    if begin is None or any(stage.role != stages[0].role or hasattr(stage.fitness, "save") for stage in stages):
        raise EcotopeError("stages with a budget need one role, an `optimiser`, and fitness that keeps no state.")
    latest = 0  # what the generation just scored has cost

    def metered(fitness: str | Fitness, measures: Mapping[str, np.ndarray]) -> np.ndarray:
        nonlocal latest
        for name in counter, fitness:
            if isinstance(name, str) and name not in measures:
                raise EcotopeError(f"a stage with a budget names an {unknown('measure', name, measures)}")
        latest = int(measures[counter].sum())
        return measures[fitness].mean(axis=1) if isinstance(fitness, str) else fitness(measures)

    def limited(*arguments: Any) -> Optimiser:
        return _Limited(begin(*arguments), steps, lambda: latest)

    return [replace(stage, fitness=partial(metered, stage.fitness), optimiser=limited) for stage in stages]


class _Limited:
    def __init__(self, search: Optimiser, steps: int, cost: Callable[[], int]) -> None:
        self._search, self._steps, self._cost, self._spent = search, steps, cost, 0
        self.finished = search.finished

    def ask(self) -> list[Any]:
        return self._search.ask()

    def tell(self, fitness: np.ndarray) -> dict[str, Any]:
        statistics = self._search.tell(fitness)
        self._account(self._spent + self._cost())
        return statistics | {"spent": self._spent}

    def save(self) -> Any:
        return {"spent": self._spent, "search": self._search.save()}

    def restore(self, data: Any) -> None:
        self._search.restore(data["search"])
        self._account(int(data["spent"]))

    def _account(self, spent: int) -> None:
        self._spent = spent
        over = f"it has spent its budget of {self._steps:,} agent-steps"
        self.finished = over if spent >= self._steps else self._search.finished
