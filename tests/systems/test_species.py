"""The census, on clusters that are planted, so that the truth is known."""

import pickle

import numpy as np
import pytest

from ecotope.brains import Genome
from ecotope.components import Look, Species
from ecotope.ecs import EcotopeError, Entity, Random, Scenario, array, component, gene, system
from ecotope.systems.species import genetic_distance, with_species


@component
class Shell:
    width: float = gene(0.5, 0, 1)
    height: float = gene(5.0, 0, 10)


BARE = Scenario(kinds={"snail": [Shell], "stone": []})
SNAILS = with_species(BARE, "snail", every=1)
A, B, C = (0.2, 2), (0.5, 5), (0.8, 8)


def cloud(centre, count, spread=0.02):
    return centre + np.random.default_rng(count).normal(0, spread, (count, 2)) * (1, 10)


def add(world, points, kind="snail"):
    return world.spawn_table(kind, {"shell.width": points[:, 0], "shell.height": points[:, 1]})


def counted(*clouds, seed=0, **settings):
    world = SNAILS.world(seed, set={f"snail_census.{key}": value for key, value in settings.items()}, debug=True)
    groups = [add(world, points) for points in clouds]
    return world.step(), *groups


def move(world, ids, points):
    snails = world["snail"]
    rows = np.isin(snails.id, ids)
    snails.shell.width[rows], snails.shell.height[rows] = points.T


def species_of(world, ids):
    """Each (number, parent) among these."""
    snails = world["snail"]
    rows = np.isin(snails.id, ids)
    return set(zip(snails.species.number[rows].tolist(), snails.species.parent[rows].tolist(), strict=True))


def test_founding_clusters_are_found_whole_even_in_a_row():
    world, *groups = counted(cloud(A, 50), cloud(B, 25), cloud(C, 40))
    found = [species_of(world, ids) for ids in groups]
    assert sorted(map(sorted, found)) == [[(1, 0)], [(2, 0)], [(3, 0)]]
    assert len(set(world["snail"].species.colour)) == 3
    assert [species_of(world.step(), ids) for ids in groups] == found
    assert world.series()["snail_species"].tolist() == [0, 3, 3, 3, 3]


def test_clusters_that_are_all_equally_far_apart_are_found_whole():
    world, *groups = counted(*(cloud(centre, 20, 0.01) for centre in ((0.1, 5), (0.9, 5), (0.5, 1), (0.5, 9))))
    assert sorted(sorted(species_of(world, ids)) for ids in groups) == [[(number, 0)] for number in (1, 2, 3, 4)]


@pytest.mark.parametrize("shape", ["bell", "even", "line"])
def test_a_cloud_without_a_valley_is_one_species_however_broad(shape):
    even = np.random.default_rng(1).uniform(size=(200, 2))
    points = {"bell": cloud(B, 200, 0.15), "even": even * (1, 10), "line": even * (1, 0)}[shape]
    world, ids = counted(points)
    assert species_of(world.step(2), ids) == {(1, 0)}


def test_clusters_that_are_too_near_or_too_small_do_not_count():
    clouds = cloud(A, 30), cloud(B, 12)
    for settings, expected in ({}, 2), ({"apart": 0.6}, 1), ({"least": 13}, 1):
        assert counted(*clouds, **settings)[0].series()["snail_species"][-1] == expected


def test_a_species_drifts_splits_rejoins_and_dies_and_no_number_is_used_again():
    world, many, few = counted(cloud(A, 40), cloud(A, 15))
    move(world, many, cloud(B, 40))
    move(world, few, cloud(B, 15))
    assert species_of(world.step(), [*many, *few]) == {(1, 0)}
    move(world, few, cloud(C, 15))
    assert (species_of(world.step(), many), species_of(world, few)) == ({(1, 0)}, {(2, 1)})
    move(world, few, cloud(B, 15))
    assert species_of(world.step(), [*many, *few]) == {(1, 0)}
    move(world, many, cloud(A, 40))  # it is the larger side that keeps the number, whichever moved
    assert (species_of(world.step(), many), species_of(world, few)) == ({(1, 0)}, {(3, 1)})
    for id in [*many, *few[2:]]:
        world.kill(int(id))
    assert species_of(world.step(), few) == {(3, 1)}
    for id in few[:2]:
        world.kill(int(id))
    assert world.step().series()["snail_species"].tolist() == [0, 1, 1, 2, 1, 2, 1, 0]


