"""A user's scenario file, the files beside it, and the mistakes in them."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from ecotope import lab

from ..helpers import PROJECT, as_json, ecotope, edit, refusal, start, write_project


def test_an_edit_takes_effect_though_size_and_time_are_the_same(town, monkeypatch):
    rules = town.with_name("systems.py")
    stamp = rules.stat()
    with monkeypatch.context() as patch:  # as a notebook might have, which also leaves a .pyc
        patch.syspath_prepend(town.parent)
        lab.load_scenario("flocking"), lab.load_scenario(write_project(Path("other").absolute()))
        for name in "systems", "components":
            del sys.modules[name]
        __import__("systems")
    before = as_json("run", town, "--debug")["means"]["coins"]
    edit(rules, "WAGE = 1.0", "WAGE = 2.0")
    os.utime(rules, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert as_json("run", town, "--debug")["means"]["coins"] == 2 * before != 0


def test_files_as_windows_saves_them_give_the_same_result(town):
    clean = as_json("run", town)["digest"]
    for name, text in PROJECT.items():
        (town.parent / name).write_bytes(b"\xef\xbb\xbf" + (text + "\n\n").replace("\n", "\r\n").encode())
    assert as_json("run", town)["digest"] == clean


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("systems.py", "WAGE = 1.0", "WAGE = 1 / 0", "ZeroDivisionError"),
        ("systems.py", "WAGE = 1.0", "WAGE = = 1", "SyntaxError"),
        ("town.py", "import os", "import no_such_module", "no_such_module"),
        ("town.py", "import os", "raise SystemExit(3)", "SystemExit"),
        ("town.py", 'Path("maps/town.txt")', 'Path("maps/none.txt")', "cannot read the map"),
        ("town.py", 'measures["coins"]', 'measures["cash"]', "KeyError"),
    ],
)
def test_a_mistake_points_at_the_users_line(town, file, old, new, words):
    edit(town.with_name(file), old, new)
    line = PROJECT[file].partition(old)[0].count("\n") + 1
    message = refusal("train", town)
    assert f"{file}, line {line}:" in message
    assert words in message
    assert len(message.splitlines()) <= 5 + message.startswith("Compiling")


def test_a_run_that_fails_at_once_leaves_its_folder_free(town):
    assert "ZeroDivisionError" in refusal("train", town, "--set", "market.fail=raise", "--out", "a")
    assert "raise limits.entities" in refusal("run", "wolf-sheep", "--set", "limits.entities=5", "--out", "a")
    assert as_json("train", town, "--out", "a")["generations"] == 6


def test_a_file_without_a_scenario_is_told_so():
    Path("empty.py").write_text("x = 1\n")
    assert "scenario = Scenario(...)" in refusal("run", "empty.py")


def test_what_a_scenario_prints_stays_out_of_the_json(town):
    edit(town, "import os", "import os; print('hello')")
    assert as_json("run", town)["ticks"] == 20


def test_a_moved_run_needs_nothing_outside_itself(town):
    (town.parent / "later").mkdir()
    (town.parent / "later/bonus.py").write_text("BONUS = 1\n")
    (town.parent / "notes.txt").write_text("not an input")
    (town.parent.parent / "above.txt").write_text("20")
    edit(town, "    def fitness(measures):", "    def fitness(measures):\n        from later import bonus")
    edit(town, "ticks=20", 'ticks=int((Path(__file__).parents[1] / "above.txt").read_text())')
    result = as_json("train", town, "--out", "a", "--set", "market.pay=3")
    copied = {file.name for file in Path("a/scenario").rglob("*.*")}
    assert copied == {"town.py", "systems.py", "components.py", "town.txt", "bonus.py", "above.txt"}
    shutil.rmtree(town.parent)
    Path("above.txt").unlink()
    moved = Path("a").rename("där borta")
    assert as_json("evaluate", moved, "--episodes", 10)["measures"] == result["measures"]
    assert as_json("run", moved)["means"]["coins"] > 0
    for name in "result.json", "checkpoint.json":
        (moved / name).unlink()
    again = as_json("resume", moved)
    assert again["digest"] == result["digest"]
    assert Path(again["champions"]["worker"]["file"]).is_file()


def test_reading_a_folder_runs_none_of_its_code(town):
    lab.train(town, out="a")
    Path("a/scenario/town.py").write_text("open('ran', 'w')")
    record = lab.read("a")
    assert (len(record.history), list(record.measures), list(record.graphs)) == (6, ["coins"], ["worker"])
    assert as_json("resume", "a")["digest"] == record.result["digest"]
    assert as_json("inspect", "a")["brain"] == "dense"
    listed = as_json("list", "a")
    assert (listed["name"], listed["settings"]["market.pay"]["value"]) == ("town", 1)
    assert "list a --trust" in ecotope("list", "a").out
    assert "--trust" in refusal("list", "a", "--set", "market.pay=2")
    edit(Path("a/champions/worker.json"), '"dense"', '"theirs"')
    assert "--scenario a" in refusal("inspect", "a")
    Path("a/champions/worker.json").write_text("{")
    assert "not valid JSON" in refusal("inspect", "a")
    assert not list(Path().rglob("ran"))
    Path("a/scenario/town.py").write_text(PROJECT["town.py"])
    assert as_json("list", "a", "--trust") == as_json("list", town)


def test_a_scenario_that_loads_another_is_told_to_import_it(town):
    Path("outer.py").write_text(f"from ecotope import lab\nscenario = lab.load_scenario({str(town)!r})\n")
    assert "Import that file" in refusal("list", "outer.py")


def test_a_family_of_ones_own_is_inspected_from_its_run_or_scenario(town):
    edit(town, "def stages", "class Mine(Dense):\n    name = 'only-in-this-test'\n\ndef stages")
    edit(town, "Dense(hidden=0)", "Mine(hidden=0)")
    champion = lab.train(town, out="a")["champions"]["worker"]["file"]
    shutil.copy(champion, "loose.json")
    for arguments, status in ([champion], 2), (["a", "--scenario", "a"], 0), (["loose.json", "--scenario", town], 0):
        process = start("inspect", *arguments)
        assert "only-in-this-test" in "".join(process.communicate())
        assert process.returncode == status
