"""What is streamed to Parquet is what the world would have kept in memory."""

import gc
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ecotope import lab
from ecotope.ecs import EcotopeError, Entity, Grid, Kind, Random, Scenario, array, component, gene, system
from ecotope.lab import report
from ecotope.scenarios import wolf_sheep
from ecotope.systems import Record, recording

from ..helpers import start, wait_for


@component
class Body:
    size: float = gene(0.5, 0, 1)
    spots: np.ndarray = gene(array(2, default=0.75), 0, 1)


@system
def begin(moth: Kind, stone: Kind) -> None:
    stone.spawn()
    for _ in range(30):
        moth.spawn()


@system
def live(me: Entity, body: Body, rng: Random) -> None:
    if rng.chance(0.1):
        me.breed()
    if rng.chance(0.1):
        me.kill()


def test_a_recorded_run_holds_the_worlds_series_and_events(monkeypatch):
    monkeypatch.setattr(recording, "_PART_BYTES", 10_000)
    result = lab.run("wolf-sheep", ticks=333, seed=2, out="a")
    world = wolf_sheep.scenario.world(2, events=True).step(333)
    assert result["digest"] == world.digest()
    assert len(list(Path("a/recording/events").iterdir())) > 3
    for name, table in ("series", world.series()), ("events", world.events()):
        pd.testing.assert_frame_equal(pd.read_parquet(f"a/recording/{name}"), pd.DataFrame(table))
        pd.testing.assert_frame_equal(pd.DataFrame(lab.read("a").table(name)), pd.DataFrame(table))


def test_genes_are_recorded_with_births_and_deaths_and_fields_with_ticks():
    scenario = Scenario(kinds={"moth": [Body], "stone": []}, setup=[begin], systems=[live, Record(["moth.body"], 5)])
    lab.run(scenario, ticks=30, out="a", debug=True)
    events, fields = pd.read_parquet("a/recording/events"), pd.read_parquet("a/recording/fields-moth")
    world, sizes = scenario.world(debug=True), {}
    for tick in range(31):
        moths = world.entities("moth")
        sizes |= dict(zip(moths["id"], moths["body.size"], strict=True))
        recorded = fields[fields["tick"] == tick]
        assert recorded["body.size"].tolist() == ([] if tick % 5 else moths["body.size"].tolist())
        world.step()
    moths = events[events["id"].isin(sizes)]
    assert len(set(sizes.values())) > 20
    assert set(moths["event"]) == {"birth", "death"}
    assert moths["body.size"].tolist() == [sizes[id] for id in moths["id"]]
    assert set(events[events["tick"] == 0]["body.spots[1]"].dropna()) == {0.75} < set(moths["body.spots[1]"])
    assert events[events["kind"] == "stone"]["body.size"].isna().tolist() == [True]


def test_a_kind_that_is_left_out_is_counted_and_does_not_pile_up():
    scenario = wolf_sheep.scenario.extend(systems=[Record(without="sheep")])
    world = scenario.world(2, record_to="r", record_only=True, events=True).step(50)
    world.close()
    whole = pd.DataFrame(wolf_sheep.scenario.world(2, events=True).step(50).events())
    pd.testing.assert_frame_equal(pd.read_parquet("r/events"), whole[whole["kind"] == "wolf"].reset_index(drop=True))
    assert pd.read_parquet("r/series")["sheep"].iloc[-1] == world.counts()["sheep"] > 0
    assert (world._storage.dead("sheep", 0)["seat"] >= 0).all()
    for read in world.series, world.events:
        with pytest.raises(EcotopeError, match="only recorded in r"):
            read()
    with pytest.raises(EcotopeError, match="Did you mean 'sheep'"):
        wolf_sheep.scenario.extend(systems=[Record(without=["shep"])]).world()


@pytest.mark.parametrize("clear", [False, True])
def test_a_world_and_its_recording_are_both_whole(clear):
    plain = wolf_sheep.scenario.world(2, events=True)
    recorded = wolf_sheep.scenario.extend(systems=[Record()]).world(2, record_to="r", events=True)
    for ticks in 0, 5, 1, 37:
        plain.step(ticks), recorded.step(ticks)
        np.testing.assert_equal(recorded.series(clear=clear), plain.series(clear=clear))
        for ours, theirs in zip(recorded.changes("wolf"), plain.changes("wolf"), strict=True):
            np.testing.assert_array_equal(ours["energy.value"], theirs["energy.value"])
        np.testing.assert_equal(recorded.events(clear=clear), plain.events(clear=clear))
    recorded.step(7).close()
    whole = wolf_sheep.scenario.world(2, events=True).step(50)
    pd.testing.assert_frame_equal(pd.read_parquet("r/series"), pd.DataFrame(whole.series()))
    pd.testing.assert_frame_equal(pd.read_parquet("r/events"), pd.DataFrame(whole.events()))


def test_a_reset_costs_the_recording_no_tick():
    world = wolf_sheep.scenario.extend(systems=[Record()]).world(record_to="r", events=True).step(21)
    world.reset(1)
    world.step(3).close()
    assert pd.read_parquet("r/series")["tick"].tolist() == [*range(22), *range(4)]


def test_a_scenario_with_nothing_to_count_is_recorded_and_reported():
    result = lab.run(Scenario(kinds={}, space=Grid(5, 5), layers={"heat": 0.0}), ticks=np.int64(7), out="a", debug=True)
    assert (result["ticks"], lab.read("a").tables) == (7, [])
    assert "7" in re.findall(r">([^<]*)<", report.write_report("a").read_text(encoding="utf-8"))


def test_a_world_records_each_arena_and_never_over_a_recording():
    scenario = wolf_sheep.scenario.extend(systems=[Record(events=False)])
    world = scenario.world(arenas=3, record_to="r").step(10)
    world.close()
    series = pd.read_parquet("r/series")
    assert series[series["tick"] == 10]["sheep"].tolist() == [world.counts(arena)["sheep"] for arena in range(3)]
    with pytest.raises(EcotopeError, match="already holds a recording"):
        scenario.world(record_to="r")
    with pytest.raises(EcotopeError, match=r"Did you mean 'sheep\.energy\.value'"):
        wolf_sheep.scenario.extend(systems=[Record(["sheep.enrgy.value"])]).world()


def test_memory_does_not_grow_with_the_recording(monkeypatch):
    monkeypatch.setattr(recording, "_PART_BYTES", 50_000)

    def peak(ticks):
        gc.collect()
        tracemalloc.start()
        try:
            lab.run("wolf-sheep", ticks=ticks, out=f"{ticks}", set={"wolf.count": 0})
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(6000) < 1.5 * peak(1000)


def test_a_recording_is_readable_after_a_kill():
    process = start("run", "wolf-sheep", "--ticks", 10**9, "--out", "a", "--set", "wolf.count=0")
    try:
        wait_for(lambda: len(list(Path().glob("a/recording/events/*.parquet"))) > 2, process)
    finally:
        process.kill()
        process.communicate()
    events = pd.read_parquet("a/recording/events")
    births = events[events["event"] == "birth"]["id"]
    assert births.tolist() == list(range(1, len(births) + 1))
    assert len(births) > 1000
    assert lab.read("a").result is None
