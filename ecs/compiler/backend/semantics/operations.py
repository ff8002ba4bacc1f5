"""An operator, function or method of a rule, with the types that it is applied to."""

import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.np.numpy_support import as_dtype, from_dtype

from ...standins import calls, marks
from ..containers.kinds import TableType, is_container, present
from ..current import session
from ..view_types import RoutineType, SequenceType, widened
from .operands import Operand, Route, number_type, problem

FLOAT32 = "rules calculate in 64 bits, and float32 only saves memory in a field. Use float, or astype(float) up front."
TESTS = (operator.eq, operator.ne, operator.not_, bool)
_TAKE_NONE = (*TESTS, operator.is_, operator.is_not, str, repr, calls.in_python, marks.hashed)
_HOLD_NONE = (
    operator.contains, operator.setitem, "append", "appendleft", "insert", "index", "count", "remove",
)  # fmt: skip
_BINARY = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "lshift", "rshift", "and", "or", "xor")
_IN_PLACE = {getattr(operator, f"i{name}"): getattr(operator, f"__{name}__") for name in _BINARY}


class Operation(NamedTuple):
    """`key` is a function or the name of a method. `given` has the receiver's type first, and the keywords' last."""

    key: Any
    given: tuple[Any, ...]
    keywords: tuple[str, ...] = ()

    @property
    def plain(self) -> tuple[Any, ...]:
        """The types that the route sees. Where None would be an error, it is one before the route is taken."""
        if self.key in _TAKE_NONE or not self.given:
            return self.given
        first = present(self.given[0])
        holds = self.key in _HOLD_NONE and (is_container(first) or isinstance(first, types.BaseTuple | SequenceType))
        return first, *(self.given[1:] if holds or isinstance(first, TableType) else map(present, self.given[1:]))

    @property
    def function(self) -> Any:
        """The key, with `+` for `+=`."""
        return _IN_PLACE.get(self.key, self.key)

    @property
    def module(self) -> str:
        owner = getattr(self.key, "__self__", None)
        if owner is not None and not inspect.ismodule(owner):  # such as the generator behind `random.random`
            return type(owner).__module__
        return getattr(self.key, "__module__", None) or type(self.key).__module__

    @property
    def numpy_name(self) -> str | None:
        """The name of one of numpy's functions, or of an array's method."""
        if isinstance(self.key, str):
            return self.key if isinstance(self.plain[0], types.Array) else None
        return self.key.__name__ if self.module.startswith("numpy") else None


def operation_of(callee: Any, positional: Sequence[Any], named: Mapping[str, Any]) -> Operation | None:
    """None for what is not ours to route, such as a call of a plain function."""
    given, keywords = (*positional, *named.values()), tuple(named)
    if isinstance(callee, types.BoundFunction):
        key = callee.typing_key
        name = key.rpartition(".")[2] if isinstance(key, str) else key[1] if isinstance(key, tuple) else None
        return Operation(name, (callee.this, *given), keywords) if name else None
    if isinstance(callee, types.NumberClass):
        return Operation(as_dtype(callee.instance_type).type, given, keywords)
    if isinstance(callee, RoutineType) and hasattr(callee.target, "__routed__"):
        return Operation(callee.target, given)
    if isinstance(callee, types.Function) and callable(callee.typing_key):
        return Operation(callee.typing_key, given, keywords)
    return None


def stand_in(function: Callable[..., Any], given: Sequence[Any], keywords: Sequence[str] = ()) -> Route | None:
    """A call of a plain function; None if it does not take those arguments."""
    positional = len(given) - len(keywords)
    try:
        bound = inspect.signature(function).bind(
            *range(positional), **{k: i for i, k in enumerate(keywords, positional)}
        )
    except TypeError:
        return None
    places = [bound.arguments.get(name) for name in bound.signature.parameters]  # all defaults are None
    kinds = [types.none if place is None else widened(given[place]) for place in places]

    def emit(lower: Any, *operands: Operand) -> Any:
        missing = Operand(types.none, lower.context.get_dummy_value())
        return lower.run(function, *(missing if place is None else operands[place] for place in places))

    return Route(session().specialise(function, kinds).signature.return_type, emit)


def element_type(named: Any) -> Any:
    """What `np.int8`, `float` and their like stand for, as themselves or as compiled values; None for all else."""
    if isinstance(named, types.DType):
        return number_type(named.dtype)
    named = as_dtype(named.dtype).type if isinstance(named, types.NumberClass) else getattr(named, "typing_key", named)
    if named is np.float32:
        raise problem(FLOAT32)
    is_class = named in (int, float, bool) or (isinstance(named, type) and issubclass(named, np.number | np.bool_))
    return number_type(from_dtype(np.dtype(named))) if is_class else None
