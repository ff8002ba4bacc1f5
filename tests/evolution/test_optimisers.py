import json

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from ecotope.brains.dense import Dense
from ecotope.brains.developmental import Developmental
from ecotope.brains.neat import Neat
from ecotope.brains.protocol import Channels
from ecotope.ecs import EcotopeError
from ecotope.evolution.cma import CMAES
from ecotope.evolution.genetic import Genetic, GeneticAlgorithm
from ecotope.evolution.strategy import EvolutionStrategy

CHANNELS = Channels(("a", "b", "c"), ("x", "y"))
SEARCHES = {
    "genetic-developmental": (Developmental(), GeneticAlgorithm),
    "genetic-dense": (Dense(), GeneticAlgorithm),
    "genetic-neat": (Neat(), GeneticAlgorithm),
    "cma": (Dense(hidden=2, recurrent=True), CMAES),
    "strategy": (Dense(hidden=2, recurrent=True), EvolutionStrategy),
    "neat": (Neat(), Neat.optimiser),
}
every_search = pytest.mark.parametrize("family, begin", SEARCHES.values(), ids=SEARCHES)


def advance(family, search, generations):
    history = []
    for _ in range(generations):
        texts = [json.dumps(family.to_data(genes)) for genes in search.ask()]
        history.append((texts, json.dumps(search.tell([sum(text.encode()) % 97 for text in texts]))))
    return history


@every_search
def test_a_search_restored_in_every_generation_is_the_same_search(family, begin):
    expected = advance(family, begin(family, CHANNELS, 21, 5, ()), 20)
    search, history = begin(family, CHANNELS, 21, 5, ()), []
    for _ in range(20):
        saved = json.dumps(search.save(), allow_nan=False)
        search = begin(family, CHANNELS, 8, 99, ())
        search.restore(json.loads(saved))
        history += advance(family, search, 1)
    assert history == expected
    assert all(len(texts) == 21 for texts, _ in history)
    assert advance(family, begin(family, CHANNELS, 21, -5, ()), 1) != expected[:1]


@every_search
def test_genomes_never_change_and_a_start_genome_takes_part(family, begin):
    start = family.make(CHANNELS, np.random.default_rng(0))
    search = begin(family, CHANNELS, 10, 0, [start])
    first = search.ask()
    data = [family.to_data(genes) for genes in first]
    assert family.describe(first[0], CHANNELS) == family.describe(start, CHANNELS)
    assert any(other != data[0] for other in data)
    advance(family, search, 5)
    assert [family.to_data(genes) for genes in first] == data


@every_search
def test_misuse_is_refused_and_costs_nothing(family, begin):
    search = begin(family, CHANNELS, 6, 0, ())
    with pytest.raises(EcotopeError, match=r"Call ask\(\)"):
        search.tell(np.zeros(6))
    search.ask()
    for scores, message in [
        (np.zeros(5), "each of the 6 genomes"),
        (np.zeros((6, 1)), "shape"),
        (["good"] * 6, "one number"),
        ([0, 0, 0, np.nan, 0, 0], "genome 3 of generation 0 has the fitness nan"),
        ([np.inf] * 6, "genome 0"),
    ]:
        with pytest.raises(EcotopeError, match=message):
            search.tell(scores)
    with pytest.raises(EcotopeError, match="damaged"):
        search.restore({"generation": 3})
    assert advance(family, search, 2) == advance(family, begin(family, CHANNELS, 6, 0, ()), 2)
    with pytest.raises(EcotopeError, match=r"Call ask\(\)"):
        search.tell(np.zeros(6))
    with pytest.raises(EcotopeError, match="population of 0"):
        begin(family, CHANNELS, 0, 0, ())


@pytest.mark.parametrize("begin, tolerance", [(GeneticAlgorithm, 0.1), (CMAES, 1e-4)])
def test_a_search_finds_the_bottom_of_a_bowl(begin, tolerance):
    family, goal = Dense(hidden=0), np.linspace(-1, 1, 8)
    search = begin(family, CHANNELS, 40, 0)
    for _ in range(100):
        errors = np.array([np.sum((family.to_data(genes)["weights"] - goal) ** 2) for genes in search.ask()])
        search.tell(-errors)
    assert errors.min() < tolerance


def test_cma_says_when_it_has_converged_and_what_it_cannot_search():
    search = CMAES(Dense(hidden=0), Channels(("a",), ("x",)), None, 0)
    while not search.finished:
        search.tell([-np.sum(genes[Dense.header :] ** 2) for genes in search.ask()])
    assert "converged" in search.finished
    with pytest.raises(EcotopeError, match="one float vector"):
        CMAES(Developmental(), CHANNELS, 10, 0)


@pytest.mark.parametrize("tournament", [1, 2, 4])
def test_tournaments_are_of_distinct_genomes_and_keep_the_objects(tournament):
    options = Genetic(elites=1, tournament=tournament, crossover=0, mutation_start=0, mutation_floor=0)
    ranks = []
    for seed in range(400):
        search = GeneticAlgorithm(Dense(hidden=0), CHANNELS, 5, seed, options=options)
        parents = search.ask()
        search.tell(np.arange(1, 6))
        elite, *children = ([id(parent) for parent in parents].index(id(genes)) + 1 for genes in search.ask())
        assert elite == 5
        ranks += children
    assert min(ranks) == tournament
    assert np.mean(ranks) == pytest.approx(6 * tournament / (tournament + 1), abs=0.12)  # the largest of k from 1..5


def test_the_chance_of_mutation_falls_to_its_floor():
    search, shares = GeneticAlgorithm(Dense(hidden=0), CHANNELS, 302, 0, options=Genetic(crossover=0)), []
    for _ in range(100):
        parents = search.ask()
        search.tell(np.zeros(302))
        known = set(map(id, parents))
        shares.append(sum(id(genes) not in known for genes in search.ask()) / 300)
    means = [np.mean(part) for part in (shares[:10], shares[30:40], shares[80:])]
    assert means == pytest.approx([0.855, 0.555, 0.2], abs=0.03)


def test_cma_does_not_depend_on_blas_threads():
    def searched(threads):
        with threadpool_limits(threads):
            search = CMAES(Dense(hidden=14, recurrent=True), CHANNELS, 16, 0)
            for _ in range(3):
                search.tell(np.array([-abs(genes).sum() for genes in search.ask()]))
            assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"} <= {threads}
            return search.save()

    import cmaes  # noqa: F401 (it loads SciPy's BLAS, which the limits must cover)

    assert searched(1) == searched(2)
