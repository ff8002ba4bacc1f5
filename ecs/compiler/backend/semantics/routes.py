"""Which route each operator, function and method of a rule takes.

Numba keeps only what is listed here as agreeing with Python. What else it can type of numpy, `math` and the built-ins
goes through the interpreter: slow, but right. To make such a function fast, give it a stand-in, and add it to the
grammar in `tests/fuzzing`.
"""

import heapq
import inspect
import math
import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.np.numpy_support import as_dtype

from ....model.reach import GLOBAL_RANDOM
from ...standins import arrays, calls, numbers, sequences
from ..arithmetic import Typing
from ..view_types import RoutineType, as_view, sessions, widened
from . import elementwise, identity, scalars
from .interpreter import through_python
from .operands import Operand, Origin, Route, is_array, is_whole, number_type, problem, refusal

FLOAT32 = (
    "rules calculate in 64 bits, and float32 only saves memory in a field. Use float, or astype(float) at the top."
)

_IN_PLACE = {getattr(operator, f"i{op.__name__.strip('_')}", None): op for op in (*scalars.BINARY, operator.matmul)}
_TAKE_NONE = (operator.is_, operator.is_not, operator.eq, operator.ne, operator.not_, bool, str, repr)
_TO_INT = {int: None, math.trunc: None, math.floor: "floor", math.ceil: "ceil", round: "rint"}
_FROM_LIBM = {
    getattr(math, name)
    for name in [
        "sqrt",
        "exp",
        "expm1",
        "log",
        "log2",
        "log10",
        "log1p",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "atan2",
        "sinh",
        "cosh",
        "tanh",
        "asinh",
        "acosh",
        "atanh",
        "erf",
        "erfc",
    ]
}
_NUMBAS = {
    len, range, enumerate, zip, iter, next, reversed, map, filter, bool, float, complex, list, tuple, set, dict, slice,
    type, isinstance, hasattr, getattr, any, all, ord, chr, print,
    math.isnan, math.isinf, math.isfinite, math.copysign, math.fabs, math.degrees, math.radians,
    heapq.heappush, heapq.heappop, heapq.heapify, heapq.heappushpop, heapq.heapreplace,
}  # fmt: skip
_NUMBAS_ON_ARRAYS = set(
    [
        "zeros",
        "ones",
        "zeros_like",
        "ones_like",
        "eye",
        "identity",
        "copy",
        "reshape",
        "ravel",
        "flatten",
        "transpose",
        "view",
        "ascontiguousarray",
        "shape",
        "min",
        "max",
        "amin",
        "amax",
        "argmin",
        "argmax",
        "any",
        "all",
        "nonzero",
        "flatnonzero",
        "count_nonzero",
        "where",
        "sort",
        "cumsum",
        "concatenate",
        "array_equal",
        "ndindex",
        "ndenumerate",
        "dtype",
        "iinfo",
        "finfo",
    ]
)
"""numpy's functions and methods by name, where they have no `axis`."""
_UNSAFE = ("as_strided", "carray", "farray")
_LIBRARIES = ("builtins", "math", "cmath", "numpy", "_operator", "_heapq", "heapq")


class Operation(NamedTuple):
    """`key` is a function or the name of a method. `given` has the receiver's type first, and the keywords' last."""

    key: Any
    given: tuple[Any, ...]
    keywords: tuple[str, ...] = ()
    callee: Any = None

    @property
    def plain(self) -> tuple[Any, ...]:
        """The types that the route sees. Where None would be an error, it is one before the route is taken."""
        keeps = self.key in _TAKE_NONE or self.key is calls.in_python
        return tuple(kind.type if isinstance(kind, types.Optional) and not keeps else kind for kind in self.given)


def operation_of(callee: Any, positional: Sequence[Any], named: Mapping[str, Any]) -> Operation | None:
    """None for what is not ours to route, such as a call of a plain function."""
    given = (*positional, *named.values())
    if isinstance(callee, types.BoundFunction):
        key = callee.typing_key
        name = key.rpartition(".")[2] if isinstance(key, str) else key[1] if isinstance(key, tuple) else None
        return Operation(name, (callee.this, *given), tuple(named), callee) if name else None
    if isinstance(callee, types.NumberClass):
        return Operation(as_dtype(callee.instance_type).type, given, tuple(named), callee)
    if isinstance(callee, RoutineType) and callee.target is calls.in_python:
        return Operation(callee.target, given)
    if isinstance(callee, types.Function) and callable(callee.typing_key):
        return Operation(callee.typing_key, given, tuple(named))
    return None


