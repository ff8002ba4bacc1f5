"""The engine's own functions as compiled for one layout, kept on disk so that an edited system compiles sooner.

They are most of a program, and call nothing of a user's, so the engine's source and the layout determine them.
"""

import inspect
import io
import pickle
import types as python_types
from collections.abc import Sequence
from typing import Any

from numba import types

from ...views.view import Part, View
from . import cache
from .view_types import ViewType, view_type


class VerbCache:
    """`entries` has each function's signature, symbol and effects, and `bitcode` their definitions."""

    def __init__(self, name: str, root: type[View]) -> None:
        self._name, self._numbers = name, _numbered(root, {})
        self.entries: dict[Any, tuple[Any, Any, Any]] = {}
        self.bitcode = b""
        if contents := cache.read(name):
            reader = _Reader(io.BytesIO(contents))
            reader.views = list(self._numbers)
            self.entries, self.bitcode = reader.load()
        self._stored = len(self.entries)

    def key(self, function: Any, arguments: Sequence[Any]) -> Any:
        """What stands for an engine function in any process; or None if a type, such as an enum, is a user's own."""
        code = function.__code__
        place = function.__globals__["__name__"], code.co_firstlineno, code.co_code, code.co_names
        return (place, *arguments) if all(map(self._is_portable, arguments)) else None

    def add(self, key: Any, signature: Any, descriptor: Any, effects: Any) -> None:
        declared = ("mangled_name", "restype", "argtypes", "args", "noalias", "inline")  # all that a caller needs
        symbol = python_types.SimpleNamespace(**{name: getattr(descriptor, name) for name in declared})
        self.entries[key] = signature, symbol, effects

    def store(self, module: Any) -> None:
        """Keep an LLVM module that defines all the entries, if any of them is new."""
        if len(self.entries) > self._stored:
            writer = _Writer(contents := io.BytesIO())
            writer.numbers = self._numbers
            writer.dump((self.entries, module.as_bitcode()))
            cache.write(self._name, contents.getvalue())

    def _is_portable(self, found: Any) -> bool:
        if isinstance(found, ViewType):
            return found.view in self._numbers
        if isinstance(found, types.BaseAnonymousTuple):
            return all(map(self._is_portable, found))
        if type(found) in (types.Optional, types.Array, types.CPointer):
            return self._is_portable(found.type if isinstance(found, types.Optional) else found.dtype)
        return isinstance(found, types.Number | types.Boolean | types.NoneType)


class _Writer(pickle.Pickler):
    numbers: dict[type[View], int]

    def persistent_id(self, thing: Any) -> int | None:
        return self.numbers[thing.view] if isinstance(thing, ViewType) else None


class _Reader(pickle.Unpickler):
    views: list[type[View]]

    def persistent_load(self, number: int) -> ViewType:
        return view_type(self.views[number])


def _numbered(view: type[View], numbers: dict[type[View], int]) -> dict[type[View], int]:
    """Every class of view that a layout leads to, in an order that the layout alone decides."""
    if view not in numbers:
        numbers[view] = len(numbers)
        for name, member in inspect.getmembers_static(view):
            if isinstance(member, Part) or name == "_common":
                _numbered(member.view if isinstance(member, Part) else member, numbers)
    return numbers
