"""The runs of a sweep: every combination of settings, times seeds."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple


class PlannedRun(NamedTuple):
    name: str
    settings: dict[str, Any]
    replicate: int
    seed: int


def combinations(vary: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(vary, values, strict=True)) for values in itertools.product(*vary.values()))


def planned_runs(manifest: Mapping[str, Any]) -> Iterator[PlannedRun]:
    options = manifest["options"]
    pairs = itertools.product(combinations(options["vary"]), range(options["seeds"]))
    for number, (settings, replicate) in enumerate(pairs):
        yield PlannedRun(f"{number:05}", settings, replicate, _seed(manifest["seed"], settings, replicate))


def _seed(seed: int, settings: Mapping[str, Any], replicate: int) -> int:
    """The same in a sweep with more values or seeds. 48 bits, since a spreadsheet keeps only 15 digits."""
    key = json.dumps([seed, settings, replicate], sort_keys=True)
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:6])
