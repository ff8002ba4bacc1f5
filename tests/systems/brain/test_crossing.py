"""`breed(mate)` crosses the brains of every family, though the mate is dead when the child wakes."""

import math

import numpy as np
import pytest

from ecotope import systems
from ecotope.brains import Channels, Dense, Developmental, Family, Genome, Neat
from ecotope.brains.dense_network import weight_distance
from ecotope.components import Brain
from ecotope.ecs import (
    EcotopeError,
    Kind,
    Random,
    Scenario,
    actuator,
    array,
    component,
    sensor,
    setting,
    settings,
    system,
)
from ecotope.systems.brain import brains_of


@sensor
class Feel:
    values: np.ndarray = array(2)


@actuator
class Say:
    words: np.ndarray = array(2)


@component
class Seen:
    apart: float


@settings
class Brood:
    founders: int = setting(2)
    size: int = setting(200)
    compares: bool = setting(False)


@system
def hatch(bug: Kind, brood: Brood) -> None:
    for _ in range(brood.founders):
        bug.spawn()


@system
def generation(bug: Kind, brood: Brood, rng: Random) -> None:
    for _ in range(brood.size):
        mother, father = rng.choice(bug), rng.choice(bug)
        if len(bug) == 2:
            mother, father = bug[1], bug[2]
        mother.breed(father).seen.apart = weight_distance(mother.brain, father.brain) if brood.compares else 0.0
    for one in bug:
        one.kill()


class Halves(Family):
    """Runs as Python, and leaves a sign of each operator."""

    name = "halves"

    def make(self, channels, rng):
        return np.append(rng.random(2), 0)

    def cross(self, first, second, rng):
        return np.array([first[0], second[1], 0]), np.array([second[0], first[1], 0])

    def mutate(self, genes, rng):
        return genes + np.array([0, 0, 1])

    def step_batch(self, parameters, states, inputs):
        return np.tile(parameters[:2], (len(inputs), 1))


CHANNELS = Channels(("feel.values[0]", "feel.values[1]"), ("say.words[0]", "say.words[1]"))
DENSE = Dense(hidden=3, recurrent=True, mutation_chance=0)


def genome(family, seed):
    rng = np.random.default_rng(seed)
    return next(made for _ in range(999) if (made := Genome(family, family.make(CHANNELS, rng), CHANNELS)).network)


BUGS = Scenario(
    kinds={"bug": [Feel, Brain, Say, Seen]},
    setup=[hatch],
    systems=[systems.think, generation],
    brains={"bug": DENSE},
    champions={"bug": {family.name: genome(family, 0) for family in (DENSE, Neat(), Halves())}},
)


def bugs(*founders, size=200, compares=False, **options):
    chosen = {"brood.founders": len(founders), "brood.size": size, "brood.compares": compares}
    return BUGS.world(1, set=chosen, brains={"bug": list(founders)}, **options)


def children_of(first, second, **options):
    """The genes of the first generation, as the second still carries them."""
    world = bugs(first, second, **options).step(2)
    rows = world.rows("bug")
    if isinstance(first.family, Dense):
        weights = (world.blob("bug", id, "brain.parameters") for id in rows["id"].tolist())
        return [first.family.varied(first.genes, CHANNELS, own) for own in weights]
    return [brains_of(world).genome("bug", 0, number).genes for number in rows["brain.genome"].tolist()]


@pytest.mark.parametrize("family", [DENSE, Dense(hidden=0, mutation_chance=0), Dense(hidden=40, mutation_chance=0)])
def test_each_dense_weight_comes_from_one_parent_by_the_toss_of_a_coin(family):
    mother, father = genome(family, 1), genome(family, 2)
    weights = np.array(children_of(mother, father, size=2000))[:, Dense.header :]
    hers, his = (weights == parent.genes[Dense.header :].astype(np.float32) for parent in (mother, father))
    assert (hers ^ his).all() and his.mean(axis=0) == pytest.approx(0.5, abs=0.07)
    assert np.corrcoef(his.T) == pytest.approx(np.eye(his.shape[1]), abs=0.16)


