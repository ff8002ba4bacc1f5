"""Awkward worlds. Each is set beside an easy one, or a smaller one, by its cost for each unit of work."""

import time
from collections.abc import Iterator
from functools import partial

from ecotope.brains import Dense
from ecotope.components import Energy, Position
from ecotope.ecs import Entity, Grid, Kind, Plane, Random, Scenario, Space, component, settings, system
from ecotope.scenarios import predator_prey

from .harness import Row, race, within
from .peers.outcome import Outcome


@settings
class Crowd:
    count: int = 20_000
    patch: float = 1000.0
    radius: float = 15.0
    birth: float = 0.0
    strays: float = 0.0  # the share that are anywhere in the world
    half_angle: float = 180.0
    step: float = 0.001  # of the patch


@component
class Seen:
    others: int


@system
def gather(dot: Kind, crowd: Crowd, space: Space, rng: Random):
    for _ in range(crowd.count):
        in_patch = rng.uniform(0, crowd.patch), rng.uniform(0, crowd.patch)
        dot.spawn(space.random_place() if rng.chance(crowd.strays) else in_patch)


@system
def look(position: Position, seen: Seen, dot: Kind, crowd: Crowd):
    seen.others += dot.nearest(position, crowd.radius, 45.0, crowd.half_angle) is not None


@system
def drift(position: Position, crowd: Crowd, rng: Random):
    step = crowd.patch * crowd.step
    position.move_by(rng.uniform(-step, step), rng.uniform(-step, step))


@system
def multiply(me: Entity, crowd: Crowd, rng: Random):
    if rng.chance(crowd.birth):
        me.copy()


@system
def fill(kind: Kind, crowd: Crowd):
    kind.scatter(crowd.count)


@system
def tire(energy: Energy):
    energy.value = 0.5 * energy.value + 1


HUGE = {"space.width": 1e9, "space.height": 1e9}
DOTS = Scenario(
    kinds={"dot": [Position, Seen]}, space=Plane(1000, 1000), setup=[gather], systems=[look, drift, multiply]
)


def many(kinds, systems):
    names = [f"kind{number}" for number in range(kinds)]
    setup = [fill.using(kind=name) for name in names]
    parts = dict.fromkeys(names, (Position, Energy))
    return Scenario(kinds=parts, space=Grid(), setup=setup, systems=[tire] * systems, settings=[Crowd(20_000 // kinds)])


def brainy(hidden):
    return predator_prey.scenario.extend(brains={"prey": Dense(hidden)}, champions={"prey": {}}).scaled(10)


def run(scenario, units, seed):
    world = scenario.world(seed, threads=1, series=False)
    started = time.perf_counter()
    world.step(20)
    return Outcome(world.agent_steps * units, {}, time.perf_counter() - started)


def rows() -> Iterator[Row]:
    even = "an even spread", DOTS, 1
    cases = {
        "everyone in one corner": (DOTS.set({"crowd.patch": 1, "crowd.radius": 0.015}), 1, *even),
        "a huge, nearly empty world": (DOTS.set(HUGE), 1, *even),
        "a crowd, and 1 in 100 far astray": (DOTS.set(HUGE | {"crowd.strays": 0.01}), 1, *even),
        "everyone on one point": (DOTS.set({"crowd.patch": 0}), 1, *even),
        "a narrow cone as long as the arena": (DOTS.set({"crowd.radius": 2000, "crowd.half_angle": 10}), 1, *even),
        "a sight radius as large as the arena": (DOTS.set({"crowd.radius": 2000}), 1, *even),
        "a population that grows 100-fold": (DOTS.set({"crowd.count": 1000, "crowd.birth": 0.26}), 1, *even),
        "50 systems, for each": (many(1, 50), 50, "5 systems", many(1, 5), 5),
        "20 kinds": (many(20, 1), 1, "1 kind", many(1, 1), 1),
        "brains of 1,000 links, for each": (brainy(250), 1000, "100 links", brainy(25), 100),
    }
    for work, (scenario, units, name, easy, easy_units) in cases.items():
        sides = {"hard": partial(run, scenario, units), "easy": partial(run, easy, easy_units)}
        outcomes = race(sides, range(1, 6), warm=sides)
        yield within(work, outcomes["hard"], name, outcomes["easy"], None)
