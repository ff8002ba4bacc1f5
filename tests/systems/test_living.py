"""Spawning, movement, feeding, energy, ageing, reproduction and layers, each in a small world and against numpy."""

import numpy as np
import pytest
from scipy import ndimage

from ecotope import systems
from ecotope.components import (
    Body,
    Drive,
    Energy,
    Heading,
    Meals,
    Position,
    Score,
    Segment,
    Thrust,
    Velocity,
)
from ecotope.ecs import (
    Blob,
    EcotopeError,
    Entity,
    Grid,
    Plane,
    Scenario,
    array,
    component,
    gene,
    named,
    per_life,
    system,
)

from .worlds import SPACES, places, shortest, velocities

every_space = pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
RNG = np.random.default_rng


def crabs(parts, rules, *groups, space=SPACES["torus"], count=40, setup=(), **more):
    """A world of crabs, beside rocks that no rule should touch."""
    return Scenario(
        kinds={"crab": [Position, *parts], "rock": [Position]},
        space=space,
        settings={"crab": systems.combined(systems.Population(count), *groups), "rock": systems.Population(30)},
        setup=[systems.populate("crab", "rock"), setup],
        systems=rules,
        **more,
    ).world(1, debug=True)


def test_sprouting_adds_and_replenishing_tops_up():
    world = crabs([], [systems.sprout("crab").every(2), systems.replenish("rock")], systems.Growth(3))
    world["rock"].kill(np.s_[:12])
    assert world.step(5).counts() == {"crab": 46, "rock": 30}
    world.spawn("rock")
    assert world.step().counts()["rock"] == 31


def test_only_the_newborn_face_anywhere():
    world = crabs([Heading], [systems.face_anywhere], count=200, setup=systems.face_anywhere)
    headings = world["crab"].heading.degrees.copy()
    assert np.histogram(headings, 4, (0, 360))[0].min() > 30
    assert (world.step()["crab"].heading.degrees == headings).all()


@pytest.mark.parametrize("shape", [(5, 4), (1, 3), (2, 1)])
def test_borders(shape):
    ring = np.ones(shape, bool)
    ring[1:-1, 1:-1] = False
    cells = Scenario(kinds={"wall": [Position]}, space=Grid(*shape), setup=[systems.border_cells]).world(debug=True)
    assert sorted(zip(cells["wall"].position.x, cells["wall"].position.y, strict=True)) == [
        *map(tuple, np.argwhere(ring))
    ]
    lines = Scenario(kinds={"wall": [Segment]}, space=Plane(*shape), setup=[systems.border_walls]).world(debug=True)
    ends, (width, height) = lines["wall"].segment, shape
    assert [*zip(ends.x1, ends.y1, strict=True)] == [(0, 0), (width, 0), (width, height), (0, height)]
    assert (np.roll(ends.x2, 1) == ends.x1).all() and (np.roll(ends.y2, 1) == ends.y1).all()


@every_space
@pytest.mark.parametrize("by_body", [False, True])
def test_a_drive_turns_and_moves(space, by_body):
    rules = [systems.turn_and_go_by_body if by_body else systems.turn_and_go, systems.move]
    world = crabs([Heading(351), Velocity, Drive, Body], rules, systems.Pace(3), systems.Agility(70), space=space)
    crab = world["crab"]
    crab.drive.turn, crab.drive.throttle, crab.body.speed = RNG(0).uniform([[-1.5], [-1.5], [0]], 1.5, (3, 40))
    heading = 351 + 70 * crab.drive.turn.clip(-1, 1)
    step = (crab.body.speed if by_body else 3) * (crab.drive.throttle.clip(-1, 1) + 1) / 2
    end = places(crab) + step * np.exp(1j * np.radians(heading))
    on_grid = isinstance(space, Grid)
    end = end.round() if on_grid else end
    if space.wrap:
        end = end.real % 21 + 1j * (end.imag % 17)
    else:
        end = end.real.clip(0, 21 - on_grid) + 1j * end.imag.clip(0, 17 - on_grid)
    np.testing.assert_allclose(places(world.step()["crab"]), end, atol=1e-9)
    np.testing.assert_allclose(world["crab"].heading.degrees, heading % 360)


def test_thrust_walks_or_accelerates_and_friction_slows():
    thrusts = np.array([3 + 4j, 0.3j, 0])
    walker = crabs([Velocity(9, 9), Thrust], [systems.walk], systems.Pace(2), count=3)
    rules = [systems.accelerate, systems.slow_down]
    glider = crabs([Velocity(1, 0), Thrust], rules, systems.Inertia(0.5), systems.Friction(0.25), count=3)
    for world in walker, glider:
        world["crab"].thrust.x, world["crab"].thrust.y = thrusts.real, thrusts.imag
    np.testing.assert_allclose(velocities(walker.step()["crab"]), [1.2 + 1.6j, 0.6j, 0])
    np.testing.assert_allclose(velocities(glider.step()["crab"]), [0.975 + 0.3j, 0.75 + 0.1125j, 0.75])


