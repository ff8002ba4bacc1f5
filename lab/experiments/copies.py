"""Where a run folder keeps a scenario's files and inputs, and what it leaves out."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..loading.scenario_file import LoadedFile
from ..loading.user_code import is_users
from ..store.folder import INPUTS, MANIFEST, MOST_BYTES, SCENARIO, absolute
from ..store.privacy import fingerprint, is_hidden, is_near, shortened

ELSEWHERE = f"{INPUTS}/elsewhere"
HOME = "home"
"""Among the origins, the folder that the scenario's file was in before any copy was made."""
_MOST_FILES = 1000


@dataclass
class Copies:
    """Each of these goes by its place in a run folder."""

    files: dict[str, bytes] = field(default_factory=dict)
    left_out: dict[str, str | None] = field(default_factory=dict)
    """A hidden file's fingerprint; None for the rest."""
    origins: dict[str, str] = field(default_factory=dict)
    """The absolute paths, which stay on this machine."""

    def __or__(self, other: "Copies") -> "Copies":
        return Copies(self.files | other.files, self.left_out | other.left_out, self.origins | other.origins)

    def add(self, place: str, file: Path, contents: bytes, hidden: bool) -> None:
        self.origins[place] = str(file)
        if hidden:
            self.left_out[place] = fingerprint(contents)
        else:
            self.files[place] = contents

    def add_setting(self, under: str, value: Any, homes: Iterable[Path]) -> Any:
        """Take in what a setting's paths name. Gives the value with their places instead."""
        numbers = itertools.count()

        def place_of(path: str | Path) -> str:
            folder = under if is_path(value) else f"{under}/{next(numbers)}"
            return self._add_path(f"{folder}/{absolute(path).name}", path, [Path.cwd(), *homes])

        return with_paths(value, place_of)

    def _add_path(self, place: str, typed: str | Path, homes: list[Path]) -> str:
        path = absolute(typed)
        if path.is_file():
            self.add(place, path, path.read_bytes(), is_users(path) and is_hidden(path, homes))
            return place
        if path.is_dir() and isinstance(typed, Path):
            files = [] if is_hidden(path, homes) or any(h.is_relative_to(path) for h in homes) else _files_in(path)
            for file in files:
                name = f"{place}/{file.relative_to(path).as_posix()}"
                if is_hidden(file, [path]):
                    self.left_out[name] = None
                else:
                    self.add(name, file, file.read_bytes(), hidden=False)
            if any(name.startswith(f"{place}/") for name in self.files):
                return place
            self.left_out[place] = None
        if shortened(typed) == str(typed):
            return str(typed)
        self.origins[place] = typed if isinstance(typed, str) else str(path)
        return place


def copies_of(loaded: LoadedFile) -> tuple[Copies, str]:
    """A scenario's files, laid out so that it finds them again, and the place of its own."""
    home = loaded.file.parent
    near = {path for path in loaded.files if path in loaded.relative or is_near(path, home)} | {loaded.file}
    root = Path(os.path.commonpath([path.parent for path in near]))
    copies, places = Copies(origins={HOME: str(home)}), {}
    for path, contents in loaded.files.items():
        hidden = path != loaded.file and is_hidden(path, [home])
        if path in near:
            steps = [step for step in (*reversed(path.parents), path) if root in step.parents]
            names = (f"_{s.name[1:]}" if s.name[0] == "." and loaded.file.is_relative_to(s) else s.name for s in steps)
            places[path] = "/".join([SCENARIO, *names])
        else:
            places[path] = f"{ELSEWHERE}/{fingerprint(contents)}/{path.name}"
        copies.add(places[path], path, contents, hidden)
    return copies, places[loaded.file]


def is_path(value: Any) -> bool:
    """A Path, or text that is plainly an absolute path on this machine."""
    if type(value) is not str:
        return isinstance(value, Path)
    return os.path.isabs(value) and any(os.path.exists(p) for p in (Path(value), *Path(value).parents) if p.name)


def with_paths(value: Any, change: Callable[[Any], Any], wanted: Callable[[Any], bool] = is_path) -> Any:
    """A setting's value, with each path in it changed."""
    if isinstance(value, list | tuple):
        return [with_paths(item, change, wanted) for item in value]
    if isinstance(value, dict):
        return {key: with_paths(item, change, wanted) for key, item in value.items()}
    return change(value) if wanted(value) else value


def _files_in(folder: Path) -> list[Path]:
    """No files if they are too many or too large to copy, or if runs are kept there."""

    def walk() -> Iterator[Path]:
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
            yield from filter(Path.is_file, (Path(parent, name) for name in sorted(names)))

    files = list(itertools.islice(walk(), _MOST_FILES + 1))
    small = len(files) <= _MOST_FILES and sum(file.stat().st_size for file in files) <= MOST_BYTES
    return files if small and all(file.name != MANIFEST for file in files) else []
