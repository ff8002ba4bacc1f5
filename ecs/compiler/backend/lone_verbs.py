"""One verb, compiled by itself for some types of argument, so that Python can call it."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError

from ...errors import EcotopeError
from ...model.reach import Reach
from ...views.found import Found, give_back
from ...views.view import View
from . import cache
from .current import Compiled
from .passes import EnginePipeline
from .session import Session
from .ufunc_loops import publish_loops
from .verb_cache import _numbered
from .view_types import as_view, view_type

_NUMBERS = {int: types.int64, float: types.float64, bool: types.boolean, type(None): types.none}
_NUMPYS = {np.int64: types.int64, np.float64: types.float64}
"""These go only to verbs that give no number, since Python's answer would be one of numpy's too."""
_UNPREPARED = {"wall index"}  # a loop that runs as Python does not bring this up to date


class Request(NamedTuple):
    view: type[View]
    verb: str
    given: tuple[Any, ...]
    """Each argument's class, or for a tuple its items' classes. Those given by keyword come last."""
    keywords: tuple[str, ...]


class LoneVerb(NamedTuple):
    entry: Any
    """It takes the view's two addresses, then the arguments, with `_at` in place of a view."""
    gives: type[View] | None
    """If it gives a view, the entry gives an address: an entity's, -1 for None, or what `give_back` gives."""


class _Session(Session):
    def entry_for(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        """It keeps the GIL: most verbs take less time than handing that over."""
        self._stack.append(Compiled(function, is_entry=True))
        function.__module__ = __name__
        options = {"no_cfunc_wrapper": True, "pipeline_class": EnginePipeline}
        return numba.njit(arguments, **options)(function).overloads[arguments]


class LoneVerbs:
    def __init__(self, root: type[View], layout: Sequence[Any]) -> None:
        """`layout` is what describes it in a program's hash."""
        self._root: Any = root
        self._hash, self._numbers = Reach(layout).hash, _numbered(root, {})
        self._has_spoken = False

    def get(self, *asked: Any, may_compile: bool) -> LoneVerb | None:
        """None if it is not cached and is not to be compiled, or if compiled code cannot stand in for Python here."""
        request = Request(*asked)
        if not all(map(self._can_pass, request.given)):
            return None
        views = [self._numbers.get(cls) for cls in (request.view, *request.given)]
        name = f"ecotope_{Reach([self._hash, request, views]).hash}"
        with global_compiler_lock:
            publish_loops()
            found: Any = cache.load(name)
            if found is None and may_compile and (found := self._compile(name, request)):
                cache.store(name, *found)
        return found and LoneVerb(found[1].entry_point, list(self._numbers)[int(found[0])] if found[0] else None)

    def _can_pass(self, given: Any) -> bool:
        """Not a tuple of ints and floats mixed, all of which compiled code might give back as floats."""
        if isinstance(given, tuple):
            return set(given) in ({int}, {float})
        return given in _NUMBERS | _NUMPYS or (given in self._numbers and not issubclass(given, Found))

    def _compile(self, name: str, request: Request) -> tuple[str, Any] | None:
        """The number of the class of view that it gives, if any, and numba's result."""
        names: dict[str, Any] = {"Root": self._root, "Receiver": request.view, "__name__": "schedule"}
        parameters, entering, arguments = "base, at", [types.int64, types.int64], []
        prefixes = [""] * (len(request.given) - len(request.keywords)) + [f"{key}=" for key in request.keywords]
        for n, (given, prefix) in enumerate(zip(request.given, prefixes, strict=True)):
            parameters += f", a{n}"
            names[f"View{n}"] = given
            arguments.append(f"{prefix}View{n}(base, a{n})" if given in self._numbers else f"{prefix}a{n}")
            entering.append(types.int64 if given in self._numbers else _numba_type(given))
        call = f"Receiver(base, at).{request.verb}({', '.join(arguments)})"
        session = _Session(self._root, f"ecotope_verbs_{self._hash}", ())
        try:
            with session:
                exec(f"def trial(root, {parameters}): return {call}", names)
                trial = session.specialise(names["trial"], [view_type(self._root), *entering])
                returned = trial.signature.return_type
                if not _can_return(returned) or any(effect.what in _UNPREPARED for effect in trial.effects):
                    return None
                if _NUMPYS.keys() & request.given and returned != types.none and not as_view(returned):
                    return None
                if not self._has_spoken:
                    print("Compiling the verbs that a plain rule calls most. They will be cached.", file=sys.stderr)
                    self._has_spoken = True
                gives = as_view(returned)
                result = "result" if not gives else "-1 if result is None else result._at"
                if gives and issubclass(gives.view, Found):
                    names["give_back"], result = give_back, "give_back(result._arena, result._at)"
                exec(f"def {name}({parameters}): result = {call}; return {result}", names)
                return str(self._numbers[gives.view]) if gives else "", session.entry_for(names[name], tuple(entering))
        except (EcotopeError, NumbaError):  # Python raises it at the user's line, or has a meaning for it
            return None


def _numba_type(given: Any) -> Any:
    return types.UniTuple(_NUMBERS[given[0]], len(given)) if isinstance(given, tuple) else (_NUMBERS | _NUMPYS)[given]


def _can_return(given: Any) -> bool:
    if result := as_view(given):
        return result.view._is_entity or issubclass(result.view, Found)
    return _is_plain(given)


def _is_plain(given: Any) -> bool:
    if isinstance(given, types.BaseAnonymousTuple | types.List):
        return all(map(_is_plain, [given.dtype] if isinstance(given, types.List) else given))
    return types.unliteral(given) in _NUMBERS.values()
