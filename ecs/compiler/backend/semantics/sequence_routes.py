"""Routes for tuples, positions and ranges, and for the built-ins that go through any items."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils, imputils

from ....views.faults import Fault
from ....views.view import locate
from ...standins import sequences
from ..arithmetic import fail_if
from ..containers.kinds import as_tuple, is_position
from ..current import session
from ..lowering import call
from ..view_types import ViewType, as_view
from .marked_routes import unchanged
from .operands import Operand, Route, is_array, is_whole
from .operations import Operation, stand_in
from .scalars import COMPARISONS

_NO_ORDER = "entities have no order, and these tuples tie before one. Put an id before it, or use key=."


@imputils.lower_cast(ViewType, types.UniTuple)
def _position_to_pair(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return call(context, builder, locate, [source], [value])


def on_sequences(operation: Operation) -> Route | None:
    key, given = operation.key, operation.plain
    if not given:
        return None
    items, alike = given[0], as_tuple(session().typing, given[0])
    if key in COMPARISONS and all(isinstance(side, types.BaseTuple) or is_position(side) for side in given):
        return _comparison(key, *given)
    if key is tuple and len(given) == 1 and (isinstance(items, types.BaseAnonymousTuple) or is_position(items)):
        return unchanged(alike if is_position(items) else items)
    if key in (min, max) and all(isinstance(part, types.BaseTuple) for part in given):
        return _of_arguments(sequences.least if key is min else sequences.greatest, types.Tuple(given))
    if key is operator.getitem:
        return _item(items, alike, given[1])
    if key is operator.contains and isinstance(items, types.BaseTuple):
        return Route(types.boolean, _in_tuple)
    if key in (enumerate, zip, iter) and any(as_tuple(session().typing, part) for part in given):
        return _over_alike(operation)
    if not (alike or isinstance(items, types.IterableType)):
        return None
    if key is operator.not_ and not as_view(items):
        return stand_in(sequences.is_empty, given)
    if key is operator.contains and (view := as_view(items)) and hasattr(view.view, "__contains__"):
        return stand_in(view.view.__contains__, given)
    if key is operator.contains and (as_view(items) or (is_array(items) and items.ndim == 1)):
        return stand_in(sequences.search, given)
    if key in ("index", "count") and isinstance(items, types.BaseTuple):
        return stand_in(getattr(sequences, key), given)
    return stand_in(sequences.total, given, operation.keywords) if key is sum else None


def _of_arguments(function: Any, packed: Any) -> Route:
    route: Any = stand_in(function, [packed])

    def emit(lower: Any, *operands: Operand) -> Any:
        values = [operand.value for operand in operands]
        return route.emit(lower, Operand(packed, lower.context.make_tuple(lower.builder, packed, values)))

    return Route(route.result, emit)


def _item(items: Any, alike: Any, index: Any) -> Route | None:
    if isinstance(items, types.RangeType) and is_whole(index):
        return stand_in(sequences.in_range, (items, index))
    place = getattr(index, "literal_value", None)
    if isinstance(items, types.BaseTuple) and type(place) is int and -len(items) <= place < len(items):

        def emit(lower: Any, given: Operand, _: Operand) -> Any:
            lower.incref(items[place], item := lower.builder.extract_value(given.value, place % len(items)))
            return item

        return Route(items[place], emit)
    if not (alike and is_whole(index)):
        return None
    return Route(alike.dtype, lambda lower, given, at: lower.run(sequences.item_at, lower.as_alike(given), at))


def _over_alike(operation: Operation) -> Route | None:
    typing = session().typing
    function = typing.resolve_value_type(operation.key)
    signature = typing.resolve_as_numba(function, tuple(as_tuple(typing, part) or part for part in operation.plain), {})

    def emit(lower: Any, *operands: Operand) -> Any:
        values = [lower.cast(lower.as_alike(given), kind) for given, kind in zip(operands, signature.args, strict=True)]
        return lower.context.get_function(function, signature)(lower.builder, values)

    return signature and Route(signature.return_type, emit)


def _parts(lower: Any, given: Operand) -> list[Operand]:
    given = lower.as_alike(given) if is_position(given.type) else given
    return [Operand(kind, lower.builder.extract_value(given.value, i)) for i, kind in enumerate(given.type)]


def _comparison(op: Any, *sides: Any) -> Route | None:
    """The first items that differ decide. As in Python, it is only an error if those have no order."""
    if op not in (operator.eq, operator.ne) and any(map(is_position, sides)):
        return None

    def emit(lower: Any, *operands: Operand) -> Any:
        builder, (left, right) = lower.builder, (_parts(lower, operand) for operand in operands)
        result = cgutils.alloca_once_value(builder, cgutils.bool_t(op(len(left), len(right))))
        done = builder.append_basic_block("compared")
        for a, b in zip(left, right, strict=False):
            with builder.if_then(builder.not_(lower.apply(operator.eq, a, b))):
                if op in (operator.eq, operator.ne):
                    builder.store(cgutils.bool_t(op is operator.ne), result)
                elif as_view(a.type):
                    fail_if(lower.context, builder, cgutils.true_bit, Fault, _NO_ORDER)
                else:
                    builder.store(lower.apply(op, a, b), result)
                builder.branch(done)
        builder.branch(done)
        builder.position_at_end(done)
        return builder.load(result)

    return Route(types.boolean, emit)


def _in_tuple(lower: Any, items: Operand, wanted: Operand) -> Any:
    found = cgutils.false_bit
    for item in _parts(lower, items):
        found = lower.builder.or_(found, lower.apply(operator.eq, item, wanted))
    return found
