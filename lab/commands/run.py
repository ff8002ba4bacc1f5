"""One arena, with a recording, a window, a video or a picture if they are asked for."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError, World
from ...ecs.runtime.interventions import checked_timetable, merged
from ..experiments.experiment import Experiment, brain_argument
from ..experiments.opening import ScenarioSource, changes_for, open_experiment, run_folder
from ..progress import Progress, quiet
from ..store.claiming import check_free, created, warn_of_left_out
from ..store.folder import PathLike, absolute, read_manifest
from ..store.privacy import shortened
from .branching import course_arguments, course_options, open_start, start_files
from .play import Play, chosen

_log = logging.getLogger("ecotope")


def run(
    scenario: ScenarioSource,
    *,
    brains: Mapping[str, Any] | None = None,
    ticks: int | None = None,
    scale: float | None = None,
    out: PathLike | None = None,
    start: PathLike | None = None,
    at: Mapping[int, Mapping[str, Any]] | None = None,
    snapshots: int | None = None,
    seed: int | None = None,
    set: Mapping[str, Any] | None = None,
    settings: PathLike | None = None,
    render: bool = False,
    video: PathLike | None = None,
    screenshot: PathLike | None = None,
    threads: int | None = None,
    debug: bool = False,
    progress: Progress = quiet,
) -> dict[str, Any]:
    """Play one arena. With `out`, its series, births, deaths and snapshots go to that folder; otherwise none is kept.

    `start` is a run, "RUN@TICK" or a snapshot to go on from, with new luck if there is a `seed`. `at` holds changes of
    settings by tick. `snapshots` is the ticks between two, or 0 for none; by default they are taken by the clock.
    """
    if out is not None:
        check_free(absolute(out))
    elif snapshots:
        raise EcotopeError("snapshots go into a run folder. Add --out.")
    outputs = _Outputs(render, video, screenshot) if render or (video, screenshot) != (None, None) else None
    if start is None:
        begin, experiment = None, open_experiment(scenario, set, settings)
        experiment = experiment if scale is None else experiment.scaled(scale)
        at = merged(
            _changes_of_run(scenario, experiment.scenario.ticks if ticks is None else ticks),
            checked_timetable(at or {}),
        )
    elif brains or scale is not None:
        raise EcotopeError("a world that goes on keeps its brains and its size. Leave out --brain and --scale.")
    else:
        experiment = open_experiment(scenario)
        begin, changes = open_start(start, experiment, threads, debug), changes_for(experiment.scenario, set, settings)
        experiment = begin.applied_to(experiment, changes).changed(changes)
    options = course_options(experiment.scenario, ticks, at, begin, seed is not None, snapshots) | {"events": True}
    luck = (begin.seed if begin else 0) if seed is None else seed
    snapshot = begin.snapshot if begin else None
    play = Play(
        experiment.scenario, luck, options, chosen(experiment, brains), snapshot, threads, debug, progress, outputs
    )
    if out is None:
        return play.through(play.world(luck))
    folder = absolute(out)
    world = play.world(luck, folder)  # what no world can be made of is refused before there is a folder
    arguments = course_arguments(options)
    for role, brain in (brains or {}).items():
        arguments += ["--brain", f"{role}={brain_argument(brain)}"]
    recorded, genomes = _recorded(play)
    manifest, files = experiment.record("run", luck, options | {"brains": recorded}, arguments)
    if begin and seed is None and manifest["repeat"]:
        del manifest["repeat"][-2:]  # a seed would change its luck
    warn_of_left_out(manifest)
    with created(folder, manifest, files | genomes | start_files(begin)), experiment.working_in(folder):
        return play.through(world, folder)


def continue_run(
    folder: Path, manifest: dict[str, Any], experiment: Experiment, threads: int | None, debug: bool, progress: Progress
) -> None:
    """Finish the arena of a folder that is held."""
    play = Play.of_folder(folder, manifest, experiment, threads, debug)
    play.progress = progress
    play.through(play.resumed(folder), folder)


def _changes_of_run(scenario: ScenarioSource, ticks: Any) -> dict[int, Any]:
    """A recorded run that is named as the scenario is played from its beginning, with the changes that it had."""
    if not ((folder := run_folder(scenario)) and (manifest := read_manifest(folder))["command"] == "run"):
        return {}
    _log.warning(
        "This starts again from tick 0. To go on from where %s ended, add --from %s.", *[shortened(folder)] * 2
    )
    changes = {int(tick): changes for tick, changes in manifest["options"].get("at", {}).items()}
    return {tick: changes[tick] for tick in changes if isinstance(ticks, int) and tick <= ticks}


class _Outputs:
    """What is to be drawn. It is checked here, before anything runs."""

    def __init__(self, window: bool, video: PathLike | None, screenshot: PathLike | None) -> None:
        from ...systems import render

        self.window = window
        self.video = None if video is None else render.Video(video)
        self.screenshot = None if screenshot is None else render.check_output(screenshot, render.PICTURE_SUFFIXES)
        if window:
            render.check_display()

    def finish(self, world: World) -> dict[str, Any]:
        written: dict[str, Any] = {}
        if self.video:
            written |= {"video_failure": self.video.failure} if self.video.failure else {"video": str(self.video.file)}
        if self.screenshot:
            from ...systems.render import picture

            picture(world, self.screenshot)
            written["screenshot"] = str(self.screenshot)
        return written


def _recorded(play: Play) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Brains load numba's compiler, so a scenario without any does not import them."""
    if not play.brains:
        return {}, {}
    from ..experiments.brains import record_brains

    return record_brains(play.scenario, play.brains)
