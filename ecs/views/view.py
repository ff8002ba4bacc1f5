"""A view is an address in an arena plus a class that says what lies there.

Class attributes that are `Member`s are data, functions are methods, and plain values are compile-time constants.

Plain Python pays for every call. So a slot is read without running any Python, a view keeps its parts, and `View` has
no `__getattr__`, which would slow every method: `reword` improves the message afterwards.
"""

import enum
import functools
import inspect
import math
import numbers
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from ..errors import unknown
from . import memory
from .checked import checked
from .faults import NOT_A_NUMBER, READ_ONLY, TOO_LARGE, WRONG_TYPE, Fault
from .known import known
from .parts import ARENA, PartKey

F = TypeVar("F", bound=Callable[..., Any])
Setter = Callable[[Any, Any], None]
_keep = object.__setattr__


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
        self._name = name
        if not hasattr(self, "offset"):
            alignment = min(self.size, 8)
            self.offset = -(-owner._size // alignment) * alignment
            owner._size = self.offset + self.size

    def assigner(self) -> Setter:
        """What assigns to it in plain Python."""
        raise Fault(self.refusal())

    def refusal(self) -> str:
        return f"{self.label} cannot be replaced. Assign to its fields or elements instead."


class Slot(Member, property):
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
        self._bounds = (np.iinfo(self.dtype).min, np.iinfo(self.dtype).max) if self.dtype.kind in "iu" else None

    def __set_name__(self, owner: Any, name: str) -> None:
        super().__set_name__(owner, name)
        self._field = memory.field(self.dtype, self.offset)
        number = operator.attrgetter(f"_memory.{self._field}")
        member = self.members and functools.cache(self.members)
        property.__init__(self, (lambda view: member(number(view))) if member else number)

    def store(self, view: Any, value: Any) -> None:
        """Without any check."""
        setattr(view._memory, self._field, value.value if self.members else value)

    def assigner(self) -> Setter:
        field = self._field
        if not (self.checked or self.locked):
            return self.store if self.members else lambda view, value: setattr(view._memory, field, value)
        kinds = {bool: "b", int: "i", np.int64: "i", float: "f", np.float64: "f"}
        usual = {cls for cls, kind in kinds.items() if not self.mismatch(kind)}
        low, high = self._bounds or (-math.inf, math.inf)

        def assign(view: Any, value: Any) -> None:
            if type(value) in usual and low <= value <= high:
                setattr(view._memory, field, value)
            else:
                self._check(value)
                self.store(view, value._id if isinstance(value, View) else value)

        return assign

    def _check(self, value: Any) -> None:
        if isinstance(value, enum.Enum):
            given: Any = type(value)
        elif isinstance(value, View):
            given = "view" if value._is_entity else type(value).__name__
        else:
            kinds = ((bool | np.bool_, "b"), (numbers.Integral, "i"), (numbers.Real, "f"))
            given = next((kind for types, kind in kinds if isinstance(value, types)), type(value).__name__)
        if problem := self.mismatch(given):
            raise Fault(problem)
        if self.refuses_nan and value != value:
            raise Fault(NOT_A_NUMBER.format(label=self.label))
        if self._bounds and not self.members and given != "view" and not self._bounds[0] <= value <= self._bounds[1]:
            raise Fault(TOO_LARGE.format(label=self.label, dtype=self.dtype))

    def mismatch(self, given: Any) -> str | None:
        """Why a value cannot be stored here. `given` is an enum class, a dtype kind, or the name of another type.

        An entity is given as "view". `Id` is `int`, so any field of 64-bit ints takes one, and holds its id.
        """
        if self.locked:
            return READ_ONLY.format(label=self.label, fix=self.locked)
        if given == "view" and self.dtype == np.int64 and not self.members:
            return None
        if self.dtype.kind in "iu" and not self.members and isinstance(given, type) and issubclass(given, int):
            return None
        names = {"b": "a bool", "i": "an int", "u": "an int", "f": "a float", "view": "an entity"}
        accepted = {"b": ("b",), "i": ("b", "i"), "u": ("b", "i"), "f": ("b", "i", "f")}[self.dtype.kind]
        if given is self.members if self.members else given in accepted:
            return None
        wanted = f"a {self.members.__name__}" if self.members else names[self.dtype.kind]
        fix = "Use int(), round() or //, or make it a float." if (wanted, given) == ("an int", "f") else "Convert it."
        given = names.get(given, f"a {getattr(given, '__name__', given)}")
        return WRONG_TYPE.format(label=self.label, wanted=wanted, given=given, fix=fix)


class _Kept(Member):
    """What `load` gives depends only on where the view lies, so the view keeps it."""

    def __get__(self, view: Any, owner: Any = None) -> Any:
        if view is None:
            return self
        _keep(view, self._name, loaded := self.load(view))
        return loaded

    def load(self, view: Any) -> Any:
        raise NotImplementedError


class Vector(_Kept):
    """A fixed-length array, handed out as a numpy array."""

    def __init__(self, dtype: Any, shape: tuple[int, ...], offset: int, what: str, writable: bool) -> None:
        super().__init__(offset, what)
        self.dtype, self.shape, self.writable = np.dtype(dtype), shape, writable

    def load(self, view: Any) -> np.ndarray:
        """The array keeps the class alive, which for `World.state` holds the memory. The view would be a cycle."""
        values = checked(memory.array_at(view._at + self.offset, self.shape, self.dtype, owner=type(view)))
        return values if self.writable else memory.read_only(values)

    def assigner(self) -> Setter:
        """`rays *= 2` ends by storing the array it changed, which is harmless."""
        return lambda view, value: assign_elements(self.load(view), value)


def has_nan(values: np.ndarray) -> bool:
    found = False
    for value in values.flat:  # with no early exit, many are tested at once
        found |= value != value
    return found


def as_rule(function: F) -> F:
    """Compile one of the engine's functions with a rule's checks, since it calculates with what a rule gives it."""
    vars(function)["__as_rule__"] = True
    return function


@as_rule
def assign_elements(target: np.ndarray, value: Any) -> None:
    target[...] = value


class Part(_Kept):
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
        part = self.view
        return known[part._general or part, view._base, (view._base if self.rooted else view._at) + self.offset]


class Maker(Part):
    """Called with an address, and perhaps an offset from it, makes a view of that place in the same arena."""

    def __init__(self, view: Any) -> None:
        super().__init__(view, 0)

    def load(self, view: Any) -> Any:
        made, base = self.view._general or self.view, view._base
        return lambda address, offset=0: known[made, base, address + offset]


class Absent(Member):
    """Stands for a member that this view lacks, with the reason why."""

    def __init__(self, reason: str) -> None:
        super().__init__(0)
        self.reason = reason

    def __get__(self, view: Any, owner: Any = None) -> Any:
        if view is None:
            return self
        raise AttributeError(no_member(type(view), self._name))


class _Setters(dict[str, Setter]):
    """What assigns to each attribute of a class of views."""

    def __init__(self, view: "type[View]") -> None:
        self._view = view

    def __missing__(self, name: str) -> Setter:
        if not hasattr(self._view, name):
            raise AttributeError(no_member(self._view, name))
        member = getattr(self._view, name)
        if isinstance(member, Member | property):
            self[name] = member.assigner() if isinstance(member, Member) else member.__set__
        elif name[0] == "_":
            self[name] = lambda view, value: _keep(view, name, value)
        else:
            raise AttributeError(f"{self._view.__name__}.{name} cannot be assigned to.")
        return self[name]


class View:
    """`_base` is the address of the arena's header, and `_at` that of the thing itself."""

    __setters__: ClassVar[_Setters]
    _size = 0
    _is_entity = False
    _owner: ClassVar[PartKey] = ARENA
    """The kind, layer or state that this view's effects are counted against."""
    _own: ClassVar[bool] = False
    """Whether this is part of the entity that a system was called for."""
    _general: ClassVar["type[View] | None"] = None
    """If so, the same view of any entity of the kind."""

    def __init__(self, base: int, at: int) -> None:
        _keep(self, "_base", base)
        _keep(self, "_at", at)
        _keep(self, "_memory", memory.fields_at(at))

    def __init_subclass__(cls) -> None:
        cls.__setters__ = _Setters(cls)

    def __setattr__(self, name: str, value: Any) -> None:
        self.__setters__[name](self, value)

    if TYPE_CHECKING:  # layouts add members when a world is made

        def __getattr__(self, name: str) -> Any: ...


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
    parts = {public: part.view for public in names if type(part := getattr(view, public)) is Part}
    fields = [f"{public}.{field}" for public, part in parts.items() for field in _public(part)]
    return f"{view.__name__}: {unknown('field or verb', name, names, fields)}"


def reword(error: AttributeError) -> None:
    """If a view lacks the attribute, let the error say what was meant."""
    if isinstance(error.obj, View) and error.name and not hasattr(type(error.obj), error.name):
        error.args = (no_member(type(error.obj), error.name),)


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

    def of_one(first: Any) -> Any:
        return chosen(first) if isinstance(first, cls) else other(first)

    def of_two(first: Any, second: Any) -> Any:
        return chosen(first, second) if isinstance(first, cls) else other(first, second)

    def of_more(first: Any, *rest: Any) -> Any:
        return (chosen if isinstance(first, cls) else other)(first, *rest)

    choose: Any = {1: of_one, 2: of_two}.get(chosen.__code__.co_argcount, of_more)  # a `*` would double the cost
    vars(choose).update(__by_type__=(chosen, other, cls), __signature__=inspect.signature(chosen))
    return choose


def _pair(place: Any) -> tuple[Any, Any]:
    x, y = place
    return x, y


locate = by_type(lambda place: place._locate(), _pair)
"""The x and y of a place: a Position, an entity or a pair."""
