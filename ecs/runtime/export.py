"""What a world holds and has been through, as tables: dicts of columns that `pandas.DataFrame` takes as they are."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..model.components import Field
from ..model.rows import RowLayout

Table = dict[str, np.ndarray]


def as_table(layout: RowLayout, rows: np.ndarray) -> Table:
    """A copy of some rows, with a column for each element of an array field, and enums by name."""
    table = {name: rows[name].copy() for name in ("id", "parent", "born")}
    return table | flat_columns(rows, layout.named_fields)


def element_names(name: str, shape: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    """The column and the index of each element of a field."""
    return {name + "".join(f"[{i}]" for i in index): index for index in np.ndindex(shape)}


def flat_columns(rows: np.ndarray, fields: Mapping[str, Field]) -> Table:
    table = {}
    for name, field in fields.items():
        values: Any = rows[name]
        if field.members:
            names = {member.value: member.name for member in field.members}
            values = np.array([names.get(value, str(value)) for value in values.tolist()], dtype=str)
        for column, index in element_names(name, field.shape).items():
            table[column] = values[(slice(None), *index)].copy()
    return table


def stacked(tables: Sequence[Table]) -> Table:
    """Each arena's table in turn, after a column that says whose each row is."""
    lengths = [len(next(iter(table.values()))) for table in tables]
    columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    return {"arena": np.repeat(np.arange(len(tables)), lengths), **columns}


def events_table(changes: dict[str, tuple[np.ndarray, np.ndarray]], causes: Sequence[str]) -> Table:
    """From each kind's born and dead rows: one table in the order of tick, then births before deaths, then id."""
    pieces = [
        (event, kind, rows, rows[tick], rows[f"{event}_cause"])
        for kind, (born, dead) in changes.items()
        for event, rows, tick in (("birth", born, "born"), ("death", dead, "stamp"))
    ]
    if not pieces:
        return {name: np.zeros(0) for name in ("tick", "event", "kind", "id", "parent", "mate", "cause")}
    table = {
        "tick": np.concatenate([ticks for *_, ticks, _ in pieces]).astype(np.int64),
        "event": np.concatenate([np.full(len(rows), event) for event, _, rows, *_ in pieces]),
        "kind": np.concatenate([np.full(len(rows), kind) for _, kind, rows, *_ in pieces]),
        "id": np.concatenate([rows["id"] for _, _, rows, *_ in pieces]),
        "parent": np.concatenate([rows["parent"] for _, _, rows, *_ in pieces]),
        "mate": np.concatenate([_mates(rows) for _, _, rows, *_ in pieces]),
        "cause": np.array(causes)[np.concatenate([cause for *_, cause in pieces])],
    }
    order = np.lexsort((table["id"], table["event"], table["tick"]))
    return {name: column[order] for name, column in table.items()}


def _mates(rows: np.ndarray) -> np.ndarray:
    return rows["mate"] if "mate" in (rows.dtype.names or ()) else np.zeros(len(rows), np.int64)


def joined(*pieces: np.ndarray) -> np.ndarray:
    """RowLayout end to end, byte for byte: numpy's own joining would repack their fields."""
    return np.frombuffer(bytearray().join(piece.view(np.uint8).data for piece in pieces), pieces[0].dtype)


def taken(rows: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """`rows[numbers]`, which numpy would copy field by field."""
    return rows.view(f"V{rows.itemsize}").take(numbers).view(rows.dtype)
