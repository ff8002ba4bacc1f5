"""What creatures perceive. The fields of a sensor are a brain's input channels.

For a second sensor of one class, or other sizes, use `named`: `named(Sectors, "far_eye", nearness=32)`.
`channel_places` and `channel_gains` tell HyperNEAT how a sensor's channels lie, where its own guess would be wrong.
"""

import numpy as np

from ..ecs import array, sensor


def _fan(rays: int) -> list[tuple[float, float]]:
    """Each ray's angle, from -1 for the leftmost to 1 for the rightmost."""
    return [((2 * ray + 1 - rays) / max(rays - 1, 1), 0.0) for ray in range(rays)]


@sensor
class Seen:
    """The nearest target in sight: an angle from -1 (left) to 1, and a nearness of up to 1. Else both are 0."""

    angle: float
    nearness: float


@sensor
class Sectors:
    """The field of view in equal wedges, from left to right, each with the nearness of its nearest target, or 0."""

    nearness: np.ndarray = array(8)


@sensor
class Window:
    """The cells around it, indexed [x, y], with its own in the middle."""

    cells: np.ndarray = array(5, 5)


@sensor
class Feelers:
    """A layer's values at points ahead, from left to right."""

    values: np.ndarray = array(3)

    def channel_places(self) -> dict[str, list[tuple[float, float]]]:
        return {"values": _fan(len(self.values))}

    def channel_gains(self) -> dict[str, float]:
        return {"values": 3 / len(self.values)}


@sensor
class Ranges:
    """Five rangefinders, from left to right: 1 at a wall, falling to 0 at the end of their reach."""

    nearness: np.ndarray = array(5)

    def channel_places(self) -> dict[str, list[tuple[float, float]]]:
        return {"nearness": _fan(len(self.nearness))}

    def channel_gains(self) -> dict[str, float]:
        return {"nearness": 5 / len(self.nearness)}


@sensor
class Vigour:
    """The creature's own energy, from 0 to 1."""

    energy: float
