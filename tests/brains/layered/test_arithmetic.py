"""Layers give what numpy and PyTorch give."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import chisquare

from ecotope.brains import (
    GRU,
    LSTM,
    Channels,
    Conv,
    Dense,
    Genome,
    Layered,
    Linear,
    Only,
    Pool,
    Recurrent,
    Sample,
    Strongest,
    Take,
)

from .reference import bugs, compare, random_brain

PYTORCH = json.loads((Path(__file__).parents[2] / "vectors/layers_from_pytorch.json").read_text())
PLAIN = Channels(("eye.a", "eye.b", "ear.c[0]", "ear.c[1]"), ("x", "y"))


def run(genome, senses):
    step, network = genome.family.step_for(genome.channels), genome.network
    state, outputs = network.state.copy(), np.zeros((len(senses), len(genome.channels.outputs)))
    for inputs, row in zip(senses, outputs, strict=True):
        step(network.parameters, state, np.asarray(inputs, float), row)
    return outputs


def random_genome(family, channels=PLAIN):
    return Genome(family, family.make(channels, np.random.default_rng(0)), channels)


@pytest.mark.parametrize("seed", range(20))
def test_random_layers_agree_with_numpy(seed):
    compare(*random_brain(seed), debug=True, steps=3)


def test_compiled_layers_agree_with_numpy_and_give_the_plain_bits():
    """The foragers' tests compile the other stages."""
    layers = [Pool(2, stride=1), Recurrent(33, "softsign"), GRU(3, direct=True), Take()]
    scenario, family = bugs((5, 4), 2, 2), Layered(layers)
    assert compare(scenario, family, debug=False) == compare(scenario, family, debug=True)


def test_a_model_from_pytorch_gives_its_outputs_and_its_arrays_back():
    picture = [Conv(3, 3, 2, 1), Pool(2, 1, "mean"), Conv(2, 2, 1, 1, "sigmoid", bias=False), Pool()]
    rest = [LSTM(2), GRU(3), Recurrent(2), Linear(9, "softsign"), Linear(activation="linear", direct=True)]
    inputs = [f"eye.cells[{i}][{x}][{y}]" for i, x, y in np.ndindex(3, 7, 5)] + [f"ear.heard[{i}]" for i in range(4)]
    family, given = Layered(picture + rest), PYTORCH["state_dict"]
    genome = family.from_arrays(given, Channels(tuple(inputs), ("a", "b", "c")))
    outputs = run(genome, [np.append(step["picture"], step["others"]) for step in PYTORCH["steps"]])
    np.testing.assert_allclose(outputs, [step["outputs"] for step in PYTORCH["steps"]], atol=2e-6)
    back = dict(zip(given, family.arrays(genome).values(), strict=True))
    for name in given:
        if name.startswith(("lstm.bias_ih", "rnn.bias_ih")):  # these keep the sum of their two biases
            other = name.replace("_ih", "_hh")
            np.testing.assert_allclose(back[name] + back[other], np.add(given[name], given[other]))
        elif not name.startswith(("lstm.bias_hh", "rnn.bias_hh")):
            assert back[name].tolist() == given[name]


@pytest.mark.parametrize(("hidden", "recurrent"), [(0, False), (3, False), (3, True), (40, True)])
def test_dense_is_the_simplest_case(hidden, recurrent):
    dense, senses = random_genome(Dense(hidden, recurrent)), np.random.default_rng(1).normal(size=(4, 4))
    family = Layered([(Recurrent if recurrent else Linear)(hidden), Linear()] if hidden else [Linear()])
    layered = family.from_arrays(Dense().arrays(dense), PLAIN)
    assert layered.genes[Layered.header :].tolist() == dense.genes[Dense.header :].tolist()
    assert run(layered, senses).tolist() == run(dense, senses).tolist()


def test_only_passes_on_the_inputs_that_it_names():
    family = Layered([Only(["ear", "eye.a"]), Linear(activation="linear", bias=False)])
    genome = family.from_arrays([[[1, 10, 100], [0, 0, -1]]], PLAIN)
    assert run(genome, [[1, 2, 3, 4]]).tolist() == [[431, -4]]


@np.errstate(all="ignore")
@pytest.mark.parametrize("activation", ["linear", "relu", "sigmoid", "softsign"])
def test_a_sum_that_overflows_gives_nan_which_think_refuses(activation):
    genome = Layered([Linear(activation=activation, bias=False)]).from_arrays([[[-1e30] * 4, [1] * 4]], PLAIN)
    assert np.isnan(run(genome, [[1e30, 0, 0, 0]])).tolist() == [[True, False]]


def test_actions_are_drawn_by_softmax_or_are_the_strongest():
    rng, values = np.random.default_rng(0), np.array([1000.3, 999.5, 1001.0, 1001.0, -1e30])
    drawn = np.tile(values, (4000, 1))
    choose = Layered([Linear(), Sample(0.7)]).choose
    for row in drawn:
        choose(row, rng)
    assert set(drawn.ravel()) == {0, 1} and (drawn.sum(axis=1) == 1).all() and not drawn[:, 4].any()
    assert chisquare(drawn.sum(axis=0)[:4], 4000 * softmax(values[:4] / 0.7)).pvalue > 1e-4
    Layered([Linear(), Strongest()]).choose(values, rng)
    assert values.tolist() == [0, 0, 1, 0, 0]
