"""`python -m benchmarks.replay PICTURE.png` prints the figures of docs/experiments/replay.md, and draws its picture."""

import sys
from collections import Counter

import numpy as np
from scipy import stats

from ecotope.lab.report.charts import FULL, MUTED, colour, dress, key, mark_interventions, new_figure
from ecotope.scenarios.ecosystem import scenario

SEED, BEFORE, AFTER, FORKS, STRETCH = 100, 20_000, 10_000, 16, 1000
FATES = {"as before": {}, "famine": {"plant.growth": 110}}
TRAITS = ("prey_speed", "prey_sight", "predator_speed")


def replayed(world, seed, changes):
    """A fork's series, and how many of its last prey descend from each that was alive as it began."""
    fork = world.fork(seed, changes, events=True)
    fork.changes("prey", clear=True)
    ancestors = {id: id for id in fork["prey"].id.tolist()}
    born, _ = fork.step(AFTER).changes("prey")
    for id, parent in zip(born["id"].tolist(), born["parent"].tolist(), strict=True):
        ancestors[id] = ancestors[parent]
    assert not fork.finished, "a species died out"
    return fork.series(), Counter(ancestors[id] for id in fork["prey"].id.tolist())


def difference(first, second):
    test = stats.ttest_ind(first, second, equal_var=False)
    low, high = test.confidence_interval()
    return f"{np.mean(first) - np.mean(second):+.3f} ({low:+.3f} to {high:+.3f})"


def draw(before, forks, file):
    figure = new_figure("One world, replayed 32 times from tick 20,000", FULL, 4.8)
    curves, winners = figure.subplots(1, 2, width_ratios=[3, 2])
    dress(curves, "tick", "mean top speed of the prey").plot(before["tick"], before["prey_speed"], color=MUTED)
    dress(winners, f"the {before['prey'][-1]} prey at the fork, from slowest to fastest", "replay")
    lines = []
    for number, runs in enumerate(forks.values()):
        for row, (series, shares) in enumerate(runs, 1 + number * FORKS):
            line = curves.plot(series["tick"][BEFORE:], series["prey_speed"][BEFORE:], color=colour(number), lw=0.7)
            sizes = 110 * np.array([*shares.values()]) / shares.total()
            winners.scatter([*shares], [row] * len(shares), sizes, colour(number), linewidths=0, clip_on=False)
        lines += line
    mark_interventions(curves, [{"tick": BEFORE, "setting": "fork", "value": ""}], 0)
    winners.set(xlim=(0, before["prey"][-1] + 1), ylim=(0, 2 * FORKS + 1))
    winners.set_title("Whose descendants are left (area: share)", loc="left", fontsize=11)
    key(figure, lines, list(forks))
    figure.savefig(file, dpi=110)


if __name__ == "__main__":
    world = scenario.world(SEED, threads=1).step(BEFORE)
    before, prey = world.series(), world.entities("prey")
    rank = {id: place for place, id in enumerate(prey["id"][prey["body.speed"].argsort()].tolist(), 1)}
    print("At the fork:", world.counts(), {trait: round(before[trait][-1], 3) for trait in TRAITS})
    forks = {}
    for number, (fate, changes) in enumerate(FATES.items()):
        runs = [replayed(world, seed + number * FORKS, changes) for seed in range(FORKS)]
        forks[fate] = [(series, Counter({rank[id]: n for id, n in shares.items()})) for series, shares in runs]
        winners = Counter(shares.most_common(1)[0][0] for _, shares in forks[fate])
        print(fate, "- winners by rank of speed:", dict(winners), "lines left:", [len(s) for _, s in runs], flush=True)
    for name in (*TRAITS, "prey", "predator"):
        usual, famine = ([series[name][-STRETCH:].mean() for series, _ in forks[fate]] for fate in FATES)
        ranges = [f"{np.mean(ends):.3f} ({min(ends):.3f}-{max(ends):.3f})" for ends in (usual, famine)]
        print(name, *ranges, difference(famine, usual), f"lower in {np.less.outer(famine, usual).mean():.0%} of pairs")
    draw(before, forks, sys.argv[1])
