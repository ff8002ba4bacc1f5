import json
from functools import partial

import numpy as np
import pytest
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits

from ecotope.brains import Channels, Dense, Family, Genome
from ecotope.brains.developmental import Developmental
from ecotope.ecs import EcotopeError, settings
from ecotope.evolution import CMAES, Cma, EvolutionStrategy, Strategy
from ecotope.evolution.arenas import _alike
from ecotope.evolution.strategy import centred_ranks

CHANNELS = Channels(("a", "b", "c"), ("x", "y"))


@settings
class Point(Family):
    name = "point"
    length: int = 2
    at: float = 0.0

    def make(self, channels, rng):
        return np.full(self.length, self.at)


def run(search, fitness, generations):
    return [search.tell([fitness(genes) for genes in search.ask()]) for _ in range(generations)]


def rastrigin(x):
    return -np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x))


def test_ranks_are_scipys():
    scores = np.random.default_rng(0).integers(5, size=40).astype(float)
    assert centred_ranks(scores) == pytest.approx((rankdata(scores) - 1) / 39 - 0.5)


def test_the_strategy_follows_the_published_update():
    options = Strategy(sigma=0.3, rate=0.05, sigma_rate=0.9, decay=0.5, half_life=2)
    search, rng = EvolutionStrategy(Point(length=5, at=1.0), CHANNELS, 9, 0, options=options), np.random.default_rng(0)
    centre, sigma, first, second = np.ones(5), np.full(5, 0.3), 0, 0
    for age in range(1, 8):
        genomes, scores = np.array(search.ask()), rng.normal(size=9)
        assert genomes[0] == pytest.approx(centre, abs=1e-5) and search.centre() == pytest.approx(centre, abs=1e-5)
        assert genomes[1::2] + genomes[2::2] == pytest.approx(np.tile(2 * genomes[0], (4, 1)))
        assert search.tell(scores) == pytest.approx({"centre": scores[0], "sigma": sigma.mean()}, rel=1e-5)
        offsets, ranks = genomes[1::2] - genomes[0], (rankdata(scores[1:])[:, None] - 1) / 7 - 0.5
        gradient = np.mean(offsets * (ranks[::2] - ranks[1::2]) / 2, axis=0)
        first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
        step = first / (1 - 0.9**age) / (np.sqrt(second / (1 - 0.999**age)) + 1e-8)
        centre = centre + 0.05 * 0.5 ** ((age - 1) / 2) * (step - 0.5 * centre)
        change = 0.9 * np.mean((ranks[::2] + ranks[1::2]) / 2 * (offsets**2 - sigma**2) / sigma, axis=0)
        sigma = sigma + np.clip(change, -0.2 * sigma, 0.2 * sigma)


def test_the_strategy_finds_the_bottom_of_a_wide_bowl():
    goal = np.linspace(-1, 1, 300)
    search = EvolutionStrategy(Point(length=300), CHANNELS, None, 0, options=Strategy(half_life=100))
    run(search, lambda genes: -np.sum((genes - goal) ** 2), 200)
    assert abs(search.centre() - goal).max() < 0.1


def test_equal_scores_move_nothing():
    search = EvolutionStrategy(Point(at=1.0), CHANNELS, 10, 0)
    assert run(search, lambda genes: 7.0, 3)[-1] == {"centre": 7.0, "sigma": 0.1}
    assert search.centre().tolist() == [1, 1]


def test_a_hundred_thousand_weights_resume_exactly_on_any_threads():
    def searched(threads, resumed):
        begin = partial(EvolutionStrategy, Point(length=100_000), CHANNELS)
        search = begin(12, 3)
        with threadpool_limits(threads):
            for _ in range(3):
                run(search, lambda genes: genes[::7].sum(), 1)
                if resumed:
                    saved, search = json.dumps(search.save()), begin(4, 99)
                    search.restore(json.loads(saved))
        assert all(genes.base is None for genes in search.ask())  # so a champion keeps no generation alive
        return np.array(search.ask())

    assert np.array_equal(searched(1, False), searched(2, True))


def test_restarts_escape_the_nearest_of_many_hills():
    def best(seed, restarts):
        options = Cma(sigma=2, restarts=restarts, patience=10)
        search, found = CMAES(Point(at=3.0), CHANNELS, None, seed, options=options), -np.inf
        while not search.finished and found < -0.5 and search.generation < 150:
            scores = [rastrigin(genes) for genes in search.ask()]
            search.tell(scores)
            found = max(found, *scores)
        return found

    assert sum(best(seed, 0) > -0.5 for seed in range(4)) <= 2
    assert all(best(seed, 8) > -0.5 for seed in range(4))


def test_a_stalled_search_begins_again_where_it_began_with_more_genomes_and_resumes():
    begin = partial(CMAES, Point(at=5.0), CHANNELS, options=Cma(restarts=2, patience=3))
    search, resumed, sizes = begin(4, 0), begin(4, 0), []
    for generation in range(15):
        assert np.array_equal(search.ask(), resumed.ask())
        assert (search.centre().tolist() == [5, 5]) == (generation in (0, 4, 8))
        sizes.append(len(search.ask()))
        assert run(search, lambda genes: 0.0, 1) == run(resumed, lambda genes: 0.0, 1)
        saved, resumed = json.dumps(resumed.save(), allow_nan=False), begin(7, 1)
        resumed.restore(json.loads(saved))
    assert sizes == [4] * 4 + [8] * 4 + [16] * 7


def test_the_least_sigma_holds_in_the_narrowest_direction():
    search = CMAES(Point(), CHANNELS, 400, 0, options=Cma(least_sigma=0.2))
    run(search, lambda x: -9 * (x[0] + x[1]) ** 2 - (x[0] - x[1]) ** 2, 10)
    narrow, wide = np.sqrt(np.linalg.eigvalsh(np.cov(np.array(search.ask()).T)))
    assert narrow == pytest.approx(0.2, rel=0.15) and wide > 0.4


def test_what_cannot_be_searched_is_refused():
    with pytest.raises(EcotopeError, match=r"6,002 genes are too many.*EvolutionStrategy"):
        CMAES(Dense(hidden=1000), CHANNELS, None, 0)
    with pytest.raises(EcotopeError, match="one float vector"):
        EvolutionStrategy(Developmental(), CHANNELS, None, 0)
    with pytest.raises(EcotopeError, match="least_sigma"):
        Cma(sigma=0.1, least_sigma=0.2)


def test_long_brains_are_played_once_only_if_they_are_the_same():
    weights = np.arange(2000.0)
    genomes = [Genome(family, genes, CHANNELS) for family in [Point()] for genes in (weights, weights[::-1], +weights)]
    assert _alike(genomes)[0].tolist() == [0, 1, 0]
