"""The errors users see, and the pieces their messages share."""

import difflib
import inspect
import linecache
from collections.abc import Iterable
from typing import Any

import numpy as np


class EcotopeError(Exception):
    """Bad input or a mistake in user code. The message names the cause and the fix."""


def unknown(what: str, name: str, known: Iterable[str], paths: Iterable[str] = ()) -> str:
    """Say that `name` is not a known `what`. Offer the dotted path that ends in it, the nearest name, or all names."""
    names = list(known)
    nearest = [path for path in paths if path.endswith(f".{name}")] or difflib.get_close_matches(name, names, 1, 0.5)
    if nearest:
        return f"unknown {what} {name!r}. Did you mean {nearest[0]!r}?"
    return f"unknown {what} {name!r}. " + (f"Choose from: {', '.join(names)}." if names else "There are none.")


def at_line(filename: str, line: int, message: str) -> str:
    """Put a place in the user's code, and the line that stands there, before a message."""
    source = linecache.getline(filename, line).strip()
    return f"{filename}, line {line}:\n" + (f"    {source}\n" if source else "") + message


def at_caller(message: str) -> EcotopeError:
    """An error that points at the nearest line outside the engine."""
    frame: Any = inspect.currentframe()
    while frame.f_back and _is_passed_through(frame.f_globals):
        frame = frame.f_back
    return EcotopeError(at_line(frame.f_code.co_filename, frame.f_lineno, message))


def as_names(names: str | Iterable[str]) -> list[str]:
    """Where several names are taken, one will do."""
    return [names] if isinstance(names, str) else list(names)


def check_whole(what: str, value: Any, low: int, high: int) -> int:
    if not (isinstance(value, int | np.integer) and low <= value <= high):
        raise EcotopeError(f"{what} must be a whole number from {low} to {high:,}, not {value!r}.")
    return int(value)


def is_engine_module(names: dict[str, Any]) -> bool:
    """Whether these are the globals of one of the engine's own modules."""
    return f"{names.get('__name__')}.".startswith(f"{__package__}.")


def _is_passed_through(names: dict[str, Any]) -> bool:
    return is_engine_module(names) or names.get("__name__") in ("dataclasses", "functools")
