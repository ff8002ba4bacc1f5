import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import neat
import numpy as np
import pytest

from ecotope.brains.neat import Neat, from_neat_python, to_neat_python
from ecotope.brains.neat.speciation import Distances
from ecotope.brains.neat.table import GeneTable
from ecotope.brains.protocol import Channels
from ecotope.ecs import EcotopeError

from ..compiled import compiled
from .configs import CHANNELS, SPELT_OUT, library_config, write_config

MIXED = {"activation_options": "tanh relu sin", "activation_mutate_rate": 0.2, "response_init_stdev": 0.3}
MIXED |= {"aggregation_options": "sum max", "aggregation_mutate_rate": 0.1, "enabled_mutate_rate": 0.1}


def score(genes):
    return sum(weight for _, weight, enabled, _ in genes.connections if enabled) % 3


def advance(search, generations):
    return [search.tell([score(genes) for genes in search.ask()]) for _ in range(generations)]


@pytest.mark.parametrize("feed_forward", [True, False])
def test_genomes_and_species_are_neat_pythons_own_for_the_same_seed(tmp_path, feed_forward):
    changes = {"feed_forward": feed_forward, "pop_size": 120, "compatibility_threshold": 1.7, "max_stagnation": 5}
    path = write_config(tmp_path, **SPELT_OUT | MIXED | changes | {"elitism": 1, "min_species_size": 1})
    config, search = library_config(path), Neat(config=path).optimiser(CHANNELS, None, 7, ())
    population, seen = neat.Population(config, seed=7), set()

    def compare(members, _):  # ours advances in the midst of theirs, which draws from the global `random`
        assert search.ask() == [from_neat_python(member, config) for _, member in members]
        for (_, member), genes in zip(members, search.ask(), strict=True):
            member.fitness = score(genes)
        told = search.tell([member.fitness for _, member in members])
        groups = sorted(population.species.species.items())
        expected = [(key, len(group.members), max(group.get_fitnesses())) for key, group in groups]
        assert [(row["id"], row["size"], row["fitness"]) for row in told["species"]] == expected
        seen.update(population.species.species)

    population.run(compare, 30)
    assert len(seen) > 10 and len(population.species.species) < len(seen)


def test_distances_agree_to_the_last_bit(tmp_path):
    family = Neat(config=write_config(tmp_path, **MIXED, conn_delete_prob=0.8, initial_connection="partial 0.5"))
    search, config = family.optimiser(CHANNELS, 60, 0, ()), family.neat_python_config(CHANNELS).genome_config
    strangers = search.ask()[:5]
    advance(search, 15)
    generation = [*search.ask(), strangers[0]._replace(connections=()), *strangers]
    distances, members = Distances(GeneTable(generation), 0.5, 1.0), [to_neat_python(genes) for genes in generation]
    for number, one in enumerate(members):
        assert distances.row(number).tolist() == [one.distance(member, config) for member in members]


@pytest.mark.parametrize("size", [1, 2, 5, 20, 51])
@pytest.mark.parametrize("threshold, elitism, least", [(0, 2, 2), (0.8, 10, 0), (1.5, 0, 0), (1.5, 2, 5), (99, 60, 1)])
def test_the_size_is_exact_and_children_are_born_with_any_number_of_species(tmp_path, size, threshold, elitism, least):
    path = write_config(
        tmp_path, compatibility_threshold=threshold, elitism=elitism, min_species_size=least, num_hidden=3
    )
    search = Neat(config=path).optimiser(CHANNELS, size, size, ())
    for _ in range(15):
        before = search.ask()
        assert sum(row["size"] for row in advance(search, 1)[0]["species"]) == len(search.ask()) == size
        assert not set(map(id, search.ask())) <= set(map(id, before))


def test_hidden_founders_are_not_a_species_each(tmp_path, capsys):
    path = write_config(tmp_path, num_hidden=5, initial_connection="full", compatibility_threshold=3)
    assert len(advance(Neat(config=path).optimiser(CHANNELS, 50, 0, ()), 1)[0]["species"]) == 1
    assert capsys.readouterr().err == ""


def test_populations_in_threads_touch_neither_each_other_nor_the_global_stream():
    def history(seed):
        return advance(Neat().optimiser(CHANNELS, 30, seed, ()), 15)

    before = random.getstate()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(history, range(3))) == [history(seed) for seed in range(3)]
    assert random.getstate() == before


