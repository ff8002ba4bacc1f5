"""Putting up straight walls."""

from ..ecs import Data, Kind, system


@system
def raise_walls(wall: Kind, lines: Data) -> None:
    """For set-up. Bind `lines` to rows of x1, y1, x2, y2 with `using`. `wall` is a kind with a Segment."""
    if len(lines) % 4:
        raise ValueError("each wall needs four numbers: x1, y1, x2, y2")
    for at in range(0, len(lines), 4):
        line = wall.spawn().segment
        line.x1, line.y1, line.x2, line.y2 = lines[at], lines[at + 1], lines[at + 2], lines[at + 3]
