"""Entities that are looked up by id alone, and that go from one arena to another with all that they hold."""

import bisect
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import EcotopeError, check_whole
from ..model.spaces import Position
from .export import taken
from .storage import Storage


def living_rows(world: Any, kind: str, arena: int) -> np.ndarray:
    """The rows themselves, until the next call. Unlike `World.rows` it costs later ticks nothing, and moves no one."""
    return world._storage.peek(kind, arena)


def living_row(world: Any, id: int, arena: int) -> tuple[str, np.void]:
    """An entity's kind, and its row as `living_rows` has it."""
    check_whole("the id", id, 0, 2**63 - 1)
    for kind in world.scenario.kinds:
        rows = living_rows(world, kind, arena)
        if (at := bisect.bisect_left(rows["id"], id)) < len(rows) and rows["id"][at] == id:
            return kind, rows[at]
    raise EcotopeError(f"no living entity has id {id}" + f" in arena {arena}" * (world.arenas > 1) + ".")


def by_arena(arenas: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each arena that is listed, and where in the list."""
    order = arenas.argsort(kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(arenas[order])) + 1) if len(order) else ():
        yield int(arenas[places[0]]), places


def rows_of(world: Any, kind: str, ids: np.ndarray, arenas: np.ndarray) -> np.ndarray:
    """A copy of these entities' rows."""
    found = np.zeros(len(ids), world.scenario.rows[kind].dtype)
    for arena, places in by_arena(arenas):
        rows = living_rows(world, kind, arena)
        for id in ids[places][~np.isin(ids[places], rows["id"])][:1]:
            raise EcotopeError(f"no living {kind} has id {id} in arena {arena}.")
        _whole(found)[places] = _whole(rows)[rows["id"].searchsorted(ids[places])]
    return found


def admitted(world: Any, kind: str, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Which of these rows find room in their cell, in turn, before anyone has left."""
    storage: Storage = world._storage
    space, limit, fits = world.scenario.space, world.settings.limits.entities, np.ones(len(rows), bool)
    for arena, places in by_arena(targets):
        if (total := len(storage.peek(kind, arena)) + len(places)) > limit:
            raise EcotopeError(
                f"arena {arena} would have {total:,} of {kind!r}, past the limit of {limit:,}. If that is meant, "
                "raise limits.entities."
            )
        if getattr(space, "capacity", 0) and Position in storage.model.rows[kind].components:
            everyone = [*(storage.peek(other, arena) for other in storage.layout.placed), taken(rows, places)]
            cells = np.concatenate([some["position.x"] * space.height + some["position.y"] for some in everyone])
            order, crowded = cells.argsort(kind="stable"), np.zeros(len(cells), bool)
            crowded[order[space.capacity :]] = cells[order][space.capacity :] == cells[order][: -space.capacity]
            fits[places] = ~crowded[-len(places) :]
    return fits


def transfer(world: Any, kind: str, ids: np.ndarray, homes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each dies at home, and appears in its target with its fields, blobs and age. Gives their new ids."""
    storage: Storage = world._storage
    travellers, new_ids = rows_of(world, kind, ids, homes), np.zeros(len(ids), np.int64)
    travellers["born"] += storage.done[targets] - storage.done[homes]
    travellers["parent"] = travellers["stamp"] = travellers["birth_cause"] = 0
    if storage.model.rows[kind].mate is not None:
        travellers["mate"] = 0
    for arena, places in by_arena(homes):
        rows = storage.peek(kind, arena)
        leaving = rows["id"].searchsorted(ids[places])
        for name in storage.model.rows[kind].blobs:  # their memory goes with them
            rows[name][leaving] = 0
        storage.root(arena)._cause = 0
        storage.kill(kind, ids[places], arena)
    for arena, places in by_arena(targets):
        rows, arrivals = storage.multiply(kind, arena, len(places)), taken(travellers, places)
        new_ids[places], arrivals["id"], arrivals["seat"] = rows["id"], rows["id"], rows["seat"]
        _whole(rows)[:] = _whole(arrivals)
    return new_ids


def _whole(rows: np.ndarray) -> np.ndarray:
    """Rows that numpy copies byte for byte, and not field by field."""
    return rows.view(f"V{rows.itemsize}")
