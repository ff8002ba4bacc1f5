"""Dicts and sets that a rule spells out, and the global tables that it reads, become calls that make ours."""

import enum
import operator
from typing import Any

from numba import types
from numba.core import ir

from ...explain import OR_AS_PYTHON
from ...standins.marks import Empty
from ..containers import constants
from ..containers.kinds import Deque, Maker, TableType
from .body import Body, is_expression, refusal

_TAKE_MEMBERS = (len, list, set, sorted, reversed, enumerate, zip, iter, min, max)


def rewrite_displays(body: Body) -> None:
    _list_members(body)
    for assignment in body.assignments():  # `x in {a, b}` needs no set
        if is_expression(test := assignment.value, "binop") and test.fn is operator.contains and test.lhs.is_temp:
            display = next((found for found in body.sources(test.lhs) if found.target.name == test.lhs.name), None)
            if display and is_expression(display.value, "build_set") and display.value.items:
                display.value = ir.Expr.build_tuple(display.value.items, display.loc)
    for assignment in body.assignments():
        value, target, loc = assignment.value, assignment.target, assignment.loc
        if is_expression(value, "build_map", "build_set"):
            flavour = "dict" if value.op == "build_map" else "set"
            table = body.emit(body.call(Maker(TableType(flavour)).value, [], loc), loc)
            for item in value.items:
                _put(body, table, item, loc)
            body.replace(assignment, ir.Assign(table, target, loc))
        elif isinstance(known := None if isinstance(value, ir.Var) else body.known(value), Empty):
            assignment.value = ir.Global("empty", Maker(_type_of(known)).value, loc)
        elif constants.is_table(known):
            if (kind := constants.type_of([known])) is None:
                raise refusal(loc, constants.MIXED + OR_AS_PYTHON)
            body.replace(assignment, ir.Assign(body.call(Maker(kind, known).value, [], loc), target, loc))


def _list_members(body: Body) -> None:
    """An enum that is looped over, or given to a built-in function, stands for the table of its members."""

    def listed(variable: Any) -> Any:
        known = body.known(variable)
        return body.constant(list(known), variable.loc) if isinstance(known, enum.EnumType) else variable

    for assignment in body.assignments():
        value = assignment.value
        if is_expression(value, "getiter"):
            value.value = listed(value.value)
        elif is_expression(value, "call") and any(body.known(value.func) is taker for taker in _TAKE_MEMBERS):
            value.args = list(map(listed, value.args))
        if body.pending:
            body.replace(assignment, assignment)


def _type_of(empty: Empty) -> Any:
    values = {int: types.int64, float: types.float64, bool: types.boolean, list: types.List(types.undefined)}
    value = TableType("set") if empty.value is set else values.get(empty.value)
    return Deque(types.undefined) if empty.flavour == "deque" else TableType(empty.flavour, values=value)


def _put(body: Body, table: Any, item: Any, loc: Any) -> None:
    if isinstance(item, ir.Var):
        body.emit(ir.Expr.call(body.emit(ir.Expr.getattr(table, "add", loc), loc), [item], (), loc), loc)
    else:
        body.pending.append(ir.SetItem(table, *item, loc))
