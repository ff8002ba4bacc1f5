"""Steps that fill an arena from tables and graphs.

Each takes the data, or a function that returns it. The function runs as Python for each arena, and may ask for what a
column system may. The world's seed decides its `Random`, and the global generators that networkx draws from.
"""

import dataclasses
import inspect
from typing import Any

from .systems import System, column_system


def spawn_table(kind: str, table: Any) -> System:
    """A step that does what `World.spawn_table` does."""
    return _step("spawn_table", kind, table)


def spawn_graph(links: str, graph: Any) -> System:
    """A step that does what `World.spawn_graph` does."""
    return _step("spawn_graph", links, graph)


def add_links(links: str, graph: Any) -> System:
    """A step that does what `World.link` does."""
    return _step("link", links, graph)


def _step(method: str, name: str, source: Any) -> System:
    def given() -> Any:
        return source() if callable(source) else source

    given.__name__ = f"{method}_{name}"
    step = source if isinstance(source, System) else column_system(source if inspect.isfunction(source) else given)
    if step.per_entity:
        raise step.error(f"{step.name} runs once for the arena, so it cannot ask for a component or an Entity.")
    return dataclasses.replace(step, on_columns=True, compiled=False, loads=(method, name))
