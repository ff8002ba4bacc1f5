"""Copying an environment, which is how SuperSuit and other libraries make many of one."""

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
        return _remake, (type(self), cloudpickle.dumps(self._recipe))  # pickle cannot name a lambda


def _remake(cls: type, recipe: bytes) -> Any:
    scenario, arguments, options = cloudpickle.loads(recipe)
    return cls(scenario, *arguments, **options)
