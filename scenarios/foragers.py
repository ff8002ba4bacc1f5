"""Hundreds of foragers, each with its own convolutional network, in a world that never resets (Hamon et al., 2023).

No fitness is measured: those that stay fed have mutated children. The rules are those of the authors' program.
"""

import math

import numpy as np

from ecotope import systems
from ecotope.brains import LSTM, Conv, Layered, Linear, Pool, Sample
from ecotope.components import Brain, Energy, Look, Position, Window

from ecotope.ecs import (  # isort: skip
    Arena, Entity, Grid, Kind, Layer, Random, Scenario, Settings, Space, actuator, array, component, named, sensor,
    setting, settings, state, system, total,
)  # fmt: skip

STEPS = (0, 0), (-1, 0), (0, -1), (1, 0), (0, 1)
SEEN = {layer: named(Window, f"{layer}_seen", cells=(15, 15)) for layer in ("crowd", "food", "wall")}


@settings
class Forager:
    count: int = setting(334, min=0, doc="how many there are at first")
    most: int = setting(995, min=0, doc="there are no births beyond this many")
    births: int = setting(5, min=0, doc="the most births in a tick")
    full: float = setting(3.0, min=0, doc="the most energy, and what a life begins with")
    upkeep: float = setting(0.025, min=0, doc="energy used in a tick")
    ripe: int = setting(140, min=0, doc="it may have a child once it has had energy for more ticks than this")
    endurance: int = setting(200, min=0, doc="it dies once its energy has been below 0 for more ticks than this")
    lifespan: int = setting(650, min=0, doc="it dies once it is older than this")
    memory: bool = setting(False, doc="its LSTM keeps its state from tick to tick, which the published one does not")


@settings
class Plants:
    count: int = setting(16_000, min=0, doc="cells that are drawn for the first food, with replacement")
    sprouting: float = setting(0.00005, min=0, max=0.5, doc="the chance that any cell gains food in a tick")
    spreading: float = setting(0.002, min=0, max=0.5, doc="what one neighbour with food adds to it, at the right edge")
    gradient: float = setting(200.0, min=1.001, doc="how steeply that falls to 0 at the left edge")


@sensor
class Last:
    action: np.ndarray = array(len(STEPS))
    meal: float = 0.0


@actuator
class Legs:
    action: np.ndarray = array(len(STEPS))


@component
class Condition:
    """For how many ticks running its energy has been above 0, and below."""

    fed: int
    starved: int


@state
class Season:
    food: float
    births: int
    anyone_ripe: bool


@state
class Usual:
    """Means that forget over about 10,000 ticks, since the numbers themselves swing widely."""

    foragers: float
    food: float


def network(settings: Settings) -> list:
    blurring = Pool(2, stride=1, by="mean")
    return [
        Conv(4, size=3, stride=2, padding=1), blurring, Conv(8, size=3, stride=2, padding=1), blurring,
        LSTM(4, memory=settings.forager.memory), Linear(8, direct=True), Linear(activation="linear"),
        Sample(temperature=1 / 50),
    ]  # fmt: skip


def inner_cell(space: Space, rng: Random) -> tuple[int, int]:
    return rng.between(1, space.width - 2), rng.between(1, space.height - 2)


@system
def lay_out(wall: Layer, food: Layer, space: Space, plants: Plants, season: Season, rng: Random) -> None:
    for x in range(space.width):
        wall[x, 0] = wall[x, space.height - 1] = 1
    for y in range(space.height):
        wall[0, y] = wall[space.width - 1, y] = 1
    for _ in range(plants.count):
        food[inner_cell(space, rng)] = 1
    season.food = food.total()


@system
def found(kind: Kind, forager: Forager, space: Space, rng: Random) -> None:
    for _ in range(forager.count):
        kind.spawn(inner_cell(space, rng)).energy.value = forager.full


@system
def count_in(position: Position, crowd: Layer) -> None:
    crowd[position] += 1


@system
def count_out(position: Position, crowd: Layer) -> None:
    crowd[position] = 0


