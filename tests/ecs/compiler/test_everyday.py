"""Generators, closures and containers: what neither the idioms nor the fuzzer would show. None has a source file."""

import re
import tracemalloc

import pytest

from ecotope.ecs import EcotopeError

PRELUDE = """
import enum, itertools, math
import numpy as np
from collections import deque
from ecotope.ecs import *
TABLE = [1, 2.5]
Way = enum.Enum("Way", {"UP": 3, "DOWN": 5, "ROUND": 7})
TREES = [{"name": "oak", "seeds": 3, "rate": 0.25}, {"name": "elm", "seeds": 2, "rate": 1}]
LINKS = {0: (1, 2), 1: (3,), 2: (), **{k: (k,) for k in range(3, 30)}}

@component
class Body:
    value: float = 0.0
    one: int = 1
    friend: Id = 0

@settings
class Pick:
    case: int = 0

@system
def fill(ant: Kind):
    for x in range(4):
        ant.spawn((x, 0))

def apply(function, value):
    if value > 0:
        result = function(value)
    return result  # in apply

def counted(count):
    return list(range(count))

def grow(items):
    items.append(0.5)  # in grow

@system
def rule(ant: Kind, pick: Pick):
    me = ant[1]
    body, one = me.body, me.body.one
"""
ENDING = 'scenario = Scenario(kinds={"ant": [Position, Body]}, space=Grid(9, 9), setup=[fill], systems=[rule])'
VALUES = {
    "body.value = list(Way)[one].value + 10 * len(Way) + 100 * sum(way.value for way in Way)": 1535,
    "body.value = max(Way, key=lambda way: way.value % 7).value + len({way: 0 for way in Way})": 8,
    "n = 1; late = lambda: n; early = lambda n=n: n; n = 5; body.value = 10 * late() + early()": 51,
    "body.value = any((last := k) > one for k in range(9)) + 10 * last": 21,
    "ks = [1]; lazy = (k for k in ks); ks.append(2); body.value = sum(lazy)": 3,
    "seen = []; body.value = len(list(zip([1], (seen.append(k) for k in range(9))))) + 10 * len(seen)": 11,
    "rows = [[0] * 2] * 2; rows[0][1] += 0.5; body.value = rows[1][1]": 0.5,
    'body.value = sum(range(TREES[one - 1]["seeds"])) + TREES[one - 1]["rate"]': 3.25,
    "body.value = sum(LINKS[one] + LINKS[29 * one])": 32,
    "body.value = Way(4 + one).value + 10 * (Way(3 * one) is Way.UP)": 15,
    "body.value = math.hypot(*ant[4].position) + max(one, *ant[3].position)": 5,
    "body.value = math.comb(5, 2 * one) + math.factorial(3 * one) + math.isqrt(24 * one)": 20,
    "body.value = sum(itertools.compress(itertools.repeat(2 * one), [1, 0, 1])) + len(list(itertools.repeat(0, 3)))": 7,
    "body.value = sum(itertools.dropwhile(lambda k: k < 3 * one, [1, 5, 2]))": 7,
    "q = deque(range(5)); q.rotate(); first = q[0]; q.rotate(-7 * one); body.value = 10 * first + q[0]": 41,
    "body.value = sum(n * v for n, v in enumerate(({1: 2, 5: 7} | {3: 4, one: 5}).values()))": 15,
    "pairs = [np.array([o.id, 2.0 * o.id]) for o in ant]\n"
    "        body.value = np.array(pairs)[3, 1] + np.mean(pairs, axis=0)[1] + np.sum(pairs) + np.max(pairs, 1)[0]": 45,
    "grid = np.arange(6).reshape(2, 3); body.value = grid.mean(axis=1)[1] + 10 * grid.argmin(0)[2] + grid.max(0)[0]": 7,
    "body.value = np.array([1, 0, one]) @ 2 ** np.arange(3) + np.arange(2) @ np.ones(2)": 6,
    "body.value = np.dot([1, 2], [0.5, one])": 2.5,
    "counts, edges = np.histogram([o.id for o in ant], 2); body.value = counts[0] + edges[1]": 4.5,
    "ids = [o.id for o in ant]; body.value = np.prod(ids) + len(np.unique(ids)) + int(np.any(ids))": 29,
    "body.value = np.array(ant[4].position).sum()": 3,
    "gone = ant[2]; gone.kill(); body.value = (me in ant) + 2 * (gone in ant) + 4 * (ant.get(9) in ant)": 1,
    "body.value = (ant.get(3) in ant) + 2 * (ant.spawn() in ant) + 4 * (None not in ant)": 5,
    "f = ant.near(me, 9); f.append(me); f[0].kill(); body.value = 10 * len(f) + sum(1 for _ in f)": 43,
    "body.friend = ant[3]; x, y = ant[body.friend].position; body.value = x + 10 * (me.position == (0, 0))": 12,
    "a = b = ant.near(me, 9)\n        for k in range(3000):\n            a[0] = b[1 + k % 2]\n"
    "            if k % 7 == 0: a = b = ant.near(ant[1 + k % 2], 9)\n            body.value += a[0] == b[0]": 3000,
    "walk = iter(ant.near(me, 9))\n        for k in range(3):\n"
    "            body.value = 10 * body.value + len(ant.near(ant[4], 1))\n"
    "            body.value += k > 0 and next(walk).id == 2; walk = iter(ant.near(me, 1))": 122,
    "old = [0]\n        for k in range(3): new = [k + 1]; body.value = 10 * body.value + old[0]; old = new": 12,
}
ERRORS = {
    "body.value = max(k for k in range(one - 1))": "nothing to take|empty",
    "body.value = next(k for k in range(3) if k > 5 * one)": "no item|StopIteration",
    "body.value = sum(\n            1 / (k - one)  # here\n            for k in range(3))": "division by zero",
    "for k in (1, 0): body.value = apply(lambda v: v + one, k)  # in apply": "`result` has no value",
    "body.value = len(LINKS[-one])": "key is not there|KeyError",
    "d = {1: 1}\n        for k in d:  # here\n            d[k + 1] = 2": "gained or lost|changed size",
    "body.value = max((0, other) for other in ant)[1].id": "no order|not supported",
    "body.value = Way(one).value": "no member of Way|not a valid Way",
    "body.value = np.array([np.zeros(k + one) for k in range(2)]).sum()": "equally long|inhomogeneous",
    "a, *rest = counted(one - 1)": "fewer than 1|not enough",
}
HOARDING = (
    "for k in range(20_000):\n"
    "            rows = {j: counted(200) for j in range(k % 12)}\n"
    "            body.value += len([row[1:] for row in rows.values()] + [[k]]) "
    "\n            shrunk = ant.near(me, 9); shrunk.pop(); body.value += len(shrunk)"
)
WRITING = "TABLE[0] = 2"
REFUSED = {
    "g = (k for k in range(3)); body.value = sum(g) + sum(g)": "one loop",
    "f = (lambda: one) if one else (lambda: 2 * one); body.value = f()": "lambda",
    "body.value = sum(k * 0.1 for k in {one, 2})": "no order",
    "body.value = len(list(itertools.combinations(ant, one)))": "constant",
    "grow(counted(3))  # in grow": "takes ints",
    "k = [me] if one else (1, 2.5); body.value = len(k)": "(a tuple|an ant or None.) on one path",
    "body.value = me.position + {1: 2}": r"`\+` cannot be compiled for a Position and a dict",
    "body.value = sum(np.ones(k) for k in range(3))[0]": "must start from one",
    "body.value = np.sum([np.ones(2, np.uint8)], axis=0)[0]": "cannot be compiled",
    "body.value = max(*counted(3))": "can follow `\\*`",
    "body.value = [one].shuffle()": r"list \(each item an int\) has no `shuffle`",
}


