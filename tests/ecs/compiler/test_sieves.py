"""Vector code gives the digests of plain Python, which has none, whatever the processor and the number of rows."""

import math
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ecotope.ecs import (
    Arena,
    EcotopeError,
    Entity,
    Grid,
    Kind,
    Layer,
    Position,
    Random,
    Scenario,
    array,
    component,
    optional,
    settings,
    system,
)
from ecotope.ecs.compiler.backend import linking
from ecotope.ecs.compiler.backend.sieves import sieves_of


@component
class Body:
    x: float
    y: float
    n: int
    small: np.int8
    awake: bool
    light: np.float32
    marks: np.ndarray = array(3)


@component
class Shell:
    layers: int


@settings
class Herd:
    count: int = 100
    doom: int = 0


@system
def populate(ant: Kind, herd: Herd, warmth: Layer, rng: Random):
    for born in ant.scatter(herd.count):
        born.body.x, born.body.n, born.shell.active = rng.uniform(-2, 2), rng.between(-9, 9), rng.chance(0.5)
        warmth[born] = rng.uniform()


@system
def roam(me: Entity, position: Position, body: Body, warmth: Layer, herd: Herd, rng: Random):
    position.wander()
    body.marks[0] = body.x * rng.normal()
    body.y = 0.5 * body.y + body.marks[rng.integer(3)] + warmth[position]
    if body.x > 1 or (body.awake and body.n % 3 == 0):
        body.n = (body.n * 7 + 3) // (body.n % 5 + 1) % 101 - 50
        body.x = -math.sqrt(abs(body.y)) / (me.id - herd.doom)
    elif rng.chance(0.4):
        body.x = min(body.x + rng.uniform(), 2.5)
        body.small, body.awake, body.light = int(body.y) % 100, not body.awake, body.x / 3
    elif rng.chance(0.1):
        body.x = math.sin(body.y)


@system
def harden(shell: Shell, body: Body):
    shell.layers += (-1, 0, 2)[body.n % 3]


@system
def turn_over(me: Entity, body: Body, rng: Random):
    body.marks[1] += 0.25
    if rng.chance(0.1):
        me.kill()
    elif body.x < 0.5 and rng.chance(0.2):
        child = me.copy()
        child.body.x += child.id % 3


ANTS = Scenario(
    kinds={"ant": [Position, Body, optional(Shell)]},
    space=Grid(12, 9),
    layers={"warmth": 0.0},
    setup=[populate],
    systems=[roam, harden, turn_over],
)


def digest(count, **options):
    return ANTS.world(count, set={"herd.count": count}, **options).step(6).digest()


@pytest.mark.parametrize("count", [31, 32, 33, 47, 100, 600])
def test_any_number_of_rows(count):
    assert digest(count) == digest(count, debug=True)


def test_threads_share_a_sifted_loop():
    assert digest(30_003, threads=3) == digest(30_003, threads=1)


def test_a_fault_in_one_lane_is_reported_at_its_line():
    with pytest.raises(EcotopeError, match=r"(?s)herd.doom.*division by zero"):
        ANTS.world(set={"herd.doom": 21, "herd.count": 900}).step(200)


def test_a_processor_without_wide_vectors_gives_the_same():
    script = "from tests.ecs.compiler.test_sieves import digest; print(digest(100))"
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    run = subprocess.run(
        [sys.executable, "-c", script], env=environment, cwd=Path(__file__).parents[3], capture_output=True, text=True
    )
    assert run.stdout.strip() == digest(100), run.stderr


REALS = ["body.x", "body.y", "body.light", "body.marks[body.n % 3]", "body.marks[2]", "rng.uniform()", "rng.normal()"]
WHOLES = ["body.n", "body.small", "me.id", "me.age", "arena.tick", "rng.between(-4, 4)", "int(body.awake)", "7"]


def random_block(rng, depth):
    def real(level=2):
        forms = [
            "({} + {})",
            "({} * {})",
            "min({}, {})",
            "abs({} - {})",
            "({} / (1 + abs({})))",
            "({} if {} > 0 else 1.5)",
        ]
        return rng.choice(forms).format(real(level - 1), real(level - 1)) if level else rng.choice(REALS + WHOLES[:2])

    def whole(level=2):
        forms = ["({} + {})", "({} * {})", "max({}, {})", "({} // (1 + abs({})))", "({} ^ {})", "({} % (2 + abs({})))"]
        return rng.choice(forms).format(whole(level - 1), whole(level - 1)) if level else rng.choice(WHOLES)

    lines = []
    for _ in range(3):
        if depth and rng.random() < 0.6:
            test = rng.choice([f"{real(1)} > 0.3", f"{whole(1)} % 2 == 0", "rng.chance(0.3)", "body.awake"])
            first, second = (["    " + line for line in random_block(rng, depth - 1)] for _ in range(2))
            lines += [f"if {test}:", *first, *rng.choice([["else:", *second], ["    return"]])]
        else:
            target = rng.choice(["body.x", "body.y", "body.light", "body.marks[0]", "body.marks[2]"])
            stores = [f"{target} = min(max({real()}, -3.0), 3.0)", f"body.n = {whole()} % 41 - 20"]
            lines.append(rng.choice([*stores, f"body.small = {whole(1)} % 9", f"body.awake = {real(1)} < 0"]))
    return lines


@pytest.mark.parametrize("seed", range(int(os.environ.get("SIEVE_SEEDS", 1))))
def test_random_rules_are_vectorised_and_agree_with_plain_python(seed, monkeypatch, tmp_path):
    rng, rules, made = random.Random(seed), [], []
    for number in range(4):
        head = f"def rule_{number}(me: Entity, body: Body, arena: Arena, rng: Random):"
        names = {"Entity": Entity, "Body": Body, "Arena": Arena, "Random": Random, "__name__": "rules"}
        exec("\n    ".join([head, *random_block(rng, 1)]), names)
        rules.append(system(names[f"rule_{number}"]).every(1))  # a loop of its own

    def noting(*given):
        made.append(str(sieves := sieves_of(*given)))
        return sieves

    monkeypatch.setattr(linking, "sieves_of", noting)
    monkeypatch.setenv("ECOTOPE_CACHE", str(tmp_path))
    scenario = ANTS.extend(remove=[roam, harden], systems=rules)
    compiled, plain = (scenario.world(seed, debug=debug).step(8) for debug in (False, True))
    assert compiled.digest() == plain.digest()
    assert made[0].count("define internal i64 @sieve") >= 3 and "fcmp" in made[0] and "x double>" in made[0]
