"""Getting at what a figure needs from a folder, and saying so when it is not there."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ...ecs import EcotopeError, unknown
from ...ecs.errors import as_names
from ..store.folder import PathLike, as_text
from ..store.records import Missing, RunRecord, SweepRecord, read

Source = RunRecord | SweepRecord | PathLike
Row = dict[str, Any]

_NOUNS = {"train": "a training", "run": "a recorded run", "sweep": "a sweep"}


def opened(source: Source, command: str | None = None) -> Any:
    record = source if isinstance(source, RunRecord | SweepRecord) else read(source)
    if record.command not in _NOUNS:
        raise EcotopeError(f"{record.folder} was made by an {unknown('command', record.command, _NOUNS)}")
    if command not in (None, record.command):
        raise EcotopeError(f"{record.folder} holds {_NOUNS[record.command]}, and this needs {_NOUNS[str(command)]}.")
    return record


def trained_roles(record: RunRecord) -> list[str]:
    return list(dict.fromkeys(row["role"] for row in record.history))


def history_of(source: Source, role: str | None) -> tuple[RunRecord, str, list[Row]]:
    """A training, the role that is meant, and that role's generations."""
    record = opened(source, "train")
    roles = trained_roles(record)
    if not roles:
        raise Missing(f"{record.folder} has not finished a generation yet.")
    if role is None and len(roles) > 1:
        raise EcotopeError(f"{record.folder} trained several roles. Name one of {', '.join(roles)}.")
    role = roles[0] if role is None else chosen("role", [role], roles)[0]
    return record, role, [row for row in record.history if row["role"] == role]


def chosen(what: str, wanted: Sequence[str] | None, known: Iterable[str]) -> list[str]:
    """The wanted names, checked; by default all."""
    known = list(known)
    names = known if wanted is None else as_names(wanted)
    for name in names:
        if name not in known:
            raise EcotopeError(unknown(what, name, known))
    return names


def column(rows: Sequence[Row], key: str) -> np.ndarray:
    """NaN where a row has no value."""
    return np.array([row.get(key) for row in rows], dtype=float)


def described(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={as_text(value)}" for key, value in settings.items())
