"""A scenario with its settings and its origin: what a command works on, and what a run folder keeps of it."""

import dataclasses
import importlib
import json
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..ecs import EcotopeError, Scenario, read_settings, unknown
from .catalogue import built_in, summary_of
from .folder import MANIFEST, RESULT, RUNS, PathLike, absolute, as_data, champion_files, checksum, read_manifest
from .loading import load_file, path_settings
from .versions import check_versions, versions

Source = Scenario | PathLike
"""A Scenario, a built-in name, a .py file or a run folder."""

_log = logging.getLogger("ecotope")


@dataclass(frozen=True)
class Experiment:
    scenario: Scenario
    origin: dict[str, Any]
    """The manifest's "scenario": its name, and whether it is built in, a file or an object."""
    files: dict[str, bytes] = field(default_factory=dict)
    """The scenario's files, by their places in a run folder."""
    arguments: list[str] = field(default_factory=list)
    """How a command line would ask for it."""
    brains: dict[str, Any] = field(default_factory=dict)
    """Those of the run folder that it came from."""

    @property
    def name(self) -> str:
        return self.origin["name"]

    def changed(self, changes: Mapping[str, Any]) -> "Experiment":
        scenario = _with_neat(self.scenario, changes).set(changes)
        flat = scenario.settings.flat()
        arguments = [word for key in changes for word in ("--set", f"{key}={as_text(flat[key])}")]
        return dataclasses.replace(self, scenario=scenario, arguments=[*self.arguments, *arguments])

    def scaled(self, factor: float) -> "Experiment":
        arguments = [*self.arguments, "--scale", as_text(factor)]
        return dataclasses.replace(self, scenario=self.scenario.scaled(factor), arguments=arguments)

    def record(
        self, command: str, seed: int, options: dict[str, Any], arguments: list[str]
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        """The manifest and the files of a folder in which this is to be run."""
        paths = {key: path for key, path in path_settings(self.scenario).items() if path.is_file()}
        inputs = {key: f"inputs/{key}/{path.name}" for key, path in paths.items()}
        repeat = ["ecotope", command, *self.arguments, *arguments, "--seed", str(seed)]
        colours = {name: getattr(look, "colour", None) for name, look in self.scenario.looks.items()}
        manifest = {
            "command": command,
            "scenario": self.origin,
            "seed": seed,
            "options": options,
            "repeat": None if self.origin["kind"] == "object" else repeat,
            "settings": self.scenario.settings.flat() | inputs,
            "inputs": inputs,
            "versions": versions(),
            "colours": {name: colour for name, colour in colours.items() if isinstance(colour, str)},
        }
        return manifest, self.files | {inputs[key]: path.read_bytes() for key, path in paths.items()}


def load_scenario(
    scenario: Source, *, set: Mapping[str, Any] | None = None, settings: PathLike | None = None
) -> Scenario:
    """The scenario of a built-in name, a .py file or a run folder, with a settings file and then `set` applied."""
    return open_experiment(scenario, set, settings).scenario


def open_experiment(
    source: Source, changes: Mapping[str, Any] | None = None, settings: PathLike | None = None
) -> Experiment:
    experiment = _open(source)
    return experiment.changed(changes_for(experiment.scenario, changes, settings))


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
    for name, recorded in manifest["files"].items():
        if not (folder / name).is_file() or checksum((folder / name).read_bytes()) != recorded:
            raise EcotopeError(
                f"{folder} cannot go on with changed code or inputs: {folder / name} is not as it was when the run "
                "began. Put it back, or start a new run."
            )
    experiment = _from_folder(folder, manifest)
    for name, contents in experiment.files.items():
        if checksum(contents) not in manifest["files"].values():
            raise EcotopeError(
                f"{folder} cannot go on with changed code or inputs: its scenario reads {Path(name).name} from outside "
                "the folder, and that has changed. Put it back from the folder's copy, or start a new run."
            )
    return experiment


def warn_of_edits(folder: Path, manifest: dict[str, Any]) -> None:
    """Say so if the user has edited the files that a folder was copied from."""
    if root := manifest["scenario"].get("copied_from"):
        for name, recorded in manifest["files"].items():
            original = Path(root, name.removeprefix("scenario/"))
            if name.startswith("scenario/") and original.is_file() and checksum(original.read_bytes()) != recorded:
                _log.warning(
                    "%s has changed since this run began. The run uses its own copy, %s.", original, folder / name
                )


def as_text(value: Any) -> str:
    """A setting's value as it would be typed."""
    return value if isinstance(value, str) else json.dumps(as_data(value))


def _open(source: Source) -> Experiment:
    if isinstance(source, Scenario):
        return Experiment(source, {"kind": "object", "name": "scenario", "description": source.description})
    if not isinstance(source, str | os.PathLike):
        raise EcotopeError(f"a scenario is a Scenario, a name, a .py file or a run, not {type(source).__name__}.")
    typed, path = os.fspath(source), absolute(source)
    if isinstance(source, str) and typed.replace("_", "-") in built_in():
        return _built_in(typed.replace("_", "-"))
    if (path / MANIFEST).exists():
        manifest = read_manifest(path)
        if manifest["command"] == "sweep":
            raise EcotopeError(f"{typed} is a sweep. Name one of its runs, in {os.path.join(typed, RUNS)}.")
        if manifest["command"] == "train" and not (path / RESULT).exists():
            _log.warning("%s has not finished training, so its champions are only the best so far.", typed)
        warn_of_edits(path, manifest)
        return dataclasses.replace(_from_folder(path, manifest), arguments=[typed])
    if path.suffix.lower() == ".py":
        return dataclasses.replace(_from_file(path), arguments=[typed])
    if path.is_file() or os.path.dirname(typed):
        raise EcotopeError(f"{typed} is neither a .py file nor a run folder.")
    raise EcotopeError(f"{unknown('scenario', typed, built_in())} A .py file or a run folder will do too.")


def _built_in(name: str) -> Experiment:
    if name not in built_in():
        raise EcotopeError(unknown("scenario", name, built_in()))
    file = built_in()[name]
    scenario, source = importlib.import_module(f"..scenarios.{file.stem}", __package__).scenario, file.read_bytes()
    origin = {"kind": "built-in", "name": name, "description": summary_of(source)}
    return Experiment(scenario, origin, {f"scenario/{file.name}": source}, [name])


def _from_file(file: Path) -> Experiment:
    scenario, read = load_file(file)
    read = {path: contents for path, contents in read.items() if path.drive == file.drive}
    root = Path(os.path.commonpath([path.parent for path in read]))
    places = {path: f"scenario/{path.relative_to(root).as_posix()}" for path in read}
    origin = {
        "kind": "file",
        "name": file.stem,
        "description": scenario.description or summary_of(read[file]),
        "file": places[file],
        "copied_from": str(root),
    }
    return Experiment(scenario, origin, {places[path]: contents for path, contents in read.items()})


def _from_folder(folder: Path, manifest: dict[str, Any]) -> Experiment:
    origin = manifest["scenario"]
    if origin.get("kind") not in ("built-in", "file"):
        raise EcotopeError(
            f"{folder} was made from a Scenario object, so it holds no code to resume or to run. Pass that object "
            "again, with this folder as `start=` or among `brains=`. Put the scenario in a .py file to have both."
        )
    experiment = _built_in(origin["name"]) if origin["kind"] == "built-in" else _from_file(folder / origin["file"])
    recorded = manifest["settings"] | {key: folder / name for key, name in manifest["inputs"].items()}
    scenario = _with_neat(experiment.scenario, recorded)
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
    return Experiment(scenario, experiment.origin, experiment.files, brains=brains)


def _with_neat(scenario: Scenario, changes: Mapping[str, Any]) -> Scenario:
    """A role that is given a NEAT config file gets NEAT brains."""
    known = scenario.settings.flat()
    roles = [key.removesuffix("_brain.config") for key in changes if key.endswith("_brain.config") and key not in known]
    if not roles:
        return scenario
    from ..brains import Neat
    from ..systems.brain import channels_of

    for role in roles:
        channels_of(scenario, role)
    return scenario.extend(brains=dict.fromkeys(roles, Neat()))


def _takes_path(scenario: Scenario, key: str) -> bool:
    group, _, name = key.partition(".")
    declared = getattr(type(scenario.settings.get(group)), "__pydantic_fields__", {}).get(name)
    if declared is None:
        return key.endswith("_brain.config")
    return Path in (declared.annotation, *getattr(declared.annotation, "__args__", ()))
