"""Boltzmann wealth: people who give coins away at random end up very unequal."""

from ecotope.components import Look
from ecotope.ecs import Grid, Kind, Position, Random, Scenario, component, system
from ecotope.systems import Population, populate


@component
class Wealth:
    coins: int = 1


@system
def give(position: Position, wealth: Wealth, person: Kind, rng: Random) -> None:
    position.wander()
    if wealth.coins > 0 and (others := person.at(position)):
        rng.choice(others).wealth.coins += 1
        wealth.coins -= 1


@system
def gini(person: Kind) -> float:
    coins = sorted(other.wealth.coins for other in person)
    return sum((2 * rank + 1 - len(coins)) * held for rank, held in enumerate(coins)) / (len(coins) * sum(coins))


scenario = Scenario(
    kinds={"person": [Position, Wealth]},
    space=Grid(10, 10),
    settings={"person": Population(count=100)},
    setup=[populate("person")],
    systems=[give],
    series={"gini": gini},
    looks={"person": Look("viridis", by="wealth.coins")},
)
