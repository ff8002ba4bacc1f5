"""HyperNEAT: where channels lie, what a CPPN paints there, and what follows a brain to other channels."""

import json
import math

import neat
import numpy as np
import pytest

from ecotope.brains import Genome
from ecotope.brains.neat import HyperNeat, from_neat_python, to_neat_python
from ecotope.components import Brain, Drive, Ranges, Sectors, Seen, Window
from ecotope.ecs import EcotopeError, Scenario, actuator, array, named, sensor
from ecotope.systems.brain import channels_of

from .configs import library_config, write_config


@sensor
class Whiskers:
    touch: np.ndarray = array(2)

    def channel_places(self):
        return {"touch": [(-0.5, 1), (0.5, 1)]}


@actuator
class Steps:
    west: float
    north: float

    def channel_places(self):
        return {"west": (-1, 0), "north": (0, -1)}


def channels(*parts):
    return channels_of(Scenario(kinds={"bug": [*parts, Brain]}, systems=[]), "bug")


def places(family, fitted, side="inputs"):
    return family.describe(family.make(fitted, np.random.default_rng(0)), fitted)["places"][side]


def grown(family, fitted, seed=0, mutations=12):
    genes = family.make(fitted, rng := np.random.default_rng(seed))
    for _ in range(mutations):
        genes = family.mutate(genes, rng)
    return Genome(family, genes, fitted)


def links(genome):
    graph = genome.graph()
    names = {node.key: node.label or node.key - len(genome.channels.inputs) for node in graph.nodes}
    return {(names[link.source], names[link.target]): link.weight for link in graph.links}


MIXED = channels(Sectors, Seen, named(Window, "window", cells=(2, 3, 3)), Ranges, Whiskers, Drive, Steps)
FEW = channels(named(Sectors, "eye", nearness=3), Drive)


def test_channels_lie_where_their_sensors_put_them():
    """Genome files rely on the usual places, so these must never change."""
    found = dict(zip(MIXED.inputs, places(HyperNeat(), MIXED), strict=True))
    assert [found[f"sectors.nearness[{at}]"][1] for at in (0, 3, 7)] == [-7 / 8, -1 / 8, 7 / 8]
    assert [found[f"ranges.nearness[{at}]"][1] for at in range(5)] == [-1, -0.5, 0, 0.5, 1]
    assert found["window.cells[0][1][1]"] == ["window.cells[0]", 0, 0, 1]
    assert found["window.cells[1][0][2]"] == ["window.cells[1]", -0.25, 0.25, 1]
    assert found["seen.angle"] == ["seen.angle", 0, 0, 1]
    assert found["whiskers.touch[1]"] == ["whiskers.touch", 0.5, 1, 1]
    assert places(HyperNeat(), MIXED, "outputs")[1:] == [
        ["drive.throttle", 0, 0, 1], ["steps", -1, 0, 1], ["steps", 0, -1, 1],
    ]  # fmt: skip
    planes_last = channels(named(Window, "window", cells=(3, 3, 2)), Drive)
    assert places(HyperNeat(), planes_last)[1] == ["window.cells[1]", -0.25, -0.25, 1]
    outright = HyperNeat(hidden=2, places={"whiskers.touch": np.eye(2), "hidden": [(0, 1), (0, 2)]})
    assert [spot[1:3] for spot in places(outright, MIXED)[-2:]] == [[1, 0], [0, 1]]
    assert [spot[1:3] for spot in places(outright, MIXED, "hidden")] == [[0, 1], [0, 2]]


def test_a_cppn_with_one_output_has_each_sheet_in_a_band_of_its_own(tmp_path):
    family = HyperNeat(write_config(tmp_path, num_inputs=5, num_outputs=1), hidden=3)
    heights = {}
    for side in "bias", "inputs", "hidden", "outputs":
        for sheet, _, y, _ in places(family, MIXED, side):
            heights.setdefault(sheet, []).append(y)
    edges = [edge for band in heights.values() for edge in (min(band), max(band))]
    assert len(heights) == 10 and all(np.diff(edges)[1::2] > 0)
    assert [spot[:2] for spot in places(family, MIXED)[8:10]] == [["seen.*", -0.5], ["seen.*", 0.5]]


