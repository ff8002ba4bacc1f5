"""esper keeps its worlds in module globals. Everything that switches them is here."""

import itertools
import threading
import weakref
from collections.abc import Sequence
from typing import Any

import esper

_LOCK = threading.RLock()
_numbers = itertools.count(1)


def put_in_order() -> None:
    """Make the order of esper's queries depend on which entities there are, and not on how they came and went."""
    for cls, entities in esper._components.items():
        esper._components[cls] = set(sorted(entities))
    esper.clear_cache()


def next_number() -> int:
    """That of the current world's next entity."""
    number_from(number := next(esper._entity_count))
    return number


def number_from(number: int) -> None:
    esper._entity_count = itertools.count(number)


class Context:
    """An esper world of our own. Leaving it brings back the one that was current."""

    def __init__(self, processors: Sequence[esper.Processor] = (), exclusive: bool = True) -> None:
        """Processors that are not `exclusive` never touch esper, and so run without a world of its or the lock."""
        self.processors, self._exclusive = processors, exclusive
        self._name: str | None = None
        self._outer: list[str] = []

    def __enter__(self) -> None:
        _LOCK.acquire()
        self._outer.append(esper.current_world)
        is_new = self._name is None
        self._name = self._name or f"ecotope-{next(_numbers)}"
        esper.switch_world(self._name)
        if is_new:
            weakref.finalize(self, esper.delete_world, self._name).atexit = False
            for processor in self.processors:
                esper.add_processor(processor)

    def __exit__(self, *exception: Any) -> None:
        esper.switch_world(self._outer.pop())
        _LOCK.release()

    def process(self) -> None:
        if self._exclusive:
            with self:
                esper.process()
        else:
            for processor in self.processors:
                processor.process()
