"""Coevolution: opponents from a role's past, and a tournament that shows whether either side got anywhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..brains import Genome
from ..ecs import EcotopeError, Scenario, unknown
from .checks import check_trained_senses
from .scoring import Purpose, team_means
from .stages import Conditions, check_count
from .trainer import Trainer

EARLY_SHARE = 0.1
"""The first tenth of a side's champions are its early ones."""


@dataclass(frozen=True)
class PastAndPresent:
    """`Opponents`: the latest best in a share of the arenas, and in the rest one from each stretch of the past."""

    present: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.present <= 1:
            raise EcotopeError(f"the share of arenas against the present best is from 0 to 1, not {self.present!r}.")

    def __call__(self, archive: Sequence[Genome], rng: np.random.Generator, count: int) -> list[Genome]:
        past = count - min(int(self.present * count + rng.random()), count)  # a fraction of an arena goes by chance
        picks = (np.arange(past) + rng.random(past)) * len(archive) // max(past, 1)
        return [archive[int(pick)] for pick in picks] + [archive[-1]] * (count - past)


@dataclass(frozen=True)
class Tournament(Conditions):
    """An `Analysis`: the best of each generation of one role plays that of each generation of another.

    Every match has new arenas, which no training uses. The row role wants `measure` high, the column role low.
    Conditions that it does not name are those on which the two roles' last stages agree.
    """

    rows: str
    columns: str
    measure: str
    """One of the row role's."""
    arenas: int = 2
    """For each pair. Two are the fewest that tell luck from skill."""
    most: int = 100
    """Of a longer archive, this many evenly spaced champions play, the first and last among them."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in "arenas", "most":
            check_count(self, name, least=2)
        if self.rows == self.columns:
            raise EcotopeError(f"a tournament needs two roles, but its rows and columns are both {self.rows!r}.")

    @property
    def archived(self) -> tuple[str, str]:
        return self.rows, self.columns

    def check(self, scenario: Scenario) -> None:
        measures = scenario.set(self.set).measures_of(self.rows)
        if self.measure not in measures:
            raise EcotopeError(f"the tournament of {self.rows!r} names an {unknown('measure', self.measure, measures)}")
        if measures[self.measure] != "alive" and scenario.rows[self.rows].dtype[measures[self.measure]].shape:
            raise EcotopeError(f"a tournament needs one number an agent, but {self.measure!r} is an array.")
        world = scenario.set(self._conditions(scenario).set)
        for role in self.archived:
            check_trained_senses(scenario, scenario.training.last_stage(role, scenario.settings), world)

    def __call__(self, trainer: Trainer) -> dict[str, Any]:
        """Generations are counted for each role apart, from 0."""
        generations = {role: _evenly(len(trainer.archive[role]), self.most) for role in self.archived}
        players = {role: [trainer.archive[role][at] for at in generations[role]] for role in self.archived}
        results = self._play(trainer, players)
        return {
            "rows": self.rows,
            "columns": self.columns,
            "measure": self.measure,
            "row_generations": generations[self.rows],
            "column_generations": generations[self.columns],
            "values": results.mean(axis=2).tolist(),
            "arenas": self.arenas,
            "progress": {self.rows: progress(results), self.columns: progress(results.swapaxes(0, 1), sign=-1)},
        }

    def _conditions(self, scenario: Scenario) -> Conditions:
        one, other = (scenario.training.last_stage(role, scenario.settings) for role in self.archived)
        against = {role: brain for role, brain in _shared(one.against, other.against).items() if not callable(brain)}
        return Conditions(
            against={**against, **self.against},
            set={**_shared(one.set, other.set), **self.set},
            ticks=self.ticks or (one.ticks if one.ticks == other.ticks else None),
        )

    def _play(self, trainer: Trainer, players: Mapping[str, Sequence[Genome]]) -> np.ndarray:
        """`[row, column, arena]`."""
        shape = len(players[self.rows]), len(players[self.columns]), self.arenas
        row, column, _ = np.indices(shape).reshape(3, -1, 1)
        conditions = self._conditions(trainer.scenario)
        played = trainer.arenas(conditions.set).play(
            {**trainer.brains, **conditions.against, **players},
            {self.rows: row, self.columns: column},
            Purpose.TOURNAMENT.first_episode() + np.arange(len(row)),
            ticks=conditions.ticks,
        )
        return team_means(played[self.rows][self.measure]).reshape(shape)


def progress(results: np.ndarray, sign: int = 1) -> dict[str, float]:
    """From `[champion, opponent, arena]`: the means of the early champions and of the last against all opponents.

    `gain` is positive if the last does better. `stderr` is its error from the luck of the arenas.
    """
    champions, opponents, arenas = results.shape
    early = max(round(EARLY_SHARE * champions), 1)
    weights = np.zeros(champions)
    weights[:early] -= 1 / early
    weights[-1] += 1
    means = results.mean(axis=(1, 2))
    variances = results.var(axis=2, ddof=1).mean(axis=1) / (opponents * arenas)
    return {
        "early": float(means[:early].mean()),
        "last": float(means[-1]),
        "gain": float(sign * weights @ means),
        "stderr": float(np.sqrt(weights**2 @ variances)),
    }


def _shared(one: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in one.items() if key in other and other[key] == value}


def _evenly(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()
