"""Which route each operator, function and method of a rule takes.

Numba keeps only what is listed as agreeing with Python. What else it can type of numpy, `math` and the built-ins goes
through the interpreter: slow, but right. To make such a function fast, give it a stand-in, and add it to the grammar in
`tests/fuzzing`.
"""

import math
import operator
from typing import Any

from numba import types
from numba.core import errors, typing

from ....model.reach import GLOBAL_RANDOM
from ...standins import calls
from ..arithmetic import own_signature
from ..compat import hook
from ..containers import kinds
from ..current import session
from ..view_types import ViewType
from . import array_routes, container_routes
from .elementwise import UFUNCS
from .identity import on_identity
from .interpreter import through_python
from .marked_routes import on_marked
from .number_routes import on_numbers
from .operands import Route, problem
from .operations import Operation, operation_of
from .sequence_routes import on_sequences

_NUMBAS = {
    len, range, enumerate, zip, iter, bool, float, complex, tuple, slice, type, isinstance, hasattr, getattr, ord, chr,
    print,
    math.isnan, math.isinf, math.isfinite, math.copysign, math.fabs, math.degrees, math.radians,
}  # fmt: skip
_UNTYPED_OPERATORS = (operator.getitem, operator.matmul)  # numba asks about these without making a type of them
_UNSAFE = ("as_strided", "carray", "farray")
_LIBRARIES = ("builtins", "math", "cmath", "numpy", "_operator")


class RuleTyping(typing.Context):
    """Numba's typing context, sharing all its state. In a rule, an operation has the type that its route gives."""

    __slots__ = ("_resolved", "_routes")

    def __init__(self, context: Any) -> None:
        self.__dict__ = context.__dict__  # type: ignore[misc]
        self._routes: dict[Operation, Route | None] = {}
        self._resolved: dict[Any, Any] = {}

    @hook
    def refresh(self) -> None:
        """The target context does it for both."""

    @hook
    def resolve_getattr(self, owner: Any, name: str) -> Any:
        if (
            kinds.is_container(owner)
            and session().current.is_rule
            and (member := container_routes.member_of(owner, name))
        ):
            return member
        if not isinstance(owner, ViewType):
            return super().resolve_getattr(owner, name)
        if (key := (owner, name)) not in self._resolved:
            self._resolved[key] = super().resolve_getattr(owner, name)
        return self._resolved[key]

    @hook
    def find_matching_getattr_template(self, owner: Any, name: str) -> Any:
        """Numba also asks this, to find methods of its own to inline."""
        is_ours = kinds.is_found(owner) and container_routes.member_of(owner, name)
        return None if is_ours else super().find_matching_getattr_template(owner, name)

    @hook
    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if not session().current.is_rule:
            return self.resolve_as_numba(function, arguments, keywords)
        if function == "getiter" and (alike := kinds.as_tuple(self, kinds.present(arguments[0]))):
            return alike.iterator_type(alike)
        operation = operation_of(function, arguments, dict(keywords))
        operation = Operation(function, tuple(arguments)) if function in _UNTYPED_OPERATORS else operation
        if operation and (route := self.route(operation)):
            return route.result(*arguments, *dict(keywords).values())
        return self.resolve_as_numba(function, arguments, keywords)

    @hook
    def resolve_setitem(self, *arguments: Any) -> Any:
        return self._resolve_store(operator.setitem, arguments) or super().resolve_setitem(*arguments)

    @hook
    def resolve_delitem(self, *arguments: Any) -> Any:
        return self._resolve_store(operator.delitem, arguments) or super().resolve_delitem(*arguments)

    def _resolve_store(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        is_routed = session().current.is_rule and self.route(Operation(function, arguments))
        return types.none(*arguments) if is_routed else None

    @hook
    def unify_pairs(self, first: Any, second: Any) -> Any:
        if first != second and kinds.is_container(first) and kinds.is_container(second):
            return kinds.unify(self, first, second)
        return super().unify_pairs(first, second)

    def resolve_as_numba(self, function: Any, arguments: Any, keywords: Any) -> Any:
        """Remembering the answers saves a fifth of a cold start."""
        key = (function, *arguments) if isinstance(function, types.Function) and not keywords else None
        if known := self._resolved.get(key):
            return known
        current = session().current
        was_rule, current.is_rule = current.is_rule, False  # numba's templates ask about the operations that they use
        try:
            own = None if keywords else own_signature(self, function, arguments)
            signature = own or super().resolve_function_type(function, arguments, keywords)
        finally:
            current.is_rule = was_rule
        if key:
            self._resolved[key] = signature
        return signature

    def route(self, operation: Operation) -> Route | None:
        """None where numba's own code is used."""
        if operation not in self._routes:
            self._routes[operation] = self._choose(operation)
        return self._routes[operation]

    def _choose(self, operation: Operation) -> Route | None:
        key, package = operation.key, operation.module.partition(".")[0]
        if not all(kinds.present(kind).is_precise() for kind in operation.given if not isinstance(kind, types.Array)):
            raise errors.TypingError("Cannot infer what this holds")  # it may be known in the next round
        if hasattr(key, "__routed__"):
            return on_marked(operation)
        if key in (operator.getitem, operator.setitem, operator.delitem):  # for arrays, see `indexing`
            return container_routes.on_containers(operation) or on_sequences(operation)
        if package in ("random", "_random") or operation.module.startswith("numpy.random"):
            raise problem(GLOBAL_RANDOM)
        if getattr(key, "__name__", None) in _UNSAFE:
            raise problem(f"`{key.__name__}` can reach memory outside its array. Use slices.")
        if package not in _LIBRARIES:
            return None  # someone has taught numba this function
        for choose in on_identity, on_numbers, array_routes.on_arrays, container_routes.on_containers, on_sequences:
            if chosen := choose(operation):
                return chosen
        return None if _numba_agrees(operation) else self._interpreted(operation)

    def _interpreted(self, operation: Operation) -> Route | None:
        """Numba still says what type the result has."""
        key, keywords = operation.key, operation.keywords
        if key in (str, repr):
            return through_python(key, types.unicode_type)
        given = [array_routes.as_seen_by(operation, kind) for kind in operation.plain]
        named = {name: given.pop() for name in reversed(keywords)}
        callee = self.resolve_getattr(given.pop(0), key) if isinstance(key, str) else self.resolve_value_type(key)
        signature = self.resolve_as_numba(callee, tuple(given), named)
        function = calls.Method(key) if isinstance(key, str) else key
        return signature and through_python(function, signature.return_type, keywords)


def _numba_agrees(operation: Operation) -> bool:
    function, given = operation.function, operation.plain
    on_text = bool(given) and isinstance(types.unliteral(given[0]), types.UnicodeType)
    if operation.numpy_name:
        return array_routes.numba_agrees(operation)
    if isinstance(function, str):
        return not on_text
    if operation.module != "_operator":
        return function in _NUMBAS and not (function is float and on_text)
    if any(isinstance(kind, types.Array) for kind in given):
        return function not in UFUNCS and function is not operator.matmul
    rounds = function in (operator.truediv, operator.pow) and any(isinstance(kind, types.Complex) for kind in given)
    return not rounds and types.uint64 not in given
