"""What a training leaves behind, from the stage that makes it to the commands that play it."""

import dataclasses
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from ecotope import evolution, lab
from ecotope.brains import Genome
from ecotope.ecs import EcotopeError
from ecotope.evolution import MapElites, Population, Stage, Trainer, Training
from ecotope.lab import report

from .helpers import as_json, ecotope, refusal, stop_after

KITES = """
import numpy as np

from ecotope.ecs import Kind, Random, Scenario, array, component, gene, setting, settings, system
from ecotope.evolution import CmaMae, MapElites, Pareto, Stage, Training

@component
class Kite:
    span: float = gene(2.0, 0.0, 8.0, sigma=1.0)
    tail: float = gene(2.0, 0.0, 8.0, sigma=1.0)
    lift: float = 0.0
    drag: float = 0.0
    knots: np.ndarray = array(2)

@settings
class Day:
    gusts: float = 0.0
    wind: float = 1.0
    search: str = "archive"

@system
def launch(kite: Kind):
    kite.spawn()

@system
def fly(kite: Kite, day: Day, rng: Random):
    kite.lift = day.wind * kite.span + day.gusts * rng.uniform(-1, 1)
    kite.drag = kite.span**2 + kite.tail

AXES = {"span": (0, 8, 4), "tail": (0, 8, 2)}
SEARCHES = {"archive": MapElites(AXES), "mae": CmaMae(AXES), "front": Pareto(most="lift", least="drag"), "plain": None}

def stages(chosen):
    champion = None if chosen.day.search in ("plain", "mae") else "rescored"
    options = {"population": 12, "arenas": 1, "rescoring": 3, "optimiser": SEARCHES[chosen.day.search]}
    windy = Stage("kite", "lift", 4, set={"day.wind": 9.0}, **options)
    return [windy, Stage("kite", "lift", 8, champion=champion, **options)]

scenario = Scenario(
    kinds={"kite": [Kite]},
    setup=[launch],
    systems=[fly],
    ticks=1,
    measures={name: f"kite.{name}" for name in ("lift", "drag", "span", "tail", "knots")},
    training=Training(stages, held_out=24),
)
"""


@pytest.fixture
def kites():
    Path("kites.py").write_text(KITES, encoding="utf-8")
    return "kites.py"


def train(kites, search, out, *more):
    return as_json("train", kites, "--set", f"day.search={search}", "--out", out, "--debug", *more)


def span_of(brain, run="a"):
    return as_json("evaluate", run, "--brain", f"kite={brain}", "--episodes", 2, "--debug")["measures"]["span"]["mean"]


@pytest.mark.parametrize("search", ["archive", "mae", "front", "plain"])
def test_a_stopped_training_resumes_to_the_same_population(kites, search, monkeypatch):
    monkeypatch.setattr("ecotope.lab.store.checkpoint.SAVING_SHARE", np.inf)
    options = {"set": {"day.search": search, "day.gusts": 1.0}, "debug": True}
    whole = lab.train(kites, out="a", **options)
    with pytest.raises(KeyboardInterrupt):
        lab.train(kites, out="b", progress=stop_after(2), **options)
    so_far = Population.load("b/populations/kite.jsonl")
    assert so_far.scores.unseen == 0 and span_of("b@0", kites) == so_far[0].traits["kite.span"]
    for generation in 5, 12:
        with pytest.raises(KeyboardInterrupt):
            lab.resume("b", debug=True, progress=stop_after(generation))
    resumed = lab.resume("b", debug=True)
    Path("b/result.json").unlink()
    assert lab.resume("b", debug=True)["measures"] == resumed["measures"] == whole["measures"]
    assert resumed["digest"] == whole["digest"]
    assert Path("a/populations/kite.jsonl").read_bytes() == Path("b/populations/kite.jsonl").read_bytes()
    state = json.loads(Path("b/checkpoint.json").read_bytes())["state"]["trainer"]
    assert state["optimisers"] == state["populations"] == {}


