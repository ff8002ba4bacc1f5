"""Ants that carry food home lay a scent, and the others follow it to the food."""

from ecotope.components import Heading, Look, Position
from ecotope.ecs import (
    Kind,
    Layer,
    Plane,
    Random,
    Scenario,
    Space,
    bearing,
    component,
    direction,
    setting,
    settings,
    system,
    total,
)


@component
class Load:
    carrying: bool
    delivered: int


@settings
class Colony:
    ants: int = setting(150, min=0)
    scent: float = setting(1.0, min=0, doc="what a laden ant lays each tick")
    fading: float = setting(0.02, min=0, max=1, doc="the share of the scent that is lost each tick")


@system
def found_colony(nest: Kind, food: Kind, ant: Kind, colony: Colony, rng: Random) -> None:
    nest.spawn((60, 60))
    for place in ((20, 30), (105, 50), (50, 105)):
        food.spawn(place)
    for _ in range(colony.ants):
        ant.spawn((60, 60)).heading.degrees = rng.uniform(0, 360)


def smell(scent: Layer, position: Position, degrees: float) -> float:
    dx, dy = direction(degrees)
    return scent[position.x + 3 * dx, position.y + 3 * dy]


@system
def search(position: Position, heading: Heading, load: Load, food: Kind, scent: Layer) -> None:
    if not load.carrying:
        left, right = smell(scent, position, heading.degrees - 40), smell(scent, position, heading.degrees + 40)
        heading.degrees += 30 * (right - left) / (right + left + 0.05)
        load.carrying = len(food.near(position, 3)) > 0


@system
def carry_home(
    position: Position, heading: Heading, load: Load, nest: Kind, scent: Layer, colony: Colony, space: Space
) -> None:
    if load.carrying and (home := nest.nearest(position)):
        scent[position] += colony.scent
        dx, dy = space.offset(position, home)
        heading.degrees = bearing(dx, dy)
        if space.distance(position, home) < 3:
            load.carrying = False
            load.delivered += 1
            heading.degrees += 180


@system
def walk(position: Position, heading: Heading, rng: Random) -> None:
    heading.degrees += rng.normal(0, 12)
    dx, dy = direction(heading.degrees)
    position.move_by(dx, dy)


@system
def evaporate(scent: Layer, colony: Colony) -> None:
    scent.diffuse(0.1)
    scent.decay(colony.fading)


scenario = Scenario(
    kinds={"nest": [Position], "food": [Position], "ant": [Position, Heading, Load]},
    space=Plane(120, 120, wrap=True),
    layers={"scent": 0.0},
    setup=[found_colony],
    systems=[search, carry_home, walk, evaporate],
    ticks=1000,
    series={"delivered": total("ant.load.delivered")},
    looks={
        "scent": Look("inferno", low=0),
        "nest": Look("deepskyblue", "circle", 6),
        "food": Look("limegreen", "circle", 6),
        "ant": Look("white", "boid", 1.6),
    },
)
