"""The cost of living, and death from want of energy."""

from ..components import Energy
from ..ecs import Entity, setting, settings, system


@settings
class Metabolism:
    cost: float = setting(1.0, doc="energy spent each tick")


@system
def metabolise(energy: Energy, metabolism: Metabolism) -> None:
    energy.value -= metabolism.cost


@system
def starve(me: Entity, energy: Energy) -> None:
    if energy.value <= 0:
        me.kill()
