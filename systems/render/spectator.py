"""Watching the current best while training goes on."""

import time
from collections.abc import Callable

from ...ecs import World
from .checks import check_display
from .viewer import Viewer

_SHORTEST_SHOWING = 4.0  # seconds; generations can end faster than anyone could watch
_LAST_LOOK = 0.6


class Spectator:
    """Training runs on another thread and calls `show`, while the main thread, which a window needs, calls `run`."""

    def __init__(self, seed: int = 0, *, viewer: Viewer | None = None) -> None:
        check_display()
        self._seed, self._viewer = seed, viewer or Viewer()
        self._newest: tuple[Callable[[int], World], str] | None = None

    def show(self, make_world: Callable[[int], World], caption: str = "") -> None:
        """Offer a newer best, from any thread, without waiting. `run` calls `make_world(seed)` for each replay."""
        self._newest = make_world, caption

    def run(self, until: Callable[[], bool]) -> None:
        """Replay the newest, each time with the next seed, until `until()` is true or the window is closed.

        The window opens when there is something to show. Closing it does not stop the training.
        """
        self._viewer.dashboard.can_restart = True
        try:
            while not (self._viewer.dismissed or until()):
                if self._newest is None:
                    time.sleep(0.05)
                else:
                    self._replay(self._newest, until)
                    self._seed += 1
        finally:
            self._viewer.close()

    def _replay(self, shown: tuple[Callable[[int], World], str], until: Callable[[], bool]) -> None:
        make_world, self._viewer.dashboard.caption = shown
        world, dashboard = make_world(self._seed), self._viewer.dashboard
        began = last_alive = time.monotonic()

        def leave() -> bool:
            nonlocal last_alive
            now = time.monotonic()
            last_alive = last_alive if world.finished else now
            outdated = self._newest is not shown and now - began > _SHORTEST_SHOWING and not dashboard.inspector
            played = now - last_alive > _LAST_LOOK or world.tick >= max(world.scenario.ticks, 1)
            return until() or ((outdated or played) and not dashboard.paused)

        try:
            self._viewer.play(world, None, leave)
        finally:
            world.close()
