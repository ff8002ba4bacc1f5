"""Where a moving point or disc first meets one straight wall."""

import math
from typing import Any

from .geometry import length

Path = tuple[float, float, float, float, float]
"""A start x and y, a move dx and dy, and the radius of what moves."""

Hit = tuple[float, float, float]
"""How many such moves lead to a wall, and for a disc the unit vector from the wall to its centre."""


def meet(line: Any, path: Path, hit: Hit) -> Hit:
    """The earlier of a hit and the one on this wall, whatever the order in which walls are tried.

    A point goes on for ever, and a disc makes one move.
    """
    if path[4] == 0.0:
        return _cross(line, path, hit[0]), 0.0, 0.0
    x, y, dx, dy, radius = path
    if _passes(x, dx, radius, line.x1, line.x2) | _passes(y, dy, radius, line.y1, line.y2):
        return hit
    found = _touch(line, path)
    return found if found < hit else hit


def _passes(start: float, move: float, radius: float, one: float, other: float) -> bool:
    """Whether a disc's move, along one axis, stays clear of a wall's two ends and all between."""
    return (start + min(move, 0.0) - radius > max(one, other)) | (start + max(move, 0.0) + radius < min(one, other))


def _cross(line: Any, path: Path, nearest: float) -> float:
    x, y, dx, dy, _ = path
    wall_x, wall_y = line.x2 - line.x1, line.y2 - line.y1
    cross = dx * wall_y - dy * wall_x
    if cross == 0.0:
        return nearest
    to_x, to_y = line.x1 - x, line.y1 - y
    along_ray = (to_x * wall_y - to_y * wall_x) / cross
    along_wall = (to_x * dy - to_y * dx) / cross
    hit = (along_ray >= 0.0) & (along_ray < nearest) & (along_wall >= 0.0) & (along_wall <= 1.0)
    return along_ray if hit else nearest


def _touch(line: Any, path: Path) -> Hit:
    """A disc that touches the wall already is stopped only if it is moving further in."""
    x, y, dx, dy, radius = path
    wall_x, wall_y, from_x, from_y = line.x2 - line.x1, line.y2 - line.y1, x - line.x1, y - line.y1
    long = length(wall_x, wall_y)
    unit_x, unit_y = (wall_x / long, wall_y / long) if long > 0.0 else (1.0, 0.0)
    along, aside = from_x * unit_x + from_y * unit_y, from_y * unit_x - from_x * unit_y
    out_x, out_y = (-unit_y, unit_x) if aside >= 0.0 else (unit_y, -unit_x)
    gap, closing = abs(aside) - radius, -(dx * out_x + dy * out_y)
    if gap > 0.0 and closing <= 0.0:
        return math.inf, 0.0, 0.0
    moves = gap / closing if gap > 0.0 else 0.0
    along += moves * (dx * unit_x + dy * unit_y)  # where it comes within a radius of the wall's endless line
    if along < 0.0:
        return _touch_end(from_x, from_y, dx, dy, radius)
    if along > long:
        return _touch_end(x - line.x2, y - line.y2, dx, dy, radius)
    return (moves, out_x, out_y) if closing > 0.0 else (math.inf, 0.0, 0.0)


def _touch_end(x: float, y: float, dx: float, dy: float, radius: float) -> Hit:
    """For a wall's end at the origin."""
    closing, squared, aside = -(x * dx + y * dy), dx * dx + dy * dy, x * dy - y * dx
    chord = radius * radius * squared - aside * aside
    if closing <= 0.0 or chord <= 0.0:
        return math.inf, 0.0, 0.0
    moves = max((closing - math.sqrt(chord)) / squared, 0.0)
    out_x, out_y = x + moves * dx, y + moves * dy
    far = max(length(out_x, out_y), 5e-324)
    return moves, out_x / far, out_y / far
