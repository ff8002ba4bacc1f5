"""Every type of field and every verb, with results worked out by hand, compiled and as plain Python."""

import enum
import math
from typing import ClassVar

import numpy as np
import pytest

from ecotope.ecs import (
    Arena,
    Before,
    Blob,
    Data,
    Entity,
    Grid,
    Id,
    Kind,
    Layer,
    Plane,
    Position,
    Random,
    Scenario,
    Segment,
    Space,
    actuator,
    array,
    bearing,
    component,
    direction,
    gene,
    length,
    mean,
    optional,
    sensor,
    settings,
    state,
    system,
    total,
)

from .. import helpers
from ..helpers import doubled, tripled


class Mood(enum.Enum):
    CALM = enum.auto()
    ANGRY = enum.auto()


class Caste(enum.IntEnum):
    WORKER = 0
    QUEEN = 5


@component
class Body:
    LIMIT: ClassVar[int] = 100
    mass: float = 1.5
    legs: int = 6
    awake: bool = False
    small: np.int8 = 1
    byte: np.uint8 = 250
    rough: np.float32 = 0.5
    mood: Mood = Mood.CALM
    caste: Caste = Caste.WORKER
    friend: Id = 0
    trail: np.ndarray = array(3, default=1)
    seen: np.ndarray = array(2, 2, dtype=int)
    memory: Blob

    @property
    def load(self):
        return self.mass / self.legs

    def feed(self, amount=1.0):
        self.mass = min(self.mass + amount, self.LIMIT)


@component
class Traits:
    speed: float = gene(0.5, 0, 1, sigma=0.4)
    fixed: float = gene(0.25, 0, 1, chance=0)


@component
class Sick:
    days: int


@sensor
class Eyes:
    left: float
    rays: np.ndarray = array(2)


@actuator
class Legs:
    push: float


@state
class Notes:
    numbers: np.ndarray = array(24)
    season: Mood = Mood.CALM
    visits: int


@settings
class Diet:
    meal: float = 1.0
    mood: Mood = Mood.ANGRY

    def feast(self):
        return 2 * self.meal


@system
def found_colony(ant: Kind, larva: Kind, stone: Kind) -> None:
    first, second = ant.spawn((1, 1)), ant.spawn((3, 1))
    first.body.friend, second.body.friend = second.id, first.id
    second.body.caste, second.sick.active = Caste.QUEEN, True
    young = larva.spawn((0, 4))
    young.body.legs, young.sick.active, young.sick.days = 2, True, 40
    young.body.memory.resize(2)
    stone.spawn((1, 1))


@system(on="ant")
def live(me: Entity, body: Body, diet: Diet, ant: Kind, lessons: Data) -> None:
    body.feed(amount=diet.feast())
    body.awake = not body.awake
    body.small *= -2
    body.byte += 1
    body.rough += 0.1
    body.mood = diet.mood if body.caste == Caste.QUEEN else Mood.CALM
    body.trail *= 2
    body.trail[-1] = body.load
    body.seen[1, 0] += helpers.with_bonus(ant[body.friend].id, times=2) + doubled(1) + tripled(1)
    body.memory.assign(lessons[: me.age + 1])
    me.inputs[:] = me.id
    me.legs.push = me.eyes.rays.sum()


@system
def ail(sick: Sick, notes: Notes) -> None:
    sick.days += 1
    notes.visits += 1
    notes.season = Mood.ANGRY


@system(on="larva")
def hatch(me: Entity, ant: Kind) -> None:
    me.body.memory.values[1] = 7
    me.become(ant).body.friend = 1


