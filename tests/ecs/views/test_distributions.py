"""The rarer draws against SciPy, and picking and shuffling against counting."""

import enum
import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy import special, stats

from ecotope.ecs import EcotopeError, Grid, Kind, Position, Random, Scenario, array, component, settings, state, system

UNLIKELY = 1e-5
Law = enum.Enum("Law", "RANDOM POISSON EXPONENTIAL BINOMIAL LOGNORMAL GAMMA BETA")
Pick = enum.Enum("Pick", "WEIGHTED REPEATS SAMPLE SHUFFLE BEREAVED")


@component
class Drawn:
    real: float
    whole: int


@state
class Asked:
    """A state, since settings cannot be infinite."""

    law: Law = Law.RANDOM
    a: float = 0.0
    b: float = 0.0
    n: int = 0


@settings
class Crowd:
    count: int = 200_000


@system
def gather(agent: Kind, crowd: Crowd) -> None:
    for _ in range(crowd.count):
        agent.spawn()


@system
def draw(drawn: Drawn, asked: Asked, rng: Random) -> None:
    if asked.law == Law.RANDOM:
        drawn.real = rng.random()
    elif asked.law == Law.POISSON:
        drawn.whole = rng.poisson(asked.a)
    elif asked.law == Law.EXPONENTIAL:
        drawn.real = rng.exponential(asked.a)
    elif asked.law == Law.BINOMIAL:
        drawn.whole = rng.binomial(asked.n, asked.a)
    elif asked.law == Law.LOGNORMAL:
        drawn.real = rng.lognormal(asked.a, asked.b)
    elif asked.law == Law.GAMMA:
        drawn.real = rng.gamma(asked.a, asked.b)
    else:
        drawn.real = rng.beta(asked.a, asked.b)


LAWS = Scenario(kinds={"agent": [Drawn]}, setup=[gather], systems=[draw])


def drawn(law, a=0.0, b=0.0, n=0, count=200_000, debug=False):
    world = LAWS.world(set={"crowd.count": count}, debug=debug)
    asked = world.state(Asked)
    asked.law, asked.a, asked.b, asked.n = law, a, b, n
    values = world.step()["agent"].drawn
    return np.array(values.whole if law in (Law.POISSON, Law.BINOMIAL) else values.real)


def assert_follows(values, cdf):
    """Counted between edges that reach far into both tails. The edges come from draws that are left out."""
    shares = [1e-3, 3e-3, *np.linspace(0.01, 0.99, 50), 0.997, 0.999]
    edges = np.unique(np.quantile(values[:20_000], shares, method="nearest"))
    counts = np.bincount(np.searchsorted(edges, values[20_000:]), minlength=len(edges) + 1)
    expected = np.diff([0, *cdf(edges), 1]) * counts.sum()
    possible = expected > 1e-6
    assert counts[~possible].sum() == 0 and possible.sum() > 1
    assert stats.chisquare(counts[possible], expected[possible]).pvalue > UNLIKELY


CASES = [
    ((Law.RANDOM,), stats.uniform().cdf),
    *(((Law.POISSON, mean), stats.poisson(mean).cdf) for mean in (1e-3, 0.7, 9.99, 10, 10.5, 31.7, 400, 1e6)),
    *(((Law.EXPONENTIAL, mean), stats.expon(scale=mean).cdf) for mean in (1e-300, 2.5, 1e300)),
    *(
        ((Law.BINOMIAL, p, 0, n), stats.binom(n, p).cdf)
        for n, p in [(1, 0.5), (7, 0.9), (19, 0.5), (20, 0.5), (41, 0.25), (100, 0.83), (10**6, 0.3), (10**4, 1e-3)]
    ),
    ((Law.BINOMIAL, 3e-18, 0, 10**18), stats.poisson(3).cdf),
    ((Law.BINOMIAL, 4e-17, 0, 10**18), stats.poisson(40).cdf),
    *(((Law.LOGNORMAL, m, s), stats.lognorm(s, scale=math.exp(m)).cdf) for m, s in [(1, 0.5), (-300, 50), (0, 1e-9)]),
    *(((Law.GAMMA, k, s), stats.gamma(k, scale=s).cdf) for k, s in [(0.02, 1), (0.5, 1e200), (1, 2), (7.5, 0.1)]),
    *(
        ((Law.BETA, a, b), stats.beta(a, b).cdf)
        for a, b in [(0.02, 3), (0.5, 0.5), (1, 1), (2, 9), (1e6, 3), (0.3, 1e12)]
    ),
]


@pytest.mark.parametrize(("asked", "cdf"), CASES, ids=[str(asked) for asked, _ in CASES])
def test_a_draw_follows_its_law_and_is_that_of_plain_python(asked, cdf):
    values = drawn(*asked)
    assert_follows(values, cdf)
    assert drawn(*asked, count=150, debug=True).tobytes() == values[:150].tobytes()


