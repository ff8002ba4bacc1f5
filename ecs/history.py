"""What a world has been through: its series, its births and deaths, and its founders' last rows."""

import numpy as np

from .compiler.chores import Op
from .errors import EcotopeError
from .storage import Storage
from .tables import Table, joined, taken
from .views import memory


class History:
    """Reads the logs that compiled code keeps, and remembers how far they have been cleared."""

    def __init__(self, storage: Storage, series_names: list[str], keeps_series: bool, keeps_events: bool) -> None:
        self._storage, self._series_names = storage, series_names
        self._keeps_series, self._keeps_events = keeps_series, keeps_events
        self._cleared: dict[int, dict[str, tuple[int, int]]] = {}  # by arena and kind: log rows kept, and the last id

    def forget(self, arenas: np.ndarray | slice) -> None:
        for arena in list(self._cleared) if isinstance(arenas, slice) else arenas.tolist():
            self._cleared.pop(arena, None)

    def series(self, arena: int, clear: bool) -> Table:
        if not self._keeps_series:
            raise EcotopeError("this world keeps no series. Make it with series=True.")
        root, kinds = self._storage.root(arena), self._storage.layout.kinds
        names = [*kinds, *self._series_names]
        values = memory.float_array(root._series.address, root._recorded).reshape(-1, len(names) or 1)
        table = {"tick": np.arange(root._done + 1 - len(values), root._done + 1)}
        table |= {name: values[:, i].astype(int if name in kinds else float) for i, name in enumerate(names)}
        if clear:
            root._recorded = 0
        return table

    def changes(self, kind: str, arena: int, clear: bool) -> tuple[np.ndarray, np.ndarray]:
        if not self._keeps_events:
            raise EcotopeError("this world keeps no births and deaths. Make it with events=True.")
        log, living = self._storage.dead(kind, arena), self._storage.peek(kind, arena)
        seen, newest = self._cleared.get(arena, {}).get(kind, (0, 0))
        dead = log[seen:]
        born = joined(taken(dead, np.flatnonzero(dead["id"] > newest)), living[living["id"].searchsorted(newest + 1) :])
        result = (
            taken(born, np.argsort(born["id"], kind="stable")),
            taken(dead, np.lexsort((dead["id"], dead["stamp"]))),
        )
        if clear:
            founders = taken(log, np.flatnonzero(log["seat"] >= 0))  # measures still need them
            log[: len(founders)] = founders
            root = self._storage.root(arena)
            getattr(root, f"kind_{kind}")._logged = len(founders)
            self._cleared.setdefault(arena, {})[kind] = len(founders), root._serial
        return result

    def founders(self, kind: str) -> np.ndarray:
        storage = self._storage
        seats = int(storage.column(f"kind_{kind}", "_seats").max())
        rows = np.zeros(storage.count * seats, storage.layout.kinds[kind].dtype)
        storage.exchange(Op.REPORT, kind, rows, np.full(storage.count, seats))
        return rows.reshape(storage.count, seats)
