"""Taking a training's or a run's folder to its planned end, for `resume` and for sweeps."""

from collections.abc import Callable
from pathlib import Path

from ..experiments.experiment import Experiment
from ..experiments.opening import reopen
from ..progress import Progress, quiet
from ..store.claiming import locked
from ..store.folder import RESULT, read_manifest
from .run import continue_run
from .train import continue_training


def finish_run(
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
            continue_training(folder, manifest, experiment, threads, debug, progress, pause)
        else:
            continue_run(folder, manifest, experiment, threads, debug, progress)
