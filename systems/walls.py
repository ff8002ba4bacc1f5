"""Putting up walls, in set-up."""

from ..ecs import Data, Kind, Space, system


def _raise(wall: Kind, x1: float, y1: float, x2: float, y2: float) -> None:
    line = wall.spawn().segment
    line.x1, line.y1, line.x2, line.y2 = x1, y1, x2, y2


@system
def raise_walls(wall: Kind, lines: Data) -> None:
    """Bind `lines` to rows of x1, y1, x2, y2 with `using`. `wall` is a kind with a Segment."""
    if len(lines) % 4:
        raise ValueError("each wall needs four numbers: x1, y1, x2, y2")
    for at in range(0, len(lines), 4):
        _raise(wall, lines[at], lines[at + 1], lines[at + 2], lines[at + 3])


@system
def border_walls(wall: Kind, space: Space) -> None:
    """Four walls along the edges of a plane. `wall` is a kind with a Segment."""
    _raise(wall, 0, 0, space.width, 0)
    _raise(wall, space.width, 0, space.width, space.height)
    _raise(wall, space.width, space.height, 0, space.height)
    _raise(wall, 0, space.height, 0, 0)


@system
def border_cells(wall: Kind, space: Space) -> None:
    """One in each cell at the edge of a grid. `wall` is a kind with a Position."""
    for y in range(space.height):
        whole_row = y == 0 or y == space.height - 1
        for x in range(0, space.width, 1 if whole_row else max(space.width - 1, 1)):
            wall.spawn((x, y))
