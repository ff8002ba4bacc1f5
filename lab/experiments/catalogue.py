"""The built-in scenarios, found without importing them."""

import ast
from pathlib import Path

from ... import scenarios


def built_in() -> dict[str, Path]:
    """Each one's file, by its name."""
    files = sorted(Path(scenarios.__file__).parent.glob("[!_]*.py"))
    return {file.stem.replace("_", "-"): file for file in files}


def summary_of(source: bytes) -> str:
    """The first line of a module's docstring."""
    return (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0]


def list_scenarios() -> dict[str, dict[str, str]]:
    """The built-in scenarios' names and descriptions."""
    return {"scenarios": {name: summary_of(file.read_bytes()) for name, file in built_in().items()}}
