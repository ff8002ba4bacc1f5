"""Tells numpy's numbers from Python's. An array's element is numpy's, and so is whatever is calculated from one."""

import math
import operator
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from numba import types
from numba.core import ir

from ..containers import constants
from ..containers.kinds import Maker, is_container, present
from ..current import session
from ..view_types import RoutineType, as_view
from .operands import Origin

_NONE = Origin(0)
_GIVE_PYTHONS = (int, float, bool, len, range, operator.not_, operator.is_, operator.is_not, operator.contains)


class Origins:
    """For each variable of a typed function, where its numbers may come from. The order of statements is ignored."""

    def __init__(self, code: Any, typemap: Mapping[str, Any], parameters: Sequence[Origin]) -> None:
        self._typemap, self._parameters = typemap, parameters
        self._found: dict[str, Origin] = defaultdict(lambda: _NONE)
        statements = [statement for block in code.blocks.values() for statement in block.body]
        self._receivers = {
            s.target.name: s.value.value
            for s in statements
            if isinstance(s, ir.Assign) and isinstance(s.value, ir.Expr) and s.value.op == "getattr"
        }
        before = None
        while before != self._found:
            before = dict(self._found)
            for statement in statements:
                self._follow(statement)
        self.result = self._any([s.value for s in statements if isinstance(s, ir.Return)]) or Origin.PYTHON

    def __getitem__(self, variable: Any) -> Origin:
        return self._of(variable) or Origin.PYTHON

    def _of(self, variable: Any) -> Origin:
        return Origin.NUMPY if isinstance(self._typemap[variable.name], types.Array) else self._found[variable.name]

    def _any(self, variables: Sequence[Any]) -> Origin:
        found = _NONE
        for variable in variables:
            found |= self._of(variable)
        return found

    def _follow(self, statement: Any) -> None:
        if isinstance(statement, ir.SetItem | ir.StaticSetItem) and not as_view(self._typemap[statement.target.name]):
            self._found[statement.target.name] |= self._of(statement.value)
        elif isinstance(statement, ir.Assign):
            self._found[statement.target.name] |= self._value(statement.value)
            if isinstance(statement.value, ir.Var) and self._is_container(statement.value):  # they are one object
                self._found[statement.value.name] |= self._of(statement.target)

    def _is_container(self, variable: Any) -> bool:
        return is_container(present(self._typemap[variable.name]))

    def _value(self, value: Any) -> Origin:
        if isinstance(value, ir.Var):
            return self._of(value)
        if isinstance(value, ir.Arg):
            return self._parameters[value.index] if self._parameters else Origin.PYTHON
        if not isinstance(value, ir.Expr):
            return Origin.NUMPY if type(value.value).__module__ == "numpy" else Origin.PYTHON
        if value.op == "call":
            return self._call(value)
        if value.op in ("binop", "inplace_binop", "unary") and value.fn in _GIVE_PYTHONS:
            return Origin.PYTHON
        if value.op in ("binop", "inplace_binop"):
            left, right = self._of(value.lhs), self._of(value.rhs)
            if self._is_container(value.lhs) and self._is_container(value.rhs):
                return left | right
            return (left | right) & Origin.NUMPY | left & right if left and right else _NONE
        if value.op in ("getattr", "getitem", "static_getitem"):
            describes = value.op == "getattr" and value.attr in ("size", "shape", "ndim")
            return Origin.PYTHON if describes or as_view(self._typemap[value.value.name]) else self._of(value.value)
        return self._any(value.list_vars())

    def _call(self, call: Any) -> Origin:
        callee, arguments = self._typemap[call.func.name], [v for v in call.list_vars() if v is not call.func]
        key, given = getattr(callee, "typing_key", None), self._any(arguments)
        if isinstance(callee, Maker):
            numpys = {type(leaf).__module__ == "numpy" for leaf in constants.leaves(callee.contents)}
            return (
                Origin.NUMPY if numpys == {True} else Origin.PYTHON | Origin.NUMPY if True in numpys else Origin.PYTHON
            )
        if isinstance(callee, RoutineType) and hasattr(callee.target, "__routed__"):
            return self._of(arguments[0])
        if isinstance(callee, RoutineType):
            return session().result_origins.get(callee.target, Origin.PYTHON) | given & Origin.NUMPY
        if isinstance(callee, types.BoundFunction):
            receiver = self._receivers.get(call.func.name, call.func)
            self._found[receiver.name] |= given  # as `append` does
            return self._of(receiver)
        module = getattr(key, "__module__", None) or type(key).__module__
        if isinstance(callee, types.NumberClass) or module.startswith("numpy"):
            return Origin.NUMPY
        if key in _GIVE_PYTHONS or module == math.__name__ or (key is round and len(arguments) == 1):
            return Origin.PYTHON
        return given | Origin.PYTHON if key is enumerate else given
