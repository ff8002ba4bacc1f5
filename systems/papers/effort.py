"""The cost of moving."""

from ...components import Energy, Turns
from ...ecs import setting, settings, system


@settings
class Effort:
    step: float = setting(1.0, min=0, doc="energy that a step costs")
    rest: float = setting(1.0, min=0, doc="energy regained in a tick without a step")
    most: float = setting(120.0, min=0, doc="the energy that resting leads up to")


@system
def pay_for_steps(turns: Turns, energy: Energy, effort: Effort) -> None:
    """It goes between `think` and `steer`. A step that cannot be paid for becomes a rest. Coasting is free."""
    if max(turns.left, turns.right) > 0.5 and energy.value >= effort.step:
        energy.value -= effort.step
    else:
        turns.left = turns.right = 0.0
        energy.value = max(energy.value, min(energy.value + effort.rest, effort.most))
