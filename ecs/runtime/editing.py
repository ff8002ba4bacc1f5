"""Entities that are made, found and killed from Python."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..compiler.table_ops import Op
from ..errors import EcotopeError
from ..model.components import BLOB, declared_type
from ..model.spaces import Position
from . import tables
from .export import Table
from .places import occupied
from .storage import Storage

_HISTORY = {"id", "parent", "born"}  # a table of `World.entities` has them, and new entities get their own


def spawn(storage: Storage, kind: str, components: Iterable[Any], arena: int) -> int:
    root, layouts = storage.root(arena), storage.layout.kinds[kind].components
    parts = {declared_type(part): part for part in components}
    for cls in parts.keys() - layouts.keys():
        raise EcotopeError(f"the kind {kind!r} has no component {cls.__name__}. Pass instances of its components.")
    root._cause, entity = 0, None
    try:
        entity = storage.table(kind, arena).spawn()
        for cls, part in parts.items():
            view = getattr(entity, layouts[cls].name)
            for field, _ in layouts[cls].fields:
                if field.dtype != BLOB:
                    setattr(view, field.name, getattr(part, field.name))
            if layouts[cls].switch is not None:
                view.active = True
        return entity.id
    except Exception as error:
        if entity:
            entity.kill()
        raise storage.explain(error, root) from None
    finally:
        storage.do(Op.COMMIT, arena)


def spawn_table(storage: Storage, kind: str, table: Any, arena: int) -> np.ndarray:
    """Nothing is spawned unless the whole table is sound."""
    what = f"the table of {kind!r}"
    columns = tables.columns_of(table, what)
    count = len(next(iter(columns.values())))
    if columns.keys() >= _HISTORY:
        columns = {name: column for name, column in columns.items() if name not in _HISTORY}
    values = checked_values(storage, kind, columns, count, arena, what)
    refuse_overfull(storage, [(kind, values, count)], arena, what)
    return spawn_many(storage, kind, values, count, arena)


def checked_values(storage: Storage, kind: str, columns: Table, count: int, arena: int, what: str) -> Table:
    """What `spawn_many` is to be given."""
    layout, space, limit = storage.model.rows[kind], storage.model.space, storage.model.settings.limits.entities
    values = tables.converted(columns, layout.named_fields, what)
    if space and Position in layout.components:
        for name, size in ("position.x", space.width), ("position.y", space.height):
            places = values.get(name, np.zeros(0))
            problem = f"outside the space, where it is at least 0 and below {size}. Move it, or enlarge the space."
            tables.refuse((places < 0) | (places >= size), places, what, name, problem)
    for part in layout.components.values():  # as in `spawn`, an optional component that is given is switched on
        if part.switch is not None and any(name.startswith(f"{part.name}.") for name in values):
            values.setdefault(f"{part.name}.active", np.ones(count, bool))
    if (total := len(storage.peek(kind, arena)) + count) > limit:
        raise EcotopeError(
            f"{what} makes {total:,}, past the limit of {limit:,}. If that is meant, raise limits.entities."
        )
    return values


def refuse_overfull(storage: Storage, batches: Iterable[tuple[str, Table, int]], arena: int, what: str) -> None:
    """Each batch is a kind, its checked values and their number."""
    space: Any = storage.model.space
    if not getattr(space, "capacity", 0):
        return
    taken = occupied(storage, arena)
    for kind, values, count in batches:
        if placement := storage.model.rows[kind].components.get(Position):
            x, y = (values.get(f"position.{a}", np.full(count, getattr(placement.defaults, a), int)) for a in "xy")
            taken = np.concatenate([taken, x * space.height + y])
            order = taken.argsort(kind="stable")
            extra = order[space.capacity :][taken[order][space.capacity :] == taken[order][: -space.capacity]]
            for row in np.sort(extra[extra >= len(taken) - count] - (len(taken) - count))[:1]:
                raise EcotopeError(
                    f"{what}, row {row}: the cell ({x[row]}, {y[row]}) is full. Move it, or raise space.capacity."
                )


def spawn_many(storage: Storage, kind: str, values: Table, count: int, arena: int) -> np.ndarray:
    if not count:
        return np.zeros(0, np.int64)
    rows = storage.multiply(kind, arena, count)
    for name, column in values.items():
        rows[name] = column
    return rows["id"].copy()


def find(storage: Storage, id: int, arena: int) -> Any:
    for kind in storage.layout.kinds:
        if entity := storage.table(kind, arena).get(id):
            return entity
    raise EcotopeError(f"no living entity has id {id}.")


def kill(storage: Storage, id: int, arena: int) -> None:
    storage.root(arena)._cause = 0
    storage.kill(find(storage, id, arena)._owner.name, np.array([id]), arena)
