"""What each control of a session does, and what it refuses."""

import math
import time

import numpy as np
import pytest

from ecotope.ecs import EcotopeError
from ecotope.scenarios import grid_world
from ecotope.systems.render import Session
from ecotope.systems.render.live import Replays, replays
from ecotope.systems.render.live.inspector import _in_rows
from ecotope.systems.render.live.plots import binned
from ecotope.systems.render.live.settings import span

from ..drawn_worlds import GREEN, RED
from .sitting import User, plain_warren, warren


def energies(user):
    return user.world["rabbit"].energy.value.tolist()


def places(user, kind="rabbit"):
    return user.world.rows(kind)[["position.x", "position.y"]].tolist()


def test_each_setting_gets_the_control_that_suits_it_and_text_gets_none():
    shown = {id.removeprefix("set rabbits."): one for id, one in User().widgets.items() if id.startswith("set rab")}
    sorts = {"meal": "slider", "birth": "slider", "roam": "switch", "mood": "choice", "doom": "slider"}
    assert {name: one["type"] for name, one in shown.items()} == sorts | {"count": "slider"}
    assert [shown["birth"][part] for part in ("min", "max", "step")] == [0, 1, 0.01]
    assert shown["mood"]["options"] == ["calm", "wild"]
    assert (shown["count"]["doc"], shown["count"]["note"]) == ("how many there are at first", "on restart")


def test_the_settings_of_training_get_no_controls():
    groups = {id[4:].partition(".")[0] for id in User(grid_world.scenario).widgets if id.startswith("set ")}
    assert {"agent", "space"} <= groups and not {"genetic", "training", "limits"} & groups


def test_a_scenario_says_which_settings_come_first():
    scenario = warren.extend(controls=["rabbits.roam", "rabbits.count"])
    first, *rest = [
        one for one in User(lambda seed: scenario.world(seed, debug=True)).session.panel() if "settings" in one["id"]
    ]
    assert [widget["id"] for widget in first["widgets"]] == ["set rabbits.roam", "set rabbits.count"]
    assert first["open"] and not any(one["open"] for one in rest)
    assert first["widgets"][1]["disabled"]  # this function takes no settings to restart with


@pytest.mark.parametrize("start", [0.0, 3e-7, 0.2, -4.0, 5e8])
@pytest.mark.parametrize("bounds", [(None, None), (-1e300, 1e300), (-5.0, 1e9)])
def test_a_slider_keeps_within_its_bounds_and_has_room_on_both_sides_of_its_value(start, bounds):
    low, high, step = span(start, start, *bounds, False)
    assert (bounds[0] or -math.inf) <= low < start < high <= (bounds[1] or math.inf)
    assert 0 < step <= min((high - low) / 50, abs(start) or 1)


def test_a_small_chance_gets_a_slider_of_its_own_scale():
    assert span(0.00005, 0.00005, 0, 0.5, False)[:2] == (0, pytest.approx(0.0002))


def test_a_long_array_takes_one_row_of_the_inspector():
    fields = {f"eye.cells[{x}][{y}]": float(x == y) for x in range(5) for y in range(5)} | {"a.b[0]": 1, "a.b[1]": 2}
    assert list(_in_rows(fields)) == [("eye.cells", "5 of 25 set, 0 to 1"), ("a.b", "1,  2")]


def test_a_change_takes_effect_in_the_running_world_and_the_curve_answers():
    user = User()
    user.step(2)
    user.set("set rabbits.meal", 100)  # beyond the slider's end, as it may be typed
    user.set("set rabbits.mood", "wild")
    user.step(2)
    assert energies(user) == [202, 212, 222]
    assert user.curve("series mood", "mood.WILD") == {0: 0, 1: 0, 2: 0, 3: 3, 4: 3}
    assert [mark["x"] for mark in user["kinds"]["marks"]] == [2]


def test_a_setting_of_set_up_waits_for_a_restart_which_keeps_all_that_was_chosen():
    user = User(seed=7)
    user.set("set rabbits.count", 5)
    user.set("set rabbits.meal", 2)
    user.step()
    assert len(energies(user)) == 3 and "rabbits.count = 5" in user["waiting"]["text"]
    user.set("restart")
    user.step()
    assert (user.world.seed, energies(user)) == (7, [2, 12, 22, 32, 42]) and "waiting" not in user.widgets
    user.press("r")
    assert (user.world.seed, user.world.tick, len(energies(user))) == (8, 0, 5)
    user.set("seed", 42)
    user.set("reset")
    assert user.world.digest() == plain_warren(42).step(0).digest()


def test_it_runs_at_its_speed_and_does_not_catch_up_after_a_gap(monkeypatch):
    now = 0.0
    monkeypatch.setattr(time, "perf_counter", lambda: now)
    user = User(speed=20, ticks=100)

    def ticks_in(seconds, turns):
        nonlocal now
        before = user.world.tick
        for _ in range(turns):
            now += seconds / turns
            user.session.advance(0.01)
        return user.world.tick - before

    assert ticks_in(1, 50) == 0
    user.press(" ")
    assert ticks_in(1, 50) == 20
    user.press("-")
    assert ticks_in(1, 50) == 10 and ticks_in(60, 1) <= 2
    user.press("m")
    assert user.session.flat_out and ticks_in(0.1, 10) and (user.world.tick, user["play"]["label"]) == (100, "Play")
    user.press("m", " ")
    assert ticks_in(1, 50) == 10


