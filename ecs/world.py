"""A world: one or many independent arenas of a scenario, stepped together."""

from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import AbstractContextManager
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

import numpy as np

from .compiler.plan import plan_for
from .contents import Contents
from .cores import usable_cores
from .errors import EcotopeError, check_whole, unknown
from .model.systems import Observer, Plugin, WorldStep
from .runtime.history import History
from .runtime.runner import Runner
from .runtime.schedule import Schedule
from .runtime.storage import Storage, check_layers, word

if TYPE_CHECKING:
    from .scenario import Scenario

MOST_TICKS = 2**31 - 2
MOST_ARENAS = 10_000_000
_OWN_OPTIONS = ("arenas", "episode", "threads", "debug", "series", "events", "observers")


class World(Contents):
    """`scenario.world(seed)` makes one and sets it up. `Contents` has the methods that look into it."""

    def __init__(
        self,
        scenario: "Scenario",
        seed: int = 0,
        *,
        arenas: int = 1,
        episode: int = 0,
        threads: int | None = None,
        debug: bool = False,
        series: bool = True,
        events: bool = False,
        observers: Sequence[Observer] = (),
        **options: Any,
    ) -> None:
        """Arena i plays `episode + i`. `debug` runs the same systems as plain Python, to the same result.

        `series` and `events` say whether those are kept. `options`, such as `brains`, go to the schedule's plugins.
        """
        check_whole("the seed", seed, 0, 2**63 - 1)
        check_whole("the number of arenas", arenas, 1, MOST_ARENAS)
        check_whole("the number of threads", 1 if threads is None else threads, 1, 1024)
        check_layers(scenario, arenas)
        self.scenario, self.settings, self.seed, self.arenas = scenario, scenario.settings, seed, arenas
        self.options, self.threads, self.debug = options, threads or usable_cores(), debug
        self.attached: dict[str, Any] = {}
        """What plugins keep for this world, by their names."""
        plugins = [step for step in (*scenario.setup, *scenario.systems) if isinstance(step, Plugin)]
        _check_options(options, [name for plugin in plugins for name in plugin.options])
        for plugin in plugins:
            options.update(plugin.resolve(scenario, options))
        openings = [step for plugin in plugins for step in plugin.opening(scenario, options)]
        setup, tick = self._expand(scenario.setup), [*openings, *self._expand(scenario.systems)]
        observers = [step for step in (*tick, *observers) if isinstance(step, Observer)]
        for observer in observers:
            check_whole(f"{type(observer).__name__}.every", observer.every, 1, MOST_TICKS)
        tick = [step for step in tick if not isinstance(step, Observer)]
        self._storage = Storage(plan_for(scenario, setup, tick, debug), scenario, seed, arenas, series, events)
        self._runner = Runner(self._storage, self.threads, debug)
        self._schedule = Schedule(self, [*setup, *tick], self._runner)
        self._history = History(self._storage, list(scenario.series), series, events)
        self._failed = False
        self.reset(episode)
        self.observers: list[Observer] = []  # a plugin may set the world up, before there is anything to see
        for plugin in plugins:
            plugin.attach(self)
        self.observers += observers

    def step(self, ticks: int = 1) -> "World":
        """Run this many ticks, or until every arena has stopped."""
        check_whole("the number of ticks", ticks, 0, MOST_TICKS)
        if self._mid_tick:
            raise EcotopeError("this world was stopped part-way through a tick. Make a new one, or reset it.")
        self._storage.take_in_writes()
        if self.observers:
            self._advance(0)
            self._observe()
        while self.observers and ticks and not self.finished:
            stretch = min(ticks, *(observer.every - self.tick % observer.every for observer in self.observers))
            self._advance(stretch)
            self._observe()
            ticks -= stretch
        self._advance(ticks)
        return self

    def step_in_halves(self, pause: WorldStep) -> Iterator[None]:
        """One tick of a world that is set up: `next` runs it as far as a step of the schedule, and then to its end.

        The caller acts in that step's place, as a learner does for a brain. Observers are not called.
        """
        return self._schedule.halves(pause)

    def reset(self, episodes: Any = 0, layouts: Any = None, only: Sequence[int] | None = None) -> None:
        """Empty all arenas, or `only` some; the next `step` sets them up.

        `episodes` keys each arena's random streams: a number for each, or the first of a run of numbers.
        `layouts`, if given, keys set-up instead, so that one arena can be played with other luck.
        """
        arenas = slice(None) if only is None else np.array([self._arena(arena) for arena in only], dtype=int)
        count = self.arenas if only is None else len(only)
        episodes = _keys("episodes", episodes + np.arange(count) if np.ndim(episodes) == 0 else episodes, count)
        layouts = episodes if layouts is None else _keys("layouts", layouts, count)
        if not self._failed:
            self._history.catch_up()
        self._storage.reset(arenas, layouts, episodes, self._mid_tick)
        self._history.forget(arenas)
        self._observed = -1
        if count == self.arenas:
            self._failed = self._schedule.mid_tick = self._runner.mid_tick = False
        for arena in list(self._schedule.bridges) if only is None else only:
            self._schedule.bridges.pop(arena, None)

    def stop(self, arenas: Any = slice(None)) -> None:
        """End all arenas, or some, now. One that has not been set up stays empty."""
        self._storage.headers[arenas, word("_fresh")] = 0
        self._storage.headers[arenas, word("_stopped")] = self._storage.headers[arenas, word("_stopping")] = 1

    def close(self) -> None:
        """Let the observers finish their files and windows."""
        while self.observers:
            self.observers.pop().close(self)

    def provide(self, name: str, values: np.ndarray, *, per_arena: bool = False) -> None:
        """Give the array that `Data` parameters of this name see; with `per_arena`, a row for each arena."""
        known = [part.removeprefix("data_") for part in self._storage.layout.named("data_")]
        if name not in known:
            raise EcotopeError(unknown("Data parameter", name, known))
        if per_arena and len(values) != self.arenas:
            raise EcotopeError(f"{name} needs a row for each of the {self.arenas} arenas, and has {len(values)}.")
        self._storage.provide(name, values, per_arena)

    def count_as_agents(self, kind: str, counts: bool) -> None:
        """Say whether a kind's steps are agent-steps. Those that have been given no brain do not act."""
        self._storage.set_acting(self._kind(kind), counts)

    def picture(self, *args: Any, **options: Any) -> Any:
        """The world as an image; see `ecotope.systems.render.picture`."""
        return _provided("picture")(self, *args, **options)

    def animate(self, *args: Any, **options: Any) -> Any:
        """Step on, and give the ticks as an animation; see `ecotope.systems.render.animate`."""
        return _provided("animate")(self, *args, **options)

    def esper(self, arena: int = 0) -> AbstractContextManager[None]:
        """Within `with world.esper():`, esper's own functions see this arena, as a processor in the schedule does."""
        return self._schedule.bridge(self._arena(arena)).open()

    @property
    def _mid_tick(self) -> bool:
        return self._failed or self._schedule.mid_tick or self._runner.mid_tick

    def _expand(self, steps: Sequence[Any]) -> list[Any]:
        return [
            part
            for step in steps
            for part in (step.steps(self.scenario, self.options) if isinstance(step, Plugin) else [step])
        ]

    def _advance(self, ticks: int) -> None:
        try:
            self._schedule.advance(min(ticks, MOST_TICKS - self.tick))
        except Exception:
            self._failed = True
            raise
        except BaseException:
            self._failed = self._storage.is_mid_tick
            raise

    def _observe(self) -> None:
        if self._observed != self.tick:
            self._observed = self.tick
            for observer in list(self.observers):
                if self.tick % observer.every == 0:
                    observer.observe(self)


def _check_options(options: Mapping[str, Any], accepted: list[str]) -> None:
    for name, value in options.items():
        if name not in accepted and value is not None and not (isinstance(value, Sized) and len(value) == 0):
            known = ", ".join([*accepted, *_OWN_OPTIONS])
            raise EcotopeError(f"no step of this scenario's schedule takes {name!r}. Its worlds take: {known}.")


def _keys(what: str, values: Any, count: int) -> np.ndarray:
    keys = np.asarray(values)
    if keys.shape not in ((), (count,)) or (keys.size and keys.dtype.kind not in "iu"):
        raise EcotopeError(f"{what} takes one whole number, or one for each of the {count} arenas.")
    return keys


def _provided(name: str) -> Any:
    """The engine does not import what draws it. The package's entry points lead there."""
    return entry_points(group="ecotope.world")[name].load()
