"""A forest fire that starts along the left edge. It crosses only a forest denser than about 0.593."""

import enum

from ecotope.components import Look, Position
from ecotope.ecs import Arena, Before, Grid, Kind, Random, Scenario, Space, component, count, setting, settings, system

State = enum.Enum("State", "GREEN BURNING BURNT")


@component
class Wood:
    state: State = State.GREEN


@settings
class Forest:
    density: float = setting(0.62, min=0, max=1, doc="the chance that a cell has a tree")


@system
def plant(tree: Kind, forest: Forest, space: Space, rng: Random) -> None:
    for born in tree.scatter_on_empty(rng.binomial(space.width * space.height, forest.density)):
        if born.position.x == 0:
            born.wood.state = State.BURNING


@system
def burn(position: Position, wood: Wood, tree: Before[Kind]) -> None:
    if wood.state == State.BURNING:
        wood.state = State.BURNT
    elif wood.state == State.GREEN and any(other.wood.state == State.BURNING for other in tree.near(position, 1)):
        wood.state = State.BURNING


@system
def stop_when_out(tree: Kind, arena: Arena) -> None:
    if not any(other.wood.state == State.BURNING for other in tree):
        arena.stop()


scenario = Scenario(
    kinds={"tree": [Position, Wood]},
    space=Grid(100, 100, neighbours=4),
    setup=[plant],
    systems=[burn, stop_when_out],
    ticks=1000,
    series={"state": count("tree.wood.state")},
    looks={"tree": Look({"GREEN": "forestgreen", "BURNING": "yellow", "BURNT": "#703020"}, "square", by="wood.state")},
)
