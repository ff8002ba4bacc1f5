"""How the window paints a session and passes input to it, without a window."""

import itertools
import time

import numpy as np
import pytest

from ecotope.scenarios import grid_world, predator_prey
from ecotope.systems.render import Session
from ecotope.systems.render.colours import DARK
from ecotope.systems.render.dashboard import Dashboard

from .drawn_worlds import RED, pond, stocked
from .live.sitting import plain_warren

WIDE, NARROW = (1200, 800), (720, 480)


class Desk:
    def __init__(self, source=plain_warren, size=WIDE, seed=0):
        self.session, self.size = Session(source, seed, paused=True, folder=None), size
        self.dashboard = Dashboard(self.session, DARK)
        self.paint()

    @property
    def rabbits(self):
        return self.session.world.settings["rabbits"]

    def paint(self):
        self.session.advance(0.0)
        return self.dashboard.paint(self.size)

    def box(self, id, part=None):
        return next(one.box for one in self.dashboard.targets if one.widget["id"] == id and part in (None, one.part))

    def drag(self, *places):
        for event, place in zip(["down", *["move"] * (len(places) - 1), "up"], [*places, places[-1]], strict=True):
            self.dashboard.point(event, *place)
            self.paint()

    def click(self, id, part=None):
        self.drag(self.box(id, part).centre)

    def press(self, *keys):
        for key in keys:
            self.dashboard.press(key)
            self.paint()

    def tab_to(self, id):
        for _ in self.dashboard.targets:
            self.press("tab")
            if self.dashboard.focus == id:
                return
        pytest.fail(f"Tab never reached {id}")


def test_each_sort_of_control_works_by_the_pointer():
    desk = Desk()
    desk.click("step")
    desk.click("set rabbits.roam")
    track = desk.box("set rabbits.birth", "track")
    desk.drag((track.left + 9, track.centre[1]), (track.centre[0], 0))  # it stays held when the pointer strays
    desk.click("set rabbits.meal", "value")
    desk.press(*"12.55", "backspace", "enter")
    desk.click("set rabbits.mood")
    desk.drag(np.add(desk.box("set rabbits.mood").centre, (0, 48)))
    rabbits = desk.rabbits
    assert (rabbits.roam, rabbits.birth, rabbits.meal, rabbits.mood.name) == (True, 0.5, 12.5, "WILD")
    assert desk.session.world.tick == 1
    desk.click("section settings rabbits")
    assert not any(one.widget["id"].startswith("set rabbits") for one in desk.dashboard.targets)


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_each_sort_of_control_works_by_the_keyboard_and_is_scrolled_into_view(size):
    desk = Desk(size=size)
    for id, keys in {
        "step": [" ", "enter"],
        "set rabbits.meal": ["enter", "7", "enter"],
        "set rabbits.birth": ["pageup", "right", "right", "left"],
        "set rabbits.roam": [" "],
        "set rabbits.mood": ["enter", "down", "enter"],
    }.items():
        desk.tab_to(id)
        assert 0 <= desk.box(id).top < desk.box(id).bottom <= size[1]
        desk.press(*keys)
    rabbits = desk.rabbits
    assert (rabbits.roam, rabbits.birth, rabbits.meal, rabbits.mood.name) == (True, 0.11, 7, "WILD")
    assert desk.session.world.tick == 2
    desk.tab_to("seed")
    desk.press("enter", "9", "tab")
    assert desk.session.seed == 9


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_h_brings_the_keys_into_view(size):
    desk = Desk(size=size)
    desk.press("h", "0")
    assert 0 <= desk.box("section keys").top < size[1] - 380


def test_a_refusal_is_shown_and_changes_nothing():
    desk = Desk()
    desk.click("set rabbits.birth", "value")
    desk.press("2", "enter")
    assert "rabbits.birth" in desk.dashboard.refusal and desk.rabbits.birth == 0


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_a_click_inspects_what_is_painted_under_it(size):
    desk = Desk(size=size)
    view = desk.dashboard.view
    ys, xs = np.nonzero((np.asarray(desk.paint().image()) == RED).all(axis=2))
    inside = view.holds(xs, ys)
    desk.drag((float(xs[inside].max() - 3), float(ys[inside].mean())))
    assert desk.session.inspector.id == 3


@pytest.mark.usefixtures("every_moment")
@pytest.mark.parametrize("make", [stocked, pond.world, grid_world.scenario.world, predator_prey.scenario.world])
def test_any_input_at_any_size_is_harmless_and_its_log_repeats(make, monkeypatch):
    monkeypatch.setattr(time, "perf_counter", itertools.count(0, 0.005).__next__)  # a key may set it playing
    desk, rng = Desk(make, seed=5), np.random.default_rng(5)
    keys = [*"...nn+-lifzx0htvgc[]é", "left", "up", "escape", "enter", "delete", "tab", "backtab"]
    for _ in range(50):
        desk.size = rng.integers(1, 1300, 2).tolist()
        desk.dashboard.press(str(rng.choice(keys)))
        desk.dashboard.point("wheel", *rng.uniform(0, 900, 2).tolist(), int(rng.integers(-5, 6)))
        assert desk.paint().box[2:] == tuple(map(max, desk.size, Dashboard.SMALLEST))
        place = rng.uniform(-50, 900, 2)
        for event in ("down", "move", "up") if place[1] < desk.dashboard.view.bottom else ():  # the bar would restart
            desk.dashboard.point(event, *(place + rng.normal(0, 4, 2)).tolist())
    world = desk.session.world
    again = make(world.beginning.seed, interventions=world.interventions).step(world.tick)
    assert world.tick and world.digest() == again.digest()
