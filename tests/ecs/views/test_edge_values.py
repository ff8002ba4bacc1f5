"""Every verb, at the values where arithmetic on places goes wrong: the right answer, or an error with a cause."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from ecotope.ecs import (
    Arena,
    Data,
    EcotopeError,
    Grid,
    Kind,
    Layer,
    Plane,
    Position,
    Random,
    Scenario,
    Space,
    array,
    bearing,
    direction,
    state,
    system,
)

WIDTH, HEIGHT = 8, 6
DOTS = [(0, 0), (7, 0), (3, 2), (3, 2), (0, 5), (7, 5), (4, 3)]
ALONG = [-1e-17, -0.0, 0.0, 3.5, math.nextafter(WIDTH, 0), WIDTH, WIDTH + 1e-9, -WIDTH, 83.25, -1e18, 1e300, math.inf]
RADII = [-1e300, -1.0, -0.0, 1e-300, 0.75, 3.25, 1e10, 1e300, math.inf]
LAYER, NEAR, NEAREST, MOVE, CELL, ANGLE, RAYS, COUNT, DRAW = range(9)


@state
class Answer:
    values: np.ndarray = array(4)


def ask_anywhere(verb, place, size, dot, soil, space, rng, arena, answer):
    if verb == LAYER:
        soil[place] += 1
    elif verb == NEAR:
        answer[0] = sum([2**other.id for other in dot.near(place, size)])
    elif verb == NEAREST:
        nearest = dot.nearest(place, size)
        answer[0], answer[1] = 0 if nearest is None else nearest.id, dot.spot(place, size, 0.0)[0]
    elif verb == ANGLE:
        answer[0], answer[1] = direction(size)
        answer[2] = bearing(1.0, 0.0, size)
    elif verb == RAYS:
        dot.sectors(place, size, size, 180.0, answer[1:])
        answer[0] = dot.ray(place, size, size)
    elif verb == COUNT:
        answer[0], answer[1] = len(arena.workspace(int(size))), dot.get(int(size)) is not None
        answer[2] = len(dot.scatter(int(size)))
    elif verb == DRAW:
        answer[0], answer[1] = rng.chance(size), rng.between(int(-size), int(size)) + rng.integer(int(size) + 1)


@system
def ask_on_plane(asked: Data, dot: Kind, soil: Layer, space: Space, rng: Random, arena: Arena, answer: Answer) -> None:
    place = asked[1], asked[2]
    ask_anywhere(asked[0], place, asked[3], dot, soil, space, rng, arena, answer.values)
    if asked[0] == MOVE:
        dot[1].position.move_to(place)
        dot[2].position.move_by(asked[1], asked[2])
        answer.values[0] = space.contains(dot[1]) and space.contains(dot[2]) and space.contains(dot.spawn(place))


@system
def ask_on_grid(asked: Data, dot: Kind, soil: Layer, space: Space, rng: Random, arena: Arena, answer: Answer) -> None:
    place = asked[1], asked[2]
    ask_anywhere(asked[0], place, asked[3], dot, soil, space, rng, arena, answer.values)
    if asked[0] == MOVE:
        cell = math.floor(asked[1]), math.floor(asked[2])
        dot[1].position.move_to(cell)
        dot[2].position.move_by(cell[0], cell[1])
        answer.values[0] = space.contains(dot[1]) and space.contains(dot[2]) and space.contains(dot.spawn(cell))
    elif asked[0] == CELL:
        answer.values[0], answer.values[1] = len(dot.at(place)), dot.any_at(place)
        answer.values[2], answer.values[3] = dot.one_at(place) is not None, space.is_empty(place)


SCENARIOS = {
    cls: Scenario(kinds={"dot": [Position]}, space=cls(WIDTH, HEIGHT), layers={"soil": 0}, systems=[rule])
    for cls, rule in ((Grid, ask_on_grid), (Plane, ask_on_plane))
}


class Setting:
    def __init__(self, space, wrap, debug):
        self.on_grid, self.wrap, self.debug = space is Grid, wrap, debug
        self.scenario = SCENARIOS[space].set({"space.wrap": wrap, "limits.entities": 1000})

    def ask(self, verb, x=1.0, y=1.0, size=0.0):
        self.world = world = self.scenario.world(debug=self.debug)
        for place in DOTS:
            world.spawn("dot", Position(*place))
        world.provide("asked", np.array([verb, x, y, size]))
        return world.step().state(Answer).values.tolist()

    def is_unusable(self, x):
        return not math.isfinite(x) or (self.on_grid and abs(x) > 2**62)

    def gaps(self, x, y):
        """The exact offset along each axis to each dot."""
        centre = [math.floor(value) if self.on_grid else Fraction(value) for value in (x, y)]
        for dot in DOTS:
            gaps = [(abs(at - start), size) for at, start, size in zip(dot, centre, (WIDTH, HEIGHT), strict=True)]
            yield [min(gap % size, -gap % size) if self.wrap else gap for gap, size in gaps]

    def within(self, x, y, radius):
        """By id, the squared distances of the dots that `near` should find."""
        return {
            id: dx * dx + dy * dy
            for id, (dx, dy) in enumerate(self.gaps(x, y), 1)
            if (max(dx, dy) <= radius if self.on_grid else radius > 0 and math.hypot(dx, dy) < radius)
        }


@pytest.fixture(params=itertools.product([Grid, Plane], [False, True]), ids=lambda p: f"{p[0].__name__}-wrap={p[1]}")
def setting(request, debug):
    return Setting(*request.param, debug)


def test_a_layer_uses_one_of_its_own_cells(setting):
    for x in [*ALONG, math.nan]:
        outside = not 0 <= x < WIDTH and not setting.wrap and (setting.on_grid or x != WIDTH)
        if setting.is_unusable(x) or outside:
            with pytest.raises(EcotopeError, match=r"outside the layer|NaN, infinite"):
                setting.ask(LAYER, x, 2.5)
            continue
        setting.ask(LAYER, x, 2.5)
        columns = {math.floor(x) % WIDTH if setting.wrap else min(int(x), WIDTH - 1)}
        columns |= {0} if x == -1e-17 and not setting.on_grid else set()  # on a plane it rounds to the edge
        ((column, line),) = np.argwhere(setting.world.layer("soil")).tolist()
        assert column in columns and line == 2


def test_queries_find_what_brute_force_finds(setting):
    for x, radius in itertools.product(ALONG, RADII):
        if setting.is_unusable(x):
            with pytest.raises(EcotopeError, match="a place is NaN"):
                setting.ask(NEAR, x, 2.0, radius)
            continue
        if abs(x) > 1e100 and not setting.wrap:
            with pytest.raises(EcotopeError, match="too far away"):
                setting.ask(NEAR, x, 2.0, radius)
            continue
        expected = setting.within(x, 2.0, radius)
        assert setting.ask(NEAR, x, 2.0, radius)[0] == sum(2**id for id in expected), (x, radius)
        nearest, spotted = setting.ask(NEAREST, x, 2.0, radius)[:2]
        assert nearest == spotted and bool(nearest) == bool(expected), (x, radius)
        assert not nearest or math.isclose(expected[nearest], min(expected.values()), abs_tol=1e-20), (x, radius)
    with pytest.raises(EcotopeError, match="radius of a query is NaN"):
        setting.ask(NEAR, size=math.nan)


def test_moves_and_births_end_inside(setting):
    for x, y in itertools.product(ALONG, [-1e-17, HEIGHT]):
        if not math.isfinite(x) or (setting.is_unusable(x) and not setting.debug):
            with pytest.raises(EcotopeError, match=r"position became|cannot become an int|OverflowError"):
                setting.ask(MOVE, x, y)
        else:
            assert setting.ask(MOVE, x, y)[0] == 1, (x, y)


def test_a_place_on_a_grid_means_its_cell(setting):
    for x in (x for x in ALONG if setting.on_grid and not setting.is_unusable(x)):
        count = len(setting.within(x, 0.5, 0))
        inside = setting.wrap or 0 <= x < WIDTH
        assert setting.ask(CELL, x, 0.5) == [count, count > 0, count > 0, inside and count == 0], x


def test_angles_and_rays(setting):
    for degrees in [-1e-17, -0.0, math.nextafter(360, 0), 360.0, -720.0, 1e18, -1e300]:
        dx, dy, angle, _ = setting.ask(ANGLE, size=degrees)
        radians = math.radians(math.fmod(degrees, 360))
        assert (dx, dy) == pytest.approx((math.cos(radians), math.sin(radians)), abs=1e-14)
        assert -180 <= angle < 180 and math.cos(math.radians(angle) + radians) == pytest.approx(1)
    for size in RADII[2:-1]:
        distance, *closeness = setting.ask(RAYS, 3.0, 2.0, size)
        assert 0 <= distance <= size and all(0 <= value <= 1 for value in closeness), size
    for verb in ANGLE, RAYS:
        with pytest.raises(EcotopeError, match="NaN or infinite"):
            setting.ask(verb, size=math.inf)


def test_counts_and_draws(setting):
    assert setting.ask(COUNT, size=0)[:3] == [0, 0, 0] and setting.ask(COUNT, size=7)[:3] == [7, 1, 7]
    assert setting.ask(DRAW, size=0)[:2] == [0, 0] and setting.ask(DRAW, size=2.0**61)[0] == 1
    for verb, size, message in (COUNT, -1, "negative"), (COUNT, 2.0**62, "out of memory"), (DRAW, -1, "at least one"):
        with pytest.raises(EcotopeError, match=message):
            setting.ask(verb, size=size)
    with pytest.raises(EcotopeError, match=r"overflows 64 bits|fewer than"):
        setting.ask(DRAW, size=2.0**62)
