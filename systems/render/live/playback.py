"""The world on show, and its pace: which ticks are due, and how many fit before the next frame."""

import math
import time

from ....ecs import Grid, World
from ..legend import number
from . import widgets
from .widgets import Widget

SPEEDS = (0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 1000, math.inf)
"""In ticks a second."""
LONGEST_REST = 0.1
_SHORTEST_REST = 1 / 120
_MOST_BEHIND = 0.1  # seconds; after a longer gap the world does not run to catch up


class Playback:
    world: World

    def __init__(self, speed: float | None, paused: bool, arena: int) -> None:
        self.speed, self.paused, self.arena = speed or 0.0, paused, arena
        self.last_tick: int | None = None
        """Where it pauses by itself."""
        self.failure: Exception | None = None
        """What a rule raised. The world cannot go on."""
        self.edits = 0
        """Counts the changes to the world, other than by its ticks."""
        self._usual_speed, self._steps, self._rate = 60.0, 0, 0.0

    def turn_to(self, world: World) -> None:
        self.world, self.failure, self._steps, self.edits = world, None, 0, self.edits + 1
        self.speed = self.speed or (10 if isinstance(world.scenario.space, Grid) else 60)
        self._owed, self._stretch, self._tick_cost, self._asked = 0.0, 1, 1.0, time.perf_counter()
        self._rate_from = self._asked, self.tick

    @property
    def tick(self) -> int:
        return int(self.world.ticks[self.arena])

    @property
    def state(self) -> tuple[int, int, int]:
        """It differs whenever the world does, also if its owner has stepped or changed it."""
        return self.edits, self.tick, len(self.world.interventions)

    @property
    def ended(self) -> bool:
        return self.failure is not None or self.world.finished

    @property
    def at_last_tick(self) -> bool:
        return self.last_tick is not None and self.world.tick >= self.last_tick

    @property
    def flat_out(self) -> bool:
        return self.speed == math.inf and not (self.paused or self.ended)

    def due(self, seconds: float) -> int:
        """How many ticks to run now: those that are owed, or as many as take that long."""
        now = time.perf_counter()
        passed, self._asked = now - self._asked + 1e-9, now
        if self.paused or self.ended or self.at_last_tick:
            self._rate_from = now, self.tick
            return 0 if self.ended else min(self._steps, 1)
        self._owed = min(self._owed + passed * self.speed, 1 + _MOST_BEHIND * self.speed)
        left = math.inf if self.last_tick is None else self.last_tick - self.world.tick
        return int(min(self._owed, left, 2 * self._stretch, max(seconds / self._tick_cost, 1)))

    def ran(self, ticks: int, seconds: float) -> None:
        self._steps, self._owed = max(self._steps - ticks, 0), max(self._owed - ticks, 0)
        self._stretch, self._tick_cost = max(ticks, self._stretch // 2, 1), max(seconds, 1e-9) / max(ticks, 1)
        self.paused |= self.at_last_tick
        (since, first), now = self._rate_from, time.perf_counter()
        if now - since >= 0.5 and self.tick > first + 2:
            self._rate, self._rate_from = (self.tick - first) / (now - since), (now, self.tick)

    @property
    def rest(self) -> float:
        """The seconds until another tick is due."""
        if self.paused or self.ended or self.at_last_tick:
            return 0.0 if self._steps and not self.ended else LONGEST_REST
        wait = (1 - self._owed) / self.speed - (time.perf_counter() - self._asked) if self._owed < 1 else 0.0
        return 0.0 if wait <= 0 else min(max(wait, _SHORTEST_REST), LONGEST_REST)

    def describe(self) -> str:
        if self.ended:
            return "stopped by an error" if self.failure else "ended"
        if self.at_last_tick:
            return "at the run's last tick; Play goes on"
        lagging = 0 < self._rate < 0.85 * self.speed and not self.paused
        return "paused" if self.paused else self._speed_in_words() + f" ({number(self._rate, 2)}/s)" * lagging

    # What the user does

    def controls(self) -> list[Widget]:
        level = min(range(len(SPEEDS)), key=lambda at: SPEEDS[at] < self.speed)
        return [
            widgets.button("play", "Play" if self.paused else "Pause", self.toggle, key=" "),
            widgets.button("step", "Step", self.step, key=".", doc="One tick."),
            widgets.slider(
                "speed", "Speed", level, (0, len(SPEEDS) - 1, 1), self._choose_speed, text=self._speed_in_words()
            ),
        ]

    def toggle(self) -> None:
        self.paused, self._steps, self._owed = not self.paused, 0, 0.0
        self._go_beyond()

    def step(self) -> None:
        self._steps += self.paused
        self.paused = True
        self._go_beyond()

    def faster(self) -> None:
        self._set_speed(next((speed for speed in SPEEDS if speed > self.speed), self.speed))

    def slower(self) -> None:
        self._set_speed(next((speed for speed in reversed(SPEEDS) if speed < self.speed), self.speed))

    def toggle_flat_out(self) -> None:
        if self.speed < math.inf:
            self._usual_speed = self.speed
        self._set_speed(math.inf if self.speed < math.inf else self._usual_speed)

    def _choose_speed(self, level: int) -> None:
        self._set_speed(SPEEDS[level])

    def _set_speed(self, speed: float) -> None:
        self.speed, self._owed, self._rate = speed, 0.0, 0.0
        self._rate_from = time.perf_counter(), self.tick

    def _go_beyond(self) -> None:
        if self.at_last_tick:
            self.last_tick = None

    def _speed_in_words(self) -> str:
        return "flat out" if self.speed == math.inf else f"{self.speed:,g} ticks/s"
