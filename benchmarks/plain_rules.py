"""Rules with `compiled=False`, beside Mesa's own examples of the same models. Set-up is included."""

import dataclasses
import time
from collections.abc import Iterator
from functools import partial

from mesa.examples.advanced.pd_grid.model import PdGrid
from mesa.examples.basic.boltzmann_wealth_model.model import BoltzmannWealth

from ecotope.ecs import Entity, Grid, Kind, Position, Random, Scenario, Space, component, system

from .classics import boltzmann
from .harness import Row, race, require_alike, within
from .peers.outcome import Outcome

SIDE, TRADERS, TICKS = 30, 1000, 20
PAYOFF = {(True, True): 1, (True, False): 0, (False, True): 1.6, (False, False): 0}


@component
class Strategy:
    cooperates: bool
    score: float


@system
def seat(player: Kind, space: Space, rng: Random):
    for x in range(space.width):
        for y in range(space.height):
            player.spawn((x, y)).strategy.cooperates = rng.chance(0.5)


@system(compiled=False)
def play(me: Entity, strategy: Strategy, player: Kind):
    """Mesa's rule, with its two looks at the neighbours."""
    best = max([*player.near(me, 1), me], key=lambda other: other.strategy.score)
    strategy.cooperates = best.strategy.cooperates
    moves = [other.strategy.cooperates for other in player.near(me, 1)]
    strategy.score += sum(PAYOFF[strategy.cooperates, move] for move in moves)


DILEMMA = Scenario(
    kinds={"player": [Position, Strategy]}, space=Grid(SIDE, SIDE, wrap=True), setup=[seat], systems=[play]
)
WEALTH = dataclasses.replace(
    boltzmann.scenario, space=Grid(SIDE, SIDE), systems=[dataclasses.replace(boltzmann.trade, compiled=False)]
).set({"market.count": TRADERS})


def ours(scenario, share, seed):
    started = time.process_time()
    world = scenario.world(seed, threads=1).step(TICKS)
    return Outcome(world.agent_steps, {"share": share(world).mean()}, time.process_time() - started)


def mesa(make, counts, seed):
    started = time.process_time()
    model = make(seed=seed)
    for _ in range(TICKS):
        model.step()
    seconds, agents = time.process_time() - started, len(model.agents)
    return Outcome(agents * TICKS, {"share": sum(map(counts, model.agents)) / agents}, seconds)


def rows() -> Iterator[Row]:
    models = {
        "the prisoner's dilemma": (
            partial(ours, DILEMMA, lambda world: world["player"].strategy.cooperates),
            partial(mesa, partial(PdGrid, SIDE, SIDE), lambda agent: agent.move == "C"),
        ),
        "Boltzmann wealth": (
            partial(ours, WEALTH, lambda world: world["trader"].wealth.coins == 0),
            partial(mesa, partial(BoltzmannWealth, TRADERS, SIDE, SIDE), lambda agent: agent.wealth == 0),
        ),
    }
    for name, (mine, theirs) in models.items():
        # A verb is compiled once it has taken a fifth of a second as Python, so warming up takes many runs.
        outcomes = race({"ours": mine, "mesa": theirs}, range(1, 6), warm=["ours"] * 20)
        require_alike(name, outcomes["ours"], outcomes["mesa"], ["share"])
        yield within(f"{name} with `compiled=False`", outcomes["ours"], "Mesa", outcomes["mesa"], 3)
