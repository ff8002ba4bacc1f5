"""Colours and shapes that follow a field."""

import enum

import matplotlib
import numpy as np
import pytest

from ecotope.components import Look, Position, Radius, Segment
from ecotope.ecs import EcotopeError, Grid, Plane, Scenario, component
from ecotope.systems.render import Session
from ecotope.systems.render.describer import Describer

from .drawn_worlds import BLUE, GREEN, RED, bare


class State(enum.Enum):
    WELL = 5
    ILL = -1
    IMMUNE = 9


@component
class Person:
    state: State
    group: int
    happy: bool
    wealth: float


PEOPLE = [Person(State.WELL, 0, True, 10.0), Person(State.ILL, 1, False, 20.0), Person(State.IMMUNE, 7, True, 50.0)]
town = Scenario(kinds={"person": [Position, Person]}, space=Grid(4, 4), layers={"ground": 0})


def peopled(**looks):
    world = town.extend(looks=looks).world(debug=True)
    for x, person in enumerate(PEOPLE):
        world.spawn("person", Position(x, 1), person)
    return world


def colours(world, row=1):
    return [tuple(pixel) for pixel in bare(world)[100 * row + 50, 50:300:100].tolist()]


def keys(world):
    return [(key.label, key.count) for keys in Describer(world.scenario).scene(world).keys for key in keys]


GREY = (0x59, 0x62, 0x6E)


@pytest.mark.parametrize(
    ("by", "colour", "expected"),
    [
        ("state", {State.IMMUNE: "blue", "WELL": "lime", -1: "red"}, [GREEN, RED, BLUE]),
        ("state", {State.ILL: "red"}, [GREY, RED, GREY]),
        ("group", {1: "red", 0: "blue"}, [BLUE, RED, GREY]),
        ("happy", {True: "lime", False: "red"}, [GREEN, RED, GREEN]),
        ("happy", "lime", [GREEN, GREY, GREEN]),
    ],
)
def test_each_category_has_its_colour(by, colour, expected):
    assert colours(peopled(person=Look(colour, by=f"person.{by}"))) == expected


@pytest.mark.parametrize(("ends", "shares"), [({}, [0, 0.25, 1.0]), ({"low": 15, "high": 25}, [0, 0.5, 1.0])])
def test_a_colour_map_is_matplotlibs(ends, shares):
    drawn = colours(peopled(person=Look("viridis", by="person.wealth", **ends)))
    assert drawn == pytest.approx(matplotlib.colormaps["viridis"](shares)[:, :3] * 255, abs=3)


@pytest.mark.parametrize("by", ["state", "group", "wealth"])
def test_a_field_alone_tells_entities_apart(by):
    assert len(set(colours(peopled(person=Look(by=f"person.{by}"))))) == 3


def test_shapes_follow_the_field():
    world = peopled(person=Look("red", {0: "square", 1: "circle", 7: "triangle"}, 0.8, by="person.group"))
    areas = [(bare(world)[100:200, x : x + 100, 0] > 50).sum() / 40**2 for x in (0, 100, 200)]
    assert areas == pytest.approx([4, np.pi, 1.8], rel=0.05)


def test_the_legend_counts_each_category_and_the_chart_follows_them():
    world = peopled(person=Look({0: "red", 1: "blue", 2: "lime"}, by="person.group"))
    assert keys(world)[:5] == [("person", 3), ("group 0", 1), ("group 1", 1), ("group 2", 0), ("other", 1)]
    world = peopled(person=Look(by="person.happy"))
    assert keys(world)[:3] == [("person", 3), ("not happy", 1), ("happy", 2)]
    session = Session(world)
    session.frame((100, 100))
    world["person"].person.happy = False
    world.step()
    chart = next(one for section in session.panel() for one in section["widgets"] if one["id"] == "categories")
    assert (chart["x"], [line["y"] for line in chart["lines"]]) == ([0, 1], [[1, 3], [2, 0]])


def test_a_layer_has_categories_and_the_floor_shows_elsewhere():
    world = peopled(ground=Look({State.WELL: "lime", 2: "red"}))
    world.layer("ground")[:3, 3] = 2, 3, 5
    assert colours(world, row=3) == [RED, (0, 0, 0), GREEN]
    assert keys(world)[1:] == [("WELL", None), ("ground 2", None)]


def test_walls_and_those_with_no_place_follow_a_field_too():
    look = {"thing": Look({0: "red", 1: "blue"}, by="person.group")}
    for parts, space in ([Person], None), ([Person, Segment], Plane(4, 4)):
        world = Scenario(kinds={"thing": parts}, space=space, looks=look).world(debug=True)
        world.picture()
        for y in 0, 1:
            world.spawn("thing", PEOPLE[y], *[Segment(0, y + 1, 4, y + 1)] * bool(space))
        assert {RED, BLUE} <= set(map(tuple, bare(world).reshape(-1, 3).tolist()))


@pytest.mark.parametrize(
    ("name", "look", "message"),
    [
        ("person", Look(by="person.stat"), "Did you mean 'person.state'"),
        ("person", Look({0: "red"}), "say which field"),
        ("person", Look("viridis"), "say which field"),
        ("person", Look({}, by="person.group"), "empty"),
        ("person", Look({"SICK": "red"}, by="person.state"), "unknown value"),
        ("person", Look({"0": "red"}, by="person.group"), "holds whole numbers"),
        ("person", Look({2: "red"}, by="person.happy"), "True or False"),
        ("person", Look({0: "rde"}, by="person.group"), "unknown colour"),
        ("person", Look("virids", by="person.wealth"), "Did you mean 'viridis'"),
        ("person", Look(shape={0: "squar"}, by="person.group"), "Did you mean 'square'"),
        ("person", Look(by="person.state", low=0), "categories"),
        ("ground", Look(by="person.group"), "their own values"),
    ],
)
def test_a_bad_look_is_named(name, look, message):
    with pytest.raises(EcotopeError, match=f"the look of '{name}'.*{message}"):
        peopled(**{name: look}).picture()


def test_a_kind_with_a_radius_is_drawn_as_discs_of_that_radius():
    world = Scenario(kinds={"ball": [Position, Radius]}, space=Plane(100, 100)).world(debug=True)
    for x, radius in (25, 5), (70, 20):
        world.spawn("ball", Position(x, 50), Radius(radius))
    painted = bare(world)[2:-2, 2:-2].any(axis=2)
    areas = painted[:, :160].sum(), painted[:, 160:].sum()
    assert areas == pytest.approx([np.pi * 20.5**2, np.pi * 80.5**2], rel=0.03)
