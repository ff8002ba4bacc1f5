"""Ending a search by the work that it has done, so that unlike searches can be compared."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..brains import Optimiser
from ..ecs import EcotopeError, unknown
from .stages import Stage


def budgeted(stage: Stage, steps: int, counter: str) -> Stage:
    """The stage, but its role's search ends with the generation in which `steps` agent-steps have been spent.

    `counter` is a measure that grows by 1, in all, with each step of a life. Every genome's lives are charged, even
    those of a duplicate that was not played again; choosing the champion is free. A budget of 0 sets no limit.
    """
    fitness, begin = stage.fitness, stage.optimiser
    if not steps:
        return stage
    if begin is None or hasattr(fitness, "save"):
        raise EcotopeError("a stage with a budget needs an `optimiser`, and a fitness that keeps no state.")
    latest = 0  # what the generation just scored has cost

    def metered(measures: Mapping[str, np.ndarray]) -> np.ndarray:
        nonlocal latest
        for name in counter, fitness:
            if isinstance(name, str) and name not in measures:
                raise EcotopeError(f"a stage with a budget names an {unknown('measure', name, measures)}")
        latest = int(measures[counter].sum())
        return measures[fitness].mean(axis=1) if isinstance(fitness, str) else fitness(measures)

    return dataclasses.replace(
        stage, fitness=metered, optimiser=lambda *arguments: _Limited(begin(*arguments), steps, lambda: latest)
    )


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
