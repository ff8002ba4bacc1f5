"""Machine code for views: loads and stores at fixed offsets, and direct calls. It notes their effects on the way."""

import inspect
import operator
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, imputils, ir
from numba.np.numpy_support import from_dtype

from ...model.reach import site_of
from ...views.faults import NONE_HAS_NO_FIELDS, NOT_A_NUMBER, TOO_LARGE, Fault
from ...views.parts import ARENA
from ...views.view import Effect, Part, Slot, Vector, assign_elements
from ..explain import in_words
from .aliasing import mark_slot
from .arithmetic import LowerArithmetic, fail_if
from .compat import hook
from .current import Place, session
from .primitives import BYTES, PRIMITIVES, WORD, array_over
from .view_types import (
    OPERATORS,
    CursorType,
    RoutineType,
    ViewType,
    Walkable,
    as_view,
    member_of,
    slot_type,
    vector_type,
)


def effect_on(view: Any, mode: str, what: str) -> Effect | None:
    if view._own and mode != "use":
        return Effect("own", view._owner, what) if mode == "write" else None
    return Effect(mode, view._owner, what)


def call(context: Any, builder: Any, function: Any, argument_types: Any, values: Any, origins: Any = ()) -> Any:
    compilation = session()
    if builder.module not in (compilation.library.verbs, compilation.library.rules):
        # Numba is compiling a function of its own, which cannot call ours.
        raise compilation.problem("this function cannot take entities or dicts. Give it a list of numbers.")
    compiled = compilation.specialise(function, argument_types)
    compilation.current.minds_origins |= compiled.minds_origins
    if origins and compiled.minds_origins:
        compiled = compilation.specialise(function, argument_types, origins)
    compilation.current.effects |= compiled.effects
    result = compiled.signature.return_type
    if isinstance(result, types.Optional):
        return context.call_internal(builder, compiled.descriptor, compiled.signature, values)
    # With no None to tell from a value, any status but 0 is simply passed on.
    callee, convention = context.declare_function(builder.module, compiled.descriptor), context.call_conv
    with builder.goto_entry_block():
        returned = builder.alloca(callee.args[0].type.pointee)
    packed = convention._get_arg_packer(compiled.signature.args).as_arguments(builder, values)
    status = builder.call(callee, [returned, convention._get_excinfo_argument(builder.function), *packed])
    with builder.if_then(builder.icmp_signed("!=", status, status.type(0)), likely=False):
        builder.ret(status)
    return context.get_returned_value(builder, result, builder.load(returned))


def _pair(builder: Any, base: Any, at: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [base, at])


