"""A user's own code: telling it from libraries, its source as it ran, and what it imports."""

import ast
import functools
import importlib.util
import os
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_IMPORTING_CALLS = ("import_module", "__import__")

users_code: dict[str, bytes] = {}
"""The source of each file of a user's, as it was last run."""


def is_users(path: str | Path) -> bool:
    """Whether a file belongs to neither Python, an installed package, ecotope nor the system."""
    ours = [module.__path__[0] for name, module in list(sys.modules.items()) if _is_our_package(name, module)]
    others = (os.path.dirname(os.__file__), "/proc", "/sys", *ours)
    return _LIBRARY_FOLDERS.isdisjoint(Path(path).parts) and not any(map(Path(path).is_relative_to, others))


def is_users_module(name: str, spec: ModuleSpec | None) -> bool:
    """An editable install is the user's. What `pip install --target` has put on the path is not."""
    if spec is None or top_package(name) in ("ecotope", "__main__", *sys.stdlib_module_names):
        return False
    if not spec.has_location:
        return any(map(is_users, spec.submodule_search_locations or ()))
    file = Path(os.path.abspath(str(spec.origin)))
    depth = name.count(".") + (spec.submodule_search_locations is not None)
    return is_users(file) and file.is_file() and top_package(name) not in _installed_in(file.parents[depth:][:1])


@functools.lru_cache(maxsize=1024)
def imported_names(source: bytes, package: str) -> list[str]:
    """All that a module may import, at its top or in a function. Parents come first; some names are no modules."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # it is reported if the module is ever imported
        return []
    names = []
    for name in _named_in(tree):
        try:
            parts = importlib.util.resolve_name(name, package).split(".")
        except ImportError:
            continue
        names += [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
    return list(dict.fromkeys(filter(None, names)))


def source_of(name: str, file: Path) -> bytes:
    """A module's, as it was when it ran, if it has."""
    return users_code[str(file)] if name in sys.modules and str(file) in users_code else file.read_bytes()


def top_package(name: str) -> str:
    return name.partition(".")[0]


def _named_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                yield from ("." * level + ".".join(filter(None, (module, alias.name))) for alias in names)
            case ast.Call(ast.Name(called) | ast.Attribute(_, called), [ast.Constant(str(name)), *_]):
                yield from [name] * (called in _IMPORTING_CALLS)


@functools.cache
def _installed_in(folders: tuple[Path, ...]) -> set[str]:
    records = (record for folder in folders for record in folder.glob("*.dist-info/RECORD"))
    lines = (line for record in records for line in record.read_text(errors="replace").splitlines())
    return {line.partition("/")[0].partition(".")[0] for line in lines}


def _is_our_package(name: str, module: object) -> bool:
    return name.startswith("ecotope.") and hasattr(module, "__path__")
