"""Grids with 4, 6 and 8 neighbours against networkx's shortest paths, and their capacity.

PYTEST_DONT_REWRITE: the asserts in systems are compiled.
"""

import functools
import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as trials
from hypothesis import strategies as st
from scipy import stats

from ecotope.ecs import (
    Before,
    EcotopeError,
    Entity,
    Grid,
    Kind,
    Layer,
    Position,
    Random,
    Scenario,
    Space,
    bearing,
    component,
    settings,
    system,
)


def centre(cell, neighbours):
    x, y = cell
    return (x + y % 2 / 2, y * math.sqrt(3) / 2) if neighbours == 6 else (x, y)


@functools.cache
def graph_of(width, height, wrap, neighbours):
    """Cells touch if their centres are close. On a tiny grid that wraps, they may touch more than once."""
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(itertools.product(range(width), range(height)))
    for (x, y), dx, dy in itertools.product(list(graph), (-1, 0, 1), (-1, 0, 1)):
        apart = math.dist(centre((x, y), neighbours), centre((x + dx, y + dy), neighbours))
        other = ((x + dx) % width, (y + dy) % height) if wrap else (x + dx, y + dy)
        if 0 < apart < (1.5 if neighbours == 8 else 1.1) and other in graph:
            graph.add_edge((x, y), other)
    return graph


@settings
class Trial:
    count: int = 30
    apart: bool = False
    huddled: bool = False
    radius: float = 2.0
    restless: float = 0.3


@component
class Survey:
    cells: int
    cells_code: int
    empty_code: int
    steps_to_first: int
    distance_to_first: float


def code(cells):
    total = 0
    for x, y in cells:
        total += (1 + x + 1000 * y) ** 2
    return total


@system
def fill(dots: Kind, trial: Trial, space: Space, rng: Random) -> None:
    if trial.apart:
        dots.scatter_on_empty(min(trial.count, space.width * space.height))
    else:
        for dot in dots.scatter(trial.count):
            if trial.huddled and rng.chance(0.95):
                dot.position.move_to((rng.integer(30) - 9, rng.integer(30) - 9))


def compare(me, dots, space, radius, heading):
    near = cone = best = 0
    least = math.inf
    for other in dots:
        if other.id != me.id and space.steps(me, other) <= radius:
            near += other.id * other.id
            dx, dy = space.offset(me, other)
            if abs(bearing(dx, dy, heading)) <= 60.000001:
                cone += other.id * other.id
                if space.distance(me, other) < least:
                    best, least = other.id, space.distance(me, other)
    for other in dots.near(me, radius):
        near -= other.id * other.id
    for other in dots.near(me, radius, heading, 60):
        cone -= other.id * other.id
    id, _, distance = dots.spot(me, radius, heading, 60)
    assert near == 0 and cone == 0
    assert id == best and (distance == least or not best)


@system
def check_and_stir(me: Entity, dots: Kind, earlier: Before[Kind], space: Space, trial: Trial, rng: Random) -> None:
    compare(me, dots, space, trial.radius, 30.0 * rng.integer(12))
    compare(me, earlier, space, trial.radius, 30.0 * rng.integer(12))
    if rng.chance(trial.restless):
        mover = rng.choice(dots)
        if not trial.apart:
            mover.position.wander()
        elif cells := space.empty_cells_around(mover, 3):
            mover.position.move_to(rng.choice(cells))
    if rng.chance(0.1 * trial.restless):
        me.kill()


@system
def survey(me: Entity, survey: Survey, dots: Kind, space: Space, trial: Trial) -> None:
    cells = space.cells_around(me, min(trial.radius, 60))
    survey.cells, survey.cells_code = len(cells), code(cells)
    survey.empty_code = code(space.empty_cells_around(me, min(trial.radius, 60)))
    for first in dots:
        survey.steps_to_first, survey.distance_to_first = space.steps(me, first), space.distance(me, first)
        break


@system
def waft(scent: Layer) -> None:
    scent.diffuse(0.6)


@functools.cache
def scenario_with(neighbours):
    return Scenario(
        kinds={"dots": [Position, Survey]},
        space=Grid(12, 10, neighbours=neighbours),
        layers={"scent": 0.0},
        setup=[fill],
        systems=[check_and_stir.using(earlier="dots"), survey, waft],
    )


