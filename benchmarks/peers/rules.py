"""The numbers of the wolf-sheep and flocking models, as in the JuliaDynamics comparison of agent-based frameworks."""

from typing import NamedTuple

SHEEP_GAIN, WOLF_GAIN = 5, 13
COHESION, SEPARATION, ALIGNMENT = 0.03, 0.015, 0.05
SEPARATION_DISTANCE = 1.0


class WolfSheep(NamedTuple):
    side: int
    sheep: int
    wolves: int
    sheep_birth: float
    wolf_birth: float
    regrowth: int


class Flocking(NamedTuple):
    side: float
    birds: int
    radius: float


WOLF_SHEEP = {"small": WolfSheep(25, 60, 40, 0.2, 0.1, 20), "large": WolfSheep(100, 1000, 500, 0.4, 0.2, 10)}
FLOCKING = {"small": Flocking(100.0, 200, 5.0), "large": Flocking(150.0, 400, 15.0)}
