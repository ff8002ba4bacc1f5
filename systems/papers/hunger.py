"""Hunger that grows with age until it kills."""

from ...components import Hunger, Score
from ...ecs import Entity, setting, settings, system


@settings
class Appetite:
    period: int = setting(120, min=0, doc="ticks for each point of hunger; 0 for none")
    fatal: int = setting(4, min=1, doc="the hunger that kills")
    penalty: float = setting(30.0, doc="what starving costs from its score")


@system
def grow_hungry(me: Entity, hunger: Hunger, score: Score, appetite: Appetite) -> None:
    if appetite.period and me.age % appetite.period == 0:
        hunger.level += 1
        if hunger.level >= appetite.fatal:
            score.value -= appetite.penalty
            me.kill()
