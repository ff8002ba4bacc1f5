"""`python -m benchmarks.released [NAME ...]` races this tree against the released version, on one thread.

`ECOTOPE_RELEASED` names a Python that has the released version. Each side is one long-lived process, and they take
turns on the same seeds. Times are CPU times, and include set-up.
"""

import argparse
import fnmatch
import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .harness import HEAD, Row, Side, faster, race, require_alike, speed_up
from .peers import rules
from .peers.outcome import Outcome

CLASSICS = ["boltzmann", "prisoners_dilemma", "civil_violence", "sugarscape", "life", "epidemic", "culture", "opinions"]
DEBUG_AREA, DEBUG_TICKS = 0.1, 3


class Work(NamedTuple):
    run: Side
    goal: float
    seeds: int = 15


@cache
def _sized(module, area=1, **changes):
    """A module's scenario with `area` times the space and the entities. `scaled` needs both a space and `scales`."""
    scenario = importlib.import_module(module).scenario.set(changes)
    if area == 1:
        return scenario
    if scenario.space and scenario.scales:
        return scenario.scaled(area)
    values = scenario.settings.flat()
    factors = dict.fromkeys(scenario.scales, area) or dict.fromkeys(("space.width", "space.height"), area**0.5)
    return scenario.set({key: round(values[key] * factor) for key, factor in factors.items()})


def _played(scenario, ticks, describe, seed, debug=False):
    started = time.process_time()
    world = scenario.world(seed, threads=1, series=False, debug=debug).step(ticks)
    seconds = time.process_time() - started
    return Outcome(world.agent_steps, {name: float(value) for name, value in describe(world).items()}, seconds)


def classic(name, seed, large=False, debug=False):
    model = importlib.import_module(f"{__package__}.classics.{name}")
    area = 1 if not debug else DEBUG_AREA / 4 if large else DEBUG_AREA
    scenario = _sized(model.__name__, area, **(model.LARGE if large else {}))
    return _played(scenario, DEBUG_TICKS if debug else scenario.ticks, model.statistics, seed, debug)


def wolf_sheep(size, seed):
    keys = "space.width", "sheep.count", "wolf.count", "sheep.birth", "wolf.birth", "grass.regrowth", "space.height"
    scenario = _sized("ecotope.scenarios.wolf_sheep", **dict(zip(keys, (*size, size.side), strict=True)))
    return _played(scenario, 100, lambda world: world.counts() | {"grass": (world.layer("countdown") == 0).sum()}, seed)


def flocking(size, seed):
    def polarisation(world):
        velocity = world["bird"].velocity
        return {"polarisation": abs(complex(velocity.x.mean(), velocity.y.mean()))}

    keys = "space.width", "flock.count", "flock.sight", "space.height"
    scenario = _sized("ecotope.scenarios.flocking", **dict(zip(keys, (*size, size.side), strict=True)))
    return _played(scenario, 100, polarisation, seed)


def crowd(name, area, ticks, seed):
    return _played(_sized(f"ecotope.scenarios.{name}", area), ticks, lambda world: world.counts(), seed)


def evaluation(name, brains, episodes, seed):
    from ecotope.evolution import evaluate

    scenario = _sized(f"ecotope.scenarios.{name}")
    started = time.process_time()
    result = evaluate(scenario, brains, episodes, seed=seed, threads=1)
    seconds = time.process_time() - started
    means = {name: float(np.mean(found.mean)) for name, found in result.measures.items()}
    return Outcome(result.agent_steps, means, seconds)