@pytest.mark.parametrize("name", ["torus", "wrapped grid"])
def test_wandering_favours_no_way(name):
    world = crabs([Velocity], [systems.wander, systems.move], space=SPACES[name], count=600)
    before = places(world["crab"])
    steps = shortest(places(world.step()["crab"]) - before, SPACES[name])
    assert abs(steps.mean()) < 0.12
    assert set(abs(steps).round(6)) == ({1} if name == "torus" else {1, 1.414214})


def is_odd(me, other):
    return other.id % 2 == 1


@every_space
@pytest.mark.parametrize("picky", [False, True])
def test_a_lone_eater_takes_what_is_in_reach_from_the_nearest_outward(space, picky):
    rule = systems.eat_nearest_if(is_odd) if picky else systems.eat_nearest
    world = crabs([Energy, Meals], [rule.using(food="rock")], systems.Diet(reach=10, meal=-2), space=space, count=1)
    offsets, ids = shortest(places(world["rock"]) - places(world["crab"]), space), world["rock"].id.copy()
    square = np.maximum(abs(offsets.real), abs(offsets.imag)) <= 10
    edible = (square if isinstance(space, Grid) else abs(offsets) < 10) & ((ids % 2 == 1) | (not picky))
    menu = [id for _, id in sorted(zip(abs(offsets[edible]).round(9), ids[edible], strict=True))]
    assert len(menu) > 1
    for tick in range(1, len(menu) + 2):
        assert set(ids) - set(world.step()["rock"].id) == set(menu[:tick])
    assert (world["crab"].meals.eaten[0], world["crab"].energy.value[0]) == (len(menu), -2 * len(menu))


def test_cannibals_neither_share_a_meal_nor_eat_themselves():
    world = crabs([Energy, Meals], [systems.eat_nearest.using(food="crab")], systems.Diet(reach=99), count=2).step(3)
    assert world["crab"].meals.eaten.tolist() == [1]


@every_space
def test_grazing_takes_bites_until_a_cell_is_bare(space):
    rules, grazing = [systems.graze.using(layer="weed")], systems.Grazing(bite=0.75, richness=3)
    world = crabs([Energy, Meals], rules, grazing, space=space, count=200, layers={"weed": 1.0}).step()
    crab, crowds = world["crab"], np.zeros((21, 17))
    np.add.at(crowds, (crab.position.x.astype(int), crab.position.y.astype(int)), 1)
    assert (world.layer("weed") == np.maximum(1 - 0.75 * crowds, 0)).all()
    assert crab.energy.value.sum() == 3 * crab.meals.eaten.sum() == 3 * (21 * 17 - world.layer("weed").sum())


@every_space
def test_a_layer_is_marked_spreads_fades_and_regrows(space):
    rules = [rule.using(layer="ink") for rule in (systems.leave_mark, systems.spread, systems.fade, systems.regrow)]
    groups = systems.Marking(2), systems.Spreading(0.4), systems.Fading(0.1), systems.Regrowth(0.2, capacity=1.5)
    world = crabs([], [rules[0].on("crab"), *rules[1:]], *groups, space=space, layers={"ink": 0.0})
    ink, position = np.zeros((21, 17)), world["crab"].position
    np.add.at(ink, (position.x.astype(int), position.y.astype(int)), 2)
    ink = ndimage.convolve(ink, [[0, 0.1, 0], [0.1, 0.6, 0.1], [0, 0.1, 0]], mode="wrap" if space.wrap else "nearest")
    np.testing.assert_allclose(world.step().layer("ink"), np.minimum(0.9 * ink + 0.2, 1.5))


def test_costs_add_up_and_starve():
    rules = [systems.metabolise, systems.pay_for_motion, systems.pay_for_body, systems.starve]
    groups = systems.Metabolism(1), systems.Exertion(0.5), systems.Upkeep(2, 3, 0.25), systems.Build(speed=2, sight=40)
    world = crabs([Energy(50), Velocity(3, 4), Body], rules, *groups, setup=systems.build_bodies)
    assert (world.step()["crab"].energy.value == 50 - 1 - 12.5 - (2 + 3 * 4 + 0.25 * 8)).all()
    assert world.step().counts() == {"crab": 0, "rock": 30}


def test_only_the_named_kinds_age_and_breed():
    rules = [systems.die_of_age("crab"), systems.breed_by_chance("crab")]
    world = crabs([], rules, systems.Ageing(2), systems.Fertility(1), count=5)
    assert [world.step().counts()["crab"] for _ in range(5)] == [10, 10, 10, 10, 10]
    assert world["crab"].id.min() > 40 and world.counts()["rock"] == 30


