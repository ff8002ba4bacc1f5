"""What routes are made of."""

import enum
from collections.abc import Callable
from typing import Any, NamedTuple

from numba import types

from ..current import session


class Origin(enum.Flag):
    """Whose number a value would be in CPython. They have one compiled type, but differ in a few operations."""

    PYTHON = enum.auto()
    NUMPY = enum.auto()


class Operand(NamedTuple):
    type: Any
    value: Any
    origin: Origin = Origin.PYTHON


class Route(NamedTuple):
    """`emit(lower, *operands)` gives a new reference to a value of the type `result`."""

    result: Any
    emit: Callable[..., Any]


def number_type(given: Any) -> Any:
    """The type that a real number is calculated in; None for all else."""
    given = types.unliteral(given)
    if isinstance(given, types.Float):
        return types.float64
    if isinstance(given, types.IntEnumMember):
        return types.int64
    return given if isinstance(given, types.Boolean | types.Integer) and given != types.uint64 else None


def is_whole(given: Any) -> bool:
    return isinstance(number_type(given), types.Integer | types.Boolean)


def is_array(given: Any) -> bool:
    """An array of real numbers."""
    return isinstance(given, types.Array) and number_type(given.dtype) is not None


def problem(reason: str) -> Exception:
    return session().problem(reason)


def refusal(result: Any, reason: str) -> Route:
    """It waits until lowering, since types are not final before."""

    def refuse(lower: Any, *operands: Operand) -> None:
        raise problem(reason)

    return Route(result, refuse)
