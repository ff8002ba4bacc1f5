"""Interventions as data: the entries of a world's log, and timetables of those that are to come."""

import dataclasses
import enum
import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..errors import EcotopeError
from ..model.groups import Settings
from .edits import EDITS

Timetable = Mapping[int, Any] | Sequence[Any]
"""For each tick `{setting or edit: value}`, or a list of those to be made in turn. A world's log is one too."""
_MOST_TICKS = 2**31 - 2


class Intervention(NamedTuple):
    tick: int
    """The last tick that ran without it."""
    setting: str
    """As "group.field"; or for an edit, the name of the world's method."""
    value: Any
    """For an edit, that method's arguments by name."""

    @property
    def is_edit(self) -> bool:
        return self.setting in EDITS

    def __str__(self) -> str:
        if not self.is_edit:
            return f"{self.setting} = {self.value}"
        return f"{self.setting} {self.value[dataclasses.fields(EDITS[self.setting])[0].name]}"

    def brief(self) -> "Intervention":
        """For reading: a genome is only named."""
        if not (self.is_edit and isinstance(genome := self.value.get("genome"), dict)):
            return self
        return self._replace(value=self.value | {"genome": genome.get("brain")})


def listed(timetable: Any) -> list[Intervention]:
    """A timetable's entries in their order, if it has the form of one."""
    if not timetable and isinstance(timetable, Mapping | list | tuple):
        return []
    wrong = EcotopeError(
        '`interventions` takes changes by tick, like {500: {"grass.regrowth": 60}}, or a world\'s `interventions`.'
    )
    if isinstance(timetable, Mapping):
        steps = [(tick, one) for tick, all in timetable.items() for one in (all if isinstance(all, list) else [all])]
        if not all(isinstance(changes, Mapping) for _, changes in steps):
            raise wrong
        timetable = [(tick, *change) for tick, changes in steps for change in changes.items()]
    if not (isinstance(timetable, list | tuple) and all(map(_is_entry, timetable))):
        raise wrong
    entries = sorted((Intervention(int(tick), *rest) for tick, *rest in timetable), key=lambda one: one.tick)
    return unpacked(_with_arguments_checked(one) if one.is_edit else one for one in entries)


def checked_timetable(given: Any, settings: Settings | None = None) -> dict[int, Any]:
    """By tick, with lists only where a key comes twice. With `settings`, it is checked by them, and is JSON data."""
    entries = listed(given)
    if settings is not None:
        entries = packed(_with_plain_settings(entries, settings))
    table: dict[int, list[dict[str, Any]]] = {}
    for tick, setting, value in entries:
        steps = table.setdefault(tick, [{}])
        if setting in steps[-1] and not EDITS.keys().isdisjoint(steps[-1]):
            steps.append({})
        steps[-1][setting] = value
    return {tick: steps if len(steps) > 1 else steps[0] for tick, steps in table.items()}


def merged(first: Timetable, second: Timetable) -> dict[int, Any]:
    """At each tick, the second's follow. Edits that both begin a tick with are made once: a log repeats a schedule."""
    entries, edits = listed(first), dict[int, list[Intervention]]()
    for one in (one for one in reversed(entries) if one.is_edit):
        edits.setdefault(one.tick, []).append(one)
    for one in listed(second):
        if one.is_edit and (rest := edits.get(one.tick)):
            if rest.pop() == one:
                continue
            rest.clear()
        entries.append(one)
    return checked_timetable(entries) if entries else {}


def turns(timetable: Timetable) -> Iterator[tuple[int, str | None, dict[str, Any]]]:
    """Each edit's tick, name and arguments. Settings that follow each other change together, and have no name."""
    for (tick, is_edit), run in itertools.groupby(listed(timetable), lambda one: (one.tick, one.is_edit)):
        entries = list(run)
        yield from entries if is_edit else [(tick, None, {one.setting: one.value for one in entries})]


def packed(entries: Iterable[Intervention]) -> list[Intervention]:
    """For a file: a genome that has come before is given by its number among the genomes, from 0."""
    numbers: dict[int, int] = {}
    entries, result = list(entries), []
    for one in entries:
        if one.is_edit and isinstance(genome := one.value.get("genome"), dict):
            if id(genome) in numbers:
                one = one._replace(value=one.value | {"genome": numbers[id(genome)]})
            numbers.setdefault(id(genome), len(numbers))
        result.append(one)
    return result


def unpacked(entries: Iterable[Intervention]) -> list[Intervention]:
    genomes: dict[int, Any] = {}
    result = []
    for one in entries:
        genome = one.value.get("genome") if one.is_edit else None
        if isinstance(genome, dict):
            genomes[id(genome)] = genome
        elif isinstance(genome, int):
            if not 0 <= genome < len(genomes):
                raise EcotopeError(f"the drop at tick {one.tick:,} names genome {genome}, which has not come before.")
            one = one._replace(value=one.value | {"genome": list(genomes.values())[genome]})
        result.append(one)
    return result


def _is_entry(entry: Any) -> bool:
    if not (isinstance(entry, list | tuple) and len(entry) == 3):
        return False
    return hasattr(entry[0], "__index__") and 0 <= entry[0] <= _MOST_TICKS and isinstance(entry[1], str)


def _with_arguments_checked(entry: Intervention) -> Intervention:
    """They may be JSON, as typed. A timetable may come from a stranger's run folder, so it names no file."""
    tick, name, given = entry
    try:
        EDITS[name](**(given := json.loads(given) if isinstance(given, str) else given))
    except (TypeError, ValueError):
        names = ", ".join(field.name for field in dataclasses.fields(EDITS[name]))
        raise EcotopeError(
            f"{name!r} at tick {tick:,} takes a dict of the arguments of `World.{name}`: {names}."
        ) from None
    if hasattr(genome := given.get("genome"), "to_data"):
        given = {**given, "genome": genome.to_data()}
    elif not isinstance(genome, dict | int | None):
        raise EcotopeError(f"a scheduled drop holds its genome, and {genome!r} is none. Use `Genome.load(file)`.")
    return entry._replace(value={key: one if key == "genome" else _plain(one) for key, one in given.items()})


def _with_plain_settings(entries: list[Intervention], settings: Settings) -> Iterator[Intervention]:
    for tick, name, value in turns(entries):
        if name:
            yield Intervention(tick, name, value)
        else:
            values = settings.override(value).flat()
            yield from (Intervention(tick, key, values[key]) for key in value)


def _plain(value: Any) -> Any:
    """With Python's own numbers and lists for numpy's, and for an enum's members."""
    if type(value) in (int, float, str):
        return value
    if isinstance(value, Mapping):
        return {key: _plain(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    return value.tolist() if hasattr(value, "tolist") else value.value if isinstance(value, enum.Enum) else value
