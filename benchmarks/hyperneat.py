"""What HyperNEAT is for: brains that were trained with 5 rays play with more, and are not trained again.

python -m benchmarks.hyperneat [--seeds 5]
"""

import argparse
import time
from collections.abc import Callable

import numpy as np

from ecotope import systems
from ecotope.brains import Channels, Dense, Family
from ecotope.brains.neat import HyperNeat
from ecotope.components import Brain, Drive, Heading, Position, Ranges, Score, Sectors, Segment
from ecotope.ecs import Kind, Plane, Random, Scenario, direction, named, system
from ecotope.evolution import Stage, Training, evaluate, train
from ecotope.scenarios import maze
from ecotope.systems.brain import channels_of

RAYS = 5, 15, 45


@system
def found(forager: Kind, berry: Kind, rng: Random) -> None:
    berry.scatter(12)
    for born in forager.scatter(1):
        born.heading.degrees = rng.uniform(0, 360)


@system
def forage(position: Position, heading: Heading, drive: Drive, score: Score, berry: Kind) -> None:
    heading.degrees += 40 * drive.turning()
    dx, dy = direction(heading.degrees)
    position.move_by(drive.pace() * dx, drive.pace() * dy)
    for one in berry.near(position, 1.5):
        one.kill()
        berry.scatter(1)
        score.value += 1


def foraging(rays: int, family: Family) -> Scenario:
    eye = named(Sectors, "eye", nearness=rays)
    return Scenario(
        kinds={"forager": [Position, Heading, eye, Brain, Drive, Score], "berry": [Position]},
        space=Plane(60, 60, wrap=True),
        setup=[found],
        systems=[systems.sense_sectors.using(sectors=eye, targets="berry"), systems.think, forage],
        ticks=200,
        measures={"berries": "score.value"},
        brains={"forager": family},
        training=Training(Stage("forager", "berries", generations=20, population=60, arenas=3)),
    )


def in_the_maze(rays: int, family: Family) -> Scenario:
    ranges, usual = named(Ranges, "ranges", nearness=rays), maze.scenario
    robot = [Position, Heading, ranges, maze.Compass, Brain, Drive, maze.Journey]
    return Scenario(
        kinds={"wall": [Segment], "goal": [Position], "robot": robot},
        space=usual.space,
        settings={"training": maze.Experiment(generations=40, population=100)},
        setup=usual.setup,
        systems=[systems.find_ranges.using(ranges=ranges), *usual.systems[1:]],
        ticks=300,
        measures={name: f"journey.{name}" for name in ("arrived", "distance", "x", "y")},
        brains={"robot": family},
        training=usual.training,
    )


def transfer(task: Callable[[int, Family], Scenario], family: Family, measure: str, seeds: int) -> None:
    """Train with the fewest rays, and judge each seed's champion with each number, in 100 new arenas."""
    champions = [train(task(RAYS[0], family), seed, threads=1).champions for seed in range(seeds)]
    for rays in RAYS:
        scenario, scores = task(rays, family), []
        for trained in champions:
            moved = {role: brain.adapted(channels_of(scenario, role)) for role, brain in trained.items()}
            scores.append(evaluate(scenario, moved, threads=1).measures[measure].mean)
        spread = f"{np.mean(scores):.2f} ({min(scores):.2f} to {max(scores):.2f})"
        print(f"{family.name}, {family.hidden} hidden, {rays} rays: {measure} {spread}", flush=True)


def building(family: HyperNeat, shape: tuple[int, ...]) -> float:
    """Microseconds to build one of 2,000 genomes, ten generations old, for a sensor of this shape and two outputs."""
    inputs = tuple("eye.cells" + "".join(f"[{at}]" for at in index) for index in np.ndindex(shape))
    channels, rng = Channels(inputs, ("drive.turn", "drive.throttle")), np.random.default_rng(0)
    genomes = [family.make(channels, rng) for _ in range(100)]
    for _ in range(10):
        genomes = [family.mutate(genes, rng) for genes in genomes]
    family.build_all(genomes * 20, channels)
    start = time.thread_time()
    family.build_all(genomes * 20, channels)
    return (time.thread_time() - start) / 2000 * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = parser.parse_args().seeds
    for family in HyperNeat(), HyperNeat(hidden=8), Dense(hidden=0):
        transfer(foraging, family, "berries", seeds)
    transfer(in_the_maze, HyperNeat(hidden=4), "arrived", seeds)
    for shape, hidden in ((45,), 0), ((45,), 8), ((3, 15, 15), 8):
        print(f"building for {shape}, {hidden} hidden: {building(HyperNeat(hidden=hidden), shape):.0f} µs a genome")


if __name__ == "__main__":
    main()
