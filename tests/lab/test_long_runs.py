"""Snapshots of runs: resuming, branching, sweeps from one moment, and interventions."""

import shlex
import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_equal

from ecotope import lab
from ecotope.ecs import EcotopeError
from ecotope.lab.commands import play
from ecotope.lab.report import population_figure, write_report
from ecotope.lab.store import snapshots

from .helpers import as_json, edit, refusal, start, stop_after, wait_for

FLOCK = """
from ecotope.scenarios import wolf_sheep
from ecotope.systems import Record

scenario = wolf_sheep.scenario.extend(systems=[Record(["sheep.energy"], every=7)], ticks=120)
"""
SHOCK = {50: {"grass.regrowth": 10}}


@pytest.fixture
def flock():
    Path("flock.py").write_text(FLOCK)
    return "flock.py"


def tables(folder):
    record = lab.read(folder)
    return {name: record.table(name) for name in record.tables}


def outcome(result):
    return {key: value for key, value in result.items() if key not in ("run", "seconds")}


def test_kills_lose_nothing(flock):
    whole = lab.run(flock, ticks=1500, at=SHOCK, out="whole")
    command = ["run", flock, "--ticks", 1500, "--at", "50:grass.regrowth=10", "--snapshots", 20, "--out", "a"]
    for reached in 2, 6:
        with start(*command) as process:
            wait_for(lambda: len(snapshots.snapshot_files(Path("a"))) >= reached, process)  # noqa: B023
            process.kill()
        command = ["resume", "a"]
    updates = []
    assert outcome(lab.resume("a", progress=updates.append)) == outcome(whole)
    assert updates[0].done >= 120
    assert_equal(tables("a"), tables("whole"))


def test_a_damaged_snapshot_or_recording_falls_back_to_an_earlier_one(flock, caplog):
    whole = lab.run(flock, out="whole")
    for name, first in ("snapshot", 60), ("recording", 0):
        with pytest.raises(KeyboardInterrupt):
            lab.run(flock, out=name, snapshots=30, progress=stop_after(90))
        last = lab.read(name).snapshots[90]
        last.write_bytes(last.read_bytes()[:-200]) if first else shutil.rmtree(Path(name, "recording", "events"))
        updates = []
        assert outcome(lab.resume(name, progress=updates.append)) == outcome(whole) and updates[0].done == first
        assert_equal(tables(name), tables("whole"))
    assert "cut off" in caplog.text


def test_snapshots_by_the_clock_are_thinned_evenly(tmp_path, flock, monkeypatch):
    for tick in range(10, 5001, 10):
        snapshots.snapshot_file(tmp_path, tick).parent.mkdir(exist_ok=True)
        snapshots.snapshot_file(tmp_path, tick).touch()
        snapshots.thin(tmp_path, 0)
    ticks = [0, *snapshots.snapshot_files(tmp_path)]
    assert len(ticks) == 17 and ticks[-2:] == [4990, 5000] and max(map(int.__sub__, ticks[1:], ticks)) < 700
    monkeypatch.setattr(play, "_SECONDS_APART", 0)
    monkeypatch.setattr(play, "_SHARE_OF_TIME", 1e9)
    monkeypatch.setattr(snapshots, "MOST_KEPT", 2)
    assert len(lab.read(lab.run(flock, out="a", ticks=2000)["run"]).snapshots) == 2


