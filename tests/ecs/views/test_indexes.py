"""Queries against brute force, while entities move, die and are born around them.

PYTEST_DONT_REWRITE: the asserts in systems are compiled.
"""

import math

import pytest
from hypothesis import given
from hypothesis import settings as trials
from hypothesis import strategies as st

from ecotope.ecs import Before, Entity, Grid, Kind, Plane, Position, Random, Scenario, Space, settings, state, system


@settings
class Trial:
    count: int = 80
    spots: int = 0  # if not 0, everyone starts on a small lattice, so that places and distances coincide
    huddled: float = 0.0  # the share that start in a clump
    radius: float = 3.0
    half_angle: float = 60.0
    stride: int = 2
    churn: float = 0.1
    on_grid: bool = False


@state
class Audit:
    found: int


def gap(start, end, size, space):
    straight = end - start
    if space.see_across and 2 * abs(straight) > size:
        return straight - size if straight > 0 else straight + size
    return straight


def compare(place, x, y, asker, dots, space, trial, heading):
    """How many are near. Raises if any query differs from a look at everyone."""
    near = cone = near_ids = cone_ids = best = 0
    least = math.inf
    for other in dots:
        dx, dy = gap(x, other.position.x, space.width, space), gap(y, other.position.y, space.height, space)
        squared = dx * dx + dy * dy
        within = max(abs(dx), abs(dy)) <= trial.radius if trial.on_grid else squared < trial.radius * trial.radius
        if within and other.id != asker:
            near, near_ids = near + 1, near_ids + other.id * other.id
            if abs((math.degrees(math.atan2(dy, dx)) - heading + 180.0) % 360.0 - 180.0) <= trial.half_angle:
                cone, cone_ids = cone + 1, cone_ids + other.id * other.id
                if squared < least:
                    best, least = other.id, squared
    everyone, ahead = dots.near(place, trial.radius), dots.near(place, trial.radius, heading, trial.half_angle)
    nearest = dots.nearest(place, trial.radius, heading, trial.half_angle)
    for other in everyone:
        near_ids -= other.id * other.id
    for other in ahead:
        cone_ids -= other.id * other.id
    assert len(everyone) == near and near_ids == 0
    assert len(ahead) == cone and cone_ids == 0
    assert (0 if nearest is None else nearest.id) == best
    return near


