"""Changes of settings in mid-run: which can have an effect, which are due, and which have been made."""

import functools
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from ..compiler.plan import Plan
from ..errors import EcotopeError
from ..model.binding import Call
from ..model.groups import names_a_path
from ..model.model import Model
from ..model.reach import Reach
from ..model.systems import System
from .outside_state import is_ours
from .storage import Storage

Timetable = Mapping[int, Mapping[str, Any]]
_MOST_TICKS = 2**31 - 2


class Intervention(NamedTuple):
    tick: int
    """The last tick that ran with the old value."""
    setting: str
    value: Any


def checked_timetable(given: Any) -> dict[int, dict[str, Any]]:
    def is_tick(tick: Any) -> bool:
        return hasattr(tick, "__index__") and 0 <= tick <= _MOST_TICKS

    if not (isinstance(given, Mapping) and all(is_tick(t) and isinstance(c, Mapping) for t, c in given.items())):
        raise EcotopeError('`interventions` takes changes by tick, like {500: {"grass.regrowth": 60}}.')
    return {int(tick): dict(given[tick]) for tick in sorted(given)}


def merged(*timetables: Timetable) -> dict[int, dict[str, Any]]:
    """Where two change one setting at one tick, the later wins."""
    ticks = sorted({tick for timetable in timetables for tick in timetable})
    return {tick: {k: v for timetable in timetables for k, v in timetable.get(tick, {}).items()} for tick in ticks}


class Timeline:
    """A world's settings over time. The scenarios here differ in nothing else."""

    def __init__(self, storage: Storage, scenario: Any, added: Any, steps: Iterable[Any]) -> None:
        """`added` is a timetable besides the scenario's own. `steps` are those of the tick."""
        self._storage, self.scenario = storage, scenario
        self._unscheduled = scenario  # with only the changes made by hand, which a reset keeps
        self._added = checked_timetable(added)
        self.timetable = merged(scenario.interventions, self._added)
        self._steps = steps
        self.restart()

    @functools.cached_property
    def _seen_by_python(self) -> Collection[str]:
        return _groups_seen_by_python(self.scenario, self._steps)

    @property
    def next_tick(self) -> int | None:
        return next(iter(self._due), None)

    def restart(self) -> None:
        self.made: list[Intervention] = []
        self._due = dict(self.timetable)
        self._obey(self._unscheduled)

    def change(self, changes: Mapping[str, Any]) -> None:
        """By hand."""
        unscheduled = None if self._unscheduled is self.scenario else self._unscheduled.set(changes)
        self._make(changes)
        self._unscheduled = unscheduled or self.scenario

    def make_due(self) -> bool:
        """Says whether any was."""
        now = [] if not self._due or self._storage.fresh.any() else [tick for tick in self._due if tick <= self._tick]
        for tick in now:
            self._make(self._due.pop(tick))
        return bool(now)

    def check_due(self) -> None:
        """So that a mistake shows now, and not after hours."""
        scenario = self.scenario
        for tick, changes in self._due.items():
            try:
                scenario = scenario.set(changes)
                _refuse_fixed(changes, scenario.model, self._storage.plan, self._seen_by_python)
            except EcotopeError as error:
                raise EcotopeError(f"the intervention at tick {tick:,}: {error}") from None

    def save(self) -> dict[str, Any]:
        values = {tick: self.scenario.settings.override(changes).flat() for tick, changes in self._added.items()}
        return {
            "interventions": self.made,
            "added": [(tick, {key: values[tick][key] for key in changes}) for tick, changes in self._added.items()],
            "before_schedule": _altered(self.scenario, self._unscheduled),
        }

    def restore(self, saved: Mapping[str, Any], new: Timetable) -> None:
        """The world has its settings and clocks back. Of the changes at this very tick, only `new` ones are to come."""
        self.made, known = [Intervention(*one) for one in saved["interventions"]], self.scenario.settings.flat()
        self._unscheduled = self.scenario.set({k: v for k, v in saved["before_schedule"].items() if k in known})
        first = 0 if self._storage.fresh.any() else self._tick + 1
        self._due = merged({tick: changes for tick, changes in self._due.items() if tick >= first}, new)

    @property
    def _tick(self) -> int:
        return int(self._storage.done.max())

    def _make(self, changes: Mapping[str, Any]) -> None:
        scenario = self.scenario.set(changes)
        values = _altered(self.scenario, scenario)
        _refuse_fixed(values, scenario.model, self._storage.plan, self._seen_by_python)
        self.made += [Intervention(self._tick, key, value) for key, value in values.items()]
        self._obey(scenario)

    def _obey(self, scenario: Any) -> None:
        if scenario is not self.scenario:
            self._storage.obey(scenario.model)
            self.scenario = scenario


def _groups_seen_by_python(scenario: Any, steps: Iterable[Any]) -> Collection[str]:
    """A user's processor or `WorldStep` may read any group of settings, and a plugin those that it asks for."""
    if not all(isinstance(step, System) or is_ours(type(step)) for step in steps):
        return scenario.settings.keys()
    others = [step for step in scenario.systems if not isinstance(step, System)]
    asked = tuple(p.type for step in others for p in getattr(step, "parameters", ()) if p.role == "settings")
    return [name for name, group in scenario.settings.items() if isinstance(group, asked)] if asked else ()


def _altered(before: Any, after: Any) -> dict[str, Any]:
    """The settings in which two scenarios differ, with their new values."""
    if after is before:
        return {}
    old = before.settings.flat()
    return {key: value for key, value in after.settings.flat().items() if old[key] != value}


def _refuse_fixed(keys: Iterable[str], model: Model, plan: Plan, seen_by_python: Collection[str]) -> None:
    """Refuse to change a setting that a living world would not obey. Python may read any of the groups that it sees."""
    for key in keys:
        group, _, name = key.partition(".")
        if group == "space":
            why = "the space is laid out as a world is made"
        elif group.removesuffix("_brain") in model.rows and hasattr(model.settings[group], "step"):
            why = "living brains keep the settings that they were made with"
        elif names_a_path(getattr(model.settings[group], name)):
            why = "it names a file"
        elif key == "limits.entities" or group in seen_by_python or _is_read(key, model, plan):
            continue
        else:
            why = "no system of the tick reads it, so that would have no effect"
        raise EcotopeError(f"{key} cannot change in mid-run: {why}. Set it before the world is made.")


def _is_read(key: str, model: Model, plan: Plan) -> bool:
    group, _, name = key.partition(".")
    calls = [step for step in plan.tick if isinstance(step, Call)]
    readers = [call for call in calls if any(part.name == group for part in call.keys("settings"))]
    if any(call.period == key for call in calls) or any(
        call.system.on_columns or not call.compiled for call in readers
    ):
        return True
    systems = [call.system for call in readers]
    return name in Reach(systems, model.classes_seen_by(systems), compiled=False).names