def test_a_run_goes_on_from_any_tick_of_another(flock, caplog):
    longer = lab.run(flock, ticks=150, at=SHOCK, seed=4, out="longer")
    lab.run(flock, at=SHOCK, seed=4, snapshots=40, out="a")
    for given, ticks in ("a", 30), ("a@40", 110), ("a@45", 105), ("a@3", 147), (lab.read("a").snapshots[80], 70):
        assert as_json("run", flock, "--from", given, "--ticks", ticks)["digest"] == longer["digest"]
    assert not caplog.text
    assert lab.run("a", ticks=150, seed=4)["digest"] == longer["digest"] and "again from tick 0" in caplog.text

    branch = lab.run(flock, start="a@45", ticks=105, out="b")
    assert_equal(tables("b")["series"], {name: values[45:] for name, values in tables("longer")["series"].items()})
    assert (
        lab.read("b").interventions
        == branch["interventions"]
        == [{"tick": 50, "setting": "grass.regrowth", "value": 10}]
    )
    assert len(lab.phylogeny("b")["id"]) and Path(write_report("b")).exists()
    axes = population_figure("b").axes[0]
    assert [text.get_text() for text in axes.texts] == ["grass.regrowth = 10"] and axes.get_xlim() == (45, 150)

    other = {"start": "a@80", "set": {"wolf.birth": 0.2}, "seed": 9, "ticks": 60}
    with pytest.raises(KeyboardInterrupt):
        lab.run(flock, **other, out="c", snapshots=25, progress=stop_after(101))
    world = lab.load_scenario(flock).world(4, interventions=SHOCK).step(80).fork(9, other["set"]).step(60)
    assert as_json(*shlex.split(lab.read("c").repeat)[1:-4], "--seed", 9)["digest"] == world.digest()
    shutil.rmtree("a")
    assert lab.resume("c")["digest"] == world.digest()
    assert str(Path.cwd()).encode() not in b"".join(file.read_bytes() for file in Path("c").rglob("*.*"))


def test_what_cannot_go_on_is_refused_before_there_is_a_folder(flock):
    lab.run(flock, out="a")
    causes = {
        "--from a@121": "no tick 121", "--from a --set space.width=9": "mid-run", "--from a --scale 2": "its size",
        "--from a --at 5:wolf.birth=0": "outside the run", "--at 5:sheep.count=1": "no effect", "--at 5": "TICK:KEY",
    }  # fmt: skip
    for arguments, cause in causes.items():
        assert cause in refusal("run", flock, *arguments.split(), "--out", "b")
    assert "no effect" in refusal("sweep", flock, "--from", "a", "--vary", "sheep.count=100,5", "--out", "b")
    edit(Path("a/scenario/flock.py"), "from ecotope.systems", "raise SystemExit\nfrom ecotope.systems")
    assert lab.run(flock, start="a@60", ticks=0)["ticks"] == 60  # none of the folder's code is run
    edit(Path(flock), "every=7", "every=8")
    assert "not the scenario" in refusal("run", flock, "--from", "a@60")
    assert not Path("b").exists()


def test_a_sweep_starts_every_run_from_one_snapshot(flock):
    lab.run(flock, out="a")
    options = {"start": "a@30", "ticks": 20, "vary": {"wolf.birth": [0.05, 0.3]}, "seeds": 2, "out": "replay"}
    runs, world = lab.sweep(flock, **options)["runs"], lab.load_scenario(flock).world().step(30)
    assert [run["digest"] for run in runs] == [world.fork(r["seed"], r["settings"]).step(20).digest() for r in runs]
    assert len({run["digest"] for run in runs}) == 4 and lab.sweep(flock, **options)["runs"] == runs
    with pytest.raises(EcotopeError, match="another run"):
        lab.sweep(flock, **options | {"ticks": 21})


def test_a_world_that_cannot_be_saved_says_so_once_and_resumes_by_replay(caplog):
    Path("counter.py").write_text("""
import esper
from ecotope.ecs import Scenario, component

@component
class Coin:
    value: int

class Mint(esper.Processor):
    made = 0

    def process(self):
        self.made += 1
        esper.create_entity(Coin(self.made))

scenario = Scenario(kinds={"coin": [Coin]}, systems=[Mint()], ticks=40)
""")
    with pytest.raises(KeyboardInterrupt):
        lab.run("counter.py", out="a", snapshots=5, debug=True, progress=stop_after(20))
    assert caplog.text.count("`made` in Mint") == 1 and not lab.read("a").snapshots
    assert lab.resume("a", debug=True)["digest"] == lab.run("counter.py", debug=True)["digest"]
    assert lab.read("a").table()["coin"].tolist() == list(range(41))


def test_a_released_run_is_played_up_to_the_tick(caplog):
    shutil.copytree(Path(__file__).parent / "format-1", "old")
    assert lab.run("wolf-sheep", start="old/arena@5", ticks=3)["ticks"] == 8 and "other versions" in caplog.text
    assert "--brain" in refusal("run", "grid-world", "--from", "old/training")
