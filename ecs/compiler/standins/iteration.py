"""The built-ins that go through items one by one, `itertools`, and their like. All are copied into the rule.

A generator here has one `yield`. What Python does as the generator is made, a plain function does first.
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from ...views.faults import Fault
from .marks import (
    ABSENT,
    addends,
    as_float,
    by_place,
    corrected,
    direction,
    in_any_order,
    inlined,
    is_pythons_float,
    iterator,
)
from .sorting import arrange, arrange_by


@inlined
def itself(item: Any, /) -> Any:
    return item


def listed(items: Any = ABSENT, /) -> list[Any]:
    made: list[Any] = []
    if items is not ABSENT:
        for item in items:
            made.append(item)
    return made


def just(items: Any, count: int, /) -> list[Any]:
    """For unpacking: it stops at the first that is too many."""
    made = []
    for item in items:
        made.append(item)
        if len(made) > count:
            break
    return made


def extend(target: Any, items: Any, /) -> None:
    for item in items:
        target.append(item)


def update(target: Any, items: Any, /) -> None:
    for item in items:
        target._take(item)


@inlined
def contains(items: Any, wanted: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if item == wanted:
            return True
    return False


def any_of(items: Any, /) -> bool:
    for item in in_any_order(items):  # noqa: SIM110
        if item:
            return True
    return False


def all_of(items: Any, /) -> bool:
    for item in in_any_order(items):  # noqa: SIM110
        if not item:
            return False
    return True


def following(items: Any, default: Any = ABSENT, /) -> Any:
    for item in iterator(items):
        return item
    if default is ABSENT:
        raise Fault("next() has no item to give. Give it a default.")
    return default


@inlined
def _add_plainly(items: Any, /, start: Any = 0) -> Any:
    total = start
    for item in addends(items):
        total = total + item
    return total


@inlined
def _add_carefully(items: Any, /, start: Any = 0) -> Any:
    """From 3.12 on, `sum` carries the rounding errors of Python's own floats along, as Neumaier does."""
    total, lost, is_careful = start, 0.0, is_pythons_float(start)
    for item in addends(items):
        both = total + item
        if is_careful and is_pythons_float(both):
            a, b, c = as_float(total), as_float(item), as_float(both)
            lost += (a - c) + b if abs(a) >= abs(b) else (b - c) + a
        total, is_careful = both, is_pythons_float(both)
    return corrected(total, lost)


add = _add_carefully if sys.version_info >= (3, 12) else _add_plainly


def multiply(items: Any, /, *, start: Any = 1) -> Any:
    total = start
    for item in addends(items):
        total = total * item
    return total


def _extreme(is_better: Callable[[Any, Any], bool]) -> tuple[Any, Any]:
    """`min` or `max`: of one iterable, and of several arguments. The first wins a tie."""
    inlined(is_better)

    def of_items(items: Any, /, *, key: Any = ABSENT, default: Any = ABSENT) -> Any:
        is_empty = True
        for item in in_any_order(items) if key is ABSENT else items:
            score = item if key is ABSENT else key(item)
            if is_empty:
                best, best_score, is_empty = item, score, False
            elif is_better(score, best_score):
                best, best_score = item, score
        if not is_empty:
            return best
        if default is ABSENT:
            raise Fault("there is nothing to take the min or max of. Give it a default=, or check the len() first.")
        return default

    def of_arguments(*items: Any, key: Any) -> Any:
        return of_items(items, key=key)

    return of_items, of_arguments


LEAST, GREATEST = _extreme(lambda a, b: a < b), _extreme(lambda a, b: a > b)


def sorted_list(items: Any, /, *, key: Any = ABSENT, reverse: Any = ABSENT) -> list[Any]:
    made = list(in_any_order(items) if key is ABSENT else items)
    sort(made, key=key, reverse=reverse)
    return made


def sort(items: Any, /, *, key: Any = ABSENT, reverse: Any = ABSENT) -> None:
    is_backward = False if reverse is ABSENT else direction(reverse)
    if key is ABSENT:
        arrange(items, is_backward)
    else:
        arrange_by(items, [key(items[place]) for place in range(len(items))], is_backward)


