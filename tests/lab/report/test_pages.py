"""Whole pages, from real commands and from folders in every state."""

import html
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ecotope import lab
from ecotope.ecs import EcotopeError
from ecotope.lab import report

from ..helpers import as_json, contents, edit, refusal, stop_after, write_project
from . import folders
from .folders import generation

TESTS = Path(__file__).parents[2]


def page_of(folder):
    """The page's words, and its pictures' names."""
    source = report.write_report(folder).read_text(encoding="utf-8")
    words = html.unescape(re.sub(r"(<[^>]*>|\s)+", " ", source.partition("<body>")[2]))
    return words, re.findall(r'<img alt="([^"]*)"', source)


@pytest.fixture
def town(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_project(tmp_path / "my café")


def test_a_moved_training_is_reported_without_its_code_and_its_command_repeats_it(town):
    result = lab.train(town, out="first", seed=3)
    moved = Path(shutil.move("first", "moved"))
    for file in moved.rglob("*.py"):
        file.write_text("open('ran', 'w')")
    before = contents(moved)
    file = Path(as_json("report", moved)["file"])
    assert file == moved.absolute() / "report.html"
    assert contents(moved) == before | {moved / "report.html": file.read_bytes()}
    assert not Path("ran").exists()
    first = file.read_bytes()
    words, pictures = page_of(moved)
    assert file.read_bytes() == first
    assert {"Fitness of worker", "Its network", "Its path"} <= set(pictures)
    shown = re.search(r"worker: coins (\S+) ±", words)[1].replace("\N{MINUS SIGN}", "-")
    assert float(shown) == pytest.approx(result["champions"]["worker"]["held_out"], abs=0.06)
    command = shlex.split(html.unescape(re.search("<pre>ecotope (.*)</pre>", first.decode())[1]))
    assert as_json(*command)["digest"] == result["digest"]
    assert result["digest"] in words


def test_a_stopped_training_shows_its_best_so_far_and_gains_its_path_on_resuming(town):
    with pytest.raises(KeyboardInterrupt):
        lab.train(town, out="run", progress=stop_after(2))
    words, pictures = page_of("run")
    assert "has not finished: it has run 2 generations" in words
    assert ("Its network" in pictures, "Its path" in pictures, "Held-out results" in words) == (True, False, False)
    lab.resume("run")
    lab.train(town, out="unbroken")
    assert Path("run/paths/worker.json").read_bytes() == Path("unbroken/paths/worker.json").read_bytes()
    assert "has not finished" not in page_of("run")[0]


def test_a_path_that_cannot_be_drawn_costs_the_run_nothing(town, caplog):
    edit(town, "    ticks=20,", "    ticks=20, looks={'worker': 'red'},")
    assert lab.train(town, out="run")["digest"]
    assert "The path of worker could not be drawn" in caplog.text
    assert "Its path" not in page_of("run")[1]


def test_a_real_sweep_lists_its_failures(town):
    runs = lab.sweep(town, vary={"market.fail": ["never", "raise"]}, seeds=3, out="study")["runs"]
    words, pictures = page_of("study")
    assert pictures == ["Curves", "Outcomes"]
    assert "3 of 6 3 failed" in words
    assert all(f"{Path(run['run']).name} market.fail=raise {run['seed']}" in words for run in runs[3:])
    assert words.count("division by zero") == 3
    assert not list(Path("study").rglob("*.png"))


def test_a_run_with_random_brains_is_recorded_resumed_and_reported(town):
    digest = lab.run(town, out="run")["digest"]
    Path("run/result.json").unlink()
    assert "20 ticks of 20" in page_of("run")[0]
    assert lab.resume("run")["digest"] == digest
    assert lab.read("run").table()["tick"].tolist() == list(range(21))
    words, pictures = page_of("run")
    assert (pictures, "Descent" in words) == (["Populations", "Series"], False)


def test_populations_have_the_colours_of_their_looks_and_show_on_white(town):
    edit(town, "import Brain, Position", "import Brain, Look, Position")
    edit(town, "    ticks=20,", "    ticks=20, looks={'worker': Look('yellow')},")
    (line,) = report.population_figure(lab.run(town, out="run")["run"]).axes[0].lines
    assert line.get_color() == "#aaaa00"


def test_folders_of_the_first_format(tmp_path):
    shutil.copytree(TESTS / "lab/format-1", tmp_path / "old")
    words, pictures = page_of(tmp_path / "old/training")
    assert "agent: score 574 ± 13" in words
    assert "poison 40% 30% 30% 110.8" in words
    assert pictures == ["Fitness of agent", "Network size of agent", "The search for agent", "Its network"]
    words, pictures = page_of(tmp_path / "old/arena")
    assert "sheep 88 from 60 wolf 53 from 40" in words
    assert pictures == ["Populations", "Family tree"]


def test_the_species_table_and_an_early_ending(tmp_path):
    rows = [generation("fox", 1, species=[folders.species(1, 3), folders.species(2, 7)], genetic_distance=1.0)]
    words, _ = page_of(folders.training(tmp_path, rows, endings={"fox": "extinction"}))
    assert "species age size fitness stagnation 2 12 7 0.5 22 1 11 3 0.25 21" in words
    assert "The search for fox ended early: extinction." in words


def test_folders_that_have_only_just_begun(tmp_path):
    folders.begin(tmp_path / "train", "train")
    folders.begin(tmp_path / "run", "run", ticks=50)
    folders.begin(tmp_path / "sweep", "sweep", vary={"a.x": [1, 2]}, seeds=2)
    for name, state in ("train", "0 generations"), ("run", "0 ticks of 50"), ("sweep", "4 runs to go"):
        words, pictures = page_of(tmp_path / name)
        assert (state in words, pictures) == (True, [])


@pytest.mark.filterwarnings("error")
def test_values_that_are_missing_everywhere(tmp_path):
    def arena(folder, *_):
        return folders.arena(folder, {"fox": np.array([2, 1, 0, 0]), "fox_speed": np.full(4, np.nan)})

    assert "fox died out at tick 2" in page_of(arena(tmp_path / "run"))[0]
    assert page_of(folders.sweep(tmp_path / "sweep", {}, 3, arena))[1] == ["Curves", "Outcomes"]
    rows = [generation("fox", 0) | dict.fromkeys(["sd", "mean", "nodes", "links"])]
    assert page_of(folders.training(tmp_path / "train", rows))[1] == ["Fitness of fox", "Its network"]


def test_a_damaged_part_is_named_and_the_rest_is_shown(tmp_path):
    folders.training(tmp_path, [generation("fox", 1)], analyses=folders.tournament([[1, 2], [3]]))
    (tmp_path / "paths").mkdir()
    (tmp_path / "paths/fox.png").write_text("<script>")
    words, pictures = page_of(tmp_path)
    assert "the tournament cannot be drawn" in words
    assert "the path of 'fox' is damaged" in words
    assert "Fitness of fox" in pictures
    Image.new("RGB", (60, 40)).save(tmp_path / "paths/fox.png")  # as the first release wrote it
    assert "Its path" in page_of(tmp_path)[1]
    (tmp_path / "paths/fox.json").write_text('{"format": 1, "tracks": 3}')
    assert "the path of 'fox' is damaged" in page_of(tmp_path)[0]


def test_refusals(tmp_path):
    assert "is not a run" in refusal("report", tmp_path)
    folders.training(tmp_path / "edited", [generation("fox", 1)], measures={"score": "high"})
    assert "not as ecotope writes them" in refusal("report", tmp_path / "edited")
    folders.begin(tmp_path, "train")
    (tmp_path / "report.html").mkdir()
    assert "cannot write" in refusal("report", tmp_path)
    assert report.write_report(tmp_path, tmp_path / "other.html").exists()
    manifest = (tmp_path / "run.json").read_bytes()
    with pytest.raises(EcotopeError, match=r"must end in \.html"):
        report.write_report(tmp_path, tmp_path / "run.json")
    assert (tmp_path / "run.json").read_bytes() == manifest


@pytest.mark.parametrize("page", ["guide/reports.md", "experiments/does-learning-help.md"])
def test_the_manuals_python_runs_and_its_links_lead_somewhere(page, tmp_path, monkeypatch, capsys):
    def make(run, settings, replicate):
        return folders.training(run, [generation("agent", replicate)], measures={"score": replicate})

    monkeypatch.chdir(tmp_path)
    folders.training(tmp_path / "runs/grid-world-1", [generation("agent", 1)])
    for name in "hebbian", "study":
        folders.sweep(tmp_path / name, {"learning.enabled": [True, False]}, 3, make)
    path = TESTS.parent / "docs" / page
    text = path.read_text(encoding="utf-8")
    exec("".join(re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)), {})
    assert "score" in capsys.readouterr().out
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not (path.parent / link).exists()] == []
