"""The conditions under which a kind is judged: its trial's, and else its last stage's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..ecs import Scenario
from ..systems.brain import listed_brains
from .stages import Training, Trial


@dataclass(frozen=True)
class Judging:
    """Kinds for which these are equal are judged in the same arenas."""

    set: Mapping[str, Any] = field(default_factory=dict)
    ticks: int | None = None
    brains: Mapping[str, Any] = field(default_factory=dict)
    in_turn: tuple[str, ...] = ()
    """The roles whose brains take an arena each, as a stage's opponents do, and not a seat each."""

    def seating(self, episodes: int) -> dict[str, np.ndarray]:
        return {role: np.arange(episodes)[:, None] % len(listed_brains(self.brains[role])) for role in self.in_turn}


def trial_of(scenario: Scenario, kind: str) -> Trial:
    return getattr(scenario.training, "trials", {}).get(kind, Trial())


def judging_of(
    scenario: Scenario, kind: str, brains: Mapping[str, Any], changes: Mapping[str, Any] | None = None
) -> Judging:
    """The caller's `changes`, and its `brains` for roles that are not trained, come before the stage's."""
    training, trial = scenario.training, trial_of(scenario, kind)
    if not isinstance(training, Training):
        return Judging(brains=brains)
    stage = training.last_stage(kind, scenario.settings)
    trained = {each.role for each in training.stages_for(scenario.settings)}
    opponents = {
        role: brain
        for role, brain in stage.against.items()
        if not callable(brain) and role not in (stage.role, *trial.against) and (role in trained or role not in brains)
    }
    inherited = {key: value for key, value in stage.set.items() if key not in (changes or {})}
    ticks = stage.ticks if trial.ticks is None else trial.ticks
    return Judging({**inherited, **trial.set}, ticks, {**brains, **opponents, **trial.against}, tuple(opponents))