def load(lines):
    """Also gives the number of the line at which each should stop."""
    text, stops = PRELUDE, []
    for case, line in enumerate(lines):
        start = len(text)
        text += f"    if pick.case == {case}:\n        {line}\n"
        mark = re.search(r"# (in \w+|here)", line)
        at = text.index(mark[0], start if mark[1] == "here" else 0) if mark else len(text) - 1
        stops.append(text.count("\n", 0, at) + 1)
    names = {"__name__": "typed_in"}
    exec(text + ENDING, names)
    return names, stops


@pytest.fixture(scope="module")
def run():
    lines = [*VALUES, *ERRORS, HOARDING, WRITING]
    names, stops = load(lines)

    def run(line, debug=False):
        return names["scenario"].world(debug=debug, threads=1, set={"pick.case": lines.index(line)}).step()

    run.stops = dict(zip(lines, stops, strict=True))
    return run


@pytest.mark.parametrize("line", VALUES)
def test_pythons_value(run, debug, line):
    assert run(line, debug)["ant"].body.value[0] == VALUES[line]


@pytest.mark.parametrize("line", ERRORS)
def test_an_error_at_the_line(run, debug, line):
    with pytest.raises(EcotopeError, match=f"(?s)line {run.stops[line]}:.*({ERRORS[line]})"):
        run(line, debug)


def test_a_global_table_cannot_be_written(run):
    with pytest.raises(EcotopeError, match=f"(?s)line {run.stops[WRITING]}:.*read-only"):
        run(WRITING)


def test_a_long_loop_that_makes_containers_keeps_none(run):
    run(next(iter(VALUES)))
    tracemalloc.start()
    try:
        assert run(HOARDING)["ant"].body.value[0] == sum(k % 12 + 3 for k in range(20_000))
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("line", REFUSED)
def test_a_refusal_has_the_line_and_none_of_numbas_names(line):
    names, (stop,) = load([line])
    with pytest.raises(EcotopeError, match=f"(?s)line {stop}:.*{REFUSED[line]}") as error:
        names["scenario"].world()
    assert not re.search(r"int64|float64|Tuple|_view|iv=|Literal|column_system", str(error.value))
    assert "@system(compiled=False)" in str(error.value) or "takes ints" in str(error.value)


def test_an_edit_deep_in_a_global_table_takes_effect():
    names, _ = load(['body.value = TREES[one]["seeds"]'])
    before = names["scenario"].world().step()["ant"].body.value[0]
    names["TREES"][1]["seeds"] = 7
    assert (before, names["scenario"].world().step()["ant"].body.value[0]) == (2, 7)
