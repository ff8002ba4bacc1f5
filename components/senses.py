"""What creatures perceive. The fields of a sensor are a brain's input channels."""

from ..ecs import sensor


@sensor
class Vigour:
    """The creature's own energy, from 0 to 1."""

    energy: float
