"""In a compiled world, a rule with `compiled=False` gets compiled verbs in place of those that it spends most time in.

Both forms come from one source and give one result, so it does not matter when the change is made.
"""

import functools
import inspect
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from ..compiler.interrupts import Watch
from ..compiler.layout import derive
from ..compiler.program import Program
from ..model.reach import in_engine
from ..views.arena import InArena
from ..views.found import Found, taker
from ..views.known import known
from ..views.random import Random
from ..views.view import Part, View
from . import global_random

PATIENCE = (0.005, 0.2)
"""The seconds spent in a verb's Python that pay for a look in the cache, and for compiling it."""

_ALSO = {
    "__getitem__",
    "__setitem__",
    "_fit",
    "_moved",
    "_step_from",
    "_prepare",
    "_settle",
    "_shuffle",
    "_begin_turn",
    "_count_occupants",
}
"""Besides public verbs: indexing, the long parts of a position's verbs, and the chores around a loop."""

_SHORT_CUT = """
def short_cut(part, /, *arguments, **named):
    if len(arguments) == {count} and {keywords}:
        [{names}] = {values}
        if {guards}:
            try:
                result = entry(part._base, part._at, {passed})
            except OverflowError:  # an int past 64 bits
                pass
            except Exception as error:  # without the frame that numba adds, which would pass for the user's
                raise error.with_traceback(None)
            else:
                return {result}
    return otherwise(part, *arguments, **named)
"""

_of_program: "WeakKeyDictionary[Program, _HotVerbs]" = WeakKeyDictionary()


def run_plain_system(program: Program, name: str, root: View) -> None:
    """Take an arena through a system with `compiled=False`."""
    if not program.is_compiled:
        return program.plain[name](root)
    if program not in _of_program:
        _of_program[program] = _HotVerbs(type(root), program.layout_facts)
    _of_program[program].run(program.plain[name], root)


class _HotVerbs:
    def __init__(self, root: type[View], layout: list[Any]) -> None:
        self._root, self._layout = root, layout
        self._classes: dict[str, tuple[type[View], type[View]]] = {}
        for name, part in inspect.getmembers_static(root, lambda member: isinstance(member, Part)):
            if issubclass(part.view, InArena | Random):
                self._classes[name] = part.view, self._watched(part.view)

    def run(self, loop: Callable[[Any], Any], root: View) -> None:
        """The arena's parts change class only for a system's loop, since compiled verbs need its preparations."""
        parts, watch = [(getattr(root, name), *classes) for name, classes in self._classes.items()], Watch()
        try:
            for part, _, watched in parts:
                object.__setattr__(part, "__class__", watched)
            watch.call(lambda: loop(root))
        finally:
            for part, plain, _ in parts:
                object.__setattr__(part, "__class__", plain)
        if watch.held:
            raise KeyboardInterrupt

    @functools.cached_property
    def _compiler(self) -> Any:
        from ..compiler.backend.lone_verbs import LoneVerbs  # it takes a while to load

        return LoneVerbs(self._root, self._layout)

    def _watched(self, view: type[View]) -> Any:
        watched = derive(view.__name__, (view,), {})
        for name, verb in inspect.getmembers_static(view, inspect.isfunction):
            if in_engine(verb) and (name[0] != "_" or name in _ALSO):
                setattr(watched, name, self._timed(view, watched, name))
        return watched

    def _timed(self, view: type[View], watched: type[View], name: str) -> Callable[..., Any]:
        """The verb, which counts its time for each list of argument types, and then puts a short cut before it."""
        verb, spent, tries = getattr(view, name), defaultdict[Any, float](float), Counter[Any]()

        def timed(part: View, /, *arguments: Any, **named: Any) -> Any:
            given = tuple(
                [(*map(type, one),) if type(one) is tuple else type(one) for one in (*arguments, *named.values())]
            )
            key = given, tuple(named)
            started = time.perf_counter()
            result = verb(part, *arguments, **named)
            spent[key] += time.perf_counter() - started
            if (tried := tries.get(key, 0)) < len(PATIENCE) and spent[key] >= PATIENCE[tried]:
                tries[key] += 1
                with global_random.set_aside():  # the rule may be drawing from it
                    lone = self._compiler.get(view, name, *key, may_compile=tried > 0)
                if lone:
                    tries[key] = len(PATIENCE)
                    setattr(watched, name, _short_cut(*key, lone.entry, lone.gives, getattr(watched, name)))
            return result

        return timed


def _short_cut(given: tuple[Any, ...], keywords: tuple[str, ...], entry: Any, gives: Any, otherwise: Any) -> Any:
    """A method that calls a compiled verb if its arguments have these types. It is written out, for speed."""
    gives = gives and (gives._general or gives)
    scope = {"__name__": __name__, "entry": entry, "gives": gives, "known": known, "otherwise": otherwise}
    guards, passed = ["True"], []
    for n, cls in enumerate(given):
        scope[f"type{n}"] = cls
        if isinstance(cls, tuple):
            guards.append(f"type(a{n}) is tuple and len(a{n}) == {len(cls)}")
            guards += [f"type(a{n}[{i}]) is {item.__name__}" for i, item in enumerate(cls)]
        else:
            guards.append(f"type(a{n}) is type{n}")
        passed.append(f"a{n}._at" if isinstance(cls, type) and issubclass(cls, View) else f"a{n}")
    result = "known[gives, part._base, result] if result >= 0 else None" if gives else "result"
    if gives and issubclass(gives, Found):
        scope["take_out"], result = taker(gives), "take_out(part._base, result)"
    source = _SHORT_CUT.format(
        count=len(given) - len(keywords),
        keywords=f"tuple(named) == {keywords}" if keywords else "not named",
        names=", ".join(f"a{n}" for n in range(len(given))),
        values="*arguments, *named.values()" if keywords else "arguments",
        guards=" and ".join(guards),
        passed=", ".join(passed),
        result=result,
    )
    exec(source, scope)
    return scope["short_cut"]