def test_a_paused_session_keeps_its_version_until_something_happens():
    user = User()
    version = user.session.version
    assert user.session.advance(0.01) > 0 and user.widgets and user.pixels() and user.session.version == version
    user.world.kill(1)
    assert user.session.version > version and user.colour(1, 2) != RED


def test_categories_are_charted_in_their_colours_and_only_once():
    user = User()
    user.set("colour", "temper.mood")
    user.pixels()
    drawn = [entry["colour"] for entry in user["legend"]["entries"] if entry["label"] in ("CALM", "WILD")]
    assert [line["colour"] for line in user["series mood"]["lines"]] == drawn and "categories" not in user.widgets


def test_colouring_and_the_histogram_follow_a_field():
    user = User()
    assert [user.colour(x, 2) for x in (1, 2, 3)] == [RED] * 3
    user.set("colour", "energy.value")
    assert len({user.colour(x, 2) for x in (1, 2, 3)}) == 3
    user.set("histogram of", "rabbit: energy.value")
    assert user["bars"]["counts"] == np.histogram([0, 10, 20], user["bars"]["edges"])[0].tolist()
    user.set("histogram of", "rabbit: temper.mood")
    assert (user["bars"]["names"], user["bars"]["counts"]) == (["CALM", "WILD"], [3, 0])
    user.set("histogram of", "layer: grass")
    assert user["bars"]["counts"] == [100]


@pytest.mark.parametrize("values", [[], [5], [-3, 900], [0.25, math.nan, math.inf, 7e-9], [1e17, 1e17 + 16], [True]])
def test_a_histogram_holds_every_finite_value(values):
    edges, counts = binned(np.array(values))
    finite = [value for value in values if math.isfinite(value)]
    assert counts.tolist() == np.histogram(np.array(finite, float), edges)[0].tolist() and sum(counts) == len(finite)


def test_zooming_keeps_the_place_under_the_pointer_and_following_keeps_the_entity_in_the_middle():
    user = User()
    user.session.act({"pointer": "wheel", "x": 62, "y": 102, "notches": 6})
    assert user.colour(1, 2) == user.colour(0, 2) == RED
    user.press("0")
    assert user.colour(0, 2) != RED
    user.set("set rabbits.roam", True)
    user.press("f")
    for _ in range(5):
        user.step()
        assert user.pixels().getpixel((202, 202)) == RED


def test_the_inspector_keeps_to_its_entity_as_others_die_and_after_its_own_death():
    user = User()
    user.drag((2, 2))
    user.world.kill(1)
    user.step(7)
    fields = dict(user["fields"]["rows"])
    assert (fields["age"], fields["energy.value"], fields["position.x"]) == ("7 ticks", "17", "2")
    user.set("clone")
    user.press("Delete")
    user.step()
    assert energies(user) == [28, 18]
    assert dict(user["fields"]["rows"]) == fields and user["kill"]["disabled"] and "dead" in user.widgets
    user.drag((8, 8))
    assert "fields" not in user.widgets


def test_the_inspector_lists_ancestors_who_have_died():
    user = User()
    user.press("i", "Delete", "i", "Delete")
    user.set("set rabbits.birth", 1)
    user.step(3)
    user.press("i")
    assert user["ancestors"]["rows"] == [
        ["parent", "rabbit 5, lived 2 to 3"],
        ["grandparent", "rabbit 4, lived 1 to 2"],
        ["3 back", "rabbit 3, lived 0 to 1"],
    ]


def test_hebbian_weights_are_seen_to_change_and_inspecting_changes_no_digest():
    user, learning, weights = User(grid_world.scenario, 1), set(), []
    user.press("i")
    for _ in range(30):
        user.step()
        links = {(link["source"], link["target"]): link for link in user["brain"]["links"]}
        learning |= {pair for pair in links if links[pair]["learning"]}
        weights.append({pair: links[pair]["weight"] for pair in links})
    assert learning and learning == {pair for pair in weights[0] if len({tick[pair] for tick in weights}) > 1}
    assert user.world.digest() == grid_world.scenario.world(1).step(30).digest()


def test_the_tools_work_by_the_pointer():
    user = User()
    user.set("tool", "move")
    user.drag((2, 2), (4, 5), (7, 6))
    assert places(user) == [(1, 2), (7, 6), (3, 2)]
    user.set("tool", "drop")
    user.set("drop kind", "stone")
    user.drag((0, 9), (1, 9))
    assert places(user, "stone") == [(0, 9), (1, 9)]
    user.set("tool", "paint")
    user.set("paint radius", 0)
    user.drag((3, 0), (6, 0))
    assert np.argwhere(user.world.layer("grass") == 5).tolist() == [[x, 0] for x in (3, 4, 5, 6)]
    assert user.colour(4, 0) == GREEN


