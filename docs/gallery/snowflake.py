"""Packard's snowflake, among hexagons: a cell freezes when exactly one of its neighbours is ice."""

from ecotope.components import Look, Position
from ecotope.ecs import Arena, Grid, Kind, Scenario, Space, component, system


@component
class Frost:
    since: int


@system
def seed(ice: Kind, space: Space) -> None:
    ice.spawn((space.width // 2, space.height // 2))


@system
def freeze(position: Position, ice: Kind, space: Space, arena: Arena) -> None:
    """New ice joins the kind when the system ends, so all cells decide at once."""
    for cell in space.empty_cells_around(position):
        if len(ice.near(cell, 1)) == 1:
            ice.spawn(cell).frost.since = arena.tick


scenario = Scenario(
    kinds={"ice": [Position, Frost]},
    space=Grid(61, 61, neighbours=6),
    setup=[seed],
    systems=[freeze],
    ticks=29,
    looks={"ice": Look("cool", "hexagon", by="frost.since")},
)
