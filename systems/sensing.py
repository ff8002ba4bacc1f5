"""What creatures perceive of the world and of themselves."""

from ..components import Energy, Vigour
from ..ecs import setting, settings, system


@settings
class Feeling:
    full: float = setting(1000.0, min=1e-9, doc="the energy at which the energy input reaches 1")


@system
def feel_energy(energy: Energy, vigour: Vigour, feeling: Feeling) -> None:
    vigour.energy = min(energy.value / feeling.full, 1.0)
