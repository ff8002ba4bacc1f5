"""Conway's Life: a cell lives on with two or three living neighbours, and comes to life with three."""

from ecotope.components import Look, Position
from ecotope.ecs import Before, Grid, Kind, Random, Scenario, Space, component, count, system


@component
class Life:
    on: bool


@system
def sow(cell: Kind, space: Space, rng: Random) -> None:
    for x in range(space.width):
        for y in range(space.height):
            cell.spawn((x, y)).life.on = rng.chance(0.2)


@system
def live(position: Position, life: Life, cell: Before[Kind]) -> None:
    around = sum(other.life.on for other in cell.near(position, 1))
    life.on = around == 3 or (life.on and around == 2)


scenario = Scenario(
    kinds={"cell": [Position, Life]},
    space=Grid(50, 50, wrap=True),
    setup=[sow],
    systems=[live],
    series={"living": count("cell.life.on", True)},
    looks={"cell": Look({True: "white", False: "#202830"}, "square", by="life.on")},
)
