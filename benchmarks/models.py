"""Wolf-sheep and flocking, set-up and 100 ticks, beside Mesa and hand-fused loops."""

import importlib
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from ecotope.scenarios import flocking, wolf_sheep

from .harness import Row, faster, in_fresh_process, race, require_alike, timed, within
from .peers import fused_flocking, fused_wolf_sheep, rules
from .peers.outcome import Outcome

KEYS = {
    "wolf_sheep": ("space.width", "sheep.count", "wolf.count", "sheep.birth", "wolf.birth", "grass.regrowth"),
    "flocking": ("space.width", "flock.count", "flock.sight"),
}


def ours(scenario, seed):
    started = time.perf_counter()
    world = scenario.world(seed, threads=1, series=False).step(100)
    seconds = time.perf_counter() - started
    if "bird" in scenario.kinds:
        velocity = world["bird"].velocity
        statistics = {"polarisation": np.hypot(velocity.x.mean(), velocity.y.mean())}
    else:
        counts = world.counts()
        statistics = {
            "sheep": counts["sheep"],
            "wolves": counts["wolf"],
            "grass": (world.layer("countdown") == 0).sum(),
        }
    return Outcome(world.agent_steps, {name: float(value) for name, value in statistics.items()}, seconds)


def mesa(model, size, seed):
    run = importlib.import_module(f"{__package__}.peers.mesa_{model}").run
    return timed(partial(run, size=size), seed)


def rows() -> Iterator[Row]:
    models = {
        "wolf_sheep": (wolf_sheep.scenario, fused_wolf_sheep, rules.WOLF_SHEEP),
        "flocking": (flocking.scenario, fused_flocking, rules.FLOCKING),
    }
    for model, (scenario, fused, sizes) in models.items():
        for label, size in sizes.items():
            sized = scenario.set(dict(zip(KEYS[model], size, strict=True)) | {"space.height": size.side})
            work = f"{model.replace('_', '-')}, {label}"
            sides = {"ours": partial(ours, sized), "fused": partial(fused.run, size=size)}
            many = race(sides, range(1, 101), warm=sides)
            few = race({"mesa": partial(in_fresh_process, mesa, model, size)}, range(1, 6))["mesa"]
            for other in many["fused"], few:
                require_alike(work, many["ours"], other, many["ours"][0].statistics)
            yield faster(work, race(sides, range(1, 6), warm=sides)["ours"], "Mesa", few, 100)
            yield within(work, many["ours"], "fused loop", many["fused"], 1.2)
