"""Stable sorting, heaps and bisection."""

from typing import Any

from ...views.faults import Fault
from .marks import ABSENT, inlined

_RUN = 24


def arrange(items: Any, is_backward: bool) -> None:
    _sort(items, None, is_backward)


def arrange_by(items: Any, keys: list[Any], is_backward: bool) -> None:
    if len(items) != len(keys):
        raise Fault("this list changed while it was being sorted.")
    _sort(keys, items, is_backward)


def stable_order(values: Any) -> list[int]:
    """The places of the values, least first."""
    places = list(range(len(values)))
    _sort(list(values), places, False)
    return places


def _sort(keys: Any, items: Any, is_backward: bool) -> None:
    """Any `items` move with their keys. Short runs are sorted by counting, and then merged."""
    count, run = len(keys), _RUN
    old_keys = [keys[place] for place in range(count)]
    if items is not None:
        old_items = [items[place] for place in range(count)]
    for start in range(0, count, run):
        end = min(start + run, count)
        for place in range(start, end):
            rank = _rank(old_keys, start, place, end, is_backward)
            keys[rank] = old_keys[place]
            if items is not None:
                items[rank] = old_items[place]
    for _ in range(63):
        if run >= count:
            return
        for place in range(count):
            old_keys[place] = keys[place]
            if items is not None:
                old_items[place] = items[place]
        for start in range(0, count, 2 * run):
            left, middle, end = start, min(start + run, count), min(start + 2 * run, count)
            right = middle
            for place in range(start, end):
                from_right = right < end and (left == middle or _precedes(old_keys[right], old_keys[left], is_backward))
                keys[place] = old_keys[right if from_right else left]
                if items is not None:
                    items[place] = old_items[right if from_right else left]
                left, right = left + (not from_right), right + from_right
        run *= 2


def _rank(keys: list[Any], start: int, place: int, end: int, is_backward: bool) -> int:
    """Where a key belongs in its run. That takes more comparisons than inserting it, but no branch on any."""
    key, rank = keys[place], place
    if key != key:
        raise Fault("a NaN cannot be sorted. Look at how these values are made.")
    for earlier in range(start, place):
        rank -= _precedes(key, keys[earlier], is_backward)
    for later in range(place + 1, end):
        rank += _precedes(keys[later], key, is_backward)
    return rank


def _precedes(a: Any, b: Any, is_backward: bool) -> bool:
    return b < a if is_backward else a < b


@inlined
def push(heap: list[Any], item: Any, /) -> None:
    heap.append(item)
    _rise(heap, 0, len(heap) - 1)


def pop(heap: list[Any], /) -> Any:
    last = heap.pop()
    if not heap:
        return last
    least, heap[0] = heap[0], last
    _sink(heap, 0)
    return least


@inlined
def replace(heap: list[Any], item: Any, /) -> Any:
    least, heap[0] = heap[0], item
    _sink(heap, 0)
    return least


@inlined
def push_and_pop(heap: list[Any], item: Any, /) -> Any:
    return replace(heap, item) if heap and heap[0] < item else item


def heapify(heap: list[Any], /) -> None:
    for place in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, place)


def _rise(heap: list[Any], top: int, place: int) -> None:
    while place > top and heap[place] < heap[parent := (place - 1) >> 1]:
        heap[place], heap[parent] = heap[parent], heap[place]
        place = parent


def _sink(heap: list[Any], top: int) -> None:
    """To a leaf and back, as `heapq` does, so that equal items end in the same places."""
    place = top
    while (child := 2 * place + 1) < len(heap):
        child += child + 1 < len(heap) and not heap[child] < heap[child + 1]
        heap[place], heap[child] = heap[child], heap[place]
        place = child
    _rise(heap, top, place)


def bisect_right(a: Any, x: Any, *, key: Any = ABSENT) -> int:
    low, high = 0, len(a)
    while low < high:
        middle = (low + high) >> 1
        if x < (a[middle] if key is ABSENT else key(a[middle])):
            high = middle
        else:
            low = middle + 1
    return low


def bisect_left(a: Any, x: Any, *, key: Any = ABSENT) -> int:
    low, high = 0, len(a)
    while low < high:
        middle = (low + high) >> 1
        if (a[middle] if key is ABSENT else key(a[middle])) < x:
            low = middle + 1
        else:
            high = middle
    return low


def insort(a: Any, x: Any) -> None:
    a.insert(bisect_right(a, x), x)
