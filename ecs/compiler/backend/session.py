"""Compiles plain functions and all that they call, each once for a list of argument types."""

import functools
import gc
import types as python_types
import uuid
from collections.abc import Collection, Sequence
from typing import Any

import numba
from numba import types
from numba.core import base, compiler, errors
from numba.core.registry import cpu_target

from ...errors import EcotopeError
from ...model.binding import Call
from ...model.reach import in_engine
from ...views.parts import PartKey, kind_key
from ...views.view import Effect, View
from .. import standins
from ..explain import RECURSION, Problems
from .containers.memory import LibraryWithLists
from .current import Compiled, under_way
from .lowering import effect_on
from .passes import EnginePipeline, Pipeline
from .semantics.operands import Origin
from .semantics.routes import RuleTyping
from .verb_cache import VerbCache
from .view_types import ViewType, as_view, view_type

_SHARED_ENVIRONMENT = "ecotope_environment"
_DATA = types.Array(types.float64, 1, "C", readonly=True)


def _codes_in(code: python_types.CodeType) -> list[python_types.CodeType]:
    inner = (constant for constant in code.co_consts if isinstance(constant, python_types.CodeType))
    return [code, *(found for constant in inner for found in _codes_in(constant))]


class Session:
    """The compilation of one program, under numba's compiler lock."""

    def __init__(self, root: type[View], verbs_name: str, users: Collection[Any]) -> None:
        """`users` holds the functions whose lines an error may name."""
        self.root: Any = root
        self._users = users
        self._owners = {id(inner): f.__code__ for f in users for inner in _codes_in(f.__code__)}
        self._compiled: dict[Any, Compiled] = {}
        self._stack: list[Compiled] = []
        self._problems = Problems(errors.TypingError)
        self._verbs, self._mark = VerbCache(verbs_name, root), uuid.uuid4().hex[:12]
        self.library = LibraryWithLists(cpu_target.target_context.codegen(), self._verbs)
        self.typing = RuleTyping(cpu_target.typing_context)
        self.result_origins: dict[Any, Origin] = {}

    def __enter__(self) -> "Session":
        under_way.append(self)
        self._thresholds = gc.get_threshold()
        gc.set_threshold(50_000, 1000, 1000)  # numba makes millions of objects; searching the old ones again is slow
        self._has_loc, base._has_loc = base._has_loc, functools.cache(base._has_loc)  # asked for each operation
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        under_way.pop()
        gc.set_threshold(*self._thresholds)
        base._has_loc = self._has_loc
        if isinstance(error, errors.NumbaError) and (message := self._problems.message(error)):
            raise EcotopeError(message) from None

    @property
    def current(self) -> Compiled:
        return self._stack[-1]

    def problem(self, reason: str, placed: bool = False) -> Exception:
        """An error that passes through numba, and comes out with the user's line before it."""
        return self._problems.new(reason, placed)

    def users_function(self, code: python_types.CodeType) -> python_types.CodeType | None:
        """The code of the user's function that this is, or is part of."""
        return self._owners.get(id(code))

    def effects_of(self, call: Call) -> frozenset[Effect]:
        """Compile a system, and say what it touches."""
        entity: Any = call.kind and getattr(self.root, str(kind_key(call.kind))).view._own_entity.view

        def argument(key: PartKey) -> Any:
            if key.role in ("entity", "component"):
                return view_type(getattr(entity, key.name).view if key.name else entity)
            part = "_random" if key.role == "random" else str(key)
            return _DATA if key.role == "data" else view_type(getattr(self.root, part).view)

        arguments = [argument(key) for key in call.parts]
        return frozenset(self.specialise(call.system.function, arguments).effects)

    def entry_point(self, function: Any) -> Any:
        """Compile the whole program, and give numba's result."""
        names = function.__globals__
        self.library.turns = {
            number: (self._kept(names[f"turn_{number}"]), stride, by_lot)
            for number, (stride, by_lot) in enumerate(names["SIEVES"])
        }
        self._stack.append(Compiled(function, is_entry=True))
        function.__module__ = __name__
        arguments = (types.int64,) * function.__code__.co_argcount
        options = {"nogil": True, "no_cfunc_wrapper": True, "pipeline_class": EnginePipeline}
        return numba.njit(types.int64(*arguments), **options)(function).overloads[arguments]

    def _kept(self, turn: Any) -> str:
        """The symbol of a turn that nothing calls, and that is optimised only for its sieve to be made from."""
        symbol = self.specialise(turn, [view_type(self.root), types.int64]).descriptor.mangled_name
        self.library.rules.get_global(symbol).linkage = ""
        return symbol

    def specialise(self, function: Any, arguments: Sequence[Any], origins: tuple[Origin, ...] = ()) -> Compiled:
        if variants := getattr(function, "__by_type__", None):
            chosen, other, cls = variants
            function = chosen if (arguments[0] == types.int64 if cls is int else as_view(arguments[0])) else other
        if hasattr(function, "__common__"):
            arguments = [view_type(arguments[0].view._common), *arguments[1:]]
        key = (function, origins, *arguments)
        if key not in self._compiled:
            if any(active.function is function for active in self._stack) and not in_engine(function):
                raise self.problem(RECURSION.format(function.__name__))
            self._compiled[key] = self._compile(function, tuple(arguments), origins)
        compiled = self._compiled[key]
        if compiled.failure:
            raise compiled.failure
        return compiled

    def _compile(self, function: Any, arguments: tuple[Any, ...], origins: tuple[Origin, ...]) -> Compiled:
        receiver = arguments[0].view if arguments and isinstance(arguments[0], ViewType) else None
        generated = function.__globals__.get("Root") is self.root
        users, simple = function in self._users, generated or in_engine(function)
        rule = (
            not simple
            or hasattr(function, "__as_rule__")
            or function.__globals__["__name__"].startswith(standins.__name__)
        )
        key = self._verbs.key(function, arguments) if in_engine(function) and not rule else None
        assert key or not (self._stack and self.current.verb_key), (
            "a verb calls a function that cannot be cached with it"
        )
        compiled = Compiled(function, keeps_site=generated, is_users=users, is_rule=rule, origins=origins, verb_key=key)
        if key in self._verbs.entries:
            compiled.signature, compiled.descriptor, compiled.effects = self._verbs.entries[key]
            return compiled
        stated = (effect_on(receiver, mode, what) for mode, what in getattr(function, "__effects__", ()))
        compiled.effects = {effect for effect in stated if effect}
        flags = compiler.Flags()
        flags.nrt = flags.boundscheck = flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        attributes = getattr(function, "__attributes__", ())
        flags.forceinline = not attributes
        twin = python_types.FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
        twin.__module__ = __name__  # numba imports a function's module by name, and a user's may have none
        twin.__qualname__ += f"_{self._mark}"  # unlike any symbol that another process left in the verb cache
        self._stack.append(compiled)
        try:
            pipeline = EnginePipeline if simple else Pipeline
            contexts = self.typing, cpu_target.target_context
            result = compiler.compile_extra(*contexts, twin, arguments, None, flags, {}, pipeline_class=pipeline)
            compiled.signature, compiled.descriptor = result.signature, result.fndesc
            self.library.finish_function(result.fndesc.mangled_name, attributes)
            result.fndesc.typemap = result.fndesc.calltypes = None
            if key:
                self._verbs.add(key, compiled.signature, compiled.descriptor, compiled.effects)
        except (EcotopeError, MemoryError):
            raise
        except Exception as error:  # numba reports what it cannot compile through many types
            compiled.failure = self._problems.locate(error, function, compiled.loc, users)
            if compiled.instructions:  # it may have been tried for types that were not final, and never be called
                compiled.instructions.blocks.clear()
        finally:
            self._stack.pop()
        return compiled

    def share_environment(self, lower: Any) -> None:
        """`print` needs numba's environment object, which only the entry point is given."""
        context, module = lower.context, self.library.rules
        shared = context.declare_env_global(module, _SHARED_ENVIRONMENT)
        shared.linkage = "internal"
        if self.current.is_entry:
            own = context.declare_env_global(module, context.get_env_name(lower.fndesc))
            lower.builder.store(lower.builder.load(own), shared)
        else:
            context.get_env_name = lambda descriptor: _SHARED_ENVIRONMENT
