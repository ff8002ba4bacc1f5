"""A world: one or many independent arenas of a scenario, stepped together."""

import io
import os
import pickle
import weakref
from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from ..compiler.plan import plan_for
from ..cores import usable_cores
from ..errors import EcotopeError, check_whole
from ..files import CannotSave, writing_atomically
from ..model.groups import Settings
from ..runtime import outside_state, snapshots
from ..runtime.history import History
from ..runtime.hooks import hook
from ..runtime.interventions import Intervention, Timeline, Timetable, checked_timetable, merged
from ..runtime.runner import Runner
from ..runtime.schedule import Schedule
from ..runtime.storage import Storage, check_layers, clocks
from ..steps import Observer, Plugin, WorldStep, expand
from .changing import Changing

if TYPE_CHECKING:
    from ..scenario import Scenario

MOST_TICKS = 2**31 - 2
MOST_ARENAS = 10_000_000
_OWN_OPTIONS = ("arenas", "episode", "threads", "debug", "series", "events", "observers", "interventions")


class World(Changing):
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
        observers: Sequence[Observer] = (),
        interventions: Timetable | None = None,
        _saved: Mapping[str, Any] | None = None,
        _inherited: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        """Arena i plays `episode + i`. `debug` runs the same systems as plain Python, to the same result.

        `series` and `events` say whether those are kept. `options`, such as `brains`, go to the schedule's plugins.
        `interventions` are added to the scenario's.
        """
        check_whole("the seed", seed, 0, 2**63 - 1)
        check_whole("the number of arenas", arenas, 1, MOST_ARENAS)
        check_whole("the number of threads", 1 if threads is None else threads, 1, 1024)
        check_layers(scenario.model, arenas)
        scenario = _embodied(scenario, options.get("brains"), _saved)
        self.seed, self.arenas, self._threads, self.debug = seed, arenas, threads, debug
        self.attached: dict[str, Any] = {}
        """What plugins keep for this world, by their names."""
        if options:
            plugins = [step for step in scenario.steps if isinstance(step, Plugin)]
            _check_options(options, [name for plugin in plugins for name in plugin.options])
        self.options = options = {**(_inherited or {}), **options, **({} if _saved is None else {"saved": _saved})}
        steps = expand(scenario, options, series)
        options.pop("saved", None)
        observers = [*steps.observers, *(step for step in observers if isinstance(step, Observer))]
        for observer in observers:
            check_whole(f"{type(observer).__name__}.every", observer.every, 1, MOST_TICKS)
        plan = plan_for(scenario.plans, scenario.model, steps.setup, steps.tick, debug)
        self._storage = Storage(plan, scenario.model, seed, arenas, series, events)
        self._runner = Runner(self._storage, threads)
        world = weakref.proxy(self)  # so that its memory is freed as soon as it is dropped
        self._schedule = Schedule(
            self._storage, self._runner, [*steps.setup, *steps.tick], lambda step: step.process(world)
        )
        self.history = History(self._storage, list(scenario.series), series, events)
        """The logs behind `series`, `events` and `changes`, which a recorder follows."""
        self._plugins, self._began_as = steps.plugins, scenario
        self._in_python = outside_state.python_steps(steps.tick, scenario.series) if plan.python_steps else []
        self._timeline = Timeline(self._storage, scenario, interventions or {}, steps.tick)
        self._failed = self._unseen = False
        self.reset(episode)
        if _saved is None:
            self._timeline.check_due()
        self.observers: list[Observer] = []  # a plugin may set the world up, before there is anything to see
        for plugin in steps.plugins:
            if plugin.name not in (_saved or ()):
                plugin.attach(self)
        self.observers += observers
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
        """The changes of settings since it was made or reset."""
        return self._timeline.made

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

    def set(self, changes: Mapping[str, Any]) -> "World":
        """Change settings from the next tick, in every arena. If one is refused, none changes."""
        if self._mid_tick:
            raise EcotopeError("settings change between ticks, not part-way through one. Use an Observer.")
        self._timeline.change(changes)
        return self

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

    # Saving and copying

    def save(self, path: str | os.PathLike[str] | BinaryIO, notes: Any = None) -> None:
        """Write all arenas to a file that `Scenario.load` reads. `notes` are JSON data to keep with it."""
        if not isinstance(path, str | os.PathLike):
            return self._write(path, notes)
        with writing_atomically(Path(path).expanduser()) as file:
            self._write(file, notes)

    def fork(self, seed: int | None = None, set: Mapping[str, Any] | None = None, **options: Any) -> "World":
        """An independent copy. With a `seed`, its luck from here on is new. It records nothing."""
        snapshot, inherited = self._copied()
        return World._loaded(self._began_as, snapshot, seed, set, **inherited | options)

    def __copy__(self) -> "World":
        return self.fork()

    def __deepcopy__(self, memo: Any) -> "World":
        return self.fork()

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        snapshot, inherited = self._copied()
        recipe = cloudpickle.dumps((type(self._began_as), self._began_as._parts(), inherited))
        return _unpickled, (recipe, snapshot.getvalue())

    @property
    def _mid_tick(self) -> bool:
        return self._failed or self._schedule.mid_tick or self._runner.mid_tick

    def _copied(self) -> tuple[io.BytesIO, dict[str, Any]]:
        """A snapshot, and the options that go with it."""
        self._write(snapshot := io.BytesIO(), None)
        uncopied = {name for plugin in self._plugins for name in plugin.uncopied}
        options = {name: value for name, value in self.options.items() if name not in uncopied}
        return snapshot, {"threads": self._threads, "debug": self.debug, "_inherited": options}

    def _write(self, file: BinaryIO, notes: Any) -> None:
        if self._mid_tick:
            raise CannotSave("it is part-way through a tick. Save it between steps, or from an Observer.")
        for label, now in outside_state.fingerprints(self._in_python).items():
            if now != self._outside.get(label):
                raise CannotSave(
                    f"{label} has changed since the world was made, and is no part of it. Keep what changes in a "
                    "component or a @state class, or in a Plugin that has `save` and `restore`."
                )
        saved = {plugin.name: data for plugin in self._plugins if (data := plugin.save(self)) is not None}
        for name, kept in self.attached.items():
            if name not in saved and not (isinstance(kept, Sized) and len(kept) == 0):
                raise CannotSave(f"`attached[{name!r}]` needs a Plugin of that name, with `save` and `restore`.")
        bridges = {arena: bridge.save() for arena, bridge in self._schedule.bridges.items()}
        earlier = self._began_as.declared, self._began_as.settings
        with snapshots.Writer(file) as writer:
            about = snapshots.save_arenas(writer, self._storage, self.history)
            writer.document("plugins", saved)
            writer.document("esper", bridges)
            about |= {"seed": self.seed, "arenas": self.arenas, "tick": self.tick, "notes": notes}
            about |= {"series": self.history.keeps_series, "events": self.history.keeps_events}
            about |= {"settings": snapshots.describe_settings(self.settings, *earlier)}
            writer.describe(about | self._timeline.save())

    @classmethod
    def _loaded(
        cls,
        scenario: "Scenario",
        source: Path | BinaryIO,
        seed: int | None = None,
        set: Mapping[str, Any] | None = None,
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
                options = {"series": about["series"], "events": about["events"], "arenas": about["arenas"]} | options
                options["interventions"] = merged(dict(about["added"]), new)
            scenario = _embodied(scenario, None, saved)
            for name in saved.keys() - {step.name for step in scenario.steps if isinstance(step, Plugin)}:
                raise EcotopeError(f"{reader.name} holds what `{name}` kept, and this scenario lacks it. Put it back.")
            if min(new, default=MOST_TICKS) < about["tick"]:
                raise EcotopeError(f"the world is at tick {about['tick']:,}, past the intervention at {min(new):,}.")
            world = cls(scenario, about["seed"] if seed is None else seed, _saved=saved, **options)
            with reader.making_sense():
                world._take_over(reader, new)
        world._began_as = given
        for plugin in world._plugins:
            if plugin.name in saved:
                plugin.restore(world, saved[plugin.name])
        if seed is not None:
            clocks.renew_luck(world._storage, seed)
        world._timeline.check_due()
        world._timeline.make_due()
        return world.set(set or {})

    def _take_over(self, reader: snapshots.Reader, new: Timetable) -> None:
        self.reset()  # a plugin may have set it up
        snapshots.load_arenas(reader, self._storage, self.history)
        for arena, numbers in reader.document("esper").items():
            self._schedule.bridge(self._arena(int(arena))).restore(numbers)
        self._unseen = True
        self._timeline.restore(reader.about, new)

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
            self._schedule.advance(min(ticks, MOST_TICKS - self.tick))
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


def _unpickled(recipe: bytes, snapshot: bytes) -> World:
    cls, parts, options = pickle.loads(recipe)
    return World._loaded(cls(**parts), io.BytesIO(snapshot), **options)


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
