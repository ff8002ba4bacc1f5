"""Epstein's civil violence: citizens rebel when their grievance outweighs the risk, and police jail the rebels."""

import enum
import math

from ecotope.components import Look, Position
from ecotope.ecs import Grid, Kind, Random, Scenario, Space, component, count, setting, settings, system, together

State = enum.Enum("State", "QUIET ACTIVE ARRESTED")


@component
class Mind:
    hardship: float
    caution: float
    sentence: int
    state: State = State.QUIET


@settings
class Regime:
    citizens: float = setting(0.7, min=0, max=1, doc="the share of the cells that hold a citizen")
    cops: float = setting(0.074, min=0, max=1, doc="the share that hold a cop")
    vision: int = setting(7, min=1)
    legitimacy: float = setting(0.8, min=0, max=1)
    threshold: float = setting(0.1, doc="by how much the grievance must outweigh the risk")
    longest_term: int = setting(1000, min=0, doc="in ticks")


@system
def settle(citizen: Kind, cop: Kind, regime: Regime, space: Space, rng: Random) -> None:
    cells = space.width * space.height
    cop.scatter(round(regime.cops * cells))
    for born in citizen.scatter(round(regime.citizens * cells)):
        born.mind.hardship, born.mind.caution = rng.random(), rng.random()


def roam(position: Position, space: Space, regime: Regime, rng: Random) -> None:
    if cells := space.empty_cells_around(position, regime.vision):
        position.move_to(rng.choice(cells))


@system
def decide(position: Position, mind: Mind, citizen: Kind, cop: Kind, space: Space, regime: Regime, rng: Random) -> None:
    if mind.sentence > 0:
        mind.sentence -= 1
        return
    rebels = 1 + sum(other.mind.state == State.ACTIVE for other in citizen.near(position, regime.vision))
    risk = 1 - math.exp(-2.3 * round(len(cop.near(position, regime.vision)) / rebels))
    grievance = mind.hardship * (1 - regime.legitimacy)
    mind.state = State.ACTIVE if grievance - mind.caution * risk > regime.threshold else State.QUIET
    roam(position, space, regime, rng)


@system(on="cop")
def patrol(position: Position, citizen: Kind, space: Space, regime: Regime, rng: Random) -> None:
    if rebels := [other for other in citizen.near(position, regime.vision) if other.mind.state == State.ACTIVE]:
        mind = rng.choice(rebels).mind
        mind.state, mind.sentence = State.ARRESTED, rng.between(0, regime.longest_term)
    roam(position, space, regime, rng)


scenario = Scenario(
    kinds={"citizen": [Position, Mind], "cop": [Position]},
    space=Grid(40, 40, wrap=True, neighbours=4, capacity=1),
    setup=[settle],
    systems=[together(decide, patrol)],
    series={"state": count("citizen.mind.state")},
    looks={
        "citizen": Look({"QUIET": "seagreen", "ACTIVE": "red", "ARRESTED": "dimgray"}, "circle", by="mind.state"),
        "cop": Look("white", "triangle"),
    },
)
