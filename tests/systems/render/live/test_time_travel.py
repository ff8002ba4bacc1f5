"""Going back in time, repeating what was done by hand, and the memory that it all takes."""

import gc
import math
import tracemalloc

import numpy as np
import pytest

from ecotope import lab
from ecotope.ecs import EcotopeError
from ecotope.lab.commands.run import opened
from ecotope.systems.render.live import past
from ecotope.systems.render.trace import Trace

from ..drawn_worlds import stocked
from .sitting import User, plain_warren, warren

pytestmark = pytest.mark.usefixtures("every_moment")


def roaming():
    user = User(seed=2)
    user.set("set rabbits.roam", True)
    return user


def test_scrubbing_shows_each_moment_as_it_was_and_the_present_is_still_there():
    user, seen = roaming(), {}
    for tick in range(1, 7):
        user.step()
        seen[tick] = user.world.digest(), user.pixels().tobytes()
    present = user.world
    for tick in 2, 5, 1, 6:
        user.set("time", tick)
        assert (user.world.digest(), user.pixels().tobytes()) == seen[tick]
        assert (user["time"]["text"], user["kinds"]["x"][-1]) == (f"tick {tick}", tick)
    assert user.world is present and "visiting" not in user.widgets


def test_in_the_past_the_curves_end_at_the_tick_on_show(monkeypatch):
    monkeypatch.setattr(Trace, "_MOST", 4)
    user = User()
    for _ in range(12):
        user.press("i", "c")
        user.step()
    for tick in range(12):
        user.set("time", tick)
        assert user.curve("kinds", "rabbit")[tick] == 3 + tick


def test_going_on_from_the_past_drops_its_future_and_what_was_done_there():
    user = roaming()
    user.step(4)
    user.press("i", "c")
    user.step(2)
    user.press("[", "[", "[", "[", "]")
    assert user.world.tick == 3 and user["time"]["max"] == 6
    user.step(3)
    assert user.world.digest() == plain_warren(2).step(0).set({"rabbits.roam": True}).step(6).digest()
    assert user.curve("kinds", "rabbit") == dict.fromkeys(range(7), 3) and len(user["log"]["rows"]) == 1


def test_new_luck_gives_another_future_each_time():
    user, futures = roaming(), set()
    user.step(6)
    for _ in range(3):
        futures.add(user.pixels().tobytes())
        user.set("time", 1)
        user.set("luck")
        user.step(5)
    assert len(futures) == 3


def test_a_rules_error_is_shown_and_one_can_go_back_from_it():
    user = User()
    user.set("set rabbits.doom", 3)
    user.step(6)
    assert "too old" in user["failure"]["text"]
    with pytest.raises(EcotopeError, match="Go back in time"):
        user.set("set rabbits.doom", 99)
    user.set("time", 1)
    user.set("set rabbits.doom", 99)
    user.step(6)
    assert user.world.tick == 7 and "failure" not in user.widgets


def test_a_saved_world_goes_on_as_the_one_on_show_does(tmp_path):
    user = User(folder=tmp_path)
    user.set("set rabbits.roam", True)
    user.step(3)
    user.set("save world")
    user.step(3)
    assert warren.load(tmp_path / "world-3.snapshot", debug=True).step(3).digest() == user.world.digest()


def test_what_was_done_by_hand_is_saved_as_a_run_that_repeats_headless(tmp_path):
    user = User(session=opened("wolf-sheep", seed=5).play.session(paused=True, folder=tmp_path))
    user.set("set sheep.count", 90)
    user.set("restart")
    for value, keys in enumerate([["i", "c", "Delete"], ["i", "t", "Enter"], ["t", "Enter"], ["t", "Enter"]], 5):
        user.step(3)
        user.set("set grass.regrowth", value)
        user.press(*keys)
    user.drag((1, 1), (8, 6))
    user.step(4)
    user.press("[", "[")
    user.set("luck")
    user.step(5)
    user.set("save run")
    done = {one.setting for one in user.world.interventions}
    assert done == {"grass.regrowth", "clone", "kill", "move", "drop", "paint", "reseed"}
    assert "To repeat it: ecotope run" in user["notice"]["text"]
    assert lab.run(tmp_path / "run-19")["digest"] == user.world.digest()


def test_snapshots_are_thinned_to_fit_and_the_first_and_the_recent_stay(monkeypatch):
    world, kept = stocked(), past.Past()
    monkeypatch.setattr(past, "MOST_BYTES", 12 * world.step(0).snapshot().nbytes)
    for _ in range(60):
        kept.keep(world.step())
    ticks = [moment.tick for moment in kept.moments]
    assert sum(moment.nbytes for moment in kept.moments) <= past.MOST_BYTES
    assert (ticks[0], ticks[-1]) == (1, 60) and ticks[1] - ticks[0] > ticks[-1] - ticks[-2]


def test_a_world_too_large_for_snapshots_says_so_and_runs(monkeypatch):
    monkeypatch.setattr(past, "MOST_BYTES", 100)
    user = User()
    user.step(2)
    assert user.world.tick == 2 and user["time"]["disabled"] and "No snapshots" in user["no past"]["text"]


def test_a_trace_spans_the_whole_run_with_true_values_however_they_arrive():
    trace, rng, tick = Trace(), np.random.default_rng(0), -1
    for length in rng.integers(1, 400, 300).tolist():
        trace.add_many(tick := tick + length, np.arange(tick + 1 - length, tick + 1)[:, None] ** 2.0)
    ticks, values = trace.until(tick)
    assert (ticks[0], ticks[-1]) == (0, tick) and np.array_equal(values[:, 0], ticks**2)
    assert len(ticks) <= 601 and np.diff(ticks).max() < tick / 100


def test_memory_stays_flat(monkeypatch):
    monkeypatch.setattr(past, "MOST_MOMENTS", 5)
    user = User(stocked, speed=math.inf, clear_series=True)
    user.press("i")

    def held_after(frames):
        for _ in range(frames):
            user.world.step(500)
            assert user.session.version and user.session.panel() and user.session.frame((64, 64)).paint()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early, late = held_after(20), held_after(60)
    finally:
        tracemalloc.stop()
    assert late - early < 150_000 and len(user.world.series()["tick"]) <= 1000
