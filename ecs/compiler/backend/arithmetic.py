"""Numbers and arrays: the commonest instructions of a rule, typed and lowered in fewer steps than numba takes.

The meaning is numba's own, and whatever is not recognised here is left to it.
"""

import functools
import operator
from typing import Any

from numba import types
from numba.core import cgutils, datamodel, ir, lowering
from numba.cpython.builtins import do_minmax

from .aliasing import mark_memory
from .compat import hook
from .primitives import WORD, array_over

_NUMBERS = (types.int64, types.float64, types.boolean, types.int32, types.uint8, types.uint32)
_COMPARISONS = {min: operator.lt, max: operator.gt}


def fail_if(context: Any, builder: Any, condition: Any, error: type[Exception], message: str) -> None:
    with builder.if_then(condition, likely=False):
        context.call_conv.return_user_exc(builder, error, (message,))


@functools.lru_cache(maxsize=1024)
def counts_references(numba_type: Any) -> bool:
    return datamodel.default_manager[numba_type].contains_nrt_meminfo()


def _either(builder: Any, *arrivals: tuple[Any, Any]) -> Any:
    """The value that comes with the block that was left."""
    value = builder.phi(arrivals[0][0].type)
    for arrival in arrivals:
        value.add_incoming(*arrival)
    return value


def own_signature(context: Any, function: Any, arguments: Any) -> Any:
    """For `min`, `max` and `int` of plain numbers, for which numba would compile a function of its own."""
    key, arguments = getattr(function, "typing_key", None), [types.unliteral(argument) for argument in arguments]
    if not all(argument in _NUMBERS for argument in arguments):
        return None
    if (key is min or key is max) and len(arguments) > 1:
        return context.unify_types(*arguments)(*arguments)
    return types.int64(*arguments) if key is int and len(arguments) == 1 else None


