"""What may go into a folder that is shared: no hidden file, and no path that tells where its author works."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from .folder import PathLike, absolute, checksum

MARK = 8
"""Digits of a checksum: enough to notice an edit, and too few to work a secret out from."""

_FOLDERS_IN_TEXT = re.compile(r"""(?<![\w.:/\\])(?:/|[A-Za-z]:[\\/]|\\\\)(?:[^\s/\\'":]+(?: [^\s/\\'":]+)?[\\/]+)+""")


def fingerprint(contents: bytes) -> str:
    return checksum(contents)[:MARK]


def is_hidden(file: Path, homes: Iterable[Path]) -> bool:
    """Whether it, or what it links to, is behind a name with a leading dot, from whichever of `homes` one sets out."""

    def behind_a_dot(path: Path, home: Path) -> bool:
        shared = _shared_folder(path, home)
        return any(part.startswith(".") for part in path.parts[len(shared.parts) if shared else 0 :])

    return all(behind_a_dot(file, home) or behind_a_dot(file.resolve(), home.resolve()) for home in homes)


def is_near(path: Path, folder: Path) -> bool:
    """Whether the way between them passes through neither the root nor the name of the user's home."""
    shared, home = _shared_folder(path, folder), absolute("~")
    if shared is None or shared == shared.parent:
        return False
    return not (shared in home.parents and (path.is_relative_to(home) or folder.is_relative_to(home)))


def shortened(path: PathLike) -> str:
    """Relative to the working folder if it is near that, and else its last name alone."""
    typed, full = os.fspath(path), absolute(path)
    if not Path(typed).root and (".." not in Path(typed).parts or is_near(full, Path.cwd())):
        return typed
    return os.path.relpath(full) if is_near(full, Path.cwd()) else full.name


def without_folders(text: str) -> str:
    """A message in which each absolute path is cut down to its last name."""
    for folder in sorted({Path.cwd(), absolute("~")}, key=lambda folder: -len(folder.parts)):
        if folder.name:  # these may have any number of spaces in them
            text = text.replace(str(folder), "/_")
    return _FOLDERS_IN_TEXT.sub("", text)


def _shared_folder(first: Path, second: Path) -> Path | None:
    return next((folder for folder in (first, *first.parents) if second.is_relative_to(folder)), None)
