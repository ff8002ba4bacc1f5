"""Which exceptions are the user's to mend, and how to say so."""

import traceback
from collections.abc import Callable
from typing import Any

from ...ecs import EcotopeError
from ...ecs.errors import at_line
from .user_code import users_code


def explain(error: BaseException) -> str | None:
    """A short message, or None for what must be a fault of ours."""
    if message := blame(error):
        return message
    if isinstance(error, EcotopeError):
        return str(error)
    if isinstance(error, MemoryError):
        return "the machine has run out of memory. Use fewer entities, arenas or genomes."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return None


def blame(error: BaseException) -> str | None:
    """The error as a message that points at the last line of a loaded file that it passed through, if it did."""
    if isinstance(error, SyntaxError) and error.filename in users_code:
        return at_line(error.filename, error.lineno or 1, f"{type(error).__name__}: {error.msg}")
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    place = next((place for place in reversed(places) if place[0] in users_code), None)
    if place is None:
        return None
    if not isinstance(error, EcotopeError):
        return at_line(*place, f"{type(error).__name__}: {error}")
    return str(error) if any(f"{file}, line" in str(error) for file in users_code) else at_line(*place, str(error))


def attempt(work: Callable[..., object], *arguments: Any) -> str | None:
    """Do one run of many, and give the reason if it fails."""
    try:
        work(*arguments)
    except (Exception, SystemExit) as error:
        return explain(error) or f"{type(error).__name__}: {error}"
    return None