def stand_in(function: Callable[..., Any], *given: Any, keywords: Sequence[str] = ()) -> Route | None:
    """A call of a plain function; None if it does not take those arguments."""
    numbered = range(len(given) - len(keywords))
    try:
        bound = inspect.signature(function).bind(
            *numbered, **dict(zip(keywords, range(len(numbered), len(given)), strict=True))
        )
    except TypeError:
        return None
    places = [bound.arguments.get(name) for name in bound.signature.parameters]  # all defaults are None
    kinds = [types.none if place is None else widened(given[place]) for place in places]

    def emit(lower: Any, *operands: Operand) -> Any:
        missing = Operand(types.none, lower.context.get_dummy_value())
        return lower.run(function, *(missing if place is None else operands[place] for place in places))

    return Route(sessions[-1].specialise(function, kinds).signature.return_type, emit)


class Routes(dict[Operation, Route | None]):
    """The route of each operation; None where numba's own code is used."""

    def __init__(self, typing: Any) -> None:
        super().__init__()
        self._typing = typing

    def __missing__(self, operation: Operation) -> Route | None:
        key, given = operation.key, operation.plain
        if key is calls.in_python:
            route: Any = through_python(given[1].typing_key, given[0])
            found = Route(route.result, lambda lower, like, function, *operands: route.emit(lower, *operands))
        elif _module(key).partition(".")[0] in ("random", "_random") or _module(key).startswith("numpy.random"):
            raise problem(GLOBAL_RANDOM)
        elif getattr(key, "__name__", None) in _UNSAFE:
            raise problem(f"`{key.__name__}` can reach memory outside its array. Use slices.")
        elif not isinstance(key, str) and _module(key).partition(".")[0] not in _LIBRARIES:
            found = None  # someone has taught numba this function
        else:
            found = self._fast(operation) or self._slow(operation)
        self[operation] = found
        return found

    def _fast(self, operation: Operation) -> Route | None:
        key, given = operation.key, operation.plain
        if key in (operator.is_, operator.is_not):
            return identity.identity(key, *given)
        if key in _TAKE_NONE[2:6] and any(isinstance(kind, types.Optional) for kind in given):
            return self._on_optionals(key, given)
        if given and not operation.keywords and all(map(number_type, given)):
            if route := self._on_numbers(_IN_PLACE.get(key, key), given):
                return route
        return _on_arrays(operation) or _on_sequences(operation)

    def _on_optionals(self, op: Any, given: Sequence[Any]) -> Route | None:
        if types.none in given:
            return identity.none_test(op)
        compare = sequences.truth if len(given) == 1 else sequences.equal
        make = identity.truth if len(given) == 1 else identity.allowing_none
        return make(op, lambda lower, *operands: lower.run(compare, *operands))

    def _on_numbers(self, key: Any, given: Sequence[Any]) -> Route | None:
        key = operator.pow if key is pow else key
        if key in scalars.BINARY and len(given) == 2:
            return scalars.binary(key, *given)
        if key in (min, max) and len(given) > 1:
            result = self._typing.unify_types(*map(number_type, given))
            return scalars.extreme(operator.lt if key is min else operator.gt, result)
        if key in _FROM_LIBM and len(given) == 1 + (key is math.atan2):
            return scalars.from_libm(key)
        if key is round and len(given) == 2 and is_whole(given[1]):
            to_int = through_python(round, types.int64)
            return to_int if is_whole(given[0]) else Route(types.float64, scalars.rounded_to_digits)
        if len(given) == 1 and key is bool:
            return Route(types.boolean, scalars.truth)
        if len(given) == 1 and key is operator.not_:
            return Route(types.boolean, lambda lower, operand: lower.builder.not_(scalars.truth(lower, operand)))
        if len(given) == 1 and key in scalars.UNARY:
            return scalars.unary(key, *given)
        if len(given) == 1 and key in _TO_INT:
            return scalars.to_int(_TO_INT[key])
        if len(given) == 1 and (wanted := _number_class(key)):
            return Route(wanted, lambda lower, operand: scalars.converted(lower, operand, wanted))
        return stand_in(numbers.STAND_INS[key], *given) if key in numbers.STAND_INS else None

    def _slow(self, operation: Operation) -> Route | None:
        key, given = operation.key, operation.plain
        if _agrees(operation):
            return None
        if key in (str, repr):
            return through_python(key, types.unicode_type)
        given = tuple(kind.copy(dtype=types.float64) if _holds_float32(kind) else kind for kind in given)
        split = len(given) - len(operation.keywords)
        callee, first = operation.callee or self._typing.resolve_value_type(key), isinstance(key, str)
        if first:
            callee = self._typing.resolve_getattr(given[0], key)
        signature = self._typing.resolve_as_numba(
            callee, given[first:split], dict(zip(operation.keywords, given[split:], strict=True))
        )
        return signature and through_python(
            calls.Method(key) if first else key, signature.return_type, operation.keywords
        )


