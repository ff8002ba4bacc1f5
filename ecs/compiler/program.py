"""A schedule's entry point: compiled, loaded from the cache, or left as plain Python."""

import inspect
import linecache
import math
from collections.abc import Callable
from typing import Any

from ..model.reach import Reach
from ..views.faults import Fault
from ..views.memory import release
from ..views.view import Member, Part, View, has_nan, out_of_line, rare, reword
from .loop_source import function_name
from .ordering import Loop
from .tick_source import Blueprint, write_source


class Program:
    """`run` is the entry point of `source`, which `tick_source` describes."""

    def __init__(self, blueprint: Blueprint, debug: bool) -> None:
        # The plain source and the view classes determine all else, so they stand for the blueprint in the hash.
        self.source = write_source(blueprint, "run", None)
        systems = [call.system for call in blueprint.compiled]
        self.layout_facts = layout = _describe(blueprint.layout.root, set())
        self.reach = Reach([self.source, *layout, *systems], blueprint.classes)
        if not debug:
            from .backend.entry import compiled  # numba takes a while to load, and plain Python does without

            def build(name: str, effects_of: Any) -> tuple[str, Any]:
                source = write_source(blueprint, name, effects_of)
                return source, _execute(source, blueprint)[name]

            self.source, result = compiled(self.reach, blueprint.layout.root, layout, build)
        names = _execute(self.source, blueprint)
        self.run: Callable[..., int] = _reworded(names["run"]) if debug else result.entry_point
        self.plain: dict[str, Callable[[Any], None]] = {
            name: _reworded(step) for name, step in names.items() if name.startswith("plain_")
        }
        """For each system with `compiled=False`, what takes an arena through it."""
        self.is_compiled = not debug
        self.phases: int = names["PHASES"]
        self.first_tick_phase: int = names["FIRST_TICK_PHASE"]
        self.python_steps: list[int] = names["PYTHON_STEPS"]
        self.loops = [Loop(*loop) for loop in names["LOOPS"]]
        self.splits: dict[int, str] = names["SPLITS"]


def _reworded(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except AttributeError as error:
            reword(error)
            raise

    return call


def _describe(view: type[View], seen: set[type]) -> list[Any]:
    """All that a layout has decided about a view and those that it leads to. `Reach` would watch a list within it."""
    if view in seen:
        return []
    seen.add(view)
    facts: list[Any] = [tuple(base.__name__ for base in view.__mro__)]
    for name, member in vars(view).items():
        if isinstance(member, Member):
            details = tuple(value for key, value in vars(member).items() if not key.startswith("_"))
            facts += [
                name,
                type(member).__name__,
                details,
                *(_describe(member.view, seen) if isinstance(member, Part) else ()),
            ]
        elif (
            name not in ("_general", "_common") and not name.startswith("__") and not inspect.ismemberdescriptor(member)
        ):
            facts += [name, (member.fget, member.fset) if isinstance(member, property) else member]
    return facts


def _execute(source: str, blueprint: Blueprint) -> dict[str, Any]:
    """The names that a schedule's source defines."""
    names: dict[str, Any] = {function_name(call): call.system.function for call in blueprint.rules}
    names.update(Root=blueprint.layout.root, NAN=math.nan, Fault=Fault, has_nan=has_nan, release=release)
    names.update(out_of_line=out_of_line, rare=rare, __name__="schedule")
    filename = f"<schedule {hash(source):x}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    exec(compile(source, filename, "exec"), names)
    return names
