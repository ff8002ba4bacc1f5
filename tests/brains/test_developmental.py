import json
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from ecotope.brains.developmental import Developmental, growth
from ecotope.brains.protocol import Channels
from ecotope.ecs import EcotopeError

from .compiled import compiled

VECTORS = Path(__file__).parents[1] / "vectors"
DEVELOPMENT = json.loads((VECTORS / "development_vectors.json").read_text())
EPISODES = json.loads((VECTORS / "episode_vectors.json").read_text())["episodes"]
TABLE = json.loads((VECTORS / "table1.json").read_text())["runs"]
CHANNELS = Channels(("empty", "wall", "food", "poison", "energy"), ("cw", "ccw", "forward"))
FAMILY = Developmental()


def load(data):
    return FAMILY.from_data(data, CHANNELS)


@pytest.mark.parametrize("vector", DEVELOPMENT["vectors"] + DEVELOPMENT["bit_exact"] + TABLE)
def test_development_matches_the_vectors_bit_for_bit(vector):
    genes = load(vector["genome"])
    assert FAMILY.to_data(genes) == vector["genome"]
    assert FAMILY.describe(genes, CHANNELS) == {key: vector[key] for key in ("status", "coordinates", "edges")}
    assert (FAMILY.build(genes, CHANNELS) is None) == (vector["status"] != "valid")


@pytest.mark.parametrize("vector", DEVELOPMENT["mirror"])
def test_mirror_matches_the_vectors(vector):
    result = growth.mirror(np.array(vector["quad"]), *vector["start"], *vector["end"])
    assert result == pytest.approx(vector["result"], abs=1e-9)


def live(episode, step, learn):
    network = FAMILY.build(load(episode["genome"]), CHANNELS)
    state, outputs = network.state.copy(), np.zeros(3)
    grid = [[int(cell) for cell in row] for row in episode["grid"]]
    (row, column), heading, draw = episode["position"], episode["heading"], episode["noise_seed"]
    energy, score, actions = 1000, 0, ""
    while energy > 0 and len(actions) < 1500:
        noise = []
        for _ in range(8):
            draw = draw * 48271 % 2147483647
            noise.append((draw / 2147483647 - 0.5) * 0.2)
        ahead = row + (-1, 0, 1, 0)[heading], column + (0, 1, 0, -1)[heading]
        cell = grid[ahead[0]][ahead[1]]
        step(network.parameters, state, np.append(np.eye(4)[cell], min(energy / 1000, 1)) + noise[:5], outputs)
        outputs += noise[5:]
        learn(network.parameters, state, outputs)
        action = int(outputs.argmax())
        energy -= 11
        if action < 2:
            heading = (heading + (1, -1)[action]) % 4
        else:
            energy += (0, -200, 400, -400)[cell]
            if cell != 1:
                row, column = ahead
                grid[row][column] = 0
        score += energy > 500
        actions += str(action)
    return actions, score, energy, state


@pytest.mark.parametrize("episode", EPISODES)
def test_whole_lives_match_the_vectors_plain_and_compiled(episode):
    *outcome, state = live(episode, FAMILY.step, FAMILY.learn)
    assert outcome == [episode["actions"], episode["score"], episode["energy"]]
    links = FAMILY.graph(load(episode["genome"]), CHANNELS, state).links
    weights = [[link.source, link.target, link.weight] for link in links if link.used]
    np.testing.assert_allclose(weights, episode["final_weights"], atol=1e-9)
    assert live(episode, compiled(FAMILY.step), compiled(FAMILY.learn))[-1].tobytes() == state.tobytes()


@pytest.mark.parametrize("inputs, outputs", [(1, 1), (9, 2), (2, 7), (0, 2)])
def test_any_channel_counts_step_as_their_described_edges_say(inputs, outputs):
    channels = Channels(tuple(f"i{k}" for k in range(inputs)), tuple(f"o{k}" for k in range(outputs)))
    family, rng = Developmental(valid_quads=True, first_middles=3), np.random.default_rng(inputs)
    for _ in range(50):
        genes = family.make(channels, rng)
        described, network = family.describe(genes, channels), family.build(genes, channels)
        total = len(described["coordinates"])
        senses, actual = rng.normal(size=inputs), np.zeros(outputs)
        signals = dict(enumerate(senses))
        for neuron in sorted(range(inputs, total), key=described["coordinates"].__getitem__):
            summed = sum(weight * signals[i] for i, j, weight in described["edges"] if j == neuron)
            signals[neuron] = summed if neuron >= total - outputs else math.tanh(summed)
        family.step(network.parameters, network.state.copy(), senses, actual)
        np.testing.assert_allclose(actual, [signals[k] for k in range(total - outputs, total)], atol=1e-9)


def test_genes_that_cannot_matter_leave_the_network_the_same():
    first, last = [0.5, 0.0, 0.5, 0.5], [0.5, 0.5]
    networks = [FAMILY.build(load(data), CHANNELS) for data in ([first, last], [first, *TABLE[2]["genome"][1:]])]
    assert len({(network.parameters.tobytes(), network.state.tobytes()) for network in networks}) == 1


