"""What the window shows and does, without a window."""

import numpy as np
import pytest

from ecotope.scenarios import grid_world, predator_prey
from ecotope.systems.render import Viewer
from ecotope.systems.render.dashboard import Dashboard

from .drawn_worlds import pond, stocked

SIZE = (1000, 700)


def opened(world):
    dashboard = Viewer().dashboard
    dashboard.begin(world)
    dashboard.paint(world, SIZE)
    return dashboard


def test_zooming_keeps_the_place_under_the_pointer():
    dashboard = opened(stocked())
    before = dashboard.camera.lens(dashboard.scene, dashboard.view)
    dashboard.scroll(150, 200, 5)
    after = dashboard.camera.lens(dashboard.scene, dashboard.view)
    assert after.scale > 2 * before.scale
    assert after.to_world(150, 200) == pytest.approx(before.to_world(150, 200))


def test_the_inspector_keeps_to_its_entity_as_others_die_and_after_its_own_death():
    world = stocked()
    dashboard = opened(world)
    dashboard.click(*dashboard.camera.lens(dashboard.scene, dashboard.view).to_screen(71, 60))
    world.kill(1)
    dashboard.paint(world.step(7), SIZE)
    inspector = dashboard.inspector
    assert (inspector.id, inspector.fields["drift.sight"], inspector.fields["age"]) == (2, "10", "7 ticks")
    world.kill(2)
    dashboard.paint(world.step(), SIZE)
    assert not inspector.alive and inspector.fields["age"] == "7 ticks"


def test_hebbian_weights_are_seen_to_change_and_inspecting_changes_no_digest():
    world = grid_world.scenario.world(1)
    dashboard, learning, weights = opened(world), set(), []
    dashboard.press("i")
    for _ in range(30):
        dashboard.paint(world.step(), SIZE)
        learning |= dashboard.inspector.learning
        weights.append({(link.source, link.target): link.weight for link in dashboard.inspector.graph.links})
    assert learning and learning == {pair for pair in weights[0] if len({tick[pair] for tick in weights}) > 1}
    assert world.digest() == grid_world.scenario.world(1).step(30).digest()


@pytest.mark.parametrize("make", [stocked, pond.world, grid_world.scenario.world, predator_prey.scenario.world])
def test_any_input_at_any_size_is_harmless(make):
    world, rng = make(5), np.random.default_rng(5)
    dashboard, keys = opened(world), [*" .+-mlifzx0rhé", "left", "up", "escape"]
    for _ in range(80):
        x, y = rng.uniform(0, 900, 2)
        dashboard.press(rng.choice(keys))
        dashboard.scroll(x, y, rng.integers(-20, 25))
        rng.choice([dashboard.click, dashboard.drag, lambda *_: None])(x - 200, y - 200)
        size = rng.integers(1, 1100, 2).tolist()
        assert dashboard.paint(world.step(), size).box[2:] == tuple(map(max, size, Dashboard.SMALLEST))
    assert world.digest() == make(5).step(80).digest()
