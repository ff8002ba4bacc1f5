"""Epstein and Axtell's Sugarscape: ants climb two hills of sugar, and each that dies is replaced."""

import math

from ecotope.ecs import Entity, Grid, Kind, Layer, Position, Random, Scenario, Space, component, settings, system


@component
class Body:
    sugar: int
    metabolism: int
    vision: int
    lifespan: int


@settings
class Colony:
    count: int = 400


@system
def raise_hills(sugar: Layer, capacity: Layer, space: Space):
    for x in range(space.width):
        for y in range(space.height):
            away = min([math.hypot(x / space.width - top, y / space.height - top) for top in (0.3, 0.7)])
            capacity[x, y] = max(0, 4 - int(away * 9))
            sugar[x, y] = capacity[x, y]


@system
def hatch(ant: Kind, colony: Colony, space: Space, rng: Random):
    for _ in range(colony.count - len(ant)):
        body = ant.spawn(space.random_empty_cell()).body
        body.sugar = rng.between(5, 25)
        body.metabolism = rng.between(1, 4)
        body.vision = rng.between(1, 6)
        body.lifespan = rng.between(60, 100)


@system
def forage(me: Entity, position: Position, body: Body, sugar: Layer, space: Space, rng: Random):
    ways = [(1, 0), (-1, 0), (0, 1), (0, -1)]
    seen = [(position.x + dx * far, position.y + dy * far) for dx, dy in ways for far in range(1, body.vision + 1)]
    options = [(position.x, position.y)] + [cell for cell in seen if space.is_empty(cell)]
    most = max([sugar[cell] for cell in options])
    richest = [cell for cell in options if sugar[cell] == most]
    least = min([space.distance(position, cell) for cell in richest])
    nearest = [cell for cell in richest if space.distance(position, cell) == least]
    position.move_to(nearest[rng.integer(len(nearest))])
    body.sugar += sugar[position] - body.metabolism
    sugar[position] = 0
    if body.sugar <= 0 or me.age > body.lifespan:
        me.kill()


@system
def grow(sugar: Layer, capacity: Layer):
    for x in range(sugar.width):
        for y in range(sugar.height):
            sugar[x, y] = min(sugar[x, y] + 1, capacity[x, y])


scenario = Scenario(
    kinds={"ant": [Position, Body]},
    space=Grid(50, 50, wrap=True),
    layers={"sugar": 0, "capacity": 0},
    setup=[raise_hills, hatch],
    systems=[forage, grow, hatch],
    ticks=100,
    scales=["colony.count"],
)


def statistics(world):
    body = world["ant"].body
    return {"wealth": body.sugar.mean(), "metabolism": body.metabolism.mean(), "left": world.layer("sugar").mean()}
