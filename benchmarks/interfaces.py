"""What the ways into a world cost: esper, Gymnasium, PettingZoo, and a user's own systems.

Figures are CPU time on one thread. Every side draws random actions, which is timed too.
"""

import os
import time
from collections.abc import Callable, Iterator
from unittest import mock

import esper
import numpy as np

from ecotope import systems
from ecotope.components import Energy, Heading, Moves, Position
from ecotope.ecs import Entity, Kind, Random, Scenario, component, system
from ecotope.lab.rl import Env, ParallelEnv, VectorEnv
from ecotope.scenarios import grid_world, predator_prey

from .harness import Row, faster, within
from .peers import plain_esper
from .peers.outcome import Outcome

Side = Callable[[], float]
MOVERS = 10_000


def rate(work: Callable[[], int]) -> float:
    start = time.process_time()
    steps = work()
    return steps / (time.process_time() - start)


def peer_rate(run: Callable[..., Outcome], *arguments: int) -> float:
    """Peers read the wall clock, so it is swapped for the CPU's while they run."""
    with mock.patch("time.perf_counter", time.process_time):
        outcome = run(*arguments)
    return outcome.agent_steps / outcome.seconds


# esper: the peer's movement processor, unchanged but for its components, and the same rule as a system.


@component
class Place:
    x: float
    y: float


@component
class Velocity:
    x: float
    y: float


class Movement(esper.Processor):
    def process(self) -> None:
        for _, (place, velocity) in esper.get_components(Place, Velocity):
            place.x += velocity.x
            place.y += velocity.y


@system
def move(place: Place, velocity: Velocity) -> None:
    place.x += velocity.x
    place.y += velocity.y


@system
def launch(mover: Kind, rng: Random) -> None:
    for _ in range(MOVERS):
        born = mover.spawn()
        born.velocity.x, born.velocity.y = rng.uniform(), rng.uniform()


def movers(step: object, ticks: int) -> Side:
    world = Scenario(kinds={"mover": [Place, Velocity]}, setup=[launch], systems=[step]).world(threads=1).step()
    return lambda: rate(lambda: world.step(ticks) and MOVERS * ticks)


# The grid world with four of its systems written again, as a user would in a file of their own.


@system
def spend(energy: Energy, agent: grid_world.Agent) -> None:
    energy.value -= agent.cost


@system
def walk(position: Position, heading: Heading, moves: Moves) -> None:
    move = moves.strongest()
    if move == 2:
        dx, dy = heading.cell_step()
        position.move_by(dx, dy)
    else:
        heading.degrees = (heading.degrees + (90 if move == 0 else 270)) % 360


@system
def nibble(position: Position, energy: Energy, items: Kind) -> None:
    if item := items.one_at(position):
        energy.value += item.nutrition.energy
        item.kill()


@system
def perish(me: Entity, energy: Energy) -> None:
    if energy.value <= 0:
        me.kill()


def rewritten() -> Scenario:
    swaps = {systems.metabolise: spend, systems.move_on_grid: walk, systems.starve: perish}
    scenario = grid_world.scenario.extend(replace=swaps, remove=[systems.eat])
    return scenario.extend(systems=[nibble.using(items="food"), nibble.using(items="poison")], after=systems.bump)


def lives(scenario: Scenario, digests: set[str]) -> Side:
    world = scenario.world(arenas=500, threads=1, series=False)

    def side() -> float:
        world.reset()
        speed = rate(lambda: world.step(scenario.ticks).agent_steps)
        digests.add(world.digest())
        return speed

    return side


# The environments, with discrete actions as MAgent2 has.


def single(steps: int = 3000) -> Side:
    env, rng = Env(grid_world.scenario, discrete=True, threads=1), np.random.default_rng(0)
    env.reset(seed=0)

    def work() -> int:
        for action in rng.integers(3, size=steps).tolist():
            if any(env.step(action)[2:4]):
                env.reset()
        return steps

    return lambda: rate(work)


def vector(arenas: int, steps: int = 300) -> Side:
    env, rng = VectorEnv(grid_world.scenario, num_envs=arenas, discrete=True, threads=1), np.random.default_rng(0)

    def work() -> int:
        env.reset(seed=0)
        resets = 0  # a step that resets an arena is no agent-step
        for _ in range(steps):
            _, _, terminated, truncated, _ = env.step(rng.integers(3, size=arenas))
            resets += int(np.count_nonzero(terminated | truncated))
        return arenas * steps - resets

    return lambda: rate(work)


def parallel(agents: int, ticks: int) -> Side:
    env, rng = (
        ParallelEnv(predator_prey.scenario.scaled(agents / 25), discrete=True, threads=1),
        np.random.default_rng(0),
    )

    def work() -> int:
        steps, reward = 0, 0.0
        for _ in range(ticks):
            actions = dict(zip(env.agents, rng.integers(2, size=len(env.agents)).tolist(), strict=True))
            reward += sum(env.step(actions)[1].values())
            steps += len(actions)
        return steps

    def side() -> float:
        env.reset(seed=0)
        return rate(work)

    return side


def rows(rounds: int = 5) -> Iterator[Row]:
    os.environ["OMP_NUM_THREADS"] = "1"
    from .peers import magent

    digests: set[str] = set()
    sides: dict[str, Side] = {
        "plain esper": lambda: peer_rate(plain_esper.move, 0, MOVERS, 50),
        "esper processor": movers(Movement(), 10),
        "the same as a system": movers(move, 5000),
        "built-in systems": lives(grid_world.scenario, digests),
        "a user's systems": lives(rewritten(), digests),
        "Gymnasium": single(),
        **{f"Gymnasium vector, {arenas}": vector(arenas) for arenas in (64, 1024)},
    }
    for agents, ticks in ((75, 200), (1000, 100), (5000, 30)):
        ours, theirs = f"PettingZoo, {agents}", f"MAgent2 PettingZoo, {agents}"
        sides[ours] = parallel(agents, ticks)
        sides[theirs] = lambda agents=agents, ticks=ticks: peer_rate(magent.run_pettingzoo, 0, agents, ticks)
    turns = [{name: side() for name, side in sides.items()} for _ in range(rounds)]
    if len(digests) != 1:
        raise AssertionError("the user's systems did not play the same lives as the built-in ones")
    runs = {name: [Outcome(1, {}, 1 / turn[name]) for turn in turns] for name in sides}
    yield within("a user's systems", runs["a user's systems"], "built-in ones", runs["built-in systems"], 1.05)
    yield within(
        "an esper processor on our entities", runs["esper processor"], "plain esper", runs["plain esper"], None
    )
    yield faster("the same rule as a system", runs["the same as a system"], "plain esper", runs["plain esper"], 2)
    for name in (name for name in sides if name.startswith("Gymnasium")):
        yield within(name, runs[name], "a compiled brain", runs["built-in systems"], None)
    for name in (name for name in sides if name.startswith("PettingZoo")):
        yield faster(f"{name} agents", runs[name], "MAgent2's PettingZoo API", runs[f"MAgent2 {name}"], 2)
