"""A continuous plane, and the kinds on it."""

import math
from typing import Any

import numpy as np

from ..faults import Fault
from ..memory import words
from ..view import Part, Slot, for_all_kinds, locate, out_of_line, rare
from .box_tree import FOUND_EFFORT, QUERY_EFFORT
from .buckets import Buckets
from .geometry import direction
from .places import SPACE_SETTING, Space
from .queries import SpatialKind

_CACHE = 1 << 20  # bytes; a larger table is visited from neighbour to neighbour
_JUST_BELOW = math.nextafter(1.0, 0.0)  # times a float, it gives the float before that one


class PlaneView(Space):
    """Places are `(x, y)`, from `(0, 0)` at the top left."""

    width = Slot(np.float64, locked=SPACE_SETTING, fixed=True)
    height = Slot(np.float64, locked=SPACE_SETTING, fixed=True)

    def contains(self, place: Any) -> bool:
        x, y = locate(place)
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)

    def random_place(self) -> tuple[float, float]:
        rng = self._arena._random
        return rng._unit() * self.width, rng._unit() * self.height

    def _fit(self, x: float, y: float) -> tuple[float, float]:
        if self.contains((x, y)):
            return float(x), float(y)
        return self._bring_in(float(x), self.width), self._bring_in(float(y), self.height)

    @rare
    def _bring_in(self, value: float, size: float) -> float:
        if not math.isfinite(value):
            self._arena._blame(value, 0.0)
            raise Fault("a position became {0}. Look for a division by a zero length, or an overflow, before this.")
        if not self.wrap:
            return min(max(value, 0.0), size * _JUST_BELOW)
        value %= size
        return value if value < size else 0.0

    def _reaches(self, x: float, y: float) -> bool:
        """The far edges are outside the plane, but a layer has a cell for them."""
        return (x >= 0) & (x <= self.width) & (y >= 0) & (y <= self.height)

    def _cell_of(self, x: float, y: float, layer: Any) -> tuple[int, int]:
        return min(int(x * layer._scale), layer.width - 1), min(int(y * layer._scale), layer.height - 1)

    def _step_from(self, x: float, y: float) -> tuple[float, float]:
        dx, dy = direction(360.0 * self._arena._random._unit())
        return x + dx, y + dy


class PlaneKind(SpatialKind):
    """An entry is a place in the buckets."""

    _buckets = Part(Buckets)

    @property
    def _entries(self) -> int:
        return self._buckets.count

    @property
    def _first_reach(self) -> float:
        return self._buckets.first_reach

    @property
    def _blurred(self) -> bool:
        return self._buckets.slack > 0.0

    def _entry_of(self, row: int) -> int:
        return self._buckets.entry_of(row)

    def _entry_place(self, entry: int) -> tuple[float, float]:
        return self._buckets.place(entry)

    def _entry_address(self, entry: int) -> int:
        return words(self._buckets.addresses)[entry]

    def _entry_id(self, entry: int) -> int:
        return self._buckets.id(entry)

    def _gather(self, x: float, y: float, radius: float, skip: int, as_addresses: bool) -> int:
        found, labels = self._open(self._count), self._buckets.addresses if as_addresses else 0
        patience = QUERY_EFFORT if self._tree.built else 2**40
        count, effort = self._buckets.within(float(x), float(y), radius, skip, found, labels, patience)
        self._charge(effort - FOUND_EFFORT * count)
        return count

    @out_of_line
    @for_all_kinds
    def _rebuild(self) -> None:
        buckets, rows = self._buckets, self._rows
        block, entry = buckets.begin(self._count, self._living, self._space._periods()), 0
        for row in range(self._count):
            entity = self._entity(rows, row * self._stride)
            x, y = entity.position._x, entity.position._y
            buckets.put(block, entry, row, entity._alive, entity._at, entity._id, x, y)
            entry += entity._alive
        buckets.finish()

    def _plan_route(self) -> None:
        self._visits, self._route = self._count, 0
        if self._count * self._stride > _CACHE:
            self._prepare(False)
            self._visits, self._route = self._buckets.count, self._buckets.addresses

    def _moved(self, address: int, old_x: float, old_y: float) -> None:
        entity = self._entity(address)
        if self._follows(address) and entity._alive:
            entry, x, y = self._entry_of(self._row_at(address)), entity.position._x, entity.position._y
            self._buckets.move(entry, x, y)
            if self._tree.built:
                self._tree.move(entry, x, y)

    def _forget(self, address: int) -> None:
        if self._follows(address):
            entry = self._entry_of(self._row_at(address))
            self._buckets.forget(entry)
            if self._tree.built:
                self._tree.forget(entry)
