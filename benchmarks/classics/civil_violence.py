"""Epstein's civil violence: citizens rebel when their grievance outweighs the risk, and police jail rebels."""

import math

from ecotope.ecs import Entity, Grid, Kind, Position, Random, Scenario, Space, component, settings, system


@component
class Mood:
    hardship: float
    caution: float
    rebelling: bool
    sentence: int


@settings
class Regime:
    citizens: int = 1120
    police: int = 64
    vision: int = 3
    legitimacy: float = 0.7
    threshold: float = 0.1
    longest_term: int = 30


@system
def found(citizen: Kind, cop: Kind, regime: Regime, space: Space, rng: Random):
    for _ in range(regime.citizens):
        born = citizen.spawn(space.random_empty_cell())
        born.mood.hardship = rng.uniform()
        born.mood.caution = rng.uniform()
    for _ in range(regime.police):
        cop.spawn(space.random_empty_cell())


def roam(position, vision, space, rng):
    steps = range(-vision, vision + 1)
    cells = [(position.x + dx, position.y + dy) for dx in steps for dy in steps]
    empty = [cell for cell in cells if space.is_empty(cell)]
    if empty:
        position.move_to(empty[rng.integer(len(empty))])


@system
def decide(me: Entity, mood: Mood, citizen: Kind, cop: Kind, regime: Regime, space: Space, rng: Random):
    if mood.sentence > 0:
        mood.sentence -= 1
        return
    roam(me.position, regime.vision, space, rng)
    rebels = 1 + len([other.id for other in citizen.near(me, regime.vision) if other.mood.rebelling])
    risk = 1 - math.exp(-2.3 * (len(cop.near(me, regime.vision)) // rebels))
    mood.rebelling = mood.hardship * (1 - regime.legitimacy) - mood.caution * risk > regime.threshold


@system(on="cop")
def arrest(position: Position, citizen: Kind, regime: Regime, space: Space, rng: Random):
    roam(position, regime.vision, space, rng)
    suspects = [other.id for other in citizen.near(position, regime.vision) if other.mood.rebelling]
    if suspects:
        suspect = citizen[suspects[rng.integer(len(suspects))]]
        suspect.mood.rebelling = False
        suspect.mood.sentence = rng.between(0, regime.longest_term)


scenario = Scenario(
    kinds={"citizen": [Position, Mood], "cop": [Position]},
    space=Grid(40, 40, wrap=True),
    setup=[found],
    systems=[decide, arrest],
    ticks=30,
    scales=["regime.citizens", "regime.police"],
)


def statistics(world):
    mood = world["citizen"].mood
    return {"rebelling": mood.rebelling.mean(), "jailed": (mood.sentence > 0).mean()}
