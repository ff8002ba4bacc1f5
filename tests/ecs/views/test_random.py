"""Draws follow their laws, and streams that differ by one in any key are unrelated."""

import numpy as np
import pytest
from scipy import stats

from ecotope.ecs import Kind, Random, Scenario, component, settings, system

UNLIKELY = 1e-4


@component
class Draws:
    first: float
    second: float
    normal: float
    die: int
    coin: bool
    other: float
    meals: int


@component
class Crumb:
    pass


@settings
class Crowd:
    count: int = 50_000


@system
def gather(agent: Kind, crumb: Kind, crowd: Crowd) -> None:
    crumb.spawn()
    for _ in range(crowd.count):
        agent.spawn()


@system
def draw(draws: Draws, rng: Random) -> None:
    draws.first, draws.second = rng.uniform(), rng.uniform(-1, 3)
    draws.normal, draws.die, draws.coin = rng.normal(2, 3), rng.between(1, 6), rng.chance(0.3)


@system
def draw_again(draws: Draws, rng: Random) -> None:
    draws.other = rng.uniform()


@system
def contest(draws: Draws, crumb: Kind) -> None:
    draws.meals += crumb[1].claim()


LOTTERY = Scenario(kinds={"agent": [Draws], "crumb": [Crumb]}, setup=[gather], systems=[draw, draw_again, contest])
ALONE = LOTTERY.set({"crowd.count": 1})


def assert_unrelated(first, second):
    """Pairs of uniform draws fill the square evenly."""
    counts = np.histogram2d(first, second, bins=8, range=[[0, 1], [0, 1]])[0]
    assert stats.chisquare(counts.ravel()).pvalue > UNLIKELY


def test_laws():
    draws = LOTTERY.world().step()["agent"].draws
    assert stats.kstest(draws.second, "uniform", (-1, 4)).pvalue > UNLIKELY
    assert stats.chisquare(np.bincount(draws.die)[1:]).pvalue > UNLIKELY and set(draws.die) == {1, 2, 3, 4, 5, 6}
    assert stats.binomtest(draws.coin.sum(), len(draws), 0.3).pvalue > UNLIKELY


def test_the_normal_law_holds_into_the_tails():
    world = LOTTERY.world()
    values = np.concatenate([(world.step()["agent"].draws.normal - 2) / 3 for _ in range(60)])
    edges = np.array([-np.inf, *np.linspace(-4.2, 4.2, 85), np.inf])
    assert (
        stats.chisquare(np.histogram(values, edges)[0], len(values) * np.diff(stats.norm.cdf(edges))).pvalue > UNLIKELY
    )


def test_neighbouring_draws_entities_systems_and_ticks_are_unrelated():
    world = LOTTERY.world()
    before = world.step().entities("agent")
    first = before["draws.first"]
    assert_unrelated(first, (before["draws.second"] + 1) / 4)
    assert_unrelated(first[::2], first[1::2])
    assert_unrelated(first, before["draws.other"])
    assert_unrelated(first, world.step()["agent"].draws.first)


def test_neighbouring_episodes_and_seeds_are_unrelated():
    by_episode = ALONE.world(arenas=20_000).step().gather("agent")[0]["draws.first"]
    assert_unrelated(by_episode[::2], by_episode[1::2])
    by_seed = np.array([ALONE.world(seed, arenas=2).step().gather("agent")[0]["draws.first"] for seed in range(1500)])
    assert_unrelated(by_seed[::2, 0], by_seed[1::2, 0])
    assert len(set(by_seed.ravel())) == by_seed.size  # the next seed is not the next episode


@pytest.mark.parametrize("count", [2, 7])
def test_contested_food_favours_no_id(count):
    meals = LOTTERY.world(set={"crowd.count": count}).step(20_000)["agent"].draws.meals
    assert meals.sum() == 20_000 and stats.chisquare(meals).pvalue > UNLIKELY


def test_adding_a_system_disturbs_no_other_stream():
    few = LOTTERY.set({"crowd.count": 200})
    compiled, plain = few.world().step(2), few.extend(remove=draw_again).world(debug=True).step(2)
    for name in ("draws.first", "draws.normal", "draws.meals"):
        assert np.array_equal(compiled.rows("agent")[name], plain.rows("agent")[name])
