"""The runs of a sweep: each row of its table, times every combination of its varied settings, times seeds."""

import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

Columns = Mapping[str, Sequence[Any]]


class PlannedRun(NamedTuple):
    name: str
    settings: dict[str, Any]
    replicate: int
    seed: int
    row: int | None = None
    """Of the table of settings, if there is one."""


def combinations(vary: Columns, table: Columns) -> Iterator[tuple[int | None, dict[str, Any]]]:
    """Each with its row of the table, in the table's order."""
    rows = enumerate(zip(*table.values(), strict=True)) if table else [(None, ())]
    for (number, row), values in itertools.product(rows, itertools.product(*vary.values())):
        yield number, dict(zip((*table, *vary), (*row, *values), strict=True))


def planned_runs(manifest: Mapping[str, Any]) -> Iterator[PlannedRun]:
    options, names = manifest["options"], (f"{number:05}" for number in itertools.count())
    earlier: Counter[str] = Counter()  # a table may repeat a row, whose runs must still be independent
    for row, settings in combinations(options["vary"], options.get("table", {})):
        for replicate in range(options["seeds"]):
            key = json.dumps([manifest["seed"], settings, replicate], sort_keys=True)
            yield PlannedRun(next(names), settings, replicate, _seed(key + "+" * earlier[key]), row)
            earlier[key] += 1


def _seed(key: str) -> int:
    """The same in a sweep with more values or seeds. 48 bits, since a spreadsheet keeps only 15 digits."""
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:6])
