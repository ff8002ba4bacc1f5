"""Following lives through a recording.

It may hold many millions of births, so it is read a part at a time, and only the living are carried along.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow

from ...ecs import EcotopeError, unknown
from ..store.folder import PathLike
from ..store.parquet import Table, read_part
from ..store.records import Missing, RunRecord

EVENT_COLUMNS = ("tick", "event", "kind", "id", "parent", "mate", "cause")
"""Any other column is a gene."""


class Events:
    """The recorded births and deaths of some kinds."""

    def __init__(self, folder: PathLike, kind: str | None) -> None:
        record = RunRecord(folder)
        self.folder = record.folder
        if "events" not in record.tables:
            raise Missing(f"{self.folder} holds no births and deaths. Record some with `ecotope run --out`.")
        self._parts = record.parts("events")
        columns = read_part(self._parts[0]).column_names
        self.genes = [name for name in columns if name not in EVENT_COLUMNS]
        self._parents = [name for name in ("parent", "mate") if name in columns]  # older recordings name no mates
        self.end = int(record.last_of_series()["tick"])
        has_parents: dict[str, bool] = {}
        for part in self._parts:
            table = read_part(part, ["kind", "parent", "tick"], ["kind"])
            kinds, bred = table["kind"].combine_chunks(), table["parent"].to_numpy() > 0
            for code, name in enumerate(kinds.dictionary.to_pylist()):
                has_parents[name] = has_parents.get(name) or bool(bred[kinds.indices.to_numpy() == code].any())
            self.end = int(table["tick"].to_numpy().max(initial=self.end))  # a kill may leave the series behind
        if kind is not None and kind not in has_parents:
            raise EcotopeError(f"{self.folder}: {unknown('recorded kind', kind, has_parents)}")
        self._kinds = [kind] if kind else [name for name, bred in has_parents.items() if bred]
        if not self._kinds:
            raise Missing(f"nothing in {self.folder} has a parent, so there is no lineage. Run it for longer.")

    def lives(self) -> Iterator[Table]:
        """Those who died in each part, then the survivors. A parent of a kind that is left out counts as none."""
        living: Table = {}
        for part in self._parts:
            born, dead = self._born_and_dead(part)
            known = _joined([living, born]) if living else born
            for parent in self._parents:
                known[parent][len(known["id"]) - len(born["id"]) :] *= np.isin(born[parent], known["id"])
            gone = np.searchsorted(known["id"], dead["id"])  # ids rise with time
            if not np.array_equal(np.append(known["id"], 0)[gone], dead["id"]):
                raise EcotopeError(f"the recording in {part.parent} is damaged: a part before {part.name} is missing.")
            yield _rows(known, gone) | {"died": dead["tick"].astype(float)}
            living = {name: np.delete(column, gone) for name, column in known.items()}
        yield living | {"died": np.full(len(living["id"]), np.nan)}

    def last_members(self, sample: int) -> dict[str, Table]:
        """For each kind, an even sample of its survivors from old to young; if there are none, the last to die."""
        chosen: dict[str, Table] = {}
        for lives in self.lives():
            for kind in self._kinds:
                own = _rows(lives, lives["kind"] == kind)
                if count := len(own["id"]):
                    if np.isnan(own["died"][0]):
                        chosen[kind] = _rows(own, np.linspace(0, count - 1, min(sample, count)).astype(int))
                    else:
                        chosen[kind] = _rows(_joined([chosen[kind], own]) if kind in chosen else own, np.s_[-sample:])
        return {kind: chosen[kind] for kind in self._kinds}

    def ancestry(self, ids: np.ndarray) -> Table:
        """The births of these and of all their ancestors in the line of `parent`, by id."""
        wanted, pieces = set(ids.tolist()), []
        for part in reversed(self._parts):
            born, _ = self._born_and_dead(part)
            found = np.zeros(len(born["id"]), bool)
            for id in list(wanted):
                while (row := born["id"].searchsorted(id)) < len(found) and born["id"][row] == id and not found[row]:
                    found[row], id = True, int(born["parent"][row])
                wanted.add(id)
            wanted -= set(born["id"][found].tolist())
            pieces.append(_rows(born, found))
        return _joined(pieces[::-1])

    def _born_and_dead(self, part: Path) -> tuple[Table, Table]:
        table = read_part(part, ["tick", "event", "kind", "id", *self._parents, *self.genes], ["kind", "event"])
        kinds, births = _index_in(table["kind"], self._kinds), _index_in(table["event"], ["birth"]) == 0
        born, dead = np.flatnonzero((kinds >= 0) & births), np.flatnonzero((kinds >= 0) & ~births)
        columns = {name: table[name].to_numpy() for name in ("id", *self._parents, "tick", *self.genes)}
        return _rows(columns, born) | {"kind": np.array(self._kinds)[kinds[born]]}, _rows(columns, dead)


def _index_in(column: pyarrow.ChunkedArray, names: list[str]) -> np.ndarray:
    """For each row of a dictionary column, its place among the names, or -1."""
    coded = column.combine_chunks()
    places = [names.index(name) if name in names else -1 for name in coded.dictionary.to_pylist()]
    return np.array(places, int)[coded.indices.to_numpy()]


def _rows(table: Table, chosen: Any) -> Table:
    return {name: column[chosen] for name, column in table.items()}


def _joined(tables: Sequence[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
