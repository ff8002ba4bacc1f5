"""Watching the current best while training goes on."""

from collections.abc import Callable

from ...ecs import World
from .checks import check_display
from .live import Replays
from .viewer import Viewer


class Spectator:
    """Training runs on another thread and calls `show`, while the main thread, which a window needs, calls `run`."""

    def __init__(self, seed: int = 0, *, viewer: Viewer | None = None) -> None:
        check_display()
        self._viewer = viewer or Viewer()
        self._replays = Replays(seed, **self._viewer.options)
        self.note = self._replays.note

    def show(self, make_world: Callable[[int], World], caption: str = "") -> None:
        """Offer a newer best, from any thread, without waiting. `run` calls `make_world(seed)` for each replay."""
        self._replays.show(make_world, caption)

    def run(self, until: Callable[[], bool]) -> None:
        """Replay the newest, each time with the next seed, until `until()` is true or the window is closed.

        The window opens when there is something to show. Closing it does not stop the training.
        """
        try:
            if not self._viewer.dismissed:
                self._viewer.show(self._replays, until)
        finally:
            self._replays.close()