def test_strays_and_newcomers_go_where_they_belong():
    world, first, second = counted(cloud(A, 30), cloud(C, 31))
    move(world, first[:2], cloud(C, 2))
    like_first, unlike_any = add(world, cloud(A, 20)), add(world, cloud(C, 3))
    assert species_of(world.step(), [*second, *first[:2], *unlike_any]) == species_of(world, second[:1])
    assert species_of(world, [*like_first, *first[2:]]) == species_of(world, first[-1:]) != species_of(world, second)
    assert species_of(world, invaders := add(world, cloud((0.9, 1), 15))) == {(0, 0)}
    assert species_of(world.step(), invaders) == {(3, 0)}


def test_diversity_is_the_mean_distance_between_two():
    points = np.concatenate([cloud(A, 30), cloud(B, 10, 0.1)])
    scaled = points / (1, 10)
    distances = np.abs(scaled[:, None] - scaled).mean(axis=2)
    assert counted(points)[0].series()["snail_diversity"][-1] == pytest.approx(distances.sum() / (40 * 39), rel=0.08)


def test_children_inherit_their_species_and_counting_changes_nothing_else():
    @system(on=("snail", "slug"))
    def turn_over(me: Entity, rng: Random) -> None:
        if rng.chance(0.5):
            me.breed()
            me.kill()

    plain = BARE.extend(kinds={"slug": [Shell]}, systems=[turn_over])
    both = with_species(with_species(plain, "snail", every=2), "slug", every=2)
    worlds = [scenario.world(3, debug=True) for scenario in (plain, both)]
    for world in worlds:
        add(world, np.concatenate([cloud(A, 20), cloud(C, 21)]))
        add(world, cloud(B, 20), "slug")
        world.step(3)
    without, with_them = (world["snail"] for world in worlds)
    assert np.array_equal(without.id, with_them.id) and np.array_equal(without.shell.width, with_them.shell.width)
    assert len(set(zip(with_them.species.number, with_them.shell.width > 0.5, strict=True))) == 2
    assert [worlds[1].series()[f"{kind}_species"][-1] for kind in ("snail", "slug")] == [2, 1]


def test_a_saved_world_goes_on_with_its_species_and_their_numbering(tmp_path):
    world, first, second = counted(cloud(A, 40), cloud(C, 15))
    for id in second:
        world.kill(int(id))
    world.step().save(tmp_path / "snails.arrow")
    for copy in SNAILS.load(tmp_path / "snails.arrow", debug=True), pickle.loads(pickle.dumps(world)), world:
        move(copy, first[:15], cloud(B, 15))
        assert species_of(copy.step(), first[:15]) == {(3, *species_of(copy, first[15:]).pop()[:1])}


def test_the_distance_between_two_genomes_is_that_between_their_creatures():
    @component
    class Bands:
        dark: np.ndarray = gene(array(2, dtype=int), 0, 4)

    banded = BARE.extend(components={"snail": [Bands]})
    world = banded.world(debug=True)
    parts = [(Shell(*A), Bands(np.array([0, 1]))), (Shell(*B), Bands(np.array([4, 3])))]
    first, second = (world.genome(world.spawn("snail", *own)) for own in parts)
    assert genetic_distance(banded, "snail", first, second) == pytest.approx((0.3 + 0.3 + 1 + 0.5) / 4)
    for traits in {"shell.width": 0.5}, {**first.traits, "bands.dark": [1, 2, 3]}:
        with pytest.raises(EcotopeError, match=r"shell\.height|bands\.dark"):
            genetic_distance(banded, "snail", first, Genome(traits=traits))


def test_a_look_keeps_its_shape_and_its_own_field():
    shaped, shaded = (BARE.extend(looks={"snail": look}) for look in (Look("red", "kite"), Look(by="shell.width")))
    look = with_species(shaped, "snail").looks["snail"]
    assert (look.shape, look.by) == ("kite", "species.colour")
    assert with_species(shaded, "snail").looks == shaded.looks
    assert with_species(BARE.extend(components={"snail": [Species]}), "snail").rows["snail"].columns


@pytest.mark.parametrize(
    ("scenario", "kind", "options", "message"),
    [
        (BARE, "snale", {}, "snail"),
        (BARE, "stone", {}, "has none"),
        (SNAILS, "snail", {}, "species already"),
        (BARE, "snail", {"every": 0}, "every"),
        (BARE, "snail", {"apart": -1}, "apart"),
    ],
)
def test_refusals(scenario, kind, options, message):
    with pytest.raises(EcotopeError, match=message):
        with_species(scenario, kind, **options)
