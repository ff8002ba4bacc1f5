"""Views and plain functions as numba types. A view is two pointers, so passing one costs nothing."""

import inspect
import itertools
import operator
from typing import Any

from numba import typeof, types
from numba.core import errors
from numba.core.datamodel import models
from numba.core.typeconv import Conversion
from numba.core.typing import templates
from numba.extending import register_model
from numba.np.numpy_support import from_dtype

from ...model.reach import in_engine
from ...views.view import Absent, Maker, Part, Sequence, Slot, Vector, View, no_member
from ..explain import WAYS_OUT
from .current import session
from .primitives import PRIMITIVES

OPERATORS = {
    operator.getitem: "__getitem__",
    operator.setitem: "__setitem__",
    operator.eq: "__eq__",
    operator.ne: "__ne__",
    len: "__len__",
    bool: "__bool__",
}
_numbers = itertools.count()


class ViewType(types.Type):
    def __init__(self, view: type[View]) -> None:
        self.view = view
        super().__init__(f"{view.__name__}_view{next(_numbers)}")

    @property
    def key(self) -> Any:
        return self.view

    def can_convert_to(self, context: Any, other: Any) -> Any:
        """One name may hold now a system's own entity and now another of its kind."""
        return Conversion.safe if isinstance(other, ViewType) and other.view is self.view._general else None


class Walkable(types.IterableType):
    """A loop over it calls the three plain functions in `steps`.

    `start(it)` gives the first position, or is None for 0. `seek(it, position)` gives the next position from there
    on that holds an item, or -1. `item(it, position)` gives the item.
    """

    item_type: Any
    steps: tuple[Any, Any, Any]

    @property
    def iterator_type(self) -> "CursorType":
        return CursorType(self)


class SequenceType(ViewType, Walkable):
    @property
    def item_type(self) -> Any:
        return view_type(self.view._entity.view)  # type: ignore[attr-defined]

    @property
    def steps(self) -> Any:  # type: ignore[override]
        return None, self.view._seek, self.view._item  # type: ignore[attr-defined]


class CursorType(types.SimpleIteratorType):
    """A loop over a `Walkable`."""

    def __init__(self, sequence: Walkable) -> None:
        self.sequence = sequence
        super().__init__(f"cursor({sequence})", sequence.item_type)

    @property
    def key(self) -> Any:
        return self.sequence


def view_type(view: type[View]) -> ViewType:
    return (SequenceType if issubclass(view, Sequence) else ViewType)(view)


def as_view(numba_type: Any) -> ViewType | None:
    """The view type behind one that may also be None."""
    numba_type = numba_type.type if isinstance(numba_type, types.Optional) else numba_type
    return numba_type if isinstance(numba_type, ViewType) else None


class Callee:
    """Marks a plain function or a view class in numba's IR as ours to compile."""

    def __init__(self, target: Any) -> None:
        self._numba_type_ = RoutineType(target, None)


class RoutineType(types.Callable):
    """Something to call: a plain function, a primitive or a view class, perhaps bound to a view."""

    def __init__(self, target: Any, receiver: ViewType | None) -> None:
        self.target, self.receiver = target, receiver
        super().__init__(f"{target.__name__}()")

    @property
    def key(self) -> Any:
        return self.target, self.receiver

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        if isinstance(self.target, type):
            return view_type(self.target)(*[types.int64] * len(args))
        if self.target in PRIMITIVES:
            return PRIMITIVES[self.target][0]
        parameters = list(inspect.signature(self.target).parameters.values())
        if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD, p.KEYWORD_ONLY) for p in parameters):
            raise session().problem(f"`{self.target.__name__}` cannot be compiled: its def has a `*`. {WAYS_OUT}")
        signature = inspect.Signature(parameters[self.receiver is not None :])
        try:
            given = signature.bind(*args, **dict(kws)).arguments
        except TypeError as error:
            listed = ", ".join(signature.parameters)
            raise session().problem(f"{self.target.__name__}({listed}) was called wrongly: {error}.") from None
        folded = [given[name] if name in given else typeof(p.default) for name, p in signature.parameters.items()]
        folded = [widened(argument, narrow_ints=in_engine(self.target)) for argument in folded]
        if in_engine(self.target):
            folded = [_as_annotated(*pair) for pair in zip(signature.parameters.values(), folded, strict=True)]
        compiled = session().specialise(self.target, [self.receiver] * (self.receiver is not None) + folded)
        return compiled.signature.return_type(*folded).replace(pysig=signature)

    def get_call_signatures(self) -> Any:
        return (), True

    def get_impl_key(self, signature: Any) -> Any:
        return self


