"""Training into a run folder."""

import contextlib
import dataclasses
import functools
import math
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ...brains import Genome
from ...ecs import EcotopeError, World
from ...evolution import Scores, Trainer
from ...systems.brain import neat_config_key
from ...systems.brain.choice import families_of
from ..experiments.brains import Start, starting_genomes
from ..experiments.experiment import Experiment, brain_argument
from ..experiments.opening import ScenarioSource, open_experiment
from ..progress import Progress, Update, quiet
from ..store.checkpoint import Checkpoints, as_json
from ..store.claiming import check_free, created, new_folder, warn_of_left_out
from ..store.folder import (
    CHAMPIONS,
    FORMAT,
    POPULATIONS,
    PathLike,
    absolute,
    read_json,
    read_manifest,
    read_result,
    write_result,
)
from .champion_paths import save_paths
from .evaluate import as_result
from .serve import training_page

_START = "inputs/start.json"
_COUNTS_SHOWN = ("filled_cells", "on_the_front")


def train(
    scenario: ScenarioSource,
    *,
    out: PathLike | None = None,
    seed: int = 0,
    set: Mapping[str, Any] | None = None,
    settings: PathLike | None = None,
    generations: int | None = None,
    population: int | None = None,
    neat_config: Mapping[str, PathLike] | None = None,
    start: Start | None = None,
    render: bool = False,
    serve: bool = False,
    port: int | None = None,
    threads: int | None = None,
    debug: bool = False,
    progress: Progress = quiet,
) -> dict[str, Any]:
    """Evolve a scenario's brains and genes in a new folder, and judge the champions on unseen arenas.

    A run of a Scenario object can be read, reported and started from. It holds no code, so it cannot be resumed.
    `serve` prints the address of a live page, on `port` if one is given.
    """
    if render and serve:
        raise EcotopeError("watch in a window or in a browser: give --render or --serve, not both.")
    if port is not None and not serve:
        raise EcotopeError("--port is for the live page. Add --serve.")
    if out is not None:
        check_free(absolute(out))
    configs = {neat_config_key(role): os.fspath(file) for role, file in (neat_config or {}).items()}
    experiment = open_experiment(scenario, {**(set or {}), **configs}, settings)
    if render:
        from ...systems.render import check_display

        check_display()
    genomes = {} if start is None else starting_genomes(experiment.scenario, start)
    counts: dict[str, Any] = {"generations": generations, "population": population}
    with training_page(experiment, seed, port) if serve else contextlib.nullcontext() as page:
        trainer = Trainer(experiment.scenario, seed, **counts, start=genomes, threads=threads, debug=debug)
        experiment.check_training_sees_changes()
        arguments = [*count_arguments(counts), *_start_arguments(start)]
        manifest, files = experiment.record("train", seed, counts | {"paths": True}, arguments)
        if genomes:
            files[_START] = _encoded(genomes)
        folder = new_folder(experiment.name) if out is None else absolute(out)
        warn_of_left_out(manifest)
        with created(folder, manifest, files), experiment.working_in(folder):
            if render or serve:
                _evolve_in_view(folder, trainer, debug, progress, page)
            else:
                _evolve(folder, trainer, debug, progress)
    return read_result(folder) or {}


def continue_training(
    folder: Path,
    manifest: dict[str, Any],
    experiment: Experiment,
    threads: int | None,
    debug: bool,
    progress: Progress,
    pause: Callable[[], bool] = bool,
) -> None:
    """Train in a folder that is held, from its checkpoint to the end, or until `pause()` is true."""
    scenario, options = experiment.scenario, manifest["options"]
    saved = read_json(folder / _START, "start genomes")["genomes"] if _START in manifest["files"] else {}
    start = {role: [Genome.from_data(data, families_of(scenario, role, [])) for data in saved[role]] for role in saved}
    counts = {name: options.get(name) for name in ("generations", "population")}
    trainer = Trainer(scenario, manifest["seed"], **counts, start=start, threads=threads, debug=debug)
    _evolve(folder, trainer, debug, progress, pause)


