"""The foragers against the authors' network and the statistics of their rules."""

import json
from pathlib import Path

import numpy as np
import pytest

from ecotope.scenarios.foragers import scenario
from ecotope.systems.brain import channels_of

NETWORK, STATISTICS = (
    json.loads((Path(__file__).parents[1] / f"vectors/foragers_{name}.json").read_text())
    for name in ("network", "statistics")
)
SMALL = {"space.width": 20, "space.height": 18, "plants.count": 60, "forager.count": 2}


def authors_genome(family):
    """Their kernels are [x, y, in, out], their matrices [in, out], and they flatten with the planes fastest."""
    weights = {name: np.array(array) for name, array in NETWORK["weights"].items()}
    order = [*np.arange(72).reshape(9, 8).T.ravel(), *range(72, 82)]
    arrays = [
        *(weights["conv1_kernel"].transpose(3, 2, 0, 1), weights["conv1_bias"]),
        *(weights["conv2_kernel"].transpose(3, 2, 0, 1), weights["conv2_bias"]),
        *(weights["lstm_input"][order[:78]].T, weights["lstm_hidden"].T, weights["lstm_bias"], np.zeros(16)),
        *(weights["dense_kernel"][order].T, weights["dense_bias"], weights["out_kernel"].T, weights["out_bias"]),
    ]
    return family.from_arrays(arrays, channels_of(scenario, "forager"))


@pytest.mark.parametrize("memory", [False, True])
@pytest.mark.parametrize("case", NETWORK["cases"])
def test_the_network_gives_the_authors_outputs(case, memory):
    genome = authors_genome(scenario.set({"forager.memory": memory}).brains["forager"])
    window, state, outputs = np.zeros((3, 15, 15)), np.zeros(16), np.zeros(5)
    for x, y, plane, value in case["cells"]:
        window[plane, x, y] = value
    state[:4], state[8:12] = case["h"], case["c"]
    inputs = np.concatenate([window.ravel(), np.arange(5) == case["last_action"], [case["last_meal"]]])
    genome.family.step_for(genome.channels)(genome.network.parameters, state, inputs, outputs)
    kept = case["new_h"] + case["new_c"] if memory else case["h"] + case["c"]
    np.testing.assert_allclose([*outputs, *state[:4], *state[8:12]], case["outputs"] + kept, atol=NETWORK["tolerance"])
    assert genome.describe()["weights"] == 2445


def test_a_run_follows_the_reference_statistics():
    """One run, within four standard deviations. The page has the mean of twenty."""
    early, world = STATISTICS["early"], scenario.world().step(601)
    series, steps = world.series(), early["steps"][:10]
    for ours, theirs in ("forager", "population"), ("food", "food"):
        mean, sd = (np.array(early[theirs][name][:10]) for name in ("mean_of_80", "sd_of_80"))
        assert (abs(series[ours][np.searchsorted(series["tick"], steps)] - mean) < 4 * sd).all(), ours
    assert series["food"][-1] == world.layer("food").sum() and series["forager"].max() <= 995
    assert series["births"].max() == 5 and series["tick"][series["births"].argmax()] == 142


def test_compiled_and_plain_worlds_agree():
    settings = SMALL | {"forager.ripe": 1, "forager.most": 3, "plants.spreading": 0.5}
    compiled, plain = (scenario.world(set=settings, debug=debug).step(5) for debug in (False, True))
    assert compiled.digest() == plain.digest() and compiled.series()["births"].any()


def test_a_forager_sees_the_cells_around_it_and_shares_its_meal():
    family = scenario.brains["forager"]
    still = [np.zeros_like(array) for array in family.arrays(authors_genome(family)).values()]
    still[-1][0] = 1
    genome = family.from_arrays(still, channels_of(scenario, "forager"))
    world = scenario.world(set=SMALL | {"forager.count": 4}, brains={"forager": genome})
    foragers, places = world["forager"], [(1, 2), (10, 9), (10, 9), (18, 16)]
    foragers.position.x, foragers.position.y = zip(*places, strict=True)
    world.layer("food")[10, 9], crowd = 1, np.zeros((20, 18))
    np.add.at(crowd, tuple(zip(*places, strict=True)), 1)
    layers = {
        "crowd": crowd,
        "food": world.layer("food").copy(),
        "wall": np.pad(np.zeros((18, 16)), 1, constant_values=1),
    }
    foragers = world.step()["forager"]
    for name, layer in layers.items():
        windows = [np.pad(layer, 7)[x : x + 15, y : y + 15] for x, y in places]
        np.testing.assert_array_equal(getattr(foragers, f"{name}_seen").cells, windows)
    assert foragers.last.meal[1:3].tolist() == [0.5, 0.5]
