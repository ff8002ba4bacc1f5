"""A steady crowd whose ticks are cheap, for timing the live view."""

from ecotope.components import Energy, Position
from ecotope.ecs import Grid, Scenario, system
from ecotope.scenarios import wolf_sheep


@system
def feed(energy: Energy, animal: wolf_sheep.Animal) -> None:
    energy.value += animal.gain


scenario = Scenario(
    kinds={"walker": [Position, Energy]},
    space=Grid(800, 800),
    settings={"walker": wolf_sheep.Animal(count=100_000)},
    setup=[wolf_sheep.populate.using(animals="walker")],
    systems=[wolf_sheep.walk, feed],
    scales=["walker.count"],
)
