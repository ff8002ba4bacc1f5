"""Decides which calls are replaced by the function that they call."""

import inspect
import operator
from collections.abc import Mapping, Sequence
from typing import Any

from numba.core import ir

from ....model.reach import as_function, is_foundation
from ...explain import OR_AS_PYTHON, WAYS_OUT
from ...standins import iteration, library, sequences
from ...standins.calls import in_python
from ...standins.marks import ABSENT
from ..containers.constants import is_table
from ..translation import Closure
from ..view_types import Callee
from .body import UNKNOWN, Body, is_expression, refusal
from .displays import rewrite_displays
from .generators import ONE_LOOP, Generator, join

_ONE_FUNCTION = "a lambda or a local function can only be called or handed on, and its name can hold nothing else."
_ONE_FUNCTION += f" {WAYS_OUT}"


def flatten(code: Any) -> dict[str, str]:
    """Rewrite a function's IR in place. Gives the names that must never be read unassigned, each with the reason."""
    body = Body(code)
    inliner, is_changed = _Inliner(body), False
    while inliner.sweep():
        is_changed = True
    body.drop_unused()
    fixed = inliner.clear_away()
    body.drop_unused()
    rewrite_displays(body)
    body.finish(code, reorder=is_changed)
    return fixed


class _Inliner:
    def __init__(self, body: Body) -> None:
        self.body = body

    def sweep(self) -> bool:
        """One change often allows another, so this is repeated until there is none."""
        body, is_changed = self.body, False
        for assignment in body.assignments():
            value = assignment.value
            if isinstance(value, ir.Expr) and (step := getattr(self, f"_on_{value.op}", None)):
                is_there = not is_changed or body.holds(assignment)
                is_changed |= bool(is_there and step(assignment))
        return is_changed

    def _is(self, variable: Any, *kinds: type) -> bool:
        return isinstance(self.body.known(variable), kinds)

    def _is_listed(self, variable: Any) -> bool:
        return self._is(variable, Generator) or is_expression(self.body.source(variable), "build_list")

    def _become(self, assignment: Any, value: Any) -> bool:
        self.body.replace(assignment, ir.Assign(value, assignment.target, assignment.loc))
        return True

    def _on_getiter(self, assignment: Any) -> bool:
        return self._is(assignment.value.value, Generator) and self._become(assignment, assignment.value.value)

    def _on_iternext(self, assignment: Any) -> bool:
        if is_ours := self._is(assignment.value.value, Generator):
            join(self.body, assignment)
        return is_ours

    def _on_exhaust_iter(self, assignment: Any) -> bool:
        body, value, loc = self.body, assignment.value, assignment.loc
        if not self._is(value.value, Generator):
            return False
        taken = body.call(iteration.just, [value.value, body.constant(value.count, loc)], loc)
        return self._become(assignment, ir.Expr.exhaust_iter(body.emit(taken, loc), value.count, loc))

    def _on_binop(self, assignment: Any) -> bool:
        body, value = self.body, assignment.value
        if value.fn is operator.contains and self._is(value.lhs, Generator):
            return self._become(assignment, body.call(iteration.contains, [value.lhs, value.rhs], assignment.loc))
        if value.fn not in (operator.is_, operator.is_not):
            return False
        left, right = body.known(value.lhs), body.known(value.rhs)
        is_builtin = all(getattr(side, "__module__", None) == "builtins" and callable(side) for side in (left, right))
        if right is not ABSENT and not is_builtin:  # from 3.14 on, `any(generator)` first asks whether `any` is `any`
            return False
        return self._decide(assignment, value.fn(left, right))

    def _on_inplace_binop(self, assignment: Any) -> bool:
        body, value, loc = self.body, assignment.value, assignment.loc
        if not self._is(value.rhs, Generator):
            return False
        value.rhs = body.emit(body.call(list, [value.rhs], loc), loc)
        return self._become(assignment, value)

    def _decide(self, assignment: Any, truth: bool) -> bool:
        """Keep only the branch that a test is known to take."""
        body = self.body
        block = body.blocks[body.find(assignment)[0]]
        branch = block.terminator
        tested: Any = body.source(branch.cond) if isinstance(branch, ir.Branch) else None
        while is_expression(tested, "call") and body.known(tested.func) is bool:
            tested = body.source(tested.args[0])
        if tested is assignment.value:
            block.body[-1] = ir.Jump(branch.truebr if truth else branch.falsebr, branch.loc)
        self._become(assignment, ir.Const(truth, assignment.loc))
        body.drop_unreachable()
        return True

    def _on_call(self, assignment: Any) -> bool:
        body, call = self.body, assignment.value
        callee, arguments, keywords = body.known(call.func), list(call.args), dict(call.kws)
        if isinstance(callee, Closure):
            return self._inline(assignment, callee, arguments, keywords)
        if callee is in_python and not self._is(arguments[1], Callee):  # numba may know no type for the function
            call.args[1] = body.constant(Callee(body.known(arguments[1])), call.loc)
            return self._become(assignment, call)
        if callee is zip and call.vararg and not arguments and self._is_listed(call.vararg):
            rows = body.emit(body.call(list, [call.vararg], call.loc), call.loc)
            return self._become(assignment, body.call(sequences.transposed, [rows], call.loc))
        if call.vararg:
            return self._on_starred(assignment)
        lazy = [self._is(argument, Closure, Generator) for argument in (*arguments, *keywords.values())]
        if callee is UNKNOWN:
            return self._on_method(assignment, any(lazy))
        known = [body.known(argument) for argument in arguments]
        named = {name: body.known(argument) for name, argument in keywords.items()}
        try:
            function = library.stand_in_for(callee, library.Arguments(known, named, lazy))
        except library.NotConstant as error:
            return self._refuse(assignment, str(error) + OR_AS_PYTHON)
        if function:
            if named.get("key", ABSENT) is None:
                del keywords["key"]
        elif not ((function := as_function(callee)) and _is_copied(function, any(lazy))):
            return False
        name = getattr(callee, "__name__", None)
        return self._inline(assignment, Closure(function, {}, None), arguments, keywords, name)

    def _on_starred(self, assignment: Any) -> bool:
        """Numba unpacks only tuples, and `tuple` makes one of a position."""
        body, call = self.body, assignment.value
        if self._is(call.vararg, Generator):
            self._refuse(assignment, ONE_LOOP)
        source = body.source(call.vararg)
        if is_expression(source, "build_tuple") or (is_expression(source, "call") and body.known(source.func) is tuple):
            return False
        call.vararg = body.emit(body.call(tuple, [call.vararg], call.loc), call.loc)
        return self._become(assignment, call)

    def _on_method(self, assignment: Any, is_lazy: bool) -> bool:
        """The owner's type is not known yet, so this goes by the method's name."""
        body, call = self.body, assignment.value
        found, keywords = body.sources(call.func), dict(call.kws)
        if len(found) != 1 or not is_expression(method := found[0].value, "getattr") or not call.func.is_temp:
            return False
        function = library.METHODS.get(method.attr)
        if not (function and (is_lazy or (method.attr == "sort" and "key" in keywords))):
            return False
        if "key" in keywords and body.known(keywords["key"]) is None:
            del keywords["key"]
        found[0].value = method.value
        return self._inline(assignment, Closure(function, {}, None), [call.func, *call.args], keywords, method.attr)

    def _refuse(self, assignment: Any, reason: str) -> bool:
        raise refusal(assignment.loc, reason)

    def _inline(
        self, assignment: Any, closure: Closure, given: list[Any], keywords: Mapping[str, Any], name: Any = None
    ) -> bool:
        body, call, loc, code = self.body, assignment.value, assignment.loc, closure.function.__code__
        if not call.func.is_temp:
            body.emit(call.func, loc)  # the name must still have a value
        if call.vararg:
            count = code.co_argcount - len(given) - len(keywords)
            packed = body.emit(ir.Expr.exhaust_iter(call.vararg, count, loc), loc)
            given += [body.emit(ir.Expr.static_getitem(packed, place, None, loc), loc) for place in range(count)]
        arguments = self._bound(closure, given, keywords, name or code.co_name, loc)
        blocks = body.translate(closure, [body.emit(argument, loc) for argument in arguments], loc)
        if code.co_flags & inspect.CO_GENERATOR:
            return self._become(assignment, ir.Global("generator", Generator(blocks), loc))
        pending, body.pending = body.pending, []
        rest = body.cut(assignment)
        for block in blocks.values():
            if isinstance(block.terminator, ir.Return):
                result = block.body[-2].value.value  # before numba's cast to the function's type
                block.body[-2:] = [ir.Assign(result, assignment.target, block.terminator.loc), ir.Jump(rest, loc)]
        body.blocks.update(blocks)
        body.replace(assignment, *pending, ir.Jump(min(blocks), loc))
        return True

    def _bound(
        self, closure: Closure, given: Sequence[Any], keywords: Mapping[str, Any], name: str, loc: Any
    ) -> list[Any]:
        """A variable for each parameter, in the order of the signature."""
        body, function = self.body, closure.function
        if closure.defaults:
            function.__defaults__ = tuple(range(len(body.source(closure.defaults).items)))
        signature = inspect.signature(function, follow_wrapped=False)
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
            raise refusal(loc, f"`{name}` cannot be compiled: its def has a `**`. {WAYS_OUT}")
        try:
            bound = signature.bind(*given, **keywords).arguments
        except TypeError as error:
            raise refusal(loc, f"{name}() was called wrongly, or in a way that cannot be compiled: {error}.") from None

        def argument(parameter: inspect.Parameter) -> Any:
            if parameter.kind is parameter.VAR_POSITIONAL:
                return body.emit(ir.Expr.build_tuple(list(bound.get(parameter.name, ())), loc), loc)
            if parameter.name in bound:
                return bound[parameter.name]
            if closure.defaults:
                return body.emit(ir.Expr.static_getitem(closure.defaults, parameter.default, None, loc), loc)
            return body.constant(parameter.default, loc)

        return [argument(parameter) for parameter in signature.parameters.values()]

    def clear_away(self) -> dict[str, str]:
        """What has been copied in leaves None behind. Any other use of a closure or a generator is refused."""
        body, used = self.body, set()
        fixed: dict[str, str] = {}
        gone = [a for a in body.assignments() if not isinstance(a.value, ir.Var) and _is_gone(body.known(a.value))]
        if not gone:
            return fixed
        for statement, variable in body.uses():
            for source in body.sources(variable):
                used.add(id(source))
                value = body.known(source.value)
                if isinstance(value, Closure) and not (value.outer or value.defaults):
                    source.value = ir.Global(value.function.__name__, value.function, source.loc)
                elif isinstance(value, Closure | Generator):
                    raise refusal(statement.loc, ONE_LOOP if isinstance(value, Generator) else _ONE_FUNCTION)
        for assignment in body.assignments():
            if not assignment.target.is_temp and isinstance(
                value := body.known(assignment.target), Closure | Generator
            ):
                fixed[assignment.target.name] = ONE_LOOP if isinstance(value, Generator) else _ONE_FUNCTION
        for assignment in gone:
            if id(assignment) not in used:
                assignment.value = ir.Const(None, assignment.loc)
        body.changed()
        return fixed


def _is_gone(value: Any) -> bool:
    return value is ABSENT or isinstance(value, Generator | Closure) or (callable(value) and value is not bool)


def _is_copied(function: Any, takes_lazy: bool) -> bool:
    """Whether a plain function cannot be compiled by itself."""
    if is_foundation(function) or hasattr(function, "__by_type__"):
        return False
    if takes_lazy or hasattr(function, "__inlined__") or hasattr(function, "__routed__"):
        return takes_lazy or hasattr(function, "__inlined__")
    code, odd = function.__code__, inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR
    has_odd_default = any(default is ABSENT or is_table(default) for default in function.__defaults__ or ())
    return bool(has_odd_default or code.co_kwonlyargcount or code.co_flags & odd)
