"""`python -m benchmarks.ecosystem` prints the figures of the ecosystem's page: a line of JSON for each seed."""

import argparse
import json
import sys
import time

import numpy as np
import psutil

from ecotope.scenarios.ecosystem import HABITS, SLOW, scenario

STRETCH = 1000
ANIMALS = ("prey", "predator")


def play(seed, ticks, settings):
    """`at` holds, for every tenth of the run and for its start, the series' means over the 1,000 ticks before."""
    world = scenario.world(seed, set=settings, threads=1)
    started, stretches, lowest = time.process_time(), {}, dict.fromkeys(ANIMALS, sys.maxsize)
    first = world.step(100).series()
    while world.tick < ticks and not world.finished:
        series = world.step(min(STRETCH - world.tick % STRETCH, ticks - world.tick)).series(clear=True)
        lowest = {kind: min(lowest[kind], int(series[kind].min())) for kind in ANIMALS}
        if world.tick <= 5 * STRETCH or world.tick % (ticks // 10) == 0:
            means = {name: round(float(np.mean(values)), 3) for name, values in series.items() if name != "tick"}
            stretches[world.tick] = means | {"megabytes": round(psutil.Process().memory_info().rss / 1e6, 1)}
    chosen = world.scenario.settings
    ever = max(world.entities(kind)["id"].max(initial=0) for kind in scenario.kinds)
    plants = chosen.plant.count + chosen.plant.growth * (world.tick // SLOW)
    return {
        "seed": seed,
        "ticks": world.tick,
        "counts": world.counts(),
        "lowest": lowest,
        "animals_born": int(ever - plants - chosen.prey.count - chosen.predator.count),
        "cpu_seconds": round(time.process_time() - started, 1),
        "agent_steps": world.agent_steps,
        "digest": world.digest(),
        "at": {100: {habit: round(first[habit][-1], 3) for habit in HABITS}, **stretches},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100, 110))
    parser.add_argument("--ticks", type=int, default=scenario.ticks)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    settings = {key: json.loads(value) for key, _, value in (pair.partition("=") for pair in options.set)}
    for seed in options.seeds:
        print(json.dumps(play(seed, options.ticks, settings)), flush=True)