@system
def survey(ant: Kind, stone: Kind, space: Space, notes: Notes, soil: Layer, arena: Arena, rng: Random) -> None:
    if arena.tick > 1:
        return
    out, first = notes.numbers, ant[1]
    out[0], out[1] = len(ant.at((1, 1))), len(ant.at(first))
    out[2] = stone.one_at(first).id
    out[3], out[4] = space.offset((0, 0), (4, 1))
    out[5] = space.is_empty((1, 1)) + 2 * space.is_empty((2, 2)) + 4 * space.is_empty((6, 6))
    out[6] = first.claim() + 2 * first.claim()
    out[7] = (not ant.get(99)) & (not ant.at((2, 2))) & (ant.get(1) is not None)
    out[8] = sum([other.id for other in ant.near((2, 1), 1)])
    for number, other in enumerate(ant):
        out[9] += number * other.id
    out[10] = ant.nearest(first).id
    soil[first] = 4
    soil[-1, 7] += 2
    out[11] = soil.total()
    arena.workspace(3)[:] = 2  # beside a comprehension, numba would drop this store as dead
    out[12] = arena.workspace(3).sum()
    while len(stone) + out[13] < 23:  # the three ants stand on two cells that have no stone
        stone.spawn(space.random_empty_cell())
        out[13] += 1
    out[14] = rng.choice(stone).id + rng.choice(ant.at((3, 1))).id + rng.choice((10, 10))
    out[15] = stone[4].kill() + 2 * (stone.get(4) is None)
    print("surveyed", arena.tick, first.body.mass)


@system(on="ant")
def follow_the_heaviest(me: Entity, ant: Kind) -> None:
    leader = me
    for other in ant:
        if other.body.legs > leader.body.legs:
            leader = other
    me.traits.fixed = leader.id / 10


COLONY = Scenario(
    kinds={
        "ant": [Position, Body, Traits, optional(Sick), Eyes, Legs],
        "larva": [optional(Sick), Body(mass=9), Position],
        "stone": [Position],
    },
    space=Grid(5, 5, wrap=True),
    layers={"soil": 1},
    setup=[found_colony],
    systems=[live.using(lessons=[5, 6, 7, 8]), ail, hatch, survey, follow_the_heaviest],
    series={"mass": mean("ant.body.mass"), "sick": total("ant.sick.active"), "visits": total("notes.visits")},
    measures={"mass": "body.mass", "seen": "body.seen", "survived": "alive"},
)


def test_fields(debug):
    world = COLONY.world(debug=debug).step(2)
    body = world["ant"].body
    assert world["ant"].id[:2].tolist() == [1, 2]
    assert body.mass.tolist() == [5.5, 5.5, 11]
    assert body.awake.tolist() == [False, False, True]
    assert (body.small.tolist(), body.byte.tolist()) == ([4, 4, -2], [252, 252, 251])
    assert body.rough.dtype == np.float32 and body.rough[0] == pytest.approx(0.7)
    assert world.entities("ant")["body.mood"].tolist() == ["CALM", "ANGRY", "CALM"]
    assert body.trail[0].tolist() == [4, 4, 5.5 / 6]
    assert body.seen[0].tolist() == [[0, 0], [2 * (2 + 6 + 2 + 3), 0]]
    assert world.blob("ant", 1, "body.memory").tolist() == [5, 6, 7]
    assert world["ant"].legs.push.tolist() == [2, 4, 10]
    assert world["ant"].sick.days.tolist() == [0, 2, 42]
    assert world["ant"].traits.fixed.tolist() == [0.1, 0.2, 0.1]
    assert (world.state(Notes).visits, world.state(Notes).season) == (4, Mood.ANGRY)
    assert COLONY.rows["ant"].channels("inputs") == ("eyes.left", "eyes.rays[0]", "eyes.rays[1]")


def test_becoming_keeps_shared_components(debug):
    world = COLONY.world(debug=debug).step()
    adult = world.rows("ant")[2]
    assert (adult["parent"], adult["body.legs"], adult["position.y"], adult["traits.speed"]) == (3, 2, 4, 0.5)
    assert adult["sick.active"] and world.counts()["larva"] == 0
    assert world.blob("ant", adult["id"], "body.memory").tolist() == [0, 7]


