"""Layered brains in files, snapshots, births, training and drawings, and what is refused."""

import io
import json

import numpy as np
import pytest

from ecotope.brains import GRU, LSTM, Channels, Conv, Genome, Layered, Linear, Only, Pool, Recurrent, Sample, Take
from ecotope.ecs import EcotopeError, Entity, Kind, settings, system
from ecotope.evolution import Stage, Training, train
from ecotope.systems.brain import brain_graph, channels_of

from .reference import bugs
from .test_arithmetic import PLAIN, random_genome, run

BUGS = bugs((5, 4), 2, 3)
CHANNELS = channels_of(BUGS, "bug")
DEEP = Layered([Conv(3), LSTM(2), Linear(direct=True), Sample(0.5)], mutation_chance=1.0)


@settings
class Mind:
    units: int = 2


def by_settings(settings):
    return [GRU(settings.mind.units), Linear()]


def test_a_file_carries_its_layers():
    genome = random_genome(DEEP, CHANNELS)
    for families in [], [Layered([Linear()], mutation_sigma=7)]:
        back = Genome.from_data(json.loads(json.dumps(genome.to_data())), families)
        assert back.family.layers == DEEP.layers and back.genes.tolist() == genome.genes.tolist()
    assert back.family.mutation_sigma == 7 and "Conv(planes=3) gives (3, 3, 2)" in back.describe()["layers"]


def test_layers_follow_settings_and_a_snapshot_keeps_those_that_it_had():
    scenario = BUGS.extend(settings={"mind": Mind()}, brains={"bug": Layered(by_settings)})
    assert scenario.set({"mind.units": 5}).extend(ticks=3).brains["bug"].architecture[0]["units"] == 5
    world, file = scenario.world(brains={"bug": random_genome(DEEP, CHANNELS)}, debug=True).step(2), io.BytesIO()
    world.save(file)
    file.seek(0)
    loaded = scenario.load(file, debug=True)
    assert loaded.step(3).digest() == world.step(3).digest() and loaded.genome(1).family.layers == DEEP.layers
    with pytest.raises(EcotopeError, match="not compiled for layered brains of this architecture"):
        world.spawn("bug", genome=random_genome(Layered([Linear()]), CHANNELS))
    with pytest.raises(EcotopeError, match="depend on a scenario's settings"):
        Layered(by_settings).check(CHANNELS)


@system
def court(me: Entity, bug: Kind) -> None:
    if me.id == 1 and me.age == 1:
        me.breed(bug[2])


@pytest.mark.parametrize("sigma", [0.0, 0.1])
def test_a_child_has_each_weight_from_a_parent_and_then_mutated(sigma):
    family = Layered([Conv(3, bias=False), GRU(5), Linear()], mutation_chance=1.0, mutation_sigma=sigma)
    blank = family.make(CHANNELS, np.random.default_rng(0))
    mother, father = (Genome(family, np.append(blank[0], blank[1:] * 0 + value), CHANNELS) for value in (2, -2))
    world = BUGS.extend(systems=[court]).world(brains={"bug": mother}, debug=True)
    world.spawn("bug", genome=father)
    child = world.step(2).genome(3)
    weights = child.genes[1:]
    assert np.mean(weights > 0) == pytest.approx(0.5, abs=0.1) and (abs(weights) - 2).std() == pytest.approx(sigma, 0.2)
    assert child.network.parameters.tobytes() == world.blob("bug", 3, "brain.parameters").tobytes()
    signals = [node.signal for node in brain_graph(world, "bug", 3).nodes if node.signal is not None]
    assert signals == world.blob("bug", 3, "brain.state")[:5].tolist()


def test_first_weights_shrink_with_a_units_sources():
    arrays = DEEP.arrays(random_genome(Layered([Linear(400), Linear()])))
    assert [arrays[name].std() for name in ("0.weight", "1.weight")] == pytest.approx([4**-0.5, 400**-0.5], 0.1)
    assert random_genome(Layered([Linear(400), Linear()], first_sigma=3)).genes[1:].std() == pytest.approx(3, 0.1)


def test_adapt_follows_names():
    family, new = (
        Layered([LSTM(3), GRU(direct=True)]),
        Channels(("ear.c[0]", "ear.c[1]", "new", "eye.b", "eye.a"), ("y", "x")),
    )
    genome, senses = random_genome(family), np.random.default_rng(1).normal(size=(4, 5))
    np.testing.assert_allclose(
        run(genome.adapted(new), senses)[:, ::-1], run(genome, senses[:, [4, 3, 0, 1]]), atol=1e-6
    )


