"""The foragers' agent-step, with its convolutional network, beside a step of the small grid world in plain Python."""

import time
from collections.abc import Iterator
from functools import partial

from ecotope.scenarios.foragers import scenario

from .grid import TABLE
from .harness import Row, race, within
from .peers import plain_grid
from .peers.outcome import Outcome

SETTLED = 20_000
"""By this tick the crashes are over, and the population is near that of a long run."""


def ours(world, seed):
    steps, started = world.agent_steps, time.process_time()
    world.step(1000)
    return Outcome(world.agent_steps - steps, {}, time.process_time() - started)


def plain(network, seed):
    started = time.process_time()
    return plain_grid.run(seed, network, 200)._replace(seconds=time.process_time() - started)


def rows() -> Iterator[Row]:
    worlds = (scenario.world(seed, threads=1).step(SETTLED) for seed in range(1, 10))
    world = next(world for world in worlds if not world.finished)
    networks = {f"plain Python, {len(one['edges'])} edges": plain_grid.network_from(one) for one in TABLE[::2]}
    sides = {name: partial(plain, network) for name, network in networks.items()}
    outcomes = race({"ours": partial(ours, world), **sides}, range(7))
    for name in sides:
        yield within("foragers, 2,445 weights each", outcomes["ours"], name, outcomes[name], 0.25)
