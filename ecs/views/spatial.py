"""What grids and planes share: geometry, and the verbs of a kind that has a Position."""

import math
from typing import Any

import numpy as np

from .arena import InArena
from .geometry import bearing, direction, length
from .memory import BLOCK, high_product, words
from .table import Kind
from .view import Fault, Slot, effect, locate, out_of_line

STALE, FRESH, DISTURBED = 0, 1, 2
"""An index is out of date, just as a rebuild would make it, or true but shaped by moves since then."""

SPACE_SETTING = "Change it with the `space` settings."


def _shortest(offset: Any, period: Any) -> Any:
    around = offset - period if offset > 0 else offset + period
    return around if abs(around) < abs(offset) else offset


class Space(InArena):
    """The arena's grid or plane. A place is a Position, an entity that has one, or an `(x, y)` pair."""

    wrap = Slot(np.bool_, locked=SPACE_SETTING, fixed=True)
    see_across = Slot(np.bool_, locked=SPACE_SETTING, fixed=True)

    def offset(self, start: Any, end: Any) -> tuple[Any, Any]:
        """The shortest `(dx, dy)` from one place to another, across the edges if they can be seen across."""
        x, y, _ = locate(start)
        end_x, end_y, _ = locate(end)
        dx, dy = end_x - x, end_y - y
        if self.see_across:
            dx, dy = _shortest(dx, self.width), _shortest(dy, self.height)
        return dx, dy

    def distance(self, start: Any, end: Any) -> float:
        dx, dy = self.offset(start, end)
        return length(dx, dy)

    def _occupy(self, x: Any, y: Any, change: int) -> None:
        """A grid counts the entities in each cell while a system asks for empty ones."""


