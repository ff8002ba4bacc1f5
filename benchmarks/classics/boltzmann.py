"""Boltzmann wealth: traders wander, and give a coin to somebody in their cell."""

from ecotope.ecs import Entity, Grid, Kind, Position, Random, Scenario, component, settings, system


@component
class Wealth:
    coins: int = 1


@settings
class Market:
    count: int = 1000


@system
def arrive(trader: Kind, market: Market):
    trader.scatter(market.count)


@system
def trade(me: Entity, position: Position, wealth: Wealth, trader: Kind, rng: Random):
    position.wander()
    if wealth.coins > 0:
        others = trader.at(me)
        if len(others) > 0:
            rng.choice(others).wealth.coins += 1
            wealth.coins -= 1


scenario = Scenario(
    kinds={"trader": [Position, Wealth]},
    space=Grid(30, 30, wrap=True),
    setup=[arrive],
    systems=[trade],
    ticks=100,
    scales=["market.count"],
)


def statistics(world):
    coins = world["trader"].wealth.coins
    return {"coins": coins.sum(), "penniless": (coins == 0).mean()}
