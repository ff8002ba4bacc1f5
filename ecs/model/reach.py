"""Everything that a function can reach: hashed, so that no stale code runs, and watched for later edits."""

import dis
import enum
import functools
import hashlib
import inspect
import itertools
import operator
import random
import sys
import sysconfig
import types
import zlib
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import EcotopeError, at_line, is_engine_module
from .components import method_of, name_of
from .systems import System

_MISSING = object()
_FOUNDATIONS = {*sys.stdlib_module_names, "numpy", "scipy", "numba"}
GLOBAL_RANDOM = (
    "`random` and `np.random` would make the result depend on more than the seed. "
    "Add the parameter `rng: Random` and use rng.uniform(), rng.normal(), rng.chance(p) or rng.integer(n)."
)


def as_function(value: Any) -> types.FunctionType | None:
    """The plain function behind a function, a system or a numba dispatcher."""
    if isinstance(value, System):
        value = value.function
    elif type(value).__name__ == "CPUDispatcher":
        value = value.py_func
    return value if isinstance(value, types.FunctionType) else None


def in_engine(function: Any) -> bool:
    return is_engine_module(function.__globals__)


@functools.cache
def in_library(filename: str) -> bool:
    """Whether a file belongs to Python or to an installed package other than ours."""
    folders = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
    return filename.startswith(folders) and not filename.startswith(str(Path(__file__).parents[2]))


def _package(function: Any) -> str:
    return function.__globals__.get("__name__", "").partition(".")[0]


def is_foundation(function: Any) -> bool:
    """Whether it is part of Python, numpy, SciPy or numba, which are known by their versions alone."""
    return _package(function) in _FOUNDATIONS and in_library(function.__code__.co_filename)


def site_of(code: types.CodeType, line: int) -> int:
    """A number for a line that survives edits elsewhere in its file. It travels as numba's error status."""
    return (zlib.crc32(code.co_qualname.encode() + code.co_code) % (2**19 - 1) + 1) << 12 | min(
        max(line - code.co_firstlineno, 0), 4095
    )


