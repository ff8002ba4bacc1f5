"""The verbs of a kind that has a Position, on a grid or a plane."""

import math
from typing import Any

import numpy as np

from ..faults import Fault
from ..kind import Kind
from ..memory import BLOCK, high_product, is_compiled, words
from ..view import Part, Slot, by_type, effect, for_all_kinds, out_of_line, rare
from .box_tree import FOUND_EFFORT, QUERY_EFFORT, BoxTree
from .geometry import ROUND, Cone, bearing, cone_of, direction, in_cone, length
from .places import in_sight

STALE, FRESH, DISTURBED = 0, 1, 2
"""An index is out of date, just as a rebuild would make it, or true but shaped by moves since then."""

_PICK_EFFORT = 3  # for each candidate for the nearest


def _row_of_view(place: Any, kind: Any) -> int:
    origin = kind._origin
    if place._table._template_offset == origin._template_offset and origin._shows(place._at):
        return origin._row_at(place._at)
    return -1


own_row = by_type(_row_of_view, lambda place, kind: -1)
"""The row of the entity that a query is made from, in the kind or in the table that it is a copy of; else -1."""


class SpatialKind(Kind):
    """Subclasses keep the index, whose `_entries` are numbered.

    `_gather(x, y, radius, skip, as_addresses)` lists in the scratch the entries near a point, or their rows' addresses.
    It gives their number, or -1 if there is a tree that would be faster.
    `_entry_place`, `_entry_id` and `_entry_address` tell of an entry, and `_entry_of` gives a row's.
    """

    _index_state = Slot()
    _tree = Part(BoxTree)

    def scatter(self, count: int) -> Any:
        """Spawn `count` entities at random places, which may coincide, and return them."""
        found = self._open_births(count)
        for i in range(count):
            found[i] = self.spawn(self._space._scattered_place())._at
        return self._close(count)

    def _open_births(self, count: int) -> Any:
        if count < 0:
            raise Fault("cannot scatter a negative number of entities.")
        self._refuse_past_limit(count)
        return words(self._open(count))

    @effect("read", "position", "alive")
    @effect("use", "index", "order")
    def near(self, place: Any, radius: float, heading: Any = None, half_angle: float = 180.0) -> Any:
        """The others within `radius` of a place; with a `heading`, only those at most `half_angle` off it.

        On a plane the distance is less than the radius. On a grid it is at most that many steps from cell to cell.
        """
        x, y, skip = self._begin_query(place, radius)
        if not self._can_reach(radius):
            self._open(0)
            return self._close(0)
        count = self._gather(x, y, float(radius), skip, True)
        if count < 0:
            count = self._gather_from_tree(x, y, float(radius), skip)
        if heading is not None:
            found, cone, kept = self._listed(), cone_of(heading, half_angle + self._space._leeway), 0
            for i in range(count):
                dx, dy = self._space.offset((x, y), self._entity(found[i]))
                found[kept] = found[i]
                kept += in_cone(cone, float(dx), float(dy))
            count = kept
        return self._close(count)

    def nearest(self, place: Any, radius: float = math.inf, heading: float = 0.0, half_angle: float = 180.0) -> Any:
        """The nearest of those that `near` would find, or None. The oldest wins a tie."""
        entry = self._nearest_entry(place, radius, heading, half_angle)
        return self._entity(self._entry_address(entry)) if entry >= 0 else None

    def spot(self, place: Any, radius: float, heading: float, half_angle: float = 180.0) -> tuple[int, float, float]:
        """The id of `nearest`, its angle off the heading, and its distance; or three zeros. Faster in a crowd."""
        entry = self._nearest_entry(place, radius, heading, half_angle)
        if entry < 0:
            return 0, 0.0, 0.0
        x, y = in_sight(place, self._space)
        dx, dy = self._gap_to(x, y, entry)
        angle = bearing(dx, dy * self._space._pitch, heading)
        return self._entry_id(entry), angle, math.sqrt(self._space._squared(dx, dy))

    @effect("read", "position", "alive")
    @effect("use", "index")
    def _nearest_entry(self, place: Any, radius: float, heading: float, half_angle: float) -> int:
        x, y, skip = self._begin_query(place, radius)
        if not self._can_reach(radius):
            return -1
        return self._search(x, y, float(radius), float(heading), half_angle + self._space._leeway, skip)

    @out_of_line
    @for_all_kinds
    def _search(self, x: Any, y: Any, radius: float, heading: float, half_angle: float, skip: int) -> int:
        """In widening circles."""
        reach, whole = min(radius, self._first_reach), 2.0 * (self._space.width + self._space.height)
        while True:
            count = self._gather(x, y, reach, skip, False)
            if count < 0 or (self._tree.built and _PICK_EFFORT * count > QUERY_EFFORT):
                break
            best, squared = self._pick(x, y, count, cone_of(heading, half_angle)) if count else (-1, math.inf)
            self._charge(_PICK_EFFORT * count)
            if reach >= radius or (best >= 0 and squared <= self._space._inscribed * reach * reach):
                return best
            reach = radius if 2.5 * reach > min(radius, whole) else 2.0 * reach
        centre_x, centre_y = self._space._centre(x, y)
        best, effort = self._tree.nearest(float(centre_x), float(centre_y), radius, cone_of(heading, half_angle), skip)
        self._charge(self._tree.disturbed * effort)
        return best

    def _pick(self, x: Any, y: Any, count: int, cone: Cone) -> tuple[int, float]:
        found = self._listed()
        best, least = -1, 1e308
        for i in range(count):
            dx, dy = self._gap_to(x, y, found[i])
            squared = self._space._squared(dx, dy) + 1.5e308 * (not in_cone(cone, dx, dy * self._space._pitch))
            if squared == least and self._entry_id(found[i]) < self._entry_id(best):
                best = found[i]
            best += (found[i] - best) * (squared < least)
            least = min(least, squared)
        return best, least

    def _gap_to(self, x: Any, y: Any, entry: int) -> tuple[float, float]:
        end_x, end_y = self._entry_place(entry)
        dx, dy = self._space._gap(x, y, end_x, end_y)
        return float(dx), float(dy)

    def sectors(self, place: Any, radius: float, heading: float, half_angle: float, into: np.ndarray) -> None:
        """Cut a cone into `len(into)` sectors, left to right. Each gets 1 - distance / radius of its nearest, or 0."""
        if len(into) == 0 or not half_angle > 0.0:
            raise Fault("sectors need an array of at least one element, and a half angle above 0.")
        into[:], top = 0.0, self._arena._top
        for other in self.near(place, radius):
            dx, dy = self._space.offset(place, other)
            angle = bearing(dx, dy, heading)
            if abs(angle) <= half_angle + self._space._leeway:
                sector = min(int((angle + half_angle) / (2.0 * half_angle) * len(into)), len(into) - 1)
                into[sector] = max(into[sector], 1.0 - length(dx, dy) / max(radius, 1e-300))
        self._arena._top = top

    def ray(self, place: Any, angle: float, reach: float, body: float = 0.5) -> float:
        """How far a ray travels before it meets an entity, a disc of radius `body`; `reach` if it meets none."""
        ahead_x, ahead_y = direction(angle)
        nearest, top = float(reach), self._arena._top
        for other in self.near(place, reach + body):
            dx, dy = self._space.offset(place, other)
            along, aside = dx * ahead_x + dy * ahead_y, dx * ahead_y - dy * ahead_x
            if abs(aside) <= body:
                half_chord = math.sqrt(body * body - aside * aside)
                if along + half_chord >= 0.0:
                    nearest = min(nearest, max(along - half_chord, 0.0))
        self._arena._top = top
        return nearest

    def _begin_query(self, place: Any, radius: float) -> tuple[Any, Any, int]:
        """The place's x and y, and the asking entity's own entry or -1."""
        self._ready()
        if radius != radius:
            raise Fault("the radius of a query is NaN.")
        x, y = in_sight(place, self._space)
        return x, y, self._entry_of(own_row(place, self))

    def _can_reach(self, radius: float) -> bool:
        return radius > 0 if self._space._slant == ROUND else radius >= 0

    def _charge(self, wasted: int) -> None:
        if wasted > QUERY_EFFORT:
            self._consider_tree(wasted - QUERY_EFFORT)

    @rare
    @for_all_kinds
    def _consider_tree(self, wasted: int) -> None:
        tree = self._tree.borrow_original()
        if tree is not None:
            if tree.pays(wasted, self._entries):
                period_x, period_y = self._space._periods()
                tree.begin(self._entries, self._space._slant, self._space._pitch_squared, period_x, period_y)
                for entry in range(self._entries):
                    if self._entity(self._entry_address(entry))._alive:
                        x, y = self._entry_place(entry)
                        centre_x, centre_y = self._space._centre(x, y)
                        tree.add(entry, self._entry_id(entry), float(centre_x), float(centre_y))
                tree.build()
            self._tree.hand_back(tree)

    @out_of_line
    @for_all_kinds
    def _gather_from_tree(self, x: Any, y: Any, radius: float, skip: int) -> int:
        found = words(self._open(self._count))
        centre_x, centre_y = self._space._centre(x, y)
        count, effort = self._tree.within(float(centre_x), float(centre_y), radius, skip, found)
        self._charge(self._tree.disturbed * (effort - FOUND_EFFORT * count))
        for i in range(count):
            found[i] = self._entry_address(found[i])
        return count

    def _row_at(self, address: int) -> int:
        return high_product(address - self._rows, self._reciprocal)

    def _open(self, room: int) -> int:
        """The address of the scratch's free end, with room for this many words and a block to spare."""
        top = self._arena._top + 1
        return self._arena._scratch.reserve(8 * (top + room + BLOCK)) + 8 * top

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
        if self._index_state == STALE or (self._index_state == DISTURBED and (in_order or self._blurred)):
            self._rebuild()
            self._tree.clear()
            self._index_state = FRESH
        elif self._tree.disturbed:  # or it could be built again while other threads walk through it
            self._tree.clear()

    def _ready(self) -> None:
        """Only code that runs as Python ever finds the index unprepared."""
        if not is_compiled() and self._index_state == STALE:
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
