"""An SIR epidemic among people who walk about a plane."""

import math
from enum import Enum

from ecotope.ecs import Entity, Kind, Plane, Position, Random, Scenario, component, settings, system


class Stage(Enum):
    SUSCEPTIBLE = 0
    INFECTED = 1
    RECOVERED = 2


@component
class Health:
    stage: Stage = Stage.SUSCEPTIBLE
    days_ill: int = 0


@component
class Walk:
    angle: float


@settings
class Disease:
    people: int = 2000
    first_cases: float = 0.02
    reach: float = 2.0
    contagion: float = 0.05
    duration: int = 14


@system
def gather(person: Kind, disease: Disease, rng: Random):
    for born in person.scatter(disease.people):
        born.walk.angle = rng.uniform(0, 2 * math.pi)
        if rng.chance(disease.first_cases):
            born.health.stage = Stage.INFECTED


@system
def stroll(position: Position, walk: Walk, rng: Random):
    walk.angle += rng.normal(0, 0.3)
    position.move_by(math.cos(walk.angle), math.sin(walk.angle))


@system
def catch(me: Entity, health: Health, person: Kind, disease: Disease, rng: Random):
    if health.stage == Stage.SUSCEPTIBLE:
        ill = [other.id for other in person.near(me, disease.reach) if other.health.stage == Stage.INFECTED]
        if rng.chance(1 - (1 - disease.contagion) ** len(ill)):
            health.stage = Stage.INFECTED


@system
def recover(health: Health, disease: Disease):
    if health.stage == Stage.INFECTED:
        health.days_ill += 1
        if health.days_ill >= disease.duration:
            health.stage = Stage.RECOVERED


scenario = Scenario(
    kinds={"person": [Position, Walk, Health]},
    space=Plane(100, 100, wrap=True),
    setup=[gather],
    systems=[stroll, catch, recover],
    ticks=60,
    scales=["disease.people"],
)


def statistics(world):
    stage = world["person"].health.stage
    return {"infected": (stage == Stage.INFECTED).mean(), "recovered": (stage == Stage.RECOVERED).mean()}
