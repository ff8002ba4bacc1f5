"""Predators learn to hunt and prey to flee, with NEAT brains; then they are let loose to breed and die.

After Vargić, "Predator-prey simulation using neuroevolution for agent development". The shipped champions are those of
`ecotope train predator-prey --seed 0`.
"""

import math
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ecotope import systems
from ecotope.brains import Neat, Scripted
from ecotope.components import Brain, Heading, Hunger, Look, Nearest, Position, Score, Target, Turns
from ecotope.ecs import Kind, Plane, Random, Scenario, Settings, setting, settings, system
from ecotope.evolution import Stage, Training, Trial

DATA = Path(str(files("ecotope.scenarios") / "data"))


@settings
class Animal(systems.Sight, systems.Steering, systems.Fertility):
    count: int = setting(20, min=0, doc="how many there are at first")


@settings
class Experiment:
    protocol: Literal["staged", "alternating"] = setting("staged", doc="staged or alternating")
    thesis: bool = setting(False, doc="as the thesis: 5 and 20 genomes, one arena each, and the luckiest as champion")
    generations: int = setting(100, min=1, doc="of each side, when staged")
    blocks: int = setting(10, min=2, doc="turns, when alternating")
    block: int = setting(50, min=1, doc="generations in a turn")
    population: int = setting(60, min=1, doc="of each side, unless it has a NEAT config file of your own")
    arenas: int = setting(6, min=1, doc="for each genome in each generation")


@system
def release(kind: Kind, animal: Animal, rng: Random) -> None:
    for born in kind.scatter(animal.count):
        born.heading.degrees = rng.uniform(0, 360)


def pursue(inputs: np.ndarray, outputs: np.ndarray) -> None:
    """Turn toward the target, and circle when blind."""
    outputs[0], outputs[1] = inputs[0] < 0, inputs[0] >= 0


def flee(inputs: np.ndarray, outputs: np.ndarray) -> None:
    """Hold the threat at 150 degrees, and circle when blind."""
    left = inputs[0] < math.copysign(150.0, inputs[0])
    outputs[0], outputs[1] = left, not left


# An episode, unlike the test world, has no births and ends when a side is gone. Static prey neither see nor move.
EPISODE = {"breeding.period": 0, "ending.on_extinction": True}
HUNT: dict[str, Any] = {"against": {"prey": None}, "set": EPISODE | {"prey.radius": 0}, "ticks": 600}
CHASE: dict[str, Any] = {"set": EPISODE, "ticks": 720}


def stages(chosen: Settings) -> list[Stage]:
    plan = chosen.training

    def stage(role: str, generations: int, conditions: dict[str, Any]) -> Stage:
        if plan.thesis:
            return Stage(role, "score", generations, arenas=1, champion="best ever", **conditions)
        config = getattr(chosen[f"{role}_brain"], "config", None)
        own_config = config and config.read_bytes() != (DATA / f"{role}.cfg").read_bytes()
        return Stage(role, "score", generations, None if own_config else plan.population, plan.arenas, **conditions)

    if plan.protocol == "staged":
        return [stage("predator", plan.generations, HUNT), stage("prey", plan.generations, CHASE)]
    turns = [("predator", CHASE | {"ticks": 600}), ("prey", CHASE)]
    later = (stage(turns[n % 2][0], plan.block, turns[n % 2][1]) for n in range(1, plan.blocks))
    return [stage("predator", plan.block, HUNT), *later]


BODY = [Position, Heading, Nearest, Target, Brain, Turns, Score]

scenario = Scenario(
    kinds={"predator": [*BODY, Hunger], "prey": BODY},
    space=Plane(800, 600, wrap=True, see_across=False),
    settings={
        "predator": Animal(count=5, radius=250, half_angle=60, blind_angle=65, birth=0.5),
        "prey": Animal(count=20, radius=150, half_angle=160, blind_angle=180, birth=0.3),
        "ending": systems.Ending(on_extinction=False),
        "training": Experiment(),
    },
    setup=[release.using(kind=kind, animal=kind) for kind in ("predator", "prey")],
    systems=[
        systems.grow_hungry,
        systems.see_nearest.on("predator").using(targets="prey"),
        systems.see_nearest.on("prey").using(targets="predator"),
        systems.reward_caution.on("prey"),
        systems.think,
        systems.steer,
        systems.feed,
        systems.devour,
        systems.reproduce_if_hungry.on("predator").every("breeding.period"),
        systems.reproduce.on("prey").every("breeding.period"),
        systems.stop_when_gone.using(watched="predator"),
        systems.stop_when_gone.using(watched="prey"),
    ],
    ticks=1800,
    scales=["predator.count", "prey.count"],
    measures={"meals": "hunger.meals", "survival": "alive", "score": "score.value"},
    brains={role: Neat(config=DATA / f"{role}.cfg") for role in ("predator", "prey")},
    champions={
        "predator": {"trained": DATA / "predator.json", "scripted": Scripted(pursue)},
        "prey": {"trained": DATA / "prey.json", "scripted": Scripted(flee)},
    },
    training=Training(
        stages,
        trials={
            "predator": Trial(["meals"], **HUNT),
            "prey": Trial(
                ["survival"], against={"predator": "scripted"}, set=EPISODE | {"appetite.period": 0}, ticks=720
            ),
        },
    ),
    looks={
        "predator": Look(
            "#ff5252",
            "boid",
            26,
            sight="predator.radius",
            half_angle="predator.half_angle",
            body="contact.body",
            target="target.id",
        ),
        "prey": Look(
            "#3ecf6e",
            "kite",
            20,
            sight="prey.radius",
            half_angle="prey.half_angle",
            danger="caution.danger",
            body="contact.body",
            target="target.id",
        ),
    },
)