@pytest.mark.parametrize("counts", [{}, {"num_inputs": 5, "num_outputs": 1}, {"num_inputs": 4}])
@pytest.mark.parametrize("hidden, recurrent", [(0, False), (5, True)])
def test_each_weight_is_what_neat_python_makes_of_the_cppn(tmp_path, counts, hidden, recurrent):
    varied = {"activation_options": "tanh sin gauss abs", "activation_mutate_rate": 0.3, "node_add_prob": 0.5}
    varied |= {"node_delete_prob": 0, "conn_delete_prob": 0, "weight_init_stdev": 0.4, "weight_mutate_power": 0.1}
    family = HyperNeat(write_config(tmp_path, **counts | varied), hidden, recurrent, max_weight=2, threshold=0.3)
    genome = grown(family, MIXED)
    about, config = genome.describe(), family.cppns.neat_python_config(genome.genes.substrate.cppn_channels)
    cppn = neat.nn.FeedForwardNetwork.create(to_neat_python(genome.genes.cppn), config)
    bias, inputs, middle, outputs = about["places"].values()

    def weight(source, target):
        answers = cppn.activate([*source[1:3], *target[1:3], 1.0][: counts.get("num_inputs", 5)])
        answer = answers[about["cppn"]["outputs"].index(f"{source[0]} to {target[0]}") if len(answers) > 1 else 0]
        return source[3] * math.copysign(np.interp(abs(answer), [0.3, 1], [0, 2]), answer)

    first = np.array([[weight(one, unit) for one in bias + inputs + middle] for unit in middle])
    last = np.array([[weight(one, unit) for one in bias + (middle or inputs)] for unit in outputs])
    assert about["weights"] == pytest.approx([*first.ravel(), *last.ravel()], abs=1e-9)
    assert len(set(about["weights"])) > 5

    senses, state, said = np.random.default_rng(0).normal(0, 0.1, len(inputs)), genome.network.state.copy(), np.zeros(4)
    signals = np.zeros(hidden) if hidden else senses
    for _ in range(2):
        family.step(genome.network.parameters, state, senses, said)
        signals = np.tanh(first @ [1, *senses, *signals]) if hidden else senses
    assert said == pytest.approx(np.tanh(last @ [1, *signals]), abs=1e-4)


def test_a_classic_substrate_takes_a_cppn_from_neat_python(tmp_path):
    path = write_config(tmp_path, num_inputs=5, num_outputs=1, fitness_criterion="max", fitness_threshold=1)
    config = library_config(path)
    winner = neat.Population(config, seed=1).population[1]
    points = {"eye.nearness": [(-1, -1), (0, -1), (1, -1)], "drive.turn": (-0.5, 1), "drive.throttle": (0.5, 1)}
    family = HyperNeat(path, places=points, max_weight=1, threshold=0)
    found = links(Genome(family, family.with_cppn(from_neat_python(winner, config), FEW), FEW))
    (expected,) = neat.nn.FeedForwardNetwork.create(winner, config).activate([1, -1, -0.5, 1, 1])
    assert found["eye.nearness[2]", "drive.turn"] == pytest.approx(expected)


def test_a_file_rebuilds_the_same_network_with_no_settings_and_no_scenario(tmp_path):
    path = write_config(tmp_path, num_inputs=4, num_outputs=1)
    for config in None, path:
        family = HyperNeat(config, 3, True, 1.5, 0.1, places={"seen.angle": (0.3, 0.1)})
        (genome := grown(family, MIXED)).save(tmp_path / "brain.json")
        loaded = Genome.load(tmp_path / "brain.json")
        assert loaded.family == HyperNeat() and not loaded.channels.places
        assert loaded.network.parameters.tobytes() == genome.network.parameters.tobytes()
        assert loaded.describe() == genome.describe() and loaded.genes == genome.genes


def test_more_rays_and_cells_are_painted_by_the_same_cppn_and_a_new_sense_starts_silent():
    def eyes(sectors, rays, cells, *more):
        sized = named(Sectors, "eye", nearness=sectors), named(Ranges, "feel", nearness=rays)
        return channels(*more, *sized, named(Window, "view", cells=(cells, cells)), Drive)

    small = grown(HyperNeat(hidden=2, threshold=0), eyes(3, 3, 3), mutations=0)
    stored = Genome.from_data(small.to_data())
    before, after = links(small), links(stored.adapted(eyes(9, 9, 5, Seen)))
    assert after["eye.nearness[1]", 0] == before["eye.nearness[0]", 0] != after["eye.nearness[0]", 0]
    assert after["feel.nearness[8]", 0] == pytest.approx(before["feel.nearness[2]", 0] / 3)
    assert after["view.cells[1][3]", 1] == before["view.cells[0][2]", 1] != after["view.cells[0][2]", 1]
    assert after[1, "drive.turn"] == before[1, "drive.turn"]
    assert not any(str(source).startswith("seen") for source, _ in after)


