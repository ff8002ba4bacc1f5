"""Routes for the functions that stand-ins use to ask about types."""

import sys
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils

from ....views.entity import Entity
from ...explain import OR_AS_PYTHON, in_words
from ...standins import averages, calls, marks, numbers, sequences, tables, writing
from ..containers import lists
from ..containers.kinds import TableType, as_tuple, has_flavour, is_listlike, is_position
from ..current import session
from ..primitives import WORD
from ..view_types import as_view
from . import scalars
from .interpreter import through_python
from .operands import Operand, Origin, Route, is_whole, number_type, problem
from .operations import Operation, stand_in

SET_ORDER = "a set has no order that compiled code could keep. Use sorted(), or a list." + OR_AS_PYTHON


def unchanged(kind: Any, check: Callable[..., None] = lambda *_: None) -> Route:
    def emit(lower: Any, operand: Operand, *_: Operand) -> Any:
        check(lower, operand)
        lower.incref(kind, value := lower.cast(operand, kind))
        return value

    return Route(kind, emit)


def _in_any_order(items: Any) -> Route:
    if not has_flavour(items, "set"):
        return unchanged(types.unliteral(items))

    def emit(lower: Any, members: Operand) -> Any:
        lower.run(tables.start, members)  # it closes any gaps
        lower.incref(types.List(items.keys), keys := lower.builder.extract_value(members.value, 0))
        return keys

    return Route(types.List(items.keys), emit)


def _addends(items: Any) -> Route:
    return _in_any_order(items) if has_flavour(items, "set") and is_whole(items.keys) else unchanged(items)


def _by_place(items: Any) -> Route:
    if not (is_listlike(items) or isinstance(items, types.BaseTuple | types.Array | types.RangeType)):
        raise problem(f"{in_words(items)} cannot be reversed in compiled code. Make it a list() first.")
    return unchanged(items)


def _iterator(items: Any) -> Route:
    if not isinstance(items, types.IteratorType):
        raise problem(f"next() takes an iterator, and this is {in_words(items)}. Put iter() around it.")
    return unchanged(items)


def _snapshot(items: Any) -> Route | None:
    return unchanged(items) if isinstance(items, types.BaseTuple | types.RangeType) else None


def _is_pythons_float(kind: Any) -> Route:
    def emit(lower: Any, number: Operand) -> Any:
        is_pythons = kind == types.float64 and (not lower.may_be_numpys(number) or Origin.PYTHON in number.origin)
        return cgutils.true_bit if is_pythons else cgutils.false_bit

    return Route(types.boolean, emit)


def _as_float(kind: Any) -> Route:
    return Route(types.float64, scalars.as_float if number_type(kind) else lambda *_: scalars.REAL(0))


def _corrected(total: Any, lost: Any) -> Route | None:
    return None if total == types.float64 else unchanged(types.unliteral(total))


def _direction(kind: Any) -> Route:
    def emit(lower: Any, reverse: Operand) -> Any:
        if not is_whole(kind):
            raise problem(f"`reverse` takes True or False, and this is {in_words(kind)}.")
        if sys.version_info < (3, 12) and lower.may_be_numpys(reverse):
            raise problem("a truth value from an array is numpy's, which `reverse` refuses. Put bool() around it.")
        return scalars.truth(lower, reverse)

    return Route(types.boolean, emit)


def _python_numbers(kind: Any) -> Route:
    def check(lower: Any, items: Operand) -> None:
        if is_whole(kind.dtype) and lower.may_be_numpys(items):
            raise problem("an int from an array is numpy's, for which `statistics` rounds down. Put int() around it.")

    return unchanged(kind, check)


def _as_array(items: Any) -> Route | None:
    if not (isinstance(items, types.List) and isinstance(items.dtype, types.Number | types.Boolean)):
        return None
    array = types.Array(items.dtype, 1, "C")
    return Route(array, lambda lower, given: lists.as_array(lower, items, given.value, array))


def _blank(values: Any) -> Route:
    if isinstance(values.dtype, types.List | TableType):
        return Route(values.dtype, lambda lower, _: lists.empty(lower, values.dtype))
    zero = Operand(types.boolean, cgutils.false_bit)
    return Route(values.dtype, lambda lower, _: lower.cast(zero, values.dtype))


def _skips_dead(kind: Any) -> Route:
    def emit(lower: Any, items: Operand) -> Any:
        return cgutils.as_bool_bit(lower.builder, lower.builder.load(lists.skips_dead(lower, kind, items.value)))

    return Route(types.boolean, emit)


def _hash(lower: Any, key: Operand) -> Any:
    builder, kind = lower.builder, types.unliteral(key.type)
    if isinstance(kind, types.BaseTuple):
        total = WORD(0)
        for place, part in enumerate(key.type):
            total = builder.mul(builder.xor(total, builder.ashr(total, WORD(32))), WORD(marks.HASH_FACTOR))
            total = builder.add(total, _hash(lower, Operand(part, builder.extract_value(key.value, place))))
        return total
    if isinstance(kind, types.Optional):
        optional, total = (
            lower.context.make_helper(builder, kind, key.value),
            cgutils.alloca_once_value(builder, WORD(0)),
        )
        with builder.if_then(cgutils.as_bool_bit(builder, optional.valid)):
            builder.store(_hash(lower, Operand(kind.type, optional.data)), total)
        return builder.load(total)
    if isinstance(kind, types.EnumMember):
        return _hash(lower, Operand(kind.dtype, key.value))
    if number_type(kind):
        return builder.bitcast(builder.fadd(scalars.as_float(lower, key), scalars.REAL(0)), WORD)
    if as_view(kind) and issubclass(kind.view, Entity):
        return lower.run(Entity.__hash__, key)
    if kind in (types.none, types.unicode_type):
        return WORD(0) if kind == types.none else lower.run(sequences.length, key)
    fix = "Put tuple() around it." if is_position(kind) else "Use numbers, enums, text, entities, or tuples of those."
    raise problem(f"{in_words(kind)} cannot be a key, or be in a set. {fix}")


def _distance(p: Any, q: Any) -> Route | None:
    points = [as_tuple(session().typing, point) or point for point in (p, q)]
    are_pairs = all(isinstance(point, types.BaseTuple) and len(point) == 2 for point in points)
    return stand_in(numbers.flat_distance, (p, q)) if are_pairs else None


def _transposed(rows: Any) -> Route | None:
    return stand_in(writing.columns_of(len(rows.dtype)), [rows]) if isinstance(rows.dtype, types.BaseTuple) else None


def _in_python(like: Any, function: Any, *_: Any) -> Route:
    route: Any = through_python(function.target, like)
    return Route(route.result, lambda lower, like, function, *operands: route.emit(lower, *operands))


_ROUTES: dict[Any, Callable[..., Route | None]] = {
    marks.in_any_order: _in_any_order,
    marks.addends: _addends,
    marks.by_place: _by_place,
    marks.iterator: _iterator,
    marks.snapshot: _snapshot,
    marks.is_pythons_float: _is_pythons_float,
    marks.as_float: _as_float,
    marks.corrected: _corrected,
    marks.direction: _direction,
    marks.python_numbers: _python_numbers,
    marks.as_array: _as_array,
    marks.blank: _blank,
    marks.skips_dead: _skips_dead,
    marks.hashed: lambda key: Route(types.int64, _hash),
    averages.distance: _distance,
    sequences.transposed: _transposed,
    calls.in_python: _in_python,
}


def on_marked(operation: Operation) -> Route | None:
    return _ROUTES[operation.key](*operation.plain)