def _as_annotated(parameter: inspect.Parameter, given: Any) -> Any:
    if parameter.annotation is int and given == types.float64:
        raise session().problem(f"`{parameter.name}` must be an int, and is a float. Use int() or round().")
    return types.int64 if parameter.annotation in (int, float) and isinstance(given, types.IntEnumMember) else given


def widened(numba_type: Any, narrow_ints: bool = True) -> Any:
    """Literals and narrow numbers in 64 bits, so that a function is compiled once for all of them."""
    numba_type = types.unliteral(numba_type)
    if type(numba_type) in (types.Tuple, types.UniTuple):
        return types.Tuple([widened(item, narrow_ints) for item in numba_type])
    if isinstance(numba_type, types.Integer) and numba_type.bitwidth < 64 and narrow_ints:
        return types.int64
    return types.float64 if numba_type == types.float32 else numba_type


@register_model(ViewType)
@register_model(SequenceType)
@register_model(RoutineType)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, [("base", types.voidptr), ("at", types.voidptr)])


@register_model(CursorType)
class _CursorModel(models.StructModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        fields = [("sequence", numba_type.sequence), ("position", types.EphemeralPointer(types.int64))]
        super().__init__(manager, numba_type, fields)


def slot_type(slot: Slot) -> Any:
    """What a slot's value is once loaded: as wide as Python's own numbers."""
    if slot.members:
        return typeof(next(iter(slot.members)))
    return {"b": types.boolean, "f": types.float64}.get(slot.dtype.kind, types.int64)


def vector_type(vector: Vector) -> Any:
    return types.Array(from_dtype(vector.dtype), len(vector.shape), "C", readonly=not vector.writable)


def member_of(owner: ViewType, name: str) -> Any:
    member = inspect.getattr_static(owner.view, name, None)
    if member is None or isinstance(member, Absent):
        raise session().problem(no_member(owner.view, name))
    return member


@templates.infer_getattr
class _Members(templates.AttributeTemplate):
    key = ViewType

    def generic_resolve(self, owner: ViewType, name: str) -> Any:
        if name in ("_at", "_base"):
            return types.int64
        member = member_of(owner, name)
        if isinstance(member, Slot):
            return slot_type(member)
        if isinstance(member, Vector):
            return vector_type(member)
        if isinstance(member, Part):
            return RoutineType(member.view, owner) if isinstance(member, Maker) else view_type(member.view)
        if isinstance(member, property):
            return session().specialise(member.fget, [owner]).signature.return_type
        return RoutineType(member, owner) if inspect.isfunction(member) else typeof(member)


def _type_operator(function: Any, method: str) -> None:
    class Operator(templates.AbstractTemplate):
        def generic(self, args: Any, kws: Any) -> Any:
            owner = as_view(args[0]) if args else None
            if owner is None:
                return None
            if method == "__bool__" and isinstance(args[0], types.Optional):
                return types.boolean(args[0])
            implementation = getattr(owner.view, method, None)
            if not inspect.isfunction(implementation):
                raise errors.TypingError(f"{owner.view.__name__} does not support {method}")
            return session().specialise(implementation, [owner, *map(widened, args[1:])]).signature

    templates.infer_global(function)(Operator)


for _function, _method in {**OPERATORS, operator.not_: "__bool__"}.items():
    _type_operator(_function, _method)
