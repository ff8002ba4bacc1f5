"""Filling a world's empty arenas from a snapshot. What could lead compiled code astray is checked on the way."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...errors import EcotopeError
from ...model.rows import RowLayout
from ...model.spaces import Position
from ...views.parts import PartKey
from ..history import History
from ..storage import Storage, blobs, clocks, join
from .archive import Reader
from .schema import check_fit, plain_columns

_CAUSES = ("birth_cause", "death_cause")


def load_arenas(reader: Reader, storage: Storage, history: History) -> None:
    holds, arenas = reader.about["holds"], reader.table("arenas")
    check_fit(reader.name, holds, storage)
    clocks.write(storage, arenas)
    lenders, causes = _load_data(reader, storage), _cause_numbers(storage, reader.about["causes"])
    for kind in holds["kind"]:
        for alive in True, False:
            table = f"{'living' if alive else 'dead'}/{kind}"
            _load_rows(reader, storage, table, kind, alive, arenas[table], lenders, causes)
    for name in holds["links"]:
        for arena, links in _by_arena(reader.table(f"links/{name}"), arenas[f"links/{name}"]):
            _load_links(storage, name, arena, links)
    for name in holds["layer"]:
        reader.fill(f"layers/{name}", storage.layers[PartKey("layer", name)])
    for name in holds["state"]:
        for field, values in reader.table(f"states/{name}").items():
            _put(storage.states(name), field, values)
    for arena, series in _by_arena(reader.table("series"), arenas["series"]):
        history.restore_series(arena, series)
    history.restore_cleared(arenas)


def _load_data(reader: Reader, storage: Storage) -> list[np.ndarray]:
    data, asked = reader.document("data"), [key.name for key in storage.layout.keys("data")]
    provided = {name: np.require(values, float, "C") for name, (values, _) in data["provided"].items()}
    for name, (_, per_arena) in data["provided"].items():
        if per_arena and len(provided[name]) != storage.count:
            raise ValueError(f"{name} has no row for each arena")
        if name in asked:
            storage.provide(name, provided[name], per_arena)
    lenders = [provided[one] if isinstance(one, str) else np.require(one, float, "C") for one in data["lenders"]]
    storage.keep_lending(lenders)
    return lenders


def _cause_numbers(storage: Storage, saved: list[str]) -> np.ndarray | None:
    """The present number of each saved cause, or None if none has changed. A system that has gone keeps its name."""
    storage.causes = list(dict.fromkeys([*storage.causes, *saved]))
    if len(storage.causes) > 256:
        raise EcotopeError("the snapshot and the scenario together have more than 255 systems of different names.")
    return None if storage.causes[: len(saved)] == saved else np.array([*map(storage.causes.index, saved)], np.uint8)


def _load_rows(
    reader: Reader,
    storage: Storage,
    table: str,
    kind: str,
    alive: bool,
    counts: np.ndarray,
    lenders: list[np.ndarray],
    causes: np.ndarray | None,
) -> None:
    layout = storage.model.rows[kind]
    if alive and counts.max() > storage.model.settings.limits.entities:
        raise EcotopeError(f"{reader.name} has {counts.max():,} of the kind {kind!r}. Raise limits.entities.")
    starts = _starting_row(layout, reader.about["holds"]["kind"][kind])
    targets = (
        (arena, storage.blank_rows(kind, arena, int(counts[arena]), alive)) for arena in np.flatnonzero(counts).tolist()
    )
    room, last_id = np.zeros(0, layout.dtype), 0
    for part in reader.parts(table):
        ids, done = part["id"], 0
        if alive:
            _check_places(storage, layout, part)
        if causes is not None:
            part |= {name: causes[part[name]] for name in _CAUSES}
        while done < len(ids):
            if not len(room):
                (arena, room), last_id = next(targets, (None, room)), 0
                if arena is None:
                    raise ValueError(f"{table} has too many rows")
            rows, room, span = room[: len(ids) - done], room[len(ids) - done :], slice(done, done + len(room))
            if alive and not (last_id < ids[done] and _rising(ids[span], int(storage.last_id[arena]))):
                raise ValueError(f"the ids of {table} are out of order")
            _fill(rows, starts, layout, part, span, lenders)
            rows["alive"] = alive
            done += len(rows)
            last_id = ids[done - 1]
    if len(room) or next(targets, None):
        raise ValueError(f"{table} has too few rows")


def _starting_row(layout: RowLayout, saved: Mapping[str, Any]) -> np.ndarray | None:
    """None if every field was saved. A component that has become optional is on, since all had it."""
    if saved.keys() >= set(layout.columns):
        return None
    row = layout.template.copy()
    for part in layout.components.values():
        if part.switch is not None and any(name.startswith(f"{part.name}.") for name in saved):
            row[part.switch] = True
    return row


def _fill(
    rows: np.ndarray,
    starts: np.ndarray | None,
    layout: RowLayout,
    part: Mapping[str, Any],
    span: slice,
    lenders: list[np.ndarray],
) -> None:
    if starts is not None:
        rows.view(np.uint8).reshape(len(rows), -1)[:] = starts
    for name in part.keys() & plain_columns(layout):
        values = part[name][span]
        if starts is not None or values[:1].any() or values.view(np.uint8).max():  # else the zeros are there already
            _put(rows, name, values)
    for name in part.keys() & layout.blobs.keys():
        lengths, values = part[name]
        blobs.own(rows[name], lengths[span], values[lengths[: span.start].sum() :])
        if (loans := part.get(f"{name} borrowed")) is not None:
            blobs.borrow(rows[name], loans[span], lenders)


def _put(rows: np.ndarray, name: str, values: np.ndarray) -> None:
    column = rows[name]
    column[...] = values.reshape(column.shape)


def _rising(ids: np.ndarray, most: int) -> bool:
    return bool(ids[-1] <= most and (ids[1:] > ids[:-1]).all())


def _check_places(storage: Storage, layout: RowLayout, part: Mapping[str, Any]) -> None:
    space = storage.model.space
    if space and Position in layout.components and "position.x" in part:
        for places, size in (part["position.x"], space.width), (part["position.y"], space.height):
            if not (places.min() >= 0 and places.max() <= size - (space.coordinate is int)):
                raise ValueError(f"a {layout.name} lies outside the space")


def _by_arena(table: Mapping[str, np.ndarray], counts: np.ndarray) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
    ends = counts.cumsum()
    for arena in np.flatnonzero(counts).tolist() if table else ():
        yield arena, {name: values[ends[arena] - counts[arena] : ends[arena]] for name, values in table.items()}


def _load_links(storage: Storage, name: str, arena: int, links: dict[str, np.ndarray]) -> None:
    relation, ends = storage.model.links[name], np.zeros((len(links["source"]), 2), np.int32)
    for side, (end, kind) in enumerate(zip(("source", "target"), relation.kinds, strict=True)):
        ids, wanted = storage.peek(kind, arena)["id"].copy(), links.pop(end)
        ends[:, side] = ids.searchsorted(wanted)
        if not np.array_equal(ids[ends[:, side]], wanted):
            raise ValueError(f"the links {name!r} join entities that are not there")
    shaped = {field: values.reshape(-1, *relation.columns[field].shape) for field, values in links.items()}
    join(storage, name, arena, ends, shaped)
