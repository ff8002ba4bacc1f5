"""Taking a folder for a run: finding it free, and making it whole or not at all."""

import contextlib
import itertools
import logging
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError
from ...ecs.files import replace_file
from ..wording import listed
from .folder import (
    CHAMPIONS,
    FORMAT,
    HISTORY,
    INPUTS,
    LATE_INPUTS,
    MANIFEST,
    RUNS,
    SCENARIO,
    SCRATCH,
    SNAPSHOTS,
    absolute,
    checksum,
    encode,
    remove_bytecode,
    write,
    writing,
)
from .locking import LEASE, LOCK, held

_DRAFT_MANIFEST = ".run.json.new"
_COPIES = (SCENARIO, INPUTS)

_log = logging.getLogger("ecotope")


def check_free(folder: Path) -> None:
    """Refuse a folder that holds anything but the leavings of a run that was killed as it began."""
    if (folder / MANIFEST).exists():
        raise EcotopeError(f"{folder} already holds a run. Choose another --out, or carry on with `ecotope resume`.")
    if folder.exists() and not folder.is_dir():
        raise EcotopeError(f"{folder} is a file. Choose a new or empty folder for --out.")
    names = {entry.name for entry in folder.iterdir() if not _is_draft(entry)} if folder.exists() else set()
    if names - {LOCK, LEASE} and _DRAFT_MANIFEST not in names:
        raise EcotopeError(f"{folder} is not empty. Choose a new or empty folder for --out.")
    parent = next(parent for parent in (folder, *folder.parents) if parent.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise EcotopeError(f"cannot make {folder}: {parent} is not a folder that you can write to.")


def new_folder(name: str) -> Path:
    """`runs/NAME-N`, with the next unused number."""
    runs = absolute(RUNS)
    with writing(runs):
        runs.mkdir(exist_ok=True)
        taken = (re.fullmatch(rf"{re.escape(name)}-([0-9]+)", entry.name) for entry in runs.iterdir())
        for number in itertools.count(max((int(found[1]) for found in taken if found), default=0) + 1):
            with contextlib.suppress(FileExistsError):
                (folder := runs / f"{name}-{number}").mkdir()
                break
    return folder


@contextlib.contextmanager
def created(folder: Path, manifest: Mapping[str, Any], files: Mapping[str, bytes]) -> Iterator[None]:
    """Make a run folder and hold it. It is a run only once all its files are there.

    A run that fails before it has anything to show leaves the folder free for the next attempt.
    """
    check_free(folder)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        check_free(folder)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        hashes = {name: checksum(contents) for name, contents in files.items()}
        write(folder / _DRAFT_MANIFEST, encode({"format": FORMAT, "created": now, **manifest, "files": hashes}, 1))
        _remove_copies(folder)
        for name, contents in files.items():
            write(folder / name, contents)
        replace_file(folder / _DRAFT_MANIFEST, folder / MANIFEST)
        try:
            yield
        except Exception:
            begun = {entry.name for entry in folder.iterdir() if entry.is_dir() or entry.stat().st_size}
            if begun <= {MANIFEST, LOCK, LEASE, LATE_INPUTS, *_COPIES}:
                replace_file(folder / MANIFEST, folder / _DRAFT_MANIFEST)
                _remove_copies(folder)
                for name in HISTORY, LATE_INPUTS, _DRAFT_MANIFEST:
                    (folder / name).unlink(missing_ok=True)
            raise


def warn_of_left_out(manifest: Mapping[str, Any]) -> None:
    if places := manifest["left_out"]:
        _log.warning("Left out of the folder, as hidden or too large to copy: %s", listed(places))


def _remove_copies(folder: Path) -> None:
    for name in _COPIES:
        shutil.rmtree(folder / name, ignore_errors=True)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder for this process, and clear away what a killed one left."""
    with held(folder):
        if (folder / MANIFEST).exists():
            hidden = [file for place in (".", CHAMPIONS, SNAPSHOTS) for file in (folder / place).glob(".*")]
            for draft in filter(_is_draft, hidden):
                draft.unlink()
            shutil.rmtree(folder / SCRATCH, ignore_errors=True)
        try:
            yield
        finally:
            remove_bytecode(folder)


def _is_draft(path: Path) -> bool:
    """Whether a kill left it behind in `write_atomically`."""
    return path.name.startswith(".") and path.suffix == ".part"
