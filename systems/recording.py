"""Recording a run to Parquet as it goes."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..ecs import EcotopeError, Observer, Plugin, Scenario, World, unknown, write_atomically
from ..ecs.tables import Table, events_table

_PART_BYTES = 4 << 20
_PART_PIECES = 1000
_PART_SECONDS = 5.0
_ENTITY_TICKS = 200_000  # between two looks, so that few births and deaths pile up in the world


@dataclass(frozen=True)
class Record(Plugin):
    """Streams the series, births and deaths, and chosen fields to the folder `scenario.world(record_to=...)`.

    `fields` are "kind", "kind.component" or "kind.component.field", taken `every` so many ticks. Each table is a folder
    of whole Parquet files, so a kill loses only the last few seconds. A world without `record_to`, such as those of
    training, records nothing. One with it needs `events=True` unless that is switched off here.
    """

    fields: Sequence[str] = ()
    every: int = 1
    events: bool = True

    name = "record"
    options = ("record_to",)

    def steps(self, scenario: Scenario, options: Mapping[str, Any]) -> list[Any]:
        if not (isinstance(self.every, int) and self.every >= 1):
            raise EcotopeError(f"Record's `every` must be a whole number of ticks, 1 or more, not {self.every!r}.")
        columns = _columns(scenario, [self.fields] if isinstance(self.fields, str) else self.fields)
        return [_Recorder(self, columns, Path(options["record_to"]))] if options.get("record_to") else []


def _columns(scenario: Scenario, fields: Sequence[str]) -> dict[str, set[str]]:
    known = {f"{kind}.{column}": (kind, column) for kind, rows in scenario.rows.items() for column in rows.columns}
    chosen: dict[str, set[str]] = {}
    for wanted in fields:
        hits = [hit for name, hit in known.items() if f"{name}.".startswith(f"{wanted}.")]
        if not hits:
            raise EcotopeError(f"Record asks for an {unknown('field', wanted, known)}")
        for kind, column in hits:
            chosen.setdefault(kind, set()).add(column)
    return chosen


class _Recorder(Observer):
    def __init__(self, record: Record, columns: dict[str, set[str]], folder: Path) -> None:
        self._record, self._columns, self._folder = record, columns, folder
        self.every = record.every if columns else 1
        self._streams: dict[str, _Stream] = {}
        _as_parquet({"tick": np.zeros(1)})  # pyarrow takes a second to load, which is no part of the run

    def observe(self, world: World) -> None:
        if not self._streams and any(self._folder.glob("*/*.parquet")):
            raise EcotopeError(f"{self._folder} already holds a recording. Record to another folder.")
        self._drain(world)
        for kind, columns in self._columns.items():
            for arena in np.flatnonzero(world.ticks == world.tick).tolist():
                table = world.entities(kind, arena)
                chosen = {name: values for name, values in table.items() if name.partition("[")[0] in columns}
                ticks = np.full(len(table["id"]), world.tick)
                self._add(world, arena, f"fields-{kind}", {"tick": ticks, "id": table["id"], **chosen})
        if not self._columns:  # compiled code may run on for as long as little can pile up
            ticks_apart = _ENTITY_TICKS // (sum(world.counts().values()) + 1)
            self.every = max(min(1 << ticks_apart.bit_length() >> 1, 2 * self.every, 256), 1)
        for stream in self._streams.values():
            if stream.due:
                stream.flush()

    def close(self, world: World) -> None:
        try:
            if self._streams:
                self._drain(world)
        finally:
            for stream in self._streams.values():
                stream.flush()

    def _drain(self, world: World) -> None:
        for arena in range(world.arenas):
            self._add(world, arena, "series", world.series(arena, clear=True))
            if self._record.events and world.scenario.kinds:
                self._add(world, arena, "events", _events(world, arena))

    def _add(self, world: World, arena: int, name: str, table: Table) -> None:
        if name not in self._streams:
            self._streams[name] = _Stream(self._folder / name)
        self._streams[name].add({"arena": np.full(len(table["tick"]), arena), **table} if world.arenas > 1 else table)


def _events(world: World, arena: int) -> Table:
    """With a column for each gene, which is NaN for the kinds that lack it."""
    changes = {kind: world.changes(kind, arena, clear=True) for kind in world.scenario.kinds}
    table = events_table(changes, world.causes)
    for kind, layout in world.scenario.rows.items():
        for gene in (f"{part.name}.{field.name}" for part, field, _ in layout.fields() if field.gene):
            column = table.setdefault(gene, np.full(len(table["id"]), np.nan))
            for event, rows in zip(("birth", "death"), changes[kind], strict=True):
                at = np.flatnonzero((table["kind"] == kind) & (table["event"] == event))
                by_id = np.argsort(rows["id"])
                column[at] = rows[gene][by_id[np.searchsorted(rows["id"][by_id], table["id"][at])]]
    return table


class _Stream:
    """One table, written as numbered parts."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._parts = folder, 0
        self._pieces: list[Table] = []
        self._bytes, self._since = 0, time.monotonic()

    @property
    def due(self) -> bool:
        full = self._bytes >= _PART_BYTES or len(self._pieces) >= _PART_PIECES
        return full or not self._parts or time.monotonic() - self._since >= _PART_SECONDS

    def add(self, table: Table) -> None:
        if len(table["tick"]) or not self._parts:
            self._pieces.append(table)
            self._bytes += sum(column.nbytes for column in table.values())

    def flush(self) -> None:
        pieces, self._pieces, self._bytes, self._since = self._pieces, [], 0, time.monotonic()
        if not pieces:
            return
        contents = _as_parquet({name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]})
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise EcotopeError(f"cannot make the folder {self._folder}: {error.strerror}.") from None
        write_atomically(self._folder / f"{self._parts:07}.parquet", contents)
        self._parts += 1


def _as_parquet(table: Table) -> bytes:
    import pyarrow.parquet

    contents = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(pyarrow.table(table, metadata={"ecotope.format": "1"}), contents)
    return contents.getvalue().to_pybytes()
