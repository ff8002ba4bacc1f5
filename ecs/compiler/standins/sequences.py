"""The built-ins that go through lists, tuples, arrays and query results."""

import math
from typing import Any

from ...views.faults import Fault


def truth(thing: Any) -> bool:
    return bool(thing)


def is_empty(items: Any) -> bool:
    return not bool(items)


def equal(a: Any, b: Any) -> bool:
    return a == b


def contains(items: Any, wanted: Any) -> bool:
    for item in items:  # noqa: SIM110 (a generator cannot be compiled)
        if item == wanted:
            return True
    return False


def _add(items: Any, start: Any = None) -> Any:
    total = 0 if start is None else start
    for item in items:
        total = total + item
    return total


def add_carefully(items: Any, start: float) -> float:
    """Neumaier's summation."""
    total, lost = float(start), 0.0
    for item in items:
        both = total + item
        lost += (total - both) + item if abs(total) >= abs(item) else (item - both) + total
        total = both
    return total + lost if lost and math.isfinite(lost) else total


def _first(items: Any) -> Any:
    for item in items:
        return item
    raise Fault("there is nothing to take the min or max of. Check the len() first.")


def _least(items: Any) -> Any:
    best = _first(items)
    for item in items:
        if item < best:
            best = item
    return best


def _greatest(items: Any) -> Any:
    best = _first(items)
    for item in items:
        if item > best:
            best = item
    return best


def sorted_list(items: Any, key: Any = None, reverse: Any = None) -> list[Any]:
    listed = []
    for item in items:
        listed.append(item)  # `list` cannot loop over entities
    sort_in_place(listed, key, reverse)
    return listed


def sort_in_place(items: list[Any], key: Any = None, reverse: Any = None) -> None:
    """Equal items keep their order, reversed or not."""
    backward = False if reverse is None else bool(reverse)
    if backward:
        items.reverse()
    if key is None:
        order = stable_order(items)
    else:
        keys = []
        for item in items:
            keys.append(key(item))
        order = stable_order(keys)
    before = items.copy()
    for place in range(len(items)):
        items[place] = before[order[place]]
    if backward:
        items.reverse()


def stable_order(keys: Any) -> list[int]:
    """The places of the keys, least first: runs of eight by insertion, which are then merged."""
    count, run = len(keys), 8
    order = [0] * count
    for last in range(count):
        if keys[last] != keys[last]:
            raise Fault("a NaN cannot be sorted. Look at how these values are made.")
        at = last
        while at % run and keys[last] < keys[order[at - 1]]:
            order[at] = order[at - 1]
            at -= 1
        order[at] = last
    while run < count:
        runs = order.copy()
        for start in range(0, count, 2 * run):
            left, middle, end = start, min(start + run, count), min(start + 2 * run, count)
            right = middle
            for place in range(start, end):
                takes_right = right < end and (left == middle or keys[runs[right]] < keys[runs[left]])
                order[place] = runs[right if takes_right else left]
                left, right = left + (not takes_right), right + takes_right
        run *= 2
    return order


STAND_INS: dict[Any, Any] = {sum: _add, min: _least, max: _greatest, sorted: sorted_list}