@functools.cache
def _engine_hash() -> bytes:
    digest = hashlib.sha256(repr((sys.version, np.__version__, version("numba"))).encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


class Reach:
    """The code, constants, globals and closures that some functions use."""

    def __init__(self, roots: Iterable[Any], classes: Iterable[type] = (), compiled: bool = True) -> None:
        """The members of `classes` are followed where the code names them.

        Code that is to be `compiled` is refused if it draws from a global generator or reads a class's defaults.
        """
        self.functions: dict[types.FunctionType, int] = {}
        self.names: set[str] = set()
        """Every attribute and global named in the code."""
        self._compiled = compiled
        self._digest = hashlib.sha256(_engine_hash())
        self._watched: list[tuple[Any, str, Any]] = []
        self._arrays: list[tuple[np.ndarray, bytes]] = []
        self._tables: dict[int, tuple[Any, list[Any]]] = {}  # each list, dict and set by its id, with what it held
        for root in roots:
            self._into_libraries = getattr(root, "compiled", True)  # plain Python may call all of torch
            self._value(root)
        self._into_libraries = True
        members = [(cls, name) for cls in dict.fromkeys(classes) for name in dir(cls)]
        while named := [entry for entry in members if entry[1] in self.names]:
            members = [entry for entry in members if entry[1] not in self.names]
            for cls, name in named:
                if (member := method_of(cls, name)) is not None:
                    self._watched.append((cls, name, member))
                    self._value((member.fget, member.fset) if isinstance(member, property) else member)
        self.hash = self._digest.hexdigest()[:24]

    def is_current(self) -> bool:
        """False once anything reached has been rebound or changed."""
        for holder, name, value in self._watched:
            if (holder.get(name, _MISSING) if type(holder) is dict else getattr(holder, name, _MISSING)) is not value:
                return False
        for table, held in self._tables.values():
            if len(now := _held_by(table)) != len(held) or any(map(operator.is_not, now, held)):
                return False
        return all(array.tobytes() == contents for array, contents in self._arrays)

    def passes_arguments_to(self, method: str) -> bool:
        """Whether the code does anything with a method of this name but call it with no arguments."""
        return any(_passes_arguments(function.__code__, method) for function in self.functions)

    def line_of(self, site: int) -> tuple[str, int] | None:
        for function in self.functions:
            code = function.__code__
            if site_of(code, 0) >> 12 == site >> 12:
                return code.co_filename, code.co_firstlineno + (site & 4095)
        return None

    def _note(self, *facts: Any) -> None:
        self._digest.update(repr(facts).encode())

    def _value(self, value: Any) -> None:
        if function := as_function(value):
            self._function(function)
        elif isinstance(value, np.ndarray):
            self._arrays.append((value, value.tobytes()))
            self._note(value.dtype, value.shape)
            self._digest.update(self._arrays[-1][1])
        elif isinstance(value, list | dict | set):
            self._table(value)
        elif isinstance(value, tuple):
            self._note(type(value).__name__, len(value), getattr(value, "_fields", None))
            for item in value:
                self._value(item)
        elif isinstance(value, types.CodeType):
            lines = [(start, line and line - value.co_firstlineno) for start, _, line in value.co_lines()]
            self._note(
                value.co_qualname, value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames, lines
            )
            self.names.update(value.co_names)
            self._value(value.co_consts)
        elif isinstance(value, enum.Enum):
            self._note(value.name)
            self._value(type(value))
        elif isinstance(value, enum.EnumType):
            self._note(value.__name__, issubclass(value, int), [(m.name, m.value) for m in value])  # type: ignore[var-annotated]
        elif isinstance(value, frozenset):
            self._note(sorted(map(repr, value)))
        elif isinstance(value, int | float | complex | str | bytes | slice | range | np.generic | np.dtype | None):
            self._note(type(value).__name__, value)
        elif inner := getattr(getattr(value, "_dispatcher", None), "py_func", None):  # numba.vectorize
            self._function(inner)
        else:
            self._note(type(value).__name__, getattr(value, "__module__", None), getattr(value, "__name__", None))
            self._note(getattr(value, "_fields", None) if isinstance(value, type) else None)

    def _table(self, table: Any) -> None:
        if id(table) in self._tables:
            self._note(list(self._tables).index(id(table)))
            return
        self._tables[id(table)] = table, _held_by(table)
        self._note(type(table).__name__, len(table))
        for item in sorted(table, key=repr) if isinstance(table, set) else _held_by(table):
            self._value(item)

    def _function(self, function: types.FunctionType) -> None:
        code = function.__code__
        if function in self.functions:
            self._note(self.functions[function])
        elif (
            in_engine(function)
            or is_foundation(function)
            or (not self._into_libraries and in_library(code.co_filename))
        ):
            package = sys.modules.get(_package(function))
            self._note(function.__module__, function.__qualname__, getattr(package, "__version__", None))
        else:
            self.functions[function] = len(self.functions)
            self._watched += [(function, "__code__", code), (function, "__defaults__", function.__defaults__)]
            self._value((code, function.__defaults__, tuple((function.__kwdefaults__ or {}).items())))
            cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
            for line, free, name, attributes in _references(code):
                if not free:
                    self._reference(function.__globals__, name, attributes, code.co_filename, line)
                elif name in cells:
                    self._reference(cells[name], "cell_contents", attributes, code.co_filename, line)

    def _follows(self, module: Any) -> bool:
        if not in_library(getattr(module, "__file__", None) or sysconfig.__file__):
            return True
        return self._into_libraries and module.__name__.partition(".")[0] not in _FOUNDATIONS

    def _reference(self, holder: Any, name: str, attributes: tuple[str, ...], filename: str, line: int) -> None:
        """Follow `name.attribute...` for as long as it passes through modules."""
        value = holder.get(name, _MISSING) if type(holder) is dict else getattr(holder, name, _MISSING)
        if not (inspect.ismodule(holder) and holder.__name__.startswith("numpy")):
            self._watched.append((holder, name, value))
        if self._compiled and not in_library(filename) and (problem := _objection(value, attributes)):
            raise EcotopeError(at_line(filename, line, problem))
        if inspect.ismodule(value) and attributes:
            self._reference(value, attributes[0], attributes[1:], filename, line)
        elif inspect.ismodule(value) and self._follows(value):
            for used in sorted(self.names & vars(value).keys()):  # it is given another name, so any may be meant
                if not inspect.ismodule(vars(value)[used]):
                    self._reference(value, used, (), filename, line)
        else:
            self._value(value)


def _passes_arguments(code: types.CodeType, method: str) -> bool:
    pairs = itertools.pairwise(dis.get_instructions(code)) if method in code.co_names else ()
    return any(
        one.opname in ("LOAD_ATTR", "LOAD_METHOD")
        and one.argval == method
        and not (after.opname.endswith("CALL") and after.arg == 0)
        for one, after in pairs
    ) or any(_passes_arguments(inner, method) for inner in code.co_consts if isinstance(inner, types.CodeType))


def _held_by(table: Any) -> list[Any]:
    return [*table, *table.values()] if isinstance(table, dict) else list(table)


def _objection(value: Any, attributes: tuple[str, ...]) -> str | None:
    """What would run as plain Python, to a result that the user does not mean."""
    if isinstance(value, type) and hasattr(value, "__ecotope__") and attributes:
        cls, name, field = value.__name__, name_of(value), attributes[0]
        if field in getattr(value, "__dataclass_fields__", ()):
            return f"`{cls}.{field}` belongs to the class. Add the parameter `{name}: {cls}`, and use `{name}.{field}`."
    return GLOBAL_RANDOM if _is_global_random(value) else None


def _is_global_random(value: Any) -> bool:
    if inspect.ismodule(value):
        return value.__name__ in ("random", "numpy.random")
    generators = (random.Random, np.random.Generator, np.random.RandomState)
    owner = getattr(value, "__self__", None) if callable(value) else value
    return isinstance(owner, generators) or (
        callable(value) and str(getattr(value, "__module__", "")).startswith("numpy.random")
    )


@functools.lru_cache(maxsize=4096)
def _cached_references(code: types.CodeType, first_line: int) -> tuple[tuple[int, bool, str, tuple[str, ...]], ...]:
    found = []
    instructions = [instruction for instruction in dis.get_instructions(code) if instruction.opname != "EXTENDED_ARG"]
    for i, instruction in enumerate(instructions):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            end = i + 1
            while instructions[end].opname in ("LOAD_ATTR", "LOAD_METHOD"):
                end += 1
            line = (instruction.positions and instruction.positions.lineno) or first_line
            attributes = tuple(following.argval for following in instructions[i + 1 : end])
            found.append((line, instruction.opname == "LOAD_DEREF", instruction.argval, attributes))
    return tuple(found)


def _references(code: types.CodeType) -> Iterator[tuple[int, bool, str, tuple[str, ...]]]:
    """The line, whether it is a closure's, the name and the following attributes of every outside name read."""
    yield from _cached_references(code, code.co_firstlineno)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _references(constant)
