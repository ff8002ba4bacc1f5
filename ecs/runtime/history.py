"""What a world has been through: its series, its births and deaths, and its founders' last rows."""

import numbers
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..compiler.table_ops import Op
from ..errors import EcotopeError
from ..views import memory
from ..views.parts import PartKey, kind_key
from .export import Table, joined, taken
from .storage import Storage

_MOST_ANCESTORS = 100


@dataclass
class _Place:
    """How far a reader has got in one arena's logs."""

    series: int = 0
    changes: dict[str, tuple[int, int]] = field(default_factory=dict)  # by kind: log rows passed, and the last id


class History:
    """Reads the logs that compiled code keeps, and remembers how far they have been cleared.

    A follower, such as a recorder, reads them too, and neither reader's progress costs the other any rows.
    """

    def __init__(
        self, storage: Storage, series_names: list[str], keeps_series: bool, keeps_events: bool, generations: int
    ) -> None:
        """The ancestors of the living stay in the logs of the dead for so many `generations`, even once cleared."""
        self.generations = generations
        self._left_by_thinning = 0
        self._storage, self._series_names = storage, series_names
        self.keeps_series, self.keeps_events = keeps_series, keeps_events
        self.series_names = [*storage.layout.kinds, *series_names]
        self._last_moved: dict[int, np.ndarray] = {}  # each arena's latest row of series, once the follower has it
        self._cleared: defaultdict[int, _Place] = defaultdict(_Place)
        self._followed: defaultdict[int, _Place] = defaultdict(_Place)
        self._catch_up: Callable[[], None] | None = None
        self._moved_to: str | None = None

    def keep_ancestors(self, generations: int) -> None:
        """From now on. Keeping none is faster where many die, and what has been kept so far stays."""
        if generations != self.generations:
            self.generations = generations
            self._storage.log_all_dead(self.keeps_events or generations > 0)

    def follow(self, catch_up: Callable[[], None] | None, moved_to: str | None = None) -> None:
        """`catch_up` is called before rows are cleared. With `moved_to`, rows are kept only until it has read them."""
        self._catch_up, self._moved_to = catch_up, moved_to or self._moved_to

    def catch_up(self) -> None:
        """Let the follower read what is about to be lost."""
        if self._catch_up:
            self._catch_up()

    def forget(self, arenas: np.ndarray | slice) -> None:
        for places in self._cleared, self._followed, self._last_moved:
            for arena in list(places) if isinstance(arenas, slice) else arenas.tolist():
                places.pop(arena, None)

    def under_way(self) -> dict[int, int]:
        """The tick of each arena whose row of series comes next."""
        storage = self._storage
        arenas = np.flatnonzero(storage.fresh if storage.fresh.any() else storage.stopped == 0)
        return {arena: storage.root(arena).tick for arena in arenas.tolist()}

    def note(self, name: str, arena: int, value: Any) -> None:
        """Give a series its value for that row."""
        if not isinstance(value, numbers.Real | np.bool_):
            raise EcotopeError(f"the function of the series {name!r} gave a {type(value).__name__}. Return one number.")
        key = PartKey("series", str(self._series_names.index(name)))
        getattr(self._storage.root(arena), str(key)).value = float(value)

    def series(self, arena: int, clear: bool) -> Table:
        self._before_reading(clear)
        table = self._series_after(0, arena)
        if clear:
            self._storage.root(arena)._recorded = self._followed[arena].series = 0
        return table

    def changes(self, kind: str, arena: int, clear: bool) -> tuple[np.ndarray, np.ndarray]:
        self._before_reading(clear)
        result = self._changes_after(self._cleared[arena], kind, arena)
        if clear:
            self._clear_changes(kind, arena)
        return result

    def new_series(self, arena: int) -> Table:
        """The rows that the follower has not had yet."""
        place = self._followed[arena]
        table = self._series_after(place.series, arena)
        if self._moved_to:
            self._last_moved[arena] = self.kept_series(arena)[-1:].copy()
            self._storage.root(arena)._recorded = 0
        else:
            place.series += len(table["tick"])
        return table

    def new_changes(self, kind: str, arena: int) -> tuple[np.ndarray, np.ndarray]:
        """The born and the dead that the follower has not had yet."""
        place = self._followed[arena]
        result = self._changes_after(place, kind, arena)
        if self._moved_to:
            self._clear_changes(kind, arena)
        else:
            place.changes[kind] = len(self._storage.dead(kind, arena)), self._storage.root(arena)._serial
        return result

    def skip_to_now(self) -> None:
        """The follower has had everything so far."""
        for arena in range(self._storage.count):
            if self.keeps_series:
                self.new_series(arena)
            for kind in self._storage.layout.kinds if self.keeps_events else ():
                self.new_changes(kind, arena)

    def kept_series(self, arena: int) -> np.ndarray:
        """The rows that a snapshot holds. Of those that have been moved, that is the last."""
        values = self._storage.root(arena)._series_so_far().reshape(-1, len(self.series_names) or 1)
        return values if len(values) else self._last_moved.get(arena, values)

    def restore_series(self, arena: int, table: Table) -> None:
        """A kind that is new counted 0, and another series that is new was NaN."""
        if self.keeps_series and self.series_names:
            count, root = len(next(iter(table.values()))), self._storage.root(arena)
            starts = dict.fromkeys(self.series_names, np.nan) | dict.fromkeys(self._storage.layout.kinds, 0.0)
            values = np.column_stack([table.get(name, np.full(count, start)) for name, start in starts.items()])
            values = np.require(values, float, "C")
            memory.copy_bytes(root._series.reserve(values.nbytes), values.ctypes.data, values.nbytes)
            root._recorded = values.size

    def cleared(self) -> Table:
        """For each kind and arena: how many of the logged dead, and up to which id the births, have been cleared."""
        places = [self._cleared.get(arena, _Place()).changes for arena in range(self._storage.count)]
        kinds = self._storage.layout.kinds
        return {f"cleared/{kind}": np.array([place.get(kind, (0, 0)) for place in places]) for kind in kinds}

    def restore_cleared(self, table: Mapping[str, np.ndarray]) -> None:
        """A new follower is told of the births of all the living, so that it knows those who die."""
        for kind in self._storage.layout.kinds:
            for arena, (seen, newest) in enumerate(table.get(f"cleared/{kind}", np.zeros(0)).tolist()):
                if seen or newest:
                    self._cleared[arena].changes[kind], self._followed[arena].changes[kind] = (seen, newest), (seen, 0)

    def _before_reading(self, clear: bool) -> None:
        if self._moved_to:
            raise EcotopeError(
                f"this world's series, births and deaths are not kept in memory, but only recorded in {self._moved_to}."
                " Read them there, or make the world without `record_only`."
            )
        if clear:
            self.catch_up()

    def _series_after(self, passed: int, arena: int) -> Table:
        if not self.keeps_series:
            raise EcotopeError("this world keeps no series. Make it with series=True.")
        root, kinds = self._storage.root(arena), self._storage.layout.kinds
        names = self.series_names
        values = root._series_so_far().reshape(-1, len(names) or 1)[passed:]
        table = {"tick": np.arange(root._done + 1 - len(values), root._done + 1)}
        return table | {name: values[:, i].astype(int if name in kinds else float) for i, name in enumerate(names)}

    def _changes_after(self, place: _Place, kind: str, arena: int) -> tuple[np.ndarray, np.ndarray]:
        if not self.keeps_events:
            raise EcotopeError("this world keeps no births and deaths. Make it with events=True.")
        log, living = self._storage.dead(kind, arena), self._storage.peek(kind, arena)
        seen, newest = place.changes.get(kind, (0, 0))
        dead = log[seen:]
        born = joined(taken(dead, np.flatnonzero(dead["id"] > newest)), living[living["id"].searchsorted(newest + 1) :])
        return taken(born, np.argsort(born["id"], kind="stable")), taken(dead, np.lexsort((dead["id"], dead["stamp"])))

    def _clear_changes(self, kind: str, arena: int) -> None:
        log, root = self._storage.dead(kind, arena), self._storage.root(arena)
        left = len(log) if self.generations else self._keep(kind, arena, log["seat"] >= 0)  # measures need founders
        self._cleared[arena].changes[kind] = self._followed[arena].changes[kind] = left, root._serial

    def _keep(self, kind: str, arena: int, which: np.ndarray) -> int:
        """Drop the other rows from a log of the dead, and give how many are left."""
        log = self._storage.dead(kind, arena)
        kept = taken(log, np.flatnonzero(which))
        log.view(np.uint8)[: kept.nbytes] = kept.view(np.uint8)
        self._storage.table(kind, arena)._logged = len(kept)
        return len(kept)

    def thin(self) -> None:
        """Forget the dead who are no one's ancestors, nor wanted as events, once enough of them have gathered."""
        if not self.generations:
            return
        storage, kinds = self._storage, list(self._storage.layout.kinds)

        def in_all(member: str) -> int:
            return sum(int(storage.column(kind_key(kind), member).sum()) for kind in kinds)

        if in_all("_logged") < 2 * self._left_by_thinning + in_all("_living") + 1000:
            return
        for arena in range(storage.count):
            logs = [storage.dead(kind, arena) for kind in kinds]
            ids, parents = (np.concatenate([log[name] for log in logs]) for name in ("id", "parent"))
            wanted = np.concatenate([storage.peek(kind, arena)["parent"] for kind in kinds])
            needed = np.zeros(len(ids), bool)
            for _ in range(self.generations):
                if not (found := np.isin(ids, wanted) & ~needed).any():
                    break
                needed, wanted = needed | found, parents[found]
            for kind, log, keep in zip(kinds, logs, np.split(needed, np.cumsum([*map(len, logs)])), strict=False):
                keep |= log["seat"] >= 0
                if self.keeps_events:
                    keep[self._cleared[arena].changes.get(kind, (0, 0))[0] :] = True
                dropped = len(log) - self._keep(kind, arena, keep)
                for place in (self._cleared[arena], self._followed[arena]) if self.keeps_events and dropped else ():
                    place.changes[kind] = place.changes[kind][0] - dropped, place.changes[kind][1]
        self._left_by_thinning = in_all("_logged")

    def ancestors(self, id: int, arena: int) -> list[dict[str, Any]]:
        """This entity, its parent, and so on."""
        storage, line = self._storage, list[dict[str, Any]]()
        tables = [(kind, of(kind, arena)) for kind in storage.layout.kinds for of in (storage.peek, storage.dead)]
        ids = [rows["id"].copy() for _, rows in tables]
        while id and len(line) < (self.generations or _MOST_ANCESTORS):
            hits = [(*table, at) for table, own in zip(tables, ids, strict=True) for at in np.flatnonzero(own == id)]
            if not hits:
                break
            kind, rows, at = hits[0]
            died = None if rows["alive"][at] else int(rows["stamp"][at])
            line.append({"kind": kind, "id": id, "born": int(rows["born"][at]), "died": died})
            id = int(rows["parent"][at])
        return line

    def founders(self, kind: str) -> np.ndarray:
        storage = self._storage
        seats = int(storage.column(kind_key(kind), "_seats").max())
        rows = np.zeros(storage.count * seats, storage.layout.kinds[kind].dtype)
        storage.exchange(Op.REPORT, kind, rows, seats)
        return rows.reshape(storage.count, seats)
