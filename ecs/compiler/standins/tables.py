"""Dicts and sets. Each is a list of keys in the order that they came in, a list of values, and a list of slots.

A few keys are searched one by one. More get an index: each slot holds one more than a key's place, or 0. A key that is
removed from an index only loses its slot, and leaves a gap in the lists until the next loop or the next growth.

Two counts follow the slots: the gaps, and all removals, by which a loop can tell that the keys have changed.
"""

import functools
from typing import Any

from ...views.faults import Fault
from ...views.memory import folded_product, high_product
from ...views.view import out_of_line, rare
from .marks import Empty, blank, hashed, in_any_order

_FEW = 8
_VACATED = -1
_SCRAMBLE = 0x2545F4914F6CDD1D
_HALF = 0xFFFFFFFF
_MISSING = "this key is not there. Test for it with `in`, or use .get()."
_deque = Empty("deque")


def _first_slot(key: Any, count: int) -> int:
    return high_product(folded_product(folded_product(hashed(key), _SCRAMBLE), _SCRAMBLE), count)


def place_of(table: Any, key: Any) -> int:
    """Or -1."""
    keys = table._keys
    if len(keys) > _FEW:
        return max(table._slots[_slot_of(table, key)] - 1, -1)
    for place in range(len(keys)):
        if keys[place] == key:
            return place
    return -1


def _slot_of(table: Any, key: Any) -> int:
    """Or the empty one at which the search ends."""
    slots = table._slots
    first, last = _first_slot(key, len(slots) - 2), len(slots) - 3
    for step in range(last):
        held = slots[(first + step) & last]
        if held == 0 or (held > 0 and table._keys[held - 1] == key):
            return (first + step) & last
    raise AssertionError


def _index(table: Any, place: int) -> None:
    slots = table._slots
    first, last = _first_slot(table._keys[place], len(slots) - 2), len(slots) - 3
    for step in range(last):
        if slots[(first + step) & last] <= 0:
            slots[(first + step) & last] = place + 1
            return


@out_of_line
def reindex(table: Any, removals: int) -> None:
    """There must be no gaps. The number of slots is a power of two, and over three times that of the keys."""
    slots, count, size = table._slots, len(table._keys), 32
    for _ in range(40):
        size <<= size <= 3 * count
    slots.clear()
    for _ in range(size + 1 if count > _FEW else 1):
        slots.append(0)
    slots.append(removals)
    for place in range(count if count > _FEW else 0):
        _index(table, place)


def _removals(table: Any) -> int:
    return table._slots[-1] if table._slots else 0


def _gaps(table: Any) -> int:
    return table._slots[-2] if len(table._keys) > _FEW else 0


def _keep_only(items: Any, is_kept: Any) -> None:
    count = 0
    for place in range(len(items)):
        items[count] = items[place]
        count += is_kept[place]
    for _ in range(len(items) - count):
        items.pop()


@rare
def _close_gaps(table: Any) -> None:
    is_kept = [False] * len(table._keys)
    for slot in range(len(table._slots) - 2):
        if table._slots[slot] > 0:
            is_kept[table._slots[slot] - 1] = True
    _keep_only(table._keys, is_kept)
    _keep_only(table._values, is_kept)
    reindex(table, _removals(table))


def _enter(table: Any, key: Any) -> None:
    """Under half of the slots are ever taken or vacated."""
    if key != key:
        raise Fault("a NaN cannot be a key, or be in a set. Look at how this value is made.")
    if _gaps(table) and 2 * len(table._keys) + 4 >= len(table._slots):
        _close_gaps(table)
    table._keys.append(key)
    if (count := len(table._keys)) > _FEW:
        if 2 * count + 2 >= len(table._slots):
            reindex(table, _removals(table))
        else:
            _index(table, count - 1)


def _drop(table: Any, place: int) -> None:
    if len(table._keys) > _FEW:
        table._slots[_slot_of(table, table._keys[place])] = _VACATED
        table._slots[-2] += 1
        table._slots[-1] += 1
        return
    table._keys.pop(place)
    if table._values:
        table._values.pop(place)
    reindex(table, _removals(table) + 1)


def size(table: Any) -> int:
    return len(table._keys) - _gaps(table)


def has_any(table: Any) -> bool:
    return size(table) > 0


def has(table: Any, key: Any) -> bool:
    return place_of(table, key) >= 0


def has_item(table: Any, item: Any) -> bool:
    key, value = item
    return (place := place_of(table, key)) >= 0 and table._values[place] == value


def start(table: Any) -> int:
    if _gaps(table):
        _close_gaps(table)
    return _stamp(table)


def _stamp(table: Any) -> int:
    """A position's upper half tells how often the keys had changed when the loop began."""
    return ((len(table._keys) + 2 * _removals(table)) & _HALF >> 1) << 32


def seek(table: Any, position: int) -> int:
    if position & ~_HALF != _stamp(table):
        raise Fault("this dict gained or lost a key during a loop over it. Loop over a list() of it.")
    return position if position & _HALF < len(table._keys) else -1


def key_at(table: Any, position: int) -> Any:
    return table._keys[position & _HALF]


def value_at(table: Any, position: int) -> Any:
    return table._values[position & _HALF]


def item_at(table: Any, position: int) -> Any:
    return key_at(table, position), value_at(table, position)


def _place_required(table: Any, key: Any) -> int:
    if (place := place_of(table, key)) < 0:
        raise Fault(_MISSING)
    return place


