"""Births by chance. For fixed breeding times, list these with `.every("breeding.period")`."""

from typing import Any

from ...components import Hunger
from ...ecs import Entity, Random, setting, settings, system
from ..reproduction import Fertility


@settings
class Breeding:
    period: int = setting(600, min=0, doc="ticks between breeding times; 0 for none")
    hunger: int = setting(2, doc="those that have Hunger breed only above this level")


def bear(me: Entity, rng: Random) -> Any:
    """A child on its parent, with the same brain, a random heading and no score."""
    child = me.copy()
    child.heading.degrees = rng.uniform(0, 360)
    child.score.value = 0
    return child


@system
def reproduce(me: Entity, fertility: Fertility, rng: Random) -> None:
    if rng.chance(fertility.birth):
        bear(me, rng)


@system
def reproduce_if_hungry(me: Entity, hunger: Hunger, fertility: Fertility, breeding: Breeding, rng: Random) -> None:
    if hunger.level > breeding.hunger and rng.chance(fertility.birth):
        child = bear(me, rng)
        child.hunger.level = child.hunger.meals = 0
