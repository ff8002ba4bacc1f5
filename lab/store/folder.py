"""The files of a run or sweep folder: their names and format, and writing them safely."""

import contextlib
import hashlib
import json
import math
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError, read_text, write_atomically
from ...ecs.files import too_deep

FORMAT = 1
MANIFEST, RESULT, HISTORY, CHECKPOINT = "run.json", "result.json", "history.jsonl", "checkpoint.json"
CHAMPIONS, PATHS, POPULATIONS, RECORDING = "champions", "paths", "populations", "recording"
SNAPSHOTS = "snapshots"
RUNS, TABLE, FAILURE, SCRATCH = "runs", "results.csv", "failure.json", ".scratch"
SCENARIO, INPUTS, LATE_INPUTS = "scenario", "inputs", "later.json"
MOST_BYTES = 64 << 20
"""That are copied of a folder that a setting names, or of a file that is read late."""
_MANIFEST_KEYS = {
    "command": str, "scenario": dict, "seed": int, "options": dict, "settings": dict, "inputs": dict, "files": dict,
    "versions": dict, "left_out": dict, "code": dict,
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


def as_text(value: Any) -> str:
    """A setting's value as it would be typed."""
    return value if isinstance(value, str) else json.dumps(as_data(value))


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
    if not (isinstance(data, dict) and type(data.get("format")) is int) or too_deep(data):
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
        if not isinstance(manifest.get(key, {} if key in ("left_out", "code") else None), kind):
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
    for saved in (*result.get("champions", {}).values(), *result.get("populations", {}).values()):
        saved["file"] = str(folder / saved["file"])
    return {"run": str(folder), **result}


def champion_files(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in sorted((folder / CHAMPIONS).glob("[!.]*.json"))}


def population_files(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in sorted((folder / POPULATIONS).glob("[!.]*.jsonl"))}


def brain_files(folder: Path) -> dict[str, Path]:
    """What plays each role of a training: its champion, or its population if it has none."""
    return population_files(folder) | champion_files(folder)


def path_files(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in sorted((folder / PATHS).glob("[!.]*.png"))}


def remove_bytecode(folder: Path) -> None:
    """It holds absolute paths."""
    for cache in list((folder / SCENARIO).rglob("__pycache__")):
        shutil.rmtree(cache, ignore_errors=True)
