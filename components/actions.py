"""What creatures can do. The fields of an actuator are a brain's output channels."""

from ..ecs import actuator


@actuator
class Drive:
    """Each from -1 to 1: from hard left to hard right, and from standing still to top speed."""

    turn: float
    throttle: float

    def turning(self) -> float:
        """The turn, held from -1 to 1."""
        return min(max(self.turn, -1.0), 1.0)

    def pace(self) -> float:
        """The share of top speed, from 0 to 1."""
        return min(max(0.5 + 0.5 * self.throttle, 0.0), 1.0)


@actuator
class Thrust:
    """Which way to go along the world's own axes, and how hard. A length of 1 is full strength."""

    x: float
    y: float
