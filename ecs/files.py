"""Reading users' text files, and writing files so that a kill leaves the old one or the new one."""

import os
import uuid
from pathlib import Path

from .errors import EcotopeError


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


def write_atomically(path: Path, contents: bytes) -> None:
    """Replace a file in one step, or leave it as it was."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with draft.open("wb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise EcotopeError(f"cannot write {path}: {error.strerror}. What was saved before is whole.") from None
    finally:
        draft.unlink(missing_ok=True)
