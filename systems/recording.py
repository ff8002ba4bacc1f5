"""Recording a run to Parquet as it goes."""

import functools
import json
import time
import weakref
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..ecs import EcotopeError, Observer, Plugin, Scenario, World, unknown, write_atomically
from ..ecs.errors import as_names, check_whole
from ..ecs.runtime.export import Table, element_names, events_table
from ..ecs.world import MOST_TICKS

_EVENTS = ("birth", "death")
_PART_BYTES = 4 << 20
_PART_PIECES = 1000
_PART_SECONDS = 5.0
_ENTITY_TICKS = 200_000  # between two looks, so that few births and deaths pile up in the world


@dataclass(frozen=True)
class Record(Plugin):
    """Streams the series, births and deaths, and chosen fields to the folder `scenario.world(record_to=...)`.

    `fields` are "kind", "kind.component", "kind.component.field" or the name of links, taken `every` so many ticks.
    Other links are taken at the first tick and the last. Each table is a folder of whole Parquet files, so a kill loses
    only the last few seconds. A world without `record_to`, such as those of training, records nothing. One with it
    needs `events=True` unless that is switched off here. The births and deaths of the kinds in `without` are left out,
    as are the links there. The world keeps its own series, births and deaths too, unless it is made with
    `record_only=True`, which holds memory flat.
    """

    fields: Sequence[str] = ()
    every: int = 1
    events: bool = True
    without: Sequence[str] = ()

    name = "record"
    options = uncopied = ("record_to", "record_only")

    def steps(self, scenario: Scenario, options: Mapping[str, Any]) -> list[Any]:
        check_whole("Record's `every`", self.every, 1, MOST_TICKS)
        fields, without = as_names(self.fields), as_names(self.without)
        columns = _columns(scenario, [name for name in fields if name not in scenario.links])
        for kind in without:
            if kind not in (known := [*scenario.kinds, *scenario.links]):
                raise EcotopeError(f"Record is to leave out an {unknown('kind', kind, known)}")
        kept = [name for name in scenario.links if name in fields or (self.events and name not in without)]
        links = {name: name in fields for name in kept}
        kinds = [kind for kind in scenario.kinds if self.events and kind not in without]
        folder, only = options.get("record_to"), bool(options.get("record_only"))
        return [_Recorder(self, columns, kinds, links, Path(folder), only)] if folder else []


def _columns(scenario: Scenario, fields: Sequence[str]) -> dict[str, set[str]]:
    known = {f"{kind}.{column}": (kind, column) for kind, rows in scenario.rows.items() for column in rows.columns}
    chosen: dict[str, set[str]] = {}
    for wanted in fields:
        hits = [hit for name, hit in known.items() if f"{name}.".startswith(f"{wanted}.")]
        if not hits:
            raise EcotopeError(f"Record asks for an {unknown('field', wanted, [*known, *scenario.links])}")
        for kind, column in hits:
            chosen.setdefault(kind, set()).add(column)
    return chosen


