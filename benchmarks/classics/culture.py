"""Axelrod's dissemination of culture: the more two neighbours share, the likelier one adopts another trait."""

import numpy as np

from ecotope.ecs import Entity, Grid, Kind, Position, Random, Scenario, Space, array, component, system

FEATURES, TRAITS = 5, 10


@component
class Culture:
    traits: np.ndarray = array(FEATURES, dtype=int)


@system
def found(village: Kind, space: Space, rng: Random):
    for x in range(space.width):
        for y in range(space.height):
            born = village.spawn((x, y))
            for feature in range(FEATURES):
                born.culture.traits[feature] = rng.integer(TRAITS)


@system
def mingle(me: Entity, culture: Culture, village: Kind, rng: Random):
    other = rng.choice(village.near(me, 1))
    differing = [i for i in range(FEATURES) if culture.traits[i] != other.culture.traits[i]]
    if differing and rng.chance(1 - len(differing) / FEATURES):
        feature = differing[rng.integer(len(differing))]
        culture.traits[feature] = other.culture.traits[feature]


scenario = Scenario(
    kinds={"village": [Position, Culture]}, space=Grid(30, 30), setup=[found], systems=[mingle], ticks=100
)


def statistics(world):
    villages = world["village"]
    traits = villages.culture.traits[np.lexsort((villages.position.y, villages.position.x))]
    return {"shared": (traits[1:] == traits[:-1]).mean()}
