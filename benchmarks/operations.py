"""Running experiments: what saving costs, two workers against one, and memory over long runs."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from ecotope import lab
from ecotope.lab.store.checkpoint import Checkpoints

from .commands import command
from .harness import Row

USUAL_GENERATIONS = {"grid-world": 200, "predator-prey": 100}


def saving_share(folder, scenario, generations, seed):
    """The share of a training's own time that goes on the history and the checkpoints."""
    spent, stamps, add = [], [], Checkpoints.add

    def timed(self, row):
        started = time.perf_counter()
        add(self, row)
        spent.append(time.perf_counter() - started)

    with mock.patch.object(Checkpoints, "add", timed):
        out = folder / f"saving-{scenario}-{seed}"
        lab.train(
            scenario, out=out, seed=seed, generations=generations, progress=lambda _: stamps.append(time.perf_counter())
        )
    return sum(spent) / (stamps[-1] - stamps[0])


def sweep_seconds(folder, workers, generations, seeds):
    """The whole process, with one thread a worker."""
    options = "--set", f"training.generations={generations}", "--seeds", str(seeds), "--threads", "1"
    return command(folder, "sweep", "grid-world", *options, "--workers", str(workers), "--out", f"sweep-{workers}")[0]


def measure(size=1.0, seeds=3):
    """`size` shrinks every job, to see that this runs. Memory is in megabytes, at the usual length and ten times it."""
    generations = {name: max(round(count * size), 1) for name, count in USUAL_GENERATIONS.items()}
    ticks = max(round(1800 * size), 1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        saving = {
            s: [saving_share(folder, s, count, seed) for seed in range(seeds)] for s, count in generations.items()
        }
        memory = {}
        for scenario, count in generations.items():
            command(folder, "train", scenario, "--generations", "1")  # compiling takes more memory than running
            peaks = [command(folder, "train", scenario, "--generations", str(count * n))[1] for n in (1, 10)]
            memory[f"`train {scenario}`"] = peaks
        run = "run", "wolf-sheep", "--scale", "16", "--ticks"
        command(folder, *run, "1")
        memory["`run wolf-sheep --scale 16`"] = [command(folder, *run, str(ticks * n))[1] for n in (1, 10)]
        memory["the same, recorded"] = [command(folder, *run, str(ticks * n), "--out", f"r{n}")[1] for n in (1, 10)]
        one, two = (sweep_seconds(folder, workers, generations["grid-world"], 4 * seeds) for workers in (1, 2))
    return {"saving": saving, "workers": (one, two), "memory": memory}


def rows(size=1.0, seeds=3) -> Iterator[Row]:
    figures = measure(size, seeds)
    for scenario, shares in figures["saving"].items():
        share, spread = statistics.median(shares), f"({min(shares):.1%}-{max(shares):.1%})"
        yield Row(f"saving, in `train {scenario}`", f"{share:.1%} of the time", "", spread, "5%", share < 0.05)
    one, two = figures["workers"]
    work = f"a sweep of {4 * seeds} grid-world trainings on two workers"
    yield Row(work, f"{two:.1f} s", f"one worker: {one:.1f} s", f"{one / two:.2f}x as fast", "1.7x", one / two >= 1.7)
    for work, (usual, long) in figures["memory"].items():
        sides = f"{long:.0f} MB", f"usual length: {usual:.0f} MB", f"{long / usual:.2f}x the memory"
        yield Row(f"{work}, ten times as long", *sides, "within 1.2x", long <= 1.2 * usual)
