"""Putting things into a world. A kind's numbers come from the group of settings that is named after it."""

from ..components import Heading
from ..ecs import Entity, Kind, Random, System, setting, settings, system


@settings
class Population:
    count: int = setting(100, min=0, doc="how many there are at first")


@settings
class Growth:
    growth: int = setting(1, min=0, doc="how many sprout each time")


def populate(*kinds: str) -> list[System]:
    """For set-up: scatter `count` of each kind."""

    @system
    def populate(kind: Kind, population: Population) -> None:
        kind.scatter(population.count)

    return [populate.using(kind=kind, population=kind) for kind in kinds]


def replenish(kind: str) -> System:
    """Scatter as many as bring the kind back up to its `count`."""

    @system
    def replenish(kind: Kind, population: Population) -> None:
        kind.scatter(max(population.count - len(kind), 0))

    return replenish.using(kind=kind, population=kind)


def sprout(kind: str) -> System:
    """Scatter `growth` more, however many there are."""

    @system
    def sprout(kind: Kind, growth: Growth) -> None:
        kind.scatter(growth.growth)

    return sprout.using(kind=kind, growth=kind)


@system
def face_anywhere(me: Entity, heading: Heading, rng: Random) -> None:
    """Those born in this tick face a random way. List it in set-up, and after the systems that breed."""
    if me.age == 0:
        heading.degrees = rng.uniform(0, 360)
