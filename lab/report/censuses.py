"""The species that a run recorded, read a part at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..store.parquet import Table, read_columns, read_part
from ..store.records import RunRecord

_NUMBER, _PARENT, _COLOUR = _COLUMNS = ["species.number", "species.parent", "species.colour"]
_MOST_SHOWN = 1000


@dataclass
class Span:
    """One species. `first` and `last` are the ticks of censuses that found it, and `most` its largest count."""

    parent: int
    colour: int
    first: int
    last: int = 0
    most: int = 0


def kinds_with_species(record: RunRecord) -> list[str]:
    tables = [name for name in record.tables if name.startswith("fields-")]
    held = [name for name in tables if set(_COLUMNS) <= set(read_part(record.parts(name)[0]).column_names)]
    return [name.removeprefix("fields-") for name in held]


class Censuses:
    """Those of one kind. Of very many, an even sample is kept in `counts`; `species` follows from them all."""

    def __init__(self, record: RunRecord, kind: str) -> None:
        self._parts = record.parts(f"fields-{kind}")
        self.species: dict[int, Span] = {}
        """By number, which is the order of origin."""
        counts: dict[int, dict[int, int]] = {}
        for table in self._tables(["tick", *_COLUMNS]):
            keys = table["tick"] * (table[_NUMBER].max(initial=0) + 1) + table[_NUMBER]
            _, rows, sizes = np.unique(keys, return_index=True, return_counts=True)
            for row, size in zip(rows, sizes.tolist(), strict=True):
                tick, number, parent, colour = (int(column[row]) for column in table.values())
                one = self.species.setdefault(number, Span(parent, colour, tick))
                one.last, one.most = tick, max(one.most, size)
                counts.setdefault(tick, {})[number] = size
        self.species = dict(sorted(self.species.items()))
        ticks = list(counts)
        kept = np.linspace(0, len(ticks) - 1, min(len(ticks), _MOST_SHOWN)).round().astype(int)
        self.counts = {ticks[place]: counts[ticks[place]] for place in kept}
        """For each tick, the members of each species."""

    def species_of(self, ids: np.ndarray) -> np.ndarray:
        """The species in which each of these sorted ids was last counted, or 0."""
        numbers = np.zeros(len(ids), int)
        for table in self._tables(["id", _NUMBER]):
            rows = np.flatnonzero(np.isin(table["id"], ids))[::-1]
            found, latest = np.unique(table["id"][rows], return_index=True)
            numbers[ids.searchsorted(found)] = table[_NUMBER][rows[latest]]
        return numbers

    def _tables(self, columns: list[str]) -> Iterator[Table]:
        """Without those who have no species yet."""
        for part in self._parts:
            table = read_columns([part], columns)
            counted = table[_NUMBER] > 0
            yield {name: table[name][counted] for name in columns}
