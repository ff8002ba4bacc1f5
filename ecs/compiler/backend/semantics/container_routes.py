"""Routes for the operators and methods of lists, query results, dicts and sets."""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.cpython import slicing

from ...explain import WAYS_OUT, in_words
from ...standins import sequences, tables
from ..containers import lists
from ..containers.constants import UNLIKE
from ..containers.kinds import (
    DICTS,
    Deque,
    TableType,
    has_flavour,
    is_found,
    is_listlike,
    method_type,
    present,
    storable,
)
from ..primitives import WORD
from . import scalars
from .operands import Operand, Route, is_whole, problem, refusal
from .operations import Operation, stand_in

_OF_LISTS: dict[Any, Any] = {
    "index": sequences.index, "count": sequences.count, "remove": sequences.remove, "clear": sequences.clear,
    "reverse": sequences.reverse, operator.iadd: sequences.grown, operator.contains: sequences.search,
}  # fmt: skip
_OF_PLAIN_LISTS: dict[Any, Any] = {**_OF_LISTS, "copy": sequences.copy, "sort": sequences.sort}
_OF_DEQUES: dict[Any, Any] = {
    **_OF_LISTS, "popleft": sequences.pop_first, "appendleft": sequences.put_first, "rotate": sequences.rotate,
}  # fmt: skip
_BETWEEN_LISTS = {operator.add: sequences.joined, operator.eq: sequences.are_equal, operator.ne: sequences.differ}
_SIZED: dict[Any, Any] = {len: tables.size, bool: tables.has_any, operator.not_: sequences.is_empty}
_KEYED = {**_SIZED, operator.contains: tables.has}
_DICT = {
    **_KEYED, "get": tables.get, "setdefault": tables.set_default, "pop": tables.pop, "clear": tables.clear,
    "_take": tables.take_pair, "update": tables.take_each, "__setitem__": tables.write,
    operator.getitem: tables.read, operator.setitem: tables.write, operator.delitem: tables.delete,
}  # fmt: skip
_OF_TABLES: dict[str, dict[Any, Any]] = {
    "dict": _DICT,
    "defaultdict": {**_DICT, operator.getitem: tables.read_or_make},
    "Counter": {
        **_DICT, "_take": tables.count_one, "total": tables.total, "most_common": tables.most_common,
        operator.getitem: tables.read_count, operator.delitem: tables.delete_count,
    },
    "set": {
        **_KEYED, "add": tables.add, "_take": tables.add, "update": tables.add_each, "discard": tables.discard,
        "remove": tables.remove, "clear": tables.clear, "union": tables.union, "intersection": tables.intersection,
        "difference": tables.difference, "symmetric_difference": tables.symmetric_difference,
        "issubset": tables.is_subset, "issuperset": tables.is_superset, "isdisjoint": tables.is_disjoint,
    },
    "keys": _KEYED,
    "values": {**_SIZED, operator.contains: sequences.search},
    "items": {**_SIZED, operator.contains: tables.has_item},
}  # fmt: skip
_BETWEEN_SETS: dict[Any, Any] = {
    operator.or_: tables.union, operator.and_: tables.in_both, operator.sub: tables.in_first_only,
    "intersection": tables.in_both, "difference": tables.in_first_only, "issubset": tables.lies_within,
    "isdisjoint": tables.share_nothing,
    operator.xor: tables.symmetric_difference, operator.le: tables.lies_within, operator.ge: tables.is_superset,
    operator.eq: tables.sets_equal, operator.ne: sequences.differ,
    operator.ior: tables.unite, operator.iand: tables.keep_shared, operator.isub: tables.take_away,
}  # fmt: skip
_BETWEEN_DICTS: dict[Any, Any] = {operator.eq: tables.dicts_equal, operator.ne: sequences.differ}
_VIEWS = ("keys", "values", "items")
_HELD = "a helper cannot make a query's result that it is given longer or shorter. Give it a list() of the result."


