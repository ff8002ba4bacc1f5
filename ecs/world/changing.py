"""What Python can do to a world besides stepping it."""

from typing import Any

import numpy as np

from ..compiler.table_ops import Op
from ..errors import EcotopeError, unknown
from ..runtime import editing, networks
from ..runtime.columns import refuse_nan
from ..runtime.hooks import hook
from .looking import Looking


class Changing(Looking):
    """A part of `World`."""

    def provide(self, name: str, values: np.ndarray, *, per_arena: bool = False) -> None:
        """Give the array that `Data` parameters of this name see; with `per_arena`, a row for each arena."""
        known = [key.name for key in self._storage.layout.keys("data")]
        if name not in known:
            raise EcotopeError(unknown("Data parameter", name, known))
        if per_arena and len(values) != self.arenas:
            raise EcotopeError(f"{name} needs a row for each of the {self.arenas} arenas, and has {len(values)}.")
        self._storage.provide(name, values, per_arena)

    def provided(self, name: str) -> np.ndarray:
        """The array that was last given to `provide`."""
        if name not in (arrays := self._storage.provided()):
            raise EcotopeError(unknown("provided array", name, arrays))
        return arrays[name][0]

    def count_as_agents(self, kind: str, counts: bool) -> None:
        """Say whether a kind's steps are agent-steps. Those that have been given no brain do not act."""
        self._storage.set_acting(self._kind(kind), counts)

    def gather(self, kind: str) -> tuple[np.ndarray, np.ndarray]:
        """A copy of a kind's living rows in all arenas, end to end, and how many each arena has."""
        self._storage.do(Op.SETTLE)
        counts = self._storage.row_counts(self._kind(kind)).copy()
        rows = np.zeros(counts.sum(), self._storage.model.rows[kind].dtype)
        self._storage.exchange(Op.GATHER, kind, rows, counts)
        return rows, counts

    def scatter(self, kind: str, rows: np.ndarray) -> None:
        """Write back the components of rows from `gather`, before anything else has happened."""
        now, counts = self.gather(kind)
        if not np.array_equal(now["id"], rows["id"]):
            raise EcotopeError(f"these are no longer the rows of {kind!r}. Scatter them before the world moves on.")
        for name in self._storage.model.rows[kind].columns:
            now[name] = rows[name]
        refuse_nan(now, self._storage.model.rows[kind].components.values(), "scatter")
        self._storage.exchange(Op.SCATTER, kind, now, counts)

    def spawn(self, kind: str, *components: Any, arena: int = 0, genome: Any = None) -> int:
        """Add an entity, with these components in place of the kind's defaults, and give its id.

        With a `genome`, it has that brain and those traits.
        """
        id = editing.spawn(self._storage, self._kind(kind), components, self._arena(arena))
        try:
            if genome is not None:
                hook("endow")(self, kind, id, genome, arena)
        except BaseException:
            self.kill(id, arena)
            raise
        return id

    def genome(self, id: int, arena: int = 0) -> Any:
        """A living creature's brain and `gene` fields, as a `Genome`."""
        return hook("genome")(self, id, self._arena(arena))

    def spawn_table(self, kind: str, table: Any, arena: int = 0) -> np.ndarray:
        """Add an entity for each row of a DataFrame or a dict of arrays, and give their ids.

        Columns are named like "position.x". If any value is refused, nothing is added.
        """
        self._storage.root(self._arena(arena))._cause = 0
        return editing.spawn_table(self._storage, self._kind(kind), table, arena)

    def spawn_graph(self, name: str, graph: Any, arena: int = 0) -> dict[Any, int]:
        """Add an entity for each node of a networkx graph and a link for each edge, and give each node's id."""
        self._storage.root(self._arena(arena))._cause = 0
        return networks.spawn_graph(self._storage, self._links(name), graph, arena)

    def link(self, name: str, graph: Any, arena: int = 0) -> None:
        """Link living entities by their ids: from a networkx graph, from pairs, or from a table as `links` gives."""
        networks.link(self._storage, self._links(name), graph, self._arena(arena))

    def kill(self, id: int, arena: int = 0) -> None:
        editing.kill(self._storage, id, self._arena(arena))

    def assign(self, id: int, field: str, values: np.ndarray, arena: int = 0) -> None:
        """Replace one entity's Blob field."""
        component, _, name = field.partition(".")
        getattr(getattr(editing.find(self._storage, id, self._arena(arena)), component), name).assign(
            np.asarray(values, dtype=float)
        )
        self._storage.root(arena)._free_retired()
