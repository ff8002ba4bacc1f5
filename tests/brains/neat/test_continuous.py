"""Continuous-time networks: tau * dy/dt = activation(bias + response * aggregation(inputs)) - y."""

import json

import neat
import numpy as np
import pytest
from neat.export import export_network_json
from scipy.integrate import solve_ivp

from ecotope.brains import Channels, Genome, Neat
from ecotope.brains.neat import from_neat_python, packing, to_neat_python
from ecotope.ecs import EcotopeError

from ..compiled import compiled
from .configs import CHANNELS, SPELT_OUT, library_config, write_config
from .test_networks import genome_data, run
from .test_packing import contents
from .test_population import advance

TIMED = {"time_constant_init_stdev": 0.5, "time_constant_mutate_rate": 0.5, "time_constant_mutate_power": 0.2}
TIMED |= {
    "time_constant_min_value": 0.2,
    "feed_forward": False,
    "node_add_prob": 0.5,
    "conn_add_prob": 0.9,
}
STEP, SENSES = Neat().step, np.array([0.5, -0.3, 0.2])


def timed(time_step, constants, substeps=1, **changes):
    data = genome_data(time_step=time_step, time_constants=constants, substeps=substeps, **changes)
    return Neat().from_data(data, CHANNELS)


def outputs(genes, ticks, step=None):
    return run(Neat(), genes, np.tile(SENSES, (ticks, 1)), step or compiled(STEP))


@pytest.fixture(scope="module")
def evolved(tmp_path_factory):
    path = write_config(tmp_path_factory.mktemp("ctrnn"), **SPELT_OUT | TIMED, num_hidden=2)
    search = Neat(config=path).optimiser(CHANNELS, 30, 0, ())
    advance(search, 12)
    assert max(len(genes.nodes) for genes in search.ask()) > 4
    return library_config(path), search.ask()


@pytest.mark.parametrize("time_step, substeps", [(0.1, 1), (0.1, 7), (30.0, 1)])
def test_a_steady_input_gives_the_exact_solution_at_any_time_step(time_step, substeps):
    times = time_step * np.arange(1, 21)[:, None]
    exact = np.tanh(2.5 * np.array([0.1 + 0.25, 0.2 - 0.1])) * (1 - np.exp(-times / [1.0, 0.03]))
    assert outputs(timed(time_step, [1.0, 0.03], substeps), 20) == pytest.approx(exact, abs=1e-13)


def solved(genes, times):
    place = {node[0]: at for at, node in enumerate(genes.nodes)} | {-1 - at: len(genes.nodes) + at for at in range(3)}
    weights, fed = np.zeros((len(genes.nodes), len(place))), np.zeros(len(genes.nodes))
    for (source, target), weight, enabled, _ in genes.connections:
        weights[place[target], place[source]] = weight * enabled
        fed[place[target]] += enabled
    biases = np.array([node[1] for node in genes.nodes])

    def slope(_, y):
        return ((fed > 0) * np.tanh(2.5 * (biases + weights @ np.append(y, SENSES))) - y) / genes.time_constants

    return solve_ivp(slope, (0, times[-1]), 0 * fed, t_eval=times, rtol=1e-8, atol=1e-10).y[[place[0], place[1]]].T


def test_evolved_networks_close_in_on_scipys_solution(evolved):
    worst = {}
    for genes in evolved[1]:
        exact = solved(genes, 0.1 * np.arange(1, 16))
        assert outputs(genes, 3, STEP).tobytes() == outputs(genes, 3).tobytes()
        for substeps in 1, 10, 1000:
            finer = genes._replace(clock=genes.clock._replace(substeps=substeps))
            worst[substeps] = max(worst.get(substeps, 0), abs(outputs(finer, 15) - exact).max())
    assert worst[1000] < 1e-3 and worst[1000] < worst[10] / 50 and worst[10] < worst[1] / 5


def test_neat_pythons_ctrnn_is_this_one_at_half_speed(evolved):
    config, gaps = evolved[0], {0.25: [], 0.125: []}
    for genes in evolved[1][::3]:
        genome = to_neat_python(genes)
        for link in genome.connections.values():
            link.weight /= 8  # or its two buffers would part, as in the next test
        network = neat.ctrnn.CTRNN.create(genome, config)
        theirs = [network.advance(SENSES, 0.25, 2**-9) for _ in range(6)]
        for time_step, found in gaps.items():
            found.append(abs(outputs(from_neat_python(genome, config, time_step, 64), 6) - theirs).max())
        exported, ours = json.loads(export_network_json(network)), Neat().describe(genes, CHANNELS)
        assert ours["network_type"] == exported["network_type"]
        assert all(node in exported["nodes"] for node in ours["nodes"])
    assert max(gaps[0.125]) < 0.01 and np.median(gaps[0.25]) > 0.1
    with pytest.raises(EcotopeError, match="Give `time_step`: half"):
        from_neat_python(genome, config)


def test_strong_negative_feedback_settles_here_and_splits_neat_pythons_two_buffers(evolved):
    genes = timed(0.1, [1.0, 1.0], feed_forward=False, connections=[[0, 0, -2.0, True, 1], [0, 1, 1.0, True, 2]])
    network = neat.ctrnn.CTRNN.create(to_neat_python(genes), evolved[0])
    theirs = [network.advance(SENSES, 2**-4, 2**-4)[0] for _ in range(800)]
    assert abs(theirs[-1] - theirs[-2]) > 1
    assert outputs(genes, 200)[-1] == pytest.approx(solved(genes, [20.0])[0], abs=1e-6)


