"""Changes of settings in mid-run: which can have an effect, which are due, and which have been made."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..compiler.plan import Plan
from ..errors import EcotopeError
from ..model.binding import Call
from ..model.groups import names_a_path
from ..model.model import Model
from ..model.reach import Reach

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


def altered(before: Model, after: Model) -> dict[str, Any]:
    """The settings that differ, with their new values."""
    old = before.settings.flat()
    return {key: value for key, value in after.settings.flat().items() if old[key] != value}


def refuse_fixed(keys: Iterable[str], model: Model, plan: Plan, sees_all: bool) -> None:
    """Refuse to change a setting that a living world would not obey. With `sees_all`, a step may read any."""
    for key in keys:
        group, _, name = key.partition(".")
        if group == "space":
            why = "the space is laid out as a world is made"
        elif group.removesuffix("_brain") in model.rows and hasattr(model.settings[group], "step"):
            why = "living brains keep the settings that they were made with"
        elif names_a_path(getattr(model.settings[group], name)):
            why = "it names a file"
        elif key == "limits.entities" or sees_all or _is_read(key, model, plan):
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
