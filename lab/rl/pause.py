"""A tick in two halves, so that a learner can act where a brain would."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...ecs import World, WorldStep
from ...ecs.storage import word

_DONE, _GOAL = word("_done"), word("_goal")


class Pause(WorldStep):
    """Marks the place in a schedule at which `halves` hands over."""

    name = "pause"
    _running: Any = None
    _own: Any = None  # the schedule's processor for this step, once it has shown itself

    def process(self, world: World) -> None:
        self._own = self._running

    def halves(self, world: World) -> Iterator[None]:
        """One tick of a world that is set up: `next` runs it as far as the pause, and then to its end.

        Moving the first half to the end of the tick before would need no such hold on the schedule. But its systems
        would see the wrong tick and ages, and so play another game than brains do.
        """
        schedule, headers = world._schedule, world._storage.headers
        np.add(headers[:, _DONE], 1, out=headers[:, _GOAL])
        schedule.mid_tick = True
        for processor in schedule._tick._processors:
            if processor is not self._own:
                self._running = processor
                processor.process()
            if processor is self._own:
                yield
                world._storage.take_in_writes()
        schedule.mid_tick = False
        yield
