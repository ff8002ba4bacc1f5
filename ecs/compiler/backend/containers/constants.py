"""Global lists, dicts and sets, as constants in the machine code."""

import enum
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.cpython.unicode import compile_time_get_string_data

from ...standins import tables
from ..current import session
from ..primitives import BYTES, WORD
from . import memory
from .kinds import TableType

MIXED = (
    "this table cannot be compiled: its keys must be alike, and so must its values, at every depth. "
    "Keep to numbers, enums, text, tuples, arrays, lists, dicts and sets, or make it two tables."
)
_FLAVOURS: dict[type, str] = {
    dict: "dict",
    Counter: "Counter",
    defaultdict: "defaultdict",
    set: "set",
    frozenset: "set",
}
_DEEPEST = 12


def is_table(value: Any) -> bool:
    return any(map(is_table, value)) if isinstance(value, tuple) else type(value) is list or type(value) in _FLAVOURS


def leaves(table: Any) -> Iterator[Any]:
    if isinstance(table, tuple) or is_table(table):
        for item in table.values() if isinstance(table, dict) else table:
            yield from leaves(item)
    else:
        yield table


def type_of(values: Sequence[Any], depth: int = 0) -> Any:
    """The one type that can hold each of some values, or None."""
    given = [value for value in values if value is not None]
    if depth > _DEEPEST:
        return None
    if len(given) < len(values):
        return (inner := type_of(given, depth)) and types.Optional(inner) if given else types.none
    if not values:
        return types.undefined
    if all(isinstance(value, tuple) for value in values) and len({(type(v), len(v)) for v in values}) == 1:
        parts = [type_of(column, depth + 1) for column in zip(*values, strict=True)]
        return None if None in parts else types.BaseTuple.from_types(parts, type(values[0]))
    if {type(value) for value in values} in ({list}, {tuple}):  # tuples of several lengths are read as lists are
        return (item := type_of([item for value in values for item in value], depth + 1)) and types.List(item)
    if len(flavours := {_FLAVOURS.get(type(value)) for value in values}) == 1 and (flavour := flavours.pop()):
        return _table_type(flavour, values, depth + 1)
    kinds = dict.fromkeys(map(_plain_type, values))
    joined = None if None in kinds else session().typing.unify_types(*kinds)
    return None if joined == types.float64 and any(type(v) is int and abs(v) > 2**53 for v in values) else joined


def _plain_type(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        is_real = value.dtype.kind in "biuf" and value.dtype != np.float32
        return typeof(np.ascontiguousarray(value)).copy(readonly=True) if is_real and value.ndim else None
    is_plain = isinstance(
        value.value if isinstance(value, enum.Enum) else value, int | float | str | np.integer | np.bool_
    )
    return typeof(value) if is_plain and not (type(value) is int and not -(2**63) <= value < 2**63) else None


def _table_type(flavour: str, values: Sequence[Any], depth: int) -> Any:
    keys = type_of([key for value in values for key in value], depth)
    if keys is None or flavour == "set":
        return keys and TableType(flavour, keys)
    held = type_of([item for value in values for item in value.values()], depth)
    names = sorted(set.intersection(*map(set, values))) if keys == types.unicode_type else []
    fields = [(name, type_of([value[name] for value in values], depth)) for name in names]
    fields = [(name, kind) for name, kind in fields if kind and kind.is_precise()]
    return TableType(flavour, keys, held or UNLIKE, tuple(fields)) if held or fields else None


UNLIKE = types.Opaque("unlike values")
"""Stands for the values of a dict that can only be read by constant names."""


def constant(lower: Any, kind: Any, value: Any) -> Any:
    return lower.context.data_model_manager[kind].from_data(lower.builder, _data(lower, kind, value))


def _global(lower: Any, value: Any) -> Any:
    module = lower.builder.module
    made = cgutils.global_constant(module, module.get_unique_name("table"), value)
    made.align = 8
    return made.bitcast(BYTES)


def _data(lower: Any, kind: Any, value: Any) -> Any:
    """As it lies in memory."""
    stored = lower.context.get_data_type(kind)
    if isinstance(kind, types.Optional):
        inner = lower.context.get_data_type(kind.type)(None) if value is None else _data(lower, kind.type, value)
        return stored([inner, cgutils.int8_t(int(value is not None))])
    if kind in (types.none, UNLIKE):
        return stored(None)
    if isinstance(kind, types.BaseTuple):
        return stored([_data(lower, *pair) for pair in zip(kind, value, strict=True)])
    if isinstance(kind, types.List):
        return stored([_list_block(lower, kind, value), stored.elements[1](None)])
    if isinstance(kind, TableType):
        table = SimpleNamespace(_keys=list(value), _values=[] if kind.flavour == "set" else value.values(), _slots=[])
        tables.reindex(table, 0)
        parts = [_data(lower, part, list(getattr(table, name))) for name, part in kind.parts.items()]
        return stored([*parts, *(_data(lower, field, value[name]) for name, field in kind.fields)])
    if isinstance(kind, types.EnumMember):
        return _data(lower, kind.dtype, value.value)
    if kind == types.unicode_type:
        text, *facts, _ = compile_time_get_string_data(value)
        numbers = [part(fact) for part, fact in zip(stored.elements[1:], (*facts, -1, None, None), strict=True)]
        return stored([_global(lower, cgutils.make_bytearray(text)), *numbers])
    if isinstance(kind, types.Array):
        array = np.ascontiguousarray(value)
        data = _global(lower, cgutils.make_bytearray(array.tobytes())).bitcast(stored.elements[4])
        return stored([None, None, array.size, array.itemsize, data, list(array.shape), list(array.strides)])
    return stored(float(value) if isinstance(kind, types.Float) else int(value))


def _list_block(lower: Any, kind: Any, items: Sequence[Any]) -> Any:
    session().library.has_lists = True
    laid_out = ir.ArrayType(lower.context.get_data_type(kind.dtype), len(items))
    contents = laid_out([_data(lower, kind.dtype, item) for item in items])
    data = ir.Constant.literal_struct([WORD(len(items)), WORD(len(items)), cgutils.int8_t(0), contents])
    words = [WORD(-1), WORD(0), BYTES(None), _global(lower, data), WORD(memory.ON_STACK)]
    return _global(lower, ir.Constant.literal_struct(words))
