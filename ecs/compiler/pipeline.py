"""Compiles plain functions, and all that they call, into one LLVM module that is optimised once.

Numba would optimise and assemble every function by itself and again in each caller. Here every function but the entry
point is private to the module, which also means that two cached programs can never share a symbol.
"""

import gc
import sys
import types as python_types
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import types
from numba.core import compiler, errors
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from ..binding import Call
from ..errors import EcotopeError
from ..views.view import Effect, View
from .arithmetic import Typing
from .explain import Problems
from .lowering import effect_on
from .passes import EnginePipeline, Pipeline
from .reach import in_engine, in_library
from .view_types import ViewType, as_view, sessions, view_type

_SHARED_ENVIRONMENT = "ecotope_environment"
_RENAMED = {"random": "_random"}
_DATA = types.Array(types.float64, 1, "C", readonly=True)


@dataclass
class Compiled:
    """One function for one list of argument types."""

    function: Any
    is_entry: bool = False
    keeps_site: bool = False
    is_users: bool = False
    line: int = 0  # how far lowering has come
    effects: set[Effect] = field(default_factory=set)
    signature: Any = None
    descriptor: Any = None
    failure: Exception | None = None


class Session:
    """The compilation of one program."""

    def __init__(self, root: type[View]) -> None:
        self.root: Any = root
        self._compiled: dict[Any, Compiled] = {}
        self._stack: list[Compiled] = []
        self._problems = Problems()
        self._library: _Library | None = None
        self._typing = Typing(cpu_target.typing_context)

    def __enter__(self) -> "Session":
        global_compiler_lock.acquire()
        sessions.append(self)
        self._thresholds = gc.get_threshold()
        gc.set_threshold(50_000, 1000, 1000)  # numba makes millions of objects; searching the old ones again is slow
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        sessions.pop()
        gc.set_threshold(*self._thresholds)
        global_compiler_lock.release()
        if isinstance(error, errors.NumbaError) and (message := self._problems.message(error)):
            raise EcotopeError(message) from None

    @property
    def current(self) -> Compiled:
        return self._stack[-1]

    @property
    def library(self) -> "_Library":
        if self._library is None:
            print("Compiling the schedule. The result is cached until its code changes.", file=sys.stderr)
            self._library = _Library(cpu_target.target_context.codegen(), "ecotope")
            self._library.enable_object_caching()
        return self._library

    def problem(self, reason: str) -> Exception:
        """An error that passes through numba, and comes out with the user's line before it."""
        return self._problems.new(reason)

    def effects_of(self, call: Call) -> frozenset[Effect]:
        """Compile a system, and say what it touches."""
        entity = getattr(self.root, f"kind_{call.kind}").view._own_entity.view if call.kind else None
        arguments = []
        for parameter, part in zip(call.system.parameters, call.parts, strict=True):
            owner = entity if parameter.role == "component" else self.root
            view: Any = (
                entity if parameter.role == "entity" else getattr(owner, _RENAMED.get(parameter.role, part)).view
            )
            arguments.append(_DATA if parameter.role == "data" else view_type(view))
        return frozenset(self.specialise(call.system.function, arguments).effects)

    def entry_point(self, function: Any) -> Any:
        """Compile the whole program, and give numba's result."""
        self._stack.append(Compiled(function, is_entry=True))
        function.__module__ = __name__
        arguments = (types.int64,) * function.__code__.co_argcount
        options = {"nogil": True, "no_cfunc_wrapper": True, "pipeline_class": EnginePipeline}
        return numba.njit(types.int64(*arguments), **options)(function).overloads[arguments]

    def specialise(self, function: Any, arguments: Sequence[Any]) -> Compiled:
        if variants := getattr(function, "__by_type__", None):
            function = variants[0] if as_view(arguments[0]) else variants[1]
        if hasattr(function, "__common__"):
            arguments = [view_type(arguments[0].view._common), *arguments[1:]]
        key = (function, *arguments)
        if key not in self._compiled:
            if any(active.function is function for active in self._stack) and not in_engine(function):
                raise self.problem(f"{function.__name__} calls itself, and compiled code cannot. Use a loop instead.")
            self._compiled[key] = self._compile(function, tuple(arguments))
        compiled = self._compiled[key]
        if compiled.failure:
            raise compiled.failure
        return compiled

    def _compile(self, function: Any, arguments: tuple[Any, ...]) -> Compiled:
        receiver = arguments[0].view if arguments and isinstance(arguments[0], ViewType) else None
        generated = function.__globals__.get("Root") is self.root
        users = not (generated or in_engine(function) or in_library(function.__code__.co_filename))
        compiled = Compiled(function, keeps_site=generated, is_users=users)
        stated = (effect_on(receiver, mode, what) for mode, what in getattr(function, "__effects__", ()))
        compiled.effects = {effect for effect in stated if effect}
        flags = compiler.Flags()
        flags.nrt = flags.boundscheck = flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        attributes = getattr(function, "__attributes__", ())
        flags.forceinline = not attributes
        twin = python_types.FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
        twin.__module__ = __name__  # numba imports a function's module by name, and a user's may have none
        self._stack.append(compiled)
        try:
            pipeline = EnginePipeline if generated or in_engine(function) else Pipeline
            contexts = self._typing, cpu_target.target_context
            result = compiler.compile_extra(*contexts, twin, arguments, None, flags, {}, pipeline_class=pipeline)
            compiled.signature, compiled.descriptor = result.signature, result.fndesc
            emitted = self.library.shared.get_global(result.fndesc.mangled_name)
            emitted.linkage = "internal"
            for attribute in attributes:
                emitted.attributes.add(attribute)
            emitted.blocks = [_Text(emitted)]
            result.fndesc.typemap = result.fndesc.calltypes = None
        except (EcotopeError, MemoryError):
            raise
        except Exception as error:  # numba reports what it cannot compile through many types
            compiled.failure = self._problems.locate(error, function, compiled.line, users)
        finally:
            self._stack.pop()
        return compiled

    def share_environment(self, lower: Any) -> None:
        """`print` needs numba's environment object, which only the entry point is given."""
        context, module = lower.context, self.library.shared
        shared = context.declare_env_global(module, _SHARED_ENVIRONMENT)
        shared.linkage = "internal"
        if self.current.is_entry:
            own = context.declare_env_global(module, context.get_env_name(lower.fndesc))
            lower.builder.store(lower.builder.load(own), shared)
        else:
            context.get_env_name = lambda descriptor: _SHARED_ENVIRONMENT


