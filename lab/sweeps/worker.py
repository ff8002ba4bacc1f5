"""What a worker does. A run folder arrives as bytes, is advanced for a slice of time, and goes back as bytes."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..store.folder import CHECKPOINT, RECORDING, RESULT, write

Files = dict[str, bytes]
Advance = Callable[[str, int, bool, float], str | None]
"""Works in a folder, given threads, `debug` and seconds. Gives the reason if the run fails."""


class Job(NamedTuple):
    files: Files
    home: str
    """Where the folder really is, for messages."""
    scratch: Path | None
    threads: int
    debug: bool
    seconds: float


def work(job: Job, advance: Advance) -> tuple[Files, str | None]:
    """The files that one slice of work has changed, and the reason if the run failed."""
    if job.scratch:
        job.scratch.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=job.scratch) as scratch:
        folder = Path(scratch)
        for name, contents in job.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents)
        error = advance(scratch, job.threads, job.debug, job.seconds)
        files = pack(folder, recording=True)
        changed = {name: contents for name, contents in files.items() if job.files.get(name) != contents}
        return changed, error and error.replace(scratch, job.home)


def advance_here(folder: str, threads: int, debug: bool, seconds: float) -> str | None:
    from ..commands.finish import finish_run
    from ..loading.failures import attempt
    from ..progress import quiet

    deadline = time.monotonic() + seconds
    return attempt(finish_run, Path(folder), threads, debug, quiet, None, lambda: time.monotonic() >= deadline)


def advance_in_subprocess(folder: str, threads: int, debug: bool, seconds: float) -> str | None:
    """In a process of its own. A Dask worker's other threads draw from the global `random`, as neat-python does."""
    line = [sys.executable, "-P", "-m", __name__, json.dumps([folder, threads, debug, seconds])]
    with subprocess.Popen(line, stdin=subprocess.PIPE) as process:
        if status := process.wait():
            raise ChildProcessError(f"exit status {status}")
    return json.loads(Path(folder, ".outcome").read_bytes())


def become_worker(lifeline: Any = None) -> None:
    """Make this process a worker: it leaves Ctrl-C and stdout to its parent, and ends when that lets go or dies."""

    if lifeline is None:  # on Windows, a DLL cannot load while a thread waits on standard input itself
        pipe = os.dup(0)
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)

    def follow() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv() if lifeline else os.read(pipe, 1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    threading.Thread(target=follow, daemon=True).start()


def pack(folder: Path, recording: bool = False) -> Files:
    names = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.is_file()}
    left_out = (".",) if recording else (".", f"{RECORDING}/")
    return {name: file.read_bytes() for name, file in names.items() if not name.startswith(left_out)}


def unpack(files: Files, folder: Path) -> None:
    """The checkpoint goes after the history that it counts on, and the result last."""
    if any(name.startswith(f"{RECORDING}/") for name in files):
        shutil.rmtree(folder / RECORDING, ignore_errors=True)
    for name in sorted(files, key=lambda name: (name == RESULT, name == CHECKPOINT)):
        write(folder / name, files[name])


if __name__ == "__main__":
    become_worker()
    arguments = json.loads(sys.argv[1])
    Path(arguments[0], ".outcome").write_text(json.dumps(advance_here(*arguments)))