def member_of(owner: Any, name: str) -> Any:
    """The type of a container's method or part, or None."""
    if isinstance(owner, TableType):
        if name in owner.parts:
            return owner.parts[name]
        more = (*_VIEWS, "copy", "_update_from_bytecode") if owner.flavour in DICTS else ("copy",)
        return method_type(owner, name) if name in _OF_TABLES[owner.flavour] or name in more else None
    known = _OF_DEQUES if isinstance(owner, Deque) else _OF_PLAIN_LISTS
    return (
        method_type(owner, name) if name in known or name in ("append", "extend", "insert", "pop", "_pop_at") else None
    )


def on_containers(operation: Operation) -> Route | None:
    given = operation.plain
    if given and isinstance(given[0], TableType):
        return _on_table(operation, *given)
    if given and is_listlike(given[0]):
        return _on_list(operation, *given)
    if operation.key is operator.mul and is_whole(given[0]) and is_listlike(given[1]):
        return stand_in(sequences.repeated_after, given)
    return None


def _on_list(operation: Operation, kind: Any, *rest: Any) -> Route | None:
    key, given, is_deque = operation.key, operation.plain, isinstance(kind, Deque)
    if is_found(kind) and key in ("append", "extend", "insert", "pop", "remove", "clear", operator.iadd):
        return refusal(kind.item_type if key == "pop" else kind if key is operator.iadd else types.none, _HELD)
    if is_found(kind) and key is operator.setitem and storable(present(rest[1])) != kind.item_type:
        return refusal(types.none, f"a query's result holds only its own kind, and this is {in_words(rest[1])}.")
    if key is operator.getitem and isinstance(rest[0], types.SliceType):
        return _slice(kind) if not is_deque else refusal(kind, "a deque cannot be sliced. Make it a list() first.")
    if isinstance(kind, types.List) and not operation.keywords and (route := _primitive(key, kind, *rest)):
        return route
    if key == "extend" and len(rest) == 1:
        return stand_in(sequences.extend_by_list if isinstance(rest[0], types.List) else sequences.extend, given)
    if key is operator.delitem and is_whole(rest[0]):
        return stand_in(sequences.delete, given)
    if key in (operator.mul, operator.imul) and is_whole(rest[0]) and not is_deque:
        return stand_in(sequences.repeated if key is operator.mul else sequences.repeat_in_place, given)
    if key in _BETWEEN_LISTS and is_listlike(rest[0]) and not (is_deque or isinstance(rest[0], Deque)):
        return stand_in(_BETWEEN_LISTS[key], given)
    function = (_OF_DEQUES if is_deque else _OF_PLAIN_LISTS).get(key)
    return function and stand_in(function, operation.plain, operation.keywords)


def _primitive(key: Any, kind: Any, *rest: Any) -> Route | None:
    def route(result: Any, emit: Callable[..., Any]) -> Route:
        """`emit` gets the list's type and value, any index as an int, and any item as the list holds it."""

        def converted(lower: Any, items: Operand, *others: Operand) -> Any:
            index = [scalars.as_int(lower, others[0])] if is_placed else []
            return emit(lower, kind, items.value, *index, *(lower.held(o, kind.dtype) for o in others[len(index) :]))

        return Route(result, converted)

    is_placed = key != "append" and bool(rest) and is_whole(rest[0])
    if key in (len, bool, operator.not_):
        return route(types.int64, lists.length) if key is len else route(types.boolean, _emptiness(key))
    if key == "append" and len(rest) == 1:
        return route(types.none, lists.append)
    if key == "pop" and not rest:
        return route(kind.dtype, lambda lower, kind, items: lists.pop(lower, kind, items, WORD(-1)))
    if (key == "_pop_at" or (key == "pop" and not isinstance(kind, Deque))) and is_placed and len(rest) == 1:
        return route(kind.dtype, lists.pop)
    if key is operator.getitem and is_placed:
        return route(kind.dtype, _read)
    if key is operator.setitem and is_placed:
        return route(types.none, lists.write)
    if key == "insert" and is_placed and len(rest) == 2:
        return route(types.none, _insert)
    return None


