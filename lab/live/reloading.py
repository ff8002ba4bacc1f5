"""Noticing that a scenario's files have been saved."""

import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from ..loading.user_code import users_code

_SECONDS_APART = 0.15


class Watcher:
    """Calls `reload` on a thread of its own, so that the old world runs on while the new one compiles.

    `reload` gives the files that it has read. A user's modules are watched too, even one that failed to import.
    """

    def __init__(self, files: Iterable[Path], reload: Callable[[], Iterable[Path]]) -> None:
        self._reload, self._closed = reload, threading.Event()
        self._loaded = _stamps([*files, *map(Path, users_code)])
        threading.Thread(target=self._watch, name="ecotope watcher", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        earlier = self._loaded
        while not self._closed.wait(_SECONDS_APART):
            now = _stamps(self._loaded)
            if now == earlier != self._loaded:  # an editor may save in several steps
                began = time.time_ns()
                read = _stamps([*self._reload(), *map(Path, users_code.copy())])
                # A file that is new to the scenario may have been saved again since it was read.
                self._loaded = {file: one if one and one[0] < began else None for file, one in read.items()} | now
            earlier = now


def _stamps(files: Iterable[Path]) -> dict[Path, tuple[int, int] | None]:
    return {file: _stamp(file) for file in files}


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
