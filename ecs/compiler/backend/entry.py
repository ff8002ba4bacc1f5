"""A program's machine code: from this process, from the cache, or newly compiled."""

import sys
from collections.abc import Callable
from typing import Any

from numba.core.compiler_lock import global_compiler_lock

from ...model.reach import Reach
from ...views.view import View
from . import cache
from .ufunc_loops import publish_loops

_in_this_process: dict[str, tuple[str, Any]] = {}  # machine code is never unloaded


def compiled(reach: Reach, root: type[View], layout: list[Any], build: Callable[..., Any]) -> tuple[str, Any]:
    """A program's source and numba's result. `build(name, effects_of)` gives the source and its entry point."""
    name = f"ecotope_{reach.hash}"
    with global_compiler_lock:
        publish_loops()
        found = _in_this_process.get(name) or cache.load(name)
        if found is None:
            from .session import Session  # a warm start does without the rest of the backend

            print("Compiling the schedule. The result is cached until its code changes.", file=sys.stderr)
            with Session(root, f"ecotope_verbs_{Reach(layout).hash}", reach.functions) as session:
                source, entry = build(name, session.effects_of)
                found = source, session.entry_point(entry)
            cache.store(name, *found)
        _in_this_process[name] = found
    return found
