"""The verbs of a kind that has a Segment: walls as straight lines."""

from typing import Any

from ..kind import Kind
from ..view import locate
from .geometry import direction


class WallKind(Kind):
    """Every query looks at every wall, which suits the dozens that a maze has."""

    def ray(self, place: Any, angle: float, reach: float) -> float:
        """How far a ray travels before it meets a wall; `reach` if it meets none."""
        x, y = locate(place)
        dx, dy = direction(angle)
        return self._first_hit(x, y, dx, dy, float(reach))

    def between(self, start: Any, end: Any) -> bool:
        """Whether the straight line from one place to another touches a wall."""
        x, y = locate(start)
        end_x, end_y = locate(end)
        return self._first_hit(x, y, end_x - x, end_y - y, 2.0) <= 1.0

    def _first_hit(self, x: float, y: float, dx: float, dy: float, nearest: float) -> float:
        for wall in self:
            line = wall.segment
            wall_x, wall_y = line.x2 - line.x1, line.y2 - line.y1
            cross = dx * wall_y - dy * wall_x
            if cross != 0.0:
                to_x, to_y = line.x1 - x, line.y1 - y
                along_ray = (to_x * wall_y - to_y * wall_x) / cross
                along_wall = (to_x * dy - to_y * dx) / cross
                hit = (along_ray >= 0.0) & (along_ray < nearest) & (along_wall >= 0.0) & (along_wall <= 1.0)
                nearest = along_ray if hit else nearest
        return nearest
