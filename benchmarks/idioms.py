"""Everyday Python beside the loop that it stands for. Each pair must give the same numbers."""

import itertools
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ecotope.ecs import Grid, Kind, Position, Random, Scenario, component, settings, state, system

from .harness import Row, race, within
from .peers.outcome import Outcome

COUNT, TICKS, GROUPS = 2000, 10, 5
PAYOFF = {(True, True): 3, (True, False): 0, (False, True): 5.5, (False, False): 1}
RATES, RATE_ARRAY = [1, 0.5, 2, 0.25, 4], np.array([1, 0.5, 2, 0.25, 4])


@component
class Body:
    wealth: float
    group: int
    kind: bool


@settings
class Trial:
    case: int = 0


@state
class Result:
    total: float


def sum_idiom(me, people):
    return sum(other.body.wealth for other in people.near(me, 2) if other.body.group == me.body.group)


def sum_loop(me, people):
    total = 0.0
    for other in people.near(me, 2):
        if other.body.group == me.body.group:
            total += other.body.wealth
    return total


def count_idiom(me, people):
    return len([other for other in people.near(me, 2) if other.body.kind])


def count_loop(me, people):
    count = 0
    for other in people.near(me, 2):
        if other.body.kind:
            count += 1
    return count


def any_idiom(me, people):
    return any(other.body.wealth > 0.97 for other in people.near(me, 2))


def any_loop(me, people):
    for other in people.near(me, 2):  # noqa: SIM110
        if other.body.wealth > 0.97:
            return True
    return False


def max_idiom(me, people):
    return max(people.near(me, 2), key=lambda other: abs(other.body.wealth - me.body.wealth), default=me).id


def max_loop(me, people):
    best, most = me, -1.0
    for other in people.near(me, 2):
        if (gap := abs(other.body.wealth - me.body.wealth)) > most:
            best, most = other, gap
    return best.id


def map_idiom(me, people):
    return math.prod(map(lambda other: other.body.wealth + 0.5, filter(lambda o: o.body.kind, people.near(me, 2))))


def map_loop(me, people):
    product = 1.0
    for other in people.near(me, 2):
        if other.body.kind:
            product *= other.body.wealth + 0.5
    return product


def pairs_idiom(me, people):
    return sum(a.body.group == b.body.group for a, b in itertools.combinations(people.near(me, 2), 2))


def pairs_loop(me, people):
    found, count = people.near(me, 2), 0
    for first in range(len(found)):
        for second in range(first + 1, len(found)):
            count += found[first].body.group == found[second].body.group
    return count


def product_idiom(me, people):
    x, y = me.position
    return sum(people.any_at((x + dx, y + dy)) for dx, dy in itertools.product((-1, 0, 1), repeat=2))


def product_loop(me, people):
    count = 0
    for dx in (-1, 0, 1):
        for dy in (-1, 0, 1):
            count += people.any_at((me.position.x + dx, me.position.y + dy))
    return count


def sorted_idiom(me, people):
    return sorted([me, *people.near(me, 2)], key=lambda other: other.body.wealth)[-1].id


def sorted_loop(me, people):
    ranked = [me]
    for other in people.near(me, 2):
        ranked.append(other)
        place = len(ranked) - 1
        for earlier in range(place - 1, -1, -1):
            if ranked[earlier].body.wealth <= other.body.wealth:
                break
            ranked[place], place = ranked[earlier], earlier
        ranked[place] = other
    return ranked[-1].id


def mean_idiom(me, people):
    wealths = [other.body.group for other in people.near(me, 2)]
    return np.mean(wealths) if wealths else 0.0


def mean_loop(me, people):
    wealths, total = [], 0
    for other in people.near(me, 2):
        wealths.append(other.body.group)
    for wealth in wealths:
        total += wealth
    return total / len(wealths) if wealths else 0.0


def counter_idiom(me, people):
    return max(Counter(other.body.group for other in people.near(me, 2)).values(), default=0)


def counter_loop(me, people):
    """Like a Counter, it does not know which groups there are."""
    groups, counts = [], []
    for other in people.near(me, 2):
        for place in range(len(groups)):
            if groups[place] == other.body.group:
                counts[place] += 1
                break
        else:
            groups.append(other.body.group)
            counts.append(1)
    return max(counts, default=0)


def set_idiom(me, people):
    return len({other.body.group for other in people.near(me, 2)})


def set_loop(me, people):
    seen = []
    for other in people.near(me, 2):
        if other.body.group not in seen:
            seen.append(other.body.group)
    return len(seen)


def dict_idiom(me, people):
    return sum(PAYOFF[me.body.kind, other.body.kind] for other in people.near(me, 2))


def dict_loop(me, people):
    total = 0.0
    for other in people.near(me, 2):
        total += (3.0 if other.body.kind else 0.0) if me.body.kind else 5.5 if other.body.kind else 1.0
    return total


def table_idiom(me, people):
    return sum(RATES[other.body.group] for other in people.near(me, 2))


def table_loop(me, people):
    total = 0.0
    for other in people.near(me, 2):
        total += RATE_ARRAY[other.body.group]
    return total


PAIRS = {
    "`sum` of a generator": (sum_idiom, sum_loop),
    "`len` of a comprehension": (count_idiom, count_loop),
    "`any`": (any_idiom, any_loop),
    "`max` with `key`": (max_idiom, max_loop),
    "`map`, `filter` and `prod`": (map_idiom, map_loop),
    "`combinations`": (pairs_idiom, pairs_loop),
    "`product`": (product_idiom, product_loop),
    "`sorted` with `key`": (sorted_idiom, sorted_loop),
    "`np.mean` of a list": (mean_idiom, mean_loop),
    "`Counter`": (counter_idiom, counter_loop),
    "A set": (set_idiom, set_loop),
    "A global dict": (dict_idiom, dict_loop),
    "A global list": (table_idiom, table_loop),
}


@system
def fill(people: Kind, rng: Random):
    for born in people.scatter(COUNT):
        born.body.wealth, born.body.group, born.body.kind = rng.uniform(), rng.integer(GROUPS), rng.chance(0.5)


def _system_of(case: int, function: Callable[..., float]):
    def run(people: Kind, trial: Trial, result: Result):
        if trial.case == case:
            for me in people:
                result.total += function(me, people)

    run.__name__ = run.__qualname__ = function.__name__
    return system(run)


def _side(scenario: Scenario, case: int, seed: int) -> Outcome:
    world = scenario.world(seed, set={"trial.case": case}, threads=1).step()
    started = time.thread_time()
    world.step(TICKS)
    return Outcome(COUNT * TICKS, {"total": world.state(Result).total}, time.thread_time() - started)


def rows() -> Iterator[Row]:
    systems = [_system_of(*pair) for pair in enumerate(itertools.chain(*PAIRS.values()))]
    kinds = {"people": [Position, Body]}
    scenario = Scenario(kinds=kinds, space=Grid(60, 60, wrap=True), setup=[fill], systems=systems)
    for number, work in enumerate(PAIRS):
        sides = {"idiom": partial(_side, scenario, 2 * number), "loop": partial(_side, scenario, 2 * number + 1)}
        idiom, loop = race(sides, range(15)).values()
        if not all(
            math.isclose(a.statistics["total"], b.statistics["total"]) for a, b in zip(idiom, loop, strict=True)
        ):
            raise SystemExit(f"{work}: the idiom and its loop differ")
        yield within(work, idiom, "its loop", loop, 1.2)
