"""Lowers a rule: each operation by its route, and what has none as the engine's own functions are lowered."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from numba import types
from numba.core import cgutils, ir

from ....views.parts import ARENA
from ....views.view import Effect
from ...explain import in_words
from ...standins import sequences, tables
from ...standins.calls import show
from ..compat import hook
from ..containers import constants, kinds, lists
from ..current import session
from ..lowering import Lower, call
from ..view_types import RoutineType, as_view, widened
from . import objections, scalars
from .indexing import read_route, write_route
from .interpreter import through_python
from .offsets import index_sums
from .operands import Operand, Origin, Route, number_type, problem
from .operations import Operation, operation_of
from .origins import Origins
from .tallies import tallies

_SHARED = (
    "this is {}, and other code may hold it too, so it cannot become {} here. "
    "Make it so from the start, or work on a list() or dict() of it."
)


class LowerRule(Lower):
    @hook
    def pre_lower(self) -> None:
        super().pre_lower()
        current = session().current
        self._origins = Origins(self.func_ir, self.fndesc.typemap, current.origins)
        self._safe_sums = index_sums(self.func_ir, self.fndesc.typemap) | tallies(self.func_ir, self.fndesc.typemap)
        known = session().result_origins
        known[current.function] = known.get(current.function, self._origins.result) | self._origins.result

    def run(self, function: Any, *operands: Operand) -> Any:
        """Call a plain function."""
        wide = [widened(operand.type) for operand in operands]
        values = [self.cast(operand, kind) for operand, kind in zip(operands, wide, strict=True)]
        origins = tuple(operand.origin for operand in operands)
        return call(self.context, self.builder, function, wide, values, origins * (set(origins) != {Origin.PYTHON}))

    def apply(self, op: Any, a: Operand, b: Operand) -> Any:
        """`a == b`; or for any other comparison, its answer where they are not equal."""
        if op is not operator.eq:
            op, a, b = (operator.lt, a, b) if op in (operator.lt, operator.le) else (operator.lt, b, a)
        if route := session().typing.route(operation := Operation(op, (a.type, b.type))):
            return self._follow(route, types.boolean, operation, (a, b))
        return self.run(sequences.equal if op is operator.eq else sequences.less, a, b)

    def held(self, item: Operand, wanted: Any) -> Any:
        """As a container of such items holds it."""
        joined = session().typing.unify_pairs(wanted, kinds.storable(kinds.present(item.type)))
        if joined != wanted or kinds.differ_inside(item.type, wanted):
            raise objections.wrong_type(item.type, wanted)
        scalars.check_exact(self, item, wanted)
        return self.cast(item, wanted)

    def as_alike(self, given: Operand) -> Operand:
        """A position, or a tuple of mixed types, as a tuple of one type."""
        if not (alike := kinds.as_tuple(session().typing, given.type)):
            return given
        scalars.check_exact(self, given, alike)
        return given._replace(type=alike, value=self.cast(given, alike))

    def cast(self, operand: Operand, wanted: Any) -> Any:
        return self.context.cast(self.builder, operand.value, operand.type, wanted)

    def truth(self, operand: Operand) -> Any:
        return self.cast(operand, types.boolean)

    def may_be_numpys(self, *operands: Operand) -> bool:
        """A function that asks this is compiled again for callers that pass numpy's numbers."""
        session().current.minds_origins = True
        return any(Origin.NUMPY in operand.origin for operand in operands)

    @hook
    def lower_assign(self, wanted: Any, inst: Any) -> Any:
        value = inst.value
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            objections.check_constant(value.value, wanted)
        elif isinstance(value, ir.Var) or (isinstance(value, ir.Expr) and value.op == "cast"):
            given = self._operand(value if isinstance(value, ir.Var) else value.value)
            _refuse_copy(given.type, wanted)
            scalars.check_exact(self, given, wanted)
        elif isinstance(value, ir.Arg):
            _refuse_copy(self.fndesc.argtypes[value.index], wanted)
        elif value.op == "call" and isinstance(maker := self.typeof(value.func.name), kinds.Maker):
            made = kinds.present(wanted)
            new = lists.empty(self, made) if maker.contents is None else constants.constant(self, made, maker.contents)
            return self.cast(Operand(made, new), wanted)
        elif (signature := self.fndesc.calltypes.get(value)) and kinds.differ_inside(signature.return_type, wanted):
            return self._widened(value, signature, wanted)
        return super().lower_assign(wanted, inst)

    def _widened(self, expr: Any, signature: Any, wanted: Any) -> Any:
        """A copy of a container that nothing else can hold, for the wider contents that the code after it needs."""
        given, made = signature.return_type, kinds.present(wanted)
        inputs = [part for variable in expr.list_vars() for part in kinds.within(self.typeof(variable.name))]
        is_new = expr.op == "binop" or any(isinstance(part, types.SliceType) for part in inputs)
        is_new |= any(getattr(part, "typing_key", None) == "container.copy" for part in inputs)
        if not (kinds.is_container(given) and (is_new or given not in inputs)):
            _refuse_copy(given, wanted)
        old, new = Operand(given, self.lower_expr(given, expr)), Operand(made, lists.empty(self, made))
        fill = tables.add_each if kinds.has_flavour(given, "set") else tables.take_dict
        self.run(fill if isinstance(given, kinds.TableType) else sequences.extend, new, old)
        if kinds.is_found(given):
            self.builder.store(cgutils.int8_t(1), lists.skips_dead(self, *new[:2]))
        self.decref(*old[:2])
        return self.cast(new, wanted)

    def lower_statement(self, inst: Any) -> None:
        if isinstance(inst, ir.DelItem) and self._store_in_container(operator.delitem, inst.target, inst.index):
            return
        super().lower_statement(inst)

    def _store_in_container(self, op: Any, *variables: Any) -> bool:
        operands = [self._operand(variable) for variable in variables]
        operation = Operation(op, tuple(operand.type for operand in operands))
        if route := session().typing.route(operation):
            self._follow(route, types.none, operation, operands)
        elif isinstance(operation.plain[0], types.List):
            lists.check_writable(self, self.cast(operands[0], operation.plain[0]))
        return route is not None

    @hook
    def lower_expr(self, result: Any, expr: Any) -> Any:
        if id(expr) in self._safe_sums:
            return self.builder.add(*(scalars.as_int(self, self._operand(part)) for part in (expr.lhs, expr.rhs)))
        if expr.op in ("binop", "inplace_binop", "unary"):
            operands = [self._operand(v) for v in ([expr.value] if expr.op == "unary" else [expr.lhs, expr.rhs])]
            operation = Operation(expr.fn, tuple(operand.type for operand in operands))
            return self._perform(result, expr, operation, operands, super().lower_expr)
        if expr.op == "static_getitem" and (item := self._item_of_optional(self._operand(expr.value), expr.index)):
            return self.cast(item, result)
        if expr.op == "build_list":
            items, made = [self._operand(item) for item in expr.items], kinds.present(result)
            new = Operand(made, lists.empty(self, made))
            for item in items:
                lists.append(self, made, new.value, self.held(item, made.dtype))
            return self.cast(new, result)
        if expr.op == "getattr" and (member := self._of_container(self._operand(expr.value), expr.attr, result)):
            self.incref(*member[:2])
            return self.cast(member, result)
        if expr.op in ("getiter", "exhaust_iter"):
            given = self._operand(expr.value)
            objections.check_order(kinds.present(given.type))
            if expr.op == "exhaust_iter" and kinds.is_position(kinds.present(given.type)):
                return self.cast(given, result)
            self.as_alike(given)  # for its checks
        return super().lower_expr(result, expr)

    @hook
    def lower_call(self, result: Any, expr: Any) -> Any:
        callee, operands = self.typeof(expr.func.name), [self._operand(argument) for argument in expr.args]
        if sifted := session().current.sifted.get(id(expr)):
            test, item = self.loadvar(sifted[0].name), self.held(operands[0], callee.this.dtype)
            is_kept = test if sifted[1] else self.builder.not_(test)
            lists.append(self, callee.this, self.loadvar(expr.func.name), item, is_kept)
            return self.context.get_dummy_value()
        if expr.vararg:
            packed = self._operand(expr.vararg)
            operands += [
                Operand(kind, self.builder.extract_value(packed.value, i), packed.origin)
                for i, kind in enumerate(packed.type)
            ]
        keywords = {name: self._operand(argument) for name, argument in expr.kws}
        given = {name: operand.type for name, operand in keywords.items()}
        operation = operation_of(callee, [operand.type for operand in operands], given)
        if isinstance(callee, RoutineType):
            self._passed = [operand.origin for operand in operands], {name: o.origin for name, o in keywords.items()}
        if operation is None:
            return super().lower_call(result, expr)
        if isinstance(callee, types.BoundFunction):
            operands.insert(0, Operand(callee.this, self.loadvar(expr.func.name), self._origins[expr.func]))
        return self._perform(result, expr, operation, [*operands, *keywords.values()], super().lower_call)

    def origins_passed(self, callee: RoutineType, signature: Any) -> tuple[Origin, ...]:
        positional, named = self._passed
        rest = [named.get(name, Origin.PYTHON) for name in list(signature.pysig.parameters)[len(positional) :]]
        origins = (*[Origin.PYTHON] * (callee.receiver is not None), *positional, *rest)
        return origins if any(Origin.NUMPY in origin for origin in origins) else ()

    @hook
    def lower_getitem(self, result: Any, expr: Any, container: Any, index: Any, signature: Any) -> Any:
        operands = self._operand(container), self._operand(index)
        operation = Operation(operator.getitem, tuple(operand.type for operand in operands))
        if route := session().typing.route(operation) or read_route(signature.return_type, *operation.plain):
            return self._follow(route, result, operation, operands)
        objections.check(self, operation, operands, signature)
        return super().lower_getitem(result, expr, container, index, signature)

    @hook
    def lower_setitem(self, container: Any, index: Any, value: Any, signature: Any) -> Any:
        if self._store_in_container(operator.setitem, container, index, value):
            return None
        operands = [self._operand(variable) for variable in (container, index, value)]
        operation = Operation(operator.setitem, tuple(operand.type for operand in operands))
        if route := write_route(*operation.plain):
            return self._follow(route, types.none, operation, operands)
        objections.check(self, operation, operands, signature)
        return super().lower_setitem(container, index, value, signature)

    @hook
    def lower_print(self, inst: Any) -> None:
        """Lines come in the order of the lot, as they do in plain Python."""
        session().current.effects.add(Effect("write", ARENA, "output"))
        operands = [self._operand(argument) for argument in inst.args]
        route: Any = through_python(show, types.none, ["starred"] * bool(inst.vararg))
        route.emit(self, *operands, *map(self._operand, filter(None, [inst.vararg])))

    def _operand(self, variable: Any) -> Operand:
        return Operand(self.typeof(variable.name), self.loadvar(variable.name), self._origins[variable])

    def _of_container(self, owner: Operand, name: str, result: Any) -> Operand | None:
        """A method, which is the container itself, or one of a dict's lists."""
        kind = kinds.present(owner.type)
        if kinds.is_container(kind) and isinstance(result, types.BoundFunction):
            return Operand(result, self.cast(owner, kind))
        if not isinstance(kind, kinds.TableType):
            return None
        _refuse_copy(kind.parts[name], result)
        return Operand(kind.parts[name], self.builder.extract_value(owner.value, list(kind.parts).index(name)))

    def _item_of_optional(self, holder: Operand, index: Any) -> Operand | None:
        """`best[0]`, where `best` began as None. Numba can type that, but not lower it."""
        items = holder.type.type if isinstance(holder.type, types.Optional) else None
        if not (isinstance(items, types.BaseTuple) and isinstance(index, int)):
            return None
        item = Operand(items[index], self.builder.extract_value(self.cast(holder, items), index % len(items)))
        self.incref(item.type, item.value)
        return item

    def _perform(
        self, result: Any, expr: Any, operation: Operation, operands: Sequence[Operand], usual: Callable[..., Any]
    ) -> Any:
        if route := session().typing.route(operation):
            return self._follow(route, result, operation, operands)
        objections.check(self, operation, operands, self.fndesc.calltypes[expr])
        return usual(result, expr)

    def _follow(self, route: Route, result: Any, operation: Operation, operands: Sequence[Operand]) -> Any:
        plain = [
            operand._replace(type=kind, value=self._present(operand, kind))
            for operand, kind in zip(operands, operation.plain, strict=True)
        ]
        value = route.emit(self, *plain)
        made = Operand(route.result, self.context.get_dummy_value() if route.result == types.none else value)
        if number_type(route.result):
            scalars.check_exact(self, made, result)
        return self.cast(made, result)

    def _present(self, operand: Operand, kind: Any) -> Any:
        if operand.type is kind:
            return operand.value
        return self.unwrapped(operand.type, operand.value) if as_view(kind) else self.cast(operand, kind)


def _refuse_copy(given: Any, wanted: Any) -> None:
    if kinds.differ_inside(given, wanted):
        raise problem(_SHARED.format(in_words(given), in_words(wanted)))