def _evolve(
    folder: Path,
    trainer: Trainer,
    debug: bool,
    progress: Progress,
    pause: Callable[[], bool] = bool,
    note_row: Callable[[dict[str, Any]], object] = bool,
) -> None:
    checkpoints = Checkpoints(folder, trainer)
    progress(Update(folder, "generation", trainer.generation, trainer.planned))
    trainer.announce = lambda note: progress(Update(folder, "generation", trainer.generation, trainer.planned, note))
    while not trainer.done:
        note_row(row := trainer.step())
        checkpoints.add(row)
        kept = "".join(f", {row[name]:,} {name.replace('_', ' ')}" for name in _COUNTS_SHOWN if name in row)
        trainer.announce(f"{row['role']}: best {row['best']:.5g}, mean {row['mean']:.5g}{kept}")
        if not trainer.done and pause():
            checkpoints.save()
            return
    result = _result(trainer)
    if read_manifest(folder)["options"].get("paths"):  # a sweep's many runs do without
        measures = {role: found["measure"] for role, found in result["champions"].items()}
        save_paths(folder, trainer, measures, result["episodes"], debug)
    write_result(folder, result)


def _evolve_in_view(folder: Path, trainer: Trainer, debug: bool, progress: Progress, page: Any) -> None:
    """In the live page, or else in the window. That needs the main thread, so training takes another."""
    from ...systems.render import Spectator

    spectator, leaving = page or Spectator(trainer.seed), threading.Event()
    stage = trainer.stage

    def show(update: Update) -> None:
        nonlocal stage
        progress(update)
        if trainer.best and stage:
            others = {role: brain for role, brain in stage.against.items() if not callable(brain)}
            latest = {role: past[-1] for role, past in trainer.archive.items() if past}
            brains = trainer.brains | latest | others | {stage.role: trainer.best}
            scenario = trainer.scenario.set(stage.set)
            make_world = functools.partial(World, scenario, series=False, brains=brains, debug=debug)
            spectator.show(lambda seed: make_world(seed).step(0), f"generation {update.done}, {update.note}")
        stage = trainer.stage

    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(_evolve, folder, trainer, debug, show, leaving.is_set, spectator.note)
        try:
            spectator.run(work.done)
            work.result()
        finally:
            leaving.set()


def _result(trainer: Trainer) -> dict[str, Any]:
    evaluation = trainer.held_out()
    judged = as_result(trainer.scenario, evaluation)
    champions = {}
    for role, genome in trainer.champions.items():
        measure, graph = evaluation.main.get(role), genome.graph()
        mean, stderr = evaluation.measures[measure] if measure else (None, None)
        champions[role] = {
            "file": f"{CHAMPIONS}/{role}.json",
            "held_out": mean,
            "stderr": stderr,
            "measure": measure,
            "brain": genome.family.name,
            "traits": genome.traits,
            "graph": graph and dataclasses.asdict(graph),
        }
    return {
        "command": "train",
        "digest": trainer.digest,
        "generations": trainer.generation,
        "evaluations": trainer.evaluations,
        **judged,
        "agent_steps": trainer.agent_steps + evaluation.agent_steps,
        "seconds": trainer.seconds + evaluation.seconds,
        "champions": champions,
        "populations": {
            role: {"file": f"{POPULATIONS}/{role}.jsonl", "measure": evaluation.main.get(role), **_outline(left.scores)}
            for role, left in trainer.populations.items()
        },
        "endings": trainer.endings,
        "analyses": trainer.analyses(),
    }


def _outline(scores: Scores) -> dict[str, Any]:
    """The members' own scores are in the population's file."""
    columns = scores.columns
    outline = {"sort": scores.sort, "members": len(scores.fitness), "fitness": scores.fitness.mean()}
    if scores.holds is not None:
        outline |= {"unseen": scores.unseen, "holding": scores.holds.sum()}
    if scores.axes:
        outline |= {"axes": scores.axes, "cells": math.prod(cells for *_, cells in scores.axes.values())}
    names = ["fitness", *(scores.axes or scores.objectives or columns)]
    return outline | {"ranges": {name: [columns[name].min(), columns[name].max()] for name in names}}


def _encoded(genomes: Mapping[str, list[Genome]]) -> bytes:
    text = as_json(lambda: {"format": FORMAT, "genomes": {r: [g.to_data() for g in gs] for r, gs in genomes.items()}})
    return text + b"\n"


def count_arguments(counts: Mapping[str, int | None]) -> list[str]:
    return [word for name, count in counts.items() if count is not None for word in (f"--{name}", str(count))]


def _start_arguments(start: Start | None) -> list[str]:
    given = start.items() if isinstance(start, Mapping) else [] if start is None else [("", start)]
    names = ((role, brain_argument(brain)) for role, brain in given)
    return [word for role, name in names for word in ("--from", f"{role}={name}" if role else name)]
