"""Genes of every type, against the laws of population genetics."""

import enum

import numpy as np
import pytest

from ecotope.ecs import (
    Blob,
    EcotopeError,
    Entity,
    Kind,
    Random,
    Scenario,
    array,
    component,
    from_mate,
    gene,
    per_life,
    setting,
    settings,
    system,
)
from ecotope.ecs.model.genes import crossed, distance, mutated


class Coat(enum.Enum):
    BROWN, WHITE, SPOTTED = 3, 10, -4


@component
class Alleles:
    a: bool = gene(False, chance=0)
    b: bool = gene(False, chance=0, linked_to="a", recombination=0.1)
    c: int = gene(0, 0, 1, chance=0, linked_to="b")
    strand: np.ndarray = gene(array(3, dtype=bool), chance=0, recombination=0.2)


@component
class Looks:
    rate: float = gene(0.5, 0, 1, chance=0)
    step: float = gene(0.1, 0, 1, chance=0)
    flies: bool = gene(False, chance="rate")
    neighbour: np.int8 = np.int8(7)
    coat: Coat = gene(Coat.BROWN, chance=0.3)
    legs: int = gene(4, 0, 5, sigma=1, chance=1)
    shades: np.ndarray = gene(array(2, 2, default=5), 0, 10, sigma="step")


@component
class Notes:
    tag: int
    father: int = from_mate("tag", -1)
    song: Blob = None
    heard: Blob = from_mate("song")
    apart: float = per_life(0.0)


@settings
class Plan:
    litter: int = setting(0)
    with_mate: bool = setting(True)


@system
def generation(flies: Kind, plan: Plan, rng: Random) -> None:
    """Wright and Fisher's; or, with a `litter`, that many children of the first two."""
    for _ in range(plan.litter or len(flies)):
        mother = flies[1] if plan.litter else rng.choice(flies)
        father = flies[2] if plan.litter else rng.choice(flies)
        if plan.with_mate:
            mother.breed(father)
        else:
            mother.breed()
    for fly in flies:
        fly.kill()


@system
def compare(me: Entity, notes: Notes, flies: Kind) -> None:
    notes.song.resize(2)
    notes.song.values[0] = notes.tag = me.id
    if first := flies.get(1):
        notes.apart = me.genetic_distance(first)


FLIES = Scenario(kinds={"flies": [Alleles, Looks, Notes]}, systems=[compare, generation])
GENES = FLIES.rows["flies"].genes
FATHER = {"alleles.a": True, "alleles.b": True, "alleles.c": 1, "alleles.strand": np.ones(3, bool)}


def founded(count, marked, seed=0, traits=FATHER, **options):
    """The last `marked` of each arena's flies have the `traits`."""
    world = FLIES.world(seed, **options)
    for arena in range(world.arenas):
        world.spawn_table("flies", {"notes.tag": np.zeros(count, int)}, arena=arena)
    rows, _ = world.gather("flies")
    for name, value in traits.items():
        rows[name][rows["id"] > count - marked] = value
    world.scatter("flies", rows)
    return world


def litter(size, traits=FATHER, with_mate=True, **options):
    return founded(2, 1, traits=traits, set={"plan.litter": size, "plan.with_mate": with_mate}, **options).step()


def shares(world, name):
    return world.gather("flies")[0][name].reshape(world.arenas, -1).mean(axis=1)


def traits_of(row):
    return {name: row[name] for name in GENES}


def test_a_neutral_allele_fixes_with_its_starting_frequency():
    ends = shares(founded(10, 3, arenas=1000).step(150), "alleles.a")
    assert set(ends) == {0, 1} and ends.mean() == pytest.approx(0.3, abs=0.05)


def test_heterozygosity_decays_at_the_wright_fisher_rate():
    world = founded(20, 10, arenas=1000)
    for generations in (10, 20, 30):
        p = shares(world.step(10), "alleles.a")
        assert (2 * p * (1 - p)).mean() == pytest.approx(0.5 * (1 - 1 / 20) ** generations, abs=0.02)


def test_linkage_decays_by_the_recombination_rate():
    world = founded(40_000, 20_000)
    for generations in range(1, 7):
        rows = world.step().rows("flies")
        a, b, c, strand = (rows[name] for name in FATHER)
        haldane = 2 * 0.2 * 0.8  # one crossover in two intervals
        pairs = [(a, b, 0.1), (b, c, 0), (strand[:, 0], strand[:, 1], 0.2), (strand[:, 0], strand[:, 2], haldane)]
        for first, second, rate in [*pairs, (c, strand[:, 0], 0.5)]:
            assert np.cov(first, second)[0, 1] == pytest.approx(0.25 * (1 - rate) ** generations, abs=0.008)


def check_mutations(children):
    assert children["looks.flies"].mean() == pytest.approx(0.5, abs=0.03)
    for coat, share in {Coat.BROWN: 0.7, Coat.WHITE: 0.15, Coat.SPOTTED: 0.15}.items():
        assert (children["looks.coat"] == coat.value).mean() == pytest.approx(share, abs=0.03)
    one_down = 0.5 - 0.0668  # a normal deviate between -1.5 and 0
    assert np.bincount(children["looks.legs"])[3:] / len(children["looks.legs"]) == pytest.approx(
        [one_down, 0, 0.5], abs=0.03
    )
    shades = children["looks.shades"].reshape(-1, 4)
    assert np.cov(shades.T) == pytest.approx(0.01 * np.eye(4), abs=0.001)


