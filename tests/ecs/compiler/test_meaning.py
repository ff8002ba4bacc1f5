"""A rule gives what Python gives, or stops at its line: the cases that are worth pinning beside the fuzzer's."""

import math
import random
import runpy
from collections import Counter

import numpy as np
import pytest

from ecotope.ecs import Data, EcotopeError, Scenario, array, column_system, component, state, system

from ...fuzzing.compare import fuzz

PRELUDE = """
import math
import numpy as np
from ecotope.ecs import *

@component
class Body:
    value: float = 0.0
    one: int = 1
    v: np.ndarray = array(4, default=1.0)
    small: np.ndarray = array(2, default=100, dtype=np.int8)
    single: np.ndarray = array(3, default=0.1, dtype=np.float32)

@settings
class Pick:
    case: int = 0

@system
def fill(ant: Kind) -> None:
    ant.scatter(3)

def both(a, b):
    return (a > 0) + (b > 0)

def to_cents(x):
    return round(x, 2)

@system(on="ant")
def rule(me: Entity, body: Body, ant: Kind, rock: Kind, earlier: Before[Kind], pick: Pick, rng: Random) -> None:
    one = body.one
"""
ENDING = """
rules = [rule.using(earlier="ant")]
scenario = Scenario(kinds={"ant": [Position, Body], "rock": [Body]}, space=Plane(9, 9), setup=[fill], systems=rules)
"""
TENTH = float(np.float32(0.1))
VALUES = {
    "body.value = len([other for other in ant if other is not me])": 2,
    "body.value = sum([other.body is body for other in ant])": 1,
    "body.value = (ant.get(me.id) is me) + (ant.get(9) is me) + 2 * (ant.get(9) != me) + 4 * (rock is ant)": 3,
    "body.value = len([other for other in earlier if other == me]) + (me in ant)": 2,
    "body.value = 2 ** -one + (3 * one) ** 39 % 10": 0.5 + 7,
    "body.value = float(4 * one) ** -one": 0.25,
    "body.value = (-7 * one >> 70) + (one << 62 >> 61)": 1,
    "body.value = round(2.5 * one) + round(-3.5 * one) + round(1250 * one, -2)": 1198,
    "body.value = round(2.675 * one, 2)": 2.67,
    "body.value = to_cents(0.285 * one) + to_cents(1.115 * body.v[0])": 0.28 + 1.12,
    "body.value = (2**53 + one == 2.0**53) + 2 * (2**63 - 2 + one < 2.0**63)": 2,
    "body.value = (2**53 + one) / 3": 3002399751580331.0,
    "body.value = sorted([(k % 2, k) for k in range(40)], key=lambda pair: pair[0], reverse=True)[21][1]": 2,
    "body.v[1:] += body.v[:-1]; body.value = body.v[3]": 2,
    "body.value = body.v.flat[-one] + (0.5 in [0, one])": 1,
    'body.value = f"{0.1 * one} {one > 0} {1e22 * one}" == "0.1 True 1e+22"': 1,
    "body.value = body.single[0] * 3 + (body.single * 3).sum()": TENTH * 3 + (TENTH * 3 + TENTH * 3 + TENTH * 3),
    "body.value = ant.near(me, 99)[np.argmax(body.v)].id * 0 + rng.integer(body.small[0] // 100)": 0,
    "body.value = both(one, one)": 2,
    "k = 0.5; ks = [[k for k in range(k)] for k in range(3)]; ks = [ks for ks in ks[2]]; body.value = k + ks[1]": 1.5,
}
ERRORS = {
    "for other in ant.near(me, 0): best = other\n        body.value = best.id": "`best` has no value",
    "if one > 1: count = 3\n        body.value = count": "`count` has no value",
    "if one > 1: values = np.ones(2)\n        body.value = values[0]": "`values` has no value",
    "body.one = 2**62 * (one + 1)": "overflows 64 bits|does not fit",
    "body.value = one << -one": "negative",
    "body.value = int(math.inf * one)": "cannot become an int|infinity",
    "body.value = round(math.nan * one)": "cannot become an int|NaN",
    "body.value = max(0.0, math.sqrt(-one))": "domain|nonnegative",
    "body.value = max(0.0, math.log(one - 1))": "domain|positive",
    "body.value = math.exp(1000 * one)": "too large|range",
    "body.value = (one - 1.0) ** -1": "division by zero",
    "body.value = body.v[0] / (one - 1)": "division by zero",
    "body.v /= np.zeros(4)": "division by zero",
    "body.v += np.ones(3)": "shapes",
    "np.add(body.v, 1.0, out=np.ones(2))": "shapes|broadcast",
    "body.v[(2**63 - 1) * one + 3] = 1": "out of range|IndexError|OverflowError",
    "body.v[(2**63 - 1) * one + (2**63 - 1) * one] = 1": "overflows|IndexError|OverflowError|out of range",
    "body.v.flat[4 * one] = 1": "out of range",
    "body.v[np.array([0, 9])] = 1": "out of range",
    "body.small[0] = 200 * one": "does not fit in int8",
    "body.small[body.small < 0] = 200 * one": "does not fit in int8",
    "body.small[:0] = 200 * one": "does not fit in int8",
    "body.small += body.small": "does not fit in int8",
    "body.small[:] = np.array([1, 300])": "does not fit in int8",
    "body.value = body.small[0] * 2": "does not fit in int8|overflows the type",
    "body.value = sorted([1.0, math.nan * one])[one + 5]": "NaN cannot be sorted|out of range",
    "body.value = np.linalg.inv(np.zeros((2, 2)))[0, 0]": "LinAlgError",
}
REFUSED = {
    "body.value = both(body.v[0], one)": (r"int\(\)", "return (a > 0) + (b > 0)"),
    "body.value = earlier[1] is me": ("Use `==`", None),
    "body.value = one is body.one": ("Use `==`", None),
    "for k in {1, one}: body.value = k": ("no order", None),
    "body.one = 2**63": ("overflows 64 bits", None),
    "body.value = np.zeros(2, np.float32)[0]": ("64 bits", None),
    "body.value = rng.integer(2.5)": ("must be an int", None),
    "try: body.value = 1 / one\n    except Exception: pass": ("`try`", "try: body.value = 1 / one"),
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    def load(lines):
        path = tmp_path_factory.mktemp("user") / "model.py"
        cases = (f"    if pick.case == {case}:\n        {line}\n" for case, line in enumerate(lines))
        path.write_text(PRELUDE + "".join(cases).replace("\n    except", "\n        except") + ENDING)
        return runpy.run_path(str(path))["scenario"]

    return load


@pytest.fixture(scope="module")
def cases(load):
    return load([*VALUES, *ERRORS, 'print(me.id, f"{body.v[0] / 3}", body.small, one > 0, None)'])


@pytest.mark.parametrize(("case", "line"), list(enumerate(VALUES)))
def test_pythons_value(cases, debug, case, line):
    assert cases.world(debug=debug, set={"pick.case": case}).step()["ant"].body.value.tolist() == [VALUES[line]] * 3


@pytest.mark.parametrize(("case", "line"), list(enumerate(ERRORS, len(VALUES))))
def test_an_error_at_the_line(cases, debug, case, line):
    with pytest.raises(EcotopeError, match=ERRORS[line]) as error:
        cases.world(debug=debug, set={"pick.case": case}).step()
    assert str(error.value).splitlines()[1].strip() == line.splitlines()[-1].strip()


def test_an_empty_array_shows_nothing_that_memory_held(load):
    rule = "body.value = np.full(40, 3.0).sum(); body.value += np.empty(40).sum()"
    assert load([rule]).world().step()["ant"].body.value.tolist() == [120] * 3


def test_printed_lines_are_pythons_in_pythons_order(cases, capsys):
    printed = []
    for debug in False, True:
        cases.world(3, debug=debug, set={"pick.case": len(VALUES) + len(ERRORS)}).step(4)
        printed.append(capsys.readouterr().out.splitlines())
    assert printed[0] == printed[1] and "2 0.3333333333333333 [100 100] True None" in printed[0]
    assert [line[0] for line in printed[0]] != list("123" * 4)


@pytest.mark.parametrize("line", REFUSED)
def test_what_would_differ_is_refused(load, line):
    message, shown = REFUSED[line]
    with pytest.raises(EcotopeError, match=message) as error:
        load([line]).world()
    assert str(error.value).splitlines()[1].strip().endswith((shown or line, "pass"))


@state
class Results:
    values: np.ndarray = array(8, 4000)


def calculate(x, y, into):
    for k in range(len(x)):
        a, b = float(x[k]), float(y[k])
        into[0, k], into[1, k], into[2, k], into[3, k] = a**2, a**3, abs(a) ** 0.5, math.hypot(a, b)
        into[4, k], into[5, k], into[6, k] = round(round(b, 3), 2), np.tanh(b), x[: k + 1].sum()
    into[7] = np.exp(y) + y**3


@system
def work(x: Data, y: Data, results: Results) -> None:
    calculate(x, y, results.values)


def test_powers_sums_and_ufuncs_have_pythons_bits():
    world = Scenario(systems=[work]).world()
    for seed in range(5):
        rng, expected = np.random.default_rng(seed), np.zeros((8, 4000))
        x, y = rng.normal(size=4000) * 10.0 ** rng.integers(-3, 4, 4000), rng.normal(size=4000)
        world.provide("x", x), world.provide("y", y)
        calculate(x, y, expected)
        assert (world.step().state(Results).values != expected).sum(axis=1).tolist() == [0] * 8


def test_random_rules_agree_with_plain_python():
    tally = Counter()
    assert [str(finding) for finding in fuzz(0, 24, tally, shrink=False)] == []
    assert tally["values"] > 90 and tally["errors"] > 10


@component
class Count:
    small: np.uint8 = 200
    whole: int = 2**62


@pytest.mark.parametrize(
    "line",
    [
        "count.small += 100",
        "count.small = count.small * 2 // 2",
        "count.small = np.array([-1])",
        "count.small[:] = count.whole",
        "np.add.at(count.small, [0] * 60, 1)",
        "count.whole *= 2",
        "count.whole[0] = 0.5",
    ],
)
def test_a_column_does_not_overflow(line):
    @column_system
    def change(count: Count) -> None:
        exec(line, {"count": count, "np": np})

    world = Scenario(kinds={"ant": [Count]}, systems=[change]).world(debug=True)
    world.spawn("ant")
    with pytest.raises(EcotopeError, match=r"does not fit|overflows|stores a float"):
        world.step()
    assert (world["ant"].count.small[0], world["ant"].count.whole[0]) == (200, 2**62)


@component
class Mood:
    value: float


@column_system
def swing(mood: Mood) -> None:
    mood.value += np.random.normal(size=len(mood)) + random.random()


def test_global_generators_follow_the_seed_and_the_programs_own_draws_go_on():
    def moods(seed, arenas=1, episode=0):
        world = Scenario(kinds={"ant": [Mood]}, systems=[swing]).world(seed, debug=True, arenas=arenas, episode=episode)
        world.spawn("ant", arena=arenas - 1)
        return [world.step().columns("ant", arenas - 1).mood.value[0] for _ in range(2)]

    random.seed(5), np.random.seed(5)
    first = moods(1, episode=2)
    assert (random.random(), np.random.random()) == (random.Random(5).random(), np.random.RandomState(5).random())
    assert first == moods(1, arenas=3) and first[1] != 2 * first[0]
    assert moods(2, episode=2) != first != moods(1)
