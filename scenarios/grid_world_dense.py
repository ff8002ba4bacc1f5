"""The grid world with a directly encoded brain: tanh layers, recurrent by default, whose weights CMA-ES finds.

The shipped champion is the best of `ecotope sweep grid-world-dense --seeds 10 --out DIR`.
"""

from dataclasses import replace
from functools import partial
from importlib.resources import files

from ecotope.brains import Dense
from ecotope.ecs import Settings, setting, settings
from ecotope.evolution import CMAES, Budget, Cma, Stage
from ecotope.scenarios import grid_world


@settings
class Experiment:
    budget: int = setting(40_000_000, min=0, doc="agent-steps after which the search ends; 0 for no limit")
    generations: int = setting(1000, min=1, doc="at most")
    population: int = setting(48, min=4)
    worlds: int = setting(4, min=1, doc="fresh lives for each genome in each generation")


def stages(chosen: Settings) -> list[Stage]:
    plan, search = chosen.training, partial(CMAES, options=chosen.cma)
    budget = Budget(plan.budget, counter="choices")
    return [Stage("agent", "score", plan.generations, plan.population, plan.worlds, optimiser=search, budget=budget)]


scenario = grid_world.scenario.extend(
    brains={"agent": Dense(hidden=3, recurrent=True)},
    settings={"training": Experiment(), "cma": Cma()},
    champions={"agent": {"recurrent": files("ecotope.scenarios") / "data/grid-world-dense.json"}},
    training=replace(grid_world.scenario.training, stages=stages),
)
