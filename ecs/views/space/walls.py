"""The verbs of a kind that has a Segment: walls as straight lines."""

import math
from typing import Any

from ..faults import Fault
from ..kind import Kind
from ..memory import is_compiled
from ..view import Part, Slot, effect, locate, out_of_line
from .geometry import direction, shortest
from .segments import Hit, Path, meet
from .wall_cells import Box, WallCells, within

FEW = 32  # so few walls are quicker to try one by one
MOST_LAPS = 1000  # of a space that wraps
_THINNEST = 1e-6  # a disc keeps at least this far from a wall, so that rounding never takes it to the other side


class WallKind(Kind):
    """Walls that are tried one by one. Where the space wraps they repeat, so a path meets them across an edge."""

    def ray(self, place: Any, angle: float, reach: float) -> float:
        """How far a ray travels before it meets a wall; `reach` if it meets none."""
        x, y = locate(place)
        dx, dy = direction(angle)
        return self._first_hit((float(x), float(y), dx, dy, 0.0), float(reach), self._sees_across())[0]

    def between(self, start: Any, end: Any) -> bool:
        """Whether the shortest line of sight from one place to another touches a wall."""
        x, y = locate(start)
        end_x, end_y = locate(end)
        dx, dy = float(end_x - x), float(end_y - y)
        if self._sees_across():
            width, height = self._extent()
            dx, dy = shortest(dx, width), shortest(dy, height)
        return self._first_hit((float(x), float(y), dx, dy, 0.0), 2.0, self._sees_across())[0] <= 1.0

    def blocks(self, place: Any, dx: float, dy: float) -> bool:
        """Whether a point that moved by an offset would touch a wall."""
        return self._first_hit(self._move(place, dx, dy, 0.0), 2.0, self._wraps())[0] <= 1.0

    def sweep(self, place: Any, dx: float, dy: float, radius: float) -> Hit:
        """The share of a move that a disc can make, and the unit vector from what stops it to its centre; or 1, 0, 0.

        The edges of a space that does not wrap stop its centre.
        """
        path = self._move(place, dx, dy, max(float(radius), _THINNEST))
        hit = self._first_hit(path, 1.0, self._wraps())
        edge = self._edge_hit(path)
        hit = edge if edge < hit else hit
        return hit if hit[0] < 1.0 else (1.0, 0.0, 0.0)

    def _move(self, place: Any, dx: float, dy: float, radius: float) -> Path:
        x, y = locate(place)
        width, height = self._extent()
        if self._wraps() and not (abs(dx) + radius < MOST_LAPS * width and abs(dy) + radius < MOST_LAPS * height):
            raise Fault("a move among walls goes round the space more than a thousand times. Lower the speed.")
        return float(x), float(y), float(dx), float(dy), radius

    def _first_hit(self, path: Path, limit: float, wraps: bool) -> Hit:
        if wraps:
            return self._round_the_world(path, limit)
        return self._search(path, 0.0, limit, (limit, 0.0, 0.0))

    @out_of_line
    def _round_the_world(self, path: Path, limit: float) -> Hit:
        """A lap at a time, in each copy of the walls that the lap comes near."""
        x, y, dx, dy, radius = path
        (width, height), (left, top, right, bottom), hit = self._extent(), self._box(), (limit, 0.0, 0.0)
        if len(self) == 0 or (dx == 0.0 and dy == 0.0):
            return hit
        if not max(abs(x), -left, right) / width + max(abs(y), -top, bottom) / height < MOST_LAPS:
            raise Fault("a wall, or a place that is tested against walls, lies far outside a space that wraps.")
        lap, reach = 1.0 / max(abs(dx) / width, abs(dy) / height, 1e-300), radius + 1e-9 * (width + height)
        for laps in range(MOST_LAPS):
            first, last = laps * lap, min((laps + 1) * lap, hit[0])
            if not first <= hit[0]:
                break
            west, east = _copies(x + first * dx, x + last * dx, left - reach, right + reach, width)
            north, south = _copies(y + first * dy, y + last * dy, top - reach, bottom + reach, height)
            for across in range(west, east + 1):
                for down in range(north, south + 1):
                    hit = self._search((x - across * width, y - down * height, dx, dy, radius), first, last, hit)
        return hit

    def _search(self, path: Path, first: float, last: float, hit: Hit) -> Hit:
        """The earliest hit, among walls that include all those met from `first` to `last` moves along the path."""
        return self._scan(path, hit)

    def _scan(self, path: Path, hit: Hit) -> Hit:
        for wall in self:
            hit = meet(wall.segment, path, hit)
        return hit

    def _box(self) -> Box:
        return self._measure()

    def _measure(self) -> Box:
        """Around all rows, the hidden dead included."""
        left = top = math.inf
        right = bottom = -math.inf
        for row in range(self._count):
            line = self._item(row).segment
            left, right = min(left, line.x1, line.x2), max(right, line.x1, line.x2)
            top, bottom = min(top, line.y1, line.y2), max(bottom, line.y1, line.y2)
        return left, top, right, bottom

    # Without a space there are no edges.

    def _wraps(self) -> bool:
        return False

    def _sees_across(self) -> bool:
        return False

    def _extent(self) -> tuple[float, float]:
        return math.inf, math.inf

    def _edge_hit(self, path: Path) -> Hit:
        return 1.0, 0.0, 0.0


