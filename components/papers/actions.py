"""What creatures can do. The fields of an actuator are a brain's output channels."""

import numpy as np

from ...ecs import actuator, array, component


@actuator
class Moves:
    """On a grid. The strongest acts, and the first wins a tie."""

    cw: float
    ccw: float
    forward: float

    def strongest(self) -> int:
        """0, 1 or 2."""
        return max(int(self.ccw > self.cw), 2 * (self.forward > max(self.cw, self.ccw)))


@actuator
class Turns:
    """On a plane. Above 0.5 means "turn this way and take a step"; left wins."""

    left: float
    right: float


@component
class Choices:
    """How often each of `Moves` was made at each of `Ahead`."""

    facing: int
    counts: np.ndarray = array(4, 3, dtype=np.int32)
