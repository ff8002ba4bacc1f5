"""Opening an experiment from a built-in name, a file or a run folder, and applying settings to it."""

import dataclasses
import importlib
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError, Scenario, read_settings, unknown
from ..loading.scenario_file import load_file
from ..store.folder import (
    MANIFEST,
    RESULT,
    RUNS,
    SCENARIO,
    PathLike,
    absolute,
    as_data,
    brain_files,
    read_manifest,
)
from ..store.privacy import shortened
from ..store.versions import check_versions
from .catalogue import built_in, summary_of
from .copies import Copies, copies_of
from .experiment import Experiment, with_families_for
from .saved_inputs import SavedInputs

ScenarioSource = Scenario | PathLike
"""A Scenario, a built-in name, a .py file or a run folder."""

_log = logging.getLogger("ecotope")


def load_scenario(
    scenario: ScenarioSource, *, set: Mapping[str, Any] | None = None, settings: PathLike | None = None
) -> Scenario:
    """The scenario of a built-in name, a .py file or a run folder, with a settings file and then `set` applied."""
    return open_experiment(scenario, set, settings).scenario


def open_experiment(
    source: ScenarioSource, changes: Mapping[str, Any] | None = None, settings: PathLike | None = None
) -> Experiment:
    experiment = _open(source)
    return experiment.changed(changes_for(experiment.scenario, changes, settings)).with_all_inputs()


def changes_for(scenario: Scenario, changes: Mapping[str, Any] | None, settings: PathLike | None) -> dict[str, Any]:
    """A settings file and then `changes`, as one mapping. A path in the file is relative to the file."""
    from_file = read_settings(os.path.expanduser(settings)) if settings else {}
    scenario = with_families_for(scenario, [*from_file, *(changes or {})])
    for key, value in from_file.items():
        if settings and isinstance(value, str) and _takes_path(scenario, key):
            from_file[key] = Path(settings).expanduser().parent / os.path.expanduser(value)
    typed = {
        key: os.path.expanduser(value) if isinstance(value, str) and _takes_path(scenario, key) else value
        for key, value in (changes or {}).items()
    }
    return from_file | typed


def reopen(folder: Path, manifest: dict[str, Any]) -> Experiment:
    """A folder's experiment, to go on with: exactly the code and the inputs that it began with."""
    check_versions(folder, manifest["versions"])
    SavedInputs(folder, manifest).check_unchanged()
    return _from_folder(folder, manifest, exact=True).with_all_inputs()


def run_folder(source: ScenarioSource) -> Path | None:
    """The folder that a source names, if it does."""
    if not isinstance(source, str | os.PathLike) or _built_in_name(source):
        return None
    return folder if ((folder := absolute(source)) / MANIFEST).exists() else None


def _open(source: ScenarioSource) -> Experiment:
    if isinstance(source, Scenario):
        return Experiment(source, {"kind": "object", "name": "scenario", "description": source.description})
    if not isinstance(source, str | os.PathLike):
        raise EcotopeError(f"a scenario is a Scenario, a name, a .py file or a run, not {type(source).__name__}.")
    typed, path = os.fspath(source), absolute(source)
    if name := _built_in_name(source):
        return _built_in(name)
    if run_folder(source):
        manifest = read_manifest(path)
        if manifest["command"] == "sweep":
            raise EcotopeError(f"{typed} is a sweep. Name one of its runs, in {os.path.join(typed, RUNS)}.")
        if manifest["command"] == "train" and not (path / RESULT).exists():
            _log.warning("%s has not finished training, so its champions are only the best so far.", typed)
        experiment = _from_folder(path, manifest, exact=False)
        SavedInputs(path, manifest).warn_of_edits()
        return dataclasses.replace(experiment, arguments=[shortened(typed)])
    if path.suffix.lower() == ".py":
        return dataclasses.replace(_from_file(path), arguments=[shortened(typed)])
    if path.is_file() or os.path.dirname(typed):
        raise EcotopeError(f"{typed} is neither a .py file nor a run folder.")
    raise EcotopeError(f"{unknown('scenario', typed, built_in())} A .py file or a run folder will do too.")


def _built_in_name(source: PathLike) -> str | None:
    return name if isinstance(source, str) and (name := source.replace("_", "-")) in built_in() else None


def _built_in(name: str) -> Experiment:
    if name not in built_in():
        raise EcotopeError(unknown("scenario", name, built_in()))
    file = built_in()[name]
    scenario, source = importlib.import_module(f"ecotope.scenarios.{file.stem}").scenario, file.read_bytes()
    origin = {"kind": "built-in", "name": name, "description": summary_of(source)}
    return Experiment(scenario, origin, Copies({f"{SCENARIO}/{file.name}": source}), [name])


def _from_file(file: Path) -> Experiment:
    loaded = load_file(file)
    copies, place = copies_of(loaded)
    description = loaded.scenario.description or summary_of(loaded.files[file])
    origin = {"kind": "file", "name": file.stem, "description": description, "file": place}
    return Experiment(loaded.scenario, origin, copies, loaded=loaded, homes=(file.parent,))


def _from_folder(folder: Path, manifest: dict[str, Any], exact: bool) -> Experiment:
    origin = manifest["scenario"]
    if origin.get("kind") not in ("built-in", "file"):
        raise EcotopeError(
            f"{folder} was made from a Scenario object, so it holds no code to resume or to run. Pass that object "
            "again, with this folder as `repeat=`, as `start=` or among `brains=`. Put the scenario in a .py "
            "file to have both."
        )
    if origin["kind"] == "built-in":
        experiment = _built_in(origin["name"])
    else:
        loaded, copies = SavedInputs(folder, manifest).load(exact)
        about = {key: origin.get(key, "") for key in ("kind", "name", "description", "file")}
        experiment = Experiment(loaded.scenario, about, copies, loaded=loaded, homes=(loaded.file.parent,))
    return as_in_folder(experiment, folder, manifest)


def as_in_folder(experiment: Experiment, folder: Path, manifest: dict[str, Any]) -> Experiment:
    """With a folder's settings, inputs and brains, but not its code."""
    recorded, missing, saved_inputs = dict(manifest["settings"]), {}, SavedInputs(folder, manifest)
    scenario = with_families_for(experiment.scenario, recorded)
    for key, places in manifest["inputs"].items():
        try:
            recorded[key] = saved_inputs.setting(key, places)
        except EcotopeError as error:
            missing[key] = error
            del recorded[key]
    now = as_data(scenario.settings.flat())
    if gone := sorted(recorded.keys() - now.keys()):
        _log.warning("%s has settings that its scenario no longer has: %s.", folder, ", ".join(gone))
    scenario = scenario.set({key: value for key, value in recorded.items() if now.get(key, value) != value})
    brains: dict[str, Any] = {
        role: [folder / brain["file"] if "file" in brain else brain.get("champion") for brain in listed]
        for role, listed in manifest["options"].get("brains", {}).items()
    }
    brains |= brain_files(folder)
    if manifest["command"] == "train" and not brains:
        brains = dict.fromkeys(scenario.brains, folder)  # refused if they are used: there is no champion yet
    homes = (*experiment.homes, folder)
    return dataclasses.replace(experiment, scenario=scenario, arguments=[], brains=brains, homes=homes, missing=missing)


def _takes_path(scenario: Scenario, key: str) -> bool:
    group, _, name = key.partition(".")
    declared = getattr(type(scenario.settings.get(group)), "__pydantic_fields__", {}).get(name)
    return declared is not None and Path in (declared.annotation, *getattr(declared.annotation, "__args__", ()))
