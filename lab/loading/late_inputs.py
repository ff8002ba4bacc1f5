"""Files and modules that a scenario turns to only as it runs. A run notes each, and goes on with no other version."""

import contextlib
import hashlib
import logging
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...ecs import EcotopeError
from ..store.folder import (
    FORMAT,
    INPUTS,
    LATE_INPUTS,
    MOST_BYTES,
    SCENARIO,
    checksum,
    encode,
    read_json,
    read_manifest,
    write,
)
from ..store.privacy import MARK, fingerprint, is_hidden

_log = logging.getLogger("ecotope")


class _Use(NamedTuple):
    file: Path
    spellings: list[str]
    """Of the ways in which the code may have named it, one will be the same when a copy of that code runs."""
    copy: bool


class LateInputs:
    def __init__(self, home: Path) -> None:
        """`home` is the scenario file's folder."""
        self._home = home
        self._uses: dict[Path, _Use | None] = {}
        self._folder: Path | None = None
        self.first_home: Path | None = None
        """If the scenario's file is a copy, the folder of its original."""

    def fetch(self, typed: str) -> None:
        """A copy is opening a file that it lacks, as no run had read it yet. Bring it from beside the original."""
        file = Path(os.path.abspath(typed))
        if self._folder and self.first_home and file.is_relative_to(self._folder / SCENARIO):
            original = self.first_home / self._way_to(file)
            if original.is_file() and _may_be_copied(original, self.first_home):
                _add_copy(self._folder, file.relative_to(self._folder).as_posix(), original)

    def note_read(self, typed: str) -> None:
        file = Path(os.path.abspath(typed))
        if file not in self._uses:
            self._note(_Use(file, [typed, f"beside {self._way_to(file)}"], copy=True))

    def note_write(self, typed: str) -> None:
        """What a scenario writes is no input, though it may read it back."""
        self._uses[Path(os.path.abspath(typed))] = None

    def note_import(self, name: str, file: Path, beside: bool) -> None:
        self._note(_Use(file, [f"module {name}"], copy=beside))

    @contextlib.contextmanager
    def kept_in(self, folder: Path) -> Iterator[None]:
        """While this process works in a folder that it holds."""
        self._folder = folder
        try:
            for use in list(filter(None, self._uses.values())):
                self._note(use)
            yield
        finally:
            self._folder = None

    def _way_to(self, file: Path) -> str:
        return Path(os.path.relpath(file, self._home) if file.drive == self._home.drive else file).as_posix()

    def _note(self, use: _Use) -> None:
        if self._folder and not use.file.is_relative_to(self._folder / INPUTS):
            self._keep(self._folder, use)
        self._uses[use.file] = use

    def _keep(self, folder: Path, use: _Use) -> None:
        with use.file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        keys = [fingerprint(os.fsencode(spelling)) for spelling in use.spellings if str(folder) not in spelling]
        noted = _notes_in(folder)["inputs"]
        if not all(digest.startswith(noted.get(key, "")) for key in keys):
            raise EcotopeError(
                f"the run cannot go on with changed code or inputs: {use.file} is not as it was when it was first "
                "used. Put it back, or start a new run."
            )
        if use.copy and not use.file.is_relative_to(folder) and noted.keys().isdisjoint(keys):
            self._copy(folder, use.file, digest)
        _add(folder, "inputs", dict.fromkeys(keys, digest[:MARK]))

    def _copy(self, folder: Path, file: Path, digest: str) -> None:
        manifest = read_manifest(folder)
        place = posixpath.normpath(posixpath.join(manifest["scenario"]["file"], "..", self._way_to(file)))
        if digest in manifest["files"].values():
            return
        if not (place.startswith(f"{SCENARIO}/") and _may_be_copied(file, self._home)):
            _log.warning("Left out of the folder: %s, which the scenario reads as it runs.", file)
        elif not (folder / place).exists():
            _add_copy(folder, place, file)
            _log.warning("Copied into the folder as well: %s", place)


def share_late_inputs(source: Path, target: Path) -> None:
    """Give one folder what another has copied, and hold it to what that has noted, as a sweep does its runs."""
    notes = _notes_in(source)
    for place in notes["copies"]:
        among_the_scenarios = place.startswith(f"{SCENARIO}/") and ".." not in Path(place).parts
        if among_the_scenarios and (source / place).is_file() and not (target / place).exists():
            _add_copy(target, place, source / place)
    _add(target, "inputs", notes["inputs"])


def _may_be_copied(file: Path, home: Path) -> bool:
    return file.stat().st_size <= MOST_BYTES and not is_hidden(file, [home])


def _add_copy(folder: Path, place: str, file: Path) -> None:
    write(folder / place, contents := file.read_bytes())
    _add(folder, "copies", {place: checksum(contents)})


def _notes_in(folder: Path) -> dict[str, Any]:
    notes = read_json(folder / LATE_INPUTS, "list of inputs") if (folder / LATE_INPUTS).exists() else {}
    return {"inputs": {}, "copies": {}} | notes | {"format": FORMAT}


def _add(folder: Path, part: str, entries: dict[str, str]) -> None:
    if entries and entries.keys() - (notes := _notes_in(folder))[part].keys():
        write(folder / LATE_INPUTS, encode(notes | {part: entries | notes[part]}))
