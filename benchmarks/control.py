"""1,024 distinct Dense brains, each in an arena of its own, on two control tasks, beside JAX's best on one core.

Both sides start with their weights packed. Ours then resets the arenas and plays them, and JAX makes one call.
"""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial

import numpy as np

from ecotope.brains import Dense, Genome
from ecotope.components import Brain, Score
from ecotope.ecs import Kind, Scenario, actuator, component, sensor, system
from ecotope.systems import think
from ecotope.systems.brain import brains_of, channels_of

from .harness import Row, faster, race
from .peers import jax_control
from .peers.jax_control import TICKS
from .peers.outcome import Outcome

BRAINS = 1024


@system
def found(agent: Kind):
    agent.spawn()


# Cart-pole: 4 inputs and 1 output. The score counts the falls, and a fallen pole is set up again.


@sensor
class Cart:
    x: float
    speed: float
    angle: float = 0.03
    spin: float = 0.0


@actuator
class Push:
    force: float


@system
def balance(cart: Cart, push: Push, score: Score):
    sine, cosine = cart.angle - cart.angle * cart.angle * cart.angle / 6, 1 - cart.angle * cart.angle / 2
    shove = ((10.0 if push.force > 0 else -10.0) + 0.05 * cart.spin * cart.spin * sine) / 1.1
    turn = (9.8 * sine - cosine * shove) / (0.5 * (4 / 3 - 0.1 * cosine * cosine / 1.1))
    cart.x += 0.02 * cart.speed
    cart.speed += 0.02 * (shove - 0.05 * turn * cosine / 1.1)
    cart.angle += 0.02 * cart.spin
    cart.spin += 0.02 * turn
    if abs(cart.x) > 2.4 or abs(cart.angle) > 0.2095:
        cart.x, cart.speed, cart.angle, cart.spin = 0.0, 0.0, 0.03, 0.0
        score.value += 1


CART_POLE = Scenario(kinds={"agent": [Cart, Brain, Push, Score]}, setup=[found], systems=[think, balance])


# The chase: 10 inputs and 3 outputs. A drone in a box scores by keeping near a bait that flies in a circle.


@component
class Drone:
    x: float
    y: float
    z: float
    vx: float
    vy: float
    vz: float


@component
class Bait:
    x: float = 1.0
    y: float = 0.0


@sensor
class Instruments:
    to_x: float
    to_y: float
    to_z: float
    vx: float
    vy: float
    vz: float
    bait_x: float
    bait_y: float
    off_centre: float
    haste: float


@actuator
class Rotors:
    x: float
    y: float
    z: float


@system
def read_instruments(drone: Drone, bait: Bait, seen: Instruments):
    seen.to_x, seen.to_y, seen.to_z = bait.x - drone.x, bait.y - drone.y, -drone.z
    seen.vx, seen.vy, seen.vz = drone.vx, drone.vy, drone.vz
    seen.bait_x, seen.bait_y = bait.x, bait.y
    seen.off_centre = drone.x * drone.x + drone.y * drone.y
    seen.haste = drone.vx * drone.vx + drone.vy * drone.vy + drone.vz * drone.vz


@system
def fly(drone: Drone, bait: Bait, rotors: Rotors, score: Score):
    drone.vx = 0.9 * drone.vx + 0.1 * rotors.x
    drone.vy = 0.9 * drone.vy + 0.1 * rotors.y
    drone.vz = 0.9 * drone.vz + 0.1 * rotors.z
    drone.x = min(max(drone.x + 0.05 * drone.vx, -2.0), 2.0)
    drone.y = min(max(drone.y + 0.05 * drone.vy, -2.0), 2.0)
    drone.z = min(max(drone.z + 0.05 * drone.vz, -2.0), 2.0)
    bait.x, bait.y = 0.9992 * bait.x - 0.04 * bait.y, 0.04 * bait.x + 0.9992 * bait.y
    dx, dy = bait.x - drone.x, bait.y - drone.y
    score.value += 1 / (1 + dx * dx + dy * dy + drone.z * drone.z)


CHASE = Scenario(
    kinds={"agent": [Drone, Bait, Instruments, Brain, Rotors, Score]},
    setup=[found],
    systems=[read_instruments, think, fly],
)

WORK = {
    "cart-pole": (CART_POLE, [Dense(4), Dense(32), Dense(128), Dense(32, recurrent=True)]),
    "chase": (CHASE, [Dense(6), Dense(24), Dense(100), Dense(20, recurrent=True)]),
}


def random_layers(scenario, family):
    """Two arrays [brain, unit, bias and sources], scaled so that few brains are chaotic and rounding matters little."""
    channels, rng = channels_of(scenario, "agent"), np.random.default_rng(1)
    sources = len(channels.inputs) + family.hidden * family.recurrent
    shapes = (family.hidden, 1 + sources), (len(channels.outputs), 1 + family.hidden)
    return [rng.normal(0, shape[1] ** -0.5, (BRAINS, *shape)) for shape in shapes]


def world_of(scenario, family, layers):
    channels, shape = channels_of(scenario, "agent"), {"hidden": family.hidden, "recurrent": family.recurrent}
    weights = np.hstack([layer.reshape(BRAINS, -1) for layer in layers]).tolist()
    genomes = [Genome(family, family.from_data(shape | {"weights": own}, channels), channels) for own in weights]
    scenario = scenario.extend(measures={"score": "score.value"})
    world = scenario.world(arenas=BRAINS, brains={"agent": genomes}, threads=1, series=False)
    brains_of(world).seat("agent", np.arange(BRAINS)[:, None])
    return world


def ours(world, seed):
    started = time.process_time()
    world.reset()
    world.step(TICKS)
    seconds = time.process_time() - started
    return Outcome(world.agent_steps, {"scores": world.measures("agent")["score"].ravel()}, seconds)


def theirs(process, arguments, seed):
    scores, seconds = process.submit(jax_control.run, *arguments).result()
    return Outcome(BRAINS * TICKS, {"scores": scores}, seconds)


def require_same(work, mine, other):
    """Rounding may send a few brains down another path."""
    alike = np.isclose(mine.statistics["scores"], other.statistics["scores"], rtol=1e-3).mean()
    if alike < 0.97 or mine.agent_steps != other.agent_steps:
        raise SystemExit(f"{work}: the sides agree on only {alike:.0%} of the brains")


def rows() -> Iterator[Row]:
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        pools = (ProcessPoolExecutor(1, spawn, jax_control.start, (flags,)) for flags in jax_control.FLAGS)
        processes = [stack.enter_context(pool) for pool in pools]
        for task, (scenario, families) in WORK.items():
            for family in families:
                work = f"{task}, 1,024 Dense brains of {family.hidden}{' recurrent' * family.recurrent} units"
                layers = random_layers(scenario, family)
                ways = [(task, family.recurrent, layers, way) for way in jax_control.WAYS]
                peers = [partial(theirs, process, way) for process in processes for way in ways]
                best = min(peers, key=lambda peer: peer(0).seconds)
                sides = {"ours": partial(ours, world_of(scenario, family, layers)), "JAX": best}
                outcomes = race(sides, range(7), warm=["ours"])
                require_same(work, outcomes["ours"][0], outcomes["JAX"][0])
                yield faster(work, outcomes["ours"], "JAX", outcomes["JAX"], 2)
