"""Files and modules that a scenario turns to only as it runs. A run notes each, and goes on with no other version."""

import contextlib
import hashlib
import logging
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...ecs import EcotopeError
from ..store.folder import FORMAT, INPUTS, LATE_INPUTS, MOST_BYTES, SCENARIO, encode, read_json, read_manifest, write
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
        noted = _noted_in(folder)
        if not all(digest.startswith(noted.get(key, "")) for key in keys):
            raise EcotopeError(
                f"the run cannot go on with changed code or inputs: {use.file} is not as it was when it was first "
                "used. Put it back, or start a new run."
            )
        if use.copy and not use.file.is_relative_to(folder) and noted.keys().isdisjoint(keys):
            self._copy(folder, use.file, digest)
        _add(folder, dict.fromkeys(keys, digest[:MARK]))

    def _copy(self, folder: Path, file: Path, digest: str) -> None:
        manifest = read_manifest(folder)
        place = posixpath.normpath(posixpath.join(manifest["scenario"]["file"], "..", self._way_to(file)))
        if digest in manifest["files"].values():
            return
        fits = place.startswith(f"{SCENARIO}/") and file.stat().st_size <= MOST_BYTES
        if not fits or is_hidden(file, [self._home]):
            _log.warning("Left out of the folder: %s, which the scenario reads as it runs.", file)
        elif not (folder / place).exists():
            write(folder / place, file.read_bytes())
            _log.warning("Copied into the folder as well: %s", place)


def share_late_inputs(source: Path, target: Path) -> None:
    """Hold one folder to what another has noted, as a sweep does its runs."""
    _add(target, _noted_in(source))


def _noted_in(folder: Path) -> dict[str, str]:
    return (
        read_json(folder / LATE_INPUTS, "list of inputs").get("inputs", {}) if (folder / LATE_INPUTS).exists() else {}
    )


def _add(folder: Path, inputs: dict[str, str]) -> None:
    if inputs and inputs.keys() - (noted := _noted_in(folder)).keys():
        write(folder / LATE_INPUTS, encode({"format": FORMAT, "inputs": inputs | noted}))
