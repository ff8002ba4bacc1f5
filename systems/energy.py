"""The costs of living and moving, and death from want of energy."""

from ..components import Energy, Velocity
from ..ecs import Entity, setting, settings, system


@settings
class Metabolism:
    cost: float = setting(1.0, doc="energy spent each tick")


@settings
class Exertion:
    effort: float = setting(0.03, min=0, doc="energy a tick, times the step's length squared")


@system
def metabolise(energy: Energy, metabolism: Metabolism) -> None:
    energy.value -= metabolism.cost


@system
def pay_for_motion(energy: Energy, velocity: Velocity, exertion: Exertion) -> None:
    energy.value -= exertion.effort * (velocity.x * velocity.x + velocity.y * velocity.y)


@system
def starve(me: Entity, energy: Energy) -> None:
    if energy.value <= 0:
        me.kill()
