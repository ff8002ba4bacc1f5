"""The grid world with a directly encoded brain whose shape and weights NEAT evolves.

The shipped champion is the best of `ecotope sweep grid-world-neat --seeds 10 --out DIR`.
"""

from dataclasses import replace
from importlib.resources import files

from ecotope.brains import Neat
from ecotope.ecs import Settings
from ecotope.evolution import Budget, Stage
from ecotope.scenarios import grid_world
from ecotope.scenarios.grid_world_dense import Experiment


def stages(chosen: Settings) -> list[Stage]:
    plan = chosen.training
    budget = Budget(plan.budget, counter="choices")
    return [Stage("agent", "score", plan.generations, plan.population, plan.worlds, budget=budget)]


scenario = grid_world.scenario.extend(
    brains={"agent": Neat()},
    settings={"training": Experiment(population=100)},
    champions={"agent": {"neat": files("ecotope.scenarios") / "data/grid-world-neat.json"}},
    training=replace(grid_world.scenario.training, stages=stages),
)
