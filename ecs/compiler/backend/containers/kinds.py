"""The types of containers, and what they have in common."""

import functools
import itertools
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core import imputils
from numba.core.datamodel import models
from numba.core.typing import templates
from numba.extending import register_model

from ....views.entity import PositionView
from ....views.found import Found
from ...standins import sequences, tables
from ..lowering import start_loop
from ..view_types import SequenceType, ViewType, Walkable, view_type

DICTS = ("dict", "defaultdict", "Counter")
_numbers = itertools.count()


class _OwnList(Walkable, types.List):
    """It is laid out as any list."""

    flavour: str

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.item_type, self.name = self.dtype, f"{self.flavour}({self.dtype})"

    def __unliteral__(self) -> Any:
        return self

    def copy(self, dtype: Any = None, reflected: Any = None) -> Any:
        return type(self)(dtype or self.dtype)


class FoundList(_OwnList):
    """A query's result that grows or shrinks, or shares a name with a list."""

    flavour, steps = "list", (None, sequences.seek_living, sequences.item_at)


class Deque(_OwnList):
    flavour, steps = "deque", (sequences.start_in_deque, sequences.seek_in_deque, sequences.item_in_deque)


class TableType(Walkable):
    """A dict or a set; or with the flavour "keys", "values" or "items", a view of a dict.

    A global dict whose keys are names also has `fields`: each name with the exact type of its value.
    """

    mutable = True

    def __init__(self, flavour: str, keys: Any = types.undefined, values: Any = None, fields: Any = ()) -> None:
        self.flavour, self.keys, self.fields = flavour, keys, fields
        self.values = values or (types.boolean if flavour == "set" else types.undefined)
        super().__init__(f"{flavour}({keys}, {self.values}{''.join(f', {kind}' for _, kind in fields)})")

    @property
    def key(self) -> Any:
        return self.flavour, self.keys, self.values, self.fields

    @property
    def item_type(self) -> Any:
        return {"values": self.values, "items": types.Tuple((self.keys, self.values))}.get(self.flavour, self.keys)

    @property
    def steps(self) -> Any:  # type: ignore[override]
        item = {"values": tables.value_at, "items": tables.item_at}.get(self.flavour, tables.key_at)
        return tables.start, tables.seek, item

    @property
    def parts(self) -> dict[str, Any]:
        lists = {"_keys": self.keys, "_values": self.values, "_slots": types.int64}
        return {name: types.List(item) for name, item in lists.items()}

    def is_precise(self) -> bool:
        return self.keys.is_precise() and self.values.is_precise()


@register_model(TableType)
class _TableModel(models.StructModel):
    def __init__(self, manager: Any, table: TableType) -> None:
        fields = [(f"field{place}", kind) for place, (_, kind) in enumerate(table.fields)]
        super().__init__(manager, table, [*((name[1:], kind) for name, kind in table.parts.items()), *fields])


register_model(FoundList)(models.ListModel)
register_model(Deque)(models.ListModel)
imputils.lower_builtin("getiter", _OwnList)(start_loop)


class Maker(types.Callable):
    """Calling it gives an empty container or, with `contents`, a global one. Inference may widen its type."""

    def __init__(self, made: Any, contents: Any = None) -> None:
        self.made, self.contents = made, contents
        super().__init__(f"maker{next(_numbers)}")

    @property
    def value(self) -> Any:
        """What has this type, for numba's IR."""
        return SimpleNamespace(_numba_type_=self)

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return self.made()

    def get_call_signatures(self) -> Any:
        return (), True

    def get_impl_key(self, signature: Any) -> Any:
        return self


register_model(Maker)(models.OpaqueModel)


@imputils.lower_constant(Maker)
def _constant_maker(context: Any, builder: Any, maker: Maker, value: Any) -> Any:
    return context.get_dummy_value()


@functools.cache
def _template(name: str) -> type:
    return type("Method", (templates.AbstractTemplate,), {"key": f"container.{name}", "generic": lambda *_: None})


