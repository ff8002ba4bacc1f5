"""A control for each of a scenario's settings, from its type, its bounds and its doc."""

import contextlib
import enum
import functools
import inspect
import math
import types
import typing
from collections.abc import Callable, Iterator
from typing import Any

from ....ecs import Scenario, World
from ..legend import round_up
from . import widgets
from .playback import Playback
from .widgets import Section, Widget

_MOST_OPEN = 12  # controls; the groups after them start folded
_WIDEST = 100  # times the value; a bound that is further off only guards against nonsense


class SettingControls:
    def __init__(self, playback: Playback, change: Callable[..., object], can_set_up: bool) -> None:
        """`change(verb, *arguments)` changes the world on show."""
        self._playback, self._change, self.can_set_up = playback, change, can_set_up
        self._chosen: dict[str, Any] = {}  # what the user has set
        self._built: tuple[Any, list[Section]] = None, []

    def begin(self, world: World, chosen: dict[str, Any]) -> None:
        self._fixed, self._first, self._chosen = world.fixed_settings(), world.scenario, dict(chosen)
        self._built = None, []

    @property
    def chosen(self) -> dict[str, Any]:
        """What the user has set, as the controls show it now."""
        now = self._playback.world.settings.flat() | self.waiting
        return {key: now[key] for key in self._chosen}

    @property
    def waiting(self) -> dict[str, Any]:
        """The changes that need a new set-up."""
        now = self._playback.world.settings.flat() if self._chosen else {}
        return {key: value for key, value in self._chosen.items() if key in self._fixed and value != now[key]}

    def sections(self) -> list[Section]:
        scenario = self._playback.world.scenario
        if self._built[0] != (shown := (scenario, dict(self._chosen))):
            self._built = shown, list(self._sections(scenario))
        return self._built[1]

    def _sections(self, scenario: Scenario) -> Iterator[Section]:
        """First the scenario's own choice, then the groups in which something can change at once; space goes last."""
        waiting, first = self.waiting, scenario.controls
        groups: dict[str, list[str]] = {"": list(first)}
        values, starts = scenario.settings.flat() | waiting, self._first.settings.flat()
        for key in values:
            group = key.partition(".")[0]
            if key not in first and not _is_backstage(group, scenario.settings[group]):
                groups.setdefault(group, []).append(key)
        count = 0
        is_fixed = {name: bool(name) and all(key in self._fixed for key in keys) for name, keys in groups.items()}
        for group in sorted(groups, key=lambda name: (name == "space", is_fixed[name])):
            keys = sorted(groups[group], key=self._fixed.__contains__) if group else groups[group]
            made = (self._control(key, bool(group), values[key], starts[key], key in waiting) for key in keys)
            if controls := [control for control in made if control]:
                is_open = not count or not (is_fixed[group] or first or count + len(controls) > _MOST_OPEN)
                count += len(controls)
                yield widgets.section(
                    f"settings {group}".strip(), _words(group) or "Settings", controls, "left", is_open
                )

    def _control(self, key: str, is_grouped: bool, value: Any, start: Any, is_waiting: bool) -> Widget | None:
        group, _, name = key.partition(".")
        field = type(self._first.settings[group]).__pydantic_fields__[name]
        more: dict[str, Any] = {"doc": field.description or ""}
        if key in self._fixed:
            more["note"] = "restart to apply" if is_waiting else "on restart" if self.can_set_up else "fixed"
            more["disabled"] = not self.can_set_up
        id, label, do = f"set {key}", _words(name if is_grouped else key), functools.partial(self._set, key)
        kind = _without_none(field.annotation)
        if options := _options(kind):
            return widgets.choice(id, label, str(value), options, lambda option: do(options[option]), **more)
        if kind is bool:
            return widgets.switch(id, label, bool(value), do, **more)
        if kind not in (int, float):
            return None  # text may name a file, which a message must never do
        low, high = (_bound(field.metadata, names) for names in (("ge", "gt"), ("le", "lt")))
        if value is None or start is None:
            return widgets.number(id, label, value, do, min=low, max=high, whole=kind is int, **more)
        return widgets.slider(id, label, value, span(start, value, low, high, kind is int), do, exact=True, **more)

    def _set(self, key: str, value: Any) -> None:
        if key in self._fixed:
            value = self._playback.world.scenario.set(self.waiting | {key: value}).settings.flat()[key]
        else:
            self._change(World.set, {key: value})
        self._chosen[key] = value


def span(start: float, value: float, low: float | None, high: float | None, whole: bool) -> tuple[Any, Any, Any]:
    """A slider's ends and step. Where a bound is missing or far off, it goes to four times the starting value."""
    size = abs(start) or (2.5 if whole else 0.25)
    reach, far = round_up(4 * size * 0.999), _WIDEST * size
    if high is None or high > far:
        high = min(max(reach, (low or 0) + size), math.inf if high is None else high)
    if low is None or low < -far:
        low = max(min(0 if start > 0 else -reach, high - size), -math.inf if low is None else low)
    if whole:
        return int(min(low, value)), math.ceil(max(high, value)), 1
    step = float(10.0 ** math.floor(math.log10(min((high - low) / 100, size / 10) or 1)))
    with contextlib.suppress(OverflowError):  # so that the steps fall on round numbers
        low = round(math.ceil(round(low / step, 12) or (low > 0)) * step, 12 - math.floor(math.log10(step)))
    return min(low, value), max(high, value), step


def _is_backstage(name: str, group: Any) -> bool:
    """Whether its settings are the engine's or a search's, rather than the world's."""
    return name in ("limits", "training") or type(group).__module__.startswith("ecotope.evolution.")


def _bound(constraints: list[Any], names: tuple[str, ...]) -> Any:
    return next((getattr(one, name) for one in constraints for name in names if hasattr(one, name)), None)


def _without_none(kind: Any) -> Any:
    parts = [part for part in typing.get_args(kind) if part is not type(None)]
    return parts[0] if typing.get_origin(kind) in (types.UnionType, typing.Union) and len(parts) == 1 else kind


def _options(kind: Any) -> dict[str, Any]:
    if inspect.isclass(kind) and issubclass(kind, enum.Enum):
        return {member.name.lower(): member.name for member in kind}
    return {str(one): one for one in typing.get_args(kind)} if typing.get_origin(kind) is typing.Literal else {}


def _words(name: str) -> str:
    return name.replace("_", " ").replace(".", " ")
