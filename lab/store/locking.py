"""Keeping other processes out of a folder, in a way that a kill undoes."""

import _thread
import contextlib
import errno
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError
from .folder import writing

LOCK, LEASE = ".lock", ".lease"
LEASE_SECONDS = 20.0
"""For which a lease must go unrenewed before its holder, on another machine, counts as dead."""

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_log = logging.getLogger("ecotope")


@contextlib.contextmanager
def held(folder: Path) -> Iterator[None]:
    """By the system's lock, or by a lease where the file system has none, as some Lustre and NFS mounts."""
    import filelock

    lock: filelock.BaseFileLock = filelock.FileLock(folder / LOCK, blocking=False, fallback_to_soft=False)
    with writing(folder):
        try:
            try:
                lock.acquire()
            except OSError as error:
                if error.errno not in _NO_FLOCK:
                    raise
                lock = _lease(folder)
        except filelock.Timeout:
            raise EcotopeError(f"another process is working in {folder}. Wait for it to end, or stop it.") from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # Windows deletes no open file; there, releasing does
            (folder / LOCK).unlink()
        lock.release()


def _lease(folder: Path) -> Any:
    """Waits until the present holder either renews it, and so is alive, or has let it run out."""
    import filelock

    def lost(_: object) -> None:
        _log.warning("Another process has taken over %s.", folder)
        _thread.interrupt_main()

    def renewed() -> int | None:
        with contextlib.suppress(FileNotFoundError):
            return (folder / LEASE).stat().st_mtime_ns
        return None

    beat = LEASE_SECONDS / 20
    lease = filelock.SoftFileLease(
        folder / LEASE, lease_duration=LEASE_SECONDS, heartbeat_interval=beat, on_compromise=lost
    )
    first, deadline = renewed(), time.monotonic() + 2 * LEASE_SECONDS
    while True:
        try:
            lease.acquire(timeout=beat)
        except filelock.Timeout:
            if renewed() not in (first, None) or time.monotonic() > deadline:
                raise
        else:
            return lease
