"""Where a run's files came from. The note stays on this machine, since a run that is shared must not tell."""

import contextlib
import json
from pathlib import Path

import platformdirs

from ...ecs import EcotopeError
from .folder import checksum, encode, write


def save_origins(origins: dict[str, str]) -> str:
    """Takes each file's path by its place in the run. Gives the name of the note, for the manifest."""
    name = checksum(contents := encode(origins))[:16]
    with contextlib.suppress(EcotopeError, OSError):  # without it, the run is as it would be on another machine
        if origins and not _note(name).exists():
            write(_note(name), contents)
    return name


def load_origins(name: str) -> dict[str, str]:
    """Empty on another machine."""
    try:
        return json.loads(_note(name).read_bytes())
    except (OSError, ValueError):
        return {}


def _note(name: str) -> Path:
    return platformdirs.user_state_path("ecotope") / "origins" / f"{Path(name).name}.json"
