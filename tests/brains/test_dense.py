import json
import math

import numba
import numpy as np
import pytest

from ecotope.brains.dense import Dense
from ecotope.brains.protocol import Channels
from ecotope.brains.squash import logistic, tanh
from ecotope.ecs import EcotopeError

from .compiled import compiled

CHANNELS = Channels(("a", "b", "c", "d"), ("turn", "throttle"))
SHAPES = [Dense(), Dense(hidden=0), Dense(hidden=3, recurrent=True)]


def run(genes, channels, senses, step=Dense.step):
    network = Dense().build(genes, channels)
    state, outputs = network.state.copy(), np.zeros((len(senses), len(channels.outputs)))
    for inputs, row in zip(senses, outputs, strict=True):
        if not network.remembers:
            state[:] = np.nan
        step(network.parameters, state, inputs, row)
    return outputs


@pytest.mark.parametrize("family", SHAPES)
def test_steps_are_matrix_products_and_survive_saving(family):
    rng = np.random.default_rng(0)
    data, senses = family.to_data(family.make(CHANNELS, rng)), rng.normal(size=(20, 4))
    genes = Dense(hidden=9).from_data(json.loads(json.dumps(data)), CHANNELS)
    weights, memory, expected = np.array(data["weights"]), np.zeros(family.hidden * family.recurrent), []
    split = family.hidden * (5 + len(memory))
    for signals in senses:
        if family.hidden:
            signals = np.tanh(weights[:split].reshape(family.hidden, -1) @ [1, *signals, *memory])
            memory = signals[: len(memory)]
        expected.append(np.tanh(weights[split:].reshape(2, -1) @ [1, *signals]))
    plain = run(genes, CHANNELS, senses)
    np.testing.assert_allclose(plain, expected, atol=1e-12)
    assert run(genes, CHANNELS, senses, compiled(Dense.step)).tobytes() == plain.tobytes()
    assert len(family.graph(genes, CHANNELS).links) == len(weights) - family.hidden - 2


def test_the_squashing_functions_agree_with_the_math_library():
    edges = [0.0, 1e-300, 1e300, -1e300, math.inf, -math.inf, *(np.arange(-2000, 2000) / 32).tolist()]
    for x in edges + np.random.default_rng(0).normal(0, 3, 5000).tolist():
        assert abs(tanh(x) - math.tanh(x)) <= min(2e-15, 1e-12 * abs(x)) and abs(tanh(x)) <= 1
        assert logistic(x) == pytest.approx(1 / (1 + math.exp(-min(max(x, -60), 60))), rel=2e-15, abs=0)
        assert (compiled(tanh)(x), compiled(logistic)(x)) == (tanh(x), logistic(x))
    assert math.isnan(tanh(math.nan)) and logistic(0.0) == 0.5 and logistic(40.0) == 1.0


@numba.experimental.jitclass([])
class Draws:
    def __init__(self):
        np.random.seed(1)

    def chance(self, p):
        return np.random.random() < p

    def normal(self, mean, sigma):
        return np.random.normal(mean, sigma)


def test_vary_and_mutate_change_a_share_of_the_weights_and_no_more():
    family, rng = Dense(hidden=2000, mutation_chance=0.25, mutation_sigma=2.0), np.random.default_rng(1)
    genes = Dense(hidden=2000).make(CHANNELS, rng)
    before = family.build(genes, CHANNELS).parameters
    varied = before.copy()
    compiled(family.vary)(varied, Draws())
    for change in varied - before, family.mutate(genes, rng) - genes:
        assert not change[: family.header].any()
        assert np.mean(change != 0) == pytest.approx(0.25, abs=0.02)
        assert change[change != 0].std() == pytest.approx(2.0, rel=0.05)


@pytest.mark.parametrize("family", SHAPES)
def test_adapt_follows_names(family):
    rng, new = np.random.default_rng(2), Channels(("d", "new", "c", "b", "a"), ("call", "throttle", "turn"))
    genes, senses = family.make(CHANNELS, rng), rng.normal(size=(5, 5))
    moved = run(family.adapt(genes, CHANNELS, new), new, senses)
    np.testing.assert_allclose(moved[:, [2, 1]], run(genes, CHANNELS, senses[:, [4, 3, 2, 0]]), atol=1e-12)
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
