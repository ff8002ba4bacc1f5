"""The champions' paths and films. They are made when training ends, because a report runs no code from a folder."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...components import Position
from ...ecs import Grid, World
from ...evolution import Trainer
from ...evolution.judging import judging_of
from ...evolution.scoring import Purpose, team_means
from ...systems.brain import listed_brains
from ..store.folder import FORMAT, PATHS, write

_MOST_TICKS = 2000
_CANDIDATES = 15

_log = logging.getLogger("ecotope")


def save_paths(folder: Path, trainer: Trainer, measures: Mapping[str, str | None], judged: int, debug: bool) -> None:
    """Each champion in a typical held-out arena: of the first few `judged`, that with the median main measure.

    A path or a film that cannot be drawn does not cost the run its result.
    """
    scenario = trainer.scenario
    for role, champion in trainer.champions.items():
        if scenario.space is not None and Position in scenario.rows[role].components and champion.network is not None:
            try:
                path, film = _traced(trainer, role, measures[role], min(judged // 4, _CANDIDATES), debug)
            except Exception as error:
                _log.warning("The path of %s could not be drawn for the report: %s", role, error)
            else:
                write(folder / PATHS / f"{role}.json", path)
                if film:
                    write(folder / PATHS / f"{role}.gif", film)


def _traced(trainer: Trainer, role: str, measure: str | None, candidates: int, debug: bool) -> tuple[bytes, bytes]:
    from ...systems.render.paths import trace_paths
    from ...systems.render.video import Clip

    judging = judging_of(trainer.scenario, role, trainer.brains)
    scenario = trainer.scenario.set(judging.set)
    brains = {**judging.brains, **{other: listed_brains(judging.brains[other])[0] for other in judging.in_turn}}
    episodes = Purpose.HELD_OUT.first_episode() + np.arange(max(candidates, 1))
    if measure and candidates > 1:
        played = trainer.arenas(judging.set).play(brains, {}, episodes, ticks=judging.ticks)[role]
        episodes = episodes[team_means(played[measure.removeprefix(f"{role}.")]).argsort(kind="stable")]
    ticks = min(scenario.ticks if judging.ticks is None else judging.ticks, _MOST_TICKS)
    world = World(scenario, trainer.seed, series=False, brains=brains, threads=1, debug=debug)
    world.reset(int(episodes[len(episodes) // 2]))
    world.observers.append(clip := Clip(ticks, isinstance(scenario.space, Grid)))
    paths = {"format": FORMAT, **trace_paths(world, ticks).model_dump()}
    if clip.failure:
        _log.warning("%s could not be filmed for the report: %s", role, clip.failure)
    return json.dumps(paths, separators=(",", ":")).encode() + b"\n", b"" if clip.failure else clip.finish()
