"""The result of a query."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from .arena import InArena
from .faults import Fault
from .known import known
from .memory import copy_bytes, words
from .view import Maker, Sequence


class Found(InArena, Sequence):
    """The entities that a query found: a list for this call of the system, but a loop over it leaves out the dead.

    It lies in the arena's scratch, which may move, so `_at` counts words from its start: the length, then addresses.
    A compiled rule that makes it longer or shorter works on a list of them instead, and so does plain Python.
    """

    def __len__(self) -> int:
        return self._words[0]

    @property
    def _words(self) -> Any:
        return words(self._arena._scratch.address + 8 * self._at)

    def _keep(self, start: int, end: int) -> int:
        """Copy it out of a stretch of the scratch that is about to be dropped. Gives where it will then lie."""
        if self._at < start:
            return self._at
        if self._words[0] < 0:  # it has another name, and has been copied already
            return -1 - self._words[0]
        arena, size = self._arena, 1 + len(self)
        address = arena._scratch.reserve(8 * (arena._top + size))
        copy_bytes(address + 8 * arena._top, address + 8 * self._at, 8 * size)
        arena._top += size
        self._words[0] = -1 - (arena._top - size - (end - start))
        return -1 - self._words[0]

    def __bool__(self) -> bool:
        return len(self) > 0

    def __getitem__(self, index: int) -> Any:
        return self._item(self._place(index))

    def __setitem__(self, index: int, entity: Any) -> None:
        self._words[1 + self._place(index)] = entity._at

    def _place(self, index: int) -> int:
        if not -len(self) <= index < len(self):
            self._arena._blame(index, len(self))
            raise Fault("index {0} is out of range: the query found {1}. Check its len() first.")
        return index + len(self) if index < 0 else index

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


class _AsList(list[Any]):
    """A `Found` in plain Python."""

    _item = list.__getitem__

    def __iter__(self) -> Iterator[Any]:
        return (entity for entity in list.__iter__(self) if entity is None or entity._alive)

    def __contains__(self, wanted: Any) -> bool:
        return wanted in iter(self)

    def __getitem__(self, index: Any) -> Any:
        try:
            return list.__getitem__(self, index)
        except IndexError:
            return Found._place(self, index)  # type: ignore[arg-type]


def give_back(arena: Any, start: int) -> int:
    """Free the scratch from the word at which the latest result starts, and give that word's address."""
    arena._top = start
    return arena._scratch.address + 8 * start


@functools.lru_cache(maxsize=256)
def taker(view: Any) -> Callable[[int, int], Any]:
    """For a class of `Found`, what makes its plain form from its arena's address and that which `give_back` gave."""
    made: Any = type(view.__name__, (_AsList, view), {"__setattr__": object.__setattr__})
    entity = view._entity.view

    def take_out(base: int, address: int) -> Any:
        listed = words(address)
        found = made([known[entity, base, at] for at in listed[1 : 1 + listed[0]]])
        found._base = base
        return found

    return take_out


class Listing(Maker):
    """Makes a `Found`. Compiled loops give its scratch back when they can; plain Python takes it out at once."""

    def load(self, kind: Any) -> Any:
        view: Any = self.view
        take_out, base, arena = taker(view), kind._base, kind._arena
        return lambda start: take_out(base, give_back(arena, start))
