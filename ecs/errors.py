"""The errors users see, and the pieces their messages share."""

import difflib
import linecache
from collections.abc import Iterable
from pathlib import Path


class EcotopeError(Exception):
    """Bad input or a mistake in user code. The message names the cause and the fix."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `what`, and offer the nearest name or else all of them."""
    names = list(known)
    nearest = difflib.get_close_matches(name, names, n=1, cutoff=0.5)
    if nearest:
        return f"unknown {what} {name!r}. Did you mean {nearest[0]!r}?"
    return f"unknown {what} {name!r}. " + (f"Choose from: {', '.join(names)}." if names else "There are none.")


def at_line(filename: str, line: int, message: str) -> str:
    """Put a place in the user's code, and the line that stands there, before a message."""
    source = linecache.getline(filename, line).strip()
    return f"{filename}, line {line}:\n" + (f"    {source}\n" if source else "") + message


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
