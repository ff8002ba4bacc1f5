"""Snapshots to scrub back through, in bounded memory and for a small share of the time."""

import math
import time
from typing import Any

import numpy as np

from ....ecs import CannotSave, World

MOST_MOMENTS = 200
MOST_BYTES = 256 << 20
_SHARE_OF_TIME = 0.03
_SECONDS_APART = 0.1


class Past:
    """The moments of one run, oldest first. Each is a place on the time slider, and the present is the last place."""

    def __init__(self) -> None:
        self.moments: list[Any] = []
        self.problem = ""
        """Why no more moments are kept."""
        self.present: World | None = None
        """The world as it was left, while an earlier one is on show."""
        self.has_changed = False
        """Whether the present differs from the last moment, even if that is of the same tick."""
        self._visiting, self._due, self._cost = 0, 0.0, 0.0

    def keep(self, world: World) -> None:
        """Take a snapshot, if one is due."""
        began = time.perf_counter()
        if began < self._due or (self.moments and self.moments[-1].tick >= world.tick):
            return
        try:
            moment = world.snapshot()
            if moment.nbytes > MOST_BYTES // 2:
                raise CannotSave(
                    f"a snapshot takes {moment.nbytes >> 20:,} MB, of the {MOST_BYTES >> 20} for them all."
                )
        except CannotSave as error:
            self.problem, self._due = f"No snapshots are taken to go back to: {error.args[0]}", math.inf
            return
        self.moments.append(moment)
        self.has_changed = False
        while len(self.moments) > MOST_MOMENTS or sum(one.nbytes for one in self.moments) > MOST_BYTES:
            self._thin()
        now = time.perf_counter()
        usual, self._cost = min(self._cost, now - began), now - began  # one slow time, as the first is, does not count
        self._due = now + max(_SECONDS_APART, usual / _SHARE_OF_TIME)

    def places(self, shown: World) -> tuple[list[int], int]:
        """The tick of each place, and which of them is on show."""
        now = self.present or shown
        ticks = [one.tick for one in self.moments]
        ticks += [now.tick] * (not ticks or ticks[-1] < now.tick or self.has_changed)
        return ticks, len(ticks) - 1 if self.present is None else self._visiting

    def visit(self, place: int, shown: World) -> World:
        """The world at another place. Until `leave_future`, the later places can still be visited."""
        present = self.present or shown
        is_present = place == len(self.places(shown)[0]) - 1
        world = present if is_present else self.moments[place].world()
        self.present, self._visiting = None if is_present else present, place
        return world

    def leave_future(self) -> None:
        """The world on show has been stepped or changed, so what came after it is no longer its future."""
        if self.present is not None:
            self.present.close()
            del self.moments[self._visiting + 1 :]
            self.present, self.problem, self._due = None, "", 0.0

    def _thin(self) -> None:
        """Drop the moment that will be missed least. The first stays, and recent ones lie closer than old ones."""
        ticks = np.array([one.tick for one in self.moments], float)
        del self.moments[1 + int(((ticks[2:] - ticks[:-2]) / np.sqrt(ticks[-1] - ticks[1:-1])).argmin())]
