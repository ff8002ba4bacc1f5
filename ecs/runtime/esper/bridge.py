"""Shows one arena's entities to ordinary esper code as live views, and takes its changes back to the tables."""

import functools
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import esper
import numpy as np

from ...errors import EcotopeError, unknown
from ...files import CannotSave
from ...model.components import BLOB, declared_type
from ...model.rows import ComponentLayout
from ...views.faults import Fault
from .. import editing
from ..columns import refuse_nan
from ..storage import Storage
from .context import Context, next_number, number_from, put_in_order

_GONE = 2**62
_OUT_OF_DATE = "this component's entity is gone, or the view is used outside a processor and `with world.esper():`."


@dataclass
class Identity:
    """Every entity of ours has one in esper. Give one to `create_entity` when the components leave the kind open."""

    kind: str
    id: int = 0
    row: int = _GONE


class Bridge:
    def __init__(self, storage: Storage, arena: int) -> None:
        self._storage, self._arena = storage, arena
        self._context = Context()
        self._tables = {kind: _Table(rows.components) for kind, rows in storage.layout.kinds.items()}
        self._unchanged: Any = None  # esper hands out this same list until an entity or a component comes or goes

    def run(self, processor: esper.Processor) -> None:
        with self.open():
            if esper.get_processor(type(processor)) is None:
                esper.add_processor(processor)
            processor.process(*_arguments(type(processor).process))

    @contextmanager
    def open(self) -> Iterator[None]:
        with self._context:
            try:
                self._show()
                yield
                self._take_back()
            finally:
                for table in self._tables.values():
                    table.look_at(None)
        self._storage.take_in_writes()

    def save(self) -> dict[str, Any]:
        """esper's number for each entity, which processors see. Anything else that esper holds is refused."""
        with self._context:
            known = {entity for table in self._tables.values() for entity, _ in table.entities.values()}
            for entity in esper.get_entities():
                held: tuple[Any, ...] = esper.components_for_entity(entity)
                plain = [part for part in held if not (hasattr(part, "__layout__") or isinstance(part, Identity))]
                if plain or entity not in known:
                    what = f"the plain esper component {type(plain[0]).__name__}" if plain else "a bare esper entity"
                    raise CannotSave(f"it has {what}. Declare what must last with @component, and list it in a kind.")
            pairs = {
                kind: np.array([(id, entity) for id, (entity, _) in table.entities.items()], np.int64)
                for kind, table in self._tables.items()
            }
            return {"next": next_number(), "numbers": pairs}

    def restore(self, saved: dict[str, Any]) -> None:
        with self._context:
            listed = [(entity, id, kind) for kind, pairs in saved["numbers"].items() for id, entity in pairs.tolist()]
            for entity, id, kind in sorted(listed):
                number_from(entity)
                self._tables[kind].entities[id] = (esper.create_entity(), None)
            number_from(saved["next"])

    def _show(self) -> None:
        for kind, table in self._tables.items():
            table.show(kind, self._storage.rows(kind, self._arena))
        if esper.get_component(Identity) is not self._unchanged:
            put_in_order()
        self._unchanged = esper.get_component(Identity)

    def _take_back(self) -> None:
        try:
            esper.clear_dead_entities()
        except KeyError as error:
            raise EcotopeError(
                f"a processor deleted entity {error}, which was gone. Ask esper.entity_exists first."
            ) from None
        for table in self._tables.values():
            refuse_nan(table.rows, table.components.values(), "an esper processor")
        if esper.get_component(Identity) is self._unchanged:
            return
        known = {entity for table in self._tables.values() for entity, _ in table.entities.values()}
        dead = [id for table in self._tables.values() for id in table.take_back()]
        for id in dead:
            editing.kill(self._storage, id, self._arena)
        for entity in [entity for entity in esper.get_entities() if entity not in known]:
            self._adopt(entity)

    def _adopt(self, entity: int) -> None:
        """Give a row to an entity that was created with components of ours. Any others stay plain Python objects."""
        held: tuple[Any, ...] = esper.components_for_entity(entity)
        parts = [part for part in held if getattr(part, "__ecotope__", "") == "component"]
        identity = esper.try_component(entity, Identity)
        if parts or identity:
            kind = identity.kind if identity else self._kind_for({declared_type(part) for part in parts})
            if kind not in self._tables:
                raise EcotopeError(f"an entity was created with an {unknown('kind', kind, self._tables)}")
            self._tables[kind].entities[editing.spawn(self._storage, kind, parts, self._arena)] = (entity, None)

    def _kind_for(self, types: set[type]) -> str:
        fitting = {
            kind: len(table.components) for kind, table in self._tables.items() if types <= table.components.keys()
        }
        exact = [kind for kind, size in fitting.items() if size == len(types)] or list(fitting)
        if len(exact) == 1:
            return exact[0]
        names = ", ".join(sorted(cls.__name__ for cls in types))
        if not exact:
            raise EcotopeError(f"an entity was created with {names}, which no kind has together. Declare such a kind.")
        raise EcotopeError(
            f'an entity created with {names} could be any of {", ".join(exact)}. Add Identity("{exact[0]}").'
        )


