"""Whole processes: start-up, compiling, and the time and memory of the main jobs."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from .harness import Row

EDITS = {
    "wolf-sheep": ("-= 1", "-= 2"),
    "grid-world": ("90 * rng", "90.0 * rng"),
    "predator-prey": ("uniform(0, 360)", "uniform(0, 180)"),
    "ecosystem": ("best_way != 0", "best_way != 9"),
}


def command(folder, *arguments):
    """The seconds that a command takes, and the most megabytes seen in use."""
    environment = os.environ | {"ECOTOPE_CACHE": str(folder / "cache"), "NUMBA_CACHE_DIR": str(folder / "numba")}
    started, peak = time.perf_counter(), 0
    line = [sys.executable, "-m", "ecotope.lab", *arguments]
    process = psutil.Popen(line, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        raise SystemExit(f"ecotope {' '.join(arguments)} failed")
    return time.perf_counter() - started, peak / 1e6


def row(work, values, unit, goal):
    middle, digits = statistics.median(values), 0 if unit == "MB" else 2
    spread = f"({min(values):.{digits}f}-{max(values):.{digits}f})" if len(values) > 1 else ""
    return Row(
        work, f"{middle:.{digits}f} {unit}", "", spread, f"{goal:g} {unit}" if goal else "", goal and middle <= goal
    )


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield row("`--help`", [command(folder, "--help")[0] for _ in range(7)], "s", 0.3)
        for scenario in EDITS:
            run = "run", scenario, "--ticks", "1"
            yield row(f"cold start, {scenario}", [command(folder, *run)[0]], "s", 20)
            yield row(f"warm start, {scenario}", [command(folder, *run)[0] for _ in range(5)], "s", 1.5)
        for scenario, (old, new) in EDITS.items():
            file = folder / f"my_{scenario[:4]}.py"
            command(folder, "new", file.name, "--from", scenario)
            file.write_text(file.read_text().replace(old, new))
            yield row(
                f"after editing one system, {scenario}", [command(folder, "run", file.name, "--ticks", "1")[0]], "s", 6
            )
        for scenario, seeds, goal in ("grid-world", 10, 30), ("predator-prey", 3, 60):
            seconds, memory = zip(
                *(command(folder, "train", scenario, "--seed", str(s)) for s in range(seeds)), strict=True
            )
            yield row(f"`train {scenario}`, {seeds} seeds, all cores", seconds, "s", goal)
            yield row("its memory", memory, "MB", 500)
        seconds, memory = command(folder, "run", "predator-prey", "--scale", "40000", "--ticks", "100")
        yield row("`run predator-prey --scale 40000 --ticks 100`", [seconds], "s", None)
        yield row("its memory", [memory], "MB", 1000)
