"""Epstein and Axtell's Sugarscape with traders: they need both sugar and spice, and barter one for the other."""

import math

import numpy as np

from ecotope.components import Look, Position
from ecotope.ecs import Entity, Grid, Kind, Layer, Random, Scenario, Space, component, state, system, total
from ecotope.systems import Population, populate

X, Y = np.indices((50, 50))
FROM_A_PEAK = np.minimum(np.hypot(X - 14, Y - 14), np.hypot(X - 35, Y - 35))
MOST_SUGAR = np.maximum(4 - FROM_A_PEAK // 5, 0).astype(int)
MOST_SPICE = MOST_SUGAR[::-1].copy()


@component
class Stock:
    sugar: int
    spice: int
    sugar_need: int
    spice_need: int
    vision: int

    def welfare(self, more_sugar: int, more_spice: int) -> float:
        weight = self.sugar_need / (self.sugar_need + self.spice_need)
        return (self.sugar + more_sugar) ** weight * (self.spice + more_spice) ** (1 - weight)

    def sugar_value(self, more_sugar: int, more_spice: int) -> float:
        """How much spice one sugar would be worth to it."""
        return (self.spice + more_spice) / self.spice_need / ((self.sugar + more_sugar) / self.sugar_need)


@state
class Market:
    trades: int
    log_prices: float


@system
def endow(stock: Stock, rng: Random) -> None:
    stock.sugar, stock.spice = rng.between(25, 50), rng.between(25, 50)
    stock.sugar_need, stock.spice_need, stock.vision = rng.between(1, 5), rng.between(1, 5), rng.between(1, 5)


@system
def new_day(sugar: Layer, spice: Layer, market: Market) -> None:
    market.trades, market.log_prices = 0, 0.0
    for x in range(sugar.width):
        for y in range(sugar.height):
            sugar[x, y] = min(sugar[x, y] + 1, MOST_SUGAR[x, y])
            spice[x, y] = min(spice[x, y] + 1, MOST_SPICE[x, y])


@system
def gather(me: Entity, stock: Stock, sugar: Layer, spice: Layer, space: Space, rng: Random) -> None:
    """Go to the best empty cell in sight, or the nearest of the best."""
    if cells := space.empty_cells_around(me, stock.vision):
        rng.shuffle(cells)
        me.position.move_to(max(cells, key=lambda at: (stock.welfare(sugar[at], spice[at]), -space.distance(me, at))))
    stock.sugar += sugar[me] - stock.sugar_need
    stock.spice += spice[me] - stock.spice_need
    sugar[me] = spice[me] = 0
    if stock.sugar <= 0 or stock.spice <= 0:
        me.kill()


def buy_sugar(buyer: Stock, seller: Stock, market: Market) -> bool:
    """One deal, if both gain by it and the buyer still values sugar more afterwards."""
    price = math.sqrt(buyer.sugar_value(0, 0) * seller.sugar_value(0, 0))
    sugar, spice = (1, int(price)) if price >= 1 else (int(1 / price), 1)
    if sugar >= seller.sugar or spice >= buyer.spice:
        return False
    if buyer.sugar_value(sugar, -spice) <= seller.sugar_value(-sugar, spice):
        return False
    if buyer.welfare(sugar, -spice) <= buyer.welfare(0, 0) or seller.welfare(-sugar, spice) <= seller.welfare(0, 0):
        return False
    buyer.sugar, buyer.spice = buyer.sugar + sugar, buyer.spice - spice
    seller.sugar, seller.spice = seller.sugar - sugar, seller.spice + spice
    market.trades += 1
    market.log_prices += math.log(price)
    return True


@system
def trade(me: Entity, stock: Stock, trader: Kind, market: Market) -> None:
    for other in trader.near(me, stock.vision):
        seller, buyer = sorted([stock, other.stock], key=lambda party: party.sugar_value(0, 0))
        while buy_sugar(buyer, seller, market):
            pass


@system
def price(market: Market) -> float:
    """The geometric mean of the tick's prices, in spice for one sugar."""
    return math.exp(market.log_prices / max(market.trades, 1))


scenario = Scenario(
    kinds={"trader": [Position, Stock]},
    space=Grid(50, 50, neighbours=4),
    layers={"sugar": MOST_SUGAR, "spice": MOST_SPICE},
    settings={"trader": Population(count=200)},
    setup=[populate("trader"), endow],
    systems=[new_day, gather, trade],
    series={"trades": total("market.trades"), "price": price},
    looks={"sugar": Look("gold"), "spice": Look("orangered"), "trader": Look("white", "circle")},
)
