"""Where a creature has been."""

import numpy as np

from ..ecs import Id, array, component


@component
class Trail:
    """Which of the arena's 8 x 8 regions it has been in, and how many that makes."""

    life: Id
    """The entity that left the trail. A newborn still has its parent's id here."""
    regions: int
    visited: np.ndarray = array(8, 8, dtype=np.uint8)