def test_grid_verbs(debug, capfd):
    world = COLONY.world(debug=debug).step()
    assert world.state(Notes).numbers[:16].tolist() == [1, 0, 4, -1, 1, 2, 1, 1, 3, 12, 2, 30, 6, 22, 16, 3]
    assert world.layer("soil")[4, 2] == 3
    cells = {(row["position.x"], row["position.y"]) for kind in ("ant", "stone") for row in world.rows(kind)}
    assert len(cells) == 25
    assert "surveyed 1 3.5\n" in capfd.readouterr().out


def test_series_and_measures(debug):
    world = COLONY.world(debug=debug, arenas=2).step(2)
    series = world.series(1)
    assert series["tick"].tolist() == [0, 1, 2] and series["larva"].tolist() == [1, 0, 0]
    assert series["mass"].tolist() == [1.5, 16 / 3, 22 / 3]
    assert series["sick"].tolist() == [1, 2, 2] and series["visits"].tolist() == [0, 2, 4]
    assert world.measures("ant")["seen"].shape == (2, 2, 2, 2)
    assert world.measures("larva")["mass"].tolist() == [[9], [9]]
    assert world.measures("larva")["survived"].tolist() == [[0], [0]]


def test_settings_reach_compiled_code():
    world = COLONY.world(set={"diet.meal": "70", "diet.mood": "calm"}).step()
    assert world["ant"].body.mass[0] == Body.LIMIT and world["ant"].body.mood[1] == Mood.CALM.value


def test_the_colony_is_the_same_as_plain_python():
    assert COLONY.world(3).step(3).digest() == COLONY.world(3, debug=True).step(3).digest()


@settings
class Air:
    spread: float = 0.5
    loss: float = 0.0
    children: int = 0


@system
def furnish(moth: Kind, wall: Kind, scent: Layer) -> None:
    for place in ((5.0, 5.0), (8.0, 5.0), (5.0, 1.0), (19.5, 5.0)):
        moth.spawn(place)
    moth.spawn().traits.speed = 1
    line = wall.spawn().segment
    line.x1, line.y1, line.x2, line.y2 = 7, 0, 7, 6
    scent[0.5, 0.5] = 64


@system
def look(moth: Kind, wall: Kind, space: Space, notes: Notes, air: Air) -> None:
    out, me = notes.numbers, moth[1]
    moth.sectors(me, 5, 0, 135, out[:3])
    out[3], out[4] = moth.ray(me, 0, 10, 0.5), moth.ray(me, 90, 4)
    out[5], out[6] = wall.ray(me, 0, 10), wall.ray(me, 45, 10)
    out[7] = wall.between(me, moth[2]) + 2 * wall.between(me, moth[3])
    out[8] = space.distance(me, moth[4])
    out[9], out[10] = bearing(0, 1), bearing(1, 0, 90)
    out[11], out[12] = direction(90)[1], length(3, 4)
    if above := moth.nearest(me, heading=-90, half_angle=10):
        out[13] = above.id
    moth[3].position.move_by(0, -3)
    out[14] = moth[3].position.y
    moth[4].position.wander()
    out[15] = space.distance(moth[4], (19.5, 5)) if space.see_across else 1
    for _ in range(air.children):
        me.breed(moth[5]).body.memory.values[:] = 1
    me.body.memory.resize(1)


@system
def waft(scent: Layer, earlier: Before[Layer], air: Air, notes: Notes) -> None:
    scent.diffuse(air.spread)
    scent.decay(air.loss)
    notes.numbers[16] = earlier[0, 0]


ROOM = Scenario(
    kinds={"moth": [Position, Traits, Body], "wall": [Segment]},
    space=Plane(20, 10, wrap=True, cell=2),
    layers={"scent": 0.0},
    setup=[furnish],
    systems=[look, waft.using(earlier="scent")],
    series={"scent": total("scent")},
)


