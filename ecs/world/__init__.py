"""A world: one or many independent arenas of a scenario, stepped together."""

import weakref
from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from ..compiler.plan import plan_for
from ..cores import usable_cores
from ..errors import EcotopeError, check_whole
from ..model.groups import Settings
from ..runtime import outside_state, snapshots
from ..runtime.edits import Reseed
from ..runtime.history import History
from ..runtime.hooks import hook
from ..runtime.interventions import Intervention, Timetable, checked_timetable, merged
from ..runtime.runner import Runner
from ..runtime.schedule import Schedule
from ..runtime.storage import Storage, check_layers
from ..runtime.timeline import Beginning, Timeline
from ..steps import Observer, Plugin, WorldStep, expand
from .saving import Saving

if TYPE_CHECKING:
    from ..scenario import Scenario

MOST_TICKS = 2**31 - 2
MOST_ARENAS = 10_000_000
_TICKS_BETWEEN_THINNINGS = 256
_OWN_OPTIONS = ("arenas", "episode", "threads", "debug", "series", "events", "ancestors", "observers", "interventions")


class World(Saving):
    """`scenario.world(seed)` makes one and sets it up. Methods that take `arena` look at the first by default."""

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
        ancestors: int = 0,
        observers: Sequence[Observer] = (),
        interventions: Timetable | None = None,
        _saved: Mapping[str, Any] | None = None,
        _inherited: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        """Arena i plays `episode + i`. `debug` runs the same systems as plain Python, to the same result.

        `series` and `events` say whether those are kept, and `ancestors` for how many generations the dead forebears of
        the living are. `interventions` are added to the scenario's. `options`, such as `brains`, go to the plugins.
        """
        check_whole("the seed", seed, 0, 2**63 - 1)
        check_whole("the number of arenas", arenas, 1, MOST_ARENAS)
        check_whole("the number of threads", 1 if threads is None else threads, 1, 1024)
        check_whole("the generations of ancestors", ancestors, 0, MOST_TICKS)
        check_layers(scenario.model, arenas)
        scenario = _embodied(scenario, options.get("brains"), _saved)
        self.seed, self.arenas, self._threads, self.debug = seed, arenas, threads, debug
        self.attached: dict[str, Any] = {}
        """What plugins keep for this world, by their names."""
        if options:
            plugins = [step for step in scenario.steps if isinstance(step, Plugin)]
            _check_options(options, [name for plugin in plugins for name in plugin.options])
        self.made_with = {"episode": episode, **options} if _saved is None else None
        self.options = options = {**(_inherited or {}), **options, **({} if _saved is None else {"saved": _saved})}
        steps = expand(scenario, options, series)
        options.pop("saved", None)
        observers = [*steps.observers, *(step for step in observers if isinstance(step, Observer))]
        for observer in observers:
            check_whole(f"{type(observer).__name__}.every", observer.every, 1, MOST_TICKS)
        plan = plan_for(scenario.plans, scenario.model, steps.setup, steps.tick, debug)
        self._storage = Storage(plan, scenario.model, seed, arenas, series, events or ancestors > 0)
        self._runner = Runner(self._storage, threads)
        world = weakref.proxy(self)  # so that its memory is freed as soon as it is dropped
        self._schedule = Schedule(
            self._storage, self._runner, [*steps.setup, *steps.tick], lambda step: step.process(world)
        )
        self.history = History(self._storage, list(scenario.series), series, events, ancestors)
        """The logs behind `series`, `events` and `changes`, which a recorder follows."""
        self._plugins, self._began_as = steps.plugins, scenario
        self._in_python = outside_state.python_steps(steps.tick, scenario.series) if plan.python_steps else []
        self._timeline = Timeline(world, self._storage, scenario, interventions or {}, steps.tick)
        self._failed = self._unseen = False
        self.reset(episode)
        self.observers: list[Observer] = []  # a plugin may set the world up, before there is anything to see
        for plugin in steps.plugins:
            if plugin.name not in (_saved or ()):
                plugin.attach(self)
        self.observers += observers
        if _saved is None:
            self._timeline.begin()
        self._outside = outside_state.fingerprints(self._in_python)

    @property
    def scenario(self) -> "Scenario":
        """With the settings as they are now."""
        return self._timeline.scenario

    @property
    def settings(self) -> Settings:
        return self.scenario.settings

    @property
    def interventions(self) -> list[Intervention]:
        """The changes of settings, and the edits, since it was made or reset."""
        return self._timeline.made

    @property
    def beginning(self) -> Beginning:
        """The `seed` that it was set up with, and the first values of the settings that have `changed` since."""
        return self._timeline.beginning

    @property
    def threads(self) -> int:
        """How many it may use."""
        return self._threads or usable_cores()

    # Running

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
        self._timeline.make_due()
        return self._schedule.halves(pause)

    def reset(self, episodes: Any = 0, layouts: Any = None, only: Sequence[int] | None = None) -> None:
        """Empty all arenas, or `only` some; the next `step` sets them up.

        `episodes` keys each arena's random streams: a number for each, or the first of a run of numbers.
        `layouts`, if given, keys set-up instead, so that one arena can be played with other luck.
        """
        arenas = slice(None) if only is None else np.array([self._arena(arena) for arena in only], dtype=int)
        count = self.arenas if only is None else len(only)
        is_first = type(episodes) is int or np.ndim(episodes) == 0
        episodes = _keys("episodes", episodes + np.arange(count) if is_first else episodes, count)
        layouts = episodes if layouts is None else _keys("layouts", layouts, count)
        if self._timeline.timetable and count < self.arenas:
            raise EcotopeError("arenas share their settings, so with `interventions` they can only be reset together.")
        if not self._failed:
            self.history.catch_up()
        if count == self.arenas:
            self._timeline.restart()
        self._storage.reset(arenas, layouts, episodes, self._mid_tick)
        self.history.forget(arenas)
        self._observed = -1
        if count == self.arenas:
            self._failed = self._schedule.mid_tick = self._runner.mid_tick = False
        for arena in list(self._schedule.bridges) if only is None else only:
            self._schedule.bridges.pop(arena, None)

    def stop(self, arenas: Any = slice(None)) -> None:
        """End all arenas, or some, now. One that has not been set up stays empty."""
        self._storage.stop(arenas)

    def close(self) -> None:
        """Let the observers finish their files and windows."""
        while self.observers:
            self.observers.pop().close(self)

    def esper(self, arena: int = 0) -> AbstractContextManager[None]:
        """Within `with world.esper():`, esper's own functions see this arena, as a processor in the schedule does."""
        return self._schedule.bridge(self._arena(arena)).open()

    @property
    def _mid_tick(self) -> bool:
        return self._failed or self._schedule.mid_tick or self._runner.mid_tick

    @classmethod
    def _loaded(
        cls,
        scenario: "Scenario",
        source: Path | BinaryIO,
        seed: int | None = None,
        set: Mapping[str, Any] | None = None,
        _log: Sequence[Intervention] | None = None,
        **options: Any,
    ) -> "World":
        for name in options.keys() & {"arenas", "episode"}:
            raise EcotopeError(f"a saved world keeps its arenas and their episodes. Leave out `{name}`.")
        new = checked_timetable(options.pop("interventions", None) or {})
        given = scenario
        with snapshots.Reader(source) as reader:
            with reader.making_sense():
                about, saved = reader.about, reader.document("plugins")
                scenario = scenario.set(snapshots.changes_to_restore(about["settings"], scenario.settings, set or {}))
                options = {name: about.get(name, 0) for name in ("series", "events", "ancestors", "arenas")} | options
                options["interventions"] = merged(dict(about["added"]), new)
            scenario = _embodied(scenario, None, saved)
            for name in saved.keys() - {step.name for step in scenario.steps if isinstance(step, Plugin)}:
                raise EcotopeError(f"{reader.name} holds what `{name}` kept, and this scenario lacks it. Put it back.")
            if min(new, default=MOST_TICKS) < about["tick"]:
                raise EcotopeError(f"the world is at tick {about['tick']:,}, past the intervention at {min(new):,}.")
            world = cls(scenario, about["seed"] if seed is None else seed, _saved=saved, **options)
            with reader.making_sense():
                world._take_over(reader, new, _log)
        world._began_as = given
        for plugin in world._plugins:
            if plugin.name in saved:
                plugin.restore(world, saved[plugin.name])
        world._timeline.begin()
        if seed is not None and not world._storage.fresh.all():
            world._timeline.edit(Reseed(int(seed)))
        world._timeline.make_due()
        return world.set(set or {})

    def _take_over(self, reader: snapshots.Reader, new: Timetable, log: Any) -> None:
        self.reset()  # a plugin may have set it up
        snapshots.load_arenas(reader, self._storage, self.history)
        for arena, numbers in reader.document("esper").items():
            self._schedule.bridge(self._arena(int(arena))).restore(numbers)
        self._unseen = True
        self._timeline.restore(reader.about, new, log)

    def _advance(self, ticks: int) -> None:
        timeline = self._timeline
        while timeline.next_tick is not None and (ahead := max(timeline.next_tick - self.tick, 0)) <= ticks:
            self._run(ahead)
            ticks -= ahead
            if not timeline.make_due():  # all stopped on the way
                return
        self._run(ticks)

    def _run(self, ticks: int) -> None:
        try:
            ticks = min(ticks, MOST_TICKS - self.tick)
            while self.history.generations and ticks > _TICKS_BETWEEN_THINNINGS and not self.finished:
                self._schedule.advance(_TICKS_BETWEEN_THINNINGS)
                self.history.thin()
                ticks -= _TICKS_BETWEEN_THINNINGS
            self._schedule.advance(ticks)
            self.history.thin()
        except Exception:
            self._failed = True
            raise
        except BaseException:
            self._failed = self._storage.is_mid_tick
            raise

    def _observe(self) -> None:
        if self._observed != self.tick:
            self._observed, unseen, self._unseen = self.tick, self._unseen, False
            for observer in list(self.observers):
                if unseen or self.tick % observer.every == 0:
                    observer.observe(self)


def _embodied(scenario: "Scenario", brains: Any, saved: Mapping[str, Any] | None) -> "Scenario":
    """With the steps that give creatures their genomes' traits, if any could have some."""
    may_have_traits = (brains or scenario.champions or saved) and any(rows.genes for rows in scenario.rows.values())
    return hook("embodied")(scenario, brains, saved) if may_have_traits else scenario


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
