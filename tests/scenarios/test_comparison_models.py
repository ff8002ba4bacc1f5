import inspect

import numpy as np
import pytest

from ecotope.scenarios import flocking, wolf_sheep


@pytest.mark.parametrize(("module", "most"), [(wolf_sheep, 73), (flocking, 42)])
def test_the_models_are_no_longer_than_those_of_agents_jl(module, most):
    lines = [line.strip() for line in inspect.getsource(module).splitlines()]
    assert sum(bool(line) and not line.startswith(("#", '"""')) for line in lines) <= most


@pytest.mark.parametrize("module", [wolf_sheep, flocking])
def test_plain_python_gives_the_compiled_digest(module):
    assert module.scenario.world(7, debug=True).step(4).digest() == module.scenario.world(7).step(4).digest()


def test_wolves_gain_exactly_what_they_eat():
    world = wolf_sheep.scenario.world(3, set={"sheep.count": 400, "wolf.birth": 0, "sheep.birth": 0}, events=True)
    before = world["wolf"].energy.value.sum()
    events = world.step().events()
    eaten = (events["cause"] == "hunt").sum()
    assert eaten > 5
    assert world["wolf"].energy.value.sum() == before - 40 + 13 * eaten
    assert world.counts()["sheep"] == 400 - eaten


def test_eaten_grass_is_back_after_the_regrowth_time():
    world = wolf_sheep.scenario.world(1, set={"sheep.count": 0, "wolf.count": 0})
    assert 0.4 < (world.layer("countdown") == 0).mean() < 0.6
    assert world.step(19).layer("countdown").any()
    assert not world.step().layer("countdown").any()


def test_two_birds_steer_each_other_across_the_wrap():
    def steered(velocity, offset, other):
        steer = velocity + (0.03 - 0.015 * (np.hypot(*offset) < 1)) * offset + 0.05 * other
        return steer / np.hypot(*steer)

    world = flocking.scenario.world(set={"flock.count": 2})
    birds = world["bird"]
    birds.position.x, birds.position.y, birds.velocity.x, birds.velocity.y = [99, 1], [50, 50], [0, 1], [1, 0]
    velocities, offset = np.array([[0.0, 1], [1, 0]]), np.array([2.0, 0])
    outcomes = []
    for first, second, sign in (0, 1, 1), (1, 0, -1):
        after = np.zeros((2, 2))
        after[first] = steered(velocities[first], sign * offset, velocities[second])
        after[second] = steered(velocities[second], after[first] - sign * offset, after[first])
        outcomes.append(after)
    birds = world.step()["bird"]
    assert any(np.allclose(np.column_stack([birds.velocity.x, birds.velocity.y]), after) for after in outcomes)
