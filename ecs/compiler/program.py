"""A schedule's entry point: compiled, loaded from the cache, or left as plain Python."""

import inspect
import linecache
import math
import os
import sys
import threading
import types
from pathlib import Path
from typing import Any

import platformdirs

from ..errors import EcotopeError
from ..files import write_atomically
from ..views.memory import halves, release, words
from ..views.view import Member, Part, View, out_of_line
from .reach import Reach
from .source import Blueprint, function_name, write_source

_LOCK = threading.RLock()


def cache_folder() -> Path:
    return Path(os.environ.get("ECOTOPE_CACHE") or platformdirs.user_cache_dir("ecotope"))


class Program:
    """`run` is the entry point that `source` describes."""

    def __init__(self, blueprint: Blueprint, debug: bool) -> None:
        # The plain source and the view classes determine all else, so they stand for the blueprint in the hash.
        plain = write_source(blueprint, "run", None)
        self.reach = Reach([plain, *_describe(blueprint.layout.root, set()), *(c.system for c in blueprint.compiled)])
        name = "run" if debug else f"ecotope_{self.reach.hash}"
        with _LOCK:
            module = sys.modules.get(name) if not debug else None
            if module is None:
                module = _new_module(name, blueprint)
                _load_plain(module, plain) if debug else _load_compiled(module, blueprint)
        self.run = getattr(module, name)
        self.phases: int = module.PHASES
        self.first_tick_phase: int = module.FIRST_TICK_PHASE
        self.python_steps: list[int] = module.PYTHON_STEPS
        self.splits: dict[int, str] = module.SPLITS

    def is_current(self) -> bool:
        return self.reach.is_current()


def _describe(view: type[View], seen: set[type]) -> list[Any]:
    """All that a layout has decided about a view and those that it leads to."""
    if view in seen:
        return []
    seen.add(view)
    facts: list[Any] = [[base.__name__ for base in view.__mro__]]
    for name, member in vars(view).items():
        if isinstance(member, Member):
            details = [value for key, value in vars(member).items() if not key.startswith("_")]
            facts += [
                name,
                type(member).__name__,
                details,
                *(_describe(member.view, seen) if isinstance(member, Part) else ()),
            ]
        elif not name.startswith("__") and not inspect.ismemberdescriptor(member):
            facts += [name, (member.fget, member.fset) if isinstance(member, property) else member]
    return facts


def _new_module(name: str, blueprint: Blueprint) -> types.ModuleType:
    module = types.ModuleType(name)
    vars(module).update({function_name(call): call.system.function for call in blueprint.compiled})
    vars(module).update(Root=blueprint.layout.root, NAN=math.nan, halves=halves, words=words, release=release)
    vars(module).update(out_of_line=out_of_line)
    return module


def _load_plain(module: types.ModuleType, source: str) -> None:
    filename = f"<schedule {hash(source):x}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    exec(compile(source, filename, "exec"), vars(module))


def _load_compiled(module: types.ModuleType, blueprint: Blueprint) -> None:
    from .pipeline import Session

    name = module.__name__
    path = cache_folder() / f"{name}.py"
    with Session(blueprint.layout.root) as session:
        if not path.exists():
            source = write_source(blueprint, name, session.effects_of)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise EcotopeError(
                    f"cannot make the cache folder {path.parent}: {error.strerror}. Set ECOTOPE_CACHE to another."
                ) from None
            write_atomically(path, source.encode())
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        sys.modules[name] = module  # numba's cache finds the entry point's module by name
        try:
            setattr(module, name, session.entry_point(getattr(module, name)))
        except BaseException:
            del sys.modules[name]
            raise
