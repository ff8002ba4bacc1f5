import math

import numpy as np
import pytest

from ecotope.components import Heading, Position
from ecotope.scenarios import predator_prey
from ecotope.scenarios.predator_prey_extras import scenario

SCRIPTED = {"predator": "scripted", "prey": "scripted"}
IDLE = {"predator": None, "prey": None}
SIDES = [("predator", "prey"), ("prey", "predator")]
ALL_ON = {f"{role}.{sense}": 1 for role in SCRIPTED for sense in ("rays", "kin")} | {"stamina.felt": 1}


def in_view(world, role, kind):
    """By brute force: for each of a role, the (distance, angle) of every other of a kind that it can see."""
    sight, mine, theirs = world.scenario.settings[role], world[role], world[kind]
    for me, x, y, heading in zip(mine.id, mine.position.x, mine.position.y, mine.heading.degrees, strict=True):
        offsets = zip(theirs.position.x[theirs.id != me] - x, theirs.position.y[theirs.id != me] - y, strict=True)
        polar = [
            (math.hypot(dx, dy), (math.degrees(math.atan2(dy, dx)) - heading + 180) % 360 - 180) for dx, dy in offsets
        ]
        yield [
            (distance, angle) for distance, angle in polar if distance < sight.radius and abs(angle) <= sight.half_angle
        ]


@pytest.fixture(scope="module")
def still():
    return scenario.world(3, set=ALL_ON | {"predator.count": 25, "contact.body": 0}, brains=IDLE).step()


@pytest.mark.parametrize(("role", "opponent"), SIDES)
def test_rays_match_brute_force_and_replace_the_nearest(still, role, opponent):
    half, radius = still.scenario.settings[role].half_angle, still.scenario.settings[role].radius
    edges = np.linspace(-half, half, 17)
    expected = [
        [max((1 - d / radius for d, angle in seen if edges[i] <= angle < edges[i + 1]), default=0) for i in range(16)]
        for seen in in_view(still, role, opponent)
    ]
    assert np.count_nonzero(expected) > 20
    assert still[role].rays.closeness == pytest.approx(np.array(expected))
    assert not still[role].nearest.distance.any()


@pytest.mark.parametrize("role", SCRIPTED)
def test_kin_is_the_nearest_other_of_the_same_kind(still, role):
    sight = still.scenario.settings[role]
    expected = [min(seen, default=(sight.radius + 1, sight.blind_angle)) for seen in in_view(still, role, role)]
    assert np.column_stack([still[role].kin.distance, still[role].kin.angle]) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("brains", [SCRIPTED, {}], ids=["scripted", "trained"])
def test_with_everything_off_it_is_the_thesis_world(brains):
    ours, plain = (each.world(4, brains=brains).step(700) for each in (scenario, predator_prey.scenario))
    for role in SCRIPTED:
        assert (ours.measures(role)["score"] == plain.measures(role)["score"]).all()
        assert not ours[role].inputs[:, 2:].any()


def test_a_tired_runner_goes_at_the_pace_that_rest_pays_for():
    straight = {"predator.count": 0, "prey.count": 0, "prey.turn": 0}
    world = scenario.world(set=straight | {"stamina.step": 3, "stamina.felt": 1}, brains=SCRIPTED)
    world.spawn("prey", Position(0, 50), Heading(0))
    assert world.step(21)["prey"].vigour.energy[0] == 0.5  # as it was before the 21st step
    assert world.step(19)["prey"].position.x[0] == pytest.approx(40)
    assert world.step(400)["prey"].position.x[0] == pytest.approx(40 + 400 / 4)


def test_rest_restores_energy_up_to_the_limit():
    world = scenario.world(set={"predator.count": 0, "stamina.rest": 7}, brains=IDLE)
    world["prey"].energy.value = 100
    assert (world.step(2)["prey"].energy.value == 114).all()
    assert (world.step(5)["prey"].energy.value == 120).all()


def test_a_region_pays_once_and_a_child_starts_a_new_trail():
    settings = {"predator.count": 0, "prey.count": 0, "predator.coasts": True, "appetite.period": 0}
    breeding = {"breeding.period": 1000, "breeding.hunger": -1, "predator.birth": 1}
    world = scenario.world(set=settings | breeding | {"curiosity.reward": 2, "predator.turn": 0}, brains=SCRIPTED)
    world.spawn("predator", Position(50, 50), Heading(0))
    assert world.step(200)["predator"].trail.regions[0] == 3
    world.step(801)  # right round the arena, and on over old ground
    assert list(world["predator"].trail.regions) == [8, 1]
    assert list(world["predator"].score.value) == [14, 0]


def test_one_digest_as_plain_python():
    busy = scenario.set(ALL_ON | {"stamina.step": 30, "curiosity.reward": 1})
    assert len({busy.world(1, brains=SCRIPTED, debug=debug).step(12).digest() for debug in (False, True)}) == 1
