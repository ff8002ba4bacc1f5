"""Replaying the current best while training goes on."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ....ecs import World
from . import widgets
from .playback import LONGEST_REST
from .session import Session

_SHORTEST_SHOWING = 4.0  # seconds; generations can end faster than anyone could watch
_LAST_LOOK = 0.6
_LINES = {"best": "#17a589", "mean": "#3b8fe0"}
_MOST_POINTS = 400


class Replays:
    """It plays the newest that it has been shown again and again, each time with the next seed."""

    def __init__(self, seed: int = 0, **options: Any) -> None:
        """The options are those of `Session`."""
        self._seed, self._options = seed, options
        self.session: Session | None = None
        """There is none until something has been shown."""
        self._newest: tuple[Callable[[int], World], str] | None = None
        self._shown: object = None
        self._began = self._last_alive = 0.0
        self._rows: dict[int, list[Mapping[str, Any]]] = {}  # by stage
        self._noted = self._drawn = 0

    def show(self, make_world: Callable[[int], World], caption: str = "") -> None:
        """Offer a newer best, from any thread, without waiting."""
        self._newest = make_world, caption

    def note(self, row: Mapping[str, Any]) -> None:
        """Take a generation's row of the history, from any thread, for the curves of fitness."""
        self._rows.setdefault(row["stage"], []).append({name: row[name] for name in ("generation", "role", *_LINES)})
        self._noted += 1

    def advance(self, seconds: float) -> float:
        """As `Session.advance`."""
        if (newest := self._newest) is None:
            return LONGEST_REST
        if self.session is None or self._is_over(self.session):
            if self.session is None:
                self.session = Session(newest[0], self._seed, caption=newest[1], **self._options)
            else:
                self.session.replace(newest[0], self.session.seed + 1, newest[1])
            self._shown, self._began = newest, time.monotonic()
            self._last_alive = self._began
        if self._drawn != (noted := self._noted):
            self._drawn, sections = noted, [widgets.section("training", "Fitness", self._curves())]
            self.session.extra = lambda: sections
        return self.session.advance(seconds)

    def close(self) -> None:
        if self.session:
            self.session.close()

    def _is_over(self, session: Session) -> bool:
        now, playback = time.monotonic(), session.playback
        self._last_alive = self._last_alive if playback.ended else now
        waited = now - self._began > _SHORTEST_SHOWING
        outdated = self._newest is not self._shown and waited and not (session.inspector or session.changed)
        if playback.failure or session.complaint:  # time to read it
            return outdated
        played = now - self._last_alive > _LAST_LOOK or playback.tick >= max(playback.world.scenario.ticks, 1)
        return (outdated or played) and not playback.paused

    def _curves(self) -> Iterator[widgets.Widget]:
        stages = self._rows.copy()
        for number, rows in stages.items():
            if rows := rows[:: -math.ceil(len(rows) / _MOST_POINTS) or 1][::-1]:
                lines = [(name, colour, [row[name] for row in rows]) for name, colour in _LINES.items()]
                label = rows[0]["role"] + f", stage {number + 1}" * (len(stages) > 1)
                generations = [row["generation"] + 1 for row in rows]
                yield widgets.curves(f"fitness {number}", label, generations, lines, x_label="generation")
