"""The way from the engine to what lies above it."""

import functools
from importlib.metadata import entry_points
from typing import Any


@functools.cache
def hook(name: str) -> Any:
    """The engine does not import what draws it, nor brains. The package's entry points lead there."""
    return entry_points(group="ecotope.world")[name].load()
