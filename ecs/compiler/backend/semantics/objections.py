"""Refuses what numba would compile to another value than Python's, where nothing stands in for it."""

import operator
from collections.abc import Sequence
from typing import Any

from numba import types

from ....views.faults import OVERFLOW
from . import scalars
from .operands import Operand, number_type, problem
from .operations import FLOAT32, Operation
from .sequence_routes import SET_ORDER

_BY_ORDER = (list, tuple, iter, enumerate, zip, map, filter, "pop", "extend")


def check_constant(value: Any, given: Any) -> None:
    if type(value) is int and value >= 2**63:
        raise problem(OVERFLOW)
    if getattr(given, "dtype", given) == types.float32 and not isinstance(given, types.DTypeSpec):
        raise problem(FLOAT32)


def check_order(given: Any) -> None:
    if isinstance(given, types.Set):
        raise problem(SET_ORDER)


def check(lower: Any, operation: Operation, operands: Sequence[Operand], signature: Any) -> None:
    """Numba converts a number in silence to what a function or a container takes."""
    for operand in operands if operation.key in _BY_ORDER else ():
        check_order(operand.type)
    holder = operation.plain[0] if operands else None
    if isinstance(holder, types.DictType):
        wanted: Sequence[Any] = [holder, holder.key_type, holder.value_type]
    elif isinstance(holder, types.List | types.Set) and operation.key not in (
        operator.getitem,
        operator.mul,
        operator.imul,
    ):
        by_place = operation.key in (operator.setitem, "insert") or (operation.key == "pop" and len(operands) > 1)
        wanted = [holder, *[types.int64] * by_place, holder.dtype]
    else:
        wanted = (
            [signature.recvr] * (signature.recvr is not None) + list(signature.args) if not operation.keywords else []
        )
    for operand, given, kind in zip(operands, operation.plain, wanted, strict=False):
        if _loses(given, kind) and operation.key is not bool:
            raise problem(f"this takes {_name(kind)}, and is given {_name(given)}. Convert one of them.")
        if isinstance(holder, types.List | types.Set | types.DictType):
            scalars.check_exact(lower, operand, kind)


def _loses(given: Any, wanted: Any) -> bool:
    if isinstance(given, types.BaseTuple) and isinstance(wanted, types.BaseTuple):
        return any(_loses(*pair) for pair in zip(given, wanted, strict=False))
    if isinstance(given, types.List | types.Set):
        return _loses(given.dtype, getattr(wanted, "dtype", wanted))
    if number_type(given) is None or number_type(wanted) is None or types.unliteral(given) == types.unliteral(wanted):
        return False
    given, wanted = number_type(given), types.unliteral(wanted)
    if isinstance(wanted, types.Float):
        return wanted != types.float64
    return given != types.boolean and (wanted != types.int64 or given == types.float64) and number_type(wanted) != given


def _name(given: Any) -> str:
    names = {types.int64: "ints", types.float64: "floats", types.boolean: "truth values"}
    given = types.unliteral(getattr(given, "dtype", given))
    return names.get(given, str(given))
