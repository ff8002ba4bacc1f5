"""The result of a query."""

from typing import Any

import numpy as np

from .arena import InArena
from .faults import Fault
from .memory import array_at, copy_bytes, is_compiled, words
from .view import Maker, Sequence


class Found(InArena, Sequence):
    """The entities that a query found. Loop over them, count them, or index them, within this call of the system.

    It lies in the arena's scratch, which may move, so `_at` counts words from its start: the length, then addresses.
    In plain Python it has a copy of those words, and `_at` counts from address 0.
    """

    _copy: Any = None

    def __len__(self) -> int:
        return self._words[0]

    @property
    def _words(self) -> Any:
        return words(self._arena._scratch.address * is_compiled() + 8 * self._at)

    def _keep(self, start: int, end: int) -> int:
        """Copy it out of a stretch of the scratch that is about to be dropped. Gives where it will then lie."""
        if self._at < start:
            return self._at
        arena, size = self._arena, 1 + len(self)
        address = arena._scratch.reserve(8 * (arena._top + size))
        copy_bytes(address + 8 * arena._top, address + 8 * self._at, 8 * size)
        arena._top += size
        return arena._top - size - (end - start)

    def __bool__(self) -> bool:
        return len(self) > 0

    def __getitem__(self, index: int) -> Any:
        if not -len(self) <= index < len(self):
            self._arena._blame(index, len(self))
            raise Fault("index {0} is out of range: the query found {1}. Check its len() first.")
        return self._item(index + len(self) if index < 0 else index)

    def _choose(self, rng: Any) -> Any:
        return self._item(rng.integer(len(self)))

    def _item(self, index: int) -> Any:
        return self._entity(self._words[1 + index])

    def _seek(self, index: int) -> int:
        while index < len(self):
            if self._item(index)._alive:
                return index
            index += 1
        return -1


class Listing(Maker):
    """Makes a `Found`. Compiled loops give its scratch back when they can; plain Python takes it out at once."""

    def load(self, kind: Any) -> Any:
        def take_out(start: int) -> Any:
            arena = kind._arena
            copy = array_at(arena._scratch.address + 8 * start, (arena._top - start,), np.int64).copy()
            found, arena._top = self.view(kind._base, copy.ctypes.data // 8), start
            found._copy = copy
            return found

        return take_out
