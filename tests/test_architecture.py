"""Imports point one way, and each outside library stays where it belongs."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["ecs", "components", "brains", "systems", "evolution", "scenarios", "lab"]
HOMES = {
    "pyglet": "systems/render/",
    "neat": "brains/neat/",
    "esper": "ecs/",
    "distributed": "lab/",
    "llvmlite": "ecs/compiler/backend/",
}
SOURCES = [path.relative_to(ROOT) for layer in LAYERS for path in sorted((ROOT / layer).rglob("*.py"))]


def imports_of(path):
    package = ".".join(["ecotope", *path.parts[:-1]])
    for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_below(layer):
    used = {name[1] for path in SOURCES if path.parts[0] == layer for name in imports_of(path) if name[0] == "ecotope"}
    assert used
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])


@pytest.mark.parametrize(("library", "home"), HOMES.items())
def test_a_library_is_imported_in_one_place(library, home):
    users = [path.as_posix() for path in SOURCES if any(name[0] == library for name in imports_of(path))]
    assert users
    assert [path for path in users if not path.startswith(home)] == []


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