def read(table: Any, key: Any) -> Any:
    return table._values[_place_required(table, key)]


def read_count(table: Any, key: Any) -> Any:
    return get(table, key, 0)


def read_or_make(table: Any, key: Any) -> Any:
    if (place := place_of(table, key)) < 0:
        _enter(table, key)
        table._values.append(blank(table._values))
    return table._values[place]


def get(table: Any, key: Any, default: Any = None) -> Any:
    place = place_of(table, key)
    return default if place < 0 else table._values[place]


def write(table: Any, key: Any, value: Any) -> None:
    if (place := place_of(table, key)) < 0:
        _enter(table, key)
        table._values.append(value)
    else:
        table._values[place] = value


def set_default(table: Any, key: Any, default: Any) -> Any:
    if (place := place_of(table, key)) < 0:
        _enter(table, key)
        table._values.append(default)
    return table._values[place]


def pop(table: Any, key: Any) -> Any:
    place = _place_required(table, key)
    value = table._values[place]
    _drop(table, place)
    return value


def pop_or(table: Any, key: Any, default: Any) -> Any:
    return pop(table, key) if key in table else default


def delete(table: Any, key: Any) -> None:
    pop(table, key)


def delete_count(table: Any, key: Any) -> None:
    if key in table:
        pop(table, key)


def clear(table: Any) -> None:
    removals = _removals(table) + len(table._keys)
    table._keys.clear()
    table._values.clear()
    reindex(table, removals)


def take_pair(table: Any, pair: Any) -> None:
    key, value = pair
    table[key] = value


def take_each(table: Any, items: Any) -> None:
    for item in items:
        table._take(item)


def take_dict(table: Any, other: Any) -> None:
    for key, value in other.items():
        table[key] = value


def merged(a: Any, b: Any) -> Any:
    return {**a, **b}


def count_one(counts: Any, key: Any) -> None:
    if (place := place_of(counts, key)) < 0:
        _enter(counts, key)
        counts._values.append(1)
    else:
        counts._values[place] += 1


def add_counts(counts: Any, other: Any) -> None:
    for key, count in other.items():
        counts[key] += count


def total(counts: Any) -> Any:
    return sum(counts.values())


def most_common(counts: Any, n: Any = None) -> Any:
    ranked = sorted(counts.items(), key=lambda item: item[1], reverse=True)
    return ranked if n is None else ranked[: max(n, 0)]


def dicts_equal(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all(key in b and b[key] == value for key, value in a.items())


def add(members: Any, key: Any) -> None:
    if key not in members:
        _enter(members, key)


def add_each(members: Any, items: Any) -> None:
    for item in in_any_order(items):
        members.add(item)


def discard(members: Any, key: Any) -> None:
    if (place := place_of(members, key)) >= 0:
        _drop(members, place)


def remove(members: Any, key: Any) -> None:
    _drop(members, _place_required(members, key))


def union(a: Any, b: Any) -> Any:
    made = set(a)
    made.update(b)
    return made


def intersection(a: Any, b: Any) -> Any:
    return a & set(b)


def in_both(a: Any, b: Any) -> Any:
    """As in Python, it takes the time of the smaller."""
    if len(b) > len(a):
        return {key for key in in_any_order(a) if key in b}
    return {key for key in in_any_order(b) if key in a}


def difference(a: Any, b: Any) -> Any:
    return a - set(b)


def in_first_only(a: Any, b: Any) -> Any:
    return {key for key in in_any_order(a) if key not in b}


def symmetric_difference(a: Any, b: Any) -> Any:
    return (a - set(b)) | (set(b) - a)


def is_superset(a: Any, b: Any) -> bool:
    return all(key in a for key in in_any_order(b))


def is_subset(a: Any, b: Any) -> bool:
    return a <= set(b)


def lies_within(a: Any, b: Any) -> bool:
    return is_superset(b, a)


def is_disjoint(a: Any, b: Any) -> bool:
    return not any(key in a for key in in_any_order(b))


def share_nothing(a: Any, b: Any) -> bool:
    return is_disjoint(b, a) if len(b) > len(a) else is_disjoint(a, b)


def sets_equal(a: Any, b: Any) -> bool:
    return len(a) == len(b) and is_superset(a, b)


def unite(a: Any, b: Any) -> Any:
    a.update(b)
    return a


def keep_shared(a: Any, b: Any) -> Any:
    return take_away(a, a - b)


def take_away(a: Any, b: Any) -> Any:
    for key in in_any_order(a & b):
        a.remove(key)
    return a


@functools.cache
def maker(flavour: str, value: Any = None) -> tuple[Any, Any]:
    """For `set`, `dict` and their like: what makes an empty one, and what makes one of some items."""
    empty = Empty(flavour, value)

    def without_items(*_: Any) -> Any:
        return empty()

    def of_items(items: Any, /) -> Any:
        made = empty()
        made.update(items)
        return made

    return without_items, of_items


def member_finder(members: Any) -> Any:
    """For calling an enum."""
    by_value = {member.value: member for member in members.__members__.values()}
    refusal = f"no member of {members.__name__} has this value."

    def member(value: Any) -> Any:
        if value not in by_value:
            raise Fault(refusal)
        return by_value[value]

    return member


def queue_of(items: Any, /) -> Any:
    made = _deque()
    made.extend(items)
    return made


def from_keys(keys: Any, value: Any = None, /) -> Any:
    return {key: value for key in keys}