def test_splitting_keeps_the_energy_and_passes_on_no_meals_or_score():
    parts = [Energy, Meals, Score(7)]
    world = crabs(parts, [systems.split_when_fed], systems.Ripeness(10), count=3, setup=systems.endow)
    assert world["crab"].energy.value.tolist() == [5, 5, 5]
    world["crab"].energy.value, world["crab"].meals.eaten, world["crab"].score.value = [9, 10, 3], 4, 99
    crab = world.step()["crab"]
    assert crab.energy.value.tolist() == [9, 5, 3, 5]
    assert (crab.meals.eaten.tolist(), crab.score.value.tolist()) == ([4, 4, 4, 0], [99, 99, 99, 7])
    lucky = crabs([Energy(8)], [systems.split_by_chance], systems.Fertility(0.25), count=400).step()["crab"]
    assert 70 < len(lucky) - 400 < 130 and lucky.energy.value.sum() == 3200


@component
class Shell:
    colour: float = gene(0.0, 0.0, 1.0, chance=0)
    size: float = gene(0.0, 0.0, 1.0, chance=0)


@pytest.mark.parametrize("name", ["torus", "grid"])
def test_mates_must_be_near_and_fed_and_both_give_genes(name):
    groups = systems.Ripeness(30), systems.Courtship(0.9)
    world = crabs([Energy, Shell], [systems.mate_when_fed("crab")], *groups, space=SPACES[name], count=0)
    for x in range(0, 20, 2):
        for y, energy in {0: 33, 2: 33, 4: 33, 6: 29, 8: None}.items():
            world.spawn("crab", Position(x, y), Energy(36), Shell(0, 0))
            world.spawn("crab", Position(x, y if energy else y + 1), Energy(energy or 33), Shell(1, 1))
    total = world["crab"].energy.value.sum()
    crab = world.step()["crab"]
    assert crab.energy.value[100:].tolist() == [23] * 30 and crab.position.y[100:].max() == 4
    assert crab.energy.value.sum() == pytest.approx(total)
    assert len(set(zip(crab.shell.colour[100:], crab.shell.size[100:], strict=True))) == 4


@component
class Diary:
    kept: int = 0
    days: np.int8 = per_life(3)
    also_kept: np.int8 = 0
    pages: np.ndarray = per_life(array(2, default=1))


def test_breed_starts_a_life_afresh_and_copy_stays_exact():
    @system
    def double(me: Entity, _: Energy) -> None:
        me.breed()
        me.copy()

    world = crabs([Energy, named(Diary, "log", pages=(2, 2))], [double], count=1)
    log = world["crab"].log
    log.kept, log.days, log.also_kept, log.pages = 9, 9, 9, 9
    log = world.step()["crab"].log
    assert (log.kept.tolist(), log.also_kept.tolist(), log.days.tolist()) == ([9, 9, 9], [9, 9, 9], [9, 3, 9])
    assert log.pages.sum(axis=(1, 2)).tolist() == [36, 4, 36]


def test_what_cannot_be_per_life_or_combined_is_refused():
    with pytest.raises(EcotopeError, match="a gene is inherited"):
        per_life(gene(0.5, 0, 1))
    with pytest.raises(EcotopeError, match="a Blob cannot be per_life"):
        component(type("Notes", (), {"__annotations__": {"text": Blob}, "text": per_life(None)}))
    with pytest.raises(EcotopeError, match=r"`reach` as 1\.0 and as 100\.0"):
        systems.combined(systems.Diet(), systems.Rangefinders())
    with pytest.raises(EcotopeError, match="with their values"):
        systems.combined(systems.Diet)
    with pytest.raises(EcotopeError, match=r"crab\.count cannot be -1"):
        crabs([], []).scenario.set({"crab.count": -1})


def test_compiled_and_plain_python_agree():
    animal = [Position, Velocity, Thrust(0.1, 0.2), Energy(30), Meals, Shell]
    scenario = Scenario(
        kinds={"crab": animal, "rock": [Position], "wall": [Position]},
        space=Grid(15, 12, wrap=True),
        layers={"weed": 1.0},
        settings={"crab": systems.Population(20), "rock": systems.Population(15), "ageing": systems.Ageing(12)},
        setup=[systems.populate("crab", "rock"), systems.border_cells],
        systems=[
            [systems.wander, systems.accelerate, systems.slow_down, systems.block_at_walls, systems.move],
            [systems.walk, systems.move_if_empty, systems.pay_for_motion, systems.starve],
            [systems.eat_nearest_if(is_odd).using(food="rock"), systems.replenish("rock")],
            [rule.using(layer="weed") for rule in (systems.graze, systems.regrow, systems.leave_mark, systems.fade)],
            [systems.mate_when_fed("crab"), systems.split_by_chance.every(5), systems.die_of_age("crab")],
        ],
    )
    compiled, plain = (scenario.world(2, debug=debug).step(15) for debug in (False, True))
    assert compiled.digest() == plain.digest() and compiled.counts()["crab"] > 5
