"""Sweeps in this process, on local workers and on a Dask cluster."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from ecotope import lab
from ecotope.ecs import EcotopeError
from ecotope.ecs.cores import usable_cores
from ecotope.lab.sweeps import pools
from ecotope.scenarios import predator_prey

from ..helpers import as_json, contents, ecotope, edit, refusal, start, stop_after, wait_for

PAY = {"market.pay": [1, 2]}
BRIEF = {"training.generations": 3, "training.population": 12}


def essence(result):
    return [(run["settings"], run["seed"], run["digest"], run["measures"]) for run in result["runs"]]


def test_every_combination_has_its_own_seed_and_repeats_alone(town):
    result = as_json(
        "sweep", town, "--vary", "market.pay=1,2", "--vary", "market.label=a,b", "--seeds", 2, "--out", "s"
    )
    runs = result["runs"]
    assert [tuple(run["settings"].values()) for run in runs] == [(p, c) for p in (1, 2) for c in "aabb"]
    assert len({run["seed"] for run in runs}) == 8
    alone = as_json(*shlex.split(lab.read(runs[-1]["run"]).repeat)[1:])
    assert (alone["digest"], alone["champions"]["worker"]["held_out"]) == (
        runs[-1]["digest"],
        runs[-1]["measures"]["coins"],
    )
    table = pd.read_csv(result["table"])
    assert table["seed"].tolist() == [run["seed"] for run in runs]
    assert table["coins"].tolist() == pytest.approx([run["measures"]["coins"] for run in runs], rel=1e-14)
    assert lab.read("s").runs == runs
    assert essence(as_json(*shlex.split(lab.read("s").repeat)[1:])) == essence(result)
    assert (
        lab.sweep(town, seeds=1, out="t")["runs"][0]["seed"]
        != lab.sweep(town, seeds=1, out="u", seed=1)["runs"][0]["seed"]
    )


def test_generations_and_population_reach_every_run(town):
    [run] = as_json("sweep", town, "--seeds", 1, "--generations", 2, "--population", 5, "--out", "s")["runs"]
    assert run["digest"] == lab.train(town, generations=2, population=5, seed=run["seed"])["digest"]
    assert as_json(*shlex.split(lab.read(run["run"]).repeat)[1:])["digest"] == run["digest"]
    assert "another run" in refusal("sweep", town, "--seeds", 1, "--generations", 3, "--population", 5, "--out", "s")


def test_a_script_without_a_main_guard_is_told_so(town):
    Path("script.py").write_text(f"from ecotope import lab\nlab.sweep({str(town)!r}, seeds=2, out='s', workers=1)\n")
    ran = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert 'if __name__ == "__main__":' in ran.stderr.splitlines()[-1]
    assert (ran.returncode, ran.stderr.count("Traceback")) == (1, 1)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs affinity")
def test_only_the_allowed_cores_are_counted():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert usable_cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_a_scenario_that_does_not_train_is_run():
    result = lab.sweep("wolf-sheep", vary={"sheep.count": [10, 50]}, seeds=1, out="s")
    for run in result["runs"]:
        alone = lab.run("wolf-sheep", set=run["settings"], seed=run["seed"])
        assert (run["digest"], run["measures"]) == (alone["digest"], alone["counts"])
        assert lab.read(run["run"]).table()["sheep"][0] == run["settings"]["sheep.count"]
    assert essence(lab.sweep("wolf-sheep", vary={"sheep.count": [10, 50]}, seeds=1, out="t", workers=1)) == essence(
        result
    )
    assert len(lab.read("t/runs/00001").table()["tick"]) == 101


def test_only_combinations_need_be_possible():
    result = lab.sweep(
        "grid-world", vary={"food.count": [5], "poison.count": [5]}, set=BRIEF | {"space.width": 5}, seeds=1, out="s"
    )
    assert result["runs"][0]["digest"]


def test_a_sweep_resumes_by_either_command_and_refuses_another(town):
    whole = lab.sweep(town, vary=PAY, seeds=2, out="whole")
    for done in 1, 2:
        with pytest.raises(KeyboardInterrupt):
            lab.sweep(town, vary=PAY, seeds=2, out="s", progress=stop_after(done))
    assert pd.read_csv("s/results.csv")["status"].tolist() == ["finished"] * 2 + ["waiting"] * 2
    first = contents("s/runs/00000")
    assert "already holds another run" in refusal("sweep", town, "--seeds", 2, "--out", "s")
    edit(town.with_name("systems.py"), "WAGE = 1.0", "WAGE = 2.0")
    assert "have changed" in refusal("sweep", town, "--vary", "market.pay=1,2", "--seeds", 2, "--out", "s")
    assert essence(as_json("resume", "s")) == essence(whole)
    assert contents("s/runs/00000") == first
    assert Path("s/results.csv").read_bytes() == Path("whole/results.csv").read_bytes()
    assert "is a sweep" in refusal("run", "s")


def test_a_failed_run_stops_no_other_and_text_stays_text(town):
    vary = "--vary", "market.fail=raise,never", "--vary", 'market.label==1+"é"'
    ran = ecotope("sweep", town, *vary, "--seeds", 1, "--out", "s", "--json")
    failed, fine = json.loads(ran.out)["runs"]
    assert (ran.status, failed["digest"], fine["error"]) == (1, None, None)
    assert "town.py, line" in failed["error"] and "ZeroDivisionError" in failed["error"]
    table = pd.read_csv("s/results.csv")
    assert table["status"].tolist() == ["failed", "finished"]
    assert table["market.label"].tolist() == ['\'=1+"é"'] * 2
    assert "try the 1 failed again" in ecotope("resume", "s").out


def test_a_table_that_cannot_be_replaced_costs_no_run():
    def lock(update):
        Path("s/results.csv").mkdir(exist_ok=True)

    with pytest.raises(EcotopeError, match=r"cannot write .*results\.csv"):
        lab.sweep("wolf-sheep", seeds=np.int64(3), out="s", progress=lock)
    assert all(run["digest"] for run in lab.read("s").runs)
    Path("s/results.csv").rmdir()
    assert len(pd.read_csv(lab.resume("s")["table"])) == 3


def test_varied_files_are_copied(town):
    for name in "predator.cfg", "prey.cfg":
        Path(name).write_bytes((predator_prey.DATA / name).read_bytes())
    vary = {"worker_brain.config": ["predator.cfg", "prey.cfg"]}
    whole = lab.sweep(town, vary=vary, seeds=1, out="whole")
    with pytest.raises(KeyboardInterrupt):
        lab.sweep(town, vary=vary, seeds=1, out="s", progress=stop_after(0))
    for name in "predator.cfg", "prey.cfg":
        Path(name).unlink()
    assert essence(lab.resume("s")) == essence(whole)
    assert Path("s/runs/00001/inputs/worker_brain.config/prey.cfg").is_file()


def test_a_scenario_object_is_swept_here(town):
    scenario = lab.load_scenario(town)
    assert essence(lab.sweep(scenario, vary=PAY, seeds=1, out="s")) == essence(
        lab.sweep(town, vary=PAY, seeds=1, out="t")
    )
    with pytest.raises(EcotopeError, match="cannot travel"):
        lab.sweep(scenario, seeds=1, out="u", workers=2)


def test_local_workers_give_the_same_and_a_dead_one_is_reported(town, monkeypatch):
    monkeypatch.setattr(pools, "TIME_SLICE", 0)  # every generation travels
    here = lab.sweep(town, vary={"market.fail": ["never"]}, seeds=1, out="here")
    there = lab.sweep(town, vary={"market.fail": ["die", "never", "raise"]}, seeds=1, out="there", workers=2)
    died, fine, raised = there["runs"]
    assert essence({"runs": [fine]}) == essence(here)
    assert lab.read(fine["run"]).history == lab.read(here["runs"][0]["run"]).history
    assert "worker died" in died["error"]
    assert f"{raised['run']}" in raised["error"]
    assert not Path("there/.scratch").exists()


def test_workers_end_when_the_sweep_is_killed(town):
    edit(town, "generations=6", "generations=10**6")
    process = start("sweep", town, "--seeds", 1, "--out", "s", "--workers", 1)
    try:
        wait_for(lambda: list(Path().glob("s/.scratch/*/history.jsonl")), process)
        children = psutil.Process(process.pid).children()
    finally:
        process.kill()
    process.communicate(timeout=30)  # the pipes close only when the workers have gone too
    assert children


@contextlib.contextmanager
def cluster(folder):
    """A scheduler and two workers on the loopback address, whose working folder has none of our files."""
    folder.mkdir()
    file, processes = folder / "scheduler.json", []
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def dask(*arguments):
        line = [sys.executable, "-m", "dask", *arguments, *local]
        processes.append(subprocess.Popen(line, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    try:
        dask("scheduler", "--port", "0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"), processes[0])
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            dask("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", folder)
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_an_adaptive_cluster_is_given_a_reason_to_grow(town):
    distributed = pytest.importorskip("distributed")
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **local) as empty:
        empty.adapt(minimum=0, maximum=1, interval="100ms")
        there = lab.sweep(town, seeds=1, out="there", scheduler=empty.scheduler_address)
    assert essence(there) == essence(lab.sweep(town, seeds=1, out="here"))


def test_a_dask_cluster_gives_the_same_and_never_hangs(town, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    with cluster(tmp_path / "elsewhere") as (address, (scheduler, first, second)):
        for name in "grid-world", "predator-prey":
            here = lab.sweep(name, set=BRIEF, seeds=2, out=name)
            assert essence(lab.sweep(name, set=BRIEF, seeds=2, out=f"{name}-dask", scheduler=address)) == essence(here)

        def killing(process):
            return lambda update: update.done == 1 and process.kill()

        here = lab.sweep(town, vary=PAY, seeds=2, out="here")
        options = {"vary": PAY, "seeds": 2, "scheduler": address}
        assert essence(lab.sweep(town, **options, out="one-dies", progress=killing(first))) == essence(here)
        monkeypatch.setattr(pools, "_PATIENCE", 1)
        with pytest.raises(EcotopeError, match="has no workers"):
            lab.sweep(town, **options, out="all-die", progress=lambda update: second.kill())
        with pytest.raises(EcotopeError, match="stopped answering"):
            lab.sweep(town, **options, out="no-scheduler", progress=lambda update: scheduler.kill())
    assert essence(lab.resume("all-die")) == essence(here)
