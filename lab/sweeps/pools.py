"""Finishing run folders in other processes, local or on a Dask cluster. They need share no disk with us."""

import contextlib
import inspect
import logging
import multiprocessing
import shutil
import signal
import sys
import time
import traceback
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError
from ...ecs.cores import usable_cores
from ...ecs.errors import check_whole
from ..store.folder import RESULT, SCRATCH
from .worker import Files, Job, advance_here, advance_in_subprocess, become_worker, pack, unpack, work

TIME_SLICE = 30.0
"""Seconds of training between two journeys: the most that a dead worker, or a kill, can lose of one run."""
_ATTEMPTS = 2
_PATIENCE = 24 * 3600.0  # seconds for which a cluster may have no worker: a batch queue can take hours
_ANSWER = 10.0  # seconds in which a scheduler answers
_BACKLOG = 16  # runs that wait on a cluster, at least, since an adaptive one grows only for those

_log = logging.getLogger("ecotope")

Outcome = tuple[Path, str | None]
"""A folder, and why its run failed, if it did."""


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise EcotopeError("give --workers or --scheduler, not both.")
    if workers is not None:
        check_whole("the number of workers", workers, 1, 1024)
    places = ((f.f_globals.get("__name__"), f.f_code.co_name) for f, _ in traceback.walk_stack(inspect.currentframe()))
    if ("__mp_main__", "<module>") in places and workers:
        raise SystemExit(1)  # a worker is importing a script that has no guard; its parent says so


@contextlib.contextmanager
def open_pool(
    folder: Path, workers: int | None, scheduler: str | None, threads: int | None, debug: bool
) -> Iterator["Pool | None"]:
    """None if the work is to stay in this process."""
    if workers is None and scheduler is None:
        yield None
        return
    made = _Processes(folder, workers, threads, debug) if workers else _Cluster(scheduler or "", threads, debug)
    with contextlib.closing(made):
        yield made


class Pool:
    def __init__(self, scratch: Path | None, threads: int, debug: bool) -> None:
        self._scratch, self._threads, self._debug = scratch, threads, debug

    def finish(self, folders: Iterator[Path]) -> Iterator[Outcome]:
        """Each folder's outcome as it comes. One whose worker dies is tried again."""
        running: dict[Future[Any], Path] = {}
        again: deque[Path] = deque()
        deaths: Counter[Path] = Counter()
        while True:
            places = self._places()
            while len(running) < places and (folder := again.popleft() if again else next(folders, None)):
                job = Job(pack(folder), str(folder), self._scratch, self._threads, self._debug, TIME_SLICE)
                running[self._submit(job)] = folder
            if not running:
                return
            for future in wait(running, 0.5, FIRST_COMPLETED).done:
                folder = running.pop(future)
                try:
                    files, error = self._collect(future)
                except EcotopeError:
                    raise
                except Exception as death:
                    deaths[folder] += 1
                    files, error = {}, f"its worker died, twice ({death!r})" if deaths[folder] >= _ATTEMPTS else None
                unpack(files, folder)
                if error or RESULT in files:
                    yield folder, error
                else:
                    again.append(folder)

    def close(self) -> None:
        raise NotImplementedError

    def _places(self) -> int:
        raise NotImplementedError

    def _submit(self, job: Job) -> Future[Any]:
        raise NotImplementedError

    def _collect(self, future: Future[Any]) -> tuple[Files, str | None]:
        return future.result()


class _Processes(Pool):
    """An executor for each worker, since a death fails every job of its executor."""

    def __init__(self, folder: Path, workers: int, threads: int | None, debug: bool) -> None:
        super().__init__(folder / SCRATCH, threads or max(usable_cores() // workers, 1), debug)
        self._workers, self._context = workers, multiprocessing.get_context("spawn")
        self._idle: list[Executor] = []
        self._busy: dict[Future[Any], Executor] = {}
        self._greetings: list[Future[Any]] = []
        self._lifeline, self._held_end = self._context.Pipe(duplex=False)

    def close(self) -> None:
        self._held_end.close()
        for executor in (*self._idle, *self._busy.values()):
            executor.shutdown(cancel_futures=True)
        self._lifeline.close()
        if self._scratch and (self._idle or self._busy):
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _places(self) -> int:
        return self._workers

    def _submit(self, job: Job) -> Future[Any]:
        if new := not self._idle:
            self._idle.append(ProcessPoolExecutor(1, self._context, become_worker, (self._lifeline,)))
        executor = self._idle.pop()
        try:
            with _ctrl_c_blocked():
                self._greetings += [executor.submit(int)] if new else []
                future = executor.submit(work, job, advance_here)
        except BrokenProcessPool:  # it died while it was idle
            return self._submit(job)
        self._busy[future] = executor
        return future

    def _collect(self, future: Future[Any]) -> tuple[Files, str | None]:
        self._idle.append(self._busy.pop(future))
        if future.exception() and all(greeting.exception() for greeting in self._greetings):
            raise EcotopeError(
                "no worker could start. Each imports your script, so that must be a file, and must call "
                '`lab.sweep` under `if __name__ == "__main__":`.'
            )
        return future.result()


class _Cluster(Pool):
    def __init__(self, address: str, threads: int | None, debug: bool) -> None:
        super().__init__(None, threads or 1, debug)
        try:
            from distributed import Client
        except ImportError:
            raise EcotopeError('--scheduler needs Dask. Install it: pip install "ecotope[cluster]".') from None
        if not address.strip():
            raise EcotopeError("--scheduler needs an address, such as tcp://HOST:8786.")
        self._address = address
        try:
            self._client = Client(address, timeout=5, set_as_default=False)
        except (OSError, ValueError) as error:
            raise EcotopeError(f"no Dask scheduler answers at {address} ({error}). Check the address.") from None
        self._executor = self._client.get_executor(pure=False)
        self._last_staffed, self._said_so = time.monotonic(), False

    def close(self) -> None:
        self._client.close(timeout=2)

    def _places(self) -> int:
        try:
            threads = sum(self._client.nthreads(callback_timeout=_ANSWER).values())
        except Exception:
            raise EcotopeError(
                f"the Dask scheduler at {self._address} has stopped answering. What has finished is kept: "
                "carry on with `ecotope resume`."
            ) from None
        if threads:
            self._last_staffed, self._said_so = time.monotonic(), False
        waited = time.monotonic() - self._last_staffed
        lack = f"Dask scheduler at {self._address} has no workers. Start some with `dask worker {self._address}`"
        if waited > _PATIENCE:
            raise EcotopeError(f"the {lack}, and carry on with `ecotope resume`.")
        if waited > _ANSWER and not self._said_so:
            _log.warning("Waiting: the %s, unless they are on their way.", lack)
            self._said_so = True
        return threads + max(threads, _BACKLOG)

    def _submit(self, job: Job) -> Future[Any]:
        return self._executor.submit(work, job, advance_in_subprocess)


@contextlib.contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """A process started meanwhile inherits that, so Ctrl-C draws no traceback from it while it loads."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
