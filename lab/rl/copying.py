"""Copying an environment, which is how SuperSuit and other libraries make many of one."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle

from ...ecs import Scenario


class Copyable:
    """As with Gymnasium's `EzPickle`, a copy is made anew from the same arguments, and needs a `reset`."""

    def _made_from(self, scenario: Scenario | str | Path, *arguments: Any, **options: Any) -> None:
        self._recipe = scenario, arguments, options

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        scenario, arguments, options = self._recipe
        parts: Any = scenario
        if isinstance(scenario, Scenario):  # its compiled code stays behind
            parts = {part.name: getattr(scenario, part.name) for part in dataclasses.fields(scenario)}
        return _remake, (type(self), cloudpickle.dumps((parts, arguments, options)))  # pickle cannot name a system


def _remake(cls: type, recipe: bytes) -> Any:
    parts, arguments, options = cloudpickle.loads(recipe)
    return cls(Scenario(**parts) if isinstance(parts, dict) else parts, *arguments, **options)
