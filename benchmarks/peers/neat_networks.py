"""Many distinct evolved networks, stepped by neat-python."""

import random
import statistics
import time

import neat
import numpy as np

from .neat_setup import THESIS_CONFIG, load_config, seeded_population
from .outcome import Outcome

INPUTS, OUTPUTS = 8, 3
MOST_GENERATIONS = 200
GROWTH = {"conn_add_prob": 0.8, "node_add_prob": 0.5, "conn_delete_prob": 0.1, "node_delete_prob": 0.05}


def _mean_links(networks: list[neat.nn.FeedForwardNetwork]) -> float:
    return statistics.fmean(sum(len(links) for *_, links in network.node_evals) for network in networks)


def evolved_genomes(seed: int, count: int = 1000, links: int = 30) -> tuple[list[neat.DefaultGenome], neat.Config]:
    """A population evolved until its networks use `links` links on average.

    Fitness rewards enabled links, because under random fitness crossover disables them as fast as they are added.
    """

    def score(members: list[tuple[int, neat.DefaultGenome]], _: neat.Config) -> None:
        for _, genome in members:
            genome.fitness = sum(link.enabled for link in genome.connections.values()) + random.random()

    config = load_config(THESIS_CONFIG, count, INPUTS, OUTPUTS, **GROWTH)
    with seeded_population(seed, config) as population:
        for _ in range(MOST_GENERATIONS):
            population.run(score, 1)
            genomes = list(population.population.values())
            if _mean_links([neat.nn.FeedForwardNetwork.create(genome, config) for genome in genomes]) >= links:
                return genomes, config
    raise ValueError(f"{count} genomes did not reach {links} links in {MOST_GENERATIONS} generations")


def random_inputs(seed: int, count: int, ticks: int) -> np.ndarray:
    """What `run` feeds the networks, indexed by tick, network and input."""
    return np.random.default_rng(seed).uniform(-1, 1, (ticks, count, INPUTS))


def run(seed: int, genomes: list[neat.DefaultGenome], config: neat.Config, ticks: int = 100) -> Outcome:
    """Step every network once a tick. `seconds` leaves out building the networks and drawing the inputs."""
    networks = [neat.nn.FeedForwardNetwork.create(genome, config) for genome in genomes]
    total = seconds = 0.0
    for inputs in random_inputs(seed, len(genomes), ticks):
        rows = inputs.tolist()
        start = time.perf_counter()
        outputs = [network.activate(row) for network, row in zip(networks, rows, strict=True)]
        seconds += time.perf_counter() - start
        total += float(np.sum(outputs))
    steps = len(genomes) * ticks
    return Outcome(steps, {"mean_output": total / (steps * OUTPUTS), "links": _mean_links(networks)}, seconds)