class Lower(LowerArithmetic):
    """Takes over the instructions that involve views and routines, and leaves the rest to numba."""

    @hook
    def pre_lower(self) -> None:
        super().pre_lower()
        session().share_environment(self)
        session().current.instructions = self.function

    @hook
    def emit_environment_object(self) -> None:
        if session().current.is_entry:
            super().emit_environment_object()

    @hook
    def lower_inst(self, inst: Any) -> None:
        blocks = len(self.function.blocks)
        session().current.loc = inst.loc
        self.lower_statement(inst)
        if not isinstance(inst, ir.Return):
            for block in self.function.blocks[blocks:] + [self.builder.block] * isinstance(inst, ir.Terminator):
                if isinstance(block.terminator, llvm.Ret) and not hasattr(block.terminator, "tagged"):
                    self._tag_failure(block.terminator, inst.loc)

    def lower_statement(self, inst: Any) -> None:
        if isinstance(inst, ir.SetAttr) and as_view(self.typeof(inst.target.name)):
            self._set(*self._view(inst.target), inst.attr, self.typeof(inst.value.name), self.loadvar(inst.value.name))
        else:
            super().lower_inst(inst)

    def origins_passed(self, callee: RoutineType, signature: Any) -> Any:
        return ()

    def _tag_failure(self, exit: Any, loc: Any) -> None:
        """Any positive status means an exception. Users' code puts its line in it, and the loop keeps that."""
        current, status = session().current, exit.operands[0]
        exit.tagged = True
        builder = llvm.IRBuilder(exit.parent)
        builder.position_before(exit)
        if current.is_entry:  # without an exception of its own, Python's is set, which numba knows by -1
            exception = builder.load(self.call_conv._get_excinfo_argument(self.function))
            exit.replace_usage(status, builder.select(cgutils.is_null(builder, exception), status.type(-1), status))
        elif current.keeps_site:
            at = builder.extract_value(self.fnargs[0], 1)
            pointer = builder.bitcast(builder.gep(at, [WORD(session().root._site.offset)]), WORD.as_pointer())
            builder.store(builder.sext(status, WORD), pointer)
        elif current.is_users:
            untagged = builder.icmp_signed("==", status, status.type(1))
            code = session().users_function(loc.within[-1]) if isinstance(loc, Place) else None
            site = site_of(code or current.function.__code__, loc.line)
            exit.replace_usage(status, builder.select(untagged, status.type(site), status))

    @hook
    def lower_expr(self, result: Any, expr: Any) -> Any:
        if expr.op == "getattr" and as_view(self.typeof(expr.value.name)):
            owner, view = self._view(expr.value)
            found = session().typing.resolve_getattr(owner, expr.attr)
            return self.context.cast(self.builder, self._get(owner, view, expr.attr, found), found, result)
        if expr.op == "unary" and expr.fn is operator.not_ and as_view(self.typeof(expr.value.name)):
            return self.builder.not_(self._truth(expr.value))
        return super().lower_expr(result, expr)

    def _truth(self, variable: Any) -> Any:
        declared, value = self.typeof(variable.name), self.loadvar(variable.name)
        if isinstance(declared, types.Optional):
            return cgutils.as_bool_bit(self.builder, self.context.make_helper(self.builder, declared, value).valid)
        return call(self.context, self.builder, declared.view.__bool__, [declared], [value])

    @hook
    def _lower_call_normal(self, callee: Any, expr: Any, signature: Any) -> Any:
        builder = self.builder
        if not isinstance(callee, RoutineType):
            if getattr(callee, "typing_key", None) is bool and expr.args and as_view(signature.args[0]):
                return self._truth(expr.args[0])
            return super()._lower_call_normal(callee, expr, signature)
        values = list(self.fold_call_args(callee, signature, expr.args, expr.vararg, expr.kws))
        receiver = [self.loadvar(expr.func.name)] if callee.receiver is not None else []
        if isinstance(callee.target, type):
            if not receiver:
                return _pair(builder, *(builder.inttoptr(value, BYTES) for value in values))
            at = builder.gep(builder.inttoptr(values[0], BYTES), values[1:] or [WORD(0)])
            return _pair(builder, builder.extract_value(receiver[0], 0), at)
        if callee.target in PRIMITIVES:
            return PRIMITIVES[callee.target][1](self.context, builder, *values)
        argument_types = [callee.receiver] * len(receiver) + list(signature.args)
        return call(
            self.context,
            builder,
            callee.target,
            argument_types,
            receiver + values,
            self.origins_passed(callee, signature),
        )

    def _view(self, variable: Any) -> tuple[Any, Any]:
        declared, value = self.typeof(variable.name), self.loadvar(variable.name)
        return (
            (declared.type, self.unwrapped(declared, value))
            if isinstance(declared, types.Optional)
            else (declared, value)
        )

    def unwrapped(self, declared: Any, value: Any) -> Any:
        optional = self.context.make_helper(self.builder, declared, value)
        missing = self.builder.not_(cgutils.as_bool_bit(self.builder, optional.valid))
        fail_if(self.context, self.builder, missing, Fault, NONE_HAS_NO_FIELDS)
        return optional.data

    def _note(self, owner: ViewType, mode: str, what: str) -> None:
        if what and (effect := effect_on(owner.view, "use" if owner.view._owner == ARENA else mode, what)):
            session().current.effects.add(effect)

    def _address(self, view: Any, offset: int, rooted: bool = False) -> Any:
        start = self.builder.extract_value(view, 0 if rooted else 1)
        return self.builder.gep(start, [WORD(offset)]) if offset else start

    def _pointer(self, view: Any, slot: Slot) -> Any:
        stored = self.context.get_data_type(from_dtype(slot.dtype))
        return self.builder.bitcast(self._address(view, slot.offset), stored.as_pointer())

    def _get(self, owner: ViewType, view: Any, name: str, result: Any) -> Any:
        context, builder = self.context, self.builder
        if name in ("_at", "_base"):
            return builder.ptrtoint(self._address(view, 0, name == "_base"), WORD)
        member = member_of(owner, name)
        if isinstance(result, RoutineType):
            return view
        if isinstance(member, Slot):
            self._note(owner, "read", member.what)
            stored = from_dtype(member.dtype)
            loaded = mark_slot(builder.load(self._pointer(view, member)), member)
            value = context.data_model_manager[stored].from_data(builder, loaded)
            return value if member.members else context.cast(builder, value, stored, result)
        if isinstance(member, Vector):
            self._note(owner, "write" if member.writable else "read", member.what)
            shape = [WORD(length) for length in member.shape]
            return array_over(context, builder, result, self._address(view, member.offset), shape)
        if isinstance(member, Part):
            return _pair(builder, builder.extract_value(view, 0), self._address(view, member.offset, member.rooted))
        if isinstance(member, property):
            return call(context, builder, member.fget, [owner], [view])
        return context.get_constant_generic(builder, result, member)

    def _set(self, owner: ViewType, view: Any, name: str, given: Any, value: Any) -> None:
        context, builder, member = self.context, self.builder, member_of(owner, name)
        value, given = context.cast(builder, value, given, types.unliteral(given)), types.unliteral(given)
        if isinstance(member, Slot):
            self._store(owner, view, member, given, value)
        elif isinstance(member, property) and member.fset:
            call(context, builder, member.fset, [owner, given], [view, value])
        elif isinstance(member, Vector):
            array = vector_type(member)
            call(context, builder, assign_elements, [array, given], [self._get(owner, view, name, array), value])
        elif isinstance(member, Part):
            raise session().problem(member.refusal())
        else:
            raise session().problem(f"{owner.view.__name__}.{name} cannot be assigned to.")

    def _store(self, owner: ViewType, view: Any, slot: Slot, given: Any, value: Any) -> None:
        context, builder = self.context, self.builder
        if isinstance(given, types.Optional):
            value = self.unwrapped(given, value) if as_view(given) else context.cast(builder, value, given, given.type)
            given = given.type
        kinds = {types.Boolean: "b", types.Integer: "i", types.Float: "f"}
        is_entity = as_view(given) and given.view._is_entity
        other = "view" if is_entity else in_words(given).split(" ", 1)[-1]
        described = getattr(given, "instance_class", None) or kinds.get(type(given), other)
        if (slot.checked or slot.locked) and (problem := slot.mismatch(described)):
            raise session().problem(problem)
        if is_entity:
            value, given = self._get(given, value, "_id", types.int64), types.int64
        self._note(owner, "write", slot.what)
        stored = from_dtype(slot.dtype)
        if not slot.members:
            wide = context.cast(builder, value, given, slot_type(slot))
            if slot.refuses_nan and described == "f":
                is_nan = builder.fcmp_unordered("uno", wide, wide)
                fail_if(context, builder, is_nan, Fault, NOT_A_NUMBER.format(label=slot.label))
            elif slot.checked and slot.dtype.kind in "iu" and slot.size < 8:
                bounds = np.iinfo(slot.dtype)
                outside = builder.icmp_unsigned(">", builder.sub(wide, WORD(bounds.min)), WORD(bounds.max - bounds.min))
                fail_if(context, builder, outside, Fault, TOO_LARGE.format(label=slot.label, dtype=slot.dtype))
            value = context.cast(builder, wide, slot_type(slot), stored)
        value = context.data_model_manager[stored].as_data(builder, value)
        mark_slot(builder.store(value, self._pointer(view, slot)), slot)


