"""Which plain definition is copied into a rule in place of a function of Python's library."""

import bisect
import collections
import enum
import functools
import heapq
import itertools
import math
import operator
import re
import statistics
from collections.abc import Callable
from typing import Any, NamedTuple

from . import averages, iteration, numbers, sorting, tables, writing
from .calls import in_python


class Arguments(NamedTuple):
    """What is known of a call before it is typed. An argument that is no constant is some object of no use."""

    positional: list[Any]
    named: dict[str, Any]
    is_lazy: list[bool]  # for each, whether it is a lambda or a generator


class NotConstant(Exception):
    pass


def _calling(function: Callable[..., Any], count: int) -> Callable[..., Any]:
    """For one that is worth compiling only once."""
    return (lambda a, /: function(a)) if count == 1 else (lambda a, b, /: function(a, b))


_SIMPLE: dict[Any, Any] = {
    any: iteration.any_of,
    all: iteration.all_of,
    next: iteration.following,
    list: iteration.listed,
    sorted: iteration.sorted_list,
    reversed: iteration.backward,
    dict.fromkeys: tables.from_keys,
    math.prod: iteration.multiply,
    math.fsum: averages.fsum,
    math.isclose: numbers.is_close,
    math.dist: _calling(averages.distance, 2),
    math.comb: lambda n, k, /: in_python(0, math.comb, n, k),
    math.factorial: lambda n, /: in_python(0, math.factorial, n),
    math.isqrt: lambda n, /: in_python(0, math.isqrt, n),
    itertools.accumulate: iteration.accumulate,
    itertools.chain.from_iterable: iteration.flattened,
    itertools.compress: iteration.compress,
    itertools.count: iteration.count,
    itertools.dropwhile: iteration.dropwhile,
    itertools.islice: iteration.first_few,
    itertools.pairwise: iteration.pairwise,
    itertools.repeat: iteration.repeat,
    itertools.starmap: iteration.starmap,
    itertools.takewhile: iteration.takewhile,
    functools.reduce: iteration.reduce,
    heapq.nsmallest: iteration.smallest,
    heapq.nlargest: iteration.largest,
    heapq.heappush: sorting.push,
    heapq.heapreplace: sorting.replace,
    heapq.heappushpop: sorting.push_and_pop,
    heapq.heappop: _calling(sorting.pop, 1),
    heapq.heapify: _calling(sorting.heapify, 1),
    bisect.bisect_left: sorting.bisect_left,
    bisect.bisect_right: sorting.bisect_right,
    bisect.insort_right: sorting.insort,
    **{
        getattr(statistics, name): getattr(averages, name)
        for name in ("mean", "fmean", "median", "median_low", "median_high", "mode")
    },
    **{
        getattr(statistics, name): averages.by_python(getattr(statistics, name))
        for name in ("geometric_mean", "harmonic_mean", "stdev", "pstdev", "variance", "pvariance")
    },
}
METHODS: dict[str, Any] = {"sort": iteration.sort, "extend": iteration.extend, "update": iteration.update}
"""For calls that are given a generator or a `key`."""


def _extreme(choices: tuple[Any, Any], given: Arguments) -> Any:
    return choices[0] if len(given.positional) == 1 else choices[1] if "key" in given.named else None


def _zip(given: Arguments) -> Any:
    if len(given.positional) != 2 or not (any(given.is_lazy) or given.named):
        return None
    return iteration.zip_trailing if given.is_lazy[1] else iteration.zip_leading


def _size(name: str, value: Any) -> int:
    if type(value) is not int or not 0 < value <= 8:
        raise NotConstant(f"`{name}` decides the length of a tuple, so it must be a constant from 1 to 8.")
    return value


def _selections(gap: int | None, given: Arguments) -> Any:
    return writing.selections(_size("r", [*given.positional[1:], given.named.get("r")][0]), gap)


def _getter(form: str, wanted: type, given: Arguments) -> Any:
    if not all(type(part) is wanted and re.fullmatch(r"-?[\w.]+", str(part)) for part in given.positional):
        raise NotConstant("this needs constants. Use a lambda.")
    return writing.getter(*map(form.format, given.positional))


def _container(flavour: str, value: Any, given: Arguments) -> Any:
    if given.named:
        raise NotConstant(f"{flavour}() cannot be compiled with keywords. Give it one iterable, or none.")
    empty, filled = tables.maker(flavour, value)
    return empty if not given.positional else tables.queue_of if flavour == "deque" else filled


def _default_dict(given: Arguments) -> Any:
    if len(given.positional) != 1 or not any(given.positional[0] is cls for cls in (int, float, bool, list, set)):
        raise NotConstant("defaultdict() compiles with just int, float, bool, list or set. Use a dict and .get().")
    return tables.maker("defaultdict", given.positional[0])[0]


_BY_ARGUMENTS: dict[Any, Callable[[Arguments], Any]] = {
    sum: lambda given: iteration.add if any(given.is_lazy) else None,
    min: functools.partial(_extreme, iteration.LEAST),
    max: functools.partial(_extreme, iteration.GREATEST),
    map: lambda given: iteration.mapped_pairs if len(given.positional) > 2 else iteration.mapped,
    filter: lambda given: iteration.true_ones if given.positional[:1] == [None] else iteration.filtered,
    iter: lambda given: iteration.itself if any(given.is_lazy) else None,
    enumerate: lambda given: iteration.numbered if any(given.is_lazy) or given.named else None,
    zip: _zip,
    set: functools.partial(_container, "set", None),
    dict: functools.partial(_container, "dict", None),
    collections.Counter: functools.partial(_container, "Counter", int),
    collections.deque: functools.partial(_container, "deque", None),
    collections.defaultdict: _default_dict,
    itertools.chain: lambda given: writing.chain(len(given.positional)),
    itertools.product: lambda given: writing.product(
        len(given.positional), _size("repeat", given.named.get("repeat", 1))
    ),
    itertools.combinations: functools.partial(_selections, 1),
    itertools.combinations_with_replacement: functools.partial(_selections, 0),
    itertools.permutations: functools.partial(_selections, None),
    operator.itemgetter: functools.partial(_getter, "[{}]", int),
    operator.attrgetter: functools.partial(_getter, ".{}", str),
}


def stand_in_for(function: Any, given: Arguments) -> Any:
    """None if the call stays as it is, for now."""
    if not callable(function) or type(function).__hash__ is None:
        return None
    if isinstance(function, enum.EnumType):
        return tables.member_finder(function)
    return _BY_ARGUMENTS[function](given) if function in _BY_ARGUMENTS else _SIMPLE.get(function)
