"""Lets threads share one arena's loop over a kind."""

import weakref
from typing import Any

import numpy as np

from ...views.parts import kind_key
from .arenas import Storage, word

_OWN_WORDS = [word(name) + i for name in ("_scratch", "_stack", "_order", "_workspace") for i in (0, 1)]
_OWN_WORDS.append(word("_retired"))


class Lanes:
    """A lane is a copy of the header with its own rows, stream and scratch. All else that it writes is a tally."""

    def __init__(self, storage: Storage, count: int) -> None:
        self._header, self._layout = storage.headers[0], storage.layout
        self._lanes = np.zeros((count, len(self._header)), np.int64)
        self.count, self.address = count, self._lanes.ctypes.data
        weakref.finalize(self, _release, self._lanes, storage.layout.root).atexit = False

    def split(self, kind: str) -> int:
        """Share out a kind's rows, and give their number."""
        lanes, rows = self._lanes, int(self._header[self._layout.word(kind_key(kind), "_count")])
        own = lanes[:, _OWN_WORDS]
        lanes[:] = self._header
        lanes[:, _OWN_WORDS] = own
        edges = np.arange(self.count + 1) * rows // self.count
        lanes[:, word("_first_row")], lanes[:, word("_last_row")] = edges[:-1], edges[1:]
        return rows

    def join(self, kind: str) -> None:
        lanes, header, layout, table = self._lanes, self._header, self._layout, kind_key(kind)
        header[word("_changed")] = lanes[:, word("_changed")].max()
        for tally in (layout.word(table, "_dead"), layout.word(table, "_living")):
            header[tally] += (lanes[:, tally] - header[tally]).sum()
        if hasattr(layout.parts[table].view, "_index_state"):
            state = layout.word(table, "_index_state")
            header[state] = lanes[:, state].min()


def _release(lanes: np.ndarray, root: Any) -> None:
    for lane in lanes:
        view = root(lane.ctypes.data, lane.ctypes.data)
        view._release_workspace()
        view._scratch.release()
        view._stack.release()
        view._order.release()
