"""What steps that run as Python keep outside the world. A snapshot cannot hold it, so a change must be noticed."""

import dis
import functools
import inspect
import itertools
import random
import sys
import types
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ..model.reach import in_library
from ..model.series import Series
from ..model.systems import System, step_name

_OURS = __package__.partition(".")[0]
_DEEPEST = 40


def python_steps(steps: Iterable[Any], series: Mapping[str, Any]) -> list[Any]:
    """The steps and the series that run as Python, and so could keep anything."""
    listed = [*steps, *(one for one in series.values() if not isinstance(one, Series))]
    return [one for one in listed if not isinstance(one, System) or one.on_columns or not one.compiled]


def fingerprints(steps: Iterable[Any]) -> dict[str, int]:
    """Of the attributes, globals and closures that each step reaches, by words that say which it is."""
    prints: dict[str, int] = {}
    for step in steps:
        root = step.function if isinstance(step, System) else step
        seen = {id(root)}
        for name, value in _parts(root):
            label = f"`{name}` in {getattr(root, '__name__', None) or step_name(step)}"
            prints[label] = hash((prints.get(label), _fingerprint(value, seen, 0)))
    return prints


def is_ours(thing: Any) -> bool:
    """Whether a class or a function is ecotope's own. A shipped scenario counts as a user's."""
    name = thing.__module__ or ""
    return name.startswith(f"{_OURS}.") and not name.startswith(f"{_OURS}.scenarios")


def _is_users(thing: Any) -> bool:
    file = getattr(sys.modules.get(thing.__module__), "__file__", None) or ""
    return not (is_ours(thing) or thing.__module__ in sys.builtin_module_names or in_library(file))


@functools.lru_cache(maxsize=1024)
def _globals_named(code: types.CodeType) -> tuple[str, ...]:
    names = [one.argval for one in dis.get_instructions(code) if one.opname in ("LOAD_GLOBAL", "STORE_GLOBAL")]
    inner = (name for constant in code.co_consts if inspect.iscode(constant) for name in _globals_named(constant))
    return tuple(dict.fromkeys([*names, *inner]))


def _parts(thing: Any) -> Iterator[tuple[str, Any]]:
    if inspect.isfunction(thing):
        if _is_users(thing):
            yield from ((name, thing.__globals__.get(name)) for name in _globals_named(thing.__code__))
            yield "defaults", (thing.__defaults__, thing.__kwdefaults__)
        for name, cell in zip(thing.__code__.co_freevars, thing.__closure__ or (), strict=True):
            if _is_users(thing) and cell != types.CellType():
                yield name, cell.cell_contents
    elif inspect.isclass(thing):
        for cls in filter(_is_users, thing.__mro__):
            if not hasattr(cls, "__ecotope__"):
                yield from ((name, value) for name, value in vars(cls).items() if not name.startswith("__"))
    elif isinstance(thing, types.SimpleNamespace) or _is_users(type(thing)):
        slots = (name for cls in type(thing).__mro__ for name in getattr(cls, "__slots__", ()))
        held = {name: getattr(thing, name, None) for name in slots} | getattr(thing, "__dict__", {})
        yield from ((name, value) for name, value in held.items() if name != "priority")  # esper sets that
        yield from _parts(type(thing))


def _fingerprint(value: Any, seen: set[int], depth: int) -> int:
    if isinstance(value, int | float | complex | str | bytes | np.generic | itertools.count | None):
        return hash(repr(value))
    if isinstance(value, np.ndarray):
        return zlib.crc32(value.tobytes())
    if isinstance(value, np.random.Generator):
        return hash(repr(value.bit_generator.state))
    if isinstance(value, random.Random | np.random.RandomState):
        return hash(repr(value.getstate() if isinstance(value, random.Random) else value.get_state()))
    if depth > _DEEPEST or (id(value) in seen and not isinstance(value, tuple)):
        return 0
    if not isinstance(value, tuple):  # one may be made for the occasion, and its id be used again
        seen.add(id(value))
    if isinstance(value, dict | list | tuple | set | deque):
        items: Iterable[Any] = value.items() if isinstance(value, dict) else value
    else:
        items = _parts(value)
    return hash(tuple(_fingerprint(item, seen, depth + 1) for item in items))
