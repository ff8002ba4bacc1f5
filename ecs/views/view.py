"""A view is an address in an arena plus a class that says what lies there.

Class attributes that are `Member`s are data, functions are methods, and plain values are compile-time constants.
"""

import enum
import inspect
import numbers
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from ..errors import unknown
from . import memory
from .checked import checked
from .faults import NOT_A_NUMBER, READ_ONLY, TOO_LARGE, WRONG_TYPE, Fault
from .parts import ARENA, PartKey

F = TypeVar("F", bound=Callable[..., Any])


class Effect(NamedTuple):
    """One thing that compiled code does. The schedule derives order, fusion and threading from these."""

    mode: str  # "read" or "write" what others can see too, write one's "own" entity, or "use" a service
    owner: PartKey
    what: str


class Member:
    """Data of a view. Without an `offset` it is placed after the class's other members."""

    size = 0
    offset: int

    def __init__(self, offset: int | None = None, what: str = "") -> None:
        self.what = what  # what touching it counts as, for effects
        if offset is not None:
            self.offset = offset

    def __set_name__(self, owner: Any, name: str) -> None:
        self.home, self.label, self.is_public = owner.__name__, f"{owner.__name__}.{name}", name[0] != "_"
        if not hasattr(self, "offset"):
            alignment = min(self.size, 8)
            self.offset = -(-owner._size // alignment) * alignment
            owner._size = self.offset + self.size

    def __get__(self, view: Any, owner: Any = None) -> Any:
        return self if view is None else self.load(view)

    def __set__(self, view: Any, value: Any) -> None:
        raise Fault(self.refusal())

    def load(self, view: Any) -> Any:
        raise NotImplementedError

    def refusal(self) -> str:
        return f"{self.label} cannot be replaced. Assign to its fields or elements instead."


class Slot(Member):
    """One number. A `checked` slot refuses NaN and overflow; one with a `locked` reason refuses every write.

    For the optimiser: a `fixed` slot never changes while compiled code runs, and only an `exposed` one may also be
    reached through an array or a raw pointer.
    """

    def __init__(
        self,
        dtype: Any = np.int64,
        offset: int | None = None,
        *,
        what: str = "",
        members: type[enum.Enum] | None = None,
        checked: bool = False,
        locked: str = "",
        fixed: bool = False,
        exposed: bool = False,
    ) -> None:
        super().__init__(offset, what)
        self.dtype = np.dtype(dtype)
        self.size = self.dtype.itemsize
        self.members, self.checked, self.locked = members, checked, locked
        self.fixed, self.exposed, self.refuses_nan = fixed, exposed, checked
        self._at = np.ctypeslib.as_ctypes_type(self.dtype).from_address
        self._bounds = (np.iinfo(self.dtype).min, np.iinfo(self.dtype).max) if self.dtype.kind in "iu" else None

    def load(self, view: Any) -> Any:
        value = self._at(view._at + self.offset).value
        return self.members(value) if self.members else value

    def __set__(self, view: Any, value: Any) -> None:
        if self.checked or self.locked:
            self._check(value)
        self.store(view, value)

    def store(self, view: Any, value: Any) -> None:
        self._at(view._at + self.offset).value = value.value if self.members else value

    def _check(self, value: Any) -> None:
        if isinstance(value, enum.Enum):
            given: Any = type(value)
        else:
            kinds = ((bool | np.bool_, "b"), (numbers.Integral, "i"), (numbers.Real, "f"))
            given = next((kind for types, kind in kinds if isinstance(value, types)), type(value).__name__)
        if problem := self.mismatch(given):
            raise Fault(problem)
        if self.refuses_nan and value != value:
            raise Fault(NOT_A_NUMBER.format(label=self.label))
        if self._bounds and not self.members and not self._bounds[0] <= value <= self._bounds[1]:
            raise Fault(TOO_LARGE.format(label=self.label, dtype=self.dtype))

    def mismatch(self, given: Any) -> str | None:
        """Why a value cannot be stored here. `given` is an enum class, a dtype kind, or the name of another type."""
        if self.locked:
            return READ_ONLY.format(label=self.label, fix=self.locked)
        if self.dtype.kind in "iu" and not self.members and isinstance(given, type) and issubclass(given, int):
            return None
        names = {"b": "a bool", "i": "an int", "u": "an int", "f": "a float"}
        accepted = {"b": ("b",), "i": ("b", "i"), "u": ("b", "i"), "f": ("b", "i", "f")}[self.dtype.kind]
        if given is self.members if self.members else given in accepted:
            return None
        wanted = f"a {self.members.__name__}" if self.members else names[self.dtype.kind]
        fix = "Use int(), round() or //, or make it a float." if (wanted, given) == ("an int", "f") else "Convert it."
        given = names.get(given, f"a {getattr(given, '__name__', given)}")
        return WRONG_TYPE.format(label=self.label, wanted=wanted, given=given, fix=fix)


class Vector(Member):
    """A fixed-length array, handed out as a numpy array."""

    def __init__(self, dtype: Any, shape: tuple[int, ...], offset: int, what: str, writable: bool) -> None:
        super().__init__(offset, what)
        self.dtype, self.shape, self.writable = np.dtype(dtype), shape, writable

    def load(self, view: Any) -> np.ndarray:
        values = checked(memory.array_at(view._at + self.offset, self.shape, self.dtype, owner=view))
        return values if self.writable else memory.read_only(values)

    def __set__(self, view: Any, value: Any) -> None:
        """`rays *= 2` ends by storing the array it changed, which is harmless."""
        assign_elements(self.load(view), value)


def has_nan(values: np.ndarray) -> bool:
    for value in values.flat:  # noqa: SIM110 (a generator cannot be compiled)
        if value != value:
            return True
    return False


def as_rule(function: F) -> F:
    """Compile one of the engine's functions with a rule's checks, since it calculates with what a rule gives it."""
    vars(function)["__as_rule__"] = True
    return function


@as_rule
def assign_elements(target: np.ndarray, value: Any) -> None:
    target[...] = value


class Part(Member):
    """Another view, placed relative to this one; or, if `rooted`, relative to the arena.

    `view` may be a function that gives the class, for classes that refer to each other.
    """

    def __init__(self, view: Any, offset: int | None = None, *, rooted: bool = False) -> None:
        super().__init__(offset)
        self._view, self.rooted = view, rooted
        self.size = size_of(view) if offset is None else 0

    @property
    def view(self) -> "type[View]":
        return self._view if isinstance(self._view, type) else self._view()

    def load(self, view: Any) -> Any:
        make = _unique if self.is_public else _made
        return make(self.view, view._base, (view._base if self.rooted else view._at) + self.offset)


_in_use: "WeakValueDictionary[Any, View]" = WeakValueDictionary()


def _made(view: "type[View]", base: int, at: int) -> "View":
    return view(base, at)


def _unique(view: "type[View]", base: int, at: int) -> "View":
    """What a rule can see is one object for as long as anything holds it, so that `is` works in plain Python."""
    key = view._general or view, base, at
    if (found := _in_use.get(key)) is None:
        found = _in_use[key] = key[0](base, at)
    return found


class Maker(Part):
    """Called with an address, and perhaps an offset from it, makes a view of that place in the same arena."""

    def __init__(self, view: Any) -> None:
        super().__init__(view, 0)

    def load(self, view: Any) -> Any:
        make = _unique if self.view._is_entity else _made
        return lambda address, offset=0: make(self.view, view._base, address + offset)


class Absent(Member):
    """Stands for a member that this view lacks, with the reason why."""

    def __init__(self, reason: str) -> None:
        super().__init__(0)
        self.reason = reason

    def load(self, view: Any) -> Any:
        raise AttributeError


class View:
    """`_base` is the address of the arena's header, and `_at` that of the thing itself."""

    __slots__ = ("__weakref__", "_at", "_base")
    _size = 0
    _is_entity = False
    _owner: ClassVar[PartKey] = ARENA
    """The kind, layer or state that this view's effects are counted against."""
    _own: ClassVar[bool] = False
    """Whether this is part of the entity that a system was called for."""
    _general: ClassVar["type[View] | None"] = None
    """If so, the same view of any entity of the kind."""

    def __init__(self, base: int, at: int) -> None:
        object.__setattr__(self, "_base", base)
        object.__setattr__(self, "_at", at)

    if TYPE_CHECKING:  # layouts add members when a world is made

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...

    else:

        def __getattr__(self, name):
            raise AttributeError(no_member(type(self), name))

        def __setattr__(self, name, value):
            if not hasattr(type(self), name):
                raise AttributeError(no_member(type(self), name))
            object.__setattr__(self, name, value)


class Sequence(View):
    """A view that can be looped over: `_seek(i)` gives the next live position from i on, or -1."""

    def __iter__(self) -> Iterator[Any]:
        position = self._seek(0)
        while position >= 0:
            yield self._item(position)
            position = self._seek(position + 1)


def size_of(view: type[View]) -> int:
    """The bytes that a view's members take, in whole words."""
    return -(-view._size // 8) * 8


def no_member(view: type[View], name: str) -> str:
    if isinstance(member := getattr(view, name, None), Absent):
        return f"{view.__name__}.{name} cannot be used here: {member.reason}"
    names = _public(view)
    parts = {known: part.view for known in names if type(part := getattr(view, known)) is Part}
    fields = [f"{known}.{field}" for known, part in parts.items() for field in _public(part)]
    return f"{view.__name__}: {unknown('field or verb', name, names, fields)}"


def _public(view: type[View]) -> list[str]:
    return [name for name in dir(view) if name[0] != "_" and not isinstance(getattr(view, name), Absent)]


def effect(mode: str, *whats: str) -> Callable[[F], F]:
    """State what a method does beyond the checked slots that it touches."""

    def mark(method: Any) -> Any:
        method.__effects__ = (*getattr(method, "__effects__", ()), *((mode, what) for what in whats))
        return method

    return mark


def out_of_line(function: F) -> F:
    """Keep a long function out of the compiled loop's body."""
    vars(function)["__attributes__"] = ("noinline",)
    return function


def rare(function: F) -> F:
    """The same for one that is seldom called: it is compiled small, and its callers are laid out for the other path."""
    vars(function)["__attributes__"] = ("noinline", "cold", "minsize", "optsize")
    return function


def for_all_kinds(method: F) -> F:
    """Compile a kind's method once, for its `_common` class, which knows rows only by their header and position."""
    vars(method)["__common__"] = True
    return method


def by_type(chosen: Callable[..., Any], other: Callable[..., Any], cls: type = View) -> Callable[..., Any]:
    """One function or the other, by whether the first argument is a `View`, or an `int`. The compiler chooses once."""

    def choose(first: Any, *rest: Any) -> Any:
        return (chosen if isinstance(first, cls) else other)(first, *rest)

    vars(choose).update(__by_type__=(chosen, other, cls), __signature__=inspect.signature(chosen))
    return choose


def _pair(place: Any) -> tuple[Any, Any]:
    x, y = place
    return x, y


locate = by_type(lambda place: place._locate(), _pair)
"""The x and y of a place: a Position, an entity or a pair."""
