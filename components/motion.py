"""Which way a thing faces, how it moves, and how much room it takes."""

from ..ecs import component


@component
class Heading:
    """Clockwise from +x with y pointing down, so 90 faces down."""

    degrees: float = 0.0

    def cell_step(self) -> tuple[int, int]:
        """The offset of the cell ahead, for a heading that is a multiple of 90."""
        quarter = int(self.degrees * (1 / 90) + 4.5) % 4
        east, south, west, north = quarter == 0, quarter == 1, quarter == 2, quarter == 3
        return east - west, south - north


@component
class Velocity:
    """How far it moves in a tick. On a grid, the move ends in the nearest cell."""

    x: float = 0.0
    y: float = 0.0


@component
class Radius:
    """It is a disc of this radius."""

    value: float = 1.0


@component
class Solid:
    """Other discs can push it. The fields add up their pushes, and are 0 again once it has given way."""

    push_x: float = 0.0
    push_y: float = 0.0
