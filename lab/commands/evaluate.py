"""Scoring brains on unseen arenas."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ... import evolution
from ...ecs import Scenario
from ..experiments.brains import chosen_brains
from ..experiments.opening import ScenarioSource, changes_for, open_experiment
from ..store.folder import PathLike, as_data


def evaluate(
    scenario: ScenarioSource,
    *,
    brains: Mapping[str, Any] | None = None,
    episodes: int = 100,
    lesions: Mapping[str, float] | None = None,
    seed: int = 0,
    set: Mapping[str, Any] | None = None,
    settings: PathLike | None = None,
    threads: int | None = None,
    debug: bool = False,
) -> dict[str, Any]:
    """Judge the given brains, or else the run's or the scenario's champions. `lesions` hold input channels fixed."""
    experiment = open_experiment(scenario, set, settings)
    changes = changes_for(experiment.scenario, set, settings)  # these come before a stage's
    chosen = chosen_brains(experiment, brains)
    evaluation = evolution.evaluate(
        experiment.scenario, chosen, episodes, seed=seed, set=changes, lesions=lesions, threads=threads, debug=debug
    )
    return {"command": "evaluate", **as_result(experiment.scenario, evaluation)}


def as_result(scenario: Scenario, evaluation: evolution.Evaluation) -> dict[str, Any]:
    estimates = {name: estimate._asdict() for name, estimate in evaluation.measures.items()}
    result = {
        "episodes": evaluation.episodes,
        "agent_steps": evaluation.agent_steps,
        "seconds": evaluation.seconds,
        "measures": {name: value for name, value in estimates.items() if np.ndim(value["mean"]) == 0},
        "vectors": {name: value for name, value in estimates.items() if np.ndim(value["mean"])},
        "behaviour": _behaviour(scenario, evaluation),
    }
    return as_data(result)


def _behaviour(scenario: Scenario, evaluation: evolution.Evaluation) -> dict[str, Any] | None:
    """For each situation, the share of each action. A situation that never arose has no shares."""
    table = getattr(scenario.training, "behaviour", None)
    names = [name for name in evaluation.measures if table and table.measure in (name, name.partition(".")[2])]
    if table is None or not names:
        return None
    counts = np.reshape(evaluation.measures[names[0]].mean, (len(table.situations), len(table.actions)))
    with np.errstate(invalid="ignore"):
        shares = counts / counts.sum(axis=1, keepdims=True)
    return {"situations": table.situations, "actions": table.actions, "shares": shares, "counts": counts}
