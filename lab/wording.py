"""Paths, lists and numbers as messages, summaries and reports show them."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

_MOST_NAMES = 40


def typed(path: str | Path) -> str:
    """A path as it would be typed into a shell here."""
    path = Path(path)
    text = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    text = os.path.join(".", text) if text.startswith("-") else text
    return shlex.quote(text) if os.name != "nt" else f'"{text}"'


def listed(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _MOST_NAMES:,} more, which run.json lists" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def number(value: float, sign: str = "") -> str:
    """Four digits, or all those before the point. With `sign="+"`, a positive one says so."""
    return f"{value:{sign},.0f}" if 1000 <= abs(value) < 1e15 else f"{value:{sign}.4g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
