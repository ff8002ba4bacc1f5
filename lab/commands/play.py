"""Playing one arena to its end: from its seed, from another run's snapshot, or from one of its own."""

import contextlib
import io
import logging
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...ecs import CannotSave, EcotopeError, Scenario, World
from ...ecs.runtime.snapshots import changes_to_restore
from ..experiments.experiment import Experiment
from ..loading.failures import explain
from ..progress import Progress, Update, quiet
from ..store.folder import RECORDING, SNAPSHOTS, as_data, read_result, write_result, writing
from ..store.privacy import shortened
from ..store.records import RunRecord
from ..store.snapshots import START, about, snapshot_file, snapshot_files, thin

if TYPE_CHECKING:
    from ...systems.render import Session

_SECONDS_APART = 10.0
_SHARE_OF_TIME = 0.02

_log = logging.getLogger("ecotope")


@dataclass
class Play:
    scenario: Scenario
    seed: int
    options: Mapping[str, Any]
    """As in the manifest."""
    brains: dict[str, list[Any]]
    start: bytes | Path | None
    threads: int | None
    debug: bool
    progress: Progress = quiet
    outputs: Any = None
    save_run: Any = None
    """`save_run(world, folder)` keeps what has been done to one of its worlds by hand."""
    around_window: Any = contextlib.nullcontext
    """Given the window's session, it gives the context in which that is shown."""
    _earlier: dict[str, Any] = field(default_factory=dict)  # the notes of the snapshot that it resumes from

    @classmethod
    def of_folder(
        cls, folder: Path, manifest: dict[str, Any], experiment: Experiment, threads: int | None, debug: bool
    ) -> "Play":
        options = manifest["options"]
        start = folder / START if "from" in options else None
        brains = {} if start else chosen(experiment, None)
        return cls(experiment.scenario, manifest["seed"], options, brains, start, threads, debug)

    @property
    def first_tick(self) -> int:
        return self.options.get("from", {}).get("tick", 0)

    @property
    def last_tick(self) -> int:
        return self.first_tick + self.options["ticks"]

    def world(self, seed: int, folder: Path | None = None, **more: Any) -> World:
        """At the first tick. It writes nothing until it is stepped. Only the run's own seed is filmed."""
        options = self._world_options(folder) | more
        options["interventions"] = {int(tick): changes for tick, changes in self.options.get("at", {}).items()}
        if self.outputs and self.outputs.video and seed == self.seed:
            options["observers"].append(self.outputs.video)
        if self.start is None:
            return World(self.scenario, seed, brains=self.brains, **options)
        start: Any = io.BytesIO(self.start) if isinstance(self.start, bytes) else self.start
        values = self.scenario.settings.flat()
        changes = {
            key: values[key] for key in changes_to_restore(about(start)["settings"], self.scenario.settings, values)
        }
        is_new = self.options["from"]["new_luck"] or seed != self.seed
        return self.scenario.load(start, seed=seed if is_new else None, set=changes, **options)

    def source(self, seed: int, set: Mapping[str, Any] | None = None) -> World:
        """A world for a live view to restart with. It is neither recorded nor filmed."""
        return replace(self, scenario=self.scenario.set(set or {}), outputs=None).world(seed, series=True)

    def session(self, **options: Any) -> "Session":
        from ...systems.render import Session

        options = {"clear_series": True, "save_run": self.save_run, "explain": explain} | options
        return Session(self.source, self.seed, **options)

    def resumed(self, folder: Path) -> World:
        """From the latest snapshot that is whole and that the recording has reached; failing that, from the start."""
        from ...systems.recording import recorder_of

        for tick, file in reversed(snapshot_files(folder).items()):
            try:
                world = self.scenario.load(file, **self._world_options(folder))
                self._earlier = about(file)["notes"]
                recorder_of(world).rewind(world, self._earlier["recording"])
                return world
            except EcotopeError as error:
                _log.warning("It cannot go on from tick %s: %s", f"{tick:,}", error)
                self._earlier = {}
        shutil.rmtree(folder / RECORDING, ignore_errors=True)
        return self.world(self.seed, folder)

    def through(self, world: World, folder: Path | None = None) -> dict[str, Any]:
        self._report(world, folder)
        first, keeper, session = world, None, None
        started = time.perf_counter() - self._earlier.get("seconds", 0.0)
        try:
            began = {"founders": world.step(0).counts(), "agent_steps": world.agent_steps} | self._earlier
            if folder and self.options.get("snapshots") != 0:
                keeper = _Keeper(world, folder, self.options.get("snapshots"), self.first_tick, began, started)
            if self.outputs and self.outputs.window:
                from ...systems.render import Viewer

                session = self.session(first=first, ticks=self.options["ticks"])
                with self.around_window(session):
                    world = Viewer().play(session)
            else:
                self._step(world, folder, keeper)
            seconds = time.perf_counter() - started
            is_own = world is first and not (session and session.changed) and world.tick <= self.last_tick
            is_whole = is_own and (world.finished or world.tick == self.last_tick)  # or the window was closed
            if keeper and is_whole and self.options.get("last_snapshot", True):
                keeper.take()
        finally:
            (session or world).close()
        result = _result(world, began, seconds)
        if folder:
            if is_whole:
                last = RunRecord(folder).last_of_series() if self.scenario.series else {}
                write_result(folder, result | {"series": {name: last.get(name) for name in self.scenario.series}})
            elif not is_own:
                _log.warning(
                    "What was done in the window is not the run in %s, so that is left unfinished.", shortened(folder)
                )
            result = read_result(folder) or {"run": str(folder), **result}
        return result | (self.outputs.finish(world) if self.outputs else {})

    def _world_options(self, folder: Path | None) -> dict[str, Any]:
        options = {
            "series": bool(self.outputs and self.outputs.window),
            "events": False,
            "threads": self.threads,
            "debug": self.debug,
        }
        observers: list[Any] = []
        if folder:
            from ...systems.recording import Record

            where = {"record_to": folder / RECORDING, "record_only": True}
            if record := next((step for step in self.scenario.systems if isinstance(step, Record)), None):
                options |= where  # type: ignore[arg-type]
            else:  # adding it to the schedule would make every run of a sweep plan that afresh
                observers += (record := Record(events=self.options["events"])).steps(self.scenario, where)
            options |= {"series": True, "events": record.events}
        return {**options, "observers": observers}

    def _step(self, world: World, folder: Path | None, keeper: "_Keeper | None") -> None:
        stretch, every = 16, (keeper and keeper.every) or self.last_tick
        while world.tick < self.last_tick and not world.finished:
            started = time.perf_counter()
            ticks = min(stretch, self.last_tick - world.tick, every - world.tick % every)
            world.step(ticks)
            stretch *= 4 if ticks == stretch and time.perf_counter() - started < 0.05 else 1
            if keeper and keeper.is_due:
                keeper.take()
            self._report(world, folder)

    def _report(self, world: World, folder: Path | None) -> None:
        self.progress(Update(folder, "tick", world.tick, self.last_tick))


