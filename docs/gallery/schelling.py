"""Schelling's segregation: a mild wish for neighbours like oneself sorts a whole town."""

from ecotope.components import Look, Position
from ecotope.ecs import Grid, Kind, Random, Scenario, Space, component, count, setting, settings, system


@component
class Household:
    group: int
    happy: bool


@settings
class Town:
    density: float = setting(0.8, min=0, max=1, doc="the share of the cells that are lived in")
    minority: float = setting(0.5, min=0, max=1, doc="the share of the households in group 1")
    homophily: float = setting(0.4, min=0, max=1, doc="the share of its neighbours that a household wants in its group")
    radius: int = setting(1, min=1)


@system
def settle(resident: Kind, town: Town, space: Space, rng: Random) -> None:
    for born in resident.scatter(rng.binomial(space.width * space.height, town.density)):
        born.household.group = rng.chance(town.minority)


@system
def move_out(position: Position, household: Household, space: Space) -> None:
    if not household.happy:
        position.move_to(space.random_empty_cell())


@system
def judge(position: Position, household: Household, resident: Kind, town: Town) -> None:
    neighbours = resident.near(position, town.radius)
    alike = sum(other.household.group == household.group for other in neighbours)
    household.happy = alike / max(len(neighbours), 1) >= town.homophily


scenario = Scenario(
    kinds={"resident": [Position, Household]},
    space=Grid(20, 20, capacity=1),
    setup=[settle, judge],
    systems=[move_out, judge],
    series={"happy": count("resident.household.happy", True)},
    looks={"resident": Look({0: "orange", 1: "royalblue"}, "square", by="household.group")},
)