@pytest.mark.parametrize("criterion, ends", [("max", 1), ("mean", 2), ("min", 3)])
def test_the_threshold_ends_the_search(tmp_path, criterion, ends):
    path = write_config(tmp_path, no_fitness_termination=None, fitness_criterion=criterion, fitness_threshold=3)
    search, told = Neat(config=path).optimiser(CHANNELS, 3, 0, ()), 0
    while not search.finished:
        search.ask()
        told += 1
        assert search.tell(np.array([0, 1, 2]) + told)["species"][0]["fitness"] > 0
    assert told == ends and "fitness_threshold of 3" in search.finished
    with pytest.raises(EcotopeError, match="has finished"):
        search.ask()


@pytest.mark.parametrize("reset", [False, True])
def test_extinction_is_an_outcome_that_can_be_saved(tmp_path, reset):
    changes = {"max_stagnation": 3, "species_elitism": 0, "compatibility_threshold": 99}
    family = Neat(config=write_config(tmp_path, reset_on_extinction=reset, **changes))
    search = family.optimiser(CHANNELS, 10, 0, ())
    told = [search.tell(np.zeros(len(search.ask())))["species"] for _ in range(4)]
    assert told == [[{"id": 1, "age": age, "size": 10, "fitness": 0, "stagnation": age}] for age in range(4)]
    restored = family.optimiser(CHANNELS, 10, 1, ())
    restored.restore(json.loads(json.dumps(search.save())))
    assert restored.save() == search.save()
    if reset:
        assert advance(restored, 5) == advance(search, 5)
    else:
        assert "extinction" in restored.finished


def test_a_recurrent_start_under_the_built_in_config_stays_recurrent_when_restored():
    start = Neat().make(CHANNELS, np.random.default_rng(0))._replace(feed_forward=False)
    search, restored = Neat().optimiser(CHANNELS, 10, 0, [start]), Neat().optimiser(CHANNELS, 10, 0, ())
    restored.restore(search.save())
    assert advance(restored, 3) == advance(search, 3)
    assert not any(genes.feed_forward for genes in restored.ask())


def test_memory_stays_flat(tmp_path):
    path = write_config(tmp_path, node_add_prob=0, conn_add_prob=0, conn_delete_prob=0, compatibility_threshold=99)
    search, sizes = Neat(config=path).optimiser(CHANNELS, 10, 0, ()), []
    for generations in 30, 300:
        advance(search, generations)
        sizes.append(len(pickle.dumps(search)))
    assert sizes[1] < 1.1 * sizes[0]


@pytest.mark.filterwarnings("error")
def test_births_are_pure_and_their_genomes_can_found_a_population(tmp_path):
    family = Neat(config=write_config(tmp_path, node_add_prob=0.6, num_hidden=1))

    def lineage(seed):
        rng = np.random.default_rng(seed)
        a, b = family.make(CHANNELS, rng), family.make(CHANNELS, rng)
        for _ in range(40):
            a, b = family.cross(family.mutate(a, rng), family.mutate(b, rng), rng)
        return a

    before = random.getstate()
    start = [lineage(1), lineage(2), lineage(1)]
    assert start[0] == start[2] != start[1] and len(start[0].nodes) > 5
    assert random.getstate() == before
    for seed in range(3):  # these runs gave the same innovation numbers to different connections
        search = family.optimiser(CHANNELS, 20, seed, ())
        advance(search, 10)
        start += search.ask()[-3:]
    search = family.optimiser(CHANNELS, 40, 0, start)
    assert [family.describe(g, CHANNELS) for g in search.ask()[:12]] == [family.describe(g, CHANNELS) for g in start]
    advance(search, 10)
    assert all(family.from_data(family.to_data(genes), CHANNELS) == genes for genes in search.ask())
    with pytest.raises(EcotopeError, match=r"line \d+: .*feed_forward = False"):
        family.optimiser(CHANNELS, 5, 0, [start[0]._replace(feed_forward=False)])


def test_the_built_in_config_solves_xor():
    family, channels, outputs = Neat(), Channels(("a", "b"), ("xor",)), np.zeros(1)
    search, step = family.optimiser(channels, None, 0, ()), compiled(family.step)

    def error(genes):
        network, total = family.build(genes, channels), 0.0
        for a, b in (0, 0), (0, 1), (1, 0), (1, 1):
            step(network.parameters, network.state, np.array([a, b], dtype=float), outputs)
            total += (outputs[0] - (a ^ b)) ** 2
        return total

    while (errors := np.array([error(genes) for genes in search.ask()])).min() > 0.1:
        search.tell(-errors)
        assert search.generation < 300


def test_another_thread_that_uses_random_changes_nothing():
    def evolve():
        search = Neat().optimiser(CHANNELS, 150, 3, ())
        advance(search, 15)
        return search.ask()

    alone = evolve()
    with ThreadPoolExecutor(1) as pool:
        disturbed = pool.submit(evolve)
        while not disturbed.done():
            random.random()
    assert disturbed.result() == alone
