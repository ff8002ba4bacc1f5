"""EvoJAX's WaterWorld: a swimmer with 30 rays eats drifting food and avoids poison, with a brain of 15,704 weights."""

import math
from functools import partial
from importlib.resources import files

import numpy as np

from ecotope import systems
from ecotope.brains import Layered, Linear, Sample
from ecotope.components import Brain, Look, Position, Score, Velocity
from ecotope.ecs import (
    Arena,
    Entity,
    Kind,
    Plane,
    Random,
    Scenario,
    Settings,
    actuator,
    array,
    component,
    sensor,
    setting,
    settings,
    system,
)
from ecotope.evolution import EvolutionStrategy, Stage, Strategy, Training

SIDE, RADIUS, REACH, RAYS = 600.0, 10.0, 120.0, 30
WALL, FOOD, POISON, ITEM_X, ITEM_Y = range(5)
COS, SIN = np.cos(6.28 / RAYS * np.arange(RAYS)), np.sin(6.28 / RAYS * np.arange(RAYS))
SECANT, COSECANT = 1 / abs(COS), 1 / np.maximum(abs(SIN), 1e-9)
SKEW = np.where(abs(COS) > abs(SIN), SIN / COS, -COS * np.sign(SIN) * COSECANT)
"""How far a step to the side of a ray carries a point along it, as measured on the axis that the ray is nearer to."""


@sensor
class Rays:
    """For each ray, how near a wall, food or poison is, and that item's velocity. Then the swimmer's own velocity."""

    hits: np.ndarray = array(RAYS, 5)
    velocity: np.ndarray = array(2)


@actuator
class Stroke:
    """Up, down, left and right. It makes the strongest."""

    ways: np.ndarray = array(4)


@component
class Taste:
    worth: int


@settings
class Task:
    items: int = setting(50, min=0, max=10_000)
    distances: bool = setting(False, doc="rays give distances as published, and not 1 minus them, which is faster")


@settings
class Experiment:
    generations: int = setting(1000, min=1)
    population: int = setting(257, min=3)
    episodes: int = setting(4, min=1, doc="for each genome in each generation")


def anywhere(rng: Random) -> tuple[float, float]:
    return rng.uniform(2 * RADIUS, SIDE - 2 * RADIUS), rng.uniform(2 * RADIUS, SIDE - 2 * RADIUS)


def inside(value: float) -> float:
    return min(max(value, 1.0), SIDE - 1.0)


@system
def fill(swimmer: Kind, item: Kind, task: Task, rng: Random) -> None:
    swimmer.spawn(anywhere(rng))
    for _ in range(task.items):
        born = item.spawn(anywhere(rng))
        born.velocity.x, born.velocity.y = rng.uniform(-2.5, 2.5), rng.uniform(-2.5, 2.5)
        born.taste.worth = 1 if rng.chance(0.5) else -1


@system
def swim(position: Position, velocity: Velocity, stroke: Stroke) -> None:
    way = int(stroke.ways.argmax())
    velocity.x = 0.95 * (velocity.x + (way == 3) - (way == 2))
    velocity.y = 0.95 * (velocity.y + (way == 1) - (way == 0))
    x, y = position.x + velocity.x, position.y + velocity.y
    position.move_to((inside(x), inside(y)))
    if x != position.x or y != position.y:
        velocity.x = velocity.y = 0.0


def drift(position: Position, velocity: Velocity) -> None:
    x, y = position.x + velocity.x, position.y + velocity.y
    if not 1.0 <= x <= SIDE - 1.0:
        x, velocity.x = inside(x), -velocity.x
    if not 1.0 <= y <= SIDE - 1.0:
        y, velocity.y = inside(y), -velocity.y
    position.move_to((x, y))


def see_walls(hits: np.ndarray, nearest: np.ndarray, x: float, y: float) -> None:
    for k in range(RAYS):
        across, down = (SIDE - x if COS[k] > 0 else x) * SECANT[k], (SIDE - y if SIN[k] > 0 else y) * COSECANT[k]
        nearest[k] = min(across, down, REACH)
        hits[k, WALL] = (REACH - nearest[k]) * (1 / REACH)
        hits[k, FOOD] = hits[k, POISON] = hits[k, ITEM_X] = hits[k, ITEM_Y] = 0.0


def see_item(hits: np.ndarray, nearest: np.ndarray, dx: float, dy: float, item: Entity) -> None:
    """Each ray that meets the item at this offset before anything else reports it."""
    square = dx * dx + dy * dy
    least = math.sqrt(square - 1.01 * RADIUS**2) if square > 5 * RADIUS**2 else -REACH  # rules out most rays at once
    for k in range(RAYS):
        along = dx * COS[k] + dy * SIN[k]
        if along >= least and abs(aside := dx * SIN[k] - dy * COS[k]) <= RADIUS:
            aside += abs(aside)  # as in the published sensor, which is no true test of a ray and a disc
            distance = math.sqrt(along * along + aside * aside)
            if 0 < along + aside * SKEW[k] < REACH and distance < nearest[k]:
                nearest[k], nearness, is_food = distance, 1.0 - distance / REACH, item.taste.worth > 0
                hits[k, WALL], hits[k, FOOD], hits[k, POISON] = 0.0, nearness * is_food, nearness * (not is_food)
                hits[k, ITEM_X], hits[k, ITEM_Y] = item.velocity.x, item.velocity.y


@system
def meet_items(me: Entity, rays: Rays, score: Score, item: Kind, task: Task, arena: Arena) -> None:
    """Each item drifts, and is eaten or seen. One pass is faster than three. In set-up, the swimmer only looks."""
    x, y, hits, nearest, begun = me.position.x, me.position.y, rays.hits, arena.workspace(RAYS), arena.tick > 0
    rays.velocity[0], rays.velocity[1] = me.velocity.x, me.velocity.y
    see_walls(hits, nearest, x, y)
    for other in item:
        if begun:
            drift(other.position, other.velocity)
        dx, dy = other.position.x - x, other.position.y - y
        if dx * dx + dy * dy >= REACH**2 + RADIUS**2:
            continue
        if begun and dx * dx + dy * dy < (2 * RADIUS) ** 2:
            score.value += other.taste.worth
            other.kill()
        else:
            see_item(hits, nearest, dx, dy, other)
    if task.distances:
        for k in range(RAYS):
            for thing in range(3):
                hits[k, thing] = 1.0 - hits[k, thing]


def stages(chosen: Settings) -> list[Stage]:
    plan, search = chosen.training, partial(EvolutionStrategy, options=chosen.strategy)
    return [Stage("swimmer", "score", plan.generations, plan.population, plan.episodes, optimiser=search)]


scenario = Scenario(
    kinds={"item": [Position, Velocity, Taste], "swimmer": [Position, Velocity, Rays, Brain, Stroke, Score]},
    space=Plane(SIDE, SIDE),
    settings={"training": Experiment(), "strategy": Strategy(sigma=0.1, rate=0.02, half_life=700, decay=0.05)},
    setup=[fill, meet_items],
    systems=[systems.think, swim, meet_items],
    ticks=500,
    measures={"score": "score.value"},
    brains={"swimmer": Layered([Linear(100, "tanh"), Linear(activation="linear"), Sample()])},
    champions={"swimmer": {"trained": files("ecotope.scenarios") / "data/water-world.json"}},
    training=Training(stages, held_out=1000),
    looks={
        "item": Look({1: "#3ecf6e", -1: "#e5484d"}, "circle", 2 * RADIUS, by="taste.worth"),
        "swimmer": Look("#4da3ff", "circle", 2 * RADIUS, sight=REACH),
    },
)
