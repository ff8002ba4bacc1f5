"""A world's interventions over time: which can have an effect, which are due, and which have been made."""

import functools
from collections import deque
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from ..compiler.plan import Plan
from ..errors import EcotopeError
from ..model.binding import Call
from ..model.groups import names_a_path
from ..model.model import Model
from ..model.reach import Reach
from ..model.systems import System
from .edits import EDITS, Edit
from .interventions import Intervention, Timetable, checked_timetable, listed, merged, packed, turns, unpacked
from .outside_state import is_ours
from .storage import Storage


class Beginning(NamedTuple):
    """What a world was set up with."""

    seed: int
    changed: dict[str, Any]
    """The first values of the settings that have changed since."""


class Timeline:
    """The scenarios here differ in nothing but their settings."""

    def __init__(self, world: Any, storage: Storage, scenario: Any, added: Any, steps: Iterable[Any]) -> None:
        """`added` is a timetable besides the scenario's own. `steps` are those of the tick."""
        self._world, self._storage, self.scenario = world, storage, scenario
        self._unscheduled = scenario  # with only the changes made by hand, which a reset keeps
        self._added = checked_timetable(added)
        self.timetable = merged(scenario.interventions, self._added)
        self._steps = steps
        self._read: dict[str, Collection[str] | None] = {}  # by group, from `_names_read`
        self._genomes: list[Any] = []  # those in the log, where equal ones are one object
        self.has_begun = False
        """Until then the world is being made: nothing falls due, and no edit is logged."""
        self.restart()

    @functools.cached_property
    def _seen_by_python(self) -> Collection[str]:
        return _groups_seen_by_python(self.scenario, self._steps)

    @property
    def next_tick(self) -> int | None:
        return self._due[0][0] if self._due and self.has_begun else None

    def restart(self) -> None:
        self.made: list[Intervention] = []
        self.beginning = Beginning(self._world.seed, {})
        self._settled = 0  # a later entry, if it is of this tick, may be replaced by one that overrides it
        self._due = deque(turns(self.timetable)) if self.timetable else deque()
        self._obey(self._unscheduled)

    def begin(self) -> None:
        """It checks what is due, so that a mistake shows now, and not after hours."""
        scenario, self.has_begun = self.scenario, True
        for tick, name, value in self._due:
            try:
                if name:
                    EDITS[name](**value).checked(self._world)
                else:
                    scenario = scenario.set(value)
                    self._refuse_fixed(value, scenario.model)
            except EcotopeError as error:
                raise EcotopeError(f"the intervention at tick {tick:,}: {error}") from None

    def change(self, changes: Mapping[str, Any]) -> None:
        """By hand."""
        unscheduled = None if self._unscheduled is self.scenario else self._unscheduled.set(changes)
        self._set(changes)
        self._unscheduled = unscheduled or self.scenario

    def edit(self, edit: Edit) -> int | bool:
        """By hand."""
        if (outcome := edit.make(self._world)) and self.has_begun:
            arguments, last = edit.arguments, self.made[-1] if self._is_open(len(self.made) - 1) else None
            if last and last.setting == edit.name == "move" and _subject(last.value) == _subject(arguments):
                self.made.pop()
            if genome := arguments.get("genome"):
                self._genomes += [] if genome in self._genomes else [genome]
                arguments["genome"] = self._genomes[self._genomes.index(genome)]
            self.made.append(Intervention(self._tick, edit.name, arguments))
        return outcome

    def make_due(self) -> bool:
        """Says whether any was. An edit is logged as it was scheduled, by which `merged` knows it again."""
        was_due = False
        while self.next_tick is not None and self.next_tick <= self._tick and not self._storage.fresh.any():
            (tick, name, value), was_due = self._due.popleft(), True
            try:
                if name:
                    EDITS[name](**value).checked(self._world).make(self._world)
                    self.made.append(Intervention(self._tick, name, value))
                else:
                    self._set(value)
            except EcotopeError as error:
                raise EcotopeError(f"the intervention at tick {tick:,}: {error}") from None
            self._settled = len(self.made)
        return was_due

    def why_fixed(self, key: str, model: Model) -> str | None:
        """Why a living world would not obey a change of a setting. Python may read any of the groups that it sees."""
        group, _, name = key.partition(".")
        if group == "space":
            return "the space is laid out as a world is made"
        if group.removesuffix("_brain") in model.rows and hasattr(model.settings[group], "step"):
            return "living brains keep the settings that they were made with"
        if names_a_path(getattr(model.settings[group], name)):
            return "it names a file"
        if key == "limits.entities" or group in self._seen_by_python:
            return None
        if group not in self._read:
            self._read[group] = _names_read(group, model, self._storage.plan)
        is_read = (names := self._read[group]) is None or name in names
        return None if is_read else "no system of the tick reads it, so that would have no effect"

    def save(self, with_log: bool) -> dict[str, Any]:
        self._settled = len(self.made)  # so that the snapshot's log stays the start of this one
        return {
            "interventions": packed(self.made) if with_log else [],
            "beginning": self.beginning,
            "added": list(checked_timetable(self._added, self.scenario.settings).items()),
            "before_schedule": _altered(self.scenario, self._unscheduled),
        }

    def restore(self, saved: Mapping[str, Any], new: Timetable, log: Iterable[Intervention] | None) -> None:
        """The world has its settings and clocks back. Of what is due at this very tick, only the `new` is to come."""
        self.made = unpacked(Intervention(*one) for one in saved["interventions"]) if log is None else list(log)
        self._settled, known = len(self.made), self.scenario.settings.flat()
        self._unscheduled = self.scenario.set({k: v for k, v in saved["before_schedule"].items() if k in known})
        if is_set_up := not self._storage.fresh.any():
            self.beginning = Beginning(*saved.get("beginning", (saved["seed"], {})))
        later = [one for one in listed(self.timetable) if one.tick > self._tick or not is_set_up]
        self._due = deque(turns(merged(later, new)))

    @property
    def _tick(self) -> int:
        return int(self._storage.done.max())

    def _is_open(self, place: int) -> bool:
        return place >= self._settled and self.made[place].tick == self._tick

    def _set(self, changes: Mapping[str, Any]) -> None:
        scenario = self.scenario.set(changes)
        if values := _altered(self.scenario, scenario):
            self._refuse_fixed(values, scenario.model)
            if not self._storage.fresh.all():
                first = _altered(scenario, self.scenario) | self.beginning.changed
                self.beginning = self.beginning._replace(changed=first)
            start = len(self.made)
            while self._is_open(start - 1) and not self.made[start - 1].is_edit:
                start -= 1
            self.made[start:] = [one for one in self.made[start:] if one.setting not in values]
            self.made += [Intervention(self._tick, key, value) for key, value in values.items()]
        self._obey(scenario)

    def _refuse_fixed(self, keys: Iterable[str], model: Model) -> None:
        for key in keys:
            if why := self.why_fixed(key, model):
                raise EcotopeError(f"{key} cannot change in mid-run: {why}. Set it before the world is made.")

    def _obey(self, scenario: Any) -> None:
        if scenario is not self.scenario:
            self._storage.obey(scenario.model)
            self.scenario = scenario


def _subject(arguments: Mapping[str, Any]) -> tuple[int, int]:
    return arguments["id"], arguments.get("arena", 0)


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


def _names_read(group: str, model: Model, plan: Plan) -> Collection[str] | None:
    """Among them are those of a group's settings that the tick reads. None if it may read any."""
    calls = [step for step in plan.tick if isinstance(step, Call)]
    readers = [call for call in calls if any(part.name == group for part in call.keys("settings"))]
    if any(call.system.on_columns or not call.compiled for call in readers):
        return None
    systems = [call.system for call in readers]
    periods = [str(call.period).partition(".") for call in calls]
    names = Reach(systems, model.classes_seen_by(systems), compiled=False).names
    return {*names, *(name for its_group, _, name in periods if its_group == group)}
