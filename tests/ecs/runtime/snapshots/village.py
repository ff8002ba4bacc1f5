"""A model with one of everything that a snapshot holds. `format-1.snapshot` is a world of it: change nothing here."""

import enum

import numpy as np

from ecotope.ecs import (
    Blob,
    Data,
    Entity,
    Grid,
    Kind,
    Layer,
    Links,
    Position,
    Random,
    Relation,
    Scenario,
    Space,
    array,
    component,
    gene,
    mean,
    optional,
    setting,
    settings,
    state,
    system,
)


class Mood(enum.Enum):
    CALM = 1
    CROSS = 2


@component
class Purse:
    coins: float = 3.0
    thrift: float = gene(0.5, 0, 1)
    mood: Mood = Mood.CALM
    lucky: bool = False
    marks: np.ndarray = array(2, 2, dtype=np.int16)


@component
class Diary:
    own: Blob
    lore: Blob


@component
class Cold:
    days: int = 0


@component
class Bond:
    strength: np.float32 = 1.0


@state
class Town:
    tax: float = 0.0
    tally: np.ndarray = array(2)


@settings
class Rules:
    founders: int = setting(12, min=0)
    wage: float = setting(1.0, min=0)
    risk: float = setting(0.08, min=0, max=1)


@system
def found(person: Kind, space: Space, rules: Rules, tales: Data) -> None:
    for i in range(rules.founders):
        person.spawn(space.random_place()).diary.lore.borrow(tales[i % 3 : 4])


@system
def live(me: Entity, purse: Purse, rng: Random, rules: Rules, town: Town, corn: Layer, person: Kind, ties: Links):
    me.position.wander()
    corn[me.position] += 1
    purse.coins += rules.wage * rng.uniform() + me.diary.lore.shared.sum() / 100
    purse.mood, purse.lucky = Mood.CROSS if rng.chance(0.5) else Mood.CALM, rng.chance(0.5)
    purse.marks[1, rng.integer(2)] += 1
    me.cold.active = rng.chance(0.3)
    me.diary.own.resize(rng.integer(4))
    me.diary.own.values[:] += purse.coins
    town.tax += purse.thrift
    town.tally[1] += 1
    for friend in ties.of(me):
        purse.coins += friend.purse.thrift / 10
    if other := person.nearest(me, 2):
        ties.add(me, other).strength += 1
    if rng.chance(rules.risk):
        me.kill()
    elif rng.chance(0.1) and len(person) < 30:
        me.breed()


scenario = Scenario(
    kinds={"person": [Position, Purse, Diary, optional(Cold)]},
    space=Grid(6, 5),
    layers={"corn": 0},
    links=[Relation("ties", "person", fields=Bond)],
    setup=[found.using(tales=np.arange(4.0))],
    systems=[live],
    series={"coins": mean("person.purse.coins")},
    measures={"coins": "purse.coins"},
)
