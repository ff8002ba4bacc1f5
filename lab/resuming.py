"""The `resume` command, which serves trainings, runs and sweeps alike."""

from typing import Any

from .commands.finish import finish_run
from .experiments.opening import reopen
from .experiments.saved_inputs import SavedInputs
from .progress import Progress, quiet
from .store.folder import RESULT, PathLike, absolute, read_manifest, read_result
from .store.records import RunRecord
from .sweeps.sweep import resume_sweep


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
        return resume_sweep(folder, threads, debug, workers, scheduler, progress)
    if (folder / RESULT).exists():
        RunRecord(folder).history  # noqa: B018 - it refuses one that is cut off
    else:
        experiment = reopen(folder, manifest)
        SavedInputs(folder, manifest).warn_of_edits()
        finish_run(folder, threads, debug, progress, experiment)
    return read_result(folder) or {}
