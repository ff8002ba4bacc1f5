"""Series against numpy on the world's own tables."""

import enum

import networkx as nx
import numpy as np
import pytest

from ecotope.ecs import (
    EcotopeError,
    Entity,
    Grid,
    Kind,
    Layer,
    Random,
    Relation,
    Scenario,
    column_system,
    component,
    count,
    maximum,
    mean,
    minimum,
    quantile,
    spawn_graph,
    system,
    total,
)

RICH = 6


class Mood(enum.Enum):
    CALM = 3
    ANGRY = 7


@component
class Body:
    mood: Mood
    coins: int
    mass: float
    awake: bool


@component
class Tie:
    weight: float


@system
def live(me: Entity, body: Body, soil: Layer, rng: Random) -> None:
    body.mood = Mood.CALM if rng.chance(0.7) else Mood.ANGRY
    body.coins, body.mass, body.awake = rng.integer(10), rng.normal(), rng.chance(0.5)
    soil[body.coins % 3, 1] += 1
    if rng.chance(0.3):
        me.kill()


@system
def squares(ant: Kind) -> float:
    result = 0
    for one in ant:
        result += one.body.coins**2
    return result


@column_system
def spread(body: Body) -> float:
    return body.mass.std() if len(body) else np.nan


def if_any(reduce, values, *arguments):
    return reduce(values, *arguments) if len(values) else np.nan


SERIES = {
    "calm": (count("ant.body.mood", Mood.CALM), lambda a, *_: (a["body.mood"] == "CALM").sum()),
    "threes": (count("ant.body.coins", 3), lambda a, *_: (a["body.coins"] == 3).sum()),
    "awake": (count("ant.body.awake"), lambda a, *_: a["body.awake"].sum()),
    "rich": (count("ant", lambda ant: ant.body.coins > RICH), lambda a, *_: (a["body.coins"] > RICH).sum()),
    "light": (count("ant.body.mass", lambda mass: mass < 0), lambda a, *_: (a["body.mass"] < 0).sum()),
    "least": (minimum("ant.body.mass"), lambda a, *_: if_any(np.min, a["body.mass"])),
    "most": (maximum("ant.body.coins"), lambda a, *_: if_any(np.max, a["body.coins"])),
    "median": (quantile("ant.body.coins", 0.5), lambda a, *_: if_any(np.median, a["body.coins"])),
    "top": (quantile("ant.body.mass", 0.93), lambda a, *_: if_any(np.quantile, a["body.mass"], 0.93)),
    "mass awake": (
        mean("ant.body.mass", where=lambda ant: ant.body.awake),
        lambda a, *_: if_any(np.mean, a["body.mass"][a["body.awake"]]),
    ),
    "ties": (count("knows"), lambda _, links, soil: len(links["source"])),
    "weight": (total("knows.weight"), lambda _, links, soil: links["weight"].sum()),
    "bare": (count("soil", 0), lambda _, links, soil: (soil == 0).sum()),
    "deepest": (quantile("soil", 1), lambda _, links, soil: soil.max()),
    "squares": (squares, lambda a, *_: (a["body.coins"] ** 2).sum()),
    "spread": (spread, lambda a, *_: if_any(np.std, a["body.mass"])),
    "ids": (lambda world: world["ant"].id.sum() + world.layer("soil").sum(), lambda a, _, s: a["id"].sum() + s.sum()),
}
SCENARIO = Scenario(
    kinds={"ant": [Body]},
    space=Grid(3, 2),
    layers={"soil": 0},
    links=[Relation("knows", fields=Tie)],
    setup=[spawn_graph("knows", nx.les_miserables_graph())],
    systems=[live],
    series={"mood": count("ant.body.mood"), **{name: series for name, (series, _) in SERIES.items()}},
)


def test_each_series_is_what_numpy_makes_of_the_tables(debug):
    world, expected = SCENARIO.world(arenas=2, debug=debug), {name: [] for name in SERIES}
    for tick in range(20):
        tables = world.step(int(tick > 0)).entities("ant", 1), world.links("knows", 1), world.layer("soil", 1)
        for name, (_, reference) in SERIES.items():
            expected[name].append(reference(*tables))
    series = world.series(1)
    assert series["ant"][0] == 77 and series["ant"][-1] == 0
    for name, values in expected.items():
        np.testing.assert_allclose(series[name], values, err_msg=name)
    assert (series["mood.CALM"] == series["calm"]).all()
    assert (series["mood.CALM"] + series["mood.ANGRY"] == series["ant"]).all()
    assert world.digest() == SCENARIO.world(arenas=2, series=False, debug=True).step(19).digest()


def test_one_table_holds_all_arenas():
    world = SCENARIO.world(arenas=3, events=True).step(2)
    for read in world.series, world.events, lambda a: world.entities("ant", a), lambda a: world.links("knows", a):
        whole = read(None)
        for arena in range(3):
            assert [*whole] == ["arena", *read(arena)]
            for name, values in read(arena).items():
                np.testing.assert_array_equal(whole[name][whole["arena"] == arena], values)


def test_a_condition_follows_an_edited_global(monkeypatch):
    before = SCENARIO.plans.copy() or SCENARIO.world(debug=True).scenario.plans.copy()
    monkeypatch.setitem(globals(), "RICH", -1)
    assert not any(plan.program.reach.is_current() for plan in before.values())


def annotated(ant: Kind):
    return 1


@pytest.mark.parametrize(
    ("series", "message"),
    [
        (mean("ant"), "needs a field"),
        (mean("ant.body.mood"), "Use count"),
        (count("ant.body.mood", "CALMM"), "Did you mean 'CALM'"),
        (count("ant.body.mood", 3), "unknown member"),
        (count("ant.body.coins", "> 3"), "a number or a test"),
        (count("ant", lambda: True), "one argument"),
        (maximum("ant.body.coin"), "Did you mean 'ant.body.coins'"),
        (live, "runs for each entity"),
        (annotated, "Put @system"),
        ("ant.body.coins", "must be a count"),
        (lambda world: world["ant"].body.mass, "Return one number"),
        (system(lambda: None), "a series holds a float"),
        (count("ant", lambda ant: 1 / ant.body.coins), "(?s)test_series.py.*division by zero"),
    ],
)
def test_a_series_that_means_nothing_is_refused(series, message):
    with pytest.raises(EcotopeError, match=message):
        SCENARIO.extend(series={"odd": series}).world(debug=True)