class RuleTyping(Typing):
    """In a rule, an operation has the type that its route gives."""

    __slots__ = ()

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if sessions[-1].current.is_rule:
            if (operation := operation_of(function, arguments, dict(keywords))) and (
                route := sessions[-1].routes[operation]
            ):
                return route.result(*arguments, *dict(keywords).values())
        return self.resolve_as_numba(function, arguments, keywords)

    def resolve_as_numba(self, function: Any, arguments: Any, keywords: Any) -> Any:
        current = sessions[-1].current
        was_rule, current.is_rule = current.is_rule, False  # numba's templates ask about the operations that they use
        try:
            return super().resolve_function_type(function, arguments, keywords)
        finally:
            current.is_rule = was_rule


def _module(key: Any) -> str:
    owner = getattr(key, "__self__", None)
    generator = owner is not None and not inspect.ismodule(owner)
    return type(owner).__module__ if generator else getattr(key, "__module__", None) or type(key).__module__


def _holds_float32(given: Any) -> bool:
    return isinstance(given, types.Array) and given.dtype == types.float32


def _number_class(key: Any) -> Any:
    """The element type that `np.int8`, `float` and their like stand for."""
    key = getattr(key, "typing_key", key)
    if isinstance(key, types.DTypeSpec):
        key = as_dtype(key.dtype).type
    if key is np.float32:
        raise problem(FLOAT32)
    is_class = key in (int, float, bool) or (isinstance(key, type) and issubclass(key, np.number | np.bool_))
    return number_type(elementwise.from_dtype(np.dtype(key))) if is_class else None


def _name(operation: Operation) -> str | None:
    """Of one of numpy's functions, or of an array's method."""
    key = operation.key
    if isinstance(key, str):
        return key if isinstance(operation.plain[0], types.Array) else None
    return key.__name__ if _module(key).startswith("numpy") else None


def _agrees(operation: Operation) -> bool:
    key, given, name = operation.key, operation.plain, _name(operation)
    if name is not None:
        simple = len(given) == 1 or name not in (
            "min",
            "max",
            "amin",
            "amax",
            "argmin",
            "argmax",
            "any",
            "all",
            "cumsum",
            "sort",
        )
        if name in ("array", "asarray", "arange", "full"):
            plain_types = not any(isinstance(kind, types.DTypeSpec | types.Function) for kind in given)
            return plain_types and (name != "arange" or all(map(is_whole, given)))
        return name in _NUMBAS_ON_ARRAYS and simple and not (name == "cumsum" and _holds_float32(given[0]))
    if isinstance(key, str):
        return not isinstance(types.unliteral(given[0]), types.UnicodeType)
    if _module(key) == "_operator":
        op = _IN_PLACE.get(key, key)
        rounds = op in (operator.truediv, operator.pow) and any(isinstance(kind, types.Complex) for kind in given)
        on_arrays = op in elementwise.UFUNCS or op is operator.matmul
        return not (
            rounds or types.uint64 in given or (on_arrays and any(isinstance(kind, types.Array) for kind in given))
        )
    return key in _NUMBAS and not (key is float and isinstance(types.unliteral(given[0]), types.UnicodeType))


def _on_arrays(operation: Operation) -> Route | None:
    key, given, name = operation.key, operation.plain, _name(operation)
    for kind in given:
        if isinstance(kind, types.DTypeSpec):
            _number_class(kind)
    if all(is_array(kind) or number_type(kind) for kind in given) and (route := _elementwise(operation)):
        return route
    if (
        name == "astype"
        and len(given) == 2
        and is_array(given[0])
        and given[0].ndim
        and (element := _number_class(given[1]))
    ):
        made = types.Array(element, given[0].ndim, "C")
        return Route(made, lambda lower, array, _: elementwise.as_type(lower, array, element))
    name = "dot" if key is operator.matmul else name
    if name in arrays.MAKERS and not _agrees(operation):
        return stand_in(arrays.MAKERS[name], *given, keywords=operation.keywords)
    if name == "dot" and len(given) == 2 and all(is_array(kind) and 0 < kind.ndim < 3 for kind in given):
        return _product(key, given)
    flat = (
        given
        and is_array(given[0])
        and (given[0].ndim == 1 or (given[0].layout == "C" and name in arrays.OF_ALL_ELEMENTS))
    )
    if flat and name in arrays.STAND_INS and (name != "clip" or types.none not in given):
        function = arrays.add_ints if name == "sum" and is_whole(given[0].dtype) else arrays.STAND_INS[name]
        return stand_in(function, *given, keywords=operation.keywords)
    return None