def test_a_search_learns_resumes_and_keeps_its_elites():
    def advance(search, generations):
        for _ in range(generations):
            weights = np.array([family.describe(genes, FEW)["weights"] for genes in search.ask()])
            search.tell(scores := -abs(weights[:, 1:4] - [-2, 0, 2]).sum(axis=1))
        return scores.max()

    family = HyperNeat()
    search, restored = (family.optimiser(FEW, 20, seed, ()) for seed in (0, 1))
    first, before = advance(search, 1), search.ask()
    advance(search, 1)
    assert {*map(id, before)} & {*map(id, search.ask())} and len(search.parents()) == 20
    restored.restore(json.loads(json.dumps(search.save())))
    assert advance(restored, 10) == advance(search, 10) > first / 2 and restored.ask() == search.ask()


def test_training_goes_on_with_more_hidden_units_but_not_with_other_layers():
    start = [grown(HyperNeat(hidden=2), FEW).genes]
    genes = HyperNeat(hidden=9, recurrent=True).optimiser(FEW, 3, 0, start).ask()[0]
    assert HyperNeat().describe(genes, FEW)["hidden"] == 9
    with pytest.raises(EcotopeError, match=r"start from a CPPN with .*\(hidden\).*that it was trained with"):
        HyperNeat().optimiser(FEW, 3, 0, start)


def test_a_generation_of_several_shapes_builds_and_breeds():
    family, rng = HyperNeat(), np.random.default_rng(0)
    a, b, c = (grown(HyperNeat(hidden=hidden), FEW, seed).genes for seed, hidden in enumerate((0, 0, 2)))
    children = family.offspring([(a, b), (a, c), (c, a), (b, None)], rng)
    assert [len(child.substrate.hidden) for child in children] == [0, 0, 2, 0]
    alone = [family.build(child, FEW).parameters.tobytes() for child in children]
    assert [network.parameters.tobytes() for network in family.build_all(children, FEW)] == alone
    assert family.cross(a, c, rng) == (a, c) and family.cross(a, b, rng)[0] not in (a, b)


@pytest.mark.parametrize(
    "changes, settings, message",
    [
        ({"feed_forward": False}, {}, r"line \d+: a CPPN needs feed_forward = True"),
        ({"num_inputs": 7}, {}, r"line \d+: .*num_inputs = 5, or 4"),
        ({"num_outputs": 3}, {}, r"line \d+: .*either 1 output for all weights, or 4"),
        ({}, {"places": {"eye.nearnes": []}}, "Did you mean 'eye.nearness'"),
        ({}, {"places": {"eye.nearness": [(0, 0), (1, 1)]}}, r"shape \(2, 2\).*shape \(3, 2\)"),
        ({}, {"places": {"drive.turn": (0, 1, 2)}}, r"shape \(3,\).*shape \(2,\)"),
        ({}, {"places": {"drive.turn": (0, math.inf)}}, "finite"),
        ({}, {"places": {"eye.nearness": [(0, 0), (1, 1), (0, 0)]}}, r"\[0\] and .*\[2\] are both placed"),
        ({}, {"places": {"hidden": [(0, 0)]}}, "`hidden` sets their number"),
    ],
)
def test_bad_settings_are_refused_before_training(tmp_path, changes, settings, message):
    with pytest.raises(EcotopeError, match=message):
        HyperNeat(write_config(tmp_path, **changes), **settings).check(FEW)


@pytest.mark.parametrize(
    "part, changes, message",
    [
        ("substrate", {"threshold": 1.0}, r"substrate\[threshold\]"),
        ("substrate", {"places": {"ear": ["a", 0.0, 0.0, 1.0]}}, "unknown channel"),
        ("substrate", {"flat": True}, "has 5 inputs and 4 outputs"),
        ("cppn", {"feed_forward": False}, "must be feed-forward"),
    ],
)
def test_malformed_genomes_are_refused(part, changes, message):
    data = grown(HyperNeat(), FEW).to_data()
    data["genome"][part] |= changes
    with pytest.raises(EcotopeError, match=message):
        Genome.from_data(data)
