"""Predators and prey with optional rays, sight of their own kind, tiring steps and a reward for exploring.

These are the additions that Vargić proposes in "Predator-prey simulation using neuroevolution for agent development".
Each is a setting and starts switched off. A sense that is off still has its inputs, and they stay at 0.
"""

from dataclasses import asdict
from typing import Any, Literal

import numpy as np

from ecotope import systems
from ecotope.brains import Scripted
from ecotope.components import Energy, Kin, Nearest, Rays, Trail, Vigour
from ecotope.ecs import Settings, System, setting, settings, system
from ecotope.evolution import Stage, Training, Trial
from ecotope.scenarios import predator_prey
from ecotope.scenarios.predator_prey import EPISODE, HUNT

FULL = 120.0
FIRST_RAY, RAYS = 2, 16  # among the inputs, after the nearest opponent's angle and distance


@settings
class Animal(predator_prey.Animal):
    rays: int = setting(0, min=0, max=1, doc="1: 16 rays replace the nearest opponent; train new brains for them")
    kin: int = setting(0, min=0, max=1, doc="1: it also sees the nearest of its own kind")


@settings
class Stamina(systems.Effort, systems.Feeling):
    felt: int = setting(0, min=0, max=1, doc="1: prey have their energy as an input")


@settings
class Lessons:
    generations: int = setting(30, min=1, doc="of each side")
    population: int = setting(40, min=1, doc="of each side")
    arenas: int = setting(4, min=1, doc="for each genome in each generation")
    prey_fitness: Literal["score", "survival"] = setting("score", doc="score, as in the thesis, or survival")


@system
def forget_nearest(nearest: Nearest) -> None:
    """The prey's reward has used it by now; the brain is not to."""
    nearest.angle = nearest.distance = 0.0


def closest_ray(inputs: np.ndarray) -> int:
    """Counted from the left; -1 if they are off or see nothing."""
    closest, closeness = -1, 0.0
    for ray in range(RAYS):
        if inputs[FIRST_RAY + ray] > closeness:
            closest, closeness = ray, inputs[FIRST_RAY + ray]
    return closest


def pursue(inputs: np.ndarray, outputs: np.ndarray) -> None:
    """Turn toward the target, by whichever sight is on."""
    predator_prey.pursue(inputs, outputs)
    if (ray := closest_ray(inputs)) >= 0:
        outputs[0], outputs[1] = ray < RAYS // 2, ray >= RAYS // 2


def flee(inputs: np.ndarray, outputs: np.ndarray) -> None:
    """With rays, hold the threat at the edge of an outermost one."""
    predator_prey.flee(inputs, outputs)
    if (ray := closest_ray(inputs)) >= 0:
        left = ray == 0 or RAYS // 2 <= ray < RAYS - 1
        outputs[0], outputs[1] = left, not left


def senses(role: str, opponent: str) -> list[System]:
    return [
        systems.see_rays.on(role).using(targets=opponent).every(f"{role}.rays"),
        forget_nearest.on(role).every(f"{role}.rays"),
        systems.see_kin.on(role).using(fellows=role).every(f"{role}.kin"),
    ]


# Prey learn against the scripted pursuer, so that their figures do not depend on how well the predators learnt.
# It keeps the thesis's sight, whichever the evolved predators have.
FLIGHT: dict[str, Any] = {
    "against": {"predator": "scripted"},
    "set": EPISODE | {"appetite.period": 0, "predator.rays": 0},
    "ticks": 720,
}


def stages(chosen: Settings) -> list[Stage]:
    plan = chosen.training
    return [
        Stage(role, fitness, plan.generations, plan.population, plan.arenas, rescoring=10, **conditions)
        for role, fitness, conditions in (("predator", "score", HUNT), ("prey", plan.prey_fitness, FLIGHT))
    ]


scenario = predator_prey.scenario.extend(
    components={"predator": [Rays, Kin, Trail], "prey": [Rays, Kin, Vigour, Energy(FULL)]},
    systems=[
        *senses("predator", "prey"),
        *senses("prey", "predator"),
        systems.feel_energy.every("stamina.felt"),
        systems.reward_exploring,
    ],
    before=systems.think,
    settings={
        **{role: Animal(**asdict(predator_prey.scenario.settings[role])) for role in ("predator", "prey")},
        "stamina": Stamina(step=0, most=FULL, full=FULL),
        "curiosity": systems.Curiosity(reward=0),
        "training": Lessons(),
    },
    champions={
        role: {**predator_prey.scenario.champions[role], "scripted": Scripted(rule)}
        for role, rule in (("predator", pursue), ("prey", flee))
    },
    measures={"regions": "trail.regions"},
    training=Training(
        stages,
        trials={"predator": Trial(["meals", "regions"], **HUNT), "prey": Trial(["survival"], **FLIGHT)},
        held_out=100,
    ),
).extend(systems=[systems.pay_for_steps], after=systems.think)