class _Recorder(Observer):
    def __init__(
        self,
        record: Record,
        columns: dict[str, set[str]],
        kinds: list[str],
        links: dict[str, bool],
        folder: Path,
        only: bool,
    ) -> None:
        """`kinds` are those whose births and deaths are recorded. With `only`, the world forgets what has been.

        `links` says of each that is recorded whether that is at every look, or at the first and the last.
        """
        self._record, self._columns, self._kinds, self._folder, self._only = record, columns, kinds, folder, only
        self._links, self._links_taken = links, dict.fromkeys(links, -1)
        self._is_regular = bool(columns) or any(links.values())
        self.every = record.every if self._is_regular else 1
        self._streams: dict[str, _Stream] = {}
        self._parts_before: dict[str, int] = {}  # of a recording that it goes on with
        self._has_begun, self._resumed_at = False, -1
        self._log: list[Any] = []  # the world's interventions
        self._passed = 0  # how many of them were of earlier ticks, when it last looked
        self._noted: list[Any] = []  # and the rest, which the world may replace
        _as_parquet({"tick": np.zeros(1)}, {})  # pyarrow takes a second to load, which is no part of the run

    def observe(self, world: World) -> None:
        if not self._has_begun:
            if any(self._folder.glob("*/*.parquet")):
                raise EcotopeError(f"{self._folder} already holds a recording. Record to another folder.")
            self._follow(world)
        if world.tick == self._resumed_at:
            return
        self._drain(world)
        for kind, columns in self._columns.items():
            for arena in np.flatnonzero(world.ticks == world.tick).tolist():
                table = world.entities(kind, arena)
                chosen = {name: values for name, values in table.items() if name.partition("[")[0] in columns}
                ticks = np.full(len(table["id"]), world.tick)
                self._add(world, arena, f"fields-{kind}", {"tick": ticks, "id": table["id"], **chosen})
        self._add_links(world, [name for name, always in self._links.items() if always or self._links_taken[name] < 0])
        if not self._is_regular:  # compiled code may run on for as long as little can pile up
            ticks_apart = _ENTITY_TICKS // (sum(world.counts().values()) + 1)
            self.every = max(min(1 << ticks_apart.bit_length() >> 1, 2 * self.every, 256), 1)
        for stream in self._streams.values():
            if stream.due:
                stream.flush()

    def close(self, world: World) -> None:
        try:
            if self._has_begun:
                self._drain(world)
                self._add_links(world, [name for name, tick in self._links_taken.items() if tick != world.tick])
        finally:
            world.history.follow(None)
            for stream in self._streams.values():
                stream.flush()

    def mark(self, world: World) -> dict[str, Any]:
        """Write out everything so far, and give what `rewind` needs to go on from here."""
        self._drain(world)
        for stream in self._streams.values():
            stream.flush()
        parts = self._parts_before | {name: stream.parts for name, stream in self._streams.items()}
        marks = {name: (count, self._checksum(name, count - 1)) for name, count in parts.items()}
        return {"parts": marks, "links": self._links_taken}

    def rewind(self, world: World, mark: Mapping[str, Any]) -> None:
        """Go on with the recording, in a world that was saved at a `mark`. Later parts are deleted."""
        for name, (count, checksum) in mark["parts"].items():
            held = (_part(self._folder / name, number).exists() for number in range(count))
            if not (all(held) and self._checksum(name, count - 1) == checksum):
                raise EcotopeError(f"the recorded table {name!r} is not as it was then.")
        self._parts_before = {name: count for name, (count, _) in mark["parts"].items()}
        for part in sorted(self._folder.glob("*/*"), reverse=True):
            if not (part.stem.isdecimal() and int(part.stem) < self._parts_before.get(part.parent.name, 0)):
                part.unlink()
        self._links_taken |= mark["links"]
        self._resumed_at = world.tick
        self._new_interventions(world)
        self._follow(world)
        world.history.skip_to_now()

    def _checksum(self, name: str, number: int) -> int:
        return zlib.crc32(_part(self._folder / name, number).read_bytes())

    def _follow(self, world: World) -> None:
        self._has_begun = True
        drain = functools.partial(self._drain, weakref.proxy(world))  # so that a dropped world is freed at once
        world.history.follow(drain, str(self._folder) if self._only else None)

    def _new_interventions(self, world: World) -> list[Any]:
        if self._log is not world.interventions:
            self._log, self._passed, self._noted = world.interventions, 0, []
        noted, recent = {*map(id, self._noted)}, self._log[self._passed :]
        self._noted = [one for one in recent if one.tick == world.tick]
        self._passed = len(self._log) - len(self._noted)
        return [one.brief() for one in recent if id(one) not in noted]

    def _drain(self, world: World) -> None:
        if new := self._new_interventions(world):
            ticks, keys, values = zip(*new, strict=True)
            table = {"tick": np.array(ticks), "setting": np.array(keys), "value": np.array([*map(json.dumps, values)])}
            self._stream("interventions", {}).add(table)
        for arena in range(world.arenas):
            if world.scenario.kinds or world.scenario.series:
                self._add(world, arena, "series", world.history.new_series(arena))
            if self._record.events:  # those that are left out must be cleared too, or they would pile up
                changes = {kind: world.history.new_changes(kind, arena) for kind in world.scenario.kinds}
                if self._kinds:
                    table = _events(world, {kind: changes[kind] for kind in self._kinds})
                    self._add(world, arena, "events", table, event=_EVENTS, kind=self._kinds, cause=world.causes)

    def _add_links(self, world: World, names: list[str]) -> None:
        """The table "links" lists each look, so that one which found no links differs from none."""
        for name in names:
            self._links_taken[name] = world.tick
            for arena, tick in enumerate(world.ticks.tolist()):
                if tick == world.tick or not self._links[name]:
                    table = world.links(name, arena)
                    count = len(table["source"])
                    self._add(world, arena, f"links-{name}", {"tick": np.full(count, tick), **table})
                    look = {"tick": np.array([tick]), "name": np.array([name]), "count": np.array([count])}
                    self._add(world, arena, "links", look)

    def _add(self, world: World, arena: int, name: str, table: Table, **words: Sequence[str]) -> None:
        whose = {"arena": np.full(len(table["tick"]), arena)} if world.arenas > 1 else {}
        self._stream(name, words).add(whose | table)

    def _stream(self, name: str, words: Mapping[str, Sequence[str]]) -> "_Stream":
        if name not in self._streams:
            self._streams[name] = _Stream(self._folder / name, words, self._parts_before.get(name, 0))
        return self._streams[name]