class _Keeper:
    """Takes a snapshot `every` so many ticks; or else as often as costs little, and thins those."""

    def __init__(
        self, world: World, folder: Path, every: int | None, first_tick: int, notes: dict[str, Any], started: float
    ) -> None:
        self._world, self._folder, self.every, self._first_tick = world, folder, every, first_tick
        self._notes, self._started = notes, started
        self._due, self._taken, self._can = time.perf_counter() + _SECONDS_APART, -1, True
        for tick, file in snapshot_files(folder).items():
            if tick > world.tick:  # it was of no use in resuming, and the recording will now be cut into other parts
                file.unlink()

    @property
    def is_due(self) -> bool:
        return self._world.tick % self.every == 0 if self.every else time.perf_counter() >= self._due

    def take(self) -> None:
        from ...systems.recording import recorder_of

        world, began = self._world, time.perf_counter()
        if not self._can or self._taken == world.tick:
            return
        notes = self._notes | {"seconds": began - self._started, "recording": recorder_of(world).mark(world)}
        with writing(self._folder / SNAPSHOTS):
            (self._folder / SNAPSHOTS).mkdir(exist_ok=True)
            try:
                world.save(snapshot_file(self._folder, world.tick), notes)
            except CannotSave as error:
                self._can = False
                _log.warning("The run takes no snapshots, and would resume by replay, since %s", error)
                shutil.rmtree(self._folder / SNAPSHOTS)
            if not self.every:
                thin(self._folder, self._first_tick)
        self._taken, now = world.tick, time.perf_counter()
        self._due = now + max(_SECONDS_APART, (now - began) / _SHARE_OF_TIME)


def _result(world: World, began: Mapping[str, Any], seconds: float) -> dict[str, Any]:
    counts, founders = world.counts(), began["founders"]
    measures = {
        (kind, name): values.mean()
        for kind in counts
        if founders.get(kind) and world.scenario.measures_of(kind)
        for name, values in world.measures(kind).items()
        if values.ndim == 2 and values.size
    }
    names = [name for _, name in measures]
    result = {
        "command": "run",
        "seed": world.seed,
        "ticks": world.tick,
        "digest": world.digest(),
        "agent_steps": world.agent_steps - began["agent_steps"],
        "seconds": seconds,
        "counts": counts,
        "died_out": [kind for kind in counts if founders.get(kind) and not counts[kind]],
        "stopped": world.finished,
        "means": {f"{kind}.{n}" if names.count(n) > 1 else n: mean for (kind, n), mean in measures.items()},
    }
    if world.interventions:
        result["interventions"] = [one.brief()._asdict() for one in world.interventions[:100]]
    return as_data(result)


def chosen(experiment: Experiment, brains: Mapping[str, Any] | None) -> dict[str, list[Any]]:
    """Brains load numba's compiler, so a scenario without any does not import them."""
    if not (brains or experiment.brains):
        return {}
    from ..experiments.brains import chosen_brains

    return chosen_brains(experiment, brains)
