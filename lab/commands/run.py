"""One arena, with a recording, a window, a video or a picture if they are asked for."""

import functools
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...ecs import EcotopeError, World
from ...ecs.runtime.interventions import Timetable, merged
from ...ecs.world import MOST_TICKS
from ..experiments.experiment import Experiment, brain_argument
from ..experiments.opening import ScenarioSource, as_in_folder, changes_for, open_experiment, run_folder
from ..live.reloading import reloading
from ..progress import Progress, quiet
from ..store.claiming import check_free, created, warn_of_left_out
from ..store.folder import PathLike, absolute, read_manifest, read_result, write_result
from ..store.privacy import shortened
from ..store.snapshots import START
from .branching import (
    BY_HAND,
    Start,
    course_arguments,
    course_options,
    open_start,
    recorded_brains,
    start_files,
    timetable_of,
)
from .by_hand import save_played, verdict
from .play import Play, chosen

_log = logging.getLogger("ecotope")


class Opened(NamedTuple):
    """A run that is ready to be played."""

    experiment: Experiment
    play: Play
    start: Start | None
    repeated: Path | None
    """The folder whose run it repeats."""


def run(
    scenario: ScenarioSource,
    *,
    brains: Mapping[str, Any] | None = None,
    ticks: int | None = None,
    scale: float | None = None,
    out: PathLike | None = None,
    start: PathLike | None = None,
    at: Timetable | None = None,
    repeat: PathLike | None = None,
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

    `start` is a run, "RUN@TICK" or a snapshot to go on from, with new luck if there is a `seed`. `at` holds
    interventions by tick. `repeat` is a run to play again with this scenario's code; one that was saved by hand is
    repeated by naming it as the scenario. `snapshots` is the ticks between two, or 0 for none; by default they are
    taken by the clock.
    """
    if out is not None:
        check_free(absolute(out))
    elif snapshots:
        raise EcotopeError("snapshots go into a run folder. Add --out.")
    outputs = _Outputs(render, video, screenshot) if render or (video, screenshot) != (None, None) else None
    reopen = functools.partial(
        opened, scenario, brains=brains, ticks=ticks, scale=scale, start=start, at=at, repeat=repeat,
        snapshots=snapshots, seed=seed, set=set, settings=settings, threads=threads, debug=debug,
    )  # fmt: skip
    experiment, play, begin, repeated = reopen()
    play.progress, play.outputs = progress, outputs
    if render and (out, video) == (None, None):  # what is recorded keeps to one version of the code
        play.around_window = functools.partial(reloading, experiment, reopen)
    is_unchanged = not (brains or at or set or settings or render) and (ticks, scale, seed) == (None, None, None)
    digest = _digest_of(repeated) if repeated and is_unchanged else None
    if out is None:
        result = play.through(play.world(play.seed))
    else:
        folder = absolute(out)
        world = play.world(play.seed, folder)  # what no world can be made of is refused before there is a folder
        recorded, genomes = recorded_brains(play.scenario, play.brains)
        typed = course_options(play.scenario, MOST_TICKS, at, None, False) | {"ticks": play.options["ticks"]}
        arguments = course_arguments(typed if repeated else play.options)  # a repeated folder brings the rest
        for role, brain in (brains or {}).items():
            arguments += ["--brain", f"{role}={brain_argument(brain)}"]
        options = {**play.options, "brains": recorded} | ({BY_HAND: digest} if digest else {})
        manifest, files = experiment.record("run", play.seed, options, arguments)
        if begin and seed is None and manifest["repeat"]:
            del manifest["repeat"][-2:]  # a seed would change its luck
        if repeat is not None:
            manifest["repeat"] = None
        warn_of_left_out(manifest)
        with created(folder, manifest, files | genomes | start_files(begin)), experiment.working_in(folder):
            result = play.through(world, folder)
    return result | verdict(read_manifest(repeated), digest, result) if repeated and digest else result


def opened(
    scenario: ScenarioSource,
    *,
    brains: Mapping[str, Any] | None = None,
    ticks: int | None = None,
    scale: float | None = None,
    start: PathLike | None = None,
    at: Timetable | None = None,
    repeat: PathLike | None = None,
    snapshots: int | None = None,
    seed: int | None = None,
    set: Mapping[str, Any] | None = None,
    settings: PathLike | None = None,
    threads: int | None = None,
    debug: bool = False,
) -> Opened:
    """What `run` makes of its arguments. A scenario's file is read afresh."""
    if repeat is not None and start is not None:
        raise EcotopeError("a run that is repeated begins where it began. Leave out `start`.")
    experiment, usual_seed, new_luck = None, 0, seed is not None
    folder = None if start is not None else run_folder(scenario) if repeat is None else absolute(repeat)
    manifest = read_manifest(folder) if folder else {}
    if repeat is not None and manifest["command"] != "run":
        raise EcotopeError(f"only what `run` made can be repeated, and `{manifest['command']}` made {repeat}.")
    repeated = folder if repeat is not None or BY_HAND in manifest.get("options", ()) else None
    if repeated:
        experiment, course, usual_seed = open_experiment(scenario), manifest["options"], manifest["seed"]
        experiment = experiment if repeat is None else as_in_folder(experiment, repeated, manifest)
        ticks = course["ticks"] if ticks is None else ticks
        if "from" in course:
            start, new_luck = repeated / START, new_luck or course["from"]["new_luck"]
    elif manifest.get("command") == "run" and folder:
        _log.warning(
            "This starts again from tick 0. To go on from where %s ended, add --from %s.", *[shortened(folder)] * 2
        )
    if start is None:
        begin, experiment = None, experiment or open_experiment(scenario, set, settings)
        experiment = experiment.changed(changes_for(experiment.scenario, set, settings)) if repeated else experiment
        experiment = experiment if scale is None else experiment.scaled(scale)
    elif brains or scale is not None:
        raise EcotopeError("a world that goes on keeps its brains and its size. Leave out --brain and --scale.")
    else:
        experiment = experiment or open_experiment(scenario)
        begin, changes = open_start(start, experiment, threads, debug), changes_for(experiment.scenario, set, settings)
        usual_seed = usual_seed if repeated else begin.seed
        experiment = (experiment if repeated else begin.applied_to(experiment, changes)).changed(changes)
    if manifest.get("command") == "run":  # it is played with the interventions that it had
        length = experiment.scenario.ticks if ticks is None else ticks
        last = (begin.tick if begin else 0) + length if isinstance(length, int) else -1
        at = merged({t: one for t, one in timetable_of(manifest["options"]).items() if t <= last}, at or {})
    options = course_options(experiment.scenario, ticks, at, begin, new_luck, snapshots) | {"events": True}
    chosen_brains, snapshot = ({}, begin.snapshot) if begin else (chosen(experiment.with_all_inputs(), brains), None)
    luck = usual_seed if seed is None else seed
    play = Play(experiment.scenario, luck, options, chosen_brains, snapshot, threads, debug)
    play.save_run = functools.partial(save_played, experiment, chosen_brains, begin)
    return Opened(experiment, play, begin, repeated)


def continue_run(
    folder: Path, manifest: dict[str, Any], experiment: Experiment, threads: int | None, debug: bool, progress: Progress
) -> None:
    """Finish the arena of a folder that is held."""
    play = Play.of_folder(folder, manifest, experiment, threads, debug)
    play.progress = progress
    result = play.through(play.resumed(folder), folder)
    if digest := manifest["options"].get(BY_HAND):
        write_result(folder, {key: result[key] for key in result if key != "run"} | verdict(manifest, digest, result))


def _digest_of(folder: Path) -> str | None:
    return read_manifest(folder)["options"].get(BY_HAND) or (read_result(folder) or {}).get("digest")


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