def test_the_tools_work_by_the_keyboard():
    user = User()
    user.press(
        "i", "t", "ArrowLeft", "Enter", "t", "ArrowUp", "Enter", "t", "ArrowDown", "ArrowDown", "Enter", "Escape"
    )
    assert places(user) == [(4, 5), (2, 2), (3, 2), (4, 4)]
    assert user.world.layer("grass")[4, 6] == 5 and user["tool"]["value"] == "look"


def test_a_saved_creature_can_be_dropped_in_and_no_file_is_overwritten(tmp_path):
    user = User(grid_world.scenario, 1, folder=tmp_path / "saved")
    user.press("i")
    id = user.session.inspector.id
    user.set("save genome")
    user.set("save genome")
    assert {file.name for file in (tmp_path / "saved").iterdir()} == {f"agent-{id}.json", f"agent-{id}-2.json"}
    genome = user.world.genome(id).to_data()
    user.press("r")
    user.set("tool", "drop")
    user.set("drop kind", "agent")
    user.set("drop genome", f"agent-{id}")
    user.press("Enter")
    assert user.world.interventions[-1].value["genome"]
    assert user.world.genome(int(user.world.rows("agent")["id"][-1])).to_data() == genome


BAD = [
    None, [], "play", {}, {"control": 3}, {"control": "nothing"}, {"control": "play", "key": " "}, {"key": "x" * 999},
    {"control": "tick"}, {"control": "kill"}, {"control": "save world"}, {"control": "set rabbits.file", "value": "a"},
    *({"control": "set rabbits.birth", "value": value} for value in (None, "1", True, 1.5, -1, math.nan, 10**400, [0])),
    *({"control": "set rabbits.count", "value": value} for value in (10, 2.5, math.inf)),
    {"control": "set rabbits.roam", "value": 1}, {"control": "set rabbits.mood", "value": "cross"},
    {"control": "tool", "value": ["move"]}, {"control": "speed", "value": 99}, {"control": "time", "value": -1},
    {"control": "seed", "value": -1}, {"control": "seed", "value": 2**63},
    {"pointer": "hover", "x": 1, "y": 1}, {"pointer": "down", "x": 1}, {"pointer": "down", "x": math.nan, "y": 1},
    {"pointer": "wheel", "x": 1, "y": 1, "notches": 1e9}, {"pointer": "down", "x": 1, "y": 1, "size": [1, 10**6]},
]  # fmt: skip


def test_a_bad_message_is_refused_and_changes_nothing():
    user = User()
    user.step(2)

    def state():
        return user.session.version, user.widgets, user.pixels().tobytes(), user.world.digest()

    before = state()
    for message in BAD:
        with pytest.raises(EcotopeError):
            user.session.act(message)
        assert state() == before, message


def test_a_world_that_cannot_be_made_leaves_the_old_one_on_show():
    user = User()
    user.step(3)
    assert not user.session.replace(lambda seed: 1 / 0)
    user.step()
    assert user.world.tick == 4 and "ZeroDivisionError" in user["complaint"]["text"]
    assert user.session.replace(plain_warren) and "complaint" not in user.widgets


def test_a_world_that_stays_its_owners_is_never_replaced():
    user = User(world := plain_warren().step(1))
    user.press("r", "a", "[")
    assert user.world is world and not {"restart", "time", "seed"} & user.widgets.keys()


def test_replays_turn_to_the_newest_best_unless_one_is_being_inspected(monkeypatch):
    monkeypatch.setattr(replays, "_SHORTEST_SHOWING", 0.0)
    player = Replays(3, speed=0.5)
    assert player.advance(0) > 0 and player.session is None
    for generation, key, expected in (1, "x", (1, 3)), (2, "i", (2, 4)), (3, "Escape", (2, 4)), (4, "x", (4, 5)):
        player.show(plain_warren, f"generation {generation}")
        player.advance(0)
        assert (player.session.caption, player.session.seed) == (f"generation {expected[0]}", expected[1])
        player.session.act({"key": key})


def test_replays_chart_the_fitness_of_each_stage_up_to_its_latest_generation():
    player = Replays()
    player.show(plain_warren)
    for generation in range(1001):
        player.note(
            {"stage": generation // 1000, "role": "fox", "generation": generation, "best": generation, "mean": 0}
        )
    player.advance(0)
    user = User(session=player.session)
    best = user.curve("fitness 0", "best")
    assert len(best) <= 400 and max(best) == 1000 and all(y == x - 1 for x, y in best.items())
    assert (user["fitness 1"]["label"], user.curve("fitness 1", "best")) == ("fox, stage 2", {1001: 1000})


def test_a_source_that_gives_no_world_is_refused():
    with pytest.raises(EcotopeError, match=r"not a world.*scenario\.world"):
        Session(lambda seed: warren)
