"""Calls from machine code into Python itself, for what has no faster route that gives the same value."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from ... import interrupts
from ...standins.calls import ArrayOf, Call
from .operands import Operand, Route, problem

_PLAIN = (types.Number, types.Boolean, types.UnicodeType, types.NoneType, types.SliceType, types.EnumMember)


def _form(result: Any) -> Any:
    """What `Call` is to make of a result; None if compiled code cannot take one of that type."""
    result = types.unliteral(result)
    if isinstance(result, types.Array):
        return ArrayOf(as_dtype(result.dtype), result.ndim, result.layout, result.mutable)
    if isinstance(result, types.BaseAnonymousTuple):
        forms = tuple(_form(item) for item in result)
        return None if any(form is None for form in forms) else forms
    if isinstance(result, types.Number | types.Boolean):
        return as_dtype(result)
    return {types.unicode_type: str, types.none: type(None)}.get(result)


def through_python(function: Callable[..., Any], result: Any, keywords: Sequence[str] = ()) -> Route | None:
    """The last operands are passed under the names in `keywords`."""
    if (form := _form(result)) is None:
        return None
    callee, result = Call(function, tuple(keywords), form), types.unliteral(result)

    def emit(lower: Any, *operands: Operand) -> Any:
        builder, python = lower.builder, lower.context.get_python_api(lower.builder)
        lock = enter_python(lower, python)
        returned = _call_object(python, callee, [_boxed(lower, python, *operand[:2]) for operand in operands])
        _leave_if(lower, python, lock, cgutils.is_null(builder, returned))
        native = python.to_native_value(result, returned)
        if result != types.none:
            _leave_if(lower, python, lock, native.is_error)
        if native.cleanup:
            native.cleanup()
        python.decref(returned)
        python.gil_release(lock)
        return native.value

    return Route(result, emit)


def enter_python(lower: Any, python: Any, always_polls: bool = False) -> Any:
    """Take the GIL, run the handlers of signals that have come, and give `interrupts.poll` what they raised."""
    builder, lock = lower.builder, python.gil_ensure()
    check = cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.IntType(32), []), "PyErr_CheckSignals")
    raised = cgutils.is_not_null(builder, builder.call(check, []))
    with builder.if_then(cgutils.true_bit if always_polls else raised, likely=False):
        parts = [cgutils.alloca_once(builder, python.pyobj) for _ in range(3)]
        python.err_fetch(*parts)
        for part in parts:
            with builder.if_then(cgutils.is_null(builder, builder.load(part))):
                builder.store(python.make_none(), part)
        returned = _call_object(python, interrupts.poll, [builder.load(part) for part in parts])
        _leave_if(lower, python, lock, cgutils.is_null(builder, returned))
        python.decref(returned)
    return lock


def _call_object(python: Any, function: Any, objects: Sequence[Any]) -> Any:
    """It takes over the references to the objects. The function is pickled into the machine code."""
    callee = _constant(python, function)
    returned = python.call_function_objargs(callee, objects)
    for used in (callee, *objects):
        python.decref(used)
    return returned


def _leave_if(lower: Any, python: Any, lock: Any, failed: Any) -> None:
    """Python's exception stays set, and travels as a failure without one of its own."""
    builder = lower.builder
    with builder.if_then(failed, likely=False):
        python.gil_release(lock)
        exception = lower.call_conv._get_excinfo_argument(builder.function)
        builder.store(exception.type.pointee(None), exception)
        builder.ret(builder.function.return_value.type(1))


def _constant(python: Any, value: Any) -> Any:
    return python.unserialize(python.serialize_object(value))


def _boxed(lower: Any, python: Any, given: Any, value: Any) -> Any:
    builder = lower.builder
    if isinstance(given, types.StringLiteral):
        return _constant(python, given.literal_value)
    if isinstance(given, types.DTypeSpec):
        return _constant(python, as_dtype(given.dtype))
    if isinstance(given, types.EllipsisType) or getattr(given, "typing_key", None) in (int, float, bool):
        return _constant(python, getattr(given, "typing_key", Ellipsis))
    if isinstance(given, types.Array):
        dtype = _constant(python, as_dtype(given.dtype))  # the array takes this reference
        return python.nrt_adapt_ndarray_to_python(given, value, dtype)
    if isinstance(given, types.BaseAnonymousTuple):
        made = python.tuple_new(len(given))
        for i, item in enumerate(given):
            python.tuple_setitem(made, i, _boxed(lower, python, item, builder.extract_value(value, i)))
        return made
    if isinstance(given, types.SliceType):
        return _boxed_slice(lower, python, given, value)
    if not _is_plain(given):
        raise problem("this takes numbers, text and arrays. For an entity, give it its fields or its id.")
    lower.incref(given, value)
    return python.from_native_value(
        types.unliteral(given), lower.context.cast(builder, value, given, types.unliteral(given))
    )


def _boxed_slice(lower: Any, python: Any, given: Any, value: Any) -> Any:
    """Numba writes a missing end as the furthest int, which Python clips to the same effect."""
    parts = lower.context.make_helper(lower.builder, given, value)
    return _call_object(
        python, slice, [python.long_from_ssize_t(part) for part in (parts.start, parts.stop, parts.step)]
    )


def _is_plain(given: Any) -> bool:
    given = types.unliteral(given)
    if isinstance(given, types.BaseTuple):
        return all(map(_is_plain, given))
    if isinstance(given, types.Optional | types.List):
        return _is_plain(given.type if isinstance(given, types.Optional) else given.dtype)
    return isinstance(given, (*_PLAIN, types.RangeType))
