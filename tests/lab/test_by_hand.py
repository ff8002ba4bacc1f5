"""What was done by hand, saved as a run and repeated."""

import importlib
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from ecotope import lab
from ecotope.ecs import EcotopeError
from ecotope.lab.commands.run import opened
from ecotope.lab.report import write_report
from ecotope.lab.report.gestures import gestures
from ecotope.scenarios import wolf_sheep

from ..systems.brain import breeders
from .helpers import as_json, ecotope, refusal


def meddled_with(world):
    world.step(3).set({"grass.regrowth": 5})
    wolf = world.drop("wolf", 2, 2, fields={"energy.value": 50})
    for x in range(8):
        world.move(wolf, x, 3)
        world.paint("countdown", x, 9, 2, 99)
        world.step()
    world.clone(wolf)
    world.kill(wolf)
    return world


def test_a_built_in_world_repeats_by_the_command_and_resumes_to_a_report():
    world = meddled_with(wolf_sheep.scenario.world(7, set={"sheep.count": 40, "grass.regrowth": 9}))
    saved = lab.save_as_run(world, "mine")
    assert saved["repeat"] == "ecotope run mine"
    assert "saved by hand" in write_report("mine").read_text(encoding="utf-8")
    ran = ecotope("run", "mine")
    assert ran.status == 0 and world.digest() in ran.out and "That is the saved digest" in ran.out
    assert as_json("run", "mine", "--out", "copy")["matches"] and as_json("run", "copy")["matches"]
    longer = as_json("run", "mine", "--ticks", 20)
    assert longer["digest"] == world.step(9).digest() and "matches" not in longer
    assert as_json("run", "wolf-sheep", "--from", "mine", "--ticks", 9)["digest"] == longer["digest"]
    assert lab.resume("mine")["matches"] and lab.read("mine").result["digest"] == saved["digest"]
    whats = [one.what.split()[0] for one in gestures(lab.read("mine").interventions)]
    assert whats == ["grass.regrowth", "drop", "move", "paint", "clone", "kill"]
    assert "3 to 10" in write_report("mine").read_text(encoding="utf-8")


def test_a_change_that_was_not_logged_shows_as_another_digest(caplog):
    world = wolf_sheep.scenario.world().step(2)
    world["sheep"].energy.value += 1
    lab.save_as_run(world, "mine")
    ran = ecotope("run", "mine")
    assert ran.status == 1 and f"NOT the saved {world.digest()}" in ran.out and "not logged" in caplog.text


@pytest.mark.parametrize("seed", [None, 5])
def test_a_world_that_went_on_from_a_snapshot_repeats_without_that(seed):
    meddled_with(wolf_sheep.scenario.world(3)).save("old.snapshot")
    play = opened("wolf-sheep", start="old.snapshot", seed=seed, set={"wolf.gain": 9}, at={12: {"wolf.gain": 7}}).play
    world = meddled_with(play.world(play.seed))
    play.save_run(world, Path("mine"))
    Path("old.snapshot").unlink()
    assert as_json("run", "mine")["digest"] == world.digest() and lab.resume("mine")["matches"]


def test_an_imported_file_goes_into_the_folder_and_an_object_is_passed_again(monkeypatch):
    shutil.copy(breeders.__file__, "my_breeders.py")
    monkeypatch.syspath_prepend(Path.cwd())
    scenario = importlib.import_module("my_breeders").scenario
    try:
        brains = {"dense": scenario.world(9, debug=True).genome(1)}
        world = scenario.world(1, debug=True, brains=brains).step(2).fork(4)
        for _ in range(2):
            world.drop("neat", genome=world.step(2).genome(int(world["neat"].id[0])))
        lab.save_as_run(world.step(2), "file")
    finally:
        del sys.modules["my_breeders"]
    Path("my_breeders.py").unlink()
    assert as_json("run", "file", "--debug")["matches"]
    assert Path("file/run.json").read_text().count('"brain": "neat"') <= 2

    scenario = breeders.scenario.extend(ticks=3)
    meddled = scenario.world(2).step(4)
    meddled.clone(int(meddled["neat"].id[0]))
    saved = lab.save_as_run(meddled, "object")
    assert saved["repeat"] == "lab.run(scenario, repeat='object')" and "repeat=" in refusal("run", "object")
    assert lab.run(scenario, repeat="object", out="recorded")["matches"]


def test_what_a_run_cannot_hold_is_refused():
    wolf_sheep.scenario.world().save("a.snapshot")
    for world, cause in [
        (wolf_sheep.scenario.world(arenas=2), "2 arenas"),
        (wolf_sheep.scenario.world(episode=2).fork(), "episode"),
        (wolf_sheep.scenario.load("a.snapshot"), "--from"),
    ]:
        with pytest.raises(EcotopeError, match=cause):
            lab.save_as_run(world, "mine")
    assert not Path("mine").exists()


def test_edits_can_be_typed():
    drop = '2:drop={"kind": "wolf", "x": 1, "y": 1}'
    result = as_json("run", "wolf-sheep", "--ticks", 2, "--at", drop, "--at", drop, "--out", "a")
    assert result["counts"]["wolf"] == lab.run("wolf-sheep", ticks=2)["counts"]["wolf"] + 2
    assert as_json(*shlex.split(lab.read("a").repeat)[1:])["digest"] == result["digest"]
    assert "kind, x, y" in refusal("run", "wolf-sheep", "--at", "2:drop=wolf")
