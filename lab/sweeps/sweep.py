"""Sweeps: a run folder for every combination of settings and seed, and one table of their results."""

import contextlib
import dataclasses
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError, World
from ...ecs.errors import check_whole
from ...ecs.runtime.interventions import Timetable
from ...systems.brain import roles_of
from ..commands.branching import Start, course_arguments, course_options, open_start, start_files
from ..commands.finish import finish_run
from ..commands.play import Play
from ..commands.train import count_arguments
from ..experiments.experiment import Experiment
from ..experiments.opening import ScenarioSource, changes_for, open_experiment, reopen
from ..experiments.saved_inputs import SavedInputs
from ..loading.failures import attempt
from ..loading.late_inputs import share_late_inputs
from ..progress import Progress, Update, quiet
from ..store.claiming import check_free, created, locked, warn_of_left_out
from ..store.folder import (
    FAILURE,
    FORMAT,
    MANIFEST,
    RESULT,
    RUNS,
    TABLE,
    PathLike,
    absolute,
    as_data,
    as_text,
    checksum,
    encode,
    read_manifest,
    write,
)
from ..store.privacy import without_folders
from ..store.records import SweepRecord
from ..store.snapshots import START
from ..store.sweep_plan import PlannedRun, combinations, planned_runs
from ..store.versions import check_versions
from .planning import MOST_RUNS, SETTINGS_TABLE, check_counts, plan, what_varies
from .pools import Outcome, Pool, check_workers, open_pool
from .results_csv import as_csv


def sweep(
    scenario: ScenarioSource,
    *,
    out: PathLike,
    seeds: int = 1,
    vary: Mapping[str, Sequence[Any]] | None = None,
    table: Any = None,
    generations: int | None = None,
    population: int | None = None,
    start: PathLike | None = None,
    ticks: int | None = None,
    at: Timetable | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    set: Mapping[str, Any] | None = None,
    settings: PathLike | None = None,
    threads: int | None = None,
    debug: bool = False,
    progress: Progress = quiet,
) -> dict[str, Any]:
    """Train, or else run, `seeds` times for every combination of `vary`. The same call again resumes it.

    `table` is a CSV file, a DataFrame or a dict of arrays, with a column for each setting. Its rows are taken in order.
    `start`, `ticks` and `at` are as for `run`. With a `start`, nothing is trained, and each run has luck of its own.
    A run that fails is noted, and the rest go on. A Scenario object is swept in this process, and cannot be resumed.
    """
    folder, vary = absolute(out), dict(vary or {})
    check_workers(workers, scheduler)
    if not (folder / MANIFEST).exists():
        check_free(folder)
    experiment = open_experiment(scenario)
    changes = changes_for(experiment.scenario, set, settings)
    begin = None if start is None else open_start(start, experiment, threads, debug)
    if begin:
        experiment = begin.applied_to(experiment, changes | vary)
    course = _course(experiment, ticks, at, begin, generations or population)
    seeds = check_whole("the number of seeds", seeds, 1, 10**9)
    vary, rows = what_varies(experiment, vary, table, seeds, changes.pop(MOST_RUNS, None))
    if both := [key for key in (*vary, *rows.columns) if key in (set or {})]:
        raise EcotopeError(f"{both[0]} is both set and varied. Choose one.")
    if experiment.origin["kind"] == "object" and (workers or scheduler):
        raise EcotopeError("a Scenario object cannot travel to workers. Put it in a .py file, and pass that.")
    counts = {name: n for name, n in (("generations", generations), ("population", population)) if n is not None}
    check_counts(experiment, counts, vary | rows.columns)
    base, manifest, files = plan(
        experiment, changes, vary, rows, counts, seeds, seed, f"{folder.name}/{SETTINGS_TABLE}", course
    )
    files |= start_files(begin)
    if (folder / MANIFEST).exists():
        _check_same(folder, manifest, files)
        return resume_sweep(folder, threads, debug, workers, scheduler, progress)
    if begin or at:
        _check_course(Play(base.scenario, seed, course, {}, begin and begin.snapshot, threads, debug), manifest)
    else:
        _compile(base, seed, threads, debug)
    warn_of_left_out(manifest)
    with (
        open_pool(folder, workers, scheduler, threads, debug) as pool,
        created(folder, manifest, files),
        base.working_in(folder),
    ):
        return _Sweep(folder, base, progress).finish(pool, threads, debug)


