"""Each mistake gives a few lines: the user's file and line, the cause and the fix."""

import runpy

import pytest

from ecotope.ecs import EcotopeError, Grid, Plane, Position, Scenario

PRELUDE = """
import json, math, random
import numpy as np
from ecotope.ecs import *

@component
class Body:
    mass: float = 1.0
    legs: int = 4
    small: np.int8 = 0
    rays: np.ndarray = array(3)

@settings
class Weather:
    heat: float = setting(0.5, min=0)
    case: int = 0

def endless(n):
    return endless(n + 1)

@system
def fill(ant: Kind) -> None:
    ant.spawn()

def colony(*systems):
    parts = dict(space=Plane(9, 9), layers={"soil": 0.0}, setup=[fill], systems=systems)
    return Scenario(kinds={"ant": [Position, Body]}, **parts)

@system
def rule(me: Entity, body: Body, position: Position, weather: Weather, ant: Kind, soil: Layer) -> None:
"""

WHEN_COMPILING = {
    "body.mas += 1": "Did you mean 'mass'",
    "body.mass = weather.haet": "Did you mean 'heat'",
    "body.legs = body.mass / 2": r"Use int\(\)",
    "me.position = 1, 2": "Assign to its fields",
    "body.rays.fill(ant[1].legs)": "Did you mean 'body.legs'",
    "body.mass = Weather.heat": "`weather: Weather`",
    "position = 1, 2": "changes nothing.*its fields",
    "weather.heat = 2.0": "@state",
    "body.mass = random.random()": "rng: Random",
    "body.mass = np.random.normal()": "rng: Random",
    "ant.at(position)": "use `near`",
    "body.mass = undefined": "undefined.? is not defined",
}
ONLY_COMPILED = {
    "body.mass = len(json.dumps(1))": r"@system\(compiled=False\)",
    "open('notes')": r"@system\(compiled=False\)",
    "print(me)": "its fields or its id",
    "ant.spawn(Position(1, 2))": "a place as a pair",
}
WHEN_RUNNING = {
    "body.rays[body.legs] = 1": "out of range",
    "body.mass /= body.legs - 4": "division by zero",
    "position.x = math.inf * (body.legs - 4)": "position became nan",
    "body.mass = math.inf * (body.legs - 4)": "Body.mass became NaN",
    "body.mass = ant[77].body.mass": r"id 77.*\.get",
    "body.mass = ant.get(77).body.mass": "is not None",
    "body.small = 100 * body.legs": "wider type",
    "soil[20, 1] = 1": r"\(20, 1\) is outside",
    "soil.add(math.inf * (body.legs - 4), 0.0, 1.0)": "the layer 'soil' became NaN",
    "body.rays[-body.legs] = 1": "out of range",
    "soil.diffuse(1.5)": "not 1.5",
    "ant.scatter(10**12)": "limits.entities",
    "ant.near(me, 3)[0].kill()": "found 0",
}
WHEN_DECLARING = {
    "@system\ndef f(body): pass  # here": "`body: Body`",
    "@system\ndef f(rng): pass  # here": "`rng: Random`",
    "@component  # here\nclass Eye:\n    rays: np.ndarray = np.zeros(3)": r"array\(3\)",
    "Scenario(layers=['soil'])  # here": "takes a dict",
    "colony().extend(measures=['body.mass'])  # here": "component.field",
    "colony().extend(series={'rays': mean('ant.body.rays')})  # here": "an enum or an array",
    "@system\ndef f(body: Body): yield  # here": "cannot yield",
    "@system\ndef f(wall: Segment): pass  # here\ncolony(f)": "matches no kind.*extend",
    "@system\ndef f(ants: Kind): pass  # here\ncolony(f)": "Did you mean 'ant'",
    "Scenario(systems=[endless])  # here": "Put @system",
    "@component  # here\nclass Age:\n    years = 0": "`years: int",
    "@component  # here\nclass Name:\n    text: str = ''": "cannot store",
    "Scenario(kinds={'ant': [Body(legs=2.5)]})  # here": "cannot start as 2.5",
    "Scenario(kinds={'ant': [Position(30, 1)]}, space=Grid(5, 5))  # here": "outside the space",
    "colony().extend(remove='rul')  # here": "nothing to remove",
    "text_map('##\\n#', {'#': 'ant'})  # here": "line 2 of the map.*equally long",
    "text_map('#x', {'#': 'ant'})  # here": "'x' in column 2",
    "colony().extend(setup=text_map('#', {'#': 'and'}).setup)  # here": "Did you mean 'ant'",
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    def load(text):
        path = tmp_path_factory.mktemp("user") / "model.py"
        path.write_text(PRELUDE + text + "\n")
        names = runpy.run_path(str(path))
        return names["colony"](names["rule"])

    return load


def assert_points_at(error, line):
    place, shown, *rest = str(error.value).splitlines()
    assert "model.py, line " in place and shown.strip() == line
    assert len(rest) == 1 and len(rest[0]) < 300


@pytest.mark.parametrize("line", WHEN_COMPILING)
def test_mistakes_that_the_compiler_sees(load, debug, line):
    with pytest.raises(EcotopeError, match=WHEN_COMPILING[line]) as error:
        load(f"    pass\n    {line}").world(debug=debug).step()
    assert_points_at(error, line)


@pytest.mark.parametrize(("line", "fix"), ONLY_COMPILED.items())
def test_calls_that_cannot_compile(load, line, fix):
    with pytest.raises(EcotopeError, match=fix) as error:
        load(f"    {line}").world()
    assert_points_at(error, line)


def test_a_parameter_may_be_assigned_to_where_it_is_read_again(load):
    walk = "    for other in ant:\n        body.mass += position.x + 1\n        position = other.position"
    assert load(walk).world(debug=True).step()["ant"].body.mass.tolist() == [2]


def test_recursion(load, debug):
    with pytest.raises(EcotopeError, match="Use a loop") as error:
        load("    endless(1)").world(debug=debug).step()
    assert_points_at(error, "return endless(n + 1)")


@pytest.fixture(scope="module")
def faulty(load):
    lines = [*WHEN_RUNNING, "while True:\n            ant.spawn()", "body.rays[2] = math.inf * (body.legs - 4)"]
    return load("".join(f"    if weather.case == {case}:\n        {line}\n" for case, line in enumerate(lines)))


@pytest.mark.parametrize(("case", "line"), list(enumerate(WHEN_RUNNING)))
def test_mistakes_at_run_time(faulty, debug, case, line):
    world = faulty.world(debug=debug, set={"weather.case": case})
    with pytest.raises(EcotopeError, match=f"In tick 1: .*{WHEN_RUNNING[line]}") as error:
        world.step()
    assert_points_at(error, line)
    with pytest.raises(EcotopeError, match="part-way"):
        world.step()


def test_a_nan_in_an_array_stops_the_tick_that_stored_it(faulty, debug):
    with pytest.raises(EcotopeError, match=r"In tick 1: Body\.rays holds a NaN"):
        faulty.world(debug=debug, set={"weather.case": len(WHEN_RUNNING) + 1}).step(2)


def test_runaway_births_stop_at_the_limit_and_the_world_can_be_reset(faulty, debug):
    world = faulty.world(debug=debug, set={"weather.case": len(WHEN_RUNNING), "limits.entities": 1000})
    for _ in range(2):
        with pytest.raises(EcotopeError, match="1001 entities of one kind pass the limit of 1000"):
            world.step()
        world.reset()
        assert world.step(0)["ant"].id.tolist() == [1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("body.mas = 1", "Did you mean 'mass'"),
        ("body.legs = body.mass", "astype"),
        ("body.mass = ant[9].body.mass", "id 9"),
        ("body.mass = np.nan", "left a NaN in Body.mass"),
        ("position.x = np.inf", "position became inf"),
    ],
)
def test_mistakes_in_column_systems(load, line, message):
    signature = "def rule(body: Body, position: Position, ant: Kind):"
    with pytest.raises(EcotopeError, match=message) as error:
        load(f"    pass\n@column_system\n{signature}\n    {line}").world(debug=True).step()
    assert_points_at(error, signature if "np." in line else line)


@pytest.mark.parametrize("text", WHEN_DECLARING)
def test_mistakes_in_declarations(load, text):
    with pytest.raises(EcotopeError, match=WHEN_DECLARING[text]) as error:
        load(f"    pass\n{text}")
    assert_points_at(error, next(line for line in text.splitlines() if "# here" in line))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"space.widht": 3}, "Did you mean 'space.width'"),
        ({"space.width": 0}, "space.width cannot be 0: it should be greater"),
        ({"space.width": "wide"}, "space.width cannot be 'wide'"),
        ({"space.width": 2.5}, "space.width cannot be 2.5"),
        ({"limits.cells": 2**70}, "64 bits"),
    ],
)
def test_bad_settings(changes, message):
    with pytest.raises(EcotopeError, match=message):
        Scenario(kinds={"ant": [Position]}, space=Grid()).set(changes)


def test_bad_settings_in_code():
    with pytest.raises(EcotopeError, match=r"Grid\.height cannot be -1"):
        Grid(5, -1)
    with pytest.raises(EcotopeError, match="Did you mean 'wrap'"):
        Plane(warp=True)
