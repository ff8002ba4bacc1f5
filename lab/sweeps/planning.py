"""Planning a sweep: what varies, a check of every combination, and the manifest."""

import contextlib
import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...ecs import EcotopeError, Settings, setting, settings
from ...ecs.errors import check_whole
from ...systems.brain import channels_of, neat_config_key, roles_of
from ..commands.branching import course_arguments
from ..commands.train import count_arguments
from ..experiments.copies import Copies
from ..experiments.experiment import Experiment, shown_settings
from ..experiments.opening import changes_for
from ..store.folder import (
    as_data,
    as_text,
)
from ..store.sweep_plan import combinations
from .ranges import with_ranges
from .settings_table import SettingsTable, is_number, read_table, table_as_csv

SETTINGS_TABLE = "settings.csv"
MOST_RUNS = "limits.runs"
"""Not a scenario's setting, but raised in the same way."""


@settings
class _Limits:
    runs: int = setting(100_000, min=1)


def what_varies(
    experiment: Experiment, vary: Mapping[str, Any], table: Any, seeds: int, limit: Any
) -> tuple[dict[str, Sequence[Any]], SettingsTable]:
    """With ranges spelt out and the table read, unless that is too many runs."""
    most = Settings({"limits": _Limits()}).override({} if limit is None else {MOST_RUNS: limit}).limits.runs
    known = {neat_config_key(role): "" for role in roles_of(experiment.scenario)} | experiment.scenario.settings.flat()
    listed = {key: with_ranges(key, values, is_number(known.get(key)), most) for key, values in vary.items()}
    read = SettingsTable({}, []) if table is None else read_table(table, known)
    if (runs := seeds * max(len(read.places), 1) * math.prod(map(len, listed.values()))) > most:
        raise EcotopeError(f"that is {runs:,} runs, and the limit is {most:,}. If it is meant, raise {MOST_RUNS}.")
    if both := [key for key in listed if key in read.columns]:
        raise EcotopeError(f"{both[0]} is both in the table and varied. Choose one.")
    return listed, read


def check_counts(experiment: Experiment, counts: dict[str, int], vary: Mapping[str, Any]) -> None:
    for name in counts:
        counts[name] = check_whole(f"--{name}", counts[name], 1, 10**9)
        if not experiment.scenario.training:
            raise EcotopeError(f"{experiment.name} does not train, so --{name} would do nothing. Leave it out.")
        if hidden := [key for key in vary if key.partition(".")[2] == name]:
            raise EcotopeError(f"--{name} would replace every value of {hidden[0]}. Choose one.")


def plan(
    experiment: Experiment,
    changes: dict[str, Any],
    vary: Mapping[str, Sequence[Any]],
    table: SettingsTable,
    counts: dict[str, int],
    seeds: int,
    seed: int,
    table_file: str,
    course: dict[str, Any],
) -> tuple[Experiment, dict[str, Any], dict[str, bytes]]:
    """The first combination's experiment, and the folder's manifest and files. Every combination is checked."""
    keys = [*table.columns, *vary]
    changes = {key: value for key, value in changes.items() if key not in keys}
    columns, vary = (
        {key: [changes_for(experiment.scenario, {key: v}, None)[key] for v in as_data(given[key])] for key in given}
        for given in (table.columns, vary)
    )
    with _blaming(table, 0 if columns else None, {}):
        base = experiment.changed(changes | next(combinations(vary, columns))[1])
    values, rows = _VariedValues(keys), {}
    for row, combination in combinations(vary, columns):
        with _blaming(table, row, combination):
            rows[row] = values.note(_checked(base, combination))
    if repeated := [key for key in vary if len(values.shown[key]) < len(vary[key])]:
        raise EcotopeError(f"a value of {repeated[0]} is listed twice. For repeats, raise the number of seeds.")
    fixed = base.arguments[: len(base.arguments) - 2 * len(keys)]
    listed = {key: list(values.shown[key].values()) for key in vary}
    arguments = [word for key in vary for word in ("--vary", f"{key}={','.join(map(as_text, listed[key]))}")]
    options = {"vary": listed, "seeds": seeds, "counts": counts, "varied_inputs": values.places, "arguments": fixed}
    if columns:
        options["table"] = shown = {key: [row[key] for row in rows.values()] for key in columns}
        values.copies.files[SETTINGS_TABLE] = table_as_csv(shown)
        arguments += ["--table", table_file]
    if course:
        options["course"] = course
        arguments += course_arguments(course)
    recorded = dataclasses.replace(base, arguments=fixed)
    arguments += [*count_arguments(counts), "--seeds", str(seeds), "--out", "again"]
    return base, *recorded.record("sweep", seed, options, arguments, values.copies)


class _VariedValues:
    """The distinct values of each varied setting, and copies of the files that they name."""

    def __init__(self, keys: list[str]) -> None:
        self.shown: dict[str, dict[str, Any]] = {key: {} for key in keys}  # each as it is shown, by its full text
        self.places: dict[str, dict[str, Any]] = {}
        self.copies = Copies()
        self._taken: set[tuple[str, str]] = set()

    def note(self, experiment: Experiment) -> dict[str, Any]:
        """Gives one combination's values as they are shown."""
        flat = experiment.scenario.settings.flat()
        for key, known in self.shown.items():
            if (text := as_text(flat[key])) not in known:
                shown, number = shown_settings(experiment.scenario, [key])[key], len(known)
                known[text] = shown = f"{number}/{shown}" if (key, as_text(shown)) in self._taken else shown
                self._taken.add((key, as_text(shown)))
                if inputs := experiment.inputs(self.copies, [key], f"/{number}"):
                    self.places.setdefault(key, {})[as_text(shown)] = inputs[key]
        return {key: known[as_text(flat[key])] for key, known in self.shown.items()}


@contextlib.contextmanager
def _blaming(table: SettingsTable, row: int | None, combination: dict[str, Any]) -> Iterator[None]:
    try:
        yield
    except EcotopeError as error:
        where = "with " + ", ".join(itertools.starmap("{}={}".format, combination.items()))
        if row is not None:
            advice = " Round the columns of whole numbers." * ("fractional" in str(error))
            raise EcotopeError(f"{table.places[row]}: {error}{advice}") from None
        raise EcotopeError(f"{where}: {error}" if len(combination) > 1 else str(error)) from None


def _checked(base: Experiment, combination: dict[str, Any]) -> Experiment:
    scenario = (experiment := base.changed(combination)).scenario
    experiment.check_training_sees_changes()
    for stage in scenario.training.stages_for(scenario.settings) if scenario.training else ():
        if stage.role in scenario.brains:
            scenario.brains[stage.role].check(channels_of(scenario, stage.role))
    return experiment