def off_the_edge(position, trial):
    """One that was clamped is a hair off the lattice, where brute force and the engine may round an angle apart."""
    if trial.spots:
        position.move_to((position.x // 1, position.y // 1))


@system
def fill(dots: Kind, trial: Trial, rng: Random) -> None:
    for dot in dots.scatter(trial.count):
        if trial.spots:
            dot.position.move_to((rng.integer(trial.spots) - 1, rng.integer(trial.spots) - 1))
        if rng.chance(trial.huddled):
            dot.position.move_to((dot.position.x // 50 - 2, dot.position.y // 500))
        off_the_edge(dot.position, trial)


@system
def check_and_stir(
    me: Entity, dots: Kind, earlier: Before[Kind], space: Space, trial: Trial, audit: Audit, rng: Random
) -> None:
    heading = 45.0 * rng.integer(8) if trial.spots else rng.uniform(-400, 400)
    audit.found += compare(me, me.position.x, me.position.y, me.id, dots, space, trial, heading)
    compare(me, me.position.x, me.position.y, me.id, earlier, space, trial, heading)
    mover = rng.choice(dots)
    assert mover.alive and dots[mover.id].id == mover.id
    wanted = rng.between(-2, 2 * trial.count)
    assert (dots.get(wanted) is not None) == (len([1 for other in dots if other.id == wanted]) == 1)
    mover.position.move_by(rng.between(-trial.stride, trial.stride), rng.between(-trial.stride, trial.stride))
    off_the_edge(mover.position, trial)
    if rng.chance(trial.churn):
        child = me.copy()
        child.position.wander()
        off_the_edge(child.position, trial)
    neighbours = dots.near(me, trial.radius)
    if neighbours and rng.chance(trial.churn):
        neighbours[-1].kill()


@system
def check_cells(me: Entity, dots: Kind, space: Space, rng: Random) -> None:
    x, y = space.random_place()
    there = [other.id for other in dots if other.position.x == x and other.position.y == y]
    assert sorted([other.id for other in dots.at((x, y))]) == there
    assert space.is_empty((x, y)) == (dots.one_at((x, y)) is None) == (len(there) == 0)
    ahead, alone = (me.position.x + 1, me.position.y), len(dots.at(me)) == 0
    if space.contains(ahead):
        assert space.is_empty(ahead) == (not dots.any_at(ahead))
    assert not space.is_empty(me) and alone == (not dots.any_at(me))
    if rng.chance(0.05):
        me.kill()
    me.position.wander()


STIRRING = check_and_stir.using(earlier="dots")
PLANE = Scenario(kinds={"dots": [Position]}, space=Plane(30, 20), setup=[fill], systems=[STIRRING])
GRID = PLANE.extend(space=Grid(30, 20), systems=[check_cells], set={"trial.on_grid": True})

CHANGES = st.fixed_dictionaries(
    {
        "space.width": st.sampled_from([1, 2, 7, 30, 200]),
        "space.height": st.sampled_from([1, 3, 20, 5000]),
        "space.wrap": st.booleans(),
        "space.see_across": st.booleans(),
        "trial.count": st.sampled_from([0, 1, 20, 33, 150]),
        "trial.spots": st.sampled_from([0, 0, 1, 3, 12]),
        "trial.radius": st.sampled_from([0, 0.5, 1, 2, 3.5, 5, 14, 1e4]),
        "trial.half_angle": st.sampled_from([0, 10, 45, 90, 135, 180]),
        "trial.stride": st.sampled_from([0, 1, 4, 100]),
        "trial.churn": st.sampled_from([0, 0.1, 0.6]),
    }
)


@pytest.fixture(scope="module", params=[PLANE, GRID], ids=["plane", "grid"])
def scenario(request):
    request.param.world()  # a failure to compile must not be tried again for every example
    return request.param


@given(changes=CHANGES, seed=st.integers(0, 2**32))
@trials(max_examples=400, deadline=None, derandomize=True, database=None)
def test_queries_find_what_brute_force_finds(scenario, changes, seed):
    assert scenario.world(seed, set=changes).step(3).tick == 3


def has_tree(world):
    return world._storage.root(0).kind_dots._tree._boxes.capacity > 0


CLUMPS = st.fixed_dictionaries(
    {
        "space.width": st.sampled_from([200, 1000]),
        "space.height": st.sampled_from([600, 5000]),
        "space.wrap": st.booleans(),
        "trial.count": st.just(700),
        "trial.huddled": st.sampled_from([0, 0.5, 0.98]),
        "trial.spots": st.sampled_from([0, 0, 1, 30]),
        "trial.radius": st.sampled_from([1, 9, 150, 1e4]),
        "trial.half_angle": st.sampled_from([0, 10, 45, 90, 135, 180]),
        "trial.stride": st.sampled_from([0, 1, 300]),
    }
)


def test_clumps_are_searched_through_a_tree_to_the_same_answers(scenario):
    trees = []

    @given(changes=CLUMPS, seed=st.integers(0, 2**32))
    @trials(max_examples=80, deadline=None, derandomize=True, database=None)
    def stir(changes, seed):
        trees.append(has_tree(scenario.world(seed, set=changes).step(2)))

    stir()
    assert 0.3 < sum(trees) / len(trees) < 1


def test_the_order_of_results_is_that_of_plain_python_whoever_looks(scenario):
    scenario = scenario.set({"space.wrap": True, "trial.count": 45, "trial.radius": 2})
    plain, looked_at = scenario.world(1, debug=True).step(3), scenario.world(1)
    for _ in range(3):
        looked_at.step().rows("dots")
    assert plain.digest() == looked_at.digest() == scenario.world(1).step(3).digest()
    assert plain.state(Audit).found > 50


@pytest.mark.parametrize("side", [150, 600, 2**31 - 1])
def test_empty_cells_stay_distinct_as_a_sparse_grid_fills(side):
    @system
    def settle(dots: Kind, space: Space) -> None:
        for x in range(100):
            for y in range(20):
                assert space.is_empty((x, y))
                dots.spawn((x, y))
        for _ in range(500):
            dots.spawn(space.random_empty_cell())
        assert not space.is_empty((0, 0)) and not space.is_empty((99, 19))

    rows = Scenario(kinds={"dots": [Position]}, space=Grid(side, side), setup=[settle]).world().rows("dots")
    assert len(set(rows[["position.x", "position.y"]].tolist())) == 2500
