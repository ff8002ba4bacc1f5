"""Routes for `is`, and for the truth and equality of what may be None."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils

from ....views.entity import Entity
from ...standins import sequences
from ..primitives import WORD
from ..view_types import as_view
from .operands import Operand, Route, problem, refusal
from .operations import TESTS, Operation

_SINGLETONS = (types.Boolean, types.EnumMember, types.List)  # `is` means the same to numba


def on_identity(operation: Operation) -> Route | None:
    op, given = operation.key, operation.plain
    if op in (operator.is_, operator.is_not):
        return _identity(op, *given)
    if op is operator.not_ and given == (types.none,):
        return Route(types.boolean, lambda lower, _: cgutils.true_bit)
    if op not in TESTS or not any(isinstance(kind, types.Optional) for kind in given):
        return None
    if len(given) == 1:
        return _truth(op)
    if types.none in given:
        return _none_test(op)
    return _allowing_none(op, lambda lower, a, b: lower.run(sequences.equal, a, b))


def _inner(given: Any) -> Any:
    return types.unliteral(given.type if isinstance(given, types.Optional) else given)


def _split(lower: Any, operand: Operand) -> tuple[Any, Operand]:
    """Whether it is not None, and what it then is."""
    if not isinstance(operand.type, types.Optional):
        return cgutils.true_bit, operand
    optional = lower.context.make_helper(lower.builder, operand.type, operand.value)
    return cgutils.as_bool_bit(lower.builder, optional.valid), Operand(operand.type.type, optional.data, operand.origin)


def _allowing_none(op: Any, compare: Any) -> Route:
    """`compare(lower, a, b)` says if two things that are not None are alike. None is like None alone."""

    def emit(lower: Any, *operands: Operand) -> Any:
        builder = lower.builder
        (has_left, left), (has_right, right) = (_split(lower, operand) for operand in operands)
        alike = cgutils.alloca_once_value(builder, builder.not_(builder.or_(has_left, has_right)))
        with builder.if_then(builder.and_(has_left, has_right)):
            builder.store(compare(lower, left, right), alike)
        return builder.load(alike) if op in (operator.is_, operator.eq) else builder.not_(builder.load(alike))

    return Route(types.boolean, emit)


def _none_test(op: Any) -> Route:
    """`== None` and `!= None`."""

    def emit(lower: Any, *operands: Operand) -> Any:
        present, _ = _split(lower, next(operand for operand in operands if operand.type != types.none))
        return lower.builder.not_(present) if op is operator.eq else present

    return Route(types.boolean, emit)


def _identity(op: Any, left: Any, right: Any) -> Route | None:
    left, right = _inner(left), _inner(right)
    if types.none in (left, right):
        return None
    if as_view(left) and as_view(right):
        return _of_views(op, left.view, right.view)
    if left == right == types.boolean:
        return _allowing_none(op, _of_bools)
    if left == right and isinstance(left, _SINGLETONS):
        return _allowing_none(op, _of_singletons)
    if as_view(left) or as_view(right) or all(isinstance(side, types.EnumMember) for side in (left, right)):
        return _allowing_none(op, lambda lower, a, b: cgutils.false_bit)
    return refusal(types.boolean, "`is` asks whether two things are one object, which numbers need not be. Use `==`.")


def _of_bools(lower: Any, a: Operand, b: Operand) -> Any:
    if lower.may_be_numpys(a, b):
        raise problem("a truth value from an array is numpy's, and `is` never finds it True or False. Leave `is` out.")
    return lower.builder.icmp_unsigned("==", lower.truth(a), lower.truth(b))


def _of_singletons(lower: Any, a: Operand, b: Operand) -> Any:
    return lower.context.get_function(operator.is_, types.boolean(a.type, b.type))(lower.builder, [a.value, b.value])


def _of_views(op: Any, left: Any, right: Any) -> Route:
    if left._owner != right._owner and left._owner.original == right._owner.original:
        fix = "Use `==`" if issubclass(left, Entity) else "Compare the entities with `==`"
        return refusal(types.boolean, f"a Before copy is never its original, so `is` cannot match them. {fix}.")
    if (left._general or left) is not (right._general or right):
        return _allowing_none(op, lambda lower, a, b: cgutils.false_bit)

    def same_place(lower: Any, *views: Operand) -> Any:
        builder = lower.builder
        return builder.icmp_unsigned("==", *(builder.ptrtoint(builder.extract_value(v.value, 1), WORD) for v in views))

    return _allowing_none(op, same_place)


def _truth(op: Any) -> Route:
    """`bool` or `not` of what may be None."""

    def emit(lower: Any, operand: Operand) -> Any:
        builder, (present, inner) = lower.builder, _split(lower, operand)
        result = cgutils.alloca_once_value(builder, cgutils.false_bit)
        with builder.if_then(present):
            builder.store(lower.run(sequences.truth, inner), result)
        return builder.load(result) if op is bool else builder.not_(builder.load(result))

    return Route(types.boolean, emit)
