"""The files of a run or sweep folder: their names and format, and writing them safely."""

import contextlib
import hashlib
import itertools
import json
import math
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..ecs import EcotopeError, read_text, write_atomically

FORMAT = 1
MANIFEST, RESULT, HISTORY, CHECKPOINT = "run.json", "result.json", "history.jsonl", "checkpoint.json"
CHAMPIONS, PATHS, POPULATIONS, RECORDING = "champions", "paths", "populations.json", "recording"
RUNS, TABLE, FAILURE = "runs", "results.csv", "failure.json"
_LOCK, _UNBORN = ".lock", ".run.json.new"
_COPIES = ("scenario", "inputs")
_MANIFEST_KEYS = {
    "command": str, "scenario": dict, "seed": int, "options": dict, "settings": dict, "inputs": dict, "files": dict,
    "versions": dict,
}  # fmt: skip

PathLike = str | os.PathLike[str]


def absolute(path: PathLike) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def checksum(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


def as_data(value: Any) -> Any:
    """Strict JSON data: a number that is not finite becomes null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value


def encode(data: Any, indent: int | None = None) -> bytes:
    return json.dumps(as_data(data), indent=indent, default=plain).encode() + b"\n"


def plain(value: Any) -> Any:
    """What `json` is to write for an object that it does not know."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise EcotopeError(
        f"a {type(value).__name__} cannot be saved. A setting, and what `to_data`, `save` or an analysis returns, must "
        "consist of numbers, text, lists and dicts."
    )


def write(path: Path, contents: bytes) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, contents)


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EcotopeError(f"cannot write {path}: {error.strerror}. What was saved before is whole.") from None


def read_json(path: Path, what: str, remedy: str = "Restore it from a copy.") -> dict[str, Any]:
    """One of our own files, which says its format."""
    try:
        data = json.loads(read_text(path, what, limit=1 << 40))
    except (ValueError, RecursionError):
        data = None
    if not (isinstance(data, dict) and type(data.get("format")) is int):
        raise EcotopeError(f"the {what} {path} is cut off or damaged. {remedy}")
    if data["format"] > FORMAT:
        raise EcotopeError(f"{path} has format {data['format']}, and this version reads {FORMAT}. Upgrade ecotope.")
    return data


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        problem = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise EcotopeError(f"{folder} is not a run: {problem}.")
    manifest = read_json(folder / MANIFEST, "description of the run")
    for key, kind in _MANIFEST_KEYS.items():
        if not isinstance(manifest.get(key), kind):
            raise EcotopeError(f'{folder / MANIFEST} is damaged: it has no proper "{key}". Restore it from a copy.')
    return manifest


def write_result(folder: Path, result: Mapping[str, Any]) -> None:
    """This marks the run as finished, so it comes last."""
    write(folder / RESULT, encode({"format": FORMAT, **result}, 1))


def read_result(folder: Path) -> dict[str, Any] | None:
    """What the command printed, with the folder's present paths. None if it has not finished."""
    if not (folder / RESULT).exists():
        return None
    result = read_json(folder / RESULT, "result", "Delete it, and `ecotope resume` will write it again.")
    del result["format"]
    for champion in result.get("champions", {}).values():
        champion["file"] = str(folder / champion["file"])
    return {"run": str(folder), **result}


def champion_files(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in sorted((folder / CHAMPIONS).glob("[!.]*.json"))}


def path_files(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in sorted((folder / PATHS).glob("[!.]*.png"))}


def check_free(folder: Path) -> None:
    """Refuse a folder that holds anything but the leavings of a run that was killed as it began."""
    if (folder / MANIFEST).exists():
        raise EcotopeError(f"{folder} already holds a run. Choose another --out, or carry on with `ecotope resume`.")
    if folder.exists() and not folder.is_dir():
        raise EcotopeError(f"{folder} is a file. Choose a new or empty folder for --out.")
    names = {entry.name for entry in folder.iterdir() if not _is_draft(entry)} if folder.exists() else set()
    if names - {_LOCK} and _UNBORN not in names:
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
        write(folder / _UNBORN, encode({"format": FORMAT, "created": now, **manifest, "files": hashes}, 1))
        _remove_copies(folder)
        for name, contents in files.items():
            write(folder / name, contents)
        (folder / _UNBORN).replace(folder / MANIFEST)
        try:
            yield
        except Exception:
            begun = {entry.name for entry in folder.iterdir() if entry.is_dir() or entry.stat().st_size}
            if begun <= {MANIFEST, _LOCK, *_COPIES}:
                (folder / MANIFEST).replace(folder / _UNBORN)
                _remove_copies(folder)
                for name in HISTORY, _UNBORN:
                    (folder / name).unlink(missing_ok=True)
            raise


def _remove_copies(folder: Path) -> None:
    for name in _COPIES:
        shutil.rmtree(folder / name, ignore_errors=True)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder for this process. The system lets go of it however the process ends."""
    import filelock

    lock = filelock.FileLock(folder / _LOCK, blocking=False)
    with writing(folder):
        try:
            lock.acquire()
        except filelock.Timeout:
            raise EcotopeError(f"another process is working in {folder}. Wait for it to end, or stop it.") from None
    try:
        if (folder / MANIFEST).exists():
            for draft in filter(_is_draft, [*folder.glob(".*"), *folder.glob(f"{CHAMPIONS}/.*")]):
                draft.unlink()
        yield
    finally:
        lock.release()


def _is_draft(path: Path) -> bool:
    """Whether a kill left it behind in `write_atomically`."""
    return path.name.startswith(".") and path.suffix == ".part"
