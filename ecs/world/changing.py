"""What Python can do to a world besides stepping it."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ..compiler.table_ops import Op
from ..errors import EcotopeError, unknown
from ..runtime import editing, edits, networks
from ..runtime.columns import refuse_nan
from ..runtime.hooks import hook
from .looking import Looking


class Changing(Looking):
    """A part of `World`."""

    @property
    def _mid_tick(self) -> bool:
        raise NotImplementedError

    # Interventions: each is logged, so that it can be repeated. One that is refused changes nothing.

    def set(self, changes: Mapping[str, Any]) -> Self:
        """Change settings from the next tick, in every arena. If one is refused, none changes."""
        if self._mid_tick:
            raise EcotopeError("settings change between ticks, not part-way through one. Use an Observer.")
        self._timeline.change(changes)
        return self

    def fixed_settings(self) -> dict[str, str]:
        """The settings that `set` refuses to change, each with the reason."""
        model = self._storage.model
        return {key: why for key in model.settings.flat() if (why := self._timeline.why_fixed(key, model))}

    def move(self, id: int, x: float, y: float, arena: int = 0) -> None:
        """Put an entity in another place."""
        self._edit(edits.Move(id, x, y, arena))

    def kill(self, id: int, arena: int = 0) -> None:
        """Remove an entity, and its links."""
        self._edit(edits.Kill(id, arena))

    def clone(self, id: int, x: float | None = None, y: float | None = None, arena: int = 0) -> int:
        """Add a child with all of an entity's fields, brain and memory, but without its links, and give its id.

        Unless a place is given, it is where the entity is, or in the nearest cell that has room.
        """
        return self._edit(edits.Clone(id, x, y, arena))

    def drop(
        self,
        kind: str,
        x: float | None = None,
        y: float | None = None,
        genome: Any = None,
        fields: Mapping[str, Any] | None = None,
        arena: int = 0,
    ) -> int:
        """Add an entity with a `genome`'s brain and traits, and `fields` like {"energy.value": 9}, and give its id."""
        return self._edit(edits.Drop(kind, x, y, genome, fields, arena))

    def paint(self, layer: str, x: float, y: float, radius: float, value: float, arena: int = 0) -> None:
        """Give a value to a layer's cell at a place, and to those within a radius, as `near` counts it."""
        self._edit(edits.Paint(layer, x, y, radius, value, arena))

    def reseed(self, seed: int) -> None:
        """Make the luck from here on new, in every arena."""
        self._edit(edits.Reseed(seed))

    def _edit(self, edit: edits.Edit) -> int:
        """What a step of the schedule does is the model's own, and would happen again without being logged."""
        edit = edit.checked(self)
        if self._mid_tick:
            return edit.make(self)
        if not self._storage.fresh[getattr(edit, "arena", slice(None))].any():
            return self._timeline.edit(edit)
        if isinstance(edit, edits.Kill):  # of one that was spawned before set-up
            return edit.make(self)
        raise EcotopeError(f"the world has not been set up. Call `world.step(0)` before `{edit.name}`.")

    # Writing, which is not logged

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
        dowry = None if genome is None else hook("endow")(self, self._kind(kind), genome)
        id = editing.spawn(self._storage, self._kind(kind), components, self._arena(arena))
        if dowry:
            dowry.give(id, arena)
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

    def assign(self, id: int, field: str, values: np.ndarray, arena: int = 0) -> None:
        """Replace one entity's Blob field."""
        component, _, name = field.partition(".")
        getattr(getattr(editing.find(self._storage, id, self._arena(arena)), component), name).assign(
            np.asarray(values, dtype=float)
        )
        self._storage.root(arena)._free_retired()
