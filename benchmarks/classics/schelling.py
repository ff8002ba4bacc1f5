"""Schelling's segregation, by the rules of the JuliaDynamics comparison of agent-based frameworks."""

from ecotope.ecs import Grid, Kind, Position, Scenario, Space, component, settings, system


@component
class Resident:
    group: int
    happy: bool


@settings
class Town:
    count: int = 1000
    radius: int = 1
    wanted: int = 3


@system
def settle(person: Kind, town: Town, space: Space):
    for number in range(town.count):
        person.spawn(space.random_empty_cell()).resident.group = number % 2


@system
def relocate(position: Position, resident: Resident, person: Kind, town: Town, space: Space):
    alike = 0
    for other in person.near(position, town.radius):
        if other.resident.group == resident.group:
            alike += 1
    resident.happy = alike >= town.wanted
    if not resident.happy:
        position.move_to(space.random_empty_cell())


scenario = Scenario(
    kinds={"person": [Position, Resident]},
    space=Grid(40, 40),
    setup=[settle],
    systems=[relocate],
    ticks=20,
    scales=["town.count"],
)
LARGE = {"space.width": 100, "space.height": 100, "town.count": 8000, "town.radius": 2, "town.wanted": 8}


def statistics(world):
    return {"happy": world["person"].resident.happy.mean()}
