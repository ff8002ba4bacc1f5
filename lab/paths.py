"""Pictures of the champions' paths. They are drawn when training ends, because a report runs no code from a folder."""

import io
import logging
from pathlib import Path

from ..components import Position
from ..ecs import World
from ..evolution import Trainer, Trial
from ..evolution.scoring import Purpose
from .folder import PATHS, write

_MOST_TICKS = 2000
_DPI = 130

_log = logging.getLogger("ecotope")


def save_paths(folder: Path, trainer: Trainer, debug: bool) -> None:
    """Each champion in its first held-out arena. One that cannot be drawn does not cost the run its result."""
    scenario = trainer.scenario
    for role, champion in trainer.champions.items():
        if scenario.space is not None and Position in scenario.rows[role].components and champion.network is not None:
            try:
                contents = _picture(trainer, role, debug)
            except Exception as error:
                _log.warning("The path of %s could not be drawn for the report: %s", role, error)
            else:
                write(folder / PATHS / f"{role}.png", contents)


def _picture(trainer: Trainer, role: str, debug: bool) -> bytes:
    from ..systems.render import draw_path

    trial = trainer.scenario.training.trials.get(role, Trial())
    scenario = trainer.scenario.set(trial.set)
    world = World(
        scenario, trainer.seed, series=False, brains=trainer.champions | trial.against, threads=1, debug=debug
    )
    world.reset(Purpose.HELD_OUT.first_episode())
    contents = io.BytesIO()
    figure = draw_path(world, min(scenario.ticks if trial.ticks is None else trial.ticks, _MOST_TICKS))
    figure.savefig(contents, format="png", dpi=_DPI)
    return contents.getvalue()
