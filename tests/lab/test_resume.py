"""Whatever happens to a run, it resumes to the same result or says why not."""

import errno
import json
import random
import shutil
import signal
import sys
from pathlib import Path

import pytest

from ecotope import lab
from ecotope.ecs import EcotopeError, files
from ecotope.lab.store import checkpoint, locking

from .helpers import as_json, contents, edit, refusal, rows_in, start, stop_after, wait_for

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
FORMAT_1 = Path(__file__).parent / "format-1"


def essence(result):
    history = Path(result["run"], "history.jsonl").read_bytes()
    return result["digest"], result["agent_steps"], result["measures"], history


@pytest.fixture
def stopped(town, monkeypatch):
    monkeypatch.setattr(checkpoint, "SAVING_SHARE", 1e9)
    with pytest.raises(KeyboardInterrupt):
        lab.train(town, out="a", progress=stop_after(3))
    return Path("a")


@pytest.mark.parametrize("scenario", ["grid-world", "predator-prey"])
def test_one_result_whether_saved_often_or_seldom_and_stopped_anywhere(scenario, monkeypatch):
    options = {"generations": 4, "population": 12, "seed": 7}
    whole = lab.train(scenario, **options, threads=2)
    for name, share in ("often", 1e9), ("seldom", 1e-9):
        monkeypatch.setattr(checkpoint, "SAVING_SHARE", share)
        with pytest.raises(KeyboardInterrupt):
            lab.train(scenario, **options, out=name, progress=stop_after(0))
        for generation in range(2, whole["generations"] + 1, 2):
            with pytest.raises(KeyboardInterrupt):
                lab.resume(name, threads=1, progress=stop_after(generation))
        assert essence(lab.resume(name)) == essence(whole)


def test_a_resumed_run_does_not_start_again(stopped):
    seen = []
    lab.resume(stopped, progress=lambda update: seen.append(update.done))
    assert seen[:4] == [3, 4, 5, 6] and set(seen[4:]) <= {6}  # then the champion is chosen and judged


def test_kills_lose_and_double_nothing(town):
    options, rng = ("--generations", 800), random.Random(0)
    whole = as_json("train", town, *options)
    command = "train", town, *options, "--out", "a"
    for rows in sorted(rng.sample(range(1, 600), 3)):
        process = start(*command)
        wait_for(lambda rows=rows: rows_in("a") >= rows, process)
        process.kill()
        process.communicate()
        command = "resume", "a"
    assert essence(as_json("resume", "a")) == essence(whole)
    assert not list(Path("a").rglob("*.part"))


@posix_only
def test_ctrl_c_says_how_to_resume_and_a_second_process_is_refused(town):
    def heed():  # a shell's background job would pass on that Ctrl-C is ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = start("train", town, "--generations", 10**6, "--out", "my run", preexec_fn=heed)
    try:
        wait_for(lambda: rows_in("my run") > 5, process)
        assert "another process is working" in refusal("resume", "my run")
        assert "already holds a run" in refusal("train", town, "--out", "my run")
        process.send_signal(signal.SIGINT)
        _, said = process.communicate(timeout=30)
    finally:
        process.kill()
    assert process.returncode == 130
    assert said.endswith("ecotope resume 'my run'\n")
    assert "Traceback" not in said
    assert as_json("run", "my run")["ticks"] == 20


@posix_only
def test_a_full_disk_leaves_what_was_saved_whole(town):
    import resource

    whole = as_json("train", town, "--generations", 200)

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    process = start("train", town, "--generations", 200, "--out", "a", preexec_fn=fill)
    _, said = process.communicate()
    assert process.returncode == 2
    assert "cannot write" in said
    assert 0 < len(lab.read("a").history) < 200
    assert essence(as_json("resume", "a")) == essence(whole)


def cut(file):
    file.write_bytes(file.read_bytes()[:-40])


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("checkpoint.json", cut, "cut off or damaged"),
        ("checkpoint.json", lambda file: file.write_bytes(b""), "cut off or damaged"),
        ("checkpoint.json", lambda file: edit(file, '"generation": 3', '"generation": 2'), "is damaged"),
        ("checkpoint.json", lambda file: edit(file, '{"format": 1, "sha', '{"format": 2, "sha'), "Upgrade ecotope"),
        ("history.jsonl", cut, "history"),
        ("run.json", cut, "cut off or damaged"),
        ("run.json", lambda file: edit(file, '"format": 1', '"format": 2'), "Upgrade ecotope"),
        ("run.json", lambda file: edit(file, '"market.pay": 1.0', '"market.pay": 2.0'), "another run.json"),
        ("run.json", lambda file: edit(file, '"numba": "', '"numba": "0.'), "numba was"),
        ("run.json", lambda file: edit(file, '"ecotope source": "', '"ecotope source": "0'), "changed code"),
        ("scenario/systems.py", lambda file: edit(file, "WAGE = 1.0", "WAGE = 2.0"), "changed code"),
        ("scenario/maps/town.txt", Path.unlink, "changed code or inputs"),
    ],
)
def test_damage_and_change_are_named_and_nothing_is_touched(stopped, name, damage, words):
    damage(stopped / name)
    before = contents(stopped)
    assert words in refusal("resume", stopped)
    assert contents(stopped) == before


