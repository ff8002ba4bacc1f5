"""The window: it shows a session, and gives it time to run."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...ecs import World
from .checks import check_display, check_speed, check_ticks
from .colours import DARK, pixel
from .dashboard import Dashboard
from .frames import check_size
from .live.session import Display, Session

if TYPE_CHECKING:
    from .window import Window

_FRAME = 1 / 60
_SHARE_FLAT_OUT = 0.1  # of the time, for showing the world
_NEVER = 2**30


class Viewer(Display):
    """Put it among a scenario's `systems` or a world's `observers`. If the window is closed, the world runs on.

    `speed` is in ticks a second: by default 10 on a grid and otherwise 60; `math.inf` is flat out.
    Worlds that are stepped off the main thread, as in training, are not shown.
    """

    def __init__(
        self,
        *,
        speed: float | None = None,
        size: tuple[int, int] = (1340, 820),
        lines: bool = False,
        paused: bool = False,
        title: str = "ecotope",
        arena: int = 0,
        background: str = DARK,
    ) -> None:
        check_size(size)
        pixel(background)
        self.options: dict[str, Any] = {"speed": check_speed(speed), "paused": paused, "lines": lines, "arena": arena}
        """For the sessions that it shows."""
        self.options["background"] = background
        self.dismissed = False
        """Whether the user has closed the window."""
        width, height = size if isinstance(size, tuple | list) else (size, size)
        self._size = max(width, Dashboard.SMALLEST[0]), max(height, Dashboard.SMALLEST[1])
        self._title = title
        self._window: Window | None = None
        self._observed: Session | None = None
        self._stride, self._tick, self._left = 1, 0, 0.0  # the ticks that are due, and from when they have run
        self._painted = self._frame_cost = 0.0

    # As an observer, of a world that someone else steps

    @property
    def every(self) -> int:  # type: ignore[override]
        """As many ticks as fit between two frames."""
        return self._stride if self._window and _on_main_thread() else _NEVER

    def observe(self, world: World) -> None:
        if self.dismissed or not _on_main_thread():
            return
        session = self._observed = self._observed or Session(world, **self.options)
        if session.world is not world or world.tick < self._tick:
            session.replace(world)
        else:
            session.ran(world.tick - self._tick, time.perf_counter() - self._left)
        while self._attend(session) and not world.finished:
            if ticks := session.due(self._ticking(session)):
                self._stride = ticks
                break
            time.sleep(min(session.playback.rest, _FRAME))
        self._tick, self._left = world.tick, time.perf_counter()

    def close(self, world: World | None = None) -> None:
        if world is not None and not (self._observed and self._observed.world is world):
            return
        if self._window:
            self._window.close()
        if self._observed:
            self._observed.close()
        self._window = self._observed = None
        self._tick = 0

    # Running a session

    def show(self, player: Any, until: Callable[[], bool]) -> None:
        """Run a `Session` or `Replays` in the window, until that is closed or `until()` is true."""
        try:
            while True:
                session = player if isinstance(player, Session) else player.session
                if (session and not self._attend(session)) or until():
                    return
                time.sleep(min(player.advance(self._ticking(session)), _FRAME))
        finally:
            self.close()

    def play(self, session: Session) -> World:
        """Show a session until the window is closed, or its ticks are done and the user has left it alone."""
        self.dismissed, playback = False, session.playback

        def is_done() -> bool:
            played = playback.at_last_tick or (playback.last_tick is not None and session.world.finished)
            return played and not (session.has_user or playback.failure)

        self.show(session, is_done)
        if playback.failure:
            raise playback.failure
        return session.world

    def _attend(self, session: Session) -> bool:
        """Take input, and paint if that is due. Says whether the window is still open."""
        if self._window is None:
            check_display()
            from .window import Window

            self._window = Window(Dashboard(session, self.options["background"]), self._size, self._title)
        window, dashboard = self._window, self._window.dashboard
        window.poll()
        if dashboard.close_wanted:
            self.dismissed = True
            self.close()
            return False
        began = time.perf_counter()
        gap = self._frame_cost / _SHARE_FLAT_OUT if session.flat_out and not dashboard.stale else 0.0
        if began - self._painted >= max(gap, 0.9 * _FRAME) and dashboard.outdated:
            window.show(dashboard.paint(window.size).pixels)
            cost = time.perf_counter() - began  # one slow frame, as when something compiles, counts for little
            self._painted, self._frame_cost = began, (self._frame_cost + min(cost, 2 * self._frame_cost + 0.01)) / 2
        return True

    def _ticking(self, session: Session | None) -> float:
        """The seconds of ticks between two looks at the window."""
        return 3 * _FRAME if session and session.flat_out else _FRAME


def watch(
    make_world: Callable[..., World], seed: int = 0, ticks: int | None = None, *, viewer: Viewer | None = None
) -> World:
    """Show `make_world(seed)` until its ticks are done or the window is closed, and give the last world shown.

    Restarting closes that world and makes another. The caller closes the last.
    """
    if ticks is not None:
        check_ticks(ticks)
    check_display()
    viewer = viewer or Viewer()
    return viewer.play(Session(make_world, seed, ticks=ticks, **viewer.options))


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