def test_no_time_constant_makes_a_network_run_away_and_the_least_make_it_recurrent(evolved):
    rng = np.random.default_rng(0)
    for genes in evolved[1]:
        wild = rng.choice([-1.0, 0.0, 5e-324, 1e-3, 0.04, 1e300], len(genes.nodes)).tolist()
        assert abs(outputs(genes._replace(time_constants=tuple(wild)), 50)).max() <= 1
        instant = genes._replace(time_constants=(0.0,) * len(wild))
        assert (outputs(instant, 5) == outputs(genes._replace(clock=None, time_constants=()), 5)).all()


def test_genomes_and_species_are_neat_pythons_own_for_the_same_seed(tmp_path):
    path = write_config(tmp_path, **SPELT_OUT | TIMED, pop_size=60, elitism=1, min_species_size=1)
    config, search = library_config(path), Neat(config=path).optimiser(CHANNELS, None, 7, ())
    population = neat.Population(config, seed=7)

    def compare(members, _):
        assert search.ask() == [from_neat_python(member, config, 0.1) for _, member in members]
        for _, member in members:
            member.fitness = member.nodes[0].time_constant
        sizes = [row["size"] for row in search.tell([member.fitness for _, member in members])["species"]]
        assert sizes == [len(group.members) for _, group in sorted(population.species.species.items())]

    population.run(compare, 12)
    assert len(population.species.species) > 2


def test_the_file_or_the_setting_says_which_sort_of_network_it_is(tmp_path):
    def form(config=None, **settings):
        genes = Neat(config and write_config(tmp_path, **config), **settings).make(CHANNELS, np.random.default_rng(0))
        return genes.feed_forward, genes.clock, len(set(genes.time_constants))

    assert form({"time_constant_init_mean": 1.0, "time_constant_max_value": 5}) == (True, None, 0)
    assert form({"time_constant_init_mean": 0.05}) == (True, (0.1, 1), 1)
    assert form(TIMED, substeps=3) == (False, (0.1, 3), 2)
    assert form({"feed_forward": False}, time_step=0.5) == (False, (0.5, 1), 1)
    assert form(time_step=0.5) == (False, (0.5, 1), 2)
    with pytest.raises(EcotopeError, match="`time_step` too"):
        form(substeps=2)


def test_a_search_goes_on_from_a_continuous_start_and_resumes():
    start = timed(0.02, [0.5, 0.7], 2)
    search, restored = Neat().optimiser(CHANNELS, 10, 0, [start]), Neat().optimiser(CHANNELS, 10, 0, ())
    restored.restore(json.loads(json.dumps(search.save())))
    assert advance(restored, 4) == advance(search, 4) and restored.ask() == search.ask()
    assert {genes.clock for genes in restored.ask()} == {(0.02, 2)}
    assert len({genes.time_constants[0] for genes in restored.ask()}) > 1
    assert Neat(time_step=1).optimiser(CHANNELS, 1, 0, [start]).ask()[0].clock == (1, 2)
    plain = Neat().from_data(genome_data(), CHANNELS)
    for family, genomes in (Neat(time_step=1), [plain]), (Neat(), [plain, start]):
        with pytest.raises(EcotopeError, match="time constants, where"):
            family.optimiser(CHANNELS, 5, 0, genomes)


def test_births_cross_and_mutate_time_constants_and_both_sorts_build_together(monkeypatch):
    family, rng = Neat(time_step=0.1), np.random.default_rng(0)
    first, second, plain = timed(0.1, [2.0, 3.0]), timed(0.1, [4.0, 5.0]), Neat().make(CHANNELS, rng)
    crossed = {family.cross(first, second, rng)[0].time_constants for _ in range(40)}
    assert crossed == {(2, 3), (2, 5), (4, 3), (4, 5)}
    children = family.offspring([(first, None), (first, second), (first, plain), (plain, first)] * 10, rng)
    assert len({child.time_constants for child in children[::4]}) > 2
    assert all(family.from_data(family.to_data(child), CHANNELS) == child for child in children)
    monkeypatch.setattr(packing, "_worth_compiling", 10**9)
    alone = [contents(family.build(child, CHANNELS)) for child in children]
    monkeypatch.setattr(packing, "_worth_compiling", 0)
    assert list(map(contents, family.build_all(children, CHANNELS))) == alone


def test_a_file_keeps_the_clock_and_time_constants_follow_their_nodes(tmp_path):
    Genome(Neat(), genes := timed(0.02, [0.5, 0.7], 2), CHANNELS).save(tmp_path / "brain.json")
    loaded = Genome.load(tmp_path / "brain.json")
    assert loaded.genes == genes
    assert loaded.adapted(Channels(("a",), ("y", "new"))).genes.time_constants_by_key() == {0: 0.7, 1: 1.0}


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"time_step": 0.1}, "0 time constants"),
        ({"time_constants": [1.0, 1.0]}, "time step None"),
        ({"time_step": 0.0, "time_constants": [1.0, 1.0]}, "`time_step`.*greater than 0"),
        ({"time_step": 0.1, "time_constants": [1.0, 1.0], "substeps": 10**9}, "`substeps`"),
    ],
)
def test_malformed_timing_is_refused(changes, message):
    with pytest.raises(EcotopeError, match=message):
        Neat().from_data(genome_data(**changes), CHANNELS)