def _lower_operator(function: Any, method: str) -> None:
    @imputils.lower_builtin(function, ViewType, *[types.Any] * {operator.setitem: 2, len: 0, bool: 0}.get(function, 1))
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(context, builder, inspect.getattr_static(signature.args[0].view, method), signature.args, values)


for _function, _method in OPERATORS.items():
    _lower_operator(_function, _method)


@imputils.lower_cast(ViewType, ViewType)
def _own_to_general(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return value


@imputils.lower_constant(RoutineType)
def _constant_routine(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    return context.get_constant_null(numba_type)


@imputils.lower_builtin("getiter", Walkable)
def start_loop(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    cursor, start = context.make_helper(builder, signature.return_type), signature.args[0].steps[0]
    cursor.sequence = values[0]
    first = call(context, builder, start, signature.args, values) if start else WORD(0)
    cursor.position = cgutils.alloca_once_value(builder, first)
    return imputils.impl_ret_borrowed(context, builder, signature.return_type, cursor._getvalue())


@imputils.lower_builtin("iternext", CursorType)
@imputils.iternext_impl(imputils.RefType.NEW)
def _continue_loop(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    sequence = signature.args[0].sequence
    cursor, (_, seek, item) = context.make_helper(builder, signature.args[0], values[0]), sequence.steps
    argument_types = [sequence, types.int64]
    position = call(context, builder, seek, argument_types, [cursor.sequence, builder.load(cursor.position)])
    found = builder.icmp_signed(">=", position, WORD(0))
    result.set_valid(found)
    with builder.if_then(found):
        result.yield_(call(context, builder, item, argument_types, [cursor.sequence, position]))
        builder.store(builder.add(position, WORD(1)), cursor.position)