WORKS = {
    "schelling-small": Work(partial(classic, "schelling"), 3, 50),
    "schelling-large": Work(partial(classic, "schelling", large=True), 3),
    **{f"classic-{name}": Work(partial(classic, name), 2) for name in CLASSICS},
    "debug-schelling-small": Work(partial(classic, "schelling", debug=True), 4, 5),
    "debug-schelling-large": Work(partial(classic, "schelling", large=True, debug=True), 4, 5),
    **{f"debug-classic-{name}": Work(partial(classic, name, debug=True), 4, 5) for name in CLASSICS},
    **{f"wolf-sheep-{label}": Work(partial(wolf_sheep, size), 2.5, 30) for label, size in rules.WOLF_SHEEP.items()},
    **{f"flocking-{label}": Work(partial(flocking, size), 1) for label, size in rules.FLOCKING.items()},
    "evaluate-grid-world-5": Work(partial(evaluation, "grid_world", {"agent": "run1"}, 2000), 3, 7),
    "evaluate-grid-world-31": Work(partial(evaluation, "grid_world", {"agent": "run3"}, 2000), 3, 7),
    "evaluate-grid-world-dense": Work(partial(evaluation, "grid_world_dense", {"agent": "recurrent"}, 1000), 3, 7),
    "evaluate-predator-prey": Work(partial(evaluation, "predator_prey", {"predator": "trained"}, 100), 3, 7),
    "ecosystem": Work(partial(crowd, "ecosystem", 1, 100), 1, 5),
    "predator-prey-10000": Work(partial(crowd, "predator_prey", 10_000 / 25, 100), 1, 5),
    "predator-prey-100000": Work(partial(crowd, "predator_prey", 100_000 / 25, 20), 1, 5),
}
MEANS = {"classic-*": 2, "debug-classic-*": 4}
"""Rows whose goal is for their geometric mean."""


def serve() -> None:
    """Be one side: answer each line `[name, seed]` with a line that holds the outcome."""
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        name, seed = json.loads(line)
        print(json.dumps(WORKS[name].run(seed)), file=answers, flush=True)


@contextmanager
def _side(python: str, environment: dict[str, str]) -> Iterator[Callable[[str, int], Outcome]]:
    def ask(name: str, seed: int) -> Outcome:
        print(json.dumps([name, seed]), file=worker.stdin, flush=True)
        if not (answer := worker.stdout.readline()):
            raise SystemExit(f"{name} failed in {python}")
        return Outcome(*json.loads(answer))

    command = [python, "-c", f"from {__package__}.released import serve; serve()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], env=environment, **pipes) as worker:
        yield ask


def rows(names: Sequence[str] = tuple(WORKS)) -> Iterator[Row]:
    if not (python := os.environ.get("ECOTOPE_RELEASED")):
        raise SystemExit("Set ECOTOPE_RELEASED to the path of a Python that has the released version of ecotope.")
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    without_this_tree = {key: value for key, value in environment.items() if key != "PYTHONPATH"}
    ratios = {}
    with _side(sys.executable, environment) as ours, _side(python, without_this_tree) as released:
        for name in names:
            sides = {"ours": partial(ours, name), "released": partial(released, name)}
            mine, theirs = race(sides, range(1, WORKS[name].seeds + 1), warm=sides).values()
            require_alike(name, mine, theirs, mine[0].statistics)
            ratios[name] = speed_up(mine, theirs)
            row = faster(name, mine, "released", theirs, WORKS[name].goal)
            yield row._replace(goal="", met=None) if any(fnmatch.fnmatch(name, group) for group in MEANS) else row
    for group, goal in MEANS.items():
        if set(members := fnmatch.filter(WORKS, group)) <= set(ratios):
            mean = statistics.geometric_mean(ratios[name] for name in members)
            yield Row(f"{group}, geometric mean", "", "released", f"{mean:.2f}x as fast", f"{goal:g}x", mean >= goal)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(WORKS)}, or how some begin")
    beginnings = parser.parse_args().names or [""]
    if unknown := [start for start in beginnings if not any(name.startswith(start) for name in WORKS)]:
        parser.error(f"no row's name begins with {unknown[0]!r}")
    print(HEAD)
    for row in rows([name for name in WORKS if name.startswith(tuple(beginnings))]):
        print(row, flush=True)