@functools.cache
def _arguments(process: Any) -> tuple[float, ...]:
    """A processor that wants the time that has passed is told one tick."""
    parameters = list(inspect.signature(process).parameters.values())[1:]
    return tuple(
        1.0 for p in parameters if p.default is p.empty and p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
    )


class _Table:
    """The esper entities of one kind."""

    def __init__(self, components: dict[type, ComponentLayout]) -> None:
        self.components = components
        self.entities: dict[int, tuple[int, Identity | None]] = {}  # by our id
        self.rows: Any = None
        self._ids = np.zeros(0, np.int64)
        self._active = {cls: np.zeros(0, bool) for cls, placement in components.items() if placement.switch is not None}
        self._names: list[str] = []
        self._columns: list[Any] = []
        self._views = {cls: self._view_class(placement) for cls, placement in components.items()}

    def look_at(self, rows: np.ndarray | None) -> None:
        self.rows = rows
        columns = [() if rows is None else rows[name] for name in self._names]
        self._columns[:] = [memoryview(column) if getattr(column, "ndim", 0) == 1 else column for column in columns]  # type: ignore[arg-type]

    def show(self, kind: str, rows: np.ndarray) -> None:
        self.look_at(rows)
        active = {cls: rows[f"{self.components[cls].name}.active"].copy() for cls in self._active}
        same = len(self.entities) == len(rows) and np.array_equal(rows["id"], self._ids)
        if same and all(np.array_equal(now, self._active[cls]) for cls, now in active.items()):
            return
        self._ids, self._active = rows["id"].copy(), active
        before, self.entities = self.entities, {}
        for row, id in enumerate(self._ids.tolist()):
            entity, identity = before.pop(id) if id in before else (esper.create_entity(), None)
            wanted = active if identity else self._views
            if identity is None:
                esper.add_component(entity, identity := Identity(kind, id))
            identity.row = row
            self.entities[id] = (entity, identity)
            for cls in wanted:
                if cls not in active or active[cls][row]:
                    esper.add_component(entity, self._views[cls](identity), cls)
                elif esper.has_component(entity, cls):
                    esper.remove_component(entity, cls)
        for entity, identity in before.values():
            esper.delete_entity(entity, immediate=True)
            if identity:
                identity.row = _GONE

    def take_back(self) -> list[int]:
        """Apply replaced, added and removed components. Gives the ids of the entities that were deleted."""
        dead = []
        for id, (entity, identity) in self.entities.items():
            if not esper.entity_exists(entity):
                dead.append(id)
                continue
            held: tuple[Any, ...] = esper.components_for_entity(entity)
            views = sum(getattr(part, "_identity", None) is identity for part in held)
            ours = sum(hasattr(part, "__layout__") for part in held)
            if identity and (self._active or not views == ours == len(self._views)):
                self._take_components(entity, identity, held)
        for id in dead:
            identity = self.entities.pop(id)[1]
            if identity:
                identity.row = _GONE
        return dead

    def _take_components(self, entity: int, identity: Identity, held: tuple[Any, ...]) -> None:
        for part in held:
            if hasattr(part, "__layout__") and not isinstance(part, tuple(self._views)):
                name = type(part).__name__
                raise EcotopeError(
                    f"{name} was added to a {identity.kind}, which lacks it. List optional({name}) in the kind."
                )
        for cls, placement in self.components.items():
            part = esper.try_component(entity, cls)
            if cls in self._active:
                self.rows[f"{placement.name}.active"][identity.row] = part is not None
                self._active[cls][identity.row] = part is not None
            elif part is None:
                raise EcotopeError(
                    f"{cls.__name__} was removed from a {identity.kind}. List it as optional({cls.__name__})."
                )
            if part is not None and getattr(part, "_identity", None) is not identity:
                view = self._views[cls](identity)
                for field, _ in placement.fields:
                    if field.dtype != BLOB:
                        setattr(view, field.name, getattr(part, field.name))
                esper.add_component(entity, view, cls)

    def _view_class(self, placement: ComponentLayout) -> Any:
        def initialise(view: Any, identity: Identity) -> None:
            view._identity = identity

        members: dict[str, Any] = {"__init__": initialise, "__qualname__": placement.type.__qualname__}
        for field, _ in placement.fields:
            if field.dtype != BLOB:
                members[field.name] = _live_field(
                    self._columns, len(self._names), f"{placement.type.__name__}.{field.name}", field.members
                )
                self._names.append(f"{placement.name}.{field.name}")
        return type(placement.type.__name__, (placement.type,), members)


def _live_field(columns: list[Any], number: int, label: str, members: Any) -> property:
    def get(view: Any) -> Any:
        try:
            return columns[number][view._identity.row]
        except IndexError:
            raise Fault(f"{label}: {_OUT_OF_DATE}") from None

    def set(view: Any, value: Any) -> None:
        try:
            columns[number][view._identity.row] = value
        except (IndexError, TypeError, ValueError):
            raise Fault(f"{label} holds {type(get(view)).__name__} values, and cannot take {value!r}.") from None

    if members:
        return property(lambda view: members(get(view)), lambda view, member: set(view, members(member).value))
    return property(get, set)
