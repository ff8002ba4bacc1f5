import json
import math
import subprocess
import sys

import neat
import numba
import numpy as np
import pytest
from neat.export import export_network_json

from ecotope.brains.neat import Neat, from_neat_python, to_neat_python
from ecotope.brains.protocol import Channels
from ecotope.ecs import EcotopeError

from ..compiled import compiled
from .configs import CHANNELS, SPELT_OUT, library_config, write_config

ACTIVATIONS = list(neat.activations.ActivationFunctionSet().functions)
AGGREGATIONS = list(neat.aggregations.AggregationFunctionSet().functions)


def evolve(path, generations, config=None):
    """Genomes that neat-python evolves by itself, towards more connections."""
    config, genomes = config or library_config(path), {}

    def score(members, _):
        for key, member in members:
            member.fitness = member.size()[1] + key * 7919 % 13 / 4
            genomes[key] = member

    neat.Population(config, seed=3).run(score, generations)
    return config, list(genomes.values())


def varied(folder, feed_forward, activations=ACTIVATIONS, aggregations=AGGREGATIONS):
    changes = {"feed_forward": feed_forward, "pop_size": 80, "compatibility_threshold": 4, "node_add_prob": 0.5}
    changes |= {"conn_add_prob": 0.9, "conn_delete_prob": 0.4, "enabled_mutate_rate": 0.1, "response_init_stdev": 0.5}
    for gene, names in ("activation", activations), ("aggregation", aggregations):
        changes |= {f"{gene}_default": "random", f"{gene}_options": " ".join(names), f"{gene}_mutate_rate": 0.3}
    return write_config(folder, **SPELT_OUT | changes)


def run(family, genes, senses, step, channels=CHANNELS):
    network = family.build(genes, channels)
    state, outputs = network.state.copy(), np.zeros((len(senses), len(channels.outputs)))
    for inputs, row in zip(senses, outputs, strict=True):
        if not network.remembers:
            state[:] = np.nan
        with np.errstate(all="ignore"):
            step(network.parameters, state, inputs, row)
    return outputs


def library_network(genome, config):
    kind = neat.nn.FeedForwardNetwork if config.genome_config.feed_forward else neat.nn.RecurrentNetwork
    return kind.create(genome, config)


def agreeing(family, config, genomes):
    """Assert that networks agree with neat-python's wherever its values stay in range, and count those."""
    rng, count = np.random.default_rng(0), 0
    for genome in genomes:
        senses, genes = rng.normal(size=(5, 3)), from_neat_python(genome, config)
        senses[1] = 0.0
        actual = run(family, genes, senses, compiled(family.step))
        assert run(family, genes, senses, family.step).tobytes() == actual.tobytes()
        assert np.isfinite(actual).all()
        network = library_network(genome, config)
        try:
            expected = np.array([network.activate(row) for row in senses.tolist()])
        except OverflowError:
            continue
        if (np.abs(expected) < 1e300).all():
            assert (np.abs(actual - expected) <= 1e-9 * np.maximum(1, np.abs(expected))).all(), genes
            count += 1
    return count


@pytest.mark.parametrize("feed_forward", [True, False])
def test_thousands_of_evolved_networks_agree_with_neat_python(tmp_path, feed_forward):
    config, genomes = evolve(varied(tmp_path, feed_forward), 30)
    assert {node.activation for genome in genomes for node in genome.nodes.values()} == set(ACTIVATIONS)
    assert agreeing(Neat(), config, genomes) > 2000

    for genome in genomes[::20]:
        genes = from_neat_python(genome, config)
        assert Neat().from_data(json.loads(json.dumps(Neat().to_data(genes))), CHANNELS) == genes
        assert str(to_neat_python(genes, genome.key)).split("Nodes")[1] == str(genome).split("Nodes")[1]
        ours, theirs = (
            Neat().describe(genes, CHANNELS),
            json.loads(export_network_json(library_network(genome, config))),
        )
        for part in "nodes", "connections":  # a recurrent export also has nodes that reach no output
            assert all(item in theirs[part] for item in ours[part])
            assert len(ours[part]) == len(theirs[part]) or not feed_forward
        assert sum(link.used for link in Neat().graph(genes, CHANNELS).links) == len(ours["connections"])


def sinc(z):
    return math.sin(z) / z if z != 0.0 else 1.0


def norm(terms):
    total = 0.0
    for term in terms:
        total += term * term
    return math.sqrt(total)


def test_users_functions_of_every_sort_work(tmp_path):
    own = {"sinc": sinc, "cos": math.cos, "half": numba.njit(lambda z: z / 2), "sigmoid": lambda z: 1 if z > 0 else 0}
    path = varied(tmp_path, False, [*own, "tanh"], ["norm", "sum", "max"])
    family = Neat(config=path, activations=own, aggregations={"norm": norm})
    config, genomes = evolve(path, 5, family.neat_python_config(CHANNELS))
    assert family.step is family.step
    assert agreeing(family, config, genomes) == len(genomes)
    data = genome_data(nodes=[[0, 0.0, 1.0, "sinc", "sum"], NODES[1]])
    with pytest.raises(EcotopeError, match=r"node 0 .* unknown activation 'sinc'.*Neat\(activations="):
        Neat().from_data(data, CHANNELS)
    with pytest.raises(EcotopeError, match="unknown activation 'sinc'"):
        Neat().build(family.from_data(data, CHANNELS), CHANNELS)