def _elementwise(operation: Operation) -> Route | None:
    key, given = operation.key, operation.plain
    op = _IN_PLACE.get(key, key)
    ufunc = op if isinstance(op, np.ufunc) else elementwise.UFUNCS.get(op) if any(map(is_array, given)) else None
    if ufunc is None or ufunc.nout != 1 or ufunc.signature or operation.keywords not in ((), ("out",)):
        return None
    inputs = given[: ufunc.nin]
    out = given[0] if op is not key and is_array(given[0]) else given[ufunc.nin] if len(given) > ufunc.nin else None
    if len(inputs) < ufunc.nin or len(given) > ufunc.nin + 1 or (out is not None and not is_array(out)):
        return None
    if op is operator.pow and getattr(given[1], "literal_value", None) == 2:
        ufunc, inputs = np.square, inputs[:1]
    route = elementwise.ufunc_route(ufunc, inputs, out)
    if route is None or len(given) > len(operation.plain[: ufunc.nin]) + (op is not ufunc and len(inputs) < len(given)):
        return route
    in_place = out is not None
    return Route(
        route.result, lambda lower, *operands: route.emit(lower, *operands[: len(inputs)], *operands[:in_place])
    )


def _product(key: Any, given: Sequence[Any]) -> Route | None:
    """Numba calls BLAS as numpy does, where the arrays are contiguous floats."""
    if not all(kind.layout == "C" and kind.dtype == types.float64 for kind in given):
        dimensions = sum(kind.ndim for kind in given) - 2
        element = types.int64 if all(is_whole(kind.dtype) for kind in given) else types.float64
        return through_python(np.dot, types.Array(element, dimensions, "C") if dimensions else element)

    def emit(lower: Any, *operands: Operand) -> Any:
        function = lower.context.typing_context.resolve_value_type(np.dot)
        return lower.context.get_function(function, signature)(lower.builder, [operand.value for operand in operands])

    signature = sessions[-1].typing.resolve_as_numba(sessions[-1].typing.resolve_value_type(np.dot), tuple(given), {})
    return Route(signature.return_type, emit)


def _on_sequences(operation: Operation) -> Route | None:
    key, given = operation.key, operation.plain
    if not given or not isinstance(given[0], types.IterableType | types.BaseTuple):
        return None
    items, mixed = given[0], isinstance(given[0], types.BaseTuple) and not isinstance(widened(given[0]), types.UniTuple)
    if key is operator.not_ and not as_view(items):
        return stand_in(sequences.is_empty, items)
    if key is operator.contains and isinstance(items, types.BaseTuple):
        return Route(types.boolean, _in_tuple)
    if key is operator.contains:
        searched = isinstance(items, types.List) or as_view(items) or (is_array(items) and items.ndim == 1)
        return stand_in(sequences.contains, *given) if searched else None
    if key == "sort" and isinstance(items, types.List):
        return stand_in(sequences.sort_in_place, *given, keywords=operation.keywords)
    if key not in sequences.STAND_INS or mixed or (key in (min, max) and len(given) - len(operation.keywords) > 1):
        return None
    if isinstance(items, types.Set) and (key is sum or operation.keywords):
        return refusal(items.dtype, "a set has no order that compiled code could keep. Use sorted(), or a list.")
    route = stand_in(sequences.STAND_INS[key], *given, keywords=operation.keywords)
    return _compensated(route) if route and key is sum and route.result == types.float64 else route


def _compensated(plain: Route) -> Route:
    """From 3.12 on, `sum` carries the rounding errors of Python's own floats along."""

    def emit(lower: Any, items: Operand, start: Operand | None = None) -> Any:
        if sys.version_info < (3, 12) or (lower.may_be_numpys(items) and Origin.PYTHON not in items.origin):
            return plain.emit(lower, items, *filter(None, [start]))
        return lower.run(sequences.add_carefully, items, start or Operand(types.float64, scalars.REAL(0)))

    return Route(plain.result, emit)


def _in_tuple(lower: Any, items: Operand, wanted: Operand) -> Any:
    builder, found = lower.builder, elementwise.cgutils.false_bit
    for i, kind in enumerate(items.type):
        found = builder.or_(
            found, lower.run(sequences.equal, Operand(kind, builder.extract_value(items.value, i)), wanted)
        )
    return found
