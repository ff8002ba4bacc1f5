"""Saving and loading a million agents, beside writing and reading as many raw bytes; and what a long run pays."""

import statistics
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil

from ecotope import lab
from ecotope.ecs import write_atomically
from ecotope.lab.commands import play
from ecotope.scenarios import ecosystem, flocking

from .harness import Row, duration, in_fresh_process

AGENTS, REPEATS, LONG_RUN = 1_000_000, 5, 150_000


def crowd(name):
    """Plain rows; or animals with a Dense brain each, among plants."""
    scenario = {"boids": flocking, "animals and plants": ecosystem}[name].scenario
    return scenario.scaled(AGENTS / sum(scenario.world(threads=1).counts().values()))


def seconds(work):
    started = time.perf_counter()
    kept = work()
    return time.perf_counter() - started, kept


def write_raw(file, contents):
    """As safely as a snapshot: to a new file, which is flushed and then takes the old one's place."""
    write_atomically(file, contents.data)


def times(name, folder):
    scenario, file, raw = crowd(name), Path(folder, "world.snapshot"), Path(folder, "raw")
    world = scenario.world(threads=1).step(2)
    world.save(file)
    contents, rounds = np.fromfile(file, np.uint8), []
    works = [
        lambda: world.save(file),
        lambda: write_raw(raw, contents),
        lambda: scenario.load(file),
        lambda: np.fromfile(raw, np.uint8),
    ]
    for _ in range(REPEATS):
        rounds.append([seconds(work)[0] for work in works])
    assert scenario.load(file).digest() == world.digest()
    return len(contents), [statistics.median(column) for column in zip(*rounds, strict=True)]


def memory(name, folder):
    """The most that loading and then saving takes, over what the loaded world holds."""
    scenario, process, done = crowd(name), psutil.Process(), threading.Event()
    scenario.scaled(0.001).world(threads=1).fork()
    before = most = process.memory_info().rss

    def watch():
        nonlocal most
        while not done.wait(0.001):
            most = max(most, process.memory_info().rss)

    threading.Thread(target=watch).start()
    world = scenario.load(Path(folder, "world.snapshot"))
    held = process.memory_info().rss
    world.save(Path(folder, "again.snapshot"))
    done.set()
    rows = sum(world.rows(kind).nbytes for kind in scenario.kinds)
    blobs = [world.rows(kind)[field] for kind, layout in scenario.rows.items() for field in layout.blobs]
    rows += sum(world.provided(f"{role}_values").nbytes for role in scenario.brains)
    return max(most, held) - before, rows + sum(8 * int((blob["length"] * blob["owned"]).sum()) for blob in blobs)


def long_run(folder, ticks=LONG_RUN):
    """The share of a recorded run that goes into its snapshots, and how many it took."""
    take, spent = play._Keeper.take, []
    play._Keeper.take = lambda keeper: spent.append(seconds(lambda: take(keeper))[0])
    lab.run("ecosystem", ticks=0)
    whole, _ = seconds(lambda: lab.run("ecosystem", seed=100, ticks=ticks, threads=1, out=Path(folder, "run")))
    return sum(spent), whole, len(spent)


def rows():
    for name in "boids", "animals and plants":
        with tempfile.TemporaryDirectory() as folder:
            size, (save, write, load, read) = in_fresh_process(times, name, folder)
            most, held = in_fresh_process(memory, name, folder)
        for verb, ours, other, raw in ("Save", save, "writing", write), ("Load", load, "reading", read):
            sides = duration(1e9 * ours), f"{other} {size / 1e6:.0f} MB: {duration(1e9 * raw)}"
            yield Row(f"{verb} a million {name}", *sides, f"{ours / raw:.2f}x the time", "within 3x", ours <= 3 * raw)
        sides = f"{most / 1e6:.0f} MB", f"their rows, blobs and brains: {held / 1e6:.0f} MB"
        yield Row("Memory in doing so", *sides, f"{most / held:.2f}x", "within 1.5x", most <= 1.5 * held)
    with tempfile.TemporaryDirectory() as folder:
        spent, whole, count = in_fresh_process(long_run, folder)
    sides = f"{count} snapshots: {duration(1e9 * spent)}", f"the whole run: {duration(1e9 * whole)}"
    yield Row(
        f"Snapshots of {LONG_RUN:,} ticks of the ecosystem",
        *sides,
        f"{spent / whole:.1%}",
        "under 3%",
        spent < 0.03 * whole,
    )


if __name__ == "__main__":
    for row in rows():
        print(row, flush=True)