def smallest(n: int, iterable: Any, key: Any = ABSENT) -> list[Any]:
    return sorted_list(iterable, key=key)[: max(n, 0)]


def largest(n: int, iterable: Any, key: Any = ABSENT) -> list[Any]:
    return sorted_list(iterable, key=key, reverse=True)[: max(n, 0)]


def mapped(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        yield function(item)


def mapped_pairs(function: Any, first: Any, second: Any, /) -> Iterator[Any]:
    return (function(a, b) for a, b in zip(first, second))  # noqa: B905


def starmap(function: Any, rows: Any, /) -> Iterator[Any]:
    for row in rows:
        yield function(*row)


def filtered(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        if function(item):
            yield item


def true_ones(_: None, items: Any, /) -> Iterator[Any]:
    return filtered(itself, items)


def numbered(iterable: Any, start: int = 0) -> Iterator[Any]:
    for item in iterable:
        yield start, item
        start += 1


def zip_leading(first: Any, second: Any, /, *, strict: bool = False) -> Iterator[Any]:
    """Only the first may be a generator."""
    others = iter(second)
    for a in first:
        for b in others:  # noqa: B007
            break
        else:
            _refuse_uneven(strict)
            return
        yield a, b
    if strict:
        for _ in others:
            _refuse_uneven(strict)


def zip_trailing(first: Any, second: Any, /, *, strict: bool = False) -> Iterator[Any]:
    """Only the second may be. As in Python, it is not asked for an item once the first has run out."""
    others, has_more = iter(first), False
    for a in others:  # noqa: B007
        has_more = True
        break
    if has_more or strict:
        for b in second:
            _refuse_uneven(not has_more)
            yield a, b
            has_more = False
            for a in others:  # noqa: B007
                has_more = True
                break
            if not (has_more or strict):
                return
        _refuse_uneven(strict and has_more)


def _refuse_uneven(is_uneven: bool) -> None:
    if is_uneven:
        raise Fault("zip() was told that these are equally long, and they are not.")


def backward(items: Any, /) -> Iterator[Any]:
    return _backward_from(by_place(items), len(items) - 1)


def _backward_from(items: Any, last: int) -> Iterator[Any]:
    for place in range(last, -1, -1):
        if place >= len(items):
            return
        yield items[place]


def pairwise(items: Any, /) -> Iterator[Any]:
    is_first = True
    for item in items:
        if not is_first:
            yield last, item  # type: ignore[has-type] # noqa: F821
        last, is_first = item, False  # noqa: F841


def accumulate(iterable: Any, func: Any = ABSENT) -> Iterator[Any]:
    is_first = True
    for item in iterable:
        total = item if is_first else total + item if func is ABSENT else func(total, item)  # type: ignore[has-type] # noqa: F821
        is_first = False
        yield total


def reduce(function: Any, items: Any, initial: Any, /) -> Any:
    for item in items:
        initial = function(initial, item)
    return initial


def first_few(items: Any, count: int, /) -> Iterator[Any]:
    if count < 0:
        raise Fault("islice() cannot take a negative count.")
    if count > 0:
        for item in items:
            yield item
            count -= 1
            if count == 0:
                return


def takewhile(test: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        if not test(item):
            return
        yield item


def dropwhile(test: Any, items: Any, /) -> Iterator[Any]:
    has_begun = False
    for item in items:
        has_begun = has_begun or not test(item)
        if has_begun:
            yield item


def compress(data: Any, selectors: Any) -> Iterator[Any]:
    return (item for item, is_chosen in zip(data, selectors) if is_chosen)  # noqa: B905


def repeat(object: Any, times: Any = ABSENT) -> Iterator[Any]:
    for _ in count() if times is ABSENT else range(times):
        yield object


def count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start
        start += step


def flattened(parts: Any, /) -> Iterator[Any]:
    for part in parts:
        for item in part:  # noqa: UP028
            yield item
