"""A training's page: its curves, and replays of its present best."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ...systems.render.live import Replays, widgets
from ..loading.failures import attempt, explain
from .host import Host
from .server import Server

_LINES = {"best": "#17a589", "mean": "#3b8fe0"}
_MOST_POINTS = 400
_LAST_WORD = 0.5  # seconds for an open page to get the last generation

_log = logging.getLogger("ecotope")


class TrainingPage(Replays):
    """Training runs on another thread and calls `show` and `note`. With no page open, nothing is replayed."""

    def __init__(self, name: str, about: str, seed: int, port: int | None) -> None:
        super().__init__(seed, explain=explain)
        self._host = Host(name, about, waiting="The first generation is being played…")
        self.server = Server(self._host, port)
        self._rows: dict[int, list[Mapping[str, Any]]] = {}
        self._noted = self._drawn = 0

    def note(self, row: Mapping[str, Any]) -> None:
        """Take a generation's row of the history."""
        self._rows.setdefault(row["stage"], []).append({name: row[name] for name in ("generation", "role", *_LINES)})
        self._noted += 1

    def run(self, until: Callable[[], bool]) -> None:
        """A page that fails does not cost the training anything."""
        end = math.inf

        def is_over() -> bool:
            nonlocal end
            if end == math.inf and until():
                end = time.monotonic() + _LAST_WORD * self._host.is_watched
            return time.monotonic() >= end

        if reason := attempt(self._host.run, self, is_over):
            _log.warning("The training goes on without its page: %s", reason)
        self.server.close()
        self.close()

    def advance(self, seconds: float) -> float:
        rest = super().advance(seconds)
        if self.session and self._drawn != (noted := self._noted):
            self._drawn, sections = noted, [widgets.section("training", "Fitness", self._curves())]
            self.session.extra = lambda: sections
        return rest

    def _curves(self) -> Iterator[widgets.Widget]:
        stages = self._rows.copy()
        for number, rows in stages.items():
            if rows := rows[:: -math.ceil(len(rows) / _MOST_POINTS) or 1][::-1]:
                lines = [(name, colour, [row[name] for row in rows]) for name, colour in _LINES.items()]
                label = rows[0]["role"] + f", stage {number + 1}" * (len(stages) > 1)
                generations = [row["generation"] + 1 for row in rows]
                yield widgets.curves(f"fitness {number}", label, generations, lines, x_label="generation")