class SpatialKind(Kind):
    """Subclasses keep the index. `_gather(x, y, radius, row)` lists in the scratch the entries near a point, but for
    that row's; `_entry_place`, `_entry_id` and `_entry_address` tell of an entry without touching its row.
    """

    _index_state = Slot()

    def scatter(self, count: int) -> Any:
        """Spawn `count` entities at random places, which may coincide, and return them."""
        if count < 0:
            raise Fault("cannot scatter a negative number of entities.")
        self._refuse_past_limit(count)
        found = self._open(count)
        for i in range(count):
            found[i] = self.spawn(self._space.random_place())._at
        return self._close(count)

    @effect("read", "position", "alive")
    @effect("use", "index", "order")
    def near(self, place: Any, radius: float, heading: Any = None, half_angle: float = 180.0) -> Any:
        """The others within `radius` of a place; with a `heading`, only those at most `half_angle` off it.

        On a plane the distance is less than the radius. On a grid it is at most that many cells along either axis.
        """
        self._ready()
        x, y, me = locate(place)
        count = self._gather(x, y, radius, self._own_row(me))
        found, kept = self._listed(), 0
        for i in range(count):
            entry = found[i]
            found[kept] = self._entry_address(entry)
            if heading is None:
                kept += 1
            else:
                dx, dy = self._space.offset((x, y), self._entry_place(entry))
                kept += abs(bearing(dx, dy, heading)) <= half_angle
        return self._close(kept)

    def nearest(self, place: Any, radius: float = math.inf, heading: float = 0.0, half_angle: float = 180.0) -> Any:
        """The nearest of those that `near` would find, or None. The oldest wins a tie."""
        entry = self._nearest_entry(place, radius, heading, half_angle)
        return self._entity(self._entry_address(entry)) if entry >= 0 else None

    def spot(self, place: Any, radius: float, heading: float, half_angle: float = 180.0) -> tuple[int, float, float]:
        """The id of `nearest`, its angle off the heading, and its distance; or three zeros. Faster in a crowd."""
        entry = self._nearest_entry(place, radius, heading, half_angle)
        if entry < 0:
            return 0, 0.0, 0.0
        dx, dy = self._space.offset(place, self._entry_place(entry))
        return self._entry_id(entry), bearing(dx, dy, heading), length(dx, dy)

    @effect("read", "position", "alive")
    @effect("use", "index")
    def _nearest_entry(self, place: Any, radius: float, heading: float, half_angle: float) -> int:
        self._ready()
        x, y, me = locate(place)
        reach = min(radius, self._first_reach)
        whole = 2.0 * (self._space.width + self._space.height)
        while True:
            count = self._gather(x, y, reach, self._own_row(me))
            best, squared = self._pick(x, y, count, heading, half_angle)
            if reach >= radius or (best >= 0 and squared <= reach * reach):
                return best
            reach = radius if 2.5 * reach > min(radius, whole) else 2.0 * reach

    def _pick(self, x: Any, y: Any, count: int, heading: float, half_angle: float) -> tuple[int, float]:
        found = self._listed()
        best, oldest, least = -1, 0, math.inf
        ahead_x, ahead_y, edge = 0.0, 0.0, -2.0
        if count and half_angle < 180.0:
            ahead_x, ahead_y = direction(heading)
            edge = direction(half_angle)[0] if half_angle >= 0.0 else 2.0
        for i in range(count):
            dx, dy = self._space.offset((x, y), self._entry_place(found[i]))
            address = self._entry_address(found[i])
            squared = float(dx * dx + dy * dy)
            # cos(angle) * |cos(angle)| is compared without a root; only a close call needs the exact angle.
            along = dx * ahead_x + dy * ahead_y
            margin = along * abs(along) - edge * abs(edge) * squared
            visible = margin > 0.0
            if abs(margin) <= 1e-9 * squared:
                visible = abs(bearing(dx, dy, heading)) <= half_angle
            better = visible & ((squared < least) | ((squared == least) & (address < oldest)))
            best += (found[i] - best) * better
            oldest += (address - oldest) * better
            least = squared if better else least
        return best, least

    def sectors(self, place: Any, radius: float, heading: float, half_angle: float, into: np.ndarray) -> None:
        """Cut a cone into `len(into)` sectors, left to right. Each gets 1 - distance / radius of its nearest, or 0."""
        if len(into) == 0 or not half_angle > 0.0:
            raise Fault("sectors need an array of at least one element, and a half angle above 0.")
        into[:] = 0.0
        for other in self.near(place, radius):
            dx, dy = self._space.offset(place, other)
            angle = bearing(dx, dy, heading)
            if abs(angle) <= half_angle:
                sector = min(int((angle + half_angle) / (2.0 * half_angle) * len(into)), len(into) - 1)
                into[sector] = max(into[sector], 1.0 - length(dx, dy) / radius)

    def ray(self, place: Any, angle: float, reach: float, body: float = 0.5) -> float:
        """How far a ray travels before it meets an entity, a disc of radius `body`; `reach` if it meets none."""
        ahead_x, ahead_y = direction(angle)
        nearest = float(reach)
        for other in self.near(place, reach + body):
            dx, dy = self._space.offset(place, other)
            along, aside = dx * ahead_x + dy * ahead_y, dx * ahead_y - dy * ahead_x
            if abs(aside) <= body:
                half_chord = math.sqrt(body * body - aside * aside)
                if along + half_chord >= 0.0:
                    nearest = min(nearest, max(along - half_chord, 0.0))
        return nearest

    def _own_row(self, address: int) -> int:
        """The number of the asking entity's row, here or in the table that this is a copy of; else -1."""
        origin = self._origin
        return high_product(address - origin._rows, self._reciprocal) if origin._shows(address) else -1

    def _open(self, room: int) -> Any:
        """The free end of the scratch, with room for this many words and a block to spare."""
        self._arena._scratch.reserve(8 * (self._arena._top + room + BLOCK + 1))
        return self._listed()

    def _listed(self) -> Any:
        return words(self._arena._scratch.address + 8 * (self._arena._top + 1))

    def _close(self, count: int) -> Any:
        arena = self._arena
        start = arena._top
        words(arena._scratch.address)[start] = count
        arena._top = start + count + 1
        return self._found(start)

    def _prepare(self, in_order: bool = True) -> None:
        """Queries that list their results start from a rebuilt index or its equal: history cannot change the order."""
        if self._index_state == STALE or (in_order and self._index_state == DISTURBED):
            self._rebuild()
            self._index_state = FRESH

    def _ready(self) -> None:
        """Only code that runs as Python ever finds the index unprepared."""
        if self._index_state == STALE:
            self._prepare()

    def _outdate(self) -> None:
        self._index_state = STALE

    def _follows(self, address: int) -> bool:
        """Whether the index has to follow a change to this row. If it need not, it is left for rebuilding."""
        if self._index_state == STALE or not self._shows(address):
            return False
        self._index_state = DISTURBED if self._arena._tracked & self._bit else STALE
        return self._index_state == DISTURBED

    @out_of_line
    def _refit(self) -> None:
        """After numpy may have written the positions."""
        self._outdate()
        for row in range(self._count):
            position = self._item(row).position
            position._write_x, position._write_y = self._space._fit(position._x, position._y)
