"""A query's result as plain Python holds it: its words are in a list, and no longer in the scratch."""

from collections.abc import Callable, Iterator
from typing import Any

from .known import known
from .memory import words


def give_back(arena: Any, start: int) -> int:
    """Free the scratch from the word at which the latest result starts, and give that word's address."""
    arena._top = start
    return arena._scratch.address + 8 * start


def taker(view: Any) -> Callable[[int, int], Any]:
    """For a class of `Found`, what makes one from its arena's address and that which `give_back` gave."""
    entity = view._entity.view

    class TakenOut(view):
        _words: Any = None
        __init__, __setattr__ = object.__init__, object.__setattr__

        def __iter__(self) -> Iterator[Any]:
            """As `Sequence` loops, without its calls."""
            base = self._base
            for address in self._words[1:]:
                if (one := known[entity, base, address])._alive:
                    yield one

    TakenOut.__name__ = view.__name__

    def take_out(base: int, address: int) -> Any:
        found, listed = TakenOut(), words(address)
        found._base, found._words = base, listed[: listed[0] + 1]
        return found

    return take_out