def test_any_elite_can_be_played_inspected_and_started_from(kites):
    left = train(kites, "archive", "a")["populations"]["kite"]
    elites = Population.load(left["file"])
    scores, spans = elites.scores, elites.table()["kite.span"]
    assert (left["sort"], left["cells"], left["members"], left["holding"]) == ("archive", 8, len(elites), len(elites))
    assert scores.fitness == pytest.approx(spans) and list(spans) == sorted(spans, reverse=True)
    assert (scores.cells[:, 0] == np.minimum(spans // 2, 3)).all() and scores.measures["knots"].shape == (len(spans), 2)
    assert lab.read("a").history[4]["best_elite"] <= 8  # the first stage's strong wind is forgotten

    near = spans[abs(spans - 3).argmin()]
    assert elites.nearest(span=3).traits["kite.span"] == near
    assert [span_of(brain) for brain in ("a", "a@2", "a@span=3", f"{left['file']}@2")] == [
        spans[0],
        spans[2],
        near,
        spans[2],
    ]
    assert as_json("run", "a", "--brain", "kite=a@2", "--out", "b", "--debug")["means"]["span"] == spans[2]
    assert as_json("inspect", "a@2")["traits"] == elites[2].traits

    train(kites, "archive", "c", "--from", "a", "--generations", 1, "--population", 4)
    assert lab.read("c").history[0]["filled_cells"] == len(elites) > 4
    train(kites, "plain", "d", "--from", "a@span=3", "--generations", 1)
    assert len(json.loads(Path("d/inputs/start.json").read_bytes())["genomes"]["kite"]) == 1

    for which, message in ("99", "from 0, the fittest"), ("spam=1", "Did you mean 'span'"), ("", "member's number"):
        assert message in refusal("run", "a", "--brain", f"kite=a@{which}")
    assert "no population" in refusal("run", "a", "--brain", "kite=b@1")

    heat = report.archive_figure("a", by="drag").axes[0].images[0].get_array()
    assert (
        heat.count() == len(elites) and (heat[scores.cells[:, 1], scores.cells[:, 0]] == scores.measures["drag"]).all()
    )
    file = Path(left["file"])
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:-1]))
    assert "cut off" in refusal("run", "a", "--brain", "kite=a@0")


def test_a_front_is_judged_again_in_unseen_arenas(kites):
    left = train(kites, "front", "a", "--set", "day.gusts=3")["populations"]["kite"]
    scores = Population.load(left["file"]).scores
    lift, drag = scores.measures["lift"], scores.measures["drag"]
    beaten = ((lift[:, None] >= lift) & (drag[:, None] <= drag) & ~np.eye(len(lift), dtype=bool)).any(axis=0)
    assert (scores.holds == ~beaten).all() and scores.unseen == 3
    assert np.ptp(lift - scores.measures["span"]) < 1e-9  # all met the same new gusts, so none owes its score to luck
    drawn = report.front_figure("a").axes[0].collections[0].get_offsets()
    assert drawn.tolist() == np.column_stack([lift, drag])[~beaten].tolist()
    assert lab.read("a").measures["kite.holding"] == (~beaten).sum()


def test_a_population_stands_wherever_a_champion_would(kites):
    ran = ecotope("train", kites, "--set", "day.search=plain", "--out", "a", "--debug")
    assert "last generation of kite has 12 members" in ran.out and "Champions" not in ran.out
    record, last = lab.read("a"), Population.load("a/populations/kite.jsonl")
    assert record.result["champions"] == {} and not Path("a/champions").exists()
    assert last.scores.fitness[0] == record.history[-1]["best"]
    mean = pytest.approx(last.table()["kite.span"].mean())  # 24 arenas give each of the 12 two turns
    assert record.measures["lift"] == mean and record.history[-1]["measures"]["span"] == mean
    assert as_json("evaluate", "a", "--episodes", 12, "--debug")["measures"]["span"]["mean"] == mean
    assert as_json("run", "a", "--debug")["means"]["span"] == last[0].traits["kite.span"]
    assert "a@0" in refusal("inspect", "a")
    train(kites, "plain", "b", "--from", "a", "--generations", 1)
    assert lab.read("b").history[0]["measures"]["span"] == mean

    page = Path(as_json("report", "a")["file"]).read_text(encoding="utf-8")
    assert all(words in page for words in ("Population: kite", "Measures of kite", "With no champion"))
    assert "Champion: kite" not in page

    trained = evolution.train(lab.load_scenario("a"), debug=True)
    assert trained.champions == {} and trained.populations["kite"].to_data() == last.to_data()
    assert pickle.loads(pickle.dumps(last)).to_data() == last.to_data()


def test_a_later_stage_meets_the_members_of_a_role_without_a_champion(kites):
    scenario = lab.load_scenario(kites)
    first = Stage("kite", "lift", 1, population=6, arenas=1, champion=None)
    stages = Training([first, dataclasses.replace(first, role="twin", arenas=40)])
    trainer = Trainer(
        scenario.extend(
            kinds={"twin": scenario.kinds["kite"]}, setup=[scenario.setup[0].using(kite="twin")], training=stages
        ),
        debug=True,
    )
    trainer.step()
    met = trainer._others(trainer.stage, np.random.default_rng(0), 40)["kite"]
    assert set(map(id, met)) == set(map(id, trainer.populations["kite"])) and isinstance(met[0], Genome)


@pytest.mark.parametrize(("name", "message"), [("spam", "Did you mean 'span'"), ("knots", "is an array")])
def test_an_axis_that_is_no_number_is_refused_before_training(kites, name, message):
    stage = Stage("kite", "lift", optimiser=MapElites({name: (0, 1, 2)}))
    with pytest.raises(EcotopeError, match=message):
        Trainer(lab.load_scenario(kites).extend(training=Training(stage)), debug=True)
