"""A scenario with its settings and its origin: what a command works on, and what a run folder keeps of it."""

import contextlib
import dataclasses
import importlib
import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError, Scenario, read_settings, unknown
from ..loading.scenario_file import Loaded, load_file, setting_values
from ..store.folder import (
    INPUTS,
    MANIFEST,
    RESULT,
    RUNS,
    SCENARIO,
    PathLike,
    absolute,
    as_data,
    as_text,
    champion_files,
    read_manifest,
)
from ..store.privacy import shortened
from ..store.versions import check_versions, library_versions, versions
from .catalogue import built_in, summary_of
from .copies import Copies, copies_of, with_paths
from .saved_inputs import Holdings, remember

Source = Scenario | PathLike
"""A Scenario, a built-in name, a .py file or a run folder."""

_log = logging.getLogger("ecotope")


@dataclass(frozen=True)
class Experiment:
    scenario: Scenario
    origin: dict[str, Any]
    """The manifest's "scenario": its name, and whether it is built in, a file or an object."""
    copies: Copies = field(default_factory=Copies)
    """Of the scenario's files."""
    arguments: list[str] = field(default_factory=list)
    """How a command line would ask for it."""
    brains: dict[str, Any] = field(default_factory=dict)
    """Those of the run folder that it came from."""
    loaded: Loaded | None = None
    """If it is a file."""
    homes: tuple[Path, ...] = ()
    """The folders that it came from. An input does not count as hidden because they are."""
    missing: dict[str, EcotopeError] = field(default_factory=dict)
    """The settings whose inputs its run folder lacks."""

    @property
    def name(self) -> str:
        return self.origin["name"]

    def changed(self, changes: Mapping[str, Any]) -> "Experiment":
        scenario = _with_neat(self.scenario, changes).set(changes)
        shown = shown_settings(scenario, changes)
        arguments = [*self.arguments, *(word for key in changes for word in ("--set", f"{key}={as_text(shown[key])}"))]
        missing = {key: error for key, error in self.missing.items() if key not in changes}
        return dataclasses.replace(self, scenario=scenario, arguments=arguments, missing=missing)

    def scaled(self, factor: float) -> "Experiment":
        arguments = [*self.arguments, "--scale", as_text(factor)]
        return dataclasses.replace(self, scenario=self.scenario.scaled(factor), arguments=arguments)

    def whole(self) -> "Experiment":
        """Itself, unless it lacks an input."""
        for error in self.missing.values():
            raise error
        return self

    def working_in(self, folder: Path) -> contextlib.AbstractContextManager[None]:
        """Meanwhile, the folder notes what the scenario reads and imports as it runs."""
        return self.loaded.later.kept_in(folder) if self.loaded else contextlib.nullcontext()

    def inputs(self, copies: Copies, keys: Iterable[str], slot: str = "") -> dict[str, Any]:
        """Add what these settings name to `copies`. Gives those that hold a path, with its place instead."""
        values = setting_values(self.scenario)
        placed = {key: copies.add_setting(f"{INPUTS}/{key}{slot}", values[key], self.homes) for key in keys}
        return {key: value for key, value in placed.items() if as_data(value) != as_data(values[key])}

    def record(
        self, command: str, seed: int, options: dict[str, Any], arguments: list[str], more: Copies | None = None
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        """The manifest and the files of a folder in which this is to be run."""
        copies, settings = self.copies | (more or Copies()), self.scenario.settings.flat()
        inputs = self.inputs(copies, settings)
        repeat = ["ecotope", command, *self.arguments, *arguments, "--seed", str(seed)]
        colours = {name: getattr(look, "colour", None) for name, look in self.scenario.looks.items()}
        manifest = {
            "command": command,
            "scenario": self.origin,
            "seed": seed,
            "options": options,
            "repeat": None if self.origin["kind"] == "object" else repeat,
            "settings": settings | inputs,
            "inputs": inputs,
            "left_out": copies.left_out,
            "origins": remember(copies.origins),
            "code": self.loaded.code if self.loaded else {},
            "versions": versions() | library_versions(self.loaded.libraries if self.loaded else ()),
            "colours": {name: colour for name, colour in colours.items() if isinstance(colour, str)},
        }
        return manifest, copies.files


def load_scenario(
    scenario: Source, *, set: Mapping[str, Any] | None = None, settings: PathLike | None = None
) -> Scenario:
    """The scenario of a built-in name, a .py file or a run folder, with a settings file and then `set` applied."""
    return open_experiment(scenario, set, settings).scenario


def open_experiment(
    source: Source, changes: Mapping[str, Any] | None = None, settings: PathLike | None = None
) -> Experiment:
    experiment = _open(source)
    return experiment.changed(changes_for(experiment.scenario, changes, settings)).whole()


def changes_for(scenario: Scenario, changes: Mapping[str, Any] | None, settings: PathLike | None) -> dict[str, Any]:
    """A settings file and then `changes`, as one mapping. A path in the file is relative to the file."""
    from_file = read_settings(os.path.expanduser(settings)) if settings else {}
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
    Holdings(folder, manifest).check_unchanged()
    return _from_folder(folder, manifest, exact=True).whole()


def run_folder(source: Source) -> Path | None:
    """The folder that a source names, if it does."""
    if not isinstance(source, str | os.PathLike) or _built_in_name(source):
        return None
    return folder if ((folder := absolute(source)) / MANIFEST).exists() else None


def shown_settings(scenario: Scenario, keys: Iterable[str]) -> dict[str, Any]:
    """As data, with no absolute path."""
    flat, values = as_data(scenario.settings.flat()), setting_values(scenario)
    shown = {key: as_data(with_paths(values[key], shortened)) for key in keys}
    return {key: flat[key] if value == as_data(values[key]) else value for key, value in shown.items()}


def brain_argument(brain: Any) -> str:
    """As it would be typed, if it can be."""
    return shortened(brain) if isinstance(brain, str | os.PathLike) else "GENOME"


def _open(source: Source) -> Experiment:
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
        Holdings(path, manifest).warn_of_edits()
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
            "again, with this folder as `start=` or among `brains=`. Put the scenario in a .py file to have both."
        )
    holdings = Holdings(folder, manifest)
    if origin["kind"] == "built-in":
        experiment = _built_in(origin["name"])
    else:
        loaded, copies = holdings.load(exact)
        about = {key: origin.get(key, "") for key in ("kind", "name", "description", "file")}
        experiment = Experiment(loaded.scenario, about, copies, loaded=loaded, homes=(loaded.file.parent,))
    recorded, missing = dict(manifest["settings"]), {}
    scenario = _with_neat(experiment.scenario, recorded)
    for key, places in manifest["inputs"].items():
        try:
            recorded[key] = holdings.setting(key, places)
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
    brains |= champion_files(folder)
    if manifest["command"] == "train" and not brains:
        brains = dict.fromkeys(scenario.brains, folder)  # refused if they are used: there is no champion yet
    homes = (*experiment.homes, folder)
    return dataclasses.replace(experiment, scenario=scenario, arguments=[], brains=brains, homes=homes, missing=missing)


def _with_neat(scenario: Scenario, changes: Mapping[str, Any]) -> Scenario:
    """A role that is given a NEAT config file gets NEAT brains."""
    known = scenario.settings.flat()
    roles = [key.removesuffix("_brain.config") for key in changes if key.endswith("_brain.config") and key not in known]
    if not roles:
        return scenario
    from ...brains import Neat
    from ...systems.brain import channels_of

    for role in roles:
        channels_of(scenario, role)
    return scenario.extend(brains=dict.fromkeys(roles, Neat()))


def _takes_path(scenario: Scenario, key: str) -> bool:
    group, _, name = key.partition(".")
    declared = getattr(type(scenario.settings.get(group)), "__pydantic_fields__", {}).get(name)
    if declared is None:
        return key.endswith("_brain.config")
    return Path in (declared.annotation, *getattr(declared.annotation, "__args__", ()))
