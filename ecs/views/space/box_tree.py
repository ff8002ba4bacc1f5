"""A tree of boxes over a kind's positions, for the queries that evenly sized cells serve badly.

Clumps, far stragglers, a cone that faces empty space: each makes a query look at many entries in vain. That effort is
added up, and once it would have paid for a tree, one is built. It answers as the cells do, so when that happens changes
no result.
"""

import math
from typing import Any

import numpy as np

from ..arena import InArena
from ..buffers import Buffer
from ..memory import copy_bytes, floats, halves, swap, words
from ..view import Maker, Part, Slot, View, out_of_line, rare, size_of
from .geometry import ROUND, Cone, in_cone, misses_cone, shortest, steps

QUERY_EFFORT = 400
"""Effort is counted in rough nanoseconds. A query that wastes more than this would be faster through the tree."""
FOUND_EFFORT = 20  # for each entry that a query lists; so much is not wasted
_BUILD_EFFORT = 50  # for each entry
_LEAF = 12
_DEEPEST = 64  # from here on boxes are halved by count, which bounds the stack
_STACK = 16 * (_DEEPEST + 40)  # bytes
_TOO_FAR = 1e308


class _Point(View):
    x = Slot(np.float64)
    y = Slot(np.float64)
    id = Slot()
    entry = Slot()  # -1 once it is dead


class _Box(View):
    left = Slot(np.float64)
    top = Slot(np.float64)
    right = Slot(np.float64)
    bottom = Slot(np.float64)
    oldest = Slot()  # the lowest id in it
    first = Slot(np.int32)  # its stretch of the points
    last = Slot(np.int32)
    child = Slot(np.int32)  # the first of two, or 0 for a leaf
    parent = Slot(np.int32)
    depth = Slot()


_POINT, _BOX = size_of(_Point), size_of(_Box)


def _gap(centre: float, low: float, high: float, period: float) -> float:
    """The least distance along one axis from a value to a range."""
    return max(min(max(low - centre, centre - high), period - max(centre - low, high - centre)), 0.0)


def _sort(values: Any, count: int) -> None:
    """Shell's method."""
    step = count
    while step > 1:
        step = step // 3 + 1 if step > 12 else 1
        for i in range(step, count):
            value, at = values[i], i
            while at >= step and values[at - step] > value:
                values[at] = values[at - step]
                at -= step
            values[at] = value


