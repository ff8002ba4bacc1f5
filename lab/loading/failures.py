"""Which exceptions are the user's to mend, and how to say so."""

from collections.abc import Callable
from typing import Any

from ...ecs import EcotopeError
from .scenario_file import blame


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


def attempt(work: Callable[..., object], *arguments: Any) -> str | None:
    """Do one run of many, and give the reason if it fails."""
    try:
        work(*arguments)
    except (Exception, SystemExit) as error:
        return explain(error) or f"{type(error).__name__}: {error}"
    return None