@pytest.fixture(params=[4, 6, 8])
def scenario(request):
    return scenario_with(request.param)


@pytest.fixture(scope="module")
def hexagons():
    scenario_with(6).world()  # a failure to compile must not be tried again for every example
    return scenario_with(6)


def world_of(scenario, seed=0, **options):
    """Compiling takes long, and the grids differ only in constants. `test_indexes` compiles eight neighbours."""
    return scenario.world(seed, debug=scenario.space.neighbours != 6, **options)


def cells_of(world, kind="dots"):
    position = world[kind].position
    return list(zip(position.x.tolist(), position.y.tolist(), strict=True))


def assert_surveyed(world):
    space, cells, found = world.scenario.space, cells_of(world), world["dots"].survey
    across = space.wrap and space.see_across
    graph = graph_of(space.width, space.height, across, space.neighbours)
    for number, cell in enumerate(cells[:6]):
        steps = nx.single_source_shortest_path_length(graph, cell)
        around = [other for other, count in steps.items() if 0 < count <= world.settings.trial.radius]
        assert (found.cells[number], found.cells_code[number]) == (len(around), code(around))
        assert found.empty_code[number] == code(set(around) - set(cells))
        assert found.steps_to_first[number] == steps[cells[0]]
        shifts = itertools.product(*([(-space.width, 0, space.width), (-space.height, 0, space.height)] * across))
        images = [np.add(cells[0], shift or 0) for shift in shifts]
        distance = min(math.dist(centre(cell, space.neighbours), centre(image, space.neighbours)) for image in images)
        assert found.distance_to_first[number] == pytest.approx(distance)


CHANGES = st.fixed_dictionaries(
    {
        "space.width": st.sampled_from([1, 2, 3, 4, 5, 12, 21]),
        "space.height": st.sampled_from([2, 4, 6, 16]),
        "space.wrap": st.booleans(),
        "space.see_across": st.booleans(),
        "trial.count": st.sampled_from([1, 8, 60, 150]),
        "trial.apart": st.booleans(),
        "trial.radius": st.sampled_from([0, 1, 1.5, 2, 3, 4.5, 1e4]),
        "trial.restless": st.sampled_from([0, 0.1, 1]),
    }
)


@given(changes=CHANGES, seed=st.integers(0, 2**32))
@trials(max_examples=250, deadline=None, derandomize=True, database=None)
def test_a_radius_counts_steps_among_hexagons(hexagons, changes, seed):
    world = hexagons.world(seed, set=changes).step(3)
    assert_surveyed(world)
    if changes["trial.apart"]:
        assert len(set(cells_of(world))) == len(world["dots"])


@pytest.mark.parametrize("neighbours", [4, 8])
@given(changes=CHANGES, seed=st.integers(0, 2**32))
@trials(max_examples=25, deadline=None, derandomize=True, database=None)
def test_a_radius_counts_steps_among_squares(neighbours, changes, seed):
    assert_surveyed(world_of(scenario_with(neighbours), seed, set=changes | {"trial.count": 7}).step())


@pytest.mark.parametrize(("radius", "wrap"), [(2, True), (5, False), (40, True), (1e4, False), (1e4, True)])
def test_a_huddle_on_a_wide_grid_is_searched_to_the_same_answers(hexagons, radius, wrap):
    changes = {"space.width": 400, "space.height": 300, "space.wrap": wrap, "trial.radius": radius}
    world = hexagons.world(set=changes | {"trial.count": 600, "trial.huddled": True}).step(2)
    assert radius < 1e4 or world._storage.root(0).kind_dots._tree._boxes.capacity > 0


@pytest.mark.parametrize("apart", [False, True])
def test_plain_python_gives_the_same_world(hexagons, apart):
    scenario = hexagons.set({"trial.apart": apart, "trial.count": 14, "space.width": 7, "space.height": 6})
    assert scenario.world(1, debug=True).step(2).digest() == scenario.world(1).step(2).digest()


@system
def crowd(dots: Kind) -> None:
    for _ in range(200):
        dots.spawn()


@system
def stroll(position: Position) -> None:
    position.wander()


