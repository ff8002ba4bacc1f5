"""pyribs fills the maze with robots, one that ends in each cell. ecotope only plays the brains that it proposes."""

import numpy as np
from ribs.archives import GridArchive
from ribs.emitters import GaussianEmitter
from ribs.schedulers import Scheduler

from ecotope.brains import Genome
from ecotope.evolution import Arenas, evaluate, score
from ecotope.scenarios.maze import scenario
from ecotope.systems.brain import channels_of

family, channels = scenario.brains["robot"], channels_of(scenario, "robot")
template = family.to_data(family.make(channels, np.random.default_rng(0)))


def as_genome(weights):
    return Genome(family, family.from_data(template | {"weights": weights.tolist()}, channels), channels)


def search(rounds=80, seed=0, threads=None):
    """MAP-Elites: a cell for each place to end in, and in each the robot that arrives most often or gets nearest."""
    size, space = len(template["weights"]), scenario.space
    archive = GridArchive(solution_dim=size, dims=[20, 20], ranges=[(0, space.width), (0, space.height)], seed=seed)
    scheduler = Scheduler(archive, [GaussianEmitter(archive, sigma=0.5, x0=np.zeros(size), batch_size=100, seed=seed)])
    arenas = Arenas(scenario, seed, threads=threads)
    for done in range(rounds):
        genomes = [as_genome(weights) for weights in scheduler.ask()]
        measures = score(arenas, "robot", genomes, 2, first_episode=2 * done)  # each is [genome, arena]
        objective = (1000 * measures["arrived"] - measures["distance"]).mean(axis=1)
        scheduler.tell(objective, np.column_stack([measures["x"][:, 0], measures["y"][:, 0]]))
    return archive


if __name__ == "__main__":
    archive = search()
    best = as_genome(archive.best_elite["solution"])
    best.save("robot.json")
    arrived = evaluate(scenario, {"robot": best}, episodes=200).measures["arrived"].mean
    print(f"{archive.stats.coverage:.0%} of cells are filled. The best robot arrives from {arrived:.0%} of new starts.")
