"""The window: it paces a world, and shows it."""

import math
import threading
import time
import weakref
from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING

from ...ecs import EcotopeError, Observer, World
from .checks import check_display, check_ticks
from .colours import DARK
from .dashboard import Dashboard
from .frames import check_size

if TYPE_CHECKING:
    from .window import Window

_FRAME = 1 / 60
_NEVER = 2**30


class Viewer(Observer):
    """Put it among a scenario's `systems` or a world's `observers`. If the window is closed, the world runs on.

    `speed` is in ticks a second: by default 10 on a grid and otherwise 60; `math.inf` is flat out.
    Worlds that are stepped off the main thread, as in training, are not shown.
    """

    def __init__(
        self,
        *,
        speed: float | None = None,
        size: tuple[int, int] = (1220, 820),
        lines: bool = False,
        paused: bool = False,
        title: str = "ecotope",
        arena: int = 0,
        background: str = DARK,
    ) -> None:
        if speed is not None and not (isinstance(speed, Real) and speed > 0):
            raise EcotopeError(f"the speed must be a positive number of ticks a second, not {speed!r}.")
        check_size(size)
        self.dashboard = Dashboard(speed, lines, paused, arena, background)
        width, height = size if isinstance(size, tuple | list) else (size, size)
        self._size = max(width, Dashboard.SMALLEST[0]), max(height, Dashboard.SMALLEST[1])
        self._title = title
        self._window: Window | None = None
        self._world: Callable[[], World | None] = lambda: None
        self._stride = 1
        self._tick = self._owed = 0  # the tick last seen, and how many ticks led up to it
        self._painted = self._left = self._paced = 0.0  # when we last drew, last let the world run, and meant to
        self._frame_cost, self._tick_cost = 0.0, _FRAME
        self._rate_from = 0.0, 0

    @property
    def every(self) -> int:  # type: ignore[override]
        """As many ticks as fit between two frames."""
        return self._stride if self._window and _on_main_thread() else _NEVER

    @property
    def dismissed(self) -> bool:
        """Whether the user has closed the window."""
        return self.dashboard.close_wanted

    def observe(self, world: World) -> None:
        if _on_main_thread():
            self._attend(world, lambda: world.finished)

    def close(self, world: World | None = None) -> None:
        if self._window and (world is None or world is self._world()):
            self._window.close()
            self._window = None

    def play(self, world: World, ticks: int | None, leave: Callable[[], bool] = lambda: False) -> None:
        """Step a world in the window for so many ticks, or until the user closes or restarts, or `leave()` is true.

        With no number of ticks, a world that has ended stays on show.
        """
        world.observers[:] = [observer for observer in world.observers if not isinstance(observer, Viewer)]
        last = math.inf if ticks is None else world.step(0).tick + ticks

        def is_over() -> bool:
            played = ticks is not None and (world.finished or world.tick >= last)
            return played or self.dashboard.restart_wanted or self.dismissed or leave()

        self._attend(world.step(0), is_over)
        while not is_over():
            self._attend(world.step(int(min(self._stride, last - world.tick))), is_over)

    def _attend(self, world: World, is_over: Callable[[], bool]) -> None:
        """Show the world and take input, until its next ticks are due."""
        if self.dismissed:
            return
        window, dashboard = self._turn_to(world), self.dashboard
        self._time_ticks(world.tick)
        while True:
            window.poll()
            if self.dismissed:
                return self.close()
            now, held = time.perf_counter(), dashboard.paused or world.finished
            if dashboard.stale and (held or now - self._painted >= _FRAME / 2):
                window.show(dashboard.paint(world, window.size).pixels)
                self._painted, self._frame_cost = now, time.perf_counter() - now
            wait = _FRAME if held else self._paced + self._owed / dashboard.speed - time.perf_counter()
            if is_over() or wait <= 0 or (dashboard.steps_wanted and not world.finished):
                break
            if held:
                self._rate_from = now, world.tick
            time.sleep(min(wait, _FRAME))
        self._plan_ticks()

    def _turn_to(self, world: World) -> "Window":
        if self._world() is not world or world.tick < self._tick:
            self.dashboard.begin(world)
            self._world, self._tick = weakref.ref(world), world.tick
            self._left = self._paced = time.perf_counter()
            self._rate_from = self._left, world.tick
            self._stride, self._tick_cost = 1, _FRAME
        if self._window is None:
            check_display()
            from .window import Window

            self._window = Window(self.dashboard, self._size, self._title)
        return self._window

    def _time_ticks(self, tick: int) -> None:
        now, self._owed, self._tick = time.perf_counter(), tick - self._tick, tick
        self.dashboard.stale = True
        if self._owed:
            self._tick_cost = (now - self._left) / self._owed
        since, first = self._rate_from
        if now - since >= 0.5 and tick > first + 2:
            self.dashboard.rate, self._rate_from = (tick - first) / (now - since), (now, tick)

    def _plan_ticks(self) -> None:
        dashboard, self._left = self.dashboard, time.perf_counter()
        self._paced = min(max(self._paced + self._owed / dashboard.speed, self._left - 0.05), self._left)
        if dashboard.paused:
            self._stride, dashboard.steps_wanted = 1, max(dashboard.steps_wanted - 1, 0)
            return
        budget = max(_FRAME, 2 * self._frame_cost)  # drawing may take a third of the time
        wanted = dashboard.speed * max(_FRAME, self._frame_cost + self._tick_cost * self._stride)
        self._stride = max(round(min(wanted, budget / max(self._tick_cost, 1e-9), 2 * self._stride)), 1)


def watch(
    make_world: Callable[[int], World], seed: int = 0, ticks: int | None = None, *, viewer: Viewer | None = None
) -> World:
    """Show `make_world(seed)` until its ticks are done or the window is closed, and give the last world shown.

    Restarting closes that world and makes one with the next seed. The caller closes the last.
    """
    if ticks is not None:
        check_ticks(ticks)
    check_display()
    viewer = viewer or Viewer()
    viewer.dashboard.can_restart, viewer.dashboard.close_wanted = True, False
    try:
        while True:
            world = make_world(seed)
            viewer.play(world, ticks)
            if viewer.dismissed or not viewer.dashboard.restart_wanted:
                return world
            world.close()
            seed += 1
    finally:
        viewer.close()


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
