"""An edit always takes effect, in a file or a notebook, whatever lies in the cache."""

import os
import subprocess
import sys
import sysconfig
from typing import ClassVar

import pytest
from IPython.core.interactiveshell import InteractiveShell

from ecotope.ecs import EcotopeError
from ecotope.ecs.compiler.backend import cache
from ecotope.ecs.model.reach import Reach

from .. import helpers

MODEL = """
from ecotope.ecs import *
STEP = 1
def step():
    return STEP
@settings
class Pace:
    times: int = 1
@state
class Count:
    value: int = 0
@system
def count(count: Count, pace: Pace) -> None:
    count.value += step() * pace.times
scenario = Scenario(systems=[count])
"""
RUN = "scenario.world().step().state(Count).value"


def test_cached_variants_keep_their_own_code_and_a_damaged_file_is_replaced(tmp_path):
    def run(*steps):
        script = "".join(f"exec({MODEL.replace('= 1', f'= {n}', 1)!r}); print({RUN})\n" for n in steps)
        environment = os.environ | {"ECOTOPE_CACHE": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
        return done.stdout.split(), done.stderr.count("Compiling")

    assert (run(2), run(20), run(2, 20)) == ((["2"], 1), (["20"], 1), (["2", "20"], 0))
    for damaged in sorted(tmp_path.iterdir())[1:]:  # one of the two programs, and the verbs that they share
        damaged.write_bytes(damaged.read_bytes()[:-500] + bytes(500))
    assert run(20, 2) == (["20", "2"], 1)


WATCHERS = """
import numpy as np
from ecotope.ecs import *
@component
class Eye:
    rays: np.ndarray = array(4)
@system
def fill(dot: Kind) -> None:
    dot.scatter(30)
@system
def look(me: Entity, eye: Eye, dot: Kind, rng: Random) -> None:
    dot.sectors(me, 30.0, 0.0, 180.0, eye.rays)
    eye.rays *= 2
    me.position.wander()
    EDIT
scenario = Scenario(kinds={"dot": [Position, Eye]}, space=Plane(), setup=[fill], systems=[look])
assert scenario.world().step(3).digest() == scenario.world(debug=True).step(3).digest()
"""


def test_an_edit_reuses_the_verbs_that_another_process_compiled_and_adds_its_own(tmp_path):
    def shelves(edit):
        environment = os.environ | {"ECOTOPE_CACHE": str(tmp_path)}
        subprocess.run([sys.executable, "-c", WATCHERS.replace("EDIT", edit)], env=environment, check=True)
        (path,) = tmp_path.glob("*verbs*")
        return path.stat().st_size, path.stat().st_mtime_ns

    first, grown = shelves("pass"), shelves("eye.rays[1:] = rng.normal() + me.copy().id")
    assert grown[0] > first[0] and shelves("eye.rays[0] = rng.normal()") == grown


def test_the_cache_keeps_its_newest_files_and_touches_no_others(tmp_path, monkeypatch):
    monkeypatch.setenv("ECOTOPE_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MOST_FILES", 3)
    for age, name in enumerate(["ecotope_b.bin", "ecotope_a.bin", "notes.bin"], 1):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 1e9 - age))
    exec(MODEL.replace("= 1", "= 77", 1) + RUN, {"__name__": "__main__"})
    left = {path.name for path in tmp_path.iterdir()}
    assert len(left) == 4 and left > {"ecotope_b.bin", "notes.bin"}


@pytest.mark.parametrize("edit", [("STEP = 1", "STEP = 1.0"), ("return STEP", "return -STEP"), ("+=", "-=")])
def test_each_edit_changes_the_hash(edit):
    def hashed(text):
        exec(text, names := {"__name__": "__main__"})
        return Reach([names["count"]]).hash

    assert hashed(MODEL) == hashed("\n# moved down" + MODEL) != hashed(MODEL.replace(*edit))


def test_constants_in_other_modules_are_watched(monkeypatch):
    def by_another_name():
        module = helpers
        return module.BONUS

    reaches = {function: Reach([function]) for function in (by_another_name, lambda: helpers.with_bonus(1))}
    monkeypatch.setattr(helpers, "BONUS", 4)
    for function, reach in reaches.items():
        assert not reach.is_current() and Reach([function]).hash != reach.hash


def test_notebook_cells_that_are_run_again(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    shell = InteractiveShell(ipython_dir=str(tmp_path))

    def cell(text):
        result = shell.run_cell(text)
        result.raise_error()
        return result.result

    assert cell(MODEL + RUN) == 1
    assert cell("STEP = 5\n" + RUN) == 5
    assert cell(MODEL.replace("times: int = 1", "times: int = 3").replace("int = 0", "int = 10") + RUN) == 13
    with pytest.raises(EcotopeError, match="defining a class again"):
        cell("@settings\nclass Pace:\n    times: int = 1\nscenario.extend(settings=[Pace(7)])")


INSTALLED = """
from ecotope.ecs import *
SCALE = 1
def scaled(value, times=1):
    return value * times * SCALE
def adding(amount):
    @system
    def add(count: Count) -> None:
        count.value += scaled(amount)
    return add
"""


@pytest.mark.parametrize("edit", [("SCALE = 1", "SCALE = 2"), ("times=1", "times=2"), ("adding(1)", "adding(2)")])
def test_what_an_installed_function_reaches_is_hashed(edit):
    def hashed(text):
        names = {"__name__": "their_rules"}
        exec(compile(MODEL + text, f"{sysconfig.get_path('purelib')}/their_rules.py", "exec"), names)
        return Reach([names["rule"]]).hash

    text = INSTALLED + "rule = adding(1)\n"
    assert hashed(text) == hashed(text) != hashed(text.replace(*edit))


def test_a_class_constant_that_is_changed_takes_effect():
    model = MODEL.replace("value: int = 0", "value: int = 0\n    EXTRA: ClassVar = 5")
    exec(model.replace("+= step()", "+= count.EXTRA"), names := {"ClassVar": ClassVar})
    assert eval(RUN.replace("()", "(debug=True)", 1), names) == 5
    names["Count"].EXTRA = 6
    assert eval(RUN.replace("()", "(debug=True)", 1), names) == 6


def test_a_cache_that_cannot_be_written_costs_a_compile(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ECOTOPE_CACHE", str(tmp_path / "file" / "cache"))
    exec(MODEL.replace("STEP = 1", "STEP = 4096"), names := {})
    assert eval(RUN, names) == 4096 and capsys.readouterr().err.count("cannot be written") == 1