def recorder_of(world: World) -> _Recorder:
    return next(observer for observer in world.observers if isinstance(observer, _Recorder))


def _part(folder: Path, number: int) -> Path:
    return folder / f"{number:07}.parquet"


def _events(world: World, changes: dict[str, tuple[np.ndarray, np.ndarray]]) -> Table:
    """With a column for each gene or element of one, NaN for kinds without it. Words are numbered: text is slow."""
    numbered: Any = dict(enumerate(changes.values())), range(len(world.causes))
    table = events_table(*numbered)
    table["event"] = (table["event"] == _EVENTS[1]).view(np.int8)
    for number, kind in enumerate(changes):
        genes = {
            column: (name, index)
            for name, gene in world.scenario.rows[kind].genes.items()
            for column, index in element_names(name, gene.shape).items()
        }
        for event, rows in enumerate(changes[kind] if genes else ()):
            at = np.flatnonzero((table["kind"] == number) & (table["event"] == event))
            by_id = np.argsort(rows["id"])
            order = by_id[np.searchsorted(rows["id"][by_id], table["id"][at])]
            for column, (name, index) in genes.items():
                table.setdefault(column, np.full(len(table["id"]), np.nan))[at] = rows[name][(order, *index)]
    return table


class _Stream:
    """One table, written as numbered parts. A column among `words` arrives as places in its list of words."""

    def __init__(self, folder: Path, words: Mapping[str, Sequence[str]], parts: int) -> None:
        self._folder, self._words, self.parts = folder, words, parts
        self._pieces: list[Table] = []
        self._bytes, self._since = 0, time.monotonic()

    @property
    def due(self) -> bool:
        full = self._bytes >= _PART_BYTES or len(self._pieces) >= _PART_PIECES
        return full or not self.parts or time.monotonic() - self._since >= _PART_SECONDS

    def add(self, table: Table) -> None:
        if len(table["tick"]) or not self.parts:
            self._pieces.append(table)
            self._bytes += sum(column.nbytes for column in table.values())

    def flush(self) -> None:
        pieces, self._pieces, self._bytes, self._since = self._pieces, [], 0, time.monotonic()
        if not pieces:
            return
        table = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise EcotopeError(f"cannot make the folder {self._folder}: {error.strerror}.") from None
        write_atomically(_part(self._folder, self.parts), _as_parquet(table, self._words))
        self.parts += 1


def _as_parquet(table: Table, words: Mapping[str, Sequence[str]]) -> bytes:
    import pyarrow.parquet

    texts = {name: pyarrow.array(listed).take(table[name]) for name, listed in words.items()}
    arrow, contents = pyarrow.table(table | texts, metadata={"ecotope.format": "1"}), pyarrow.BufferOutputStream()
    repetitive = [name for name in table if name not in ("tick", "id", "parent", "mate")]
    rising = {name: "DELTA_BINARY_PACKED" for name in table if name not in repetitive and table[name].dtype.kind == "i"}
    pyarrow.parquet.write_table(arrow, contents, use_dictionary=repetitive, column_encoding=rising)
    return contents.getvalue().to_pybytes()
