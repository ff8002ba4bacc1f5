"""Which way a creature faces, what keeps it alive, and how it has done."""

from ..ecs import component


@component
class Heading:
    """Clockwise from +x with y pointing down, so 90 faces down. On a grid it is a multiple of 90."""

    degrees: float = 0.0

    def cell_step(self) -> tuple[int, int]:
        """The offset of the cell ahead."""
        quarter = int(self.degrees * (1 / 90) + 4.5) % 4
        east, south, west, north = quarter == 0, quarter == 1, quarter == 2, quarter == 3
        return east - west, south - north


@component
class Energy:
    value: float = 0.0


@component
class Score:
    """What the scenario's rewards add up to."""

    value: float = 0.0
