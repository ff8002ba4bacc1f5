"""What can be read of a world."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ..compiler.table_ops import Op
from ..errors import EcotopeError, check_whole, unknown
from ..model.components import name_of
from ..runtime import editing, export, networks
from ..runtime.columns import Columns
from ..runtime.history import History
from ..runtime.hooks import hook
from ..runtime.storage import Storage, blob_floats, digest
from ..runtime.summaries import Summarised, Summary, of_world
from ..runtime.timeline import Timeline
from ..views.parts import PartKey

T = TypeVar("T")


class Looking(Summarised):
    """A part of `World`."""

    seed: int
    arenas: int
    history: History
    _storage: Storage
    _timeline: Timeline

    @property
    def tick(self) -> int:
        """How many ticks have been completed, in the arena that has gone furthest."""
        return int(self._storage.done[0] if self.arenas == 1 else self._storage.done.max())

    @property
    def ticks(self) -> np.ndarray:
        """How many ticks each arena has completed."""
        return self._storage.done.copy()

    @property
    def stopped(self) -> np.ndarray:
        """Whether each arena has stopped."""
        return self._storage.stopped != 0

    @property
    def finished(self) -> bool:
        return bool(self.stopped.all())

    @property
    def agent_steps(self) -> int:
        return int(self._storage.agent_steps.sum())

    def counts(self, arena: int | None = None) -> dict[str, int]:
        """How many of each kind live in one arena, or in all."""
        self._storage.do(Op.SETTLE)
        which = slice(None) if arena is None else self._arena(arena)
        return {kind: int(self._storage.row_counts(kind)[which].sum()) for kind in self._storage.model.rows}

    def __getitem__(self, kind: str) -> Columns:
        return self.columns(kind)

    def columns(self, kind: str, arena: int = 0) -> Columns:
        """A kind's fields as arrays that read and write the world: `world["sheep"].energy.value`."""
        return Columns(self._storage, self._kind(kind), self._arena(arena))

    def rows(self, kind: str, arena: int = 0) -> np.ndarray:
        """The same as one structured array, with fields such as "id" and "energy.value"."""
        return self._storage.rows(self._kind(kind), self._arena(arena))

    def layer(self, name: str, arena: int = 0) -> np.ndarray:
        """A layer's cells, indexed `[x, y]`, to read and write."""
        if name not in self._storage.model.layers:
            raise EcotopeError(unknown("layer", name, self._storage.model.layers))
        return self._storage.layers[PartKey("layer", name)][self._arena(arena)]

    def state(self, cls: type[T], arena: int = 0) -> T:
        """An arena's instance of a @state class, to read and write."""
        if name_of(cls) not in self._storage.plan.states:
            raise EcotopeError(f"no system asks for {cls.__name__}, so the arena has none.")
        view = getattr(self._storage.root(self._arena(arena)), str(PartKey("state", name_of(cls))))
        show = cls.__repr__
        return type(cls.__name__, (type(view),), {"_storage": self._storage, "__repr__": show})(view._base, view._at)

    def blob(self, kind: str, id: int, field: str, arena: int = 0) -> np.ndarray:
        """A copy of one entity's Blob field, such as "brain.state"."""
        rows = self._storage.peek(self._kind(kind), self._arena(arena))
        return blob_floats(rows[field][rows["id"] == editing.find(self._storage, id, self._arena(arena)).id][0]).copy()

    def entities(self, kind: str, arena: int | None = 0) -> export.Table:
        """A table of a kind's living entities. Every table is of all arenas if `arena` is None."""
        layout = self._storage.model.rows[self._kind(kind)]
        return self._table(arena, lambda one: export.as_table(layout, self._storage.peek(kind, one)))

    def links(self, name: str, arena: int | None = 0) -> export.Table:
        """A table of links, oldest first: the ids of their "source" and "target", and their fields."""
        return self._table(arena, lambda one: networks.links_table(self._storage, self._links(name), one))

    def graph(self, name: str, arena: int = 0) -> Any:
        """The same as a networkx graph. Its nodes are the ids of all the living, with their fields as attributes."""
        return networks.graph(self._storage, self._links(name), self._arena(arena))

    def series(self, arena: int | None = 0, *, clear: bool = False) -> export.Table:
        """A table of each kind's count and the scenario's series, a row for each tick. `clear` forgets these rows."""
        return self._table(arena, lambda one: self.history.series(one, clear))

    def events(self, arena: int | None = 0, *, clear: bool = False) -> export.Table:
        """A table of births and deaths, with each one's parent and the system that caused it."""

        def events(one: int) -> export.Table:
            changes = {kind: self.changes(kind, one, clear=clear) for kind in self._storage.model.rows}
            return export.events_table(changes, self.causes)

        return self._table(arena, events)

    @property
    def causes(self) -> list[str]:
        """The systems' names, by the numbers in rows' "birth_cause" and "death_cause"."""
        return self._storage.causes

    def changes(self, kind: str, arena: int = 0, *, clear: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The latest rows of those born, and of those who died, since the last `clear`. "stamp" is when they died."""
        return self.history.changes(self._kind(kind), self._arena(arena), clear)

    def ancestors(self, id: int, arena: int = 0) -> list[dict[str, Any]]:
        """The "kind", "id", "born" and "died" of a living entity's parent, of that one's, and so on while it is known.

        The dead are known to a world that keeps `ancestors` or `events`.
        """
        return self.history.ancestors(editing.find(self._storage, id, self._arena(arena)).parent, arena)

    def founders(self, kind: str) -> np.ndarray:
        """The last rows of those made in set-up: `[arena, seat]`. An empty seat has id 0.

        The dead are kept if the kind has measures, or the world keeps events.
        """
        return self.history.founders(self._kind(kind))

    def measures(self, kind: str) -> dict[str, np.ndarray]:
        """The scenario's measures for a kind's founders: `[arena, seat]`, NaN where a seat is empty."""
        rows = self.founders(kind)
        measures = {
            name: rows[field].astype(float) for name, field in self._timeline.scenario.measures_of(kind).items()
        }
        for values in measures.values():
            values[rows["id"] == 0] = np.nan
        return measures

    def digest(self) -> str:
        """A hash of the whole state. One seed gives one digest, however the world was run."""
        return digest(self._storage)

    def picture(self, *args: Any, **options: Any) -> Any:
        """The world as an image; see `ecotope.systems.render.picture`."""
        return hook("picture")(self, *args, **options)

    def animate(self, *args: Any, **options: Any) -> Any:
        """Step on, and give the ticks as an animation; see `ecotope.systems.render.animate`."""
        return hook("animate")(self, *args, **options)

    def _summary(self) -> Summary:
        return of_world(self._storage, self.seed)

    def _kind(self, kind: str) -> str:
        if kind not in self._storage.model.rows:
            raise EcotopeError(unknown("kind", kind, self._storage.model.rows))
        return kind

    def _links(self, name: str) -> str:
        if name not in self._storage.model.links:
            raise EcotopeError(unknown("links", name, self._storage.model.links))
        return name

    def _table(self, arena: int | None, of_arena: Callable[[int], export.Table]) -> export.Table:
        if arena is None:
            return export.stacked([of_arena(one) for one in range(self.arenas)])
        return of_arena(self._arena(arena))

    def _arena(self, arena: int) -> int:
        return check_whole("the arena", arena, 0, self.arenas - 1)
