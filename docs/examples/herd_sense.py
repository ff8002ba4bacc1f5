"""Predator-prey with one more sense: prey feel how near their own kind is, in four directions."""

import numpy as np

from ecotope import systems
from ecotope.components import Heading, Position
from ecotope.ecs import Kind, array, sensor, system
from ecotope.scenarios import predator_prey


@sensor
class Herd:
    nearness: np.ndarray = array(4)


@system
def feel_herd(position: Position, heading: Heading, herd: Herd, prey: Kind) -> None:
    prey.sectors(position, 100, heading.degrees, 180, herd.nearness)


scenario = predator_prey.scenario.extend(components={"prey": [Herd]}, systems=[feel_herd], before=systems.think)
