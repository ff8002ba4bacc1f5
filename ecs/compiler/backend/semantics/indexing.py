"""Routes for reading and writing arrays by index. Every index is checked, and so is every value that is stored."""

import operator
from typing import Any

from numba import types

from ...standins import arrays
from ..aliasing import mark_memory
from . import elementwise, scalars
from .interpreter import through_python
from .operands import Operand, Route, is_array, number_type
from .operations import stand_in


def _parts(index: Any) -> list[Any]:
    return list(index) if isinstance(index, types.BaseTuple) else [index]


def _is_basic(index: Any) -> bool:
    """Whether it picks an element or a view, and makes no copy."""
    basic = (
        types.Integer,
        types.IntEnumMember,
        types.SliceType,
        types.EllipsisType,
        types.NoneType,
        types.StringLiteral,
    )
    return all(isinstance(part, basic) for part in _parts(index))


def _picks(array: Any, index: Any) -> str | None:
    """For the common case of one dimension: whether the index is a mask, or lists places."""
    if is_array(array) and is_array(index) and array.ndim == index.ndim == 1:
        return "mask" if index.dtype == types.boolean else "places"
    return None


def _numbas(lower: Any, op: Any, *operands: Operand) -> Operand:
    context = lower.context
    function = context.typing_context.resolve_value_type(op)
    signature = function.get_call_type(context.typing_context, tuple(operand.type for operand in operands), {})
    values = [lower.cast(operand, kind) for operand, kind in zip(operands, signature.args, strict=True)]
    return Operand(signature.return_type, context.get_function(function, signature)(lower.builder, values))


def _within(lower: Any, flat: Operand, index: Operand) -> Operand:
    return Operand(types.int64, lower.within(scalars.as_int(lower, index), _numbas(lower, len, flat).value))


def read_route(result: Any, container: Any, index: Any) -> Route | None:
    if isinstance(container, types.NumpyFlatType):
        return Route(
            result, lambda lower, flat, at: _numbas(lower, operator.getitem, flat, _within(lower, flat, at)).value
        )
    if not isinstance(container, types.Array) or _is_basic(index):
        return None
    if picks := _picks(container, index):
        return stand_in(arrays.masked if picks == "mask" else arrays.gathered, (container, index))
    return through_python(operator.getitem, result)


def write_route(container: Any, index: Any, value: Any) -> Route | None:
    if isinstance(container, types.NumpyFlatType):
        return Route(types.none, _write_flat)
    if not is_array(container) or not container.mutable:
        return None
    is_number = number_type(value) is not None
    if not _is_basic(index):
        if (picks := _picks(container, index)) and is_number:
            return stand_in(arrays.fill_masked if picks == "mask" else arrays.fill_places, (container, index, value))
    elif is_number or is_array(value):
        return Route(types.none, _write)
    elif isinstance(value, types.List | types.BaseTuple):
        return stand_in(arrays.assign_items, (container, index, value))
    return through_python(operator.setitem, types.none)


def _write_flat(lower: Any, flat: Operand, index: Operand, value: Operand) -> None:
    element = flat.type.array_type.dtype
    checked = Operand(element, scalars.stored(lower, value, element))
    _numbas(lower, operator.setitem, flat, _within(lower, flat, index), checked)


def _write(lower: Any, array: Operand, index: Operand, value: Operand) -> None:
    element, parts = array.type.dtype, _parts(index.type)
    if len(parts) == array.type.ndim and all(map(number_type, parts)) and number_type(value.type):
        checked = Operand(element, scalars.stored(lower, value, element))
        if (pointer := lower.element(*array[:2], *index[:2])) is None:
            _numbas(lower, operator.setitem, array, index, checked)
        else:
            mark_memory(lower.builder.store(checked.value, pointer))
        return
    if index.type == types.ellipsis:
        view = array
        lower.incref(view.type, view.value)
    else:
        view = _numbas(lower, operator.getitem, array, index)
    if isinstance(view.type, types.Array) and getattr(value.type, "ndim", 0) <= view.type.ndim:
        elementwise.assign(lower, view, value)
    else:
        route: Any = through_python(operator.setitem, types.none)
        route.emit(lower, array, index, value)
    lower.decref(view.type, view.value)
