"""Running a user's scenario file afresh, and noting every file that it depends on."""

import importlib
import os
import threading
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from ...ecs import EcotopeError, Scenario, read_text
from ..store.folder import checksum
from ..store.privacy import is_hidden
from .failures import blame
from .file_events import listen
from .importer import MAIN, Importer
from .late_inputs import LateInputs
from .user_code import is_users, source_of, users_code

_OWN_BUSINESS = ("importlib._bootstrap", "_frozen_importlib", "ecotope.ecs.compiler", "numba", "linecache")
_LOCK = threading.RLock()  # loading changes the process's modules and working folder


class LoadedFile(NamedTuple):
    scenario: Scenario
    file: Path
    files: dict[Path, bytes]
    """The file itself, its own modules, and all that it has read."""
    relative: set[Path]
    """Those that it has read by a relative path."""
    code: dict[str, str]
    """The checksum of each of the user's other modules that it reaches."""
    libraries: set[str]
    late_inputs: LateInputs


def load_file(file: Path, also: Iterable[str] = ()) -> LoadedFile:
    """Run a file for its `scenario`. `also` names modules that count as reached."""
    read_text(file, "scenario file")
    with _LOCK:
        if Importer.is_loading():
            raise EcotopeError(f"a scenario cannot load {file} as it loads itself. Import that file instead.")
        late_inputs = LateInputs(file.parent)
        importer = Importer(file, late_inputs.note_import)
        reads = _Reads(importer, late_inputs)
        listen(reads.hear)
        try:
            with importer.loading():
                scenario = getattr(importlib.import_module(MAIN), "scenario", None)
                if not isinstance(scenario, Scenario):
                    has = "has none" if scenario is None else f"has a {type(scenario).__name__} there"
                    raise EcotopeError(f"{file} must end with `scenario = Scenario(...)`, and {has}.")
                scenario = _anchored(scenario, reads)
        except (Exception, SystemExit) as error:
            raise EcotopeError(blame(error) or str(error)) from error
        finally:
            reads.loading = False
        importer.survey(also)
        files = {path: source_of(name, path) for name, path in importer.own.items()} | reads.contents()
        code = {name: checksum(source_of(name, p).replace(b"\r\n", b"\n")) for name, p in importer.others.items()}
        return LoadedFile(scenario, file, files, reads.relative, code, importer.libraries, late_inputs)


def setting_values(scenario: Scenario) -> dict[str, Any]:
    """As the groups hold them, by key."""
    keys = (key.partition(".") for key in scenario.settings.flat())
    return {f"{group}.{name}": getattr(scenario.settings[group], name) for group, _, name in keys}


def _anchored(scenario: Scenario, reads: "_Reads") -> Scenario:
    """Files that are only named so far will be read later, from another working folder."""

    def anchor(value: Any, needed: bool) -> Any:
        if type(value) in (list, tuple):
            return type(value)(anchor(item, needed) for item in value)
        if not (isinstance(value, Path) or (needed and isinstance(value, str))) or not os.path.isfile(value):
            return value
        file, home = Path(os.path.abspath(value)), Path.cwd()
        if needed or ((file.is_relative_to(home) or not os.path.isabs(value)) and not is_hidden(file, [home])):
            reads.add(os.fspath(value))  # a setting's default too, since its group may check that it exists
        return file

    champions = {role: {n: anchor(c, True) for n, c in named.items()} for role, named in scenario.champions.items()}
    if champions != scenario.champions:
        scenario = scenario.extend(champions=champions)
    values = setting_values(scenario).items()
    return scenario.set({key: new for key, value in values if (new := anchor(value, False)) is not value})


class _Reads:
    """Sorts out the files that are opened on behalf of the user's code, and not of a library or of ours."""

    def __init__(self, importer: Importer, late_inputs: LateInputs) -> None:
        self._importer, self._late_inputs = importer, late_inputs
        self.loading = True
        self.relative: set[Path] = set()
        self._readers: dict[Path, str] = {}

    def hear(self, action: str, path: str, frame: FrameType) -> None:
        if action == "run" and self._is_importing(frame):
            return
        if not (reader := self._reader(frame, action)):
            return
        if action == "read" and not os.path.lexists(path):
            self._late_inputs.fetch(path)
        if action == "write":
            self._late_inputs.note_write(path)
        elif os.path.isfile(path) and is_users(os.path.abspath(path)):
            if self.loading:
                self.add(path, reader)
            else:
                self._late_inputs.note_read(path)
            if action == "run":
                users_code[path] = Path(path).read_bytes()

    def add(self, path: str, reader: str = MAIN) -> None:
        if is_users(file := Path(os.path.abspath(path))):
            self._readers[file] = reader
            self.relative |= set() if os.path.isabs(path) else {file}

    def contents(self) -> dict[Path, bytes]:
        files = {file: file.read_bytes() for file in self._readers if file.is_file()}
        for file, contents in files.items():
            self._importer.data_of_others(self._readers[file])[file] = contents
        return self._importer.data_of_others() | files

    def _reader(self, start: FrameType, action: str) -> str | None:
        """The user's module that is being loaded; or afterwards, the one whose function is at work."""
        others = __name__ if self.loading else "ecotope.lab."  # as it loads, a scenario may call the lab
        for frame, _ in traceback.walk_stack(start):
            name, at_top = frame.f_globals.get("__name__") or "", frame.f_code.co_name == "<module>"
            if name == listen.__module__ or (action == "run" and "importlib" in name):
                continue
            if frame.f_code.co_filename in users_code:
                if at_top or not self.loading:
                    return name or MAIN
            elif at_top or name.startswith((*_OWN_BUSINESS, others)):
                break
        return None

    @staticmethod
    def _is_importing(start: FrameType) -> bool:
        """Other than that, a file is run by its path, as `runpy` does."""
        callers = (frame.f_code for frame, _ in traceback.walk_stack(start))
        return next((c.co_name for c in callers if c.co_name in ("_find_and_load", "<module>")), "") == "_find_and_load"
