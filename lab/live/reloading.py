"""Turning a live view to a scenario's new version when its files are saved."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..experiments.experiment import Experiment
from ..loading.failures import attempt
from ..loading.user_code import users_code

if TYPE_CHECKING:
    from ...systems.render import Session

_SECONDS_APART = 0.15


@contextlib.contextmanager
def reloading(experiment: Experiment, reopen: Callable[[], Any], session: "Session") -> Iterator[None]:
    """`reopen` reads the files afresh, and gives the `experiment` and the `play` that they make."""

    def say(caption: str, complaint: str | None = None) -> None:
        session.caption, session.has_user = caption, True
        session.complain(complaint)

    def turn_to(play: Any) -> None:
        if not session.replace(play.source, None, time.strftime("reloaded at %H:%M:%S"), play.save_run):
            say("not reloaded", session.complaint)

    def reload() -> Iterable[Path]:
        files: list[Path] = []

        def load() -> None:
            files.extend(_files_of((new := reopen()).experiment))
            with contextlib.closing(new.play.source(new.play.seed)) as trial:
                trial.step(1)  # it compiles here, and not between the old world's ticks
            session.soon(lambda: turn_to(new.play))

        session.soon(lambda: say("reloading…"))
        if reason := attempt(load):
            session.soon(lambda: say("not reloaded", reason))
        return files

    files = _files_of(experiment)
    with contextlib.closing(Watcher(files, reload)) if files else contextlib.nullcontext():
        yield


def _files_of(experiment: Experiment) -> list[Path]:
    return list(experiment.loaded.files) if experiment.loaded else []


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