def method_type(owner: Any, name: str) -> Any:
    """Calls of it are typed by their routes."""
    return types.BoundFunction(_template(name), owner)


def present(kind: Any) -> Any:
    return kind.type if isinstance(kind, types.Optional) else kind


def is_found(kind: Any) -> bool:
    return isinstance(kind, SequenceType) and issubclass(kind.view, Found)


def is_position(kind: Any) -> bool:
    return isinstance(kind, ViewType) and issubclass(kind.view, PositionView)


def is_listlike(kind: Any) -> bool:
    return isinstance(kind, types.List) or is_found(kind)


def is_container(kind: Any) -> bool:
    return isinstance(kind, TableType) or is_listlike(kind)


def has_flavour(kind: Any, *flavours: str) -> bool:
    return isinstance(kind, TableType) and kind.flavour in flavours


def contents(container: Any) -> Any:
    """The type of what indexing it gives."""
    return container.values if isinstance(container, TableType) else container.iterator_type.yield_type


def storable(kind: Any) -> Any:
    """As a container holds it: a system's own entity is then like any other."""
    kind = types.unliteral(kind)
    if isinstance(kind, ViewType):
        return view_type(kind.view._general or kind.view)
    if isinstance(kind, types.Optional):
        return types.Optional(storable(kind.type))
    return types.Tuple([storable(part) for part in kind]) if isinstance(kind, types.BaseAnonymousTuple) else kind


def within(kind: Any) -> Iterator[Any]:
    """The types of all that a value can lead to, its own first."""
    yield kind
    if isinstance(kind, TableType):
        parts = [*kind.parts.values(), *(field for _, field in kind.fields)]
    elif isinstance(kind, types.BaseTuple):
        parts = list(kind)
    else:
        names = ("type", "dtype", "this", "sequence", "container", "source_type", "first_type")
        parts = [*(getattr(kind, name, None) for name in names), *getattr(kind, "source_types", ())]
    for part in dict.fromkeys(parts):
        if isinstance(part, types.Type):
            yield from within(part)


def unify(context: Any, first: Any, second: Any) -> Any:
    """The type that can hold either of two containers, or None."""
    if is_listlike(first) and is_listlike(second):
        classes = {FoundList if is_found(kind) else type(kind) for kind in (first, second)}
        item = context.unify_pairs(contents(first), contents(second))
        if item is None or (Deque in classes and len(classes) > 1):
            return None
        return (FoundList if FoundList in classes else classes.pop())(item)
    if not (isinstance(first, TableType) and has_flavour(second, first.flavour)):
        return None
    keys, values = context.unify_pairs(first.keys, second.keys), context.unify_pairs(first.values, second.values)
    ours, theirs = dict(first.fields), dict(second.fields)
    shared = [(name, context.unify_pairs(ours[name], theirs[name])) for name in sorted(ours.keys() & theirs.keys())]
    return keys and values and TableType(first.flavour, keys, values, tuple(pair for pair in shared if pair[1]))


def differ_inside(given: Any, wanted: Any) -> bool:
    """Whether one would have to be copied, to serve as the other."""
    given, wanted = present(given), present(wanted)
    if isinstance(given, types.BaseTuple) and isinstance(wanted, types.BaseTuple):
        return any(differ_inside(*pair) for pair in zip(given, wanted, strict=False))
    if isinstance(given, types.List) and isinstance(wanted, types.List):
        return given.dtype != wanted.dtype
    return is_container(given) and is_container(wanted) and given != wanted


def as_tuple(context: Any, kind: Any) -> Any:
    """The tuple of one type that a position, or a tuple of mixed types, is looped over and indexed as; or None."""
    if is_position(kind):
        return types.UniTuple(context.resolve_getattr(kind, "x"), 2)
    if not isinstance(kind, types.BaseTuple) or not len(kind) or isinstance(kind, types.UniTuple):
        return None
    item = context.unify_types(*map(storable, kind))
    return None if item is None or any(differ_inside(part, item) for part in kind) else types.UniTuple(item, len(kind))