def test_each_type_of_gene_mutates_in_its_own_way():
    children = litter(4000, with_mate=False).rows("flies")
    check_mutations(children)
    assert (children["looks.neighbour"] == 7).all() and not children["alleles.strand"].any()


def test_python_varies_traits_as_births_do():
    rng, (mother, father) = np.random.default_rng(0), map(traits_of, founded(2, 1).rows("flies"))
    children = [mutated(GENES, crossed(GENES, mother, father, rng), rng) for _ in range(3000)]
    columns = {name: np.array([child[name] for child in children]) for name in GENES}
    check_mutations(columns)
    assert (columns["alleles.a"] != columns["alleles.b"]).mean() == pytest.approx(0.1, abs=0.02)
    assert crossed(GENES, mother, father, rng)["looks.legs"] == 4


def test_a_child_mutates_at_the_rates_that_it_inherits():
    children = litter(4000, {"looks.rate": 0.0, "looks.step": 0.0}).rows("flies")
    calm, steady = children["looks.rate"] == 0, children["looks.step"] == 0
    assert not children["looks.flies"][calm].any() and children["looks.flies"][~calm].mean() > 0.45
    assert ((children["looks.shades"] == 5).all(axis=(1, 2)) == steady).all() and 0.45 < steady.mean() < 0.55


def test_both_modes_give_one_digest():
    assert founded(12, 5).step(4).digest() == founded(12, 5, debug=True).step(4).digest()


@pytest.mark.parametrize(("with_mate", "mate", "father", "heard"), [(True, 2, 2, [2, 0]), (False, 0, -1, [])])
def test_a_child_knows_its_dead_mate(debug, with_mate, mate, father, heard):
    world = litter(3, with_mate=with_mate, debug=debug, events=True)
    events = world.events()
    assert events["mate"][events["event"] == "birth"].tolist() == [0, 0, mate, mate, mate]
    assert world.rows("flies")["notes.father"].tolist() == [father] * 3
    assert world.blob("flies", 4, "notes.heard").tolist() == heard


def test_distance_is_the_mean_share_of_each_range(debug):
    other = {"alleles.a": True, "looks.coat": Coat.SPOTTED.value, "looks.legs": 1, "looks.shades": [[5, 5], [7, 0]]}
    world = founded(2, 1, traits=other, debug=debug, events=True)
    first, second = map(traits_of, world.rows("flies").copy())
    _, dead = world.step().changes("flies")
    wanted = (1 + 1 + 3 / 5 + 2 / 10 + 5 / 10) / 15
    assert dead["notes.apart"].tolist() == pytest.approx([0, wanted])
    assert distance(GENES, first, second) == pytest.approx(wanted)


def test_a_rule_that_changes_genes_and_reads_distances_goes_by_lot():
    @system
    def imitate(me: Entity, looks: Looks, flies: Kind) -> None:
        looks.rate = me.genetic_distance(flies[1])

    (loop,) = Scenario(kinds={"flies": [Looks]}, systems=[imitate]).loops()
    assert "reads the looks of other flies" in loop.shuffled_because


@pytest.mark.parametrize(("kinds", "message"), [([Notes], "needs `gene` fields"), ([Looks], "of the same kind")])
def test_distances_that_mean_nothing_are_refused(kinds, message):
    @system(on="ant")
    def measure(me: Entity, bee: Kind) -> None:
        me.genetic_distance(bee[2])

    world = Scenario(kinds={"ant": kinds, "bee": kinds}, systems=[measure]).world(debug=True)
    world.spawn("ant"), world.spawn("bee")
    with pytest.raises(EcotopeError, match=message):
        world.step()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"x": (float, lambda: gene(1.0))}, "needs bounds"),
        ({"x": (float, lambda: gene(3, 0, 1))}, "outside its bounds"),
        ({"x": (int, lambda: gene(1, 0, 2.5))}, "whole numbers"),
        ({"x": (bool, lambda: gene(True, 0, 1))}, "is a choice"),
        ({"x": (np.float32, lambda: gene(1, 0, 2))}, "a gene is a float, an int"),
        ({"x": (float, lambda: gene(1, 0, 2, chance=2))}, "from 0 to 1"),
        ({"x": (float, lambda: gene(1, 0, 2, sigma=-1))}, "not negative"),
        ({"x": (float, lambda: gene(1, 0, 2, recombination=0.1))}, "needs a neighbour"),
        ({"x": (np.ndarray, lambda: gene(array(2), 0, 2, recombination=0.7))}, "from 0 to 0.5"),
        ({"x": (float, lambda: gene(1, 0, 2, sigma="y"))}, "unknown gene of Bad 'y'"),
        ({"x": (float, lambda: gene(1, 0, 2, chance="x"))}, "bounds from 0 to 1"),
        ({"x": (bool, lambda: gene(True, chance="y")), "y": (float, lambda: gene(0, 0, 1))}, "mutate first"),
        ({"x": (bool, lambda: gene(True, linked_to="y")), "y": (bool, lambda: gene(True))}, "just before it"),
        ({"x": (float, lambda: from_mate("y"))}, "unknown field of Bad 'y'"),
        ({"x": (float, lambda: 0.0), "y": (int, lambda: from_mate("x"))}, "same type and shape"),
        ({"x": (float, lambda: gene(per_life(0.0), 0, 1))}, "Choose one"),
    ],
)
def test_bad_declarations_are_refused(fields, message):
    with pytest.raises(EcotopeError, match=message):
        members = {name: default() for name, (_, default) in fields.items()}
        component(type("Bad", (), {"__annotations__": {name: hint for name, (hint, _) in fields.items()}, **members}))
