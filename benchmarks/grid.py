"""Evaluation in the grid world, set-up included, beside plain Python and a hand-fused loop."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ecotope.evolution import evaluate
from ecotope.scenarios.grid_world import scenario

from .harness import Row, faster, race, require_alike, within
from .peers import fused_grid, plain_grid
from .peers.outcome import Outcome

TABLE = json.loads((Path(__file__).parents[1] / "tests/vectors/table1.json").read_text())["runs"]


def ours(brain, worlds, threads, seed):
    result = evaluate(scenario, {"agent": brain}, worlds, seed=seed, threads=threads)
    return Outcome(result.agent_steps, {"score": result.measures["score"].mean})


def rows() -> Iterator[Row]:
    for entry in TABLE[0], TABLE[2]:
        network, work = plain_grid.network_from(entry), f"grid world, a network of {len(entry['edges'])} edges"
        sides = {
            "ours": partial(ours, f"run{entry['run']}", 5000, 1),
            "fused": partial(fused_grid.run, network=network, worlds=5000),
            "plain": partial(plain_grid.run, network=network, worlds=200),
        }
        outcomes = race(sides, range(1, 8), warm=("ours", "fused"))
        for other in "fused", "plain":
            require_alike(work, outcomes["ours"], outcomes[other], ["score"])
        yield faster(work, outcomes["ours"], "plain Python", outcomes["plain"], 100)
        yield within(work, outcomes["ours"], "fused loop", outcomes["fused"], 1.5)
    sides = {threads: partial(ours, "run1", 20_000, threads) for threads in (1, 2)}
    outcomes = race(sides, range(1, 6))
    if [outcome[:2] for outcome in outcomes[1]] != [outcome[:2] for outcome in outcomes[2]]:
        raise SystemExit("two threads gave another result than one")
    yield faster("two threads on many arenas", outcomes[2], "one thread", outcomes[1], 1.6)