class LowerArithmetic(lowering.Lower):
    @hook
    def incref(self, numba_type: Any, value: Any) -> None:
        if counts_references(numba_type):
            super().incref(numba_type, value)

    @hook
    def decref(self, numba_type: Any, value: Any) -> None:
        if counts_references(numba_type):
            super().decref(numba_type, value)

    @hook
    def alloca_lltype(self, name: str, lltype: Any, datamodel: Any = None) -> Any:
        return cgutils.alloca_once(self.builder, lltype)

    @hook
    def storevar(self, value: Any, name: str, argidx: Any = None) -> None:
        if name in self._singly_assigned_vars or counts_references(declared := self.typeof(name)):
            return super().storevar(value, name, argidx)
        self._alloca_var(name, declared)
        self.builder.store(value, self.getvar(name))

    @hook
    def lower_inst(self, inst: Any) -> None:
        if isinstance(inst, ir.Assign) and not isinstance(inst.value, ir.Arg):
            self.storevar(self.lower_assign(self.typeof(inst.target.name), inst), inst.target.name)
        elif not isinstance(inst, ir.Del) or counts_references(self.typeof(inst.value)):
            super().lower_inst(inst)

    def _as(self, variable: Any, wanted: Any) -> Any:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), wanted)

    @hook
    def lower_binop(self, result: Any, expr: Any, op: Any) -> Any:
        signature = self.fndesc.calltypes[expr]
        if op in (operator.pow, operator.ipow) or not all(argument in _NUMBERS for argument in signature.args):
            return super().lower_binop(result, expr, op)
        values = [self._as(expr.lhs, signature.args[0]), self._as(expr.rhs, signature.args[1])]
        general = self.context.get_function(op, signature)
        is_remainder = op in (operator.mod, operator.imod) and signature.args == (types.float64, types.float64)
        value = self.remainder(general, *values) if is_remainder else general(self.builder, values)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def remainder(self, general: Any, value: Any, period: Any) -> Any:
        """An angle or a place is seldom more than one period out. That needs no call, and gives the same bits."""
        builder, zero = self.builder, value.type(0.0)
        below, beyond = builder.fcmp_ordered("<", value, zero), builder.fcmp_ordered(">=", value, period)
        quick = builder.fadd(value, builder.select(below, period, builder.select(beyond, builder.fneg(period), zero)))
        before = builder.block
        fits = builder.and_(builder.fcmp_ordered(">=", quick, zero), builder.fcmp_ordered("<", quick, period))
        with builder.if_then(builder.not_(fits), likely=False):
            slow = general(builder, [value, period])
            after = builder.block
        return _either(builder, (quick, before), (slow, after))

    @hook
    def _lower_call_normal(self, callee: Any, expr: Any, signature: Any) -> Any:
        if getattr(callee, "typing_key", None) == "array.view" and (view := self._view_as(expr, signature)):
            return view
        if expr.kws or not own_signature(self.context.typing_context, callee, signature.args):
            return super()._lower_call_normal(callee, expr, signature)
        values = self.fold_call_args(callee, signature, expr.args, expr.vararg, expr.kws)
        if callee.typing_key is int:
            return self.context.cast(self.builder, values[0], signature.args[0], types.int64)
        return do_minmax(self.context, self.builder, signature.args, values, _COMPARISONS[callee.typing_key])

    def _view_as(self, expr: Any, signature: Any) -> Any:
        """`floats.view(np.uint32)` and the like, for a contiguous array of one dimension."""
        context, builder, old, new = self.context, self.builder, signature.recvr, signature.return_type
        if (old.ndim, old.layout) != (1, "C"):
            return None
        old_size, size = (WORD(context.get_abi_sizeof(context.get_data_type(array.dtype))) for array in (old, new))
        source = context.make_array(old)(context, builder, self.loadvar(expr.func.name))
        total = builder.mul(source.nitems, old_size)
        ragged = builder.icmp_unsigned("!=", builder.urem(total, size), WORD(0))
        fail_if(context, builder, ragged, ValueError, "new type not compatible with array")
        view = array_over(context, builder, new, source.data, [builder.udiv(total, size)], source.meminfo)
        self.incref(new, view)
        return view

    @hook
    def lower_getitem(self, result: Any, expr: Any, container: Any, index: Any, signature: Any) -> Any:
        if (pointer := self._element_of(container, index)) is None:
            return super().lower_getitem(result, expr, container, index, signature)
        stored = self.typeof(container.name).dtype
        value = pointer if isinstance(stored, types.Record) else mark_memory(self.builder.load(pointer))
        return self.context.cast(self.builder, value, stored, result)

    @hook
    def lower_setitem(self, container: Any, index: Any, value: Any, signature: Any) -> Any:
        is_number = types.unliteral(self.typeof(value.name)) in _NUMBERS
        if not is_number or (pointer := self._element_of(container, index)) is None:
            return super().lower_setitem(container, index, value, signature)
        return mark_memory(self.builder.store(self._as(value, self.typeof(container.name).dtype), pointer))

    def _element_of(self, container: Any, index: Any) -> Any:
        return self.element(*(part for v in (container, index) for part in (self.typeof(v.name), self.loadvar(v.name))))

    def element(self, holder: Any, array: Any, given: Any, values: Any) -> Any:
        """The address of one element of a contiguous array or behind a pointer; None for any other indexing."""
        builder = self.builder
        each = list(given) if isinstance(given, types.BaseTuple) else [given]
        dimensions = holder.ndim if type(holder) is types.Array and holder.layout == "C" else 0
        if (
            len(each) != (1 if isinstance(holder, types.CPointer) else dimensions)
            or not each
            or not isinstance(holder.dtype, types.Integer | types.Float | types.Record)
            or not all(isinstance(part, types.Integer) and part != types.uint64 for part in each)
        ):
            return None
        values = cgutils.unpack_tuple(builder, values) if isinstance(given, types.BaseTuple) else [values]
        indexes = [self.context.cast(builder, *pair, types.int64) for pair in zip(values, each, strict=True)]
        if not dimensions:
            return builder.gep(array, indexes)
        model = self.context.data_model_manager[holder]
        offset: Any = None
        for axis, position in enumerate(indexes):
            length = builder.extract_value(array, [model.get_field_position("shape"), axis])
            position = self.within(position, length)
            offset = position if offset is None else builder.add(builder.mul(offset, length), position)
        return builder.gep(model.get(builder, array, "data"), [offset], inbounds=True)

    def within(self, index: Any, length: Any) -> Any:
        """One comparison passes the usual index. A negative one counts from the end."""
        builder, before = self.builder, self.builder.block
        with builder.if_then(builder.icmp_unsigned(">=", index, length), likely=False):
            from_end = builder.add(index, length)
            outside = builder.icmp_unsigned(">=", from_end, length)
            fail_if(self.context, builder, outside, IndexError, "index is out of bounds")
            wrapped = builder.block
        return _either(builder, (index, before), (from_end, wrapped))
