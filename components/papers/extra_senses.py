"""Wider senses for creatures on a plane."""

import numpy as np

from ...ecs import array, sensor


@sensor
class Rays:
    """The field of view in 16 equal wedges, left to right: 1 for a target at hand, down to 0 at the edge of sight."""

    closeness: np.ndarray = array(16)


@sensor
class Kin:
    """Where the nearest visible one of its own kind is, in the form of `Nearest`."""

    angle: float
    distance: float