@pytest.mark.parametrize(
    ("asked", "mean", "variance"),
    [
        ((Law.POISSON, 1e15), 10**15, 1e15),
        ((Law.POISSON, 2.0**62), 2**62, 2.0**62),
        ((Law.BINOMIAL, 0.5, 0, 2**63 - 1), 2**62, 2.0**61),
        ((Law.BINOMIAL, 0.875, 0, 8 * 10**15), 7 * 10**15, 0.875e15),
        ((Law.GAMMA, 1e18, 1), 1e18, 1e18),
        ((Law.BETA, 1e16, 1e16), 0.5, 1 / 8e16),
    ],
)
def test_huge_parameters_give_the_normal_law(asked, mean, variance):
    values = drawn(*asked)
    assert_follows((values - mean) / math.sqrt(variance), stats.norm.cdf)
    assert drawn(*asked, count=150, debug=True).tobytes() == values[:150].tobytes()
    if values.dtype.kind == "i":  # although a float could not hold the last digits
        assert stats.chisquare(np.bincount(values % 8)).pvalue > UNLIKELY


@pytest.mark.parametrize("a", [1e-5, 1e-300, 5e-324])
def test_beta_with_tiny_parameters_falls_at_either_end(a):
    values = drawn(Law.BETA, a, 3 * a)
    assert stats.binomtest(int((values > 0.5).sum()), len(values), 0.25).pvalue > UNLIKELY
    assert np.isin(values.round(3), [0, 1]).mean() > 0.999


def test_gamma_with_a_tiny_shape_underflows_as_often_as_it_should():
    values = drawn(Law.GAMMA, 1e-3, 1)
    assert stats.binomtest(int((values < 1e-300).sum()), len(values), special.gammainc(1e-3, 1e-300)).pvalue > UNLIKELY


@pytest.mark.parametrize(
    ("asked", "value"),
    [
        ((Law.POISSON, 0), 0), ((Law.EXPONENTIAL, 0), 0), ((Law.GAMMA, 0, 1), 0), ((Law.GAMMA, 2, 0), 0),
        ((Law.LOGNORMAL, 0, 0), 1), ((Law.BINOMIAL, 0, 0, 50), 0), ((Law.BINOMIAL, 1, 0, 50), 50),
        ((Law.BINOMIAL, 0.5, 0, 0), 0), ((Law.BETA, 1e308, 1e308), 0.5),
    ],
)  # fmt: skip
def test_a_law_without_spread(debug, asked, value):
    assert set(drawn(*asked, count=20, debug=debug)) == {value}


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ((Law.POISSON, -1), "negative"), ((Law.POISSON, math.inf), "infinite"), ((Law.POISSON, 1e19), "too large"),
        ((Law.EXPONENTIAL, -1), "negative"), ((Law.EXPONENTIAL, 1.7e308), "too large"),
        ((Law.GAMMA, -1, 1), "negative"), ((Law.GAMMA, 1, -1), "negative"), ((Law.GAMMA, 1e300, 1e300), "too large"),
        ((Law.LOGNORMAL, 0, -1), "negative"), ((Law.LOGNORMAL, 800, 1), "too large"),
        ((Law.LOGNORMAL, -math.inf, 1), "infinite"), ((Law.BETA, 0, 1), "above 0"), ((Law.BETA, 1, math.inf), "finite"),
        ((Law.BINOMIAL, 1.5, 0, 3), "from 0 to 1"), ((Law.BINOMIAL, 0.5, 0, -3), "not negative"),
    ],
)  # fmt: skip
def test_bad_parameters_are_errors_at_the_users_line(debug, asked, message):
    with pytest.raises(EcotopeError, match=rf"(?s)test_distributions.py.*{message}"):
        drawn(*asked, count=50, debug=debug)


@component
class Picked:
    """Each is a number whose digits are what was picked: from a list, array, tuple, query's result and kind."""

    digits: int = array(5)


@settings
class Picking:
    pick: Pick = Pick.WEIGHTED
    count: int = 30_000
    k: int = 2
    last_weight: float = 5.0
    more_weights: int = 0


def number(digits):
    total = 0
    for digit in digits:
        total = 10 * total + digit
    return total


def ids(entities):
    return number([entity.id for entity in entities])


@system
def lay_out(thing: Kind, agent: Kind, picking: Picking) -> None:
    for x in range(5):
        thing.spawn((x, 0))
    for _ in range(picking.count):
        agent.spawn()