def resume_sweep(
    folder: Path, threads: int | None, debug: bool, workers: int | None, scheduler: str | None, progress: Progress
) -> dict[str, Any]:
    check_workers(workers, scheduler)
    record = SweepRecord(folder)
    runs = list(map(_with_row, record.runs, planned_runs(record.manifest)))
    if all(run["digest"] for run in runs) and _table_is_current(folder, runs):
        return _result(folder, runs)
    with locked(folder):
        base = reopen(folder, record.manifest)
        SavedInputs(folder, record.manifest).warn_of_edits()
        with base.working_in(folder):
            _compile(base, record.seed, threads, debug)
        with open_pool(folder, workers, scheduler, threads, debug) as pool:
            return _Sweep(folder, base, progress).finish(pool, threads, debug)


class _Sweep:
    """Only this process writes to the folder."""

    def __init__(self, folder: Path, base: Experiment, progress: Progress) -> None:
        self._folder, self._base, self._progress = folder, base, progress
        self._record = SweepRecord(folder)
        self._planned = {run.name: run for run in planned_runs(self._record.manifest)}
        self._rows = dict(zip(self._planned, map(_with_row, self._record.runs, self._planned.values()), strict=True))
        self._saved_inputs = SavedInputs(folder, self._record.manifest)
        self._table_due = 0.0

    def finish(self, pool: Pool | None, threads: int | None, debug: bool) -> dict[str, Any]:
        waiting = [run for name, run in self._planned.items() if not self._rows[name]["digest"]]
        done, total, failed = len(self._rows) - len(waiting), len(self._rows), 0
        self._progress(Update(self._folder, "run", done, total))
        outcomes = pool.finish(map(self._prepared, waiting)) if pool else self._finish_here(waiting, threads, debug)
        try:
            for folder, error in outcomes:
                self._note(folder, error)
                done, failed = done + 1, failed + bool(error)
                self._progress(Update(self._folder, "run", done, total, f"{failed:,} failed" if failed else ""))
        finally:
            self._write_table()
        return _result(self._folder, list(self._rows.values()))

    def _finish_here(self, runs: list[PlannedRun], threads: int | None, debug: bool) -> Iterator[Outcome]:
        for run in runs:
            folder = self._prepared(run)
            at_hand = self._experiment(run) if self._base.origin["kind"] == "object" else None
            yield folder, attempt(finish_run, folder, threads, debug, quiet, at_hand)

    def _experiment(self, run: PlannedRun) -> Experiment:
        """With the sweep's copies of its inputs, since the originals may be edited meanwhile."""
        manifest, options = self._record.manifest, self._record.manifest["options"]
        varied = {key: options["varied_inputs"].get(key, {}).get(as_text(value)) for key, value in run.settings.items()}
        places = {key: place for key, place in (manifest["inputs"] | varied).items() if place}
        changed = self._base.changed(
            run.settings | {key: self._saved_inputs.setting(key, places[key]) for key in places}
        )
        changes = (word for key, value in run.settings.items() for word in ("--set", f"{key}={as_text(value)}"))
        homes = (*changed.homes, self._folder)
        return dataclasses.replace(changed, arguments=[*options["arguments"], *changes], homes=homes)

    def _prepared(self, run: PlannedRun) -> Path:
        folder = self._folder / RUNS / run.name
        if not (folder / MANIFEST).exists():
            experiment = self._experiment(run)
            course = self._record.manifest["options"].get("course", {})
            if experiment.scenario.training and "from" not in course:
                counts = self._record.manifest["options"].get("counts", {})
                manifest, files = experiment.record("train", run.seed, counts, count_arguments(counts))
            else:
                options = {"ticks": experiment.scenario.ticks, "events": False, "last_snapshot": False} | course
                manifest, files = experiment.record("run", run.seed, options, course_arguments(course))
                files |= {START: (self._folder / START).read_bytes()} if "from" in course else {}
            with created(folder, manifest, files):
                pass
        (folder / FAILURE).unlink(missing_ok=True)
        share_late_inputs(self._folder, folder)
        return folder

    def _note(self, folder: Path, error: str | None) -> None:
        if error and not (folder / RESULT).exists():
            error = without_folders(error.replace(str(folder), _inside_sweep(folder)))
            write(folder / FAILURE, encode({"format": FORMAT, "error": error}))
        share_late_inputs(folder, self._folder)
        self._rows[folder.name] = _with_row(self._record.row(planned := self._planned[folder.name]), planned)
        if (started := time.perf_counter()) >= self._table_due:
            with contextlib.suppress(EcotopeError):  # on Windows, a spreadsheet that shows it locks it
                self._write_table()
            self._table_due = started + 50 * (time.perf_counter() - started)

    def _write_table(self) -> None:
        write(self._folder / TABLE, as_csv(list(self._rows.values())))


