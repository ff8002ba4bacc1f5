"""Large arenas: beside MAgent2, at a million agents, on two threads, and births and deaths beside esper."""

import time
from collections.abc import Iterator
from functools import partial

from ecotope.components import Energy, Heading, Position, Score
from ecotope.ecs import Entity, Kind, Plane, Scenario, system
from ecotope.scenarios import flocking, predator_prey

from .harness import Row, faster, race, within
from .peers import magent, plain_esper
from .peers.outcome import Outcome

BIRTHS, ROUNDS = 20_000, 10


def let_loose(agents, threads, seed, ticks=100):
    world = predator_prey.scenario.scaled(agents / 25).world(seed, threads=threads, series=False)
    started = time.perf_counter()
    world.step(ticks)
    seconds = time.perf_counter() - started
    return Outcome(world.agent_steps, {"digest": world.digest()}, seconds)


@system
def bear(mayfly: Kind):
    for _ in range(BIRTHS):
        mayfly.spawn()


@system
def die(me: Entity):
    me.kill()


MAYFLIES = Scenario(
    kinds={"mayfly": [Position, flocking.Velocity, Energy, Score, Heading]}, space=Plane(), systems=[bear, die]
)


def births_and_deaths(seed):
    return Outcome(BIRTHS * ROUNDS, {"left": MAYFLIES.world(seed, threads=1).step(ROUNDS).counts()["mayfly"]})


def rows() -> Iterator[Row]:
    for agents, ticks in (10_000, 100), (100_000, 20):
        sides = {
            "ours": partial(let_loose, agents, 1, ticks=ticks),
            "theirs": partial(magent.run_arrays, agents=agents, ticks=ticks),
        }
        outcomes = race(sides, range(1, 6), warm=["ours"])
        yield faster(
            f"predator-prey, {agents:,} NEAT agents", outcomes["ours"], "MAgent2 arrays", outcomes["theirs"], 2
        )

    sides = {"small": partial(let_loose, 10_000, 1), **{n: partial(let_loose, 1_000_000, n) for n in (1, 2)}}
    outcomes = race(sides, range(1, 4))
    if [outcome.statistics for outcome in outcomes[1]] != [outcome.statistics for outcome in outcomes[2]]:
        raise SystemExit("two threads gave another digest than one")
    yield within("predator-prey, a million agents", outcomes[1], "10,000 agents", outcomes["small"], 2)
    yield faster("two threads on that one arena", outcomes[2], "one thread", outcomes[1], 1.6)

    sides = {"ours": births_and_deaths, "esper": lambda seed: plain_esper.create_and_delete(BIRTHS, ROUNDS)}
    outcomes = race(sides, range(5), warm=["ours"])
    if any(outcome.statistics["left"] for side in outcomes.values() for outcome in side):
        raise SystemExit("some entities outlived their death")
    yield faster("a birth and a death, 5 components", outcomes["ours"], "esper", outcomes["esper"], 20)
