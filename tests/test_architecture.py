"""Imports point one way, and each outside library and each secret of the engine stays where it belongs."""

import ast
import functools
import re
from importlib.util import resolve_name
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

ROOT = Path(__file__).parents[1]
LAYERS = ["ecs", "components", "brains", "systems", "evolution", "scenarios", "lab"]
ORDERS = {
    "": LAYERS,
    "ecs/": ["errors", "files", "cores", "views", "model", "compiler", "runtime", "steps world scenario extending"],
    "ecs/views/": ["*", "space"],
    "ecs/compiler/": [
        "interrupts standins layout ordering table_ops loop_source tick_source explain", "backend", "program plan",
    ],
    "ecs/runtime/": ["storage", "*", "esper", "schedule"],
    "lab/": [
        "wording", "progress", "store", "loading", "experiments", "live", "commands", "sweeps", "resuming", "lineage",
        "report", "rl", "__init__", "cli", "__main__",
    ],
}  # fmt: skip
"""Within each folder, a part imports only from its own entry and those before it. `*` stands for the rest."""
HOMES = {
    "pyglet": "systems/render/",
    "neat": "brains/neat/",
    "esper": "ecs/",
    "distributed": "lab/",
    "websockets": "lab/live/",
    "anywidget": "lab/live/",
    "llvmlite": "ecs/compiler/backend/",
    "numba.core": "ecs/compiler/backend/",
    "numba.np": "ecs/compiler/backend/",
}
SOURCES = [path.relative_to(ROOT) for layer in LAYERS for path in sorted((ROOT / layer).rglob("*.py"))]


@functools.cache
def imports_of(path):
    """Those in functions and under TYPE_CHECKING too."""
    return list(_imports_in(path))


def _imports_in(path):
    package = ".".join(["ecotope", *path.parts[:-1]])
    for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


def modules_of(path):
    return {".".join(name[:end]) for name in imports_of(path) for end in (1, 2)}


def file_of(name):
    """The one of ours that defines a dotted name."""
    for end in range(len(name), 1, -1):
        for path in Path(*name[1:end], "__init__.py"), Path(*name[1 : end - 1], f"{name[end - 1]}.py"):
            if path in SOURCES:
                return path
    raise AssertionError(name)


USES = {path: {file_of(name) for name in imports_of(path) if name[0] == "ecotope"} for path in SOURCES}


@pytest.mark.parametrize(("folder", "order"), ORDERS.items())
def test_the_parts_of_a_folder_import_one_way(folder, order):
    ranks = {name: rank for rank, names in enumerate(order) for name in names.split()}

    def rank_of(path):
        name = path.as_posix().removeprefix(folder).partition("/")[0].removesuffix(".py")
        return ranks[name] if name in ranks else len(order) if name == "__init__" else ranks["*"]

    inside = [path for path in SOURCES if path.as_posix().startswith(folder)]
    pairs = [(path, used) for path in inside for used in USES[path] if used in inside]
    assert pairs
    assert [f"{path} imports {used}" for path, used in pairs if rank_of(used) > rank_of(path)] == []


def test_no_import_circle_has_more_than_three_files():
    count, circles = connected_components(
        np.array([[used in USES[path] for used in SOURCES] for path in SOURCES]), connection="strong"
    )
    members = [[str(path) for path, its in zip(SOURCES, circles, strict=True) if its == n] for n in range(count)]
    assert max(map(len, members)) > 1 and [files for files in members if len(files) > 3] == []


@pytest.mark.parametrize("folder", ["ecs", "lab"])
def test_a_folder_has_at_most_ten_loose_files(folder):
    assert len([path for path in (ROOT / folder).iterdir() if path.suffix in (".py", ".typed")]) <= 10


@pytest.mark.parametrize(("library", "home"), HOMES.items())
def test_a_library_is_imported_in_one_place(library, home):
    users = [path.as_posix() for path in SOURCES if library in modules_of(path)]
    assert users
    assert [path for path in users if not path.startswith(home)] == []


@pytest.mark.parametrize(
    ("secret", "homes"),
    [
        (
            r"(?<!request)(?<!response)\.headers\b|\bword\(|views\.memory import .*(array_at|float_array)",
            ("ecs/runtime/storage/", "ecs/compiler/"),
        ),
        (r"\._storage\b|\._schedule\b", ("ecs/world", "ecs/runtime/")),
    ],
)
def test_only_storage_and_views_know_how_memory_is_laid_out(secret, homes):
    users = [path.as_posix() for path in SOURCES if re.search(secret, (ROOT / path).read_text(encoding="utf-8"))]
    assert users
    assert [path for path in users if not path.startswith(homes)] == []


def test_no_system_imports_another():
    files = [
        path for path in SOURCES if path.parts[0] == "systems" and len(path.parts) == 2 and path.stem != "__init__"
    ]
    assert files
    assert [path for path in files if any(name[:2] == ["ecotope", "systems"] for name in imports_of(path))] == []


def test_scenarios_use_only_public_names():
    for path in (path for path in SOURCES if path.parts[0] == "scenarios"):
        for name in (name for name in imports_of(path) if name[0] == "ecotope" and name[1] != "scenarios"):
            assert len(name) <= 3, f"{path} reaches into {'.'.join(name)}"
