"""A scenario with its settings and its origin: what a command works on, and what a run folder keeps of it."""

import contextlib
import dataclasses
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError, Scenario
from ..loading.scenario_file import LoadedFile, setting_values
from ..store.folder import (
    INPUTS,
    as_data,
    as_text,
)
from ..store.origins import save_origins
from ..store.privacy import shortened
from ..store.versions import library_versions, versions
from .copies import Copies, with_paths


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
    loaded: LoadedFile | None = None
    """If it is a file."""
    homes: tuple[Path, ...] = ()
    """The folders that it came from. An input does not count as hidden because they are."""
    missing: dict[str, EcotopeError] = field(default_factory=dict)
    """The settings whose inputs its run folder lacks."""
    original: Scenario | None = None
    """The scenario before any setting was changed."""

    @property
    def name(self) -> str:
        return self.origin["name"]

    def changed(self, changes: Mapping[str, Any]) -> "Experiment":
        scenario = with_families_for(self.scenario, changes).set(changes)
        shown = shown_settings(scenario, changes)
        arguments = [*self.arguments, *(word for key in changes for word in ("--set", f"{key}={as_text(shown[key])}"))]
        original = self.original or self.scenario
        missing = {key: error for key, error in self.missing.items() if key not in changes}
        return dataclasses.replace(self, scenario=scenario, arguments=arguments, missing=missing, original=original)

    def scaled(self, factor: float) -> "Experiment":
        arguments = [*self.arguments, "--scale", as_text(factor)]
        return dataclasses.replace(self, scenario=self.scenario.scaled(factor), arguments=arguments)

    def check_training_sees_changes(self) -> None:
        if self.original and self.scenario.training:
            from ...evolution.checks import check_changes  # it loads the brains

            check_changes(self.original, self.scenario)

    def with_all_inputs(self) -> "Experiment":
        """Itself, unless it lacks an input."""
        for error in self.missing.values():
            raise error
        return self

    def working_in(self, folder: Path) -> contextlib.AbstractContextManager[None]:
        """Meanwhile, the folder notes what the scenario reads and imports as it runs."""
        return self.loaded.late_inputs.kept_in(folder) if self.loaded else contextlib.nullcontext()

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
        looks = {name: look for name, look in self.scenario.looks.items() if not getattr(look, "by", None)}
        colours = {name: getattr(look, "colour", None) for name, look in looks.items()}
        manifest = {
            "command": command,
            "scenario": self.origin,
            "seed": seed,
            "options": options,
            "repeat": None if self.origin["kind"] == "object" else repeat,
            "settings": settings | inputs,
            "inputs": inputs,
            "left_out": copies.left_out,
            "origins": save_origins(copies.origins),
            "code": self.loaded.code if self.loaded else {},
            "versions": versions() | library_versions(self.loaded.libraries if self.loaded else ()),
            "colours": {name: colour for name, colour in colours.items() if isinstance(colour, str)},
        }
        return manifest, copies.files


def shown_settings(scenario: Scenario, keys: Iterable[str]) -> dict[str, Any]:
    """As data, with no absolute path."""
    flat, values = as_data(scenario.settings.flat()), setting_values(scenario)
    shown = {key: as_data(with_paths(values[key], shortened)) for key in keys}
    return {key: flat[key] if value == as_data(values[key]) else value for key, value in shown.items()}


def brain_argument(brain: Any) -> str:
    """As it would be typed, if it can be."""
    return shortened(brain) if isinstance(brain, str | os.PathLike) else "GENOME"


def with_families_for(scenario: Scenario, keys: Iterable[str]) -> Scenario:
    """A setting that the scenario lacks may be one of another brain family, which the role is then given."""
    known = scenario.settings.flat()
    if not (lacking := [key for key in keys if key not in known]):
        return scenario
    from ...systems.brain import swap_families  # brains load numba's compiler, which other scenarios do without

    return swap_families(scenario, lacking)
