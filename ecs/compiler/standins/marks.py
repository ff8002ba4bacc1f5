"""What a stand-in can ask of the compiler."""

import enum
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ...views.memory import signed

F = TypeVar("F", bound=Callable[..., Any])

ABSENT: Any = object()
"""The default of a parameter for which None is a value. Only the branch that `is ABSENT` takes is compiled."""
HASH_FACTOR = 1_000_003


def inlined(function: F) -> F:
    """Always copy it into its caller."""
    vars(function)["__inlined__"] = True
    return function


def routed(function: F) -> F:
    """The compiler chooses its instructions by the types of its arguments. The body serves where it chooses none."""
    vars(function)["__routed__"] = True
    return function


@dataclass(frozen=True)
class Empty:
    """Calling it makes a container. `value` is the class of a `defaultdict`'s or a `Counter`'s values."""

    flavour: str
    value: Any = None

    def __call__(self) -> Any:
        raise NotImplementedError


@routed
def in_any_order(items: Any) -> Any:
    """The same items, which may be a set's: the order makes no difference here."""
    return items


@routed
def addends(items: Any) -> Any:
    """The same, if they are ints."""
    return items


@routed
def by_place(items: Any) -> Any:
    """The same items, if they are indexed from 0."""
    return items


@routed
def iterator(items: Any) -> Any:
    """The same items, if they are an iterator."""
    return items


@routed
def snapshot(items: Any) -> Any:
    """The items as they are now, indexed from 0. A tuple or a range needs no copy."""
    return list(items)


@routed
def is_pythons_float(number: Any) -> bool:
    return type(number) is float


@routed
def as_float(number: Any) -> float:
    """The float itself; 0 for what is no number, so that a branch which never runs still compiles."""
    return float(number)


@routed
def corrected(total: Any, lost: float) -> Any:
    """A float with its rounding errors put back. Any other total stays as it is."""
    return total + lost if lost and math.isfinite(lost) else total


@routed
def direction(reverse: Any) -> bool:
    """Before 3.12, `reverse` does not take one of numpy's truth values."""
    return bool(reverse)


@routed
def python_numbers(numbers: list[Any]) -> list[Any]:
    """The same list, unless it may hold numpy's ints, for which `statistics` rounds its results down."""
    return numbers


@routed
def as_array(numbers: Any) -> Any:
    """A list's own memory where possible, so the array must not outlive the stand-in."""
    return np.array(numbers)


@routed
def blank(values: list[Any]) -> Any:
    """A zero or an empty container, of the type of a list's items."""
    raise NotImplementedError


@routed
def skips_dead(items: list[Any]) -> bool:
    """Whether a list was made as a query's result."""
    return False


@routed
def hashed(key: Any) -> int:
    """Equal keys give equal numbers. Global tables are indexed in Python, so this must agree with its instructions."""
    if isinstance(key, tuple):
        total = 0
        for part in key:
            total = signed((total ^ total >> 32) * HASH_FACTOR + hashed(part))
        return total
    if isinstance(key, enum.Enum):
        return hashed(key.value)
    return len(key) if isinstance(key, str) else struct.unpack("q", struct.pack("d", float(key or 0) + 0.0))[0]
