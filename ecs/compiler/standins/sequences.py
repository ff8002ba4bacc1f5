"""The operators and methods of lists, tuples and query results."""

from typing import Any

from ...views.faults import Fault
from .iteration import add, contains
from .marks import direction, routed, skips_dead
from .sorting import arrange


def truth(thing: Any) -> bool:
    return bool(thing)


def is_empty(items: Any) -> bool:
    return not bool(items)


def equal(a: Any, b: Any) -> bool:
    return a == b


def less(a: Any, b: Any) -> bool:
    return a < b


def length(items: Any) -> int:
    return len(items)


def search(items: Any, wanted: Any) -> bool:
    return contains(items, wanted)


def total(items: Any, start: Any = None) -> Any:
    return add(items, 0 if start is None else start)


def least(items: Any) -> Any:
    return min(items)


def greatest(items: Any) -> Any:
    return max(items)


def are_equal(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all(a[place] == b[place] for place in range(len(a)))


def differ(a: Any, b: Any) -> bool:
    return not a == b  # noqa: SIM201


def joined(a: Any, b: Any) -> list[Any]:
    made = [a[place] for place in range(len(a))]
    for place in range(len(b)):
        made.append(b[place])
    return made


def repeated(items: Any, times: int) -> list[Any]:
    made = []
    if times > 2**40 // max(len(items), 1) and len(items):
        raise MemoryError("this list would be too long")
    for _ in range(times if len(items) else 0):
        for place in range(len(items)):
            made.append(items[place])
    return made


def repeated_after(times: int, items: Any) -> list[Any]:
    return repeated(items, times)


def repeat_in_place(items: Any, times: int) -> Any:
    made = repeated(items, times)
    clear(items)
    return grown(items, made)


def stretch(items: Any, start: int, step: int, count: int) -> list[Any]:
    return [items[start + step * n] for n in range(count)]


def copy(items: Any) -> list[Any]:
    return items[:]


def extend(items: Any, more: Any) -> None:
    for item in more:
        items.append(item)


def extend_by_list(items: Any, more: Any) -> None:
    """They may be one list."""
    left = len(more)
    for item in more:
        items.append(item)
        left -= 1
        if left == 0:
            return


def grown(items: Any, more: Any) -> Any:
    items.extend(more)
    return items


def index(items: Any, wanted: Any, start: Any = None, stop: Any = None) -> int:
    low, high = 0 if start is None else clipped(start, items), len(items) if stop is None else clipped(stop, items)
    for place in range(low, high):
        if items[place] == wanted:
            return place
    raise Fault("this item is not in the list. Test for it with `in` first.")


def clipped(place: int, items: Any) -> int:
    return max(place + len(items), 0) if place < 0 else min(place, len(items))


def count(items: Any, wanted: Any) -> int:
    return sum(1 for place in range(len(items)) if items[place] == wanted)


def remove(items: Any, wanted: Any) -> None:
    delete(items, index(items, wanted))


def delete(items: Any, place: int) -> None:
    items._pop_at(place)


def pop_first(items: Any) -> Any:
    return items._pop_at(0)


def put_first(items: Any, item: Any) -> None:
    items.insert(0, item)


def rotate(items: Any, n: Any = None) -> None:
    steps = (1 if n is None else n) % max(len(items), 1)
    for _ in range(steps if 2 * steps <= len(items) else 0):
        items.appendleft(items.pop())
    for _ in range(len(items) - steps if 2 * steps > len(items) else 0):
        items.append(items.popleft())


def clear(items: Any) -> None:
    for _ in range(len(items)):
        items.pop()


def reverse(items: Any) -> None:
    for place in range(len(items) >> 1):
        items[place], items[-1 - place] = items[-1 - place], items[place]


def sort(items: Any, reverse: Any = None) -> None:
    arrange(items, False if reverse is None else direction(reverse))


def in_range(numbers: range, place: int) -> int:
    if not -len(numbers) <= place < len(numbers):
        raise IndexError
    return numbers.start + numbers.step * (place + len(numbers) if place < 0 else place)


def item_at(items: Any, position: int) -> Any:
    return items[position]


def seek_living(items: Any, position: int) -> int:
    """A loop over a list that began as a query's result leaves out those that have been killed since."""
    for place in range(position, len(items)):
        item = items[place]
        if not skips_dead(items) or item is None or item._alive:
            return place
    return -1


def start_in_deque(items: Any) -> int:
    """A position's upper half is the length when the loop began."""
    return len(items) << 32


def seek_in_deque(items: Any, position: int) -> int:
    if position >> 32 != len(items):
        raise Fault("this deque changed during a loop over it. Loop over a list() of it.")
    return position if position & 0xFFFFFFFF < len(items) else -1


def item_in_deque(items: Any, position: int) -> Any:
    return items[position & 0xFFFFFFFF]


@routed
def transposed(rows: list[Any]) -> Any:
    """`zip(*rows)`. Rows that are tuples go to `writing.columns_of`, since each column has a type of its own."""
    return [[row[place] for row in rows] for place in range(min((len(row) for row in rows), default=0))]
