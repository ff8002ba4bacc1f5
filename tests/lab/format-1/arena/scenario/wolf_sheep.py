"""Sheep eat grass and wolves eat sheep, by the rules of the JuliaDynamics comparison of agent-based frameworks."""

from ecotope.components import Energy, Look, Position
from ecotope.ecs import Entity, Grid, Kind, Layer, Random, Scenario, setting, settings, system


@settings
class Animal:
    count: int = setting(60, min=0, doc="how many there are at first")
    gain: int = setting(5, min=1, doc="energy from one meal")
    birth: float = setting(0.2, min=0, max=1, doc="chance of a child each tick")


@settings
class Grass:
    regrowth: int = setting(20, min=1, doc="ticks until an eaten cell has grown again")


@system
def populate(animals: Kind, animal: Animal, rng: Random) -> None:
    for born in animals.scatter(animal.count):
        born.energy.value = rng.between(1, 2 * animal.gain)


@system
def sow(countdown: Layer, grass: Grass, rng: Random) -> None:
    for x in range(countdown.width):
        for y in range(countdown.height):
            countdown[x, y] = rng.between(1, grass.regrowth) * rng.chance(0.5)


@system
def walk(position: Position, energy: Energy) -> None:
    position.wander()
    energy.value -= 1


@system(on="sheep")
def graze(position: Position, energy: Energy, animal: Animal, countdown: Layer, grass: Grass) -> None:
    if countdown[position] == 0:
        countdown[position] = grass.regrowth
        energy.value += animal.gain


@system(on="wolf")
def hunt(position: Position, energy: Energy, animal: Animal, sheep: Kind) -> None:
    if prey := sheep.one_at(position):
        prey.kill()
        energy.value += animal.gain


@system
def die_or_breed(me: Entity, energy: Energy, animal: Animal, rng: Random) -> None:
    if energy.value < 0:
        me.kill()
    elif rng.chance(animal.birth):
        energy.value /= 2
        me.copy()


@system
def regrow(countdown: Layer, grass: Grass) -> None:
    countdown.add(-1, 0, grass.regrowth)


scenario = Scenario(
    kinds={"sheep": [Position, Energy], "wolf": [Position, Energy]},
    space=Grid(25, 25),
    layers={"countdown": 0},
    settings={"sheep": Animal(), "wolf": Animal(count=40, gain=13, birth=0.1)},
    setup=[sow, *(populate.using(animals=kind, animal=kind) for kind in ("sheep", "wolf"))],
    systems=[walk.on("sheep"), graze, die_or_breed.on("sheep"), walk.on("wolf"), hunt, die_or_breed.on("wolf"), regrow],
    scales=["sheep.count", "wolf.count"],
    looks={"sheep": Look("white", "circle"), "wolf": Look("#ff5252", "triangle"), "countdown": Look("summer")},
)
