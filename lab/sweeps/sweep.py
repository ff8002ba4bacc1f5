"""Sweeps: a run folder for every combination of settings and seed, and one table of their results."""

import contextlib
import dataclasses
import itertools
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError, Settings, World, setting, settings
from ...ecs.errors import check_whole
from ...systems.brain import channels_of, roles_of
from ..commands.finish import finish_run
from ..commands.train import count_arguments
from ..experiments.copies import Copies
from ..experiments.experiment import Experiment, shown_settings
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
from ..store.sweep_plan import PlannedRun, combinations, planned_runs
from ..store.versions import check_versions
from .pools import Outcome, Pool, check_workers, open_pool
from .results_csv import as_csv

MOST_RUNS = "limits.runs"
"""Not a scenario's setting, but raised in the same way."""


@settings
class _Limits:
    runs: int = setting(100_000, min=1)


def sweep(
    scenario: ScenarioSource,
    *,
    seeds: int,
    out: PathLike,
    vary: Mapping[str, Sequence[Any]] | None = None,
    generations: int | None = None,
    population: int | None = None,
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

    A run that fails is noted, and the rest go on. A Scenario object is swept in this process, and cannot be resumed.
    """
    folder, vary = absolute(out), dict(vary or {})
    check_workers(workers, scheduler)
    if not (folder / MANIFEST).exists():
        check_free(folder)
    experiment = open_experiment(scenario)
    changes = changes_for(experiment.scenario, set, settings)
    seeds = check_whole("the number of seeds", seeds, 1, 10**9)
    _check_size(vary, seeds, changes.pop(MOST_RUNS, None))
    if both := [key for key in vary if key in (set or {})]:
        raise EcotopeError(f"{both[0]} is both set and varied. Choose one.")
    if experiment.origin["kind"] == "object" and (workers or scheduler):
        raise EcotopeError("a Scenario object cannot travel to workers. Put it in a .py file, and pass that.")
    counts = {name: n for name, n in (("generations", generations), ("population", population)) if n is not None}
    _check_counts(experiment, counts, vary)
    base, manifest, files = _plan(experiment, changes, vary, counts, seeds, seed)
    if (folder / MANIFEST).exists():
        _check_same(folder, manifest, files)
        return resume_sweep(folder, threads, debug, workers, scheduler, progress)
    _compile(base, seed, threads, debug)
    warn_of_left_out(manifest)
    with open_pool(folder, workers, scheduler, threads, debug) as pool, created(folder, manifest, files):
        return _Sweep(folder, base, progress).finish(pool, threads, debug)


def resume_sweep(
    folder: Path, threads: int | None, debug: bool, workers: int | None, scheduler: str | None, progress: Progress
) -> dict[str, Any]:
    check_workers(workers, scheduler)
    record = SweepRecord(folder)
    if all(run["digest"] for run in record.runs) and _table_is_current(folder, record.runs):
        return _result(folder, record.runs)
    with locked(folder):
        base = reopen(folder, record.manifest)
        SavedInputs(folder, record.manifest).warn_of_edits()
        _compile(base, record.seed, threads, debug)
        with open_pool(folder, workers, scheduler, threads, debug) as pool:
            return _Sweep(folder, base, progress).finish(pool, threads, debug)


class _Sweep:
    """Only this process writes to the folder."""

    def __init__(self, folder: Path, base: Experiment, progress: Progress) -> None:
        self._folder, self._base, self._progress = folder, base, progress
        self._record = SweepRecord(folder)
        self._planned = {run.name: run for run in planned_runs(self._record.manifest)}
        self._rows = dict(zip(self._planned, self._record.runs, strict=True))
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
            if experiment.scenario.training:
                counts = self._record.manifest["options"].get("counts", {})
                manifest, files = experiment.record("train", run.seed, counts, count_arguments(counts))
            else:
                options = {"ticks": experiment.scenario.ticks, "events": False}
                manifest, files = experiment.record("run", run.seed, options, [])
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
        self._rows[folder.name] = self._record.row(self._planned[folder.name])
        if (started := time.perf_counter()) >= self._table_due:
            with contextlib.suppress(EcotopeError):  # on Windows, a spreadsheet that shows it locks it
                self._write_table()
            self._table_due = started + 50 * (time.perf_counter() - started)

    def _write_table(self) -> None:
        write(self._folder / TABLE, as_csv(list(self._rows.values())))


def _inside_sweep(run: PathLike) -> str:
    """What the sweep's own files call a run's folder."""
    return f"./{RUNS}/{Path(run).name}"


def _result(folder: Path, runs: list[dict[str, Any]]) -> dict[str, Any]:
    failed = sum(not run["digest"] for run in runs)
    runs = [r | {"error": r["error"] and r["error"].replace(_inside_sweep(r["run"]), r["run"])} for r in runs]
    return {"command": "sweep", "sweep": str(folder), "table": str(folder / TABLE), "failed": failed, "runs": runs}


def _table_is_current(folder: Path, runs: list[dict[str, Any]]) -> bool:
    return (folder / TABLE).exists() and (folder / TABLE).read_bytes() == as_csv(runs)


def _check_size(vary: Mapping[str, Sequence[Any]], seeds: int, limit: Any) -> None:
    most = Settings({"limits": _Limits()}).override({} if limit is None else {MOST_RUNS: limit}).limits.runs
    for key, values in vary.items():
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise EcotopeError(f"{key} needs a list of values to vary over, not {values!r}.")
    if (runs := seeds * math.prod(map(len, vary.values()))) > most:
        raise EcotopeError(f"that is {runs:,} runs, and the limit is {most:,}. If it is meant, raise {MOST_RUNS}.")


def _check_counts(experiment: Experiment, counts: dict[str, int], vary: Mapping[str, Any]) -> None:
    for name in counts:
        counts[name] = check_whole(f"--{name}", counts[name], 1, 10**9)
        if not experiment.scenario.training:
            raise EcotopeError(f"{experiment.name} does not train, so --{name} would do nothing. Leave it out.")
        if hidden := [key for key in vary if key.partition(".")[2] == name]:
            raise EcotopeError(f"--{name} would replace every value of {hidden[0]}. Choose one.")


def _plan(
    experiment: Experiment,
    changes: dict[str, Any],
    vary: Mapping[str, Sequence[Any]],
    counts: dict[str, int],
    seeds: int,
    seed: int,
) -> tuple[Experiment, dict[str, Any], dict[str, bytes]]:
    """The first combination's experiment, and the folder's manifest and files. Every combination is checked."""
    changes = {key: value for key, value in changes.items() if key not in vary}
    vary = {key: [changes_for(experiment.scenario, {key: v}, None)[key] for v in as_data(vary[key])] for key in vary}
    base = experiment.changed(changes | next(combinations(vary)))
    typed: dict[str, dict[str, Any]] = {key: {} for key in vary}  # each value as it is shown, by its full text
    places: dict[str, dict[str, Any]] = {}
    copies = Copies()
    for combination in combinations(vary):
        checked = _checked(base, combination)
        flat = checked.scenario.settings.flat()
        for key in vary:
            if (text := as_text(flat[key])) not in typed[key]:
                shown, number = shown_settings(checked.scenario, [key])[key], len(typed[key])
                typed[key][text] = shown = f"{number}/{shown}" if shown in typed[key].values() else shown
                if inputs := checked.inputs(copies, [key], f"/{number}"):
                    places.setdefault(key, {})[as_text(shown)] = inputs[key]
    if repeated := [key for key in vary if len(typed[key]) < len(vary[key])]:
        raise EcotopeError(f"a value of {repeated[0]} is listed twice. For repeats, raise the number of seeds.")
    fixed = base.arguments[: len(base.arguments) - 2 * len(vary)]
    arguments = [word for key in vary for word in ("--vary", f"{key}={','.join(map(as_text, typed[key].values()))}")]
    options = {
        "vary": {key: list(values.values()) for key, values in typed.items()},
        "seeds": seeds,
        "counts": counts,
        "varied_inputs": places,
        "arguments": fixed,
    }
    recorded = dataclasses.replace(base, arguments=fixed)
    arguments += [*count_arguments(counts), "--seeds", str(seeds), "--out", "again"]
    return base, *recorded.record("sweep", seed, options, arguments, copies)


def _checked(base: Experiment, combination: dict[str, Any]) -> Experiment:
    try:
        scenario = (experiment := base.changed(combination)).scenario
        experiment.check_training_sees_changes()
        for stage in scenario.training.stages_for(scenario.settings) if scenario.training else ():
            if stage.role in scenario.brains:
                scenario.brains[stage.role].check(channels_of(scenario, stage.role))
    except EcotopeError as error:
        where = ", ".join(itertools.starmap("{}={}".format, combination.items()))
        raise EcotopeError(f"with {where}: {error}" if len(combination) > 1 else str(error)) from None
    return experiment


def _check_same(folder: Path, planned: dict[str, Any], files: dict[str, bytes]) -> None:
    def essence(manifest: dict[str, Any]) -> Any:
        seeds, vary = manifest["options"].get("seeds"), list(manifest["options"].get("vary", {}).items())
        counts = manifest["options"].get("counts", {})
        return as_data([manifest["command"], manifest["seed"], manifest["settings"], seeds, vary, counts])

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
