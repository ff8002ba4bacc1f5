"""One arena, with a recording, a window, a video or a picture if they are asked for."""

import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...ecs import Scenario, World
from ...ecs.errors import check_whole
from ...ecs.world import MOST_TICKS
from ..experiments.experiment import Experiment, brain_argument
from ..experiments.opening import ScenarioSource, open_experiment
from ..progress import Progress, Update, quiet
from ..store.claiming import check_free, created, warn_of_left_out
from ..store.folder import RECORDING, PathLike, absolute, as_data, read_result, write_result
from ..store.records import RunRecord


def run(
    scenario: ScenarioSource,
    *,
    brains: Mapping[str, Any] | None = None,
    ticks: int | None = None,
    scale: float | None = None,
    out: PathLike | None = None,
    seed: int = 0,
    set: Mapping[str, Any] | None = None,
    settings: PathLike | None = None,
    render: bool = False,
    video: PathLike | None = None,
    screenshot: PathLike | None = None,
    threads: int | None = None,
    debug: bool = False,
    progress: Progress = quiet,
) -> dict[str, Any]:
    """Play one arena. With `out`, its series, births and deaths are recorded in that folder; otherwise none is kept."""
    if out is not None:
        check_free(absolute(out))
    outputs = _Outputs(render, video, screenshot) if render or (video, screenshot) != (None, None) else None
    experiment = open_experiment(scenario, set, settings)
    if scale is not None:
        experiment = experiment.scaled(scale)
    ticks = check_whole("the number of ticks", experiment.scenario.ticks if ticks is None else ticks, 0, MOST_TICKS)
    play = _Play(experiment.scenario, seed, ticks, _chosen(experiment, brains), threads, debug, progress, outputs)
    if out is None:
        return play.through(play.world(seed))
    folder = absolute(out)
    world = play.world(seed, folder, events=True)  # what no world can be made of is refused before there is a folder
    arguments = ["--ticks", str(ticks)]
    for role, brain in (brains or {}).items():
        arguments += ["--brain", f"{role}={brain_argument(brain)}"]
    recorded, genomes = _recorded(play)
    options = {"ticks": ticks, "events": True, "brains": recorded}
    manifest, files = experiment.record("run", seed, options, arguments)
    warn_of_left_out(manifest)
    with created(folder, manifest, files | genomes), experiment.working_in(folder):
        return play.through(world, folder)


def replay_run(
    folder: Path, manifest: dict[str, Any], experiment: Experiment, threads: int | None, debug: bool, progress: Progress
) -> None:
    """Replay, from its seed, the arena of a folder that is held."""
    seed, options = manifest["seed"], manifest["options"]
    play = _Play(experiment.scenario, seed, options["ticks"], _chosen(experiment, None), threads, debug, progress)
    shutil.rmtree(folder / RECORDING, ignore_errors=True)
    play.through(play.world(seed, folder, options["events"]), folder)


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


@dataclass
class _Play:
    scenario: Scenario
    seed: int
    ticks: int
    brains: dict[str, list[Any]]
    threads: int | None
    debug: bool
    progress: Progress
    outputs: _Outputs | None = None

    def world(self, seed: int, folder: Path | None = None, events: bool = False) -> World:
        """It writes nothing until it is stepped. Only the run's own seed is filmed."""
        options: dict[str, Any] = {"series": False, "brains": self.brains, "threads": self.threads, "debug": self.debug}
        observers: list[Any] = []
        if folder:
            from ...systems.recording import Record

            where = {"record_to": folder / RECORDING, "record_only": True}
            if record := next((step for step in self.scenario.systems if isinstance(step, Record)), None):
                options |= where
            else:  # adding it to the schedule would make every run of a sweep plan that afresh
                observers += (record := Record(events=events)).steps(self.scenario, where)
            options |= {"series": True, "events": record.events}
        if self.outputs and self.outputs.video and seed == self.seed:
            observers.append(self.outputs.video)
        return World(self.scenario, seed, observers=observers, **options)

    def through(self, world: World, folder: Path | None = None) -> dict[str, Any]:
        self.progress(Update(folder, "tick", 0, self.ticks))
        started, first = time.perf_counter(), world
        try:
            founders = world.step(0).counts()
            if self.outputs and self.outputs.window:
                from ...systems.render import watch

                world = watch(lambda s: first if s == self.seed else self.world(s).step(0), self.seed, self.ticks)
            else:
                self._step(world, folder)
        finally:
            world.close()
        result = _result(world, founders, time.perf_counter() - started)
        if folder:
            if world is first and (world.finished or world.tick == self.ticks):  # else the window was closed early
                last = RunRecord(folder).last_of_series() if self.scenario.series else {}
                write_result(folder, result | {"series": {name: last[name] for name in self.scenario.series}})
            result = read_result(folder) or {"run": str(folder), **result}
        return result | (self.outputs.finish(world) if self.outputs else {})

    def _step(self, world: World, folder: Path | None) -> None:
        stretch = 16
        while world.tick < self.ticks and not world.finished:
            started = time.perf_counter()
            world.step(min(stretch, self.ticks - world.tick))
            stretch *= 4 if time.perf_counter() - started < 0.05 else 1
            self.progress(Update(folder, "tick", world.tick, self.ticks))


def _result(world: World, founders: dict[str, int], seconds: float) -> dict[str, Any]:
    counts = world.counts()
    measures = {
        (kind, name): values.mean()
        for kind in counts
        if founders[kind] and world.scenario.measures_of(kind)
        for name, values in world.measures(kind).items()
        if values.ndim == 2 and values.size
    }
    names = [name for _, name in measures]
    result = {
        "command": "run",
        "seed": world.seed,
        "ticks": world.tick,
        "digest": world.digest(),
        "agent_steps": world.agent_steps,
        "seconds": seconds,
        "counts": counts,
        "died_out": [kind for kind in counts if founders[kind] and not counts[kind]],
        "stopped": world.finished,
        "means": {f"{kind}.{n}" if names.count(n) > 1 else n: mean for (kind, n), mean in measures.items()},
    }
    return as_data(result)


# Brains load numba's compiler, so a scenario without any does not import them.


def _chosen(experiment: Experiment, brains: Mapping[str, Any] | None) -> dict[str, list[Any]]:
    if not (brains or experiment.brains):
        return {}
    from ..experiments.brains import chosen_brains

    return chosen_brains(experiment, brains)


def _recorded(play: _Play) -> tuple[dict[str, Any], dict[str, bytes]]:
    if not play.brains:
        return {}, {}
    from ..experiments.brains import record_brains

    return record_brains(play.scenario, play.brains)
