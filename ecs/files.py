"""Reading users' text files, and writing files so that a kill leaves the old one or the new one."""

import contextlib
import os
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from .errors import EcotopeError

_PATIENCE = 10.0  # seconds for which another program may keep a file open
_DEEPEST = 100


class InUse(EcotopeError):
    """A file cannot be replaced for now."""


class CannotSave(EcotopeError):
    """A world has state that a snapshot cannot hold."""

    def __str__(self) -> str:
        return f"this world cannot be saved or copied: {self.args[0]}"


def read_text(path: Path, what: str, limit: int = 64 << 20) -> str:
    """Read a user's UTF-8 text file of at most `limit` bytes. `what` names it in errors."""
    try:
        if path.stat().st_size > limit:
            raise EcotopeError(f"the {what} {path} is larger than the limit of {limit >> 20} MB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise EcotopeError(f"cannot read the {what} {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise EcotopeError(f"the {what} {path} is not UTF-8 text. Save it as UTF-8.") from None


def too_deep(data: Any) -> bool:
    """Whether parsed lists and tables are nested so deeply that showing or copying them could overflow the stack."""
    level = [data]
    for _ in range(_DEEPEST):
        items = (part.values() if isinstance(part, dict) else part for part in level if isinstance(part, dict | list))
        if not (level := [item for part in items for item in part]):
            return False
    return True


def write_atomically(path: Path, contents: bytes) -> None:
    """Replace a file in one step, or leave it as it was."""
    with writing_atomically(path) as file:
        file.write(contents)


@contextlib.contextmanager
def writing_atomically(path: Path) -> Iterator[BinaryIO]:
    """The same for contents that come piece by piece."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        replace_file(draft, path)
    except OSError as error:
        raise EcotopeError(f"cannot write {path}: {error.strerror}. What was saved before is whole.") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def replace_file(draft: Path, path: Path) -> None:
    """Windows refuses while either is open anywhere, as in a virus scanner, so this waits a while."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            draft.replace(path)
            return
        except PermissionError as error:
            if time.monotonic() >= deadline:
                raise InUse(
                    f"cannot write {path}: {error.strerror}. If another program has it open, close it there. "
                    "What was saved before is whole."
                ) from None
        time.sleep(0.01)