class _Text:
    """Stands for the blocks of a finished function, so that their many objects can be freed."""

    def __init__(self, function: Any) -> None:
        lines: list[str] = []
        function.descr_body(lines)
        self._text = "".join(lines)

    def descr(self, lines: list[str]) -> None:
        lines.append(self._text)


class _Library(JITCodeLibrary):
    """Gives every function the same module, and takes it in only when the entry point is done."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.shared = super().create_ir_module(name)

    def create_ir_module(self, name: str) -> Any:
        return self.shared

    def add_ir_module(self, module: Any) -> None:
        if module is not self.shared:
            super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Numba optimises fully twice. The first time need only inline, so that reference counts can be pruned."""
        builder = self._codegen._pass_builder()
        inlining = llvm.create_new_module_pass_manager()
        inlining.add_sroa_pass()  # each function is made small before it is copied into its callers
        inlining.add_instruction_combine_pass()
        inlining.add_simplify_cfg_pass()
        inlining.add_always_inliner_pass()
        inlining.add_global_dead_code_eliminate_pass()
        inlining.add_sroa_pass()
        inlining.add_simplify_cfg_pass()
        inlining.add_instruction_combine_pass()
        inlining.add_simplify_cfg_pass()
        inlining.add_refprune_pass()
        inlining.run(self._final_module, builder)
        full, builder = self._codegen._module_pass_manager(opt=2)
        full.run(self._final_module, builder)

    def finalize(self) -> None:
        super().add_ir_module(self.shared)
        super().finalize()