def _emptiness(key: Any) -> Callable[..., Any]:
    sign = "!=" if key is bool else "=="
    return lambda lower, kind, items: lower.builder.icmp_signed(sign, lists.length(lower, kind, items), WORD(0))


def _read(lower: Any, kind: Any, items: Any, index: Any) -> Any:
    lower.incref(kind.dtype, item := lists.read(lower, kind, items, index))
    return item


def _insert(lower: Any, kind: Any, items: Any, index: Any, item: Any) -> None:
    place = lower.run(sequences.clipped, Operand(types.int64, index), Operand(kind, items))
    lists.insert(lower, kind, items, place, item)


def _slice(kind: Any) -> Route:
    def emit(lower: Any, items: Operand, given: Operand) -> Any:
        context, builder = lower.context, lower.builder
        parts = context.make_helper(builder, given.type, given.value)
        slicing.guard_invalid_slice(context, builder, given.type, parts)
        slicing.fix_slice(builder, parts, lower.run(sequences.length, items))
        numbers = parts.start, parts.step, slicing.get_slice_length(builder, parts)
        return lower.run(sequences.stretch, items, *(Operand(types.int64, number) for number in numbers))

    return Route(types.List(kind.iterator_type.yield_type), emit)


def _on_table(operation: Operation, kind: TableType, *rest: Any) -> Route | None:
    key, given = "update" if operation.key == "_update_from_bytecode" else operation.key, operation.plain
    names = [name for name, _ in kind.fields]
    if key in (operator.getitem, "get") and rest and getattr(rest[0], "literal_value", None) in names:
        return _field(kind, names.index(rest[0].literal_value))
    if kind.values == UNLIKE and key not in (len, bool, operator.not_, operator.contains, "keys"):
        raise problem(f"this dict's values are not alike, so it can only be read by a constant name. {WAYS_OUT}")
    if key in _VIEWS and not rest:
        return _view(TableType(key, kind.keys, kind.values, kind.fields))
    if key == "copy" and not rest and kind.flavour not in _VIEWS:
        return _copy(TableType(kind.flavour, kind.keys, kind.values))
    function = _OF_TABLES[kind.flavour].get(key)
    if len(rest) == 1 and kind.flavour == "set" and has_flavour(rest[0], "set"):
        function = _BETWEEN_SETS.get(key, function)
    elif len(rest) == 1 and kind.flavour in DICTS and has_flavour(rest[0], *DICTS):
        by_counts = kind.flavour == rest[0].flavour == "Counter"  # these take a missing key to be 0
        merge = tables.add_counts if kind.flavour == "Counter" else tables.take_dict
        function = merge if key == "update" else function if by_counts else _BETWEEN_DICTS.get(key, function)
        function = tables.merged if key is operator.or_ and kind.flavour == rest[0].flavour == "dict" else function
    elif key == "pop" and len(rest) == 2:
        function = tables.pop_or
    if function is None and isinstance(key, str):
        raise problem(f"{in_words(kind)} has no `{key}` in compiled code. {WAYS_OUT}")
    return function and stand_in(function, given, operation.keywords)


def _field(kind: TableType, place: int) -> Route:
    def emit(lower: Any, table: Operand, *_: Operand) -> Any:
        lower.incref(kind.fields[place][1], value := lower.builder.extract_value(table.value, len(kind.parts) + place))
        return value

    return Route(kind.fields[place][1], emit)


def _view(kind: TableType) -> Route:
    def emit(lower: Any, table: Operand) -> Any:
        lower.incref(kind, table.value)
        return table.value

    return Route(kind, emit)


def _copy(kind: TableType) -> Route:
    def emit(lower: Any, table: Operand) -> Any:
        parts = [
            Operand(part, lower.builder.extract_value(table.value, n)) for n, part in enumerate(kind.parts.values())
        ]
        return cgutils.make_anonymous_struct(lower.builder, [lower.run(sequences.copy, part) for part in parts])

    return Route(kind, emit)