def _copies(one: float, other: float, low: float, high: float, period: float) -> tuple[int, int]:
    """The first and last copy of the stretch from `low` to `high` that overlaps the one between two values."""
    return math.ceil((min(one, other) - high) / period), math.floor((max(one, other) - low) / period)


class WallsInSpace(WallKind):
    def _wraps(self) -> bool:
        return self._space.wrap

    def _sees_across(self) -> bool:
        return self._space.see_across

    def _extent(self) -> tuple[float, float]:
        return float(self._space.width), float(self._space.height)

    def _edge_hit(self, path: Path) -> Hit:
        """A move that was clamped afterwards could slip round the end of a wall."""
        x, y, dx, dy, _ = path
        (width, height), hit = self._extent(), (1.0, 0.0, 0.0)
        if not self._space.wrap:
            if dx != 0.0 and not 0.0 <= x + dx <= width:
                hit = max((width * (dx > 0.0) - x) / dx, 0.0), -math.copysign(1.0, dx), 0.0
            if dy != 0.0 and not 0.0 <= y + dy <= height:
                other = max((height * (dy > 0.0) - y) / dy, 0.0), 0.0, -math.copysign(1.0, dy)
                hit = other if other < hit else hit
        return hit


class IndexedWalls(WallsInSpace):
    """The index only saves time. Plain Python does without it, as does a system that moves the walls it asks about."""

    _cells = Part(WallCells)
    _indexed = Slot()

    def _index_walls(self, still: bool) -> None:
        """Before each system that asks about walls."""
        self._indexed = 0
        if still and self._count > FEW:
            self._update_index()

    @out_of_line
    def _update_index(self) -> None:
        cells = self._cells
        changed = cells.resize(self._count)
        for row in range(self._count):
            changed |= cells.note(row, self._item(row).segment)
        box = self._measure() if changed else cells.box
        if max(-box[0], -box[1], box[2], box[3]) < 1e100:
            if changed:
                cells.build(box)
            self._indexed = 1
        else:
            cells.resize(0)

    def _box(self) -> Box:
        return self._cells.box if is_compiled() and self._indexed else self._measure()

    @effect("use", "wall index")
    def _search(self, path: Path, first: float, last: float, hit: Hit) -> Hit:
        return self._walk(path, first, last, hit) if is_compiled() and self._indexed else self._scan(path, hit)

    @out_of_line
    def _walk(self, path: Path, first: float, last: float, hit: Hit) -> Hit:
        """Along the path in pieces, through the cells around each, until one holds a hit."""
        x, y, dx, dy, radius = path
        cells, speed = self._cells, max(abs(dx), abs(dy))
        if not 1e-100 < speed < 1e100 or not abs(x) + abs(y) + radius < 1e100:
            return hit if speed == 0.0 else self._scan(path, hit)
        (left, top, right, bottom), reach = cells.box, radius + cells.margin + 1e-9 * (abs(x) + abs(y))
        first, last = within(x, dx, left - reach, right + reach, first, last)
        first, last = within(y, dy, top - reach, bottom + reach, first, last)
        piece = (cells.side + 2.0 * reach) / speed
        while first <= min(last, hit[0]):
            end = min(first + piece, last)
            x1, y1, x2, y2 = x + first * dx, y + first * dy, x + end * dx, y + end * dy
            west, east = cells.column(min(x1, x2) - reach), cells.column(max(x1, x2) + reach)
            for line in range(cells.line(min(y1, y2) - reach), cells.line(max(y1, y2) + reach) + 1):
                for entry in range(cells.first_entry(west, line), cells.first_entry(east + 1, line)):
                    wall = self._item(cells.row(entry))
                    if wall.alive:
                        hit = meet(wall.segment, path, hit)
            first += piece
        return hit