NODES = [[0, 0.1, 1.0, "tanh", "sum"], [1, 0.2, 1.0, "tanh", "sum"]]


def genome_data(**changes):
    links = [[-1, 0, 0.5, True, 1], [-3, 1, -0.5, True, 2]]
    return {"feed_forward": True, "inputs": 3, "outputs": 2, "nodes": NODES, "connections": links} | changes


def test_genes_that_cannot_matter_leave_the_network_the_same():
    links = [[-3, 1, -0.5, True, 8], [-1, 0, 0.5, True, 9], [-2, 7, 1.0, True, 3], [7, 0, 1.0, False, 4]]
    cluttered = genome_data(nodes=[[7, 1.0, 1.0, "relu", "median"], *NODES], connections=links)
    first, second = (Neat().build(Neat().from_data(data, CHANNELS), CHANNELS) for data in (genome_data(), cluttered))
    assert (first.parameters.tobytes(), first.state.tobytes()) == (second.parameters.tobytes(), second.state.tobytes())


def test_a_runaway_network_stays_finite_and_shows_its_signals():
    nodes = [[0, 2.0, 1.0, "cube", "sum"], [1, 0.0, 1.0, "identity", "product"]]
    links = [[0, 0, 3.0, True, 1], [0, 1, 1e20, True, 2], [-1, 1, 0.0, True, 3]]
    genes = Neat().from_data(genome_data(feed_forward=False, nodes=nodes, connections=links), CHANNELS)
    network, outputs = Neat().build(genes, CHANNELS), np.zeros(2)
    for _ in range(20):
        compiled(Neat().step)(network.parameters, network.state, np.ones(3), outputs)
    assert outputs.tolist() == [1e300, 1e300]
    assert [node.signal for node in Neat().graph(genes, CHANNELS, network.state).nodes] == [1, 1, 1, *outputs]


def test_a_chain_deeper_than_the_recursion_limit_builds():
    nodes = [[key, 1.0, 1.0, "identity", "sum"] for key in range(3000)]
    links = [[key + 1, key, 1.0, True, key] for key in range(2999)]
    genes = Neat().from_data(genome_data(nodes=nodes, connections=links), CHANNELS)
    assert run(Neat(), genes, np.zeros((1, 3)), Neat().step).tolist() == [[3000, 2999]]


@pytest.mark.parametrize("feed_forward", [True, False])
def test_adapt_follows_names(tmp_path, feed_forward):
    family, senses = Neat(), np.random.default_rng(1).normal(size=(4, 4))
    config, genomes = evolve(varied(tmp_path, feed_forward), 8)
    for new in Channels(("c", "new", "b", "a"), ("p", "q", "y", "x")), Channels(("c", "new", "b", "a"), ("y",)):
        for genome in genomes[-80:]:
            genes = from_neat_python(genome, config)
            moved = family.from_data(family.to_data(family.adapt(genes, CHANNELS, new)), new)
            expected = run(family, genes, senses[:, [3, 2, 0]], family.step)[:, 1]
            assert (run(family, moved, senses, family.step, new)[:, new.outputs.index("y")] == expected).all()


@pytest.mark.parametrize(
    "data, message",
    [
        ([], "is an object"),
        (genome_data(inputs=4), "has 4 inputs and 2 outputs, but the channels are 3 inputs"),
        (genome_data(feed_forward="no"), "`feed_forward`"),
        (genome_data(nodes=NODES[:1]), "no node for output 1"),
        (genome_data(nodes=NODES * 2), "node 0 2 times"),
        (genome_data(connections=[[-1, 0, math.nan, True, 1]]), r"`connections\[0\]\[2\]`.*finite"),
        (genome_data(connections=[[-4, 0, 1.0, True, 1]]), "connects -4 to 0"),
        (genome_data(connections=[[0, -1, 1.0, True, 1]]), "connects 0 to -1"),
        (genome_data(connections=[[0, 1, 1.0, True, 1], [1, 0, 1.0, True, 2]]), "cycle"),
        (genome_data(connections=[None] * 200_001), "max_genes"),
    ],
)
def test_malformed_genomes_are_refused(data, message):
    with pytest.raises(EcotopeError, match=message):
        Neat().from_data(data, CHANNELS)


def test_a_champion_needs_no_neat_python_and_training_names_an_impostor(tmp_path):
    (tmp_path / "neat.py").write_text("")
    script = f"""
import sys
import numpy as np
from ecotope.brains.neat import Neat
from ecotope.brains.protocol import Channels
from ecotope.ecs import EcotopeError
family, channels, outputs = Neat(config="gone.cfg"), {CHANNELS}, np.zeros(2)
network = family.build(family.from_data({genome_data()}, channels), channels)
family.step(network.parameters, network.state, np.ones(3), outputs)
assert outputs.all() and "neat" not in sys.modules
try:
    Neat().check(channels)
except EcotopeError as error:
    print(error)
"""
    said = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert "unrelated package `neat`" in said and "pip uninstall" in said and "neat.py)" in said
