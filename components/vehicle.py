"""The channels of a wheeled robot among walls."""

import numpy as np

from ..ecs import actuator, array, sensor


@sensor
class Ranges:
    """Five rangefinders, from left to right: 1 at a wall, falling to 0 at the end of their reach."""

    nearness: np.ndarray = array(5)


@actuator
class Drive:
    """Each from -1 to 1: from hard left to hard right, and from standing still to top speed."""

    turn: float
    throttle: float
