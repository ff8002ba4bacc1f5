"""The rules of the ecosystem against plain numpy, and evolution against its control. All share one schedule."""

import numpy as np
import pandas as pd
import pytest

from ecotope.components import Energy, Heading, Position
from ecotope.scenarios.ecosystem import FOOD, HABITS, Body, scenario
from ecotope.systems.brain import brain_graph

SMALL = scenario.scaled(0.05)
EMPTY = {"plant.count": 0, "prey.count": 0, "predator.count": 0, "ending.on_extinction": False}


def weights(world, id):
    return np.array([link.weight for link in brain_graph(world, "prey", id).links], np.float32)  # as brains hold them


def table(world, kind):
    return pd.DataFrame(world.entities(kind)).set_index("id")


def nearest_in_sight(me, others, half_angle, side):
    dx, dy = ((others[axis] - me[axis] + side / 2) % side - side / 2 for axis in ("position.x", "position.y"))
    angle = (np.degrees(np.arctan2(dy, dx)) - me["heading.degrees"] + 180) % 360 - 180
    distance = np.hypot(dx, dy)
    seen = distance[(distance < me["body.sight"]) & (abs(angle) <= half_angle)]
    return [angle[seen.idxmin()] / half_angle, 1 - seen.min() / me["body.sight"]] if len(seen) else [0, 0]


@pytest.mark.parametrize("kind", FOOD)
def test_a_tick_follows_the_written_rules(kind):
    world = SMALL.world(3).step(504)  # the next tick has no births
    world[kind].body.sight = np.linspace(15, 30, len(world[kind]))
    before = {name: table(world, name) for name in SMALL.kinds}
    after, animal, side = table(world.step(), kind), SMALL.settings[kind], SMALL.settings.space.width
    was = before[kind].loc[after.index]
    assert len(was) > 5
    for id, me in was.iterrows():
        food = nearest_in_sight(me, before[FOOD[kind]], animal.half_angle, side)
        predator = nearest_in_sight(me, before["predator"].drop(id, errors="ignore"), animal.half_angle, side)
        assert after.filter(regex="^(food|threat)").loc[id].tolist() == pytest.approx(food + predator, abs=1e-9)
    step = was["body.speed"] * (after["drive.throttle"] + 1) / 2
    heading = np.radians(was["heading.degrees"] + 30 * after["drive.turn"])
    np.testing.assert_allclose(after["position.x"], (was["position.x"] + step * np.cos(heading)) % side)
    np.testing.assert_allclose(after["position.y"], (was["position.y"] + step * np.sin(heading)) % side)
    eyes, muscle, effort = {"prey": (0.02, 0.12, 0.03), "predator": (0.01, 0.008, 0.018)}[kind]
    cost = 0.01 + eyes * (was["body.sight"] / 20) ** 2 + muscle * was["body.speed"] ** 3 + effort * step**2
    assert set((after["energy.value"] - was["energy.value"] + cost).round(9)) <= {0, animal.meal}


@pytest.mark.parametrize(
    ("prey_x", "rival_x", "eaten"),
    [(102.9, 200, True), (103.1, 200, False), (98, 200, False), (102, 81, False), (102, 79, True)],
    ids=["in reach", "too far", "behind", "a rival near, unseen", "the rival just far enough"],
)
def test_a_predator_eats_what_is_in_reach_and_sight_unless_a_rival_is_near(prey_x, rival_x, eaten):
    world = scenario.world(set=EMPTY)
    hunter = world.spawn("predator", Position(100, 100), Heading(0), Energy(10), Body())
    world.spawn("predator", Position(rival_x, 100), Energy(10))
    world.spawn("prey", Position(prey_x, 100), Energy(10))
    assert world.step().counts()["prey"] == (not eaten)
    assert table(world, "predator")["energy.value"][hunter] == pytest.approx(10 + 16 * eaten, abs=0.1)


def test_a_plant_feeds_only_one():
    world = scenario.world(set=EMPTY)
    world.spawn("plant", Position(101, 100))
    for _ in range(3):
        world.spawn("prey", Position(100, 100), Energy(10))
    assert sorted(world.step()["prey"].energy.value.round()) == [10, 10, 20]


@pytest.mark.parametrize("heredity", [True, False])
def test_a_child_has_half_the_energy_and_takes_after_its_parent_only_with_heredity(heredity):
    world = SMALL.world(1, set={"heredity.enabled": heredity, "predator.reach": 0, "plant.count": 0}).step(9)
    prey = world["prey"]
    prey.energy.value, prey.body.sight = 60, 30
    born = table(world.step(), "prey")
    children = born[born.parent > 0]
    assert len(children) == 150
    assert children["energy.value"].tolist() == born["energy.value"][children.parent].tolist()
    assert children["energy.value"].median() == pytest.approx(30, abs=0.2)
    assert children["body.sight"].mean() == pytest.approx(30 if heredity else 20, abs=0.3)
    assert children["body.sight"].std() == pytest.approx(1 if heredity else 0, abs=0.2)
    world.step()
    shared = [
        np.mean(weights(world, id) == weights(world, parent))
        for id, parent in children.parent.items()
        if id - parent != 150  # by chance of the numbering, these would be dealt their parent's
    ]
    assert np.mean(shared) == pytest.approx(0.9 if heredity else 0, abs=0.03)


def test_compiled_and_plain_python_agree():
    tiny = scenario.scaled(0.005).set({"prey.breeds_at": 10, "plant.lifespan": 50})
    assert tiny.world(4).step(100).digest() == tiny.world(4, debug=True).step(100).digest()


def test_habits_and_bodies_evolve_and_without_heredity_the_world_collapses():
    half = scenario.scaled(0.5)
    series = pd.DataFrame(half.world(7).step(40_000).series()).set_index("tick")
    assert len(series) >= 40_000
    late = series.tail(2000).mean()
    assert series.loc[100, HABITS].between(0.35, 0.65).all()
    assert (late[HABITS] > 0.62).all()
    assert late["prey_sight"] > 22
    assert half.world(7, set={"heredity.enabled": False}).step(40_000).finished