@system
def move(me: Entity, position: Position, legs: Legs, last: Last, wall: Layer) -> None:
    last.action[:] = legs.action
    dx, dy = STEPS[legs.action.argmax()]
    position.move_by(dx, dy)
    if wall[position]:
        me.kill()


@system
def eat(position: Position, last: Last, food: Layer, crowd: Layer) -> None:
    last.meal = food[position] / crowd[position]


@system
def clear_up(position: Position, food: Layer, season: Season) -> None:
    season.food -= food[position]
    food[position] = 0


@system
def grow(food: Layer, space: Space, plants: Plants, season: Season, rng: Random) -> None:
    """Few cells grow. So it jumps between those whose lots are below the best chance, and looks only at them."""
    best, lines, cell, grown = plants.sprouting + plants.spreading, space.height - 2, -1, []
    gap = -1 / math.log1p(-best) if best > 1e-15 else 1e15
    while (cell := cell + 1 + int(rng.exponential(gap))) < (space.width - 2) * lines:
        x, y, lot = 1 + cell // lines, 1 + cell % lines, rng.uniform(0, best) - plants.sprouting
        richness = (plants.gradient ** (x / space.width) - 1) / (plants.gradient - 1)
        if lot < 0 or (
            lot < plants.spreading * richness and food[x - 1, y] + food[x + 1, y] + food[x, y - 1] + food[x, y + 1] == 1
        ):
            grown.append((x, y))
    for place in grown:
        season.food += 1 - food[place]
        food[place] = 1


@system
def open_season(season: Season) -> None:
    season.births, season.anyone_ripe = 0, False


@system
def pay(energy: Energy, last: Last, condition: Condition, forager: Forager, season: Season) -> None:
    if condition.fed > forager.ripe:
        season.anyone_ripe = True
    energy.value = min(forager.full, energy.value - forager.upkeep + last.meal)
    condition.fed = condition.fed + 1 if energy.value > 0 else 0
    condition.starved = condition.starved + 1 if energy.value < 0 else 0


@system
def breed(me: Entity, condition: Condition, forager: Forager, season: Season, kind: Kind) -> None:
    if condition.fed > forager.ripe and season.anyone_ripe:  # noqa: SIM102
        if season.births < min(forager.births, forager.most - len(kind)):
            season.births += 1
            condition.fed = 0
            child = me.breed()
            child.energy.value, child.last.meal = forager.full, 0.0


@system
def die(me: Entity, condition: Condition, forager: Forager) -> None:
    if condition.starved > forager.endurance or me.age > forager.lifespan:
        me.kill()


@system
def survey(kind: Kind, season: Season, usual: Usual, arena: Arena) -> None:
    """For the series only."""
    share = 1 / min(arena.tick, 10_000)
    usual.foragers += share * (len(kind) - usual.foragers)
    usual.food += share * (season.food - usual.food)


scenario = Scenario(
    kinds={"forager": [Position, *SEEN.values(), Last, Brain, Legs, Energy, Condition]},
    space=Grid(400, 200),
    layers={"food": 0.0, "wall": 0.0, "crowd": 0.0},
    setup=[lay_out, found.using(kind="forager")],
    systems=[
        count_in,
        [systems.sense_layer_window.using(window=window, layer=layer) for layer, window in SEEN.items()],
        systems.think,
        [count_out, move, count_in, eat, count_out, clear_up],
        [grow, open_season, pay, breed.using(kind="forager"), die],
        [survey.using(kind="forager"), systems.stop_when_gone.using(watched="forager")],
    ],
    ticks=20_000,
    controls=["plants.sprouting", "plants.spreading", "forager.upkeep", "forager.lifespan"],
    scales=["forager.count", "forager.most", "forager.births", "plants.count"],
    series={"food": total("season.food"), "births": total("season.births")}
    | {"usual_foragers": total("usual.foragers"), "usual_food": total("usual.food")},
    brains={"forager": Layered(network, mutation_chance=1.0, mutation_sigma=0.02, first_sigma=0.01)},
    looks={"food": Look({1: "#3f9d54"}), "wall": Look({1: "#8a8f98"}), "forager": Look("#ff5252", "circle", 2.5)},
)
