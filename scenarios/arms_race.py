"""Predators and prey evolve side by side, each against the other's present and past champions.

The rules are those of `predator-prey`, except that predators are a quarter faster, and both sides see by 16 rays
instead of the nearest opponent. The shipped champions are those of `ecotope train arms-race --seed 0`.
"""

from typing import Any

from ecotope.ecs import Settings, setting, settings
from ecotope.evolution import PastAndPresent, Stage, Tournament, Training, Trial
from ecotope.scenarios import predator_prey_extras
from ecotope.scenarios.predator_prey import DATA, EPISODE


@settings
class Race:
    generations: int = setting(40, min=1, doc="of each side")
    population: int = setting(40, min=1, doc="of each side")
    predator_arenas: int = setting(16, min=1, doc="for each predator in each generation")
    prey_arenas: int = setting(24, min=1, doc="for each prey in each generation")
    present: float = setting(0.5, min=0, max=1, doc="share of arenas against the latest best; the rest meet past ones")


MATCH: dict[str, Any] = {"set": EPISODE, "ticks": 600}


def stages(chosen: Settings) -> list[Stage]:
    race = chosen.training
    rivals = PastAndPresent(race.present)
    both = {"generations": race.generations, "population": race.population, "champion": "last", **MATCH}
    return [
        Stage("predator", "meals", arenas=race.predator_arenas, against={"prey": rivals}, **both),
        Stage("prey", "survival", arenas=race.prey_arenas, against={"predator": rivals}, alongside=True, **both),
    ]


def against_scripted(opponent: str, measure: str) -> Trial:
    """A yardstick that neither side meets in training. It keeps the thesis's sight, whatever the settings."""
    return Trial([measure], against={opponent: "scripted"}, set=EPISODE | {f"{opponent}.rays": 0}, ticks=MATCH["ticks"])


scenario = predator_prey_extras.scenario.extend(
    settings={"training": Race()},
    set={"predator.speed": 1.25, "predator.rays": 1, "prey.rays": 1},
    champions={
        role: {**shipped, "trained": DATA / f"arms-race-{role}.json"}
        for role, shipped in predator_prey_extras.scenario.champions.items()
    },
    training=Training(
        stages,
        trials={"predator": against_scripted("prey", "meals"), "prey": against_scripted("predator", "survival")},
        analyses={"tournament": Tournament("predator", "prey", "meals", **MATCH)},
    ),
)
