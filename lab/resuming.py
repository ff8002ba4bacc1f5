"""Going on with a folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import running, training
from .claiming import locked
from .experiment import Experiment, reopen
from .folder import RESULT, PathLike, absolute, read_manifest, read_result
from .holdings import Holdings
from .records import RunRecord
from .updates import Progress, quiet


def resume(
    run: PathLike,
    *,
    threads: int | None = None,
    debug: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = quiet,
) -> dict[str, Any]:
    """Carry a training, a run or a sweep on to its planned end, and give what its first command would have.

    `workers` and `scheduler` are for sweeps.
    """
    folder = absolute(run)
    manifest = read_manifest(folder)
    if manifest["command"] == "sweep":
        from .sweeping import resume_sweep

        return resume_sweep(folder, threads, debug, workers, scheduler, progress)
    if (folder / RESULT).exists():
        RunRecord(folder).history  # noqa: B018 - it refuses one that is cut off
    else:
        experiment = reopen(folder, manifest)
        Holdings(folder, manifest).warn_of_edits()
        carry_on(folder, threads, debug, progress, experiment)
    return read_result(folder) or {}


def carry_on(
    folder: Path,
    threads: int | None,
    debug: bool,
    progress: Progress = quiet,
    experiment: Experiment | None = None,
    pause: Callable[[], bool] = bool,
) -> None:
    """Finish a training or a run. Its experiment is the folder's own, unless the caller has it at hand."""
    if (folder / RESULT).exists():
        return
    manifest = read_manifest(folder)
    experiment = experiment or reopen(folder, manifest)
    with locked(folder), experiment.working_in(folder):
        if manifest["command"] == "train":
            training.carry_on(folder, manifest, experiment, threads, debug, progress, pause)
        else:
            running.carry_on(folder, manifest, experiment, threads, debug, progress)
