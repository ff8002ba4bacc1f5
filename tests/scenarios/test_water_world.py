"""WaterWorld, against a state measured with EvoJAX, and its rules written plainly with numpy."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ecotope.brains import Genome
from ecotope.ecs import Position
from ecotope.evolution import evaluate, train
from ecotope.scenarios.water_world import Taste, Velocity, scenario
from ecotope.systems.brain import channels_of

VECTOR = json.loads((Path(__file__).parents[1] / "vectors/waterworld_vector.json").read_text())
DISTANCES = {"task.distances": True}


def aimless():
    """With weights of 0, every stroke is as likely."""
    family, channels = replace(scenario.brains["swimmer"], first_sigma=0), channels_of(scenario, "swimmer")
    return {"swimmer": Genome(family, family.make(channels, np.random.default_rng(0)), channels)}


def state_of(world):
    """Places and velocities as complex numbers: the swimmer's, then the items' with their worth."""
    me, items = world["swimmer"], world["item"]
    pairs = me.position, me.velocity, items.position, items.velocity
    place, velocity, places, velocities = (pair.x + 1j * pair.y for pair in pairs)
    return place[0], velocity[0], places, velocities, items.taste.worth.copy()


def published_inputs(place, velocity, places, velocities, worths):
    rays = np.tile([1.0, 1, 1, 0, 0], (30, 1))
    for ray, way in zip(rays, np.exp(6.28j * np.arange(30) / 30), strict=True):
        axes = [(at, step) for at, step in ((place.real, way.real), (place.imag, way.imag)) if step]
        wall = min(120, *((600 * (step > 0) - at) / step for at, step in axes))
        aside = ((places - place) / (-1j * way)).real
        points = places - place + abs(aside) * -1j * way
        along = points.real / way.real if abs(way.real) > abs(way.imag) else points.imag / way.imag
        distances = np.where((abs(aside) <= 10) & (along > 0) & (along < 120), abs(points), np.inf)
        if distances.min() < wall:
            met = distances.argmin()
            ray[[1 if worths[met] > 0 else 2, 3, 4]] = distances[met] / 120, velocities[met].real, velocities[met].imag
        else:
            ray[0] = wall / 120
    return np.append(rays, [velocity.real, velocity.imag])


def clamped(places):
    return places.real.clip(1, 599) + 1j * places.imag.clip(1, 599)


def test_the_rays_read_as_in_evojax():
    looking = scenario.extend(remove=["think", "swim"])
    world = looking.world(set=DISTANCES | {"task.items": 0}, debug=True).step(0)
    swimmer = world["swimmer"]
    swimmer.position.x[:], swimmer.position.y[:], swimmer.velocity.x[:], swimmer.velocity.y[:] = VECTOR["agent"]
    for x, y, dx, dy, kind in VECTOR["items"]:
        world.spawn("item", Position(x - dx, y - dy), Velocity(dx, dy), Taste(1 if kind == "food" else -1))
    assert world.step()["swimmer"].inputs[0] == pytest.approx(VECTOR["inputs"], abs=VECTOR["tolerance"])


@pytest.mark.parametrize("distances", [False, True])
def test_an_episode_follows_the_published_rules(distances):
    changes = {"task.distances": distances, "task.items": 150}
    world = scenario.world(set=changes, brains=aimless()).step(0)
    world["swimmer"].position.x[:] = world["swimmer"].position.y[:] = 3.0
    score, stops, ways = 0, 0, set()
    for _ in range(150):
        place, velocity, places, velocities, worths = state_of(world)
        outputs = world.step()["swimmer"].outputs[0]
        assert sorted(outputs) == [0, 0, 0, 1]
        ways.add(outputs.argmax())
        velocity = 0.95 * (velocity + outputs @ [-1j, 1j, -1, 1])
        if (place := place + velocity) != clamped(place):
            place, velocity, stops = clamped(place), 0j, stops + 1
        over = places + velocities - (places := clamped(places + velocities))
        velocities = velocities.real * np.where(over.real, -1, 1) + 1j * velocities.imag * np.where(over.imag, -1, 1)
        kept = abs(places - place) >= 20
        score += worths[~kept].sum()
        expected = place, velocity, places[kept], velocities[kept], worths[kept]
        assert np.hstack(state_of(world)) == pytest.approx(np.hstack(expected))
        inputs = published_inputs(*expected)
        if not distances:
            inputs[:150].reshape(30, 5)[:, :3] = 1 - inputs[:150].reshape(30, 5)[:, :3]
        assert world["swimmer"].inputs[0] == pytest.approx(inputs, abs=1e-9)
        assert world.measures("swimmer")["score"].item() == score
    assert stops and len(ways) == 4 and world.counts()["item"] < 150


def test_random_strokes_touch_as_many_items_as_in_evojax():
    """There the mean of 3,000 episodes is 7.17, with a standard deviation of 2.6."""
    world = scenario.world(arenas=400, brains=aimless()).step(500)
    assert world.counts()["item"] / 400 == pytest.approx(50 - 7.17, abs=0.45)
    assert world.measures("swimmer")["score"].mean() == pytest.approx(0, abs=0.5)


def test_training_gives_one_result_on_any_threads():
    brief = {"generations": 2, "population": 9}
    one, two = (train(scenario, **brief, threads=threads) for threads in (1, 2))
    assert one.digest == two.digest
    assert one.champions["swimmer"].describe()["weights"] == 15_704


def test_the_shipped_champion_clears_the_published_bar():
    assert evaluate(scenario, episodes=100).measures["score"].mean > 6
