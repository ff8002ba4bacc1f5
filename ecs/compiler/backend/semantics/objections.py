"""Refuses what numba would compile to another value than Python's, where nothing stands in for it."""

import operator
from collections.abc import Sequence
from typing import Any

from numba import types

from ....views.faults import OVERFLOW
from ...explain import in_words
from ..containers.kinds import has_flavour
from .marked_routes import SET_ORDER
from .operands import Operand, number_type, problem
from .operations import FLOAT32, Operation

_BY_ORDER = (iter, enumerate, zip)


def check_constant(value: Any, given: Any) -> None:
    if type(value) is int and value >= 2**63:
        raise problem(OVERFLOW)
    if getattr(given, "dtype", given) == types.float32 and not isinstance(given, types.DTypeSpec):
        raise problem(FLOAT32)


def check_order(given: Any) -> None:
    if has_flavour(given, "set"):
        raise problem(SET_ORDER)


def check(lower: Any, operation: Operation, operands: Sequence[Operand], signature: Any) -> None:
    """Numba converts a number in silence to what a function or a container takes."""
    for operand in operands if operation.key in _BY_ORDER else ():
        check_order(operand.type)
    wanted = [signature.recvr] * (signature.recvr is not None) + list(signature.args) if not operation.keywords else []
    if operation.key is operator.setitem and isinstance(operation.plain[0], types.List):
        wanted[2] = operation.plain[0].dtype
    for given, kind in zip(operation.plain, wanted, strict=False):
        if _loses(given, kind) and operation.key is not bool:
            raise wrong_type(given, kind)


def wrong_type(given: Any, wanted: Any) -> Exception:
    return problem(f"this takes {_name(wanted)}, and is given {_name(given)}. Convert one of them.")


def _loses(given: Any, wanted: Any) -> bool:
    if isinstance(given, types.BaseTuple) and isinstance(wanted, types.BaseTuple):
        return any(_loses(*pair) for pair in zip(given, wanted, strict=False))
    if isinstance(given, types.List):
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
    return names.get(given) or in_words(given)
