"""An agent learns to eat food, and to avoid poison and walls, with a brain that develops from its genome.

After Tsokov, Lazarova and Aleksieva-Petrova, "A Novel Biologically Inspired Developmental Indirect Encoding for the
Evolution of Neural Network Controllers for Autonomous Agents".
"""

from collections.abc import Mapping
from importlib.resources import files

import numpy as np

from ecotope import systems
from ecotope.brains import Developmental
from ecotope.components import (
    Ahead,
    Brain,
    Choices,
    Energy,
    Food,
    Heading,
    Look,
    Moves,
    Nutrition,
    Poison,
    Position,
    Score,
    Vigour,
    Wall,
)
from ecotope.ecs import Grid, Kind, Random, Scenario, Settings, Space, setting, settings, system
from ecotope.evolution import Behaviour, Stage, Training


@settings
class Items:
    count: int = setting(100, min=0, doc="how many lie in the world")
    energy: float = setting(400.0, doc="gained by eating one")


@settings
class Walls:
    energy: float = setting(-200.0, doc="gained by running into one")


@settings
class Agent(systems.Metabolism):
    energy: float = setting(1000.0, doc="at the start of a life")
    cost: float = setting(11.0, doc="energy spent each tick: 1 for time and 10 for the action")


@settings
class Experiment:
    generations: int = setting(200, min=1)
    population: int = setting(100, min=1)
    worlds: int = setting(10, min=1, doc="lives for each genome in each generation")
    same_worlds: bool = setting(True, doc="the same worlds serve for the whole run")
    consistency: float = setting(0.1, min=0, doc="fitness is the mean score less this many standard deviations")


# The world: a ring of walls, and food, poison and the agent on distinct random cells inside it.


@system
def build_walls(wall: Kind, walls: Walls, space: Space) -> None:
    for y in range(space.height):
        for x in range(0, space.width, space.width - 1 if 0 < y < space.height - 1 else 1):
            wall.spawn((x, y)).nutrition.energy = walls.energy


@system
def furnish(kind: Kind, items: Items, space: Space) -> None:
    for _ in range(items.count):
        kind.spawn(space.random_empty_cell()).nutrition.energy = items.energy


@system
def place_agent(kind: Kind, agent: Agent, space: Space, rng: Random) -> None:
    born = kind.spawn(space.random_empty_cell())
    born.heading.degrees = 90 * rng.integer(4)
    born.energy.value = agent.energy


def everything_fits(chosen: Settings) -> str | None:
    cells = max(chosen.space.width - 2, 0) * max(chosen.space.height - 2, 0)
    if chosen.food.count + chosen.poison.count + 1 <= cells:
        return None
    return (
        f"{chosen.food.count} food, {chosen.poison.count} poison and the agent do not fit on the {cells} cells inside "
        "the walls. Lower food.count or poison.count, or raise space.width and space.height."
    )


# The search: each genome lives in the same worlds, and steady success counts for more than luck.


def stages(chosen: Settings) -> list[Stage]:
    plan = chosen.training

    def fitness(measures: Mapping[str, np.ndarray]) -> np.ndarray:
        scores = measures["score"]
        return scores.mean(axis=1) - plan.consistency * scores.std(axis=1, ddof=min(1, scores.shape[1] - 1))

    counts = plan.generations, plan.population, plan.worlds
    return [Stage("agent", fitness, *counts, same_layouts=plan.same_worlds, champion="last")]


scenario = Scenario(
    kinds={
        "wall": [Position, Wall, Nutrition],
        "food": [Position, Food, Nutrition],
        "poison": [Position, Poison, Nutrition],
        "agent": [Position, Heading, Energy, Ahead, Vigour, Brain, Moves, Score, Choices],
    },
    space=Grid(20, 20),
    settings={
        "food": Items(),
        "poison": Items(energy=-400),
        "wall": Walls(),
        "agent": Agent(),
        "training": Experiment(),
    },
    checks=[everything_fits],
    setup=[
        build_walls,
        furnish.using(kind="food", items="food"),
        furnish.using(kind="poison", items="poison"),
        place_agent.using(kind="agent"),
    ],
    systems=[
        systems.look_ahead,
        systems.note_what_is_ahead,
        systems.feel_energy,
        systems.blur_inputs,
        systems.think,
        systems.blur_outputs,
        systems.learn,
        systems.tally_choices,
        systems.metabolise,
        systems.move_on_grid,
        systems.bump,
        systems.eat.using(items="food"),
        systems.eat.using(items="poison"),
        systems.reward_health,
        systems.starve,
        systems.stop_when_gone.using(watched="agent"),
    ],
    ticks=1500,
    scales=["food.count", "poison.count"],
    measures={"score": "score.value", "choices": "choices.counts"},
    brains={"agent": Developmental()},
    champions={"agent": {f"run{n}": files("ecotope.scenarios") / f"data/table1-run{n}.json" for n in (1, 2, 3)}},
    training=Training(
        stages,
        held_out=1000,
        behaviour=Behaviour("choices", ("empty", "wall", "food", "poison"), ("cw", "ccw", "forward")),
    ),
    looks={
        "wall": Look("dimgray", "square"),
        "food": Look("#3ecf6e", "triangle"),
        "poison": Look("#b56cf0", "rhombus"),
        "agent": Look("#4da3ff", "agent"),
    },
)
