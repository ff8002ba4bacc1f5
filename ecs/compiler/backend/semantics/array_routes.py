"""Routes for numpy's functions, and for the operators and methods of arrays."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types

from ...standins import arrays, calls, numbers
from ..containers.kinds import is_position
from ..current import session
from . import elementwise
from .interpreter import through_python
from .operands import Operand, Route, is_array, is_whole, number_type
from .operations import Operation, element_type, stand_in

_NUMBAS = {
    "zeros", "ones", "zeros_like", "ones_like", "eye", "identity", "copy", "reshape", "ravel", "flatten", "transpose",
    "view", "ascontiguousarray", "shape", "nonzero", "flatnonzero", "count_nonzero", "where", "concatenate",
    "array_equal", "ndindex", "ndenumerate", "dtype", "iinfo", "finfo",
}  # fmt: skip
_NUMBAS_WITHOUT_AXIS = {"min", "max", "amin", "amax", "argmin", "argmax", "any", "all", "cumsum", "sort"}
_ALSO_ON_LISTS = {"cumsum", "sort", "argsort", "any", "all", "count_nonzero", "flatnonzero"}
_TO_NUMBER = {"sum", "mean", "var", "std", "median", "norm", "min", "max", "amin", "amax", "argmin", "argmax"}


def holds_float32(given: Any) -> bool:
    return isinstance(given, types.Array) and given.dtype == types.float32


def as_seen_by(operation: Operation, given: Any) -> Any:
    """What an operation that goes to the interpreter calculates with. Numpy makes an array of a list of numbers."""
    if operation.numpy_name and isinstance(given, types.List) and _lists_numbers(given):
        return types.Array(given.dtype, 1, "C")
    return given.copy(dtype=types.float64) if holds_float32(given) else given


def numba_agrees(operation: Operation) -> bool:
    """For one of numpy's functions or an array's method."""
    name, given = operation.numpy_name, operation.plain
    if name in ("array", "asarray", "arange", "full"):
        converts = any(isinstance(kind, types.DTypeSpec | types.Function) for kind in given)
        return not converts and (name != "arange" or all(map(is_whole, given)))
    if name in _NUMBAS_WITHOUT_AXIS:
        return len(given) == 1 and not (name == "cumsum" and holds_float32(given[0]))
    return name in _NUMBAS


def on_arrays(operation: Operation) -> Route | None:
    given, name = operation.plain, "dot" if operation.key is operator.matmul else operation.numpy_name
    elements = [element_type(kind) for kind in given if isinstance(kind, types.DTypeSpec | types.Function)]
    if all(is_array(kind) or number_type(kind) for kind in given) and (route := _elementwise(operation)):
        return route
    if name in arrays.MAKERS and not numba_agrees(operation):
        return stand_in(arrays.MAKERS[name], given, operation.keywords)
    if name == "clip" and len(given) == 3 and all(map(number_type, given)):
        return stand_in(numbers.clip, given, operation.keywords)
    takes_list = name in _TO_NUMBER or name in _ALSO_ON_LISTS or isinstance(operation.key, np.ufunc)
    if takes_list and len(given) == 1 and _lists_numbers(given[0]):
        return stand_in(arrays.on_list(operation.key, name in _TO_NUMBER), given)
    if name in ("array", "asarray") and len(given) == 1 and is_position(given[0]):
        return stand_in(arrays.of_position, given)
    if name == "dot" and len(given) == 2 and operation.key is np.dot and any(map(_lists_numbers, given)):
        return stand_in(arrays.dot_of_lists, given)
    if given and _lists_rows(given[0]):
        if name in ("array", "asarray", "stack", "vstack") and len(given) == 1:
            return stand_in(arrays.stacked, given)
        if name in _TO_NUMBER - {"norm"}:
            return stand_in(arrays.on_rows(operation.key, len(given) > 1), given, operation.keywords)
    if not (given and is_array(given[0]) and given[0].ndim):
        return None
    has_axis = operation.keywords == ("axis",) or (not operation.keywords and name != "norm")
    has_axis = has_axis and len(given) == 2 and is_whole(given[1])
    if name in _TO_NUMBER and has_axis and _is_full_width(given[0]) and given[0].ndim > 1:
        return _along_axis(operation, given[0])
    if name == "astype" and len(given) == 2 and any(elements):
        made = types.Array(elements[0], given[0].ndim, "C")
        return Route(made, lambda lower, array, _: elementwise.as_type(lower, array, made.dtype))
    if name == "dot" and len(given) == 2 and all(is_array(kind) and 0 < kind.ndim < 3 for kind in given):
        return _product(given)
    fits = given[0].ndim == 1 or (given[0].layout == "C" and name in arrays.OF_ALL_ELEMENTS)
    if fits and name in arrays.STAND_INS and types.none not in given:
        function = arrays.add_ints if name == "sum" and is_whole(given[0].dtype) else arrays.STAND_INS[name]
        return stand_in(function, given, operation.keywords)
    return None


def _lists_numbers(given: Any) -> bool:
    items = list(given) if isinstance(given, types.BaseTuple) else [given.dtype] if type(given) is types.List else []
    return bool(items) and all(map(number_type, items))


def _is_full_width(given: Any) -> bool:
    """What numpy makes of narrower arrays is narrow or unsigned too, and would calculate differently."""
    return is_array(given) and given.dtype in (types.float64, types.int64, types.boolean)


def _lists_rows(given: Any) -> bool:
    return type(given) is types.List and _is_full_width(given.dtype) and given.dtype.ndim == 1


def _along_axis(operation: Operation, array: Any) -> Route | None:
    """Numba can type few of these."""
    name, key = operation.numpy_name, operation.key
    keeps_ints = name in ("sum", "min", "max", "amin", "amax") and is_whole(array.dtype)
    element = types.int64 if keeps_ints or name in ("argmin", "argmax") else types.float64
    element = array.dtype if keeps_ints and name != "sum" else element
    function = calls.Method(key) if isinstance(key, str) else key
    return through_python(function, types.Array(element, array.ndim - 1, "C"), operation.keywords)


def _elementwise(operation: Operation) -> Route | None:
    function, given = operation.function, operation.plain
    ufunc = elementwise.UFUNCS.get(function) if any(map(is_array, given)) else None
    ufunc = function if isinstance(function, np.ufunc) else ufunc
    if ufunc is None or ufunc.nout != 1 or ufunc.signature or operation.keywords not in ((), ("out",)):
        return None
    in_place = function is not operation.key and is_array(given[0])
    inputs, outs = list(range(ufunc.nin)), [0] if in_place else list(range(ufunc.nin, len(given)))
    if len(given) < ufunc.nin or len(outs) > 1 or not all(is_array(given[out]) for out in outs):
        return None
    if function is operator.pow and getattr(given[1], "literal_value", None) == 2:
        ufunc, inputs = np.square, [0]
    route = elementwise.ufunc_route(ufunc, [given[place] for place in inputs], *(given[out] for out in outs))
    if route is None:
        return None
    return Route(route.result, lambda lower, *operands: route.emit(lower, *(operands[i] for i in inputs + outs)))


def _product(given: Sequence[Any]) -> Route | None:
    """Numba calls BLAS as numpy does, where the arrays are contiguous floats."""
    if not all(kind.layout == "C" and kind.dtype == types.float64 for kind in given):
        dimensions = sum(kind.ndim for kind in given) - 2
        element = types.int64 if all(is_whole(kind.dtype) for kind in given) else types.float64
        return through_python(np.dot, types.Array(element, dimensions, "C") if dimensions else element)
    function = session().typing.resolve_value_type(np.dot)
    signature = session().typing.resolve_as_numba(function, tuple(given), {})

    def emit(lower: Any, *operands: Operand) -> Any:
        return lower.context.get_function(function, signature)(lower.builder, [operand.value for operand in operands])

    return Route(signature.return_type, emit)
