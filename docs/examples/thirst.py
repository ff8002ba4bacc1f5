"""The grid world with thirst: an agent that finds no water dies."""

from ecotope.components import Look, Position
from ecotope.ecs import Entity, Kind, Space, component, mean, setting, settings, system
from ecotope.scenarios import grid_world


@component
class Thirst:
    level: float = 0.0
    drinks: int = 0


@settings
class Weather:
    heat: float = setting(1.0, min=0, doc="thirst gained each tick; 100 kills")
    springs: int = setting(30, min=0, doc="how many cells hold water")


@system
def dig_springs(water: Kind, weather: Weather, space: Space) -> None:
    for _ in range(weather.springs):
        water.spawn(space.random_empty_cell())


@system
def sweat(me: Entity, thirst: Thirst, weather: Weather) -> None:
    thirst.level += weather.heat
    if thirst.level >= 100:
        me.kill()


@system
def drink(position: Position, thirst: Thirst, water: Kind) -> None:
    if thirst.level > 10 and water.one_at(position):
        thirst.level = 0
        thirst.drinks += 1


scenario = grid_world.scenario.extend(
    kinds={"water": [Position]},
    components={"agent": [Thirst]},
    setup=[dig_springs],
    systems=[drink, sweat],
    before="starve",
    measures={"drinks": "thirst.drinks"},
    series={"thirst": mean("agent.thirst.level")},
    looks={"water": Look("deepskyblue", "circle")},
)
