"""A robot with rangefinders seeks the goal of a deceptive maze: novelty search finds it, and fitness seldom does.

The shipped champion is that of the first run of
`ecotope sweep maze --vary training.search=novelty,fitness,blind --seeds 10 --out DIR`.
"""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any, Literal

import numpy as np

from ecotope import systems
from ecotope.brains import Dense
from ecotope.components import Brain, Drive, Heading, Look, Position, Ranges, Segment
from ecotope.ecs import (
    Arena,
    Kind,
    Plane,
    Random,
    Scenario,
    Settings,
    Space,
    bearing,
    component,
    direction,
    sensor,
    setting,
    settings,
    system,
)
from ecotope.evolution import CmaMae, MapElites, Novelty, Stage, Training, Trial

START, GOAL = (35.0, 120.0), (30.0, 28.0)
WALLS = [
    (2, 2, 198, 2), (198, 2, 198, 198), (198, 198, 2, 198), (2, 198, 2, 2),
    (2, 55, 140, 55),  # the goal is just behind this one
    (70, 55, 70, 160), (70, 160, 40, 150),
    (140, 55, 140, 115), (140, 115, 110, 100),
    (115, 198, 115, 150), (198, 130, 160, 155),
    (198, 70, 170, 85), (95, 2, 95, 28),
]  # fmt: skip
PRIZE = 100_000.0
"""For arriving. It outweighs any distance, so every search keeps and refines a solver once it has one."""


@sensor
class Compass:
    """The direction of the goal, through any walls, as a unit vector."""

    ahead: float
    right: float


@component
class Journey:
    """Where it has got to, and how far that is from the goal."""

    x: float
    y: float
    distance: float
    arrived: bool


@settings
class Course:
    scatter: float = setting(5.0, min=0, max=25, doc="how far from the start it may begin, along either axis")
    skew: float = setting(15.0, min=0, max=180, doc="how many degrees from straight up it may face at first")
    near: float = setting(8.0, min=0, doc="it has arrived when it is this near the goal")


@settings
class Experiment:
    search: Literal["novelty", "fitness", "blind", "map-elites", "cma-mae"] = setting(
        "novelty",
        doc="novelty rewards ending somewhere new, fitness ending near the goal, and blind only arriving; "
        "the last two seek a robot that ends in each cell",
    )
    cells: int = setting(20, min=1, max=1000, doc="along each side of their archive")
    generations: int = setting(100, min=1)
    population: int = setting(200, min=1)


@system
def place(robot: Kind, goal: Kind, course: Course, rng: Random) -> None:
    goal.spawn(GOAL)
    born = robot.spawn(START)
    born.position.move_by(course.scatter * rng.uniform(-1, 1), course.scatter * rng.uniform(-1, 1))
    born.heading.degrees = 270 + course.skew * rng.uniform(-1, 1)


@system
def read_compass(position: Position, heading: Heading, compass: Compass, goal: Kind, space: Space) -> None:
    for target in goal:
        dx, dy = space.offset(position, target)
        compass.ahead, compass.right = direction(bearing(dx, dy, heading.degrees))


@system
def arrive(position: Position, journey: Journey, goal: Kind, course: Course, space: Space, arena: Arena) -> None:
    journey.x, journey.y = position.x, position.y
    for target in goal:
        journey.distance = space.distance(position, target)
    if journey.distance <= course.near:
        journey.arrived = True
        arena.stop()


def nearness(measures: Mapping[str, np.ndarray]) -> np.ndarray:
    return (PRIZE * measures["arrived"] - measures["distance"]).mean(axis=1)


def steadiness(measures: Mapping[str, np.ndarray]) -> np.ndarray:
    """Minus the spread of a robot's end points."""
    return -np.sqrt(measures["x"].var(axis=1) + measures["y"].var(axis=1))


def stages(chosen: Settings) -> list[Stage]:
    plan = chosen.training
    if search := {"map-elites": MapElites, "cma-mae": CmaMae}.get(plan.search):
        luck = bool(chosen.course.scatter or chosen.course.skew)  # without any, one arena tells all
        ends = search({"x": (0, 200, plan.cells), "y": (0, 200, plan.cells)}, replays=0.3 * luck)
        return [Stage("robot", steadiness, plan.generations, plan.population, 1 + luck, champion=None, optimiser=ends)]
    rewards: dict[str, Any] = {
        "novelty": Novelty(["x", "y"], bonus={"arrived": PRIZE}),
        "fitness": nearness,
        "blind": "arrived",
    }
    return [Stage("robot", rewards[plan.search], plan.generations, plan.population, arenas=1)]


scenario = Scenario(
    kinds={
        "wall": [Segment],
        "goal": [Position],
        "robot": [Position, Heading, Ranges, Compass, Brain, Drive, Journey],
    },
    space=Plane(200, 200),
    settings={"training": Experiment()},
    setup=[systems.raise_walls.using(lines=np.array(WALLS, dtype=float)), place],
    systems=[systems.find_ranges, read_compass, systems.think, systems.drive, arrive],
    ticks=300,
    measures={name: f"journey.{name}" for name in ("arrived", "distance", "x", "y")},
    brains={"robot": Dense(hidden=4, mutation_chance=0.15, mutation_sigma=0.6)},
    champions={"robot": {"trained": files("ecotope.scenarios") / "data/maze.json"}},
    training=Training(stages, trials={"robot": Trial(["arrived", "distance"])}),
    looks={"wall": Look("silver"), "goal": Look("#3ecf6e", "circle", 16), "robot": Look("#4da3ff", "agent", 7)},
)