def _course(experiment: Experiment, ticks: int | None, at: Any, start: Start | None, counts: Any) -> dict[str, Any]:
    """The options that its runs have, if any is given."""
    if start and counts:
        raise EcotopeError("runs that go on from a snapshot do not train. Leave out --generations and --population.")
    if not (start or at or ticks is not None):
        return {}
    if experiment.scenario.training and not start:
        raise EcotopeError(f"{experiment.name} trains, so --ticks and --at would do nothing. Leave them out.")
    return course_options(experiment.scenario, ticks, at, start, new_luck=True)


def _check_course(play: Play, manifest: dict[str, Any]) -> None:
    """So that a setting which cannot change in mid-run is one error rather than many."""
    world, options = play.world(play.seed), manifest["options"]
    untried = {*options["vary"], *options.get("table", ())} - options["varied_inputs"].keys()
    for _, changes in combinations(options["vary"], options.get("table", {})) if play.start else ():
        world.set({key: value for key, value in changes.items() if key not in options["varied_inputs"]})
        if not (untried := untried - {one.setting for one in world.interventions}):
            break


def _with_row(run: dict[str, Any], planned: PlannedRun) -> dict[str, Any]:
    return run if planned.row is None else run | {"row": planned.row}


def _inside_sweep(run: PathLike) -> str:
    """What the sweep's own files call a run's folder."""
    return f"./{RUNS}/{Path(run).name}"


def _result(folder: Path, runs: list[dict[str, Any]]) -> dict[str, Any]:
    failed = sum(not run["digest"] for run in runs)
    runs = [r | {"error": r["error"] and r["error"].replace(_inside_sweep(r["run"]), r["run"])} for r in runs]
    return {"command": "sweep", "sweep": str(folder), "table": str(folder / TABLE), "failed": failed, "runs": runs}


def _table_is_current(folder: Path, runs: list[dict[str, Any]]) -> bool:
    return (folder / TABLE).exists() and (folder / TABLE).read_bytes() == as_csv(runs)


def _check_same(folder: Path, planned: dict[str, Any], files: dict[str, bytes]) -> None:
    def essence(manifest: dict[str, Any]) -> Any:
        seeds, vary = manifest["options"].get("seeds"), list(manifest["options"].get("vary", {}).items())
        others = [manifest["options"].get(name, {}) for name in ("counts", "table", "course")]
        return as_data([manifest["command"], manifest["seed"], manifest["settings"], seeds, vary, others])

    existing = read_manifest(folder)
    if essence(existing) != essence(planned):
        raise EcotopeError(f"{folder} already holds another run. Choose another --out, or `ecotope resume` that one.")
    edited = any(existing.get(key, planned[key]) != planned[key] for key in ("code", "left_out"))
    if edited or existing["files"] != {name: checksum(contents) for name, contents in files.items()}:
        raise EcotopeError(
            f"the code or the inputs have changed since the sweep in {folder} began. Choose another --out, "
            "or finish it from its own copies with `ecotope resume`."
        )
    check_versions(folder, existing["versions"])


def _compile(base: Experiment, seed: int, threads: int | None, debug: bool) -> None:
    """Once, so that workers find it in the cache, and code that cannot compile is one error rather than many."""
    brains = dict.fromkeys(roles_of(base.scenario))
    World(base.scenario, seed, threads=threads, debug=debug, series=False, brains=brains)