def test_dense_cross_deals_the_weights_between_two_children():
    parents = [genome(DENSE, seed).genes for seed in (1, 2)]
    children = DENSE.cross(*parents, np.random.default_rng(0))
    np.testing.assert_array_equal(np.sort(children, axis=0), np.sort(parents, axis=0))
    assert 0.25 < (children[0] == parents[0])[Dense.header :].mean() < 0.75
    other = genome(Dense(hidden=5), 0).genes
    assert DENSE.cross(parents[0], other, np.random.default_rng(0))[1] is other


@pytest.mark.parametrize("stranger", [Dense(hidden=4, recurrent=True), Dense(hidden=3), Neat(), None])
def test_a_mate_of_another_shape_or_family_gives_no_brain(stranger):
    mother = genome(DENSE, 1)
    for genes in children_of(mother, stranger and genome(stranger, 2), size=5):
        np.testing.assert_array_equal(genes[Dense.header :], mother.genes[Dense.header :].astype(np.float32))


def test_weight_distance_is_the_mean_difference():
    mother, father = genome(DENSE, 1), genome(DENSE, 2)
    wanted = abs(mother.genes - father.genes)[Dense.header :].mean()
    assert bugs(mother, father, compares=True).step().rows("bug")["seen.apart"] == pytest.approx(wanted, rel=1e-6)
    for stranger in Dense(hidden=4), Neat():
        assert bugs(mother, genome(stranger, 2), compares=True).step().rows("bug")["seen.apart"][0] == math.inf
    with pytest.raises(EcotopeError, match="compares Dense brains"):
        bugs(genome(Neat(), 1), genome(Neat(), 2), compares=True).step()


def test_a_family_that_runs_as_python_is_crossed_and_then_mutated():
    mother, father = genome(Halves(), 1), genome(Halves(), 2)
    for genes in children_of(mother, father, size=5):
        assert genes.tolist() == [mother.genes[0], father.genes[1], 1]


def test_neat_children_have_weights_of_both_parents_and_the_structure_of_either():
    family, rng = Neat(), np.random.default_rng(0)
    parents = [genome(family, seed).genes for seed in (1, 2)]
    while min(len(genes.nodes) for genes in parents) < 3:
        parents = [genes if len(genes.nodes) > 2 else family.mutate(genes, rng) for genes in parents]
    children = children_of(*(Genome(family, genes, CHANNELS) for genes in parents), size=400)
    for genes in parents:
        own = {link[:2] for link in genes.connections}
        assert np.mean([any(link[:2] in own for link in child.connections) for child in children]) > 0.5
        assert 0.3 < np.mean([genes.nodes[2][0] in [node[0] for node in child.nodes] for child in children]) < 0.6


@pytest.mark.filterwarnings("error")  # neat-python warns of numbers that do not line up
def test_innovation_numbers_line_up_across_a_living_population():
    world = bugs(*(genome(Neat(), seed) for seed in range(5)), size=40).step(30)
    living = [brains_of(world).genome("bug", 0, number) for number in world.rows("bug")["brain.genome"].tolist()]
    links = {(link[0], link[3]) for one in living for link in one.genes.connections}
    assert len(links) == len({pair for pair, _ in links}) == len({number for _, number in links}) > 10
    for one in living:
        Genome.from_data(one.to_data())  # which refuses a cycle, or a link to a missing node


def test_developmental_children_have_subpopulations_of_both_parents():
    family = Developmental(valid_quads=True, crossover_floor=1)
    mother, father = genome(family, 1), genome(family, 2)
    children = children_of(mother, father, size=20, debug=True)
    assert np.mean([bool({*genes} & {*mother.genes} and {*genes} & {*father.genes}) for genes in children]) > 0.5


def test_both_modes_give_one_digest():
    founders = [genome(family, seed) for family in (DENSE, Neat(), Halves()) for seed in (1, 2)]
    compiled, plain = (bugs(*founders, size=12, debug=debug).step(4) for debug in (False, True))
    assert compiled.digest() == plain.digest()


@pytest.mark.parametrize("family", [DENSE, Neat()])
def test_a_world_saved_between_a_birth_and_its_waking_goes_on_alike(family, tmp_path):
    world = bugs(*(genome(family, seed) for seed in range(5)), size=12).step(5)
    world.save(tmp_path / "world")
    loaded = BUGS.load(tmp_path / "world")
    np.testing.assert_array_equal(loaded.rows("bug")["mate"], world.rows("bug")["mate"])
    assert loaded.step(5).digest() == world.step(5).digest()