@system
def pick(picked: Picked, thing: Kind, picking: Picking, rng: Random) -> None:
    listed, values, fixed, found = [1, 2, 3, 4, 5], np.arange(1, 6), (1, 2, 3, 4, 5), thing.near((2, 0), 2)
    out, k = picked.digits, picking.k
    if picking.pick == Pick.WEIGHTED:
        weights = [0, 1, 0, picking.last_weight / 2.5, picking.last_weight] + [1.0] * picking.more_weights
        out[0], out[1] = rng.choice(listed, weights), rng.choice(values, weights=np.array(weights))
        out[2] = rng.choice(range(1, 6), (0, 1, 0, 2.0, 5))
        out[3], out[4] = rng.choice(found, weights).id, rng.choice(thing, weights).id
    elif picking.pick == Pick.REPEATS:
        weights = [0, 1, 0, 2, picking.last_weight] + [1.0] * picking.more_weights
        out[0], out[1] = number(rng.choices(listed, weights, k=k)), number(rng.choices(values, np.array(weights), k))
        out[2], out[3] = number(rng.choices((2, 4, 4, 5, 5, 5, 5, 5), k=k)), ids(rng.choices(found, weights, k=k))
        out[4] = ids(rng.choices(thing, weights=weights, k=k))
    elif picking.pick == Pick.SHUFFLE:
        rows = np.arange(1, 11).reshape(5, 2)
        rng.shuffle(listed)
        rng.shuffle(values)
        rng.shuffle(rows)
        rng.shuffle(found)
        out[0], out[1], out[2], out[3] = number(listed), number(values), number(rows[:, 1] // 2), ids(found)
        entities = [entity for entity in thing]
        rng.shuffle(entities)
        out[4] = ids(entities)
    else:
        if picking.pick == Pick.BEREAVED:
            for entity in found:
                if entity.id > 2:
                    entity.kill()
        out[0], out[1] = number(rng.sample(listed, k)), number(rng.sample(values, k))
        out[2], out[3], out[4] = number(rng.sample(fixed, k)), ids(rng.sample(found, k)), ids(rng.sample(thing, k))


PICKS = Scenario(kinds={"thing": [Position], "agent": [Picked]}, space=Grid(5, 1), setup=[lay_out], systems=[pick])


def picked(debug=False, seed=0, **changes):
    world = PICKS.world(seed, set={f"picking.{name}": value for name, value in changes.items()}, debug=debug)
    return np.array(world.step()["agent"].picked.digits)


def assert_as_often(picks, shares):
    for column in picks.T:
        counts = Counter(column.tolist())
        assert counts.keys() == shares.keys()
        expected = [share * len(column) / sum(shares.values()) for share in shares.values()]
        assert stats.chisquare([counts[value] for value in shares], expected).pvalue > UNLIKELY


def test_choice_follows_the_weights():
    assert_as_often(picked(), {2: 1, 4: 2, 5: 5})


def test_choices_follow_the_weights_independently():
    pairs = itertools.product({2: 1, 4: 2, 5: 5}.items(), repeat=2)
    assert_as_often(picked(pick=Pick.REPEATS, k=2), {number([a, b]): m * n for (a, m), (b, n) in pairs})


@pytest.mark.parametrize(("way", "k"), [(Pick.SAMPLE, 1), (Pick.SAMPLE, 2), (Pick.SAMPLE, 3), (Pick.SHUFFLE, 5)])
def test_every_order_is_as_likely(way, k):
    assert_as_often(picked(pick=way, k=k), {number(order): 1 for order in itertools.permutations(range(1, 6), k)})


@pytest.mark.parametrize("way", Pick)
def test_plain_python_picks_the_same(way):
    assert np.array_equal(picked(pick=way, count=20), picked(True, pick=way, count=20))


def test_a_sample_passes_over_those_killed_since_the_query():
    assert {picked(seed=seed, pick=Pick.BEREAVED, count=1)[0, 3] for seed in range(40)} == {12, 21}


def test_a_sample_of_none_is_empty(debug):
    assert not picked(debug, pick=Pick.SAMPLE, k=0, count=2).any()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"last_weight": -1}, "negative"),
        ({"last_weight": 1.7e308}, "less than infinity"),
        ({"more_weights": 1}, "one weight for each"),
        ({"pick": Pick.REPEATS, "more_weights": 1}, "one weight for each"),
        ({"pick": Pick.REPEATS, "k": -1}, "not negative"),
        ({"pick": Pick.SAMPLE, "k": 6}, "cannot be larger"),
        ({"pick": Pick.SAMPLE, "k": -1}, "not negative"),
        ({"pick": Pick.BEREAVED, "k": 3}, "cannot be larger"),
    ],
)
def test_bad_picks_are_errors(debug, changes, message):
    with pytest.raises(EcotopeError, match=message):
        picked(debug, count=1, **changes)