@pytest.mark.parametrize(
    ("space", "across", "moved"),
    [({}, 5.5, 8), ({"space.see_across": False}, 14.5, 8), ({"space.wrap": False}, 14.5, 0)],
)
def test_plane_verbs(debug, space, across, moved):
    numbers = ROOM.world(debug=debug, set=space).step().state(Notes).numbers
    expected = [0.2, 0.4, 0, 2.5, 4, 2, 10, 1, across, 90, -90, 1, 5, 3, moved, 1, 64]
    assert numbers[:17].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("wrap", [False, True])
def test_diffusion_follows_its_stencil_and_keeps_the_total(debug, wrap):
    world = ROOM.world(debug=debug, set={"space.wrap": wrap, "air.loss": 0.25, "air.spread": 0.8})
    world.layer("scent")[:] = expected = np.random.default_rng(0).random((10, 5))
    start = expected.sum()
    for _ in range(5):
        padded = np.pad(expected, 1, "wrap" if wrap else "edge")
        around = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
        expected = 0.75 * (0.2 * expected + 0.2 * around)
    assert np.allclose(world.step(5).layer("scent"), expected)
    assert world.series()["scent"][-1] == pytest.approx(start * 0.75**5)


def test_breeding_crosses_and_mutates_within_bounds():
    world = ROOM.world(set={"air.children": 4000})
    world["moth"].traits.fixed[4] = 0.75
    children = world.step().rows("moth")[5:]
    assert set(children["traits.fixed"]) == {0.25, 0.75} and abs(children["traits.fixed"].mean() - 0.5) < 0.02
    assert children["bred"].all() and (children["parent"] == 1).all()
    speeds = children["traits.speed"]
    above_one = (0.5 + 0.5 * math.erfc(0.5 / 0.4 / math.sqrt(2))) / 2  # from a parent at 1, or at 0.5
    assert speeds.min() == 0 and speeds.max() == 1 and abs((speeds == 1).mean() - above_one) < 0.03


def test_a_child_has_a_blob_of_its_own():
    worlds = [ROOM.world(debug=debug, set={"air.children": 30}).step(2) for debug in (False, True)]
    assert worlds[0].digest() == worlds[1].digest()
    assert [worlds[0].blob("moth", id, "body.memory").tolist() for id in (1, 40)] == [[0], [1]]


def test_a_component_and_a_field_may_be_named_view():
    @component
    class View:
        view: float = 2.0

    @system
    def widen(me: Entity, owl: Kind) -> None:
        me.view.view += len(owl)

    world = Scenario(kinds={"owl": [View]}, systems=[widen]).world()
    world.spawn("owl")
    assert list(world.step()["owl"].view.view) == [3.0]


def test_the_column_of_an_enum_compares_with_its_members_and_takes_them():
    world = Scenario(kinds={"ant": [Body]}).world(debug=True)
    for mood in (Mood.CALM, Mood.ANGRY, Mood.CALM):
        world.spawn("ant", Body(mood=mood))
    body = world["ant"].body
    assert (body.mood == Mood.CALM).tolist() == (body.mood != Mood.ANGRY).tolist() == [True, False, True]
    assert np.isin(body.mood, [Mood.ANGRY]).tolist() == [False, True, False]
    body.mood = np.where(body.mood == Mood.CALM, Mood.ANGRY, Mood.CALM)
    body.mood[np.array([False, False, True])] = Mood.CALM
    assert world.entities("ant")["body.mood"].tolist() == ["ANGRY", "CALM", "CALM"]


def test_places_far_beyond_a_wrapped_edge():
    @system
    def measure(notes: Notes, space: Space, ant: Kind) -> None:
        notes.numbers[0], notes.numbers[1] = space.offset((-29.0, 42.0), (2.0, 1.0))
        notes.numbers[2] = ant.spot((-29.0, 41.0), 3.0, 0.0)[2]

    world = Scenario(kinds={"ant": [Position(2, 1)]}, space=Plane(10, 10, wrap=True), systems=[measure]).world(
        debug=True
    )
    world.spawn("ant")
    assert world.step().state(Notes).numbers[:3].tolist() == [1, -1, 1]
