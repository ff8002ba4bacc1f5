"""The grid world and its developmental brain, with a search that scores about twice what the published one does.

The shipped champion is the best of `ecotope sweep grid-world-tuned --seeds 10 --seed 2 --out DIR`.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib.resources import files

import numpy as np

from ecotope.brains import Developmental
from ecotope.ecs import Settings, setting, settings
from ecotope.evolution import Budget, Genetic, GeneticAlgorithm, Heats, Stage
from ecotope.scenarios import grid_world

EMPTY, WALL, FOOD, POISON = range(4)
FORWARD = 2
BANDS = {EMPTY: [0.2, 0.45, 0.55, 0.7, 0.8, 0.95], WALL: [0.1, 0.8], FOOD: [0.1, 0.8], POISON: [0.02, 0.15, 0.8]}
"""The shares of forward moves that set one habit apart from the next."""

Measures = Mapping[str, np.ndarray]


@settings
class Experiment:
    heats: int = setting(10, min=1, max=10_000, doc="searches from scratch")
    population: int = setting(800, min=1, doc="in a heat")
    explore: int = setting(55, min=1, doc="a heat's generations of short lives, in which even poor habits keep a niche")
    refine: int = setting(45, min=1, doc="its generations of longer lives, in which only habits that pay keep one")
    qualifiers: int = setting(70, min=1, doc="genomes that each heat sends to the final")
    final: int = setting(16, min=1, doc="generations of many whole lives, selected on the score alone")
    crowding: float = setting(20.0, min=1e-9, doc="how many better genomes with the same habits halve a fitness")
    budget: int = setting(0, min=0, doc="agent-steps after which the search ends; 0 for no limit")


def harvest(measures: Measures) -> np.ndarray:
    """Energy gained, counted in meals. Unlike the score, it tells brains apart early in life, and has no ceiling."""
    entered = measures["choices"][..., FORWARD]
    return (entered[..., FOOD] - entered[..., POISON] - 0.5 * entered[..., WALL]).mean(axis=1)


def habits(measures: Measures) -> np.ndarray:
    """A niche's number, from how readily the genome steps onto each kind of cell."""
    choices = measures["choices"].sum(axis=1)
    advances = choices[..., FORWARD] / np.maximum(choices.sum(axis=-1), 1)
    bands = [np.digitize(advances[:, cell], edges) for cell, edges in BANDS.items()]
    return np.ravel_multi_index(bands, [len(edges) + 1 for edges in BANDS.values()])


def shared_harvest(measures: Measures, gift: float, crowding: float) -> np.ndarray:
    """Each niche's best keeps its harvest and the rest keep less, so that no one habit takes over.

    The larger the `gift` that all are given, the more room is left for poor habits.
    """
    merits, niches = np.maximum(harvest(measures) + gift, 0.01), habits(measures)  # an invalid genome has 0
    order = np.lexsort((-merits, niches))
    betters = np.empty(len(order))
    betters[order] = np.arange(len(order)) - np.searchsorted(niches[order], niches[order])
    return merits / (1 + betters / crowding)


def stages(chosen: Settings) -> list[Stage]:
    plan = chosen.training
    search = partial(
        Heats,
        heat=partial(GeneticAlgorithm, options=chosen.genetic),
        final=partial(GeneticAlgorithm, options=chosen.final),
        count=plan.heats,
        generations=plan.explore + plan.refine,
        qualifiers=plan.qualifiers,
    )
    budget = Budget(plan.budget, counter="choices")
    stage = partial(Stage, "agent", population=plan.population, optimiser=search, rescoring=20, budget=budget)
    fitness = partial(shared_harvest, crowding=plan.crowding)
    heat = [
        stage(partial(fitness, gift=20), plan.explore, arenas=2, ticks=500),
        stage(partial(fitness, gift=2), plan.refine, arenas=3, ticks=1000),
    ]
    return [*heat * plan.heats, stage("score", plan.final, arenas=20, rescoring=400)]


scenario = grid_world.scenario.extend(
    brains={
        "agent": Developmental(
            first_middles=2,
            first_neurons=3,
            max_neurons=10,
            valid_quads=True,
            insert_chance=0.2,
            remove_chance=0.1,
            sigma=0.2,
            sigma_decades=1.3,
            redraw_chance=0.1,
        )
    },
    settings={
        "training": Experiment(),
        "genetic": Genetic(elites=50, tournament=4, crossover=0.3, mutation_floor=0.9),
        "final": Genetic(elites=10, tournament=2, crossover=0, mutation_start=0.3, mutation_decay=0),
    },
    champions={"agent": {"tuned": files("ecotope.scenarios") / "data/grid-world-tuned.json"}},
    training=replace(grid_world.scenario.training, stages=stages),
)
