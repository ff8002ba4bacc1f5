import dataclasses
import itertools
import json
import math

import numpy as np
import pytest

from ecotope.brains.dense import Dense
from ecotope.brains.protocol import Channels
from ecotope.brains.squash import logistic, tanh, tanh_of_sums
from ecotope.ecs import EcotopeError
from ecotope.ecs.views.vec import Vec

from .compiled import compiled

CHANNELS = Channels(("a", "b", "c", "d"), ("turn", "throttle"))
SHAPES = [Dense(), Dense(hidden=0), Dense(hidden=3, recurrent=True), Dense(hidden=40)]


def run(genes, channels, senses):
    network = Dense().build(genes, channels)
    state, outputs = network.state.copy(), np.zeros((len(senses), len(channels.outputs)))
    for inputs, row in zip(senses, outputs, strict=True):
        Dense.step(network.parameters, state, inputs, row)
    return outputs


@pytest.mark.parametrize("outputs", [1, 8, 11])
@pytest.mark.parametrize("hidden, recurrent", [(0, False), *itertools.product([1, 8, 9, 32, 33, 70], [False, True])])
def test_steps_are_matrix_products_and_survive_saving(hidden, recurrent, outputs):
    rng, family = np.random.default_rng(0), Dense(hidden, recurrent)
    channels = Channels(CHANNELS.inputs, tuple(map(str, range(outputs))))
    data, senses = family.to_data(family.make(channels, rng)), rng.normal(size=(6, 4))
    weights = np.array(data["weights"]) / (1 + hidden) ** 0.5  # larger ones make rounding grow from step to step
    genes = Dense(hidden=9).from_data(json.loads(json.dumps(data | {"weights": weights.tolist()})), channels)
    memory, expected = np.zeros(hidden * recurrent), []
    split = hidden * (5 + len(memory))
    for signals in senses:
        if hidden:
            signals = np.tanh(weights[:split].reshape(hidden, -1) @ [1, *signals, *memory])
            memory = signals[: len(memory)]
        expected.append(np.tanh(weights[split:].reshape(outputs, -1) @ [1, *signals]))
    np.testing.assert_allclose(run(genes, channels, senses), expected, atol=3e-6)
    links = len(family.graph(genes, channels).links)
    assert links == len(weights) - hidden - outputs if len(weights) <= 1000 else links < 400
    np.testing.assert_allclose(family.varied(genes, channels, family.build(genes, channels).parameters)[4:], weights)


@np.errstate(all="ignore")
def test_the_tanh_of_a_vector_agrees_with_numpy_and_shows_overflow():
    x = np.concatenate([np.linspace(0, 12, 200_001), np.geomspace(1e-30, 3e38, 10_000)]).astype(np.float32)
    y = tanh_of_sums(Vec(x)).values
    np.testing.assert_allclose(y, np.tanh(x.astype(float)), rtol=7e-7, atol=0)
    assert y.max() == y[x > 8.001].min() == 1 and np.array_equal(tanh_of_sums(Vec(-x)).values, -y)
    assert np.isnan(tanh_of_sums(Vec(np.float32([np.inf, -np.inf, np.nan]))).values).all()


def test_the_squashing_functions_agree_with_the_math_library():
    edges = [0.0, 1e-300, 1e300, -1e300, math.inf, -math.inf, *(np.arange(-2000, 2000) / 32).tolist()]
    for x in edges + np.random.default_rng(0).normal(0, 3, 5000).tolist():
        assert abs(tanh(x) - math.tanh(x)) <= min(2e-15, 1e-12 * abs(x)) and abs(tanh(x)) <= 1
        assert logistic(x) == pytest.approx(1 / (1 + math.exp(-min(max(x, -60), 60))), rel=2e-15, abs=0)
        assert (compiled(tanh)(x), compiled(logistic)(x)) == (tanh(x), logistic(x))
    assert math.isnan(tanh(math.nan)) and logistic(0.0) == 0.5 and logistic(40.0) == 1.0


class Draws:
    def __init__(self):
        self.normal, self.random = np.random.default_rng(1).normal, np.random.default_rng(2).random

    def chance(self, p):
        return self.random() < p


def test_vary_and_mutate_change_a_share_of_the_weights_and_no_more():
    family, rng = Dense(hidden=2000, mutation_chance=0.25, mutation_sigma=2.0), np.random.default_rng(1)
    genes = family.make(CHANNELS, rng).astype(np.float32).astype(float)
    parameters = family.build(genes, CHANNELS).parameters
    family.vary(parameters, Draws())
    for change in family.varied(genes, CHANNELS, parameters) - genes, family.mutate(genes, rng) - genes:
        assert not change[: family.header].any()
        assert np.mean(change != 0) == pytest.approx(0.25, abs=0.02)
        assert change[change != 0].std() == pytest.approx(2.0, rel=0.05)


@pytest.mark.parametrize("zero", [0.0, -0.0, -1e-60])
@pytest.mark.parametrize("shape", SHAPES)
def test_vary_reaches_every_weight_and_leaves_the_padding_alone(shape, zero):
    family = dataclasses.replace(shape, mutation_chance=1.0)
    genes = family.make(CHANNELS, np.random.default_rng(0))
    genes[family.header :] = zero
    parameters = family.build(genes, CHANNELS).parameters
    family.vary(parameters, Draws())
    varied = family.varied(genes, CHANNELS, parameters)
    assert varied[family.header :].all()
    assert family.build(varied, CHANNELS).parameters.tobytes() == parameters.tobytes()


def test_a_weight_that_float32_cannot_hold_is_refused():
    genes = Dense().from_data({"hidden": 0, "recurrent": False, "weights": [0.0] * 9 + [-1e39]}, CHANNELS)
    with pytest.raises(EcotopeError, match=r"cannot hold a weight of size 1e\+39"):
        Dense().build(genes, CHANNELS)


@pytest.mark.parametrize("family", SHAPES)
def test_adapt_follows_names(family):
    rng, new = np.random.default_rng(2), Channels(("d", "new", "c", "b", "a"), ("call", "throttle", "turn"))
    genes, senses = family.make(CHANNELS, rng), rng.normal(size=(5, 5))
    moved = run(family.adapt(genes, CHANNELS, new), new, senses)
    np.testing.assert_allclose(moved[:, [2, 1]], run(genes, CHANNELS, senses[:, [4, 3, 2, 0]]), atol=1e-5)
    assert not moved[:, 0].any()
    with pytest.raises(EcotopeError, match="other channels"):
        family.build(genes, new)


@pytest.mark.parametrize(
    "data, message",
    [
        ([0.0] * 30, "a dense genome is"),
        ({"hidden": -1, "recurrent": False, "weights": []}, "a dense genome is"),
        ({"hidden": 0, "recurrent": True, "weights": [0.0] * 10}, "at least 1 hidden unit"),
        ({"hidden": 4, "recurrent": False, "weights": [0.0] * 29}, "has 30 weights, but this one has 29"),
        ({"hidden": 4, "recurrent": False, "weights": [0.0] * 29 + [float("nan")]}, "weight 29"),
    ],
)
def test_malformed_genomes_are_refused(data, message):
    with pytest.raises(EcotopeError, match=message):
        Dense().from_data(data, CHANNELS)
