"""Picking from things, and shuffling them. Things are a sequence of values, or else a view of entities."""

import bisect
import itertools
import math
from typing import Any

from .faults import Fault
from .view import as_rule, by_type

_ONE_EACH = "choice needs one weight for each thing to choose from."


@as_rule
def _choose_value(things: Any, rng: Any) -> Any:
    return things[rng.integer(len(things))]


choose = by_type(lambda things, rng: things._choose(rng), _choose_value)


@as_rule
def _total_weight(things: Any, weights: Any) -> float:
    total, count = 0.0, 0
    for weight in weights:
        if not float(weight) >= 0.0:
            raise Fault("a weight is negative or NaN.")
        total, count = total + float(weight), count + 1
    if count != _count(things):
        raise Fault(_ONE_EACH)
    if not 0.0 < total < math.inf:
        raise Fault("the weights must add up to more than 0, and less than infinity. Check their sum() first.")
    return total


@as_rule
def choose_by_weight(things: Any, weights: Any, rng: Any) -> Any:
    total, point, reached, passed = _total_weight(things, weights), rng._unit(), 0.0, 0
    for weight in weights:
        reached += float(weight)
        passed += reached / total <= point  # the last share is exactly 1, which no point reaches
    return _nth(things, passed)


@as_rule
def choose_many_by_weight(things: Any, weights: Any, k: int, rng: Any) -> list[Any]:
    total, pool = _total_weight(things, weights), list(things)
    shares = [reached / total for reached in itertools.accumulate(float(weight) for weight in weights)]
    return [pool[bisect.bisect_right(shares, rng._unit())] for _ in range(k)]


def _count_living(entities: Any) -> int:
    count = 0
    for _ in entities:
        count += 1
    return count


def _nth_living(entities: Any, number: int) -> Any:
    for entity in entities:
        if number == 0:
            return entity
        number -= 1
    raise Fault(_ONE_EACH)


@as_rule
def _nth_value(things: Any, number: int) -> Any:
    return things[number]


_count = by_type(_count_living, lambda things: len(things))
_nth = by_type(_nth_living, _nth_value)


@as_rule
def _few_entities(entities: Any, k: int, rng: Any) -> list[Any]:
    """Draw, and draw again on a repeat. A query's result may have too few left alive, so it gives up in the end."""
    chosen: list[Any] = []
    for _ in range(4 * k):
        entity = entities._choose(rng)
        is_new = entity.alive
        for earlier in chosen:
            is_new = is_new and earlier.id != entity.id
        if is_new:
            chosen.append(entity)
        if len(chosen) == k:
            break
    return chosen


@as_rule
def _few_values(things: Any, k: int, rng: Any) -> list[Any]:
    places, chosen = [0] * 0, []
    while len(places) < k:
        place = rng.integer(len(things))
        if place not in places:
            places.append(place)
            chosen.append(things[place])
    return chosen


_few = by_type(_few_entities, _few_values)


@as_rule
def sample(things: Any, k: int, rng: Any) -> list[Any]:
    """A few of many take no time for each of the many."""
    if k < 2**31 and k * k < len(things):
        chosen = _few(things, k, rng)
        if len(chosen) == k:
            return chosen
    pool = []
    for thing in things:
        pool.append(thing)
    if k > len(pool):
        raise Fault("a sample cannot be larger than what it is drawn from. Use min(k, len(things)).")
    for place in range(k):
        other = place + rng.integer(len(pool) - place)
        pool[place], pool[other] = pool[other], pool[place]
    return pool[:k]


@as_rule
def _shuffle_values(items: Any, rng: Any) -> None:
    """From a copy, since swapping two rows of an array would lose one."""
    before = items.copy()
    for last in range(len(items)):
        other = rng.integer(last + 1)
        items[last] = items[other]
        items[other] = before[last]


def _shuffle_found(found: Any, rng: Any) -> None:
    for last in range(1, len(found)):
        other = rng.integer(last + 1)
        found[last], found[other] = found._item(other), found._item(last)


shuffle = by_type(_shuffle_found, _shuffle_values)
