"""The gallery's models beside Mesa's own examples, on one thread: agreement, speed and length.

`python -m benchmarks.gallery [NAME ...]` runs some of them. Times are CPU times of the ticks, without set-up, and both
sides collect their series. Settings are Mesa's defaults, except that its network of 10 has 1,000 nodes.
"""

import ast
import dataclasses
import inspect
import io
import random
import runpy
import statistics
import sys
import time
import tokenize
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mesa import examples

from .harness import HEAD, Row, faster, race, require_alike, speed_up, within
from .peers.outcome import Outcome

GALLERY = Path(__file__).parents[1] / "docs" / "gallery"
LEAST, MEAN, AS_PYTHON = 40, 100, 3
warnings.filterwarnings(
    "ignore", "Random number generator not specified"
)  # by the grid of Mesa's Life, which has no luck


class Pair(NamedTuple):
    """`series` gives Mesa's name for each of ours. They are compared early in the run, and at its end."""

    mesa: type
    series: Mapping[str, str]
    ticks: int
    seeds: int
    rules: Sequence[str]
    """Those of the tick, which are raced once more with `compiled=False`."""
    ours: Mapping[str, Any] = {}
    theirs: Mapping[str, Any] = {}
    prepare: Callable[[Any], None] = lambda model: None


@cache
def names_in(model):
    return runpy.run_path(str(GALLERY / f"{model}.py"))


def _on_our_hills(model):
    for good in "sugar", "spice":
        most = names_in("sugarscape")[f"MOST_{good.upper()}"].astype(float)
        setattr(model, f"{good}_distribution", most)
        getattr(model.grid, good).data = most.copy()


PAIRS = {
    "schelling": Pair(examples.Schelling, {"happy": "happy", "resident": "population"}, 20, 30, ["move_out", "judge"]),
    "boltzmann": Pair(examples.BoltzmannWealth, {"gini": "Gini"}, 100, 30, ["give"]),
    "virus": Pair(
        examples.VirusOnNetwork,
        {"state.INFECTED": "Infected", "state.RESISTANT": "Resistant"},
        50,
        12,
        ["infect"],
        {"virus.people": 1000, "virus.outbreak": 20},
        {"num_nodes": 1000, "initial_outbreak_size": 20},
    ),
    "prisoners_dilemma": Pair(examples.PdGrid, {"cooperating": "Cooperating_Agents"}, 20, 10, ["play"]),
    "civil_violence": Pair(
        examples.EpsteinCivilViolence,
        {"state.ACTIVE": "active", "state.ARRESTED": "arrested"},
        12,
        8,
        ["decide", "patrol"],
    ),
    "sugarscape": Pair(
        examples.SugarscapeG1mt,
        {"trader": "#Traders", "trades": "Trade Volume", "price": "Price"},
        30,
        10,  # with seed 17, one of Mesa's traders is hemmed in, which is an error there
        ["new_day", "gather", "trade"],
        prepare=_on_our_hills,
    ),
    "life": Pair(examples.ConwaysGameOfLife, {}, 30, 8, ["live"]),
}


def _moments(series, ticks):
    """Counted back from the end, since not all of Mesa's models keep a row for tick 0."""
    return {
        f"{name} at tick {tick}": float(np.asarray(values)[tick - ticks - 1])
        for name, values in series.items()
        for tick in (3, ticks)
    }


@cache
def _scenario(model, compiled):
    names, pair = names_in(model), PAIRS[model]
    slow = {names[rule]: dataclasses.replace(names[rule], compiled=False) for rule in pair.rules}
    return (names["scenario"] if compiled else names["scenario"].extend(replace=slow)).set(pair.ours)


def ours(model, seed, compiled=True):
    pair, world = PAIRS[model], _scenario(model, compiled).world(seed, threads=1)
    started = time.process_time()
    world.step(pair.ticks)
    seconds = time.process_time() - started
    series = world.series()
    return Outcome(pair.ticks, _moments({name: series[name] for name in pair.series}, pair.ticks), seconds)


def theirs(model, seed):
    pair = PAIRS[model]
    random.seed(seed)  # its network comes from the global generator
    made = pair.mesa(seed=seed, **pair.theirs)
    pair.prepare(made)
    started = time.process_time()
    for _ in range(pair.ticks):
        made.step()
    seconds = time.process_time() - started
    series = {name: made.datacollector.model_vars[its] for name, its in pair.series.items()}
    return Outcome(pair.ticks, _moments(series, pair.ticks), seconds)


def require_the_same_life():
    """Life has no luck, so from Mesa's start it must reach Mesa's board."""
    made, world = examples.ConwaysGameOfLife(seed=1), _scenario("life", True).world()

    def board():
        cells, position = {agent.cell.coordinate: agent.is_alive for agent in made.agents}, world["cell"].position
        return [cells[place] for place in zip(position.x.tolist(), position.y.tolist(), strict=True)]

    world["cell"].life.on = board()
    for _ in range(30):
        made.step()
    if world.step(30)["cell"].life.on.tolist() != board():
        raise SystemExit("life: the boards differ")


def lines_of_code(path):
    """Without blank lines, comments and docstrings; and without the looks, since Mesa's are in a file of their own."""
    source = Path(path).read_text(encoding="utf-8")
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    code = [token for token in tokens if token.string.strip() and token.type != tokenize.COMMENT]
    lines = {line for token in code for line in range(token.start[0], token.end[0] + 1)}
    for node in ast.walk(ast.parse(source)):
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        imports_look = isinstance(node, ast.ImportFrom) and [alias.name for alias in node.names] == ["Look"]
        if is_text or imports_look or (isinstance(node, ast.keyword) and node.arg == "looks"):
            lines -= set(range(node.lineno, node.end_lineno + 1))
    return len(lines)


def _length(model):
    folder = Path(inspect.getfile(PAIRS[model].mesa)).parent
    mine, its = (
        lines_of_code(GALLERY / f"{model}.py"),
        sum(map(lines_of_code, (folder / "model.py", folder / "agents.py"))),
    )
    return Row(f"{model}, length", f"{mine} lines", f"Mesa: {its}", f"{mine / its:.2f} of it", "0.5", 2 * mine <= its)


def rows(models: Sequence[str] = tuple(PAIRS)) -> Iterator[Row]:
    ratios = []
    for model in models:
        sides = {"ours": partial(ours, model), "Mesa": partial(theirs, model)}
        mine, its = race(sides, range(1, PAIRS[model].seeds + 1), warm=["ours"]).values()
        require_alike(model, mine, its, mine[0].statistics)
        if model == "life":
            require_the_same_life()
        ratios.append(speed_up(mine, its))
        yield faster(f"{model}, a tick", mine, "Mesa", its, LEAST)
        sides["ours"] = partial(ours, model, compiled=False)
        mine, its = race(sides, (1, 2, 3), warm=["ours"] * 3).values()  # its verbs are compiled as they grow hot
        yield within(f"{model} with `compiled=False`", mine, "Mesa", its, AS_PYTHON)
        yield _length(model)
    if len(ratios) == len(PAIRS):
        mean = statistics.geometric_mean(ratios)
        yield Row("The gallery, geometric mean", "", "Mesa", f"{mean:.0f}x as fast", f"{MEAN}x", mean >= MEAN)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PAIRS):
        raise SystemExit(f"unknown model {unknown.pop()!r}; choose among {', '.join(PAIRS)}")
    print(HEAD)
    for row in rows(sys.argv[1:] or tuple(PAIRS)):
        print(row, flush=True)
