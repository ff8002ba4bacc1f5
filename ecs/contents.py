"""Reading and changing what a world holds, from Python."""

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .compiler.table_ops import Op
from .errors import EcotopeError, check_whole, unknown
from .model.components import BLOB, declared_type, name_of
from .runtime import export as tables
from .runtime.columns import Columns, refuse_nan
from .runtime.history import History
from .runtime.storage import Storage, word

if TYPE_CHECKING:
    from .scenario import Scenario

T = TypeVar("T")

_DONE, _STOPPED, _STEPS = word("_done"), word("_stopped"), word("_steps")


class Contents:
    """The half of `World` that does not run it. Methods that take `arena` look at the first by default."""

    scenario: "Scenario"
    arenas: int
    _storage: Storage
    _history: History

    # Looking

    @property
    def tick(self) -> int:
        """How many ticks have been completed, in the arena that has gone furthest."""
        headers = self._storage.headers
        return int(headers[0, _DONE] if self.arenas == 1 else headers[:, _DONE].max())

    @property
    def ticks(self) -> np.ndarray:
        """How many ticks each arena has completed."""
        return self._storage.headers[:, _DONE].copy()

    @property
    def stopped(self) -> np.ndarray:
        """Whether each arena has stopped."""
        return self._storage.headers[:, _STOPPED] != 0

    @property
    def finished(self) -> bool:
        return bool(self.stopped.all())

    @property
    def agent_steps(self) -> int:
        return int(self._storage.headers[:, _STEPS].sum())

    def counts(self, arena: int | None = None) -> dict[str, int]:
        """How many of each kind live in one arena, or in all."""
        self._storage.do(Op.SETTLE)
        which = slice(None) if arena is None else self._arena(arena)
        return {kind: int(self._storage.column(f"kind_{kind}", "_living")[which].sum()) for kind in self.scenario.kinds}

    def __getitem__(self, kind: str) -> Columns:
        return self.columns(kind)

    def columns(self, kind: str, arena: int = 0) -> Columns:
        """A kind's fields as arrays that read and write the world: `world["sheep"].energy.value`."""
        return Columns(self, kind, arena)

    def rows(self, kind: str, arena: int = 0) -> np.ndarray:
        """The same as one structured array, with fields such as "id" and "energy.value"."""
        return self._storage.rows(self._kind(kind), self._arena(arena))

    def layer(self, name: str, arena: int = 0) -> np.ndarray:
        """A layer's cells, indexed `[x, y]`, to read and write."""
        if name not in self.scenario.layers:
            raise EcotopeError(unknown("layer", name, self.scenario.layers))
        return self._storage.layers[f"layer_{name}"][self._arena(arena)]

    def state(self, cls: type[T], arena: int = 0) -> T:
        """An arena's instance of a @state class, to read and write."""
        if name_of(cls) not in self._storage.plan.states:
            raise EcotopeError(f"no system asks for {cls.__name__}, so the arena has none.")
        view = getattr(self._storage.root(self._arena(arena)), f"state_{name_of(cls)}")
        show = cls.__repr__
        return type(cls.__name__, (type(view),), {"_storage": self._storage, "__repr__": show})(view._base, view._at)

    def blob(self, kind: str, id: int, field: str, arena: int = 0) -> np.ndarray:
        """A copy of one entity's Blob field, such as "brain.state"."""
        rows = self._storage.peek(self._kind(kind), self._arena(arena))
        return tables.blob_values(rows[field][rows["id"] == self._entity(id, arena).id][0])

    def entities(self, kind: str, arena: int = 0) -> tables.Table:
        """A table of a kind's living entities."""
        return tables.as_table(self.scenario.rows[self._kind(kind)], self._storage.peek(kind, self._arena(arena)))

    def series(self, arena: int = 0, *, clear: bool = False) -> tables.Table:
        """A table of each kind's count and the scenario's series, a row for each tick. `clear` forgets these rows."""
        return self._history.series(self._arena(arena), clear)

    def events(self, arena: int = 0, *, clear: bool = False) -> tables.Table:
        """A table of births and deaths, with each one's parent and the system that caused it."""
        changes = {kind: self.changes(kind, arena, clear=clear) for kind in self.scenario.kinds}
        return tables.events_table(changes, self.causes)

    @property
    def causes(self) -> list[str]:
        """The systems' names, by the numbers in rows' "birth_cause" and "death_cause"."""
        return self._storage.plan.causes

    def changes(self, kind: str, arena: int = 0, *, clear: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The latest rows of those born, and of those who died, since the last `clear`. "stamp" is when they died."""
        return self._history.changes(self._kind(kind), self._arena(arena), clear)

    def founders(self, kind: str) -> np.ndarray:
        """The last rows of those made in set-up: `[arena, seat]`. An empty seat has id 0.

        The dead are kept if the kind has measures, or the world keeps events.
        """
        return self._history.founders(self._kind(kind))

    def measures(self, kind: str) -> dict[str, np.ndarray]:
        """The scenario's measures for a kind's founders: `[arena, seat]`, NaN where a seat is empty."""
        rows = self.founders(kind)
        measures = {name: rows[field].astype(float) for name, field in self.scenario.measures_of(kind).items()}
        for values in measures.values():
            values[rows["id"] == 0] = np.nan
        return measures

    def digest(self) -> str:
        """A hash of the whole state. One seed gives one digest, however the world was run."""
        return tables.digest(self._storage)

    # Changing

    def gather(self, kind: str) -> tuple[np.ndarray, np.ndarray]:
        """A copy of a kind's living rows in all arenas, end to end, and how many each arena has."""
        self._storage.do(Op.SETTLE)
        counts = self._storage.column(f"kind_{self._kind(kind)}", "_count").copy()
        rows = np.zeros(counts.sum(), self.scenario.rows[kind].dtype)
        self._storage.exchange(Op.GATHER, kind, rows, counts)
        return rows, counts

    def scatter(self, kind: str, rows: np.ndarray) -> None:
        """Write back the components of rows from `gather`, before anything else has happened."""
        now, counts = self.gather(kind)
        if not np.array_equal(now["id"], rows["id"]):
            raise EcotopeError(f"these are no longer the rows of {kind!r}. Scatter them before the world moves on.")
        for name in self.scenario.rows[kind].columns:
            now[name] = rows[name]
        refuse_nan(now, self.scenario.rows[kind].components.values(), "scatter")
        self._storage.exchange(Op.SCATTER, kind, now, counts)

    def spawn(self, kind: str, *components: Any, arena: int = 0) -> int:
        """Add an entity, with these components in place of the kind's defaults, and give its id."""
        root, placements = self._storage.root(self._arena(arena)), self.scenario.rows[self._kind(kind)].components
        parts = {declared_type(part): part for part in components}
        for cls in parts.keys() - placements.keys():
            raise EcotopeError(f"the kind {kind!r} has no component {cls.__name__}. Pass instances of its components.")
        root._cause, entity = 0, None
        try:
            entity = getattr(root, f"kind_{kind}").spawn()
            for cls, part in parts.items():
                view = getattr(entity, placements[cls].name)
                for field, _ in placements[cls].fields:
                    if field.dtype != BLOB:
                        setattr(view, field.name, getattr(part, field.name))
                if placements[cls].switch is not None:
                    view.active = True
            return entity.id
        except Exception as error:
            if entity:
                entity.kill()
            raise self._storage.explain(error, root) from None
        finally:
            self._storage.do(Op.COMMIT, arena)

    def kill(self, id: int, arena: int = 0) -> None:
        self._storage.root(self._arena(arena))._cause = 0
        self._entity(id, arena).kill()

    def assign(self, id: int, field: str, values: np.ndarray, arena: int = 0) -> None:
        """Replace one entity's Blob field."""
        component, _, name = field.partition(".")
        getattr(getattr(self._entity(id, arena), component), name).assign(np.asarray(values, dtype=float))
        self._storage.root(arena)._free_retired()

    def _entity(self, id: int, arena: int) -> Any:
        root = self._storage.root(self._arena(arena))
        for kind in self.scenario.kinds:
            if entity := getattr(root, f"kind_{kind}").get(id):
                return entity
        raise EcotopeError(f"no living entity has id {id}.")

    def _kind(self, kind: str) -> str:
        if kind not in self.scenario.kinds:
            raise EcotopeError(unknown("kind", kind, self.scenario.kinds))
        return kind

    def _arena(self, arena: int) -> int:
        return check_whole("the arena", arena, 0, self.arenas - 1)