@pytest.mark.parametrize("neighbours", [4, 6, 8])
@pytest.mark.parametrize("start", [(0, 0), (3, 3), (3, 4), (11, 5)])
def test_wandering_goes_to_each_neighbour_alike(neighbours, start):
    space = Grid(12, 10, neighbours=neighbours)
    world = Scenario(kinds={"dots": [Position(*start)]}, space=space, setup=[crowd], systems=[stroll]).world(debug=True)
    ends = Counter(cells_of(world.step()))
    assert sorted(ends) == sorted(graph_of(12, 10, False, neighbours)[start])
    assert stats.chisquare(list(ends.values())).pvalue > 1e-4


@pytest.mark.parametrize(("width", "height"), [(1, 2), (2, 2), (5, 4), (4, 22)])
@pytest.mark.parametrize("wrap", [False, True])
def test_diffusion_shares_among_the_neighbours(scenario, width, height, wrap):
    ways = scenario.space.neighbours
    world = world_of(scenario, set={"space.width": width, "space.height": height, "space.wrap": wrap, "trial.count": 0})
    world.layer("scent")[:] = start = np.random.default_rng(0).random((width, height))
    expected = start.copy()
    for giver, taker in graph_of(width, height, wrap, ways).edges():
        expected[giver] -= 0.6 * start[giver] / ways
        expected[taker] += 0.6 * start[giver] / ways
    assert world.step().layer("scent") == pytest.approx(expected)


@pytest.mark.parametrize(("changes", "reached"), [({"space.width": 4}, 5), ({"space.diffuse_diagonally": True}, 9)])
def test_a_grid_that_names_no_neighbours_diffuses_across_the_sides(changes, reached):
    world = Scenario(space=Grid(3, 3), layers={"scent": 0.0}, systems=[waft]).world(debug=True, set=changes)
    world.layer("scent")[1, 1] = 1
    assert world.scenario.space.neighbours == 8 and np.count_nonzero(world.step().layer("scent")) == reached


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"neighbours": 5}, "4, 6 or 8"),
        ({"neighbours": 6, "wrap": True}, "even height"),
        ({"capacity": -1}, "capacity"),
    ],
)
def test_a_grid_that_cannot_be_is_refused(options, message):
    with pytest.raises(EcotopeError, match=message):
        Grid(5, 5, **options)


def test_a_setting_chooses_the_code_of_its_own_grid():
    scenario = scenario_with(8).set({"trial.count": 5})
    scenario.world(debug=True)
    assert_surveyed(scenario.world(debug=True, set={"space.neighbours": 4}).step())


@settings
class Herd:
    sheep: int = 30
    goats: int = 15
    shoves: bool = False


@system
def herd(sheep: Kind, goat: Kind, herd: Herd) -> None:
    sheep.scatter(herd.sheep)
    goat.scatter(herd.goats)


@system
def jostle(me: Entity, position: Position, sheep: Kind, space: Space, herd: Herd, rng: Random) -> None:
    position.wander()
    other, here = rng.choice(sheep), (position.x, position.y)
    position.x = other.position.x  # each of these leaves a cell overfull for a moment
    position.y = other.position.y
    if not herd.shoves:
        other.position.move_to(here)
    if rng.chance(0.1) and space.has_room(position):
        me.copy()


PEN = Scenario(
    kinds={"sheep": [Position], "goat": [Position]},
    space=Grid(5, 6, neighbours=6, capacity=2),
    setup=[herd],
    systems=[jostle],
)


@pytest.mark.parametrize("capacity", [2, 3])
def test_cells_fill_to_their_capacity_and_no_further(capacity):
    world = PEN.world(set={"space.capacity": capacity})
    for _ in range(150):
        counts = Counter(cells_of(world.step(), "sheep") + cells_of(world, "goat"))
        assert max(counts.values()) <= capacity
    assert list(counts.values()) == [capacity] * 30


def test_plain_python_keeps_the_capacity_alike():
    assert PEN.world(debug=True).step(3).digest() == PEN.world().step(3).digest()


def test_an_overfull_cell_is_an_error_that_names_the_system(debug):
    with pytest.raises(EcotopeError, match=r"after jostle, a cell holds more .*has_room"):
        PEN.world(debug=debug, set={"herd.shoves": True}).step()
    with pytest.raises(EcotopeError, match="no cell with room left"):
        PEN.world(debug=debug, set={"herd.goats": 31})


def test_the_neighbours_can_be_typed_as_text():
    assert Scenario(kinds={}, space=Grid()).set({"space.neighbours": "6"}).space.neighbours == 6
