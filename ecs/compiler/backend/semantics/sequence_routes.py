"""Routes for the built-ins that go through lists, tuples, arrays and query results."""

import operator
import sys
from typing import Any

from numba import types
from numba.core import cgutils

from ...standins import sequences
from ..view_types import as_view, widened
from .operands import Operand, Origin, Route, is_array, problem, refusal
from .operations import Operation, stand_in
from .scalars import REAL

SET_ORDER = "a set has no order that compiled code could keep. Use sorted(), or a list."


def on_sequences(operation: Operation) -> Route | None:
    key, given, keywords = operation.key, operation.plain, operation.keywords
    if not given or not isinstance(items := given[0], types.IterableType | types.BaseTuple):
        return None
    if key is operator.not_ and not as_view(items):
        return stand_in(sequences.is_empty, given)
    if key is operator.contains and isinstance(items, types.BaseTuple):
        return Route(types.boolean, _in_tuple)
    if key is operator.contains:
        searched = isinstance(items, types.List) or as_view(items) or (is_array(items) and items.ndim == 1)
        return stand_in(sequences.contains, given) if searched else None
    if key == "sort" and isinstance(items, types.List):
        return _sorting(stand_in(sequences.sort_in_place, given, keywords), keywords)
    is_mixed = isinstance(items, types.BaseTuple) and not isinstance(widened(items), types.UniTuple)
    if key not in sequences.STAND_INS or is_mixed or (key in (min, max) and len(given) - len(keywords) > 1):
        return None
    if isinstance(items, types.Set) and (key is sum or keywords):
        return refusal(items.dtype, SET_ORDER)
    route = stand_in(sequences.STAND_INS[key], given, keywords)
    if key is sorted:
        return _sorting(route, keywords)
    return _compensated(route) if route and key is sum and route.result == types.float64 else route


def _sorting(plain: Route | None, keywords: tuple[str, ...]) -> Route | None:
    """Before 3.12, `reverse` does not take one of numpy's truth values."""
    if plain is None or "reverse" not in keywords or sys.version_info >= (3, 12):
        return plain

    def emit(lower: Any, items: Operand, *options: Operand) -> Any:
        if lower.may_be_numpys(options[keywords.index("reverse")]):
            raise problem("a truth value from an array is numpy's, which `reverse` refuses. Put bool() around it.")
        return plain.emit(lower, items, *options)

    return Route(plain.result, emit)


def _compensated(plain: Route) -> Route:
    """From 3.12 on, `sum` carries the rounding errors of Python's own floats along."""

    def emit(lower: Any, items: Operand, *start: Operand) -> Any:
        if sys.version_info < (3, 12) or (lower.may_be_numpys(items) and Origin.PYTHON not in items.origin):
            return plain.emit(lower, items, *start)
        return lower.run(sequences.add_carefully, items, *(start or [Operand(types.float64, REAL(0))]))

    return Route(plain.result, emit)


def _in_tuple(lower: Any, items: Operand, wanted: Operand) -> Any:
    builder, found = lower.builder, cgutils.false_bit
    for i, kind in enumerate(items.type):
        item = Operand(kind, builder.extract_value(items.value, i))
        found = builder.or_(found, lower.run(sequences.equal, item, wanted))
    return found
