"""Every verb and every way into a world from Python, at two sizes: the cost of each entity should hardly differ."""

import enum
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from ecotope import systems
from ecotope.components import Energy, Position, Radius, Segment, Solid, Velocity
from ecotope.ecs import (
    Before,
    Entity,
    Grid,
    Id,
    Kind,
    Layer,
    Plane,
    Random,
    Scenario,
    Space,
    component,
    settings,
    system,
)

from .harness import Row, race, within
from .peers.outcome import Outcome

SMALL, LARGE = 2_000, 200_000


class Verb(enum.IntEnum):
    GET = enum.auto()
    CHOICE = enum.auto()
    EMPTY_CELL = enum.auto()
    NEAR = enum.auto()
    NEAREST = enum.auto()
    LEAVE = enum.auto()
    BEFORE = enum.auto()
    DIFFUSE = enum.auto()


@settings
class Trial:
    count: int = SMALL
    verb: Verb = Verb.GET
    piled: bool = False


@component
class Friend:
    id: Id


@system
def fill(dot: Kind, trial: Trial, space: Space, rng: Random):
    for _ in range(trial.count):
        born = dot.spawn((0, 0) if trial.piled else space.random_empty_cell())
        born.friend.id = rng.between(1, trial.count)


@system
def befriend(energy: Energy, friend: Friend, dot: Kind, trial: Trial):
    if trial.verb == Verb.GET:
        energy.value += dot[friend.id].id


@system
def roam(me: Entity, position: Position, dot: Kind, trial: Trial, rng: Random):
    if trial.verb == Verb.CHOICE and rng.choice(dot).id % 50 == 0:
        me.kill()
    elif trial.verb == Verb.NEAR:
        me.energy.value += len(dot.near(me, 1))
    elif trial.verb == Verb.NEAREST:
        me.energy.value += dot.nearest(me).id
    elif trial.verb == Verb.LEAVE and dot.any_at(me):
        position.wander()


@system
def settle(position: Position, trial: Trial, space: Space):
    if trial.verb == Verb.EMPTY_CELL:
        position.move_to(space.random_empty_cell())


@system
def recall(me: Entity, dot: Before[Kind], trial: Trial):
    if trial.verb == Verb.BEFORE:
        me.energy.value += len(dot.near(me, 1))


@system
def spread(scent: Layer, trial: Trial):
    if trial.verb == Verb.DIFFUSE:
        scent.diffuse(0.5)


DOTS = Scenario(
    kinds={"dot": [Position, Energy, Friend]}, space=Grid(), setup=[fill], systems=[befriend, roam, settle, recall]
)
SCENTED = DOTS.extend(layers={"scent": 1.0}, systems=[spread])


def sized(count, cells_each, verb=Verb.GET, piled=False):
    side = int((count * cells_each) ** 0.5) + 1
    chosen = {"trial.count": count, "trial.verb": verb, "trial.piled": piled, "space.width": side, "space.height": side}
    return (SCENTED if verb == Verb.DIFFUSE else DOTS).set(chosen)


@system
def strew_walls(wall: Kind, trial: Trial, space: Space, rng: Random):
    for _ in range(trial.count):
        line = wall.spawn().segment
        line.x1, line.y1 = space.random_place()
        line.x2, line.y2 = line.x1 + rng.normal(0, 2), line.y1 + rng.normal(0, 2)


DISCS = Scenario(
    kinds={"disc": [Position, Velocity, Radius, Solid]},
    space=Plane(wrap=True),
    settings={"disc": systems.Population(), "trial": Trial()},
    setup=[systems.populate("disc")],
    systems=[systems.wander, systems.move, systems.separate_discs("disc")],
)
WALLED = DISCS.extend(
    kinds={"wall": [Segment]},
    setup=[strew_walls],
    replace={systems.move: systems.slide_along_walls, "give_way": systems.separate_discs("disc", wall="wall")[-1]},
)


def crowded(scenario, count):
    """The discs cover a fifth of the plane."""
    side = 4 * count**0.5
    return scenario.set({"trial.count": count, "disc.count": count, "space.width": side, "space.height": side})


def jostle(scenario, seed):
    world = scenario.world(seed, threads=1).step()
    ticks, started = max(LARGE // scenario.settings.trial.count, 5), time.perf_counter()
    world.step(ticks)
    return Outcome(ticks * scenario.settings.trial.count, {}, time.perf_counter() - started)


def run(scenario, action, seed):
    world = scenario.world(seed, threads=1, events=True)
    started = time.perf_counter()
    action(world)
    return Outcome(scenario.settings.trial.count, {}, time.perf_counter() - started)


def tick(world):
    world.step()


def rows() -> Iterator[Row]:
    cases = {
        "`kind[id]`": (tick, 2, Verb.GET),
        "`rng.choice(kind)` amid deaths": (tick, 2, Verb.CHOICE),
        "`random_empty_cell`, 97% full": (tick, 1.03, Verb.EMPTY_CELL),
        "`random_empty_cell`, 1 cell in 1,000 full": (tick, 1000, Verb.EMPTY_CELL),
        "`near` on a grid": (tick, 2, Verb.NEAR),
        "`near` in a `Before` copy": (tick, 2, Verb.BEFORE),
        "`nearest`, 1 cell in 1,000 full": (tick, 1000, Verb.NEAREST),
        "leaving one crowded cell": (tick, 2, Verb.LEAVE, True),
        "`diffuse`, 20 cells each": (tick, 20, Verb.DIFFUSE),
        "`world.entities`": (lambda world: world.entities("dot"), 2),
        "`world.events`": (lambda world: world.events(), 2),
        "`world.digest`": (lambda world: world.digest(), 2),
        "`gather` and `scatter`": (lambda world: world.scatter("dot", world.gather("dot")[0]), 2),
        "`columns.kill`, half of all": (lambda world: world["dot"].kill(np.s_[::2]), 2),
    }
    for work, (action, *shape) in cases.items():
        sides = {count: partial(run, sized(count, *shape), action) for count in (LARGE, SMALL)}
        outcomes = race(sides, range(1, 4), warm=[SMALL])
        yield within(f"{work}: {LARGE:,} entities", outcomes[LARGE], f"{SMALL:,}", outcomes[SMALL], None)
    for work, scenario in {"solid discs": DISCS, "solid discs among as many walls": WALLED}.items():
        sides = {count: partial(jostle, crowded(scenario, count)) for count in (LARGE, SMALL)}
        outcomes = race(sides, range(1, 4), warm=[SMALL])
        yield within(f"{work}: {LARGE:,}", outcomes[LARGE], f"{SMALL:,}", outcomes[SMALL], None)