def test_the_remedy_for_a_damaged_checkpoint_works(stopped, town):
    cut(stopped / "checkpoint.json")
    assert "Delete checkpoint.json" in refusal("resume", stopped)
    (stopped / "checkpoint.json").unlink()
    assert essence(lab.resume(stopped)) == essence(lab.train(town))


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize("keep", [0, 1, 2.5])
def test_a_cut_off_history_is_named_wherever_it_is_read(stopped, finished, keep):
    if finished:
        lab.resume(stopped)
    file = stopped / "history.jsonl"
    file.write_bytes(file.read_bytes()[: int(keep * (file.read_bytes().index(b"\n") + 1))])
    with pytest.raises(EcotopeError, match=f"cut off after {int(keep)} rows"):
        _ = lab.read(stopped).history
    assert "cut off" in refusal("report", stopped)
    assert "cut off" in refusal("resume", stopped)


@pytest.mark.parametrize(("refusals", "patience"), [(3, 60), (1, 0)])
def test_a_file_that_another_program_has_open_costs_no_run(town, monkeypatch, refusals, patience):
    whole, replace, left = lab.train(town), Path.replace, iter(range(refusals))

    def as_on_windows(draft, path):
        if path.name == "checkpoint.json" and next(left, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(files, "_PATIENCE", patience)
    assert essence(lab.train(town, out="a")) == essence(whole)
    assert next(left, None) is None
    assert Path("a/checkpoint.json").exists()


@posix_only
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK])
def test_without_flock_a_live_holder_is_respected_and_a_dead_one_is_not(stopped, monkeypatch, number):
    def flock(*_):
        raise OSError(number, "no locks here")

    monkeypatch.setattr("fcntl.flock", flock)
    with locking.held(stopped):
        assert "another process is working" in refusal("resume", stopped)
    monkeypatch.setattr(locking, "LEASE_SECONDS", 0.5)
    with locking.held(stopped):
        lease = (stopped / locking.LEASE).read_text()
    (stopped / locking.LEASE).write_text(lease.replace("host=", "host=another-"))
    assert lab.resume(stopped)["generations"] == 6
    assert not list(stopped.glob(".*"))


def test_editing_the_original_is_noted_and_never_mixed_in(stopped, town, caplog):
    whole = lab.train(town)
    edit(town.with_name("systems.py"), "WAGE = 1.0", "WAGE = 2.0")
    assert essence(lab.resume(stopped)) == essence(whole)
    assert "systems.py has changed since this run began" in caplog.text


def test_an_input_that_is_read_by_its_full_path_must_not_change(town):
    edit(town, 'Path("maps/town.txt")', f"Path({str(town.parent / 'maps/town.txt')!r})")
    with pytest.raises(KeyboardInterrupt):
        lab.train(town, out="a", progress=stop_after(3))
    (town.parent / "maps/town.txt").write_text("ww\n..\n")
    assert "town.txt from outside the folder" in refusal("resume", "a")


def test_a_kill_as_the_folder_is_made_leaves_it_free(stopped, town):
    for name in "checkpoint.json", "history.jsonl":
        (stopped / name).unlink()
    (stopped / "run.json").rename(stopped / ".run.json.new")
    assert lab.train(town, out=stopped)["generations"] == 6


def test_a_single_arena_resumes_by_replay_with_its_brain():
    options = {"brains": {"agent": "run2"}, "seed": 3, "scale": 2}
    with pytest.raises(KeyboardInterrupt):
        lab.run("grid-world", **options, out="a", progress=stop_after(1))
    result = lab.resume("a")
    assert result["digest"] == lab.run("grid-world", **options)["digest"]
    assert lab.read("a").table()["tick"].tolist() == list(range(result["ticks"] + 1))


def test_folders_of_format_1_still_open():
    shutil.copytree(FORMAT_1, "old")
    training, arena = lab.read("old/training"), lab.read("old/arena")
    assert [row["generation"] for row in training.history] == [0, 1, 2]
    assert training.graphs["agent"].links
    assert (
        as_json("resume", "old/training")["digest"]
        == json.loads(Path("old/training/result.json").read_text())["digest"]
    )
    then = training.result["measures"]["score"]
    now = as_json("evaluate", "old/training", "--episodes", 1000)["measures"]["score"]
    assert abs(now["mean"] - then["mean"]) < 6 * then["stderr"]
    assert as_json("train", "grid-world", "--from", "old/training", "--generations", 1, "--population", 4)["digest"]
    assert arena.table()["sheep"][-1] == arena.result["counts"]["sheep"]
    assert "hunt" in arena.table("events")["cause"]
