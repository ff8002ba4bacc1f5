"""A training's page: its curves, and replays of its present best."""

import logging
import math
import time
from collections.abc import Callable

from ...systems.render.live import Replays
from ..loading.failures import attempt, explain
from .host import Host
from .server import Server

_LAST_WORD = 0.5  # seconds for an open page to get the last generation

_log = logging.getLogger("ecotope")


class TrainingPage(Replays):
    """Training runs on another thread and calls `show` and `note`. With no page open, nothing is replayed."""

    def __init__(self, name: str, about: str, seed: int, port: int | None) -> None:
        super().__init__(seed, explain=explain)
        self._host = Host(name, about, waiting="The first generation is being played…")
        self.server = Server(self._host, port)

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
