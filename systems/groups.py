"""Several groups of settings as one, so that a kind can have its own values for all of them."""

import dataclasses
import functools
from typing import Any

from ..ecs import EcotopeError, settings


def combined(*groups: Any) -> Any:
    """`settings={"wolf": combined(Population(count=40), Pace(speed=2))}` gives `wolf.count` and `wolf.speed`."""
    values: dict[str, Any] = {}
    for group in groups:
        if getattr(group, "__ecotope__", None) != "settings" or isinstance(group, type):
            raise EcotopeError(f"combined() takes groups of settings with their values, like Pace(), not {group!r}.")
        for field in dataclasses.fields(group):
            value = getattr(group, field.name)
            if values.setdefault(field.name, value) != value:
                raise EcotopeError(
                    f"combined() was given `{field.name}` as {values[field.name]!r} and as {value!r}. Make them equal, "
                    f"or keep {type(group).__name__} as a group of its own."
                )
    return _class_of(tuple(dict.fromkeys(map(type, groups))))(**values)


@functools.cache
def _class_of(classes: tuple[type, ...]) -> Any:
    return settings(type("Combined", classes[::-1], {"__module__": __name__}))  # fields are listed from the last base
