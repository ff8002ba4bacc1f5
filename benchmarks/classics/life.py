"""Conway's Life, with an agent in every cell."""

from ecotope.ecs import Entity, Grid, Kind, Position, Random, Scenario, Space, component, system


@component
class Light:
    on: bool
    next: bool


@system
def sow(cell: Kind, space: Space, rng: Random):
    for x in range(space.width):
        for y in range(space.height):
            cell.spawn((x, y)).light.on = rng.chance(0.3)


@system
def look(me: Entity, light: Light, cell: Kind):
    lit = sum([other.light.on for other in cell.near(me, 1)])
    light.next = lit == 3 or (light.on and lit == 2)


@system
def switch(light: Light):
    light.on = light.next


scenario = Scenario(
    kinds={"cell": [Position, Light]}, space=Grid(60, 60, wrap=True), setup=[sow], systems=[look, switch], ticks=50
)


def statistics(world):
    return {"lit": world["cell"].light.on.mean()}
