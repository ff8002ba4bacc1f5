"""`water-world` beside EvoJAX's own task and policy, with the same 64 brains, on one core.

EvoJAX gets the batch size that suits it best. Ours includes building the networks and resetting; its time does not.
"""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from ecotope.evolution import Arenas, score
from ecotope.scenarios.water_world import scenario
from ecotope.systems.brain import as_genomes, channels_of

from .harness import Row, faster, race, require_alike
from .peers import evojax_water_world, jax_control
from .peers.outcome import Outcome

BRAINS, EPISODES, BATCHES = 64, 4, (16, 32, 64)
FAMILY, CHANNELS = scenario.brains["swimmer"], channels_of(scenario, "swimmer")
RESTING = np.append(np.tile([1, 1, 1, 0, 0], 30), [0, 0])


def brains():
    """Samples about the shipped champion, as in a late generation."""
    (champion,), rng = as_genomes(scenario, "swimmer", "trained"), np.random.default_rng(0)
    return [[rng.normal(array, 0.05) for array in FAMILY.arrays(champion).values()] for _ in range(BRAINS)]


def for_distances(arrays):
    """The same network, for inputs that are distances and not 1 minus them."""
    weights, biases, *rest = arrays
    return [weights * (1 - 2 * RESTING), biases + weights @ RESTING, *rest]


def in_flax_order(arrays):
    first, first_biases, second, second_biases = for_distances(arrays)
    return np.concatenate([first_biases, first.T.ravel(), second_biases, second.T.ravel()])


def ours(arenas, listed, seed):
    genomes, steps = [FAMILY.from_arrays(arrays, CHANNELS) for arrays in listed], arenas.agent_steps
    started = time.process_time()
    scores = score(arenas, "swimmer", genomes, EPISODES, first_episode=seed * EPISODES)["score"]
    return Outcome(arenas.agent_steps - steps, {"score": scores.mean()}, time.process_time() - started)


def theirs(process, weights, batch, seed):
    scores, seconds = process.submit(evojax_water_world.run, weights, batch, seed).result()
    return Outcome(len(scores) * evojax_water_world.STEPS, {"score": scores.mean()}, seconds)


def rows() -> Iterator[Row]:
    listed = brains()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), jax_control.start, ("",)) as process:
        peers = {batch: partial(theirs, process, np.array([*map(in_flax_order, listed)]), batch) for batch in BATCHES}
        published = Arenas(scenario.set({"task.distances": True}), threads=1)
        sides = {
            "water-world": partial(ours, Arenas(scenario, threads=1), listed),
            "water-world, task.distances=true": partial(ours, published, [*map(for_distances, listed)]),
        }
        outcomes = race(sides | peers, range(9), warm=sides | peers)
    best = min((outcomes[batch] for batch in BATCHES), key=lambda runs: np.median([run.seconds for run in runs]))
    for work in sides:
        require_alike(work, outcomes[work], best, ["score"])
        yield faster(work, outcomes[work], "EvoJAX", best, 10)