class BoxTree(InArena):
    """Threads that share an arena each have a copy of this view. They build in the original, and copy it again."""

    built = Slot()
    disturbed = Slot()  # moves have stretched its boxes
    _home = Slot()
    _lock = Slot()
    _waste = Slot()
    _count = Slot()
    _slant = Slot(np.float64)  # these three are the space's
    _pitch = Slot(np.float64)
    _pitch_squared = Slot(np.float64)
    _period_x = Slot(np.float64)
    _period_y = Slot(np.float64)
    _points = Part(Buffer)
    _boxes = Part(Buffer)
    _whereabouts = Part(Buffer)  # for each entry, its point and its leaf
    _point_at = Maker(_Point)
    _box_at = Maker(_Box)
    _tree_at = Maker(lambda: BoxTree)

    def clear(self) -> None:
        self.built = self.disturbed = self._waste = 0
        self._home = self._at

    def borrow_original(self) -> Any:
        """The original, or None while another thread has it."""
        original = self._tree_at(self._home)
        return None if swap(original._at + _LOCK, 1) else original

    def hand_back(self, original: Any) -> None:
        copy_bytes(self._at, original._at, _TREE)
        swap(original._at + _LOCK, 0)

    def pays(self, wasted: int, entries: int) -> bool:
        """Count a query's wasted effort, and say whether to build now."""
        self._waste += wasted
        return self._waste > _BUILD_EFFORT * entries and bool(self.disturbed or not self.built)

    @rare
    def begin(self, entries: int, slant: float, pitch_squared: float, period_x: float, period_y: float) -> None:
        self._points.reserve(_POINT * entries)
        self._whereabouts.reserve(8 * entries)
        self._count, self._period_x, self._period_y = 0, period_x, period_y
        self._slant, self._pitch, self._pitch_squared = slant, math.sqrt(pitch_squared), pitch_squared

    def add(self, entry: int, id: int, x: float, y: float) -> None:
        point = self._point(self._count)
        point.x, point.y, point.id, point.entry = x, y, id, entry
        self._count += 1

    @out_of_line
    def build(self) -> None:
        """Cut each box across the middle of its longer side."""
        number, boxes = 0, self._add_box(0, 0, self._count, 0)
        while number < boxes:
            box = self._box(number)
            first, last = box.first, box.last
            if last - first > _LEAF:
                middle = self._partition(box) if box.depth < _DEEPEST else first
                middle = middle if first < middle < last else (first + last) >> 1
                box.child = boxes
                boxes = self._add_box(self._add_box(boxes, first, middle, number), middle, last, number)
            else:
                for i in range(first, last):
                    where = self._where(self._point(i).entry)
                    where[0], where[1] = i, number
            number += 1
        self.built, self.disturbed, self._waste = 1, 0, 0

    @rare
    def move(self, entry: int, x: float, y: float) -> None:
        where = self._where(entry)
        point, box = self._point(where[0]), self._box(where[1])
        point.x, point.y, self.disturbed = x, y, 1
        while not (box.left <= x <= box.right and box.top <= y <= box.bottom):
            box.left, box.right = min(box.left, x), max(box.right, x)
            box.top, box.bottom = min(box.top, y), max(box.bottom, y)
            box = self._box(box.parent)

    @rare
    def forget(self, entry: int) -> None:
        self._point(self._where(entry)[0]).entry = -1
        self.disturbed = 1

    @out_of_line
    def within(self, x: float, y: float, radius: float, skip: int, found: Any) -> tuple[int, int]:
        """List the entries within a radius in rising order, but for `skip`. Gives their number and the effort."""
        stack = words(self._arena._stack.reserve(_STACK))
        stack[0], waiting, count, effort = 0, 1, 0, 0
        while waiting:
            waiting -= 1
            box = self._box(stack[waiting])
            effort += 5
            if not self._reaches(self._gaps(box, x, y), radius):
                continue
            if box.child:
                stack[waiting], stack[waiting + 1] = box.child, box.child + 1
                waiting += 2
                continue
            for i in range(box.first, box.last):
                point = self._point(i)
                found[count] = point.entry
                count += self._reaches(self._offset(x, y, point.x, point.y), radius) & self._counts(point, skip)
            effort += 2 * _LEAF
        _sort(found, count)
        return count, effort

    @out_of_line
    def nearest(self, x: float, y: float, radius: float, cone: Cone, skip: int) -> tuple[int, int]:
        """The nearest such entry in a cone, the oldest of equals, or -1; and the effort."""
        stack = words(self._arena._stack.reserve(_STACK))
        bounds = floats(self._arena._stack.address + _STACK // 2)
        stack[0], bounds[0], waiting, effort = 0, self._bound(0, x, y, radius), 1, 0
        best, least, oldest = -1, _TOO_FAR, 0
        while waiting:
            waiting -= 1
            box = self._box(stack[waiting])
            if not _before(bounds[waiting], box.oldest, least, oldest) or self._is_unseen(box, x, y, cone):
                continue
            if child := box.child:
                to_one, to_other = self._bound(child, x, y, radius), self._bound(child + 1, x, y, radius)
                one_first = _before(to_one, self._box(child).oldest, to_other, self._box(child + 1).oldest)
                stack[waiting], bounds[waiting] = child + one_first, max(to_one, to_other)
                stack[waiting + 1], bounds[waiting + 1] = child + 1 - one_first, min(to_one, to_other)
                waiting += 2
                effort += 15
                continue
            for i in range(box.first, box.last):
                point = self._point(i)
                offset = self._offset(x, y, point.x, point.y)
                wanted, squared = self._counts(point, skip) & self._reaches(offset, radius), self._squared(offset)
                if wanted & _before(squared, point.id, least, oldest) and self._in_cone(cone, offset[0], offset[1]):
                    best, least, oldest = point.entry, squared, point.id
            effort += 3 * _LEAF
        return best, effort

    def _point(self, number: int) -> Any:
        return self._point_at(self._points.address + _POINT * number)

    def _box(self, number: int) -> Any:
        return self._box_at(self._boxes.address + _BOX * number)

    def _where(self, entry: int) -> Any:
        return halves(self._whereabouts.address + 8 * entry)

    def _counts(self, point: Any, skip: int) -> bool:
        return (point.entry >= 0) & (point.entry != skip)

    def _offset(self, x: float, y: float, end_x: float, end_y: float) -> tuple[float, float]:
        return shortest(end_x - x, self._period_x), shortest(end_y - y, self._period_y)

    def _gaps(self, box: Any, x: float, y: float) -> tuple[float, float]:
        return _gap(x, box.left, box.right, self._period_x), _gap(y, box.top, box.bottom, self._period_y)

    def _bound(self, number: int, x: float, y: float, radius: float) -> float:
        """The least squared distance to anything in a box."""
        gaps = self._gaps(self._box(number), x, y)
        return self._squared(gaps) if self._reaches(gaps, radius) else math.inf

    def _reaches(self, offset: tuple[float, float], radius: float) -> bool:
        if self._slant == ROUND:
            return self._squared(offset) < radius * radius
        return steps(offset[0], offset[1], self._slant) <= radius

    def _squared(self, offset: tuple[float, float]) -> float:
        return offset[0] * offset[0] + self._pitch_squared * offset[1] * offset[1]

    def _in_cone(self, cone: Cone, dx: float, dy: float) -> bool:
        return in_cone(cone, dx, self._pitch * dy)

    def _is_unseen(self, box: Any, x: float, y: float, cone: Cone) -> bool:
        """A box that lies partly this way and partly the other way round the world may always be seen."""
        if cone[1] >= 180.0:
            return False
        half_width, half_height = 0.5 * (box.right - box.left), 0.5 * (box.bottom - box.top)
        dx, dy = self._offset(x, y, box.left + half_width, box.top + half_height)
        if half_width + half_height == 0.0:
            return not self._in_cone(cone, dx, dy)
        whole = abs(dx) + half_width < 0.499 * self._period_x and abs(dy) + half_height < 0.499 * self._period_y
        radius = half_width + half_height + 1e-12 * (abs(x) + abs(y))
        return whole and misses_cone(cone, dx, self._pitch * dy, radius)

    @out_of_line
    def _add_box(self, number: int, first: int, last: int, parent: int) -> int:
        left = top = math.inf
        right = bottom = -math.inf
        oldest = 2**62
        for i in range(first, last):
            point = self._point(i)
            left, right, oldest = min(left, point.x), max(right, point.x), min(oldest, point.id)
            top, bottom = min(top, point.y), max(bottom, point.y)
        self._boxes.reserve(_BOX * (number + 1))
        box = self._box(number)
        box.left, box.top, box.right, box.bottom, box.oldest = left, top, right, bottom, oldest
        box.first, box.last, box.child, box.parent = first, last, 0, parent
        box.depth = self._box(parent).depth + 1 if number else 0
        return number + 1

    def _partition(self, box: Any) -> int:
        """Lomuto's method, with no branch. Gives where the second part begins."""
        across = box.right - box.left >= box.bottom - box.top
        cut = 0.5 * (box.left + box.right if across else box.top + box.bottom)
        middle = box.first
        for i in range(box.first, box.last):
            point, other = self._point(i), self._point(middle)
            x, y, id, entry = point.x, point.y, point.id, point.entry
            point.x, point.y, point.id, point.entry = other.x, other.y, other.id, other.entry
            other.x, other.y, other.id, other.entry = x, y, id, entry
            middle += (x if across else y) < cut
        return middle


def _before(squared: float, id: int, other_squared: float, other_id: int) -> bool:
    return (squared < other_squared) | ((squared == other_squared) & (id < other_id))


_LOCK, _TREE = BoxTree._lock.offset, size_of(BoxTree)
