"""Writing a world's arenas to a snapshot."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...model.rows import RowLayout
from ...views.parts import PartKey
from ..export import joined
from ..history import History
from ..storage import Storage, blobs, clocks, read_links
from . import schema
from .archive import PART_BYTES, Writer
from .arrow import Ragged


def save_arenas(writer: Writer, storage: Storage, history: History) -> dict[str, Any]:
    """Gives what `load_arenas` needs besides the tables. The rows of each table lie arena after arena."""
    storage.take_in_writes()
    arenas, lenders = clocks.read(storage), storage.lenders()
    for kind, layout in storage.model.rows.items():
        for table, rows_of in (f"living/{kind}", storage.peek), (f"dead/{kind}", storage.dead):
            arenas[table] = counts = np.zeros(storage.count, np.int64)
            for rows in _in_parts(lambda arena: rows_of(kind, arena), counts, list(layout.blobs)):  # noqa: B023
                writer.add(table, _columns(layout, rows, lenders))
    for name in storage.model.links:
        arenas[f"links/{name}"] = counts = np.zeros(storage.count, np.int64)
        for links in _in_parts(lambda arena: _links(storage, name, arena), counts, []):  # noqa: B023
            writer.add(f"links/{name}", {field: links[field] for field in links.dtype.names or ()})
    for name in storage.model.layers:
        writer.array(f"layers/{name}", storage.layers[PartKey("layer", name)])
    for name in storage.plan.states:
        if fields := (states := storage.states(name)).dtype.names:
            writer.add(f"states/{name}", {field: states[field] for field in fields})
    arenas["series"] = counts = np.zeros(storage.count, np.int64)
    for rows in _in_parts(history.kept_series, counts, []):
        writer.add("series", {name: rows[:, number] for number, name in enumerate(history.series_names)})
    writer.add("arenas", arenas | history.cleared())
    writer.document("data", {"provided": storage.provided(), "lenders": _unnamed(storage, lenders)})
    return {"holds": schema.describe(storage), "causes": storage.causes}


def _unnamed(storage: Storage, lenders: list[np.ndarray]) -> list[Any]:
    """A provided array is stored once, and stands here as its name."""
    names = {id(values): name for name, (values, _) in storage.provided().items()}
    return [names.get(id(values), values) for values in lenders]


def _in_parts(rows_of: Callable[[int], np.ndarray], counts: np.ndarray, with_blobs: list[str]) -> Iterator[np.ndarray]:
    """Large arenas are cut up and small ones joined. It fills in `counts`."""
    pending: list[np.ndarray] = []
    size = 0
    for arena in range(len(counts)):
        rows = rows_of(arena)
        counts[arena] = len(rows)
        if not rows.size:
            continue
        sample = rows[:: len(rows) // 1000 + 1]
        floats = sum(int((sample[name]["length"] * sample[name]["owned"]).mean()) for name in with_blobs)
        row_bytes = rows.nbytes // len(rows) + 8 * floats
        step = max(PART_BYTES // row_bytes, 64)
        for start in range(0, len(rows), step):
            pending.append(rows[start : start + step])
            size += len(pending[-1]) * row_bytes
            if 2 * size >= PART_BYTES:
                yield _end_to_end(pending)
                pending, size = [], 0
    if pending:
        yield _end_to_end(pending)


def _end_to_end(pieces: list[np.ndarray]) -> np.ndarray:
    return pieces[0] if len(pieces) == 1 else joined(*pieces).reshape(-1, *pieces[0].shape[1:])


def _columns(layout: RowLayout, rows: np.ndarray, lenders: list[np.ndarray]) -> dict[str, Any]:
    columns: dict[str, Any] = {name: rows[name] for name in schema.plain_columns(layout)}
    for name in layout.blobs:
        columns[name] = Ragged(*blobs.owned_floats(rows[name]))
        if (loans := blobs.loans(rows[name], lenders)) is not None:
            columns[f"{name} borrowed"] = loans
    return columns


def _links(storage: Storage, name: str, arena: int) -> np.ndarray:
    """With ids at their ends."""
    relation, links = storage.model.links[name], read_links(storage, name, arena)
    fields = [(field, links.dtype[field]) for field in relation.columns]
    table = np.zeros(len(links), [("source", np.int64), ("target", np.int64), *fields])
    for end, kind in zip(("source", "target"), relation.kinds, strict=True):
        table[end] = storage.peek(kind, arena)["id"][links[end]]
    for field in relation.columns:
        table[field] = links[field]
    return table
