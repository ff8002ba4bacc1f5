"""Playing a run folder again: finding its inputs, and checking that they are what it began with."""

import atexit
import functools
import logging
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError
from ..loading.scenario_file import LoadedFile, load_file
from ..store.folder import INPUTS, SCENARIO, checksum, remove_bytecode, write
from ..store.origins import load_origins
from .copies import ELSEWHERE, HOME, Copies, with_paths

_log = logging.getLogger("ecotope")


class SavedInputs:
    """The code and inputs of a run folder. A file goes by its place: its path within the folder."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self._folder, self._manifest = folder, manifest
        self._files: dict[str, str] = manifest["files"]
        self._hidden: dict[str, str] = {place: mark for place, mark in manifest.get("left_out", {}).items() if mark}
        self._checksums = self._files | self._hidden
        self._origins = load_origins(str(manifest.get("origins")))

    def check_unchanged(self) -> None:
        for place, recorded in self._checksums.items():
            if not (file := self._find(place)).is_file():
                if place not in self._hidden:
                    raise self._changed(f"{file} is missing. Put it back")
            elif not checksum(file.read_bytes()).startswith(recorded):
                raise self._changed(f"{file} is not as it was when the run began. Put it back")

    def warn_of_edits(self) -> None:
        """Call it once the scenario has loaded, which shows that it takes nothing from an edited original."""
        for place, original in self._origins.items():
            if not Path(original).is_file() or self._find(place) == Path(original):
                if place in self._hidden and Path(original).is_file():
                    _log.warning("Using %s, which is hidden and so not in the run.", original)
            elif place in self._files and checksum(Path(original).read_bytes()) != self._files[place]:
                _log.warning(
                    "%s has changed since this run began. The run uses its own copy, %s.", original, self._find(place)
                )

    def setting(self, key: str, recorded: Any) -> Any:
        """A setting's value, with the present paths of its inputs for their places."""

        def located(place: str) -> str:
            if (file := self._find(place)).exists():
                return str(file)
            if any(f"{other}/".startswith(f"{place}/") for other in self._checksums):
                raise EcotopeError(f"{self._missing(place)} Or name another with --set {key}=FILE.")
            if place not in self._origins:
                _log.warning("%s named a path on another machine, and is now %s.", key, file.name)
            return self._origins.get(place, file.name)

        return with_paths(recorded, located, lambda value: str(value).startswith(f"{INPUTS}/{key}/"))

    def load(self, exact: bool) -> tuple[LoadedFile, Copies]:
        """Its own copy of the scenario. Unless all must be `exact`, changed code and hidden files draw a warning."""
        places = [place for place in self._checksums if place.startswith((f"{SCENARIO}/", f"{ELSEWHERE}/"))]
        absent = [place for place in places if not self._find(place).is_file()]
        if lost := [place for place in absent if place.startswith(f"{SCENARIO}/") and place in self._files]:
            raise EcotopeError(self._missing(lost[0]))
        home = self._with_hidden_files([place for place in places if place not in absent])
        try:
            loaded = load_file(home / self._manifest["scenario"]["file"], self._manifest.get("code", ()))
        except EcotopeError as error:
            raise EcotopeError("\n".join([str(error), *map(self._missing, absent)])) from error
        finally:
            remove_bytecode(self._folder)
        names = {file.name for file in loaded.files}
        if lost := [place for place in absent if place in self._hidden and Path(place).name not in names]:
            raise EcotopeError(self._missing(lost[0]))
        for difference in self._differences(loaded, home, places):
            if exact:
                raise self._changed(f"{difference}. Put it back")
            _log.warning("This is not quite the scenario of %s: %s.", self._folder, difference)
        files = {place: self._find(place).read_bytes() for place in places if place not in (*absent, *self._hidden)}
        inside = (file for file in loaded.files if file.is_relative_to(home / SCENARIO))
        copies = Copies(files, {place: self._hidden[place] for place in places if place in self._hidden})
        for file in inside:
            place = file.relative_to(home).as_posix()
            copies.add(place, file, loaded.files[file], place in self._hidden or "/." in place)
            if place in copies.left_out:
                copies.files.pop(place, None)
        copies.origins |= {place: str(self._find(place)) for place in places}
        if HOME in self._origins:
            copies.origins[HOME] = self._origins[HOME]
            loaded.late_inputs.first_home = Path(self._origins[HOME])
        return loaded, copies

    def _differences(self, loaded: LoadedFile, home: Path, places: list[str]) -> list[str]:
        """A file that is read by its full path is not the folder's copy. Going on with another is always refused."""
        differences = []
        for file, contents in loaded.files.items():
            inside = file.is_relative_to(home / SCENARIO)
            namesakes = [place for place in places if Path(place).name == file.name]
            if not any(checksum(contents).startswith(self._checksums[place]) for place in namesakes):
                if not inside and (copies := [place for place in namesakes if place in self._files]):
                    raise self._changed(
                        f"its scenario reads {file.name} from outside the folder, and that has changed. "
                        f"Put {self._folder / copies[0]} back at {file}"
                    )
                differences.append(f"{file} is not as it was when the run began")
        names = {file.name for file in loaded.files}
        for place in places:
            if Path(place).name not in names and not self._is_where_it_was(place):
                differences.append(f"the scenario no longer finds {Path(place).name}, which it read at first")
        recorded = self._manifest.get("code", loaded.code)
        for name in sorted(recorded.keys() | loaded.code.keys()):
            if recorded.get(name) != loaded.code.get(name):
                differences.append(f"the module {name} is not as it was when the run began")
        return differences

    def _is_where_it_was(self, place: str) -> bool:
        """One that a setting names as well is taken from the folder."""
        mark = self._files.get(place)
        named = any(other.startswith(INPUTS) and other != place and self._files[other] == mark for other in self._files)
        return named or Path(self._origins.get(place, "")).is_file()

    def _find(self, place: str) -> Path:
        """In the folder; or where it came from, if it was left out."""
        file, original = self._folder / place, Path(self._origins.get(place, ""))
        return original if place in self._hidden and not file.exists() and original.is_file() else file

    def _with_hidden_files(self, places: list[str]) -> Path:
        """The folder, or a private copy of it in which the scenario finds those too."""
        if all((self._folder / place).exists() for place in places if place.startswith(f"{SCENARIO}/")):
            return self._folder
        held = (file.relative_to(self._folder).as_posix() for file in (self._folder / SCENARIO).rglob("*"))
        files = {place: self._find(place) for place in sorted({*held, *places})}
        return _private_folder(tuple((place, file.read_bytes()) for place, file in files.items() if file.is_file()))

    def _missing(self, place: str) -> str:
        why = "was left out of the run because it is hidden" if place in self._hidden else "is missing from the run"
        return f"the input {Path(place).name} {why}. Put it at {self._folder / place}."

    def _changed(self, problem: str) -> EcotopeError:
        return EcotopeError(f"{self._folder} cannot go on with changed code or inputs: {problem}, or start a new run.")


@functools.cache
def _private_folder(files: tuple[tuple[str, bytes], ...]) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="ecotope-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for place, contents in files:
        if ".." not in Path(place).parts:
            write(folder / place, contents)
    return folder