def test_graph_shows_what_pruning_removed():
    graph = FAMILY.graph(load([[0.5, 0.0, 0.5, 0.5], *TABLE[2]["genome"][1:]]), CHANNELS)  # inputs without axons
    assert graph.links and not any(link.used for link in graph.links)
    assert all(node.used == (node.role != "hidden") for node in graph.nodes)


def test_graph_shows_places_outlines_and_signals():
    genes = load(TABLE[2]["genome"])
    network, outputs = FAMILY.build(genes, CHANNELS), np.zeros(3)
    state = network.state.copy()
    FAMILY.step(network.parameters, state, np.array([0, 0, 0, 1.0, 0.5]), outputs)
    graph = FAMILY.graph(genes, CHANNELS, state)
    assert [list(node.place) for node in graph.nodes] == TABLE[2]["coordinates"]
    assert [[link.source, link.target, link.weight] for link in graph.links if link.used] == TABLE[2]["edges"]
    assert graph.outlines[0][0] == graph.nodes[5].place
    assert [node.signal for node in graph.nodes[3:5]] == [1.0, 0.5]
    assert [node.signal for node in graph.nodes[-3:]] == pytest.approx(np.tanh(outputs))


def test_a_sixth_of_random_genomes_are_valid():
    rng = np.random.default_rng(1)
    valid = [FAMILY.build(FAMILY.make(CHANNELS, rng), CHANNELS) is not None for _ in range(4000)]
    assert np.mean(valid) == pytest.approx(sum(0.436**k for k in range(11)) / 11, abs=0.02)


def test_a_mutation_is_one_change():
    rng, genes = np.random.default_rng(2), load(TABLE[0]["genome"])
    children = [FAMILY.mutate(genes, rng) for _ in range(4000)]
    lengths = Counter(len(child) for child in children)
    assert [lengths[n] / 4000 for n in (2, 3, 4)] == pytest.approx([0.25, 0.5, 0.25], abs=0.03)
    for child in children:
        assert load(json.loads(json.dumps(FAMILY.to_data(child)))) == child
        if len(child) == 3:
            assert sum(a != b for x, y in zip(genes, child, strict=True) for a, b in zip(x, y, strict=True)) <= 1


def test_crossover_is_rarer_between_unlike_lengths_and_loses_nothing():
    rng = np.random.default_rng(3)
    pool = {len(genes): genes for genes in (FAMILY.make(CHANNELS, rng) for _ in range(200))}
    pairs = [FAMILY.cross(pool[3], pool[9], rng) for _ in range(3000)]
    assert np.mean([a is not pool[3] for a, _ in pairs]) == pytest.approx(1 - 6 / 8, abs=0.03)
    assert all(Counter(a + b) == Counter(pool[3] + pool[9]) for a, b in pairs)


def test_evolution_stays_within_the_limit_on_neurons():
    family = Developmental(first_middles=2, max_neurons=20, insert_chance=0.5, remove_chance=0.0)
    rng = np.random.default_rng(4)
    a, b = family.make(CHANNELS, rng), family.make(CHANNELS, rng)
    for _ in range(300):
        a, b = family.cross(family.mutate(a, rng), family.mutate(b, rng), rng)
        assert family.from_data(family.to_data(a), CHANNELS) == a


def test_adapt_allows_added_channels_but_not_moved_ones():
    genes = load(TABLE[0]["genome"])
    assert FAMILY.adapt(genes, CHANNELS, Channels((*CHANNELS.inputs, "thirst"), CHANNELS.outputs)) is genes
    with pytest.raises(EcotopeError, match="cannot be moved"):
        FAMILY.adapt(genes, CHANNELS, Channels(("thirst", *CHANNELS.inputs), CHANNELS.outputs))


FIRST, LAST, SQUARE = [0.5] * 4, [0.5] * 2, [[0, 0], [1, 0], [1, 1], [0, 1]]


@pytest.mark.parametrize(
    "data, message",
    [
        ({"a": 1}, "at least two subpopulations"),
        ([FIRST], "at least two subpopulations"),
        ([LAST, LAST], r"first subpopulation must be \[space, axon, threshold, rate\]"),
        ([FIRST, [0.5, math.nan]], "`threshold` of the last subpopulation must be a number from 0 to 1"),
        ([FIRST, [True, 0.5]], "`space` of the last"),
        ([FIRST, [0, 0.5, SQUARE, 0.5, 0.5, 0.5], LAST], "`neurons` of middle subpopulation 1"),
        ([FIRST, [2.5, 0.5, SQUARE, 0.5, 0.5, 0.5], LAST], "whole number"),
        ([FIRST, [2, 0.5, SQUARE[:3], 0.5, 0.5, 0.5], LAST], "four"),
        ([FIRST, [2, 0.5, [[0, 7], *SQUARE[1:]], 0.5, 0.5, 0.5], LAST], "each y"),
        ([FIRST, [10**12, 0.5, SQUARE, 0.5, 0.5, 0.5], LAST], "limit of 500.*max_neurons"),
    ],
)
def test_malformed_genomes_are_refused(data, message):
    with pytest.raises(EcotopeError, match=message):
        load(data)