def test_a_large_brain_is_drawn_with_runs_of_units_and_their_strongest_weights():
    channels = Channels((*(f"eye.rays[{i}]" for i in range(150)), "body.x", "body.y"), tuple("abcd"))
    genome = random_genome(Layered([Linear(100), Linear()]), channels)
    graph, weights = genome.graph(), DEEP.arrays(genome)["0.weight"]
    labels = {node.label: node.key for node in graph.nodes}
    assert len(graph.links) < 250 and {"eye.rays[0] to [12]", "body.y", "a"} <= labels.keys()
    first = next(link for link in graph.links if link.source == labels["eye.rays[0] to [12]"])
    assert first.weight == max(weights[:9, :13].ravel(), key=abs)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        (Linear(), "takes a list of layers"),
        ([Linear, Linear()], "takes a list of layers"),
        ([], "make no brain"),
        ([Conv()], "make no brain"),
        ([Linear(4), Conv(), Linear()], "make no brain"),
        ([Sample(), Linear()], "make no brain"),
        ([Conv(), Linear(direct=True)], "cannot be direct"),
        ([Conv(), Pool(sees=["eye.near"]), Linear()], "only the first"),
        ([Linear(4), Linear(5)], r"layer 1 .* shape \(5,\), and the outputs have the shape \(3,\)"),
        ([Recurrent(2), Take()], r"shape \(2,\), and the outputs have the shape \(3,\)"),
        ([Conv(), Conv(), Linear()], r"layer 1 .* shape \(3, 3\), and is given planes of the shape \(3, 2\)"),
        ([Conv(sees=["eye.near", "eye.smell"]), Linear()], r"differ in size: eye.near \(5, 4\), eye.smell \(2,\)"),
        ([Conv(sees=["eye.neat"]), Linear()], "eye.near"),
        ([Only(["eye.smell"]), Conv(), Linear()], r"\(planes, x, y\), and they are eye.smell \(2,\)"),
        ([Only(["eye.moods"]), Linear()], "unknown input 'eye.moods'"),
        ([Linear(4096), LSTM(4096), Linear()], "past 33,554,432 weights"),
    ],
)
def test_layers_that_do_not_fit_are_refused(layers, message):
    with pytest.raises(EcotopeError, match=message):
        Layered(layers).check(CHANNELS)


def test_training_refuses_other_layers_before_it_begins():
    stage = Stage("bug", fitness="mood", generations=1, population=4)
    scenario = BUGS.extend(measures={"mood": "eye.mood"}, training=Training(stage))
    with pytest.raises(EcotopeError, match=r"\(5,\), and the outputs have the shape \(3,\)"):
        train(scenario.extend(brains={"bug": Layered([Linear(5)])}), debug=True)
    start = {"bug": random_genome(Layered([Linear(activation="relu")]), CHANNELS)}
    with pytest.raises(EcotopeError, match=r"made for other layers than \[Linear\(\)\]"):
        train(scenario.extend(brains={"bug": Layered([Linear()])}), start=start, debug=True)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (
            [np.ones((4, 2)), *[np.ones(2)] * 3],
            r"shape \(4, 2\), .* 0.weight_ih of the shape \(2, 4\) there. Transpose",
        ),
        ({"w": np.ones((2, 4))}, r"take 4 arrays: 0.weight_ih \(2, 4\), .* These are 1: w \(2, 4\)"),
        (dict.fromkeys(["weight_hh", "weight_ih", "bias_ih", "bias_hh"], np.ones((2, 4))), "Keep a state_dict's order"),
        ([[[np.nan]]], "NaN"),
        (["weights"], "not one of numbers"),
        (np.ones(16), "a dict or a list of arrays"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(arrays, message):
    with pytest.raises(EcotopeError, match=message):
        Layered([Recurrent()]).from_arrays(arrays, PLAIN)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"genome": {"weights": [0.0] * 9}}, "have 10 weights, but this one has 9"),
        ({"genome": {"weights": [0.0] * 9 + ["1"]}}, "weight 9"),
        ({"genome": []}, "a layered genome is"),
        ({"architecture": [{"layer": "Liner"}]}, "unknown layer 'Liner'"),
        ({"architecture": [{"layer": "Linear", "units": -1}]}, "units cannot be -1"),
        ({"architecture": "deep"}, "an architecture is a list"),
        ({"brain": "dense"}, 'has no "architecture"'),
    ],
)
def test_malformed_files_are_refused(change, message):
    with pytest.raises(EcotopeError, match=message):
        Genome.from_data(random_genome(Layered()).to_data() | change)
