"""What sex costs: the ecosystem with a mate for every birth, and NEAT births in a living population."""

import statistics
import time
from collections.abc import Iterator
from functools import partial

from ecotope import systems
from ecotope.brains import Neat
from ecotope.components import Brain, Drive, Energy
from ecotope.ecs import Entity, Kind, Random, Scenario, setting, settings, system
from ecotope.scenarios import ecosystem
from ecotope.systems import Ripeness
from ecotope.systems.brain import brains_of

from .harness import HEAD, Row, race, within
from .peers.outcome import Outcome

TICKS, BROOD, GENERATIONS = 1000, 500, 10


@system
def split_with_nearest(me: Entity, energy: Energy, ripeness: Ripeness, mates: Kind) -> None:
    """`split_when_fed`, with a mate that pays nothing, so that the populations stay comparable."""
    if energy.value >= ripeness.breeds_at:
        energy.value /= 2
        me.breed(mates.nearest(me))


MATING = [split_with_nearest.on(kind).using(mates=kind).every(ecosystem.SLOW) for kind in ecosystem.FOOD]
SEXUAL = ecosystem.scenario.extend(systems=MATING, after=systems.split_when_fed).extend(remove=systems.split_when_fed)


def live(scenario, seed):
    world = scenario.world(seed, threads=1)
    started = time.thread_time()
    world.step(TICKS)
    return Outcome(world.agent_steps, {}, time.thread_time() - started)


@settings
class Births:
    sexual: bool = setting(True)


@system
def hatch(animal: Kind) -> None:
    for _ in range(BROOD):
        animal.spawn()


@system
def generation(animal: Kind, births: Births, rng: Random) -> None:
    for _ in range(BROOD):
        if births.sexual:
            rng.choice(animal).breed(rng.choice(animal))
        else:
            rng.choice(animal).breed()
    for one in animal:
        one.kill()


NURSERY = Scenario(
    kinds={"animal": [ecosystem.Food, ecosystem.Threat, Brain, Drive]},
    setup=[hatch],
    systems=[systems.think, generation],
    brains={"animal": Neat()},
)


def neat_births(sexual):
    """With the ecosystem's channels, and all else that a tick does. Returns births a second, and genes in a brain."""
    world, rates = NURSERY.world(1, set={"births.sexual": sexual}).step(5), []
    for _ in range(GENERATIONS):
        started = time.thread_time()
        world.step()
        rates.append(BROOD / (time.thread_time() - started))
    brains = [brains_of(world).genome("animal", 0, number) for number in world.rows("animal")["brain.genome"].tolist()]
    return statistics.median(rates), statistics.fmean(len(b.genes.nodes) + len(b.genes.connections) for b in brains)


def rows() -> Iterator[Row]:
    sides = {"sexual": partial(live, SEXUAL), "asexual": partial(live, ecosystem.scenario)}
    outcomes = race(sides, range(5), warm=sides)
    yield within("the ecosystem, with a mate for every birth", outcomes["sexual"], "none", outcomes["asexual"], 1.15)
    for sexual, work in (True, "with a mate"), (False, "without a mate"):
        rate, genes = neat_births(sexual)
        yield Row(f"NEAT births {work}, {genes:.0f} genes", f"{rate:,.0f} a second", "", "", "10,000", rate >= 10_000)


if __name__ == "__main__":
    print(HEAD, *rows(), sep="\n")
