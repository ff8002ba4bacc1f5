"""The worked examples do what the manual says, and the Python on its pages runs."""

import contextlib
import functools
import importlib
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ecotope import lab
from ecotope.evolution import evaluate
from ecotope.lab import load_scenario
from ecotope.scenarios import predator_prey
from ecotope.systems.brain import brain_graph

DOCS = Path(__file__).parents[2] / "docs"
RUN_ELSEWHERE = {"command-line", "runs", "reports", "does-learning-help", "neat", "maze", "predator-prey-extras"}
"""By the tests of their subjects."""
FOLDERS = {
    "arms-race": lambda: lab.sweep("arms-race", seeds=1, out="default", generations=2, population=10),
    "ecosystem": lambda: lab.run("ecosystem", ticks=300, out="meadow"),
}
"""Short stand-ins for the commands whose folders a page reads."""


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.M | re.S)


PAGES = ["../README.md", *sorted(path.relative_to(DOCS).as_posix() for path in DOCS.rglob("*.md"))]


@pytest.fixture(scope="module", autouse=True)
def _examples_can_be_imported():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(DOCS / "examples")
        yield
    for path in (DOCS / "examples").glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.fixture(scope="module")
def run_page(tmp_path_factory):
    """Runs a page's blocks as one script, once, and gives its names and the `folder` that it ran in."""

    @functools.cache
    def run(page):
        folder = tmp_path_factory.mktemp("page")
        (folder / "page.py").write_text("\n\n".join(blocks(page)), encoding="utf-8")
        with contextlib.chdir(folder):
            if make_folder := FOLDERS.get(Path(page).stem):
                make_folder()
            return runpy.run_path(str(folder / "page.py")) | {"folder": folder}

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page) and Path(page).stem not in RUN_ELSEWHERE])
def test_a_page_runs(run_page, page):
    run_page(page)


@pytest.mark.parametrize("page", ["../README.md", "../CONTRIBUTING.md"])
def test_the_links_that_mkdocs_does_not_check_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#]+)", (DOCS / page).read_text(encoding="utf-8"))
    assert links and [link for link in links if not (DOCS.parent / link).exists()] == []


def test_the_tutorials_rabbits_evolve_to_beat_the_wanderers(run_page):
    names = run_page("guide/tutorial.md")
    before, after = names["before"], names["after"]
    assert after.mean > before.mean + 10 * (before.stderr + after.stderr)


def test_the_tutorial_loads_as_a_file_whichever_blocks_are_run_twice(tmp_path):
    kept = [block for block in blocks("guide/tutorial.md") if not block.startswith("# notebook")]
    (tmp_path / "meadow.py").write_text("\n".join(2 * block for block in kept), encoding="utf-8")
    assert evaluate(
        load_scenario(tmp_path / "meadow.py").set({"meadow.rabbits": 1}), episodes=1, debug=True
    ).agent_steps


def test_the_thirsty_drink_and_die():
    scenario = importlib.import_module("thirst").scenario
    world = scenario.world(seed=5, arenas=40, events=True).step(1500)
    deaths = [world.changes("agent", arena)[1] for arena in range(40)]
    parched = [rows[0] for rows in deaths if len(rows) and world.causes[rows["death_cause"][0]] == "sweat"]
    assert parched and all(row["thirst.level"] == 100 for row in parched)
    assert all(row["stamp"] > 100 for row in parched if row["thirst.drinks"])
    assert world.measures("agent")["drinks"].mean() > 2
    dry = scenario.world(seed=5, arenas=40, set={"weather.springs": 0}).step(1500)
    assert dry.tick == 100 < world.ticks.mean() and not dry.measures("agent")["drinks"].any()


def share_on_trails(world, arena):
    """Of the searching ants, those within 4 of a straight line between the nest and some food."""
    ants, food = world.columns("ant", arena), world.columns("food", arena)
    places = (ants.position.x + 1j * ants.position.y - (60 + 60j))[~ants.load.carrying, None]
    ends = food.position.x + 1j * food.position.y - (60 + 60j)
    return (abs(places - np.clip((places / ends).real, 0, 1) * ends).min(axis=1) < 4).mean()


def test_ants_form_trails_and_bring_more_food_for_it():
    scenario = importlib.import_module("ants").scenario
    scented, plain = (scenario.world(5, arenas=4, set={"colony.scent": scent}).step(1000) for scent in (1, 0))
    for arena in range(4):
        assert scented.series(arena)["delivered"][-1] > 2 * plain.series(arena)["delivered"][-1] > 0
        assert share_on_trails(scented, arena) > 2 * share_on_trails(plain, arena)


def test_the_new_sensor_grows_the_brain_and_is_trained(run_page):
    champion = run_page("examples/README.md")["herd"].champions["prey"]
    assert champion.channels.inputs[2:] == tuple(f"herd.nearness[{i}]" for i in range(4))
    assert any(link.used and link.source < -2 for link in champion.graph().links)
    worlds = [s.world(5).step(200) for s in (importlib.import_module("herd_sense").scenario, predator_prey.scenario)]
    assert worlds[0]["prey"].herd.nearness.any()
    np.testing.assert_array_equal(*(world["prey"].position.x for world in worlds))  # the old champion plays as it did


def test_the_spiking_family_trains_saves_loads_and_draws(run_page):
    names = run_page("examples/README.md")
    scenario, trained, loaded = names["spiking"].scenario, names["spiked"], names["loaded"]
    assert trained.held_out.measures["score"].mean > 8 * trained.history[0]["mean"]
    assert evaluate(scenario, {"agent": loaded}, 1000).measures == trained.held_out.measures
    assert np.array(Image.open(names["folder"] / "spiking.png")).std() > 10
    world = scenario.world(brains={"agent": loaded}).step(2)
    assert any(node.signal for node in brain_graph(world, "agent", int(world["agent"].id[0])).nodes)


def test_the_scripted_and_the_batch_brain_play(run_page):
    names = run_page("examples/README.md")
    scenario, trained = names["own_brains"].scenario, names["linear"]
    scripted = evaluate(scenario, {"agent": "forager"}).measures["score"]
    assert scripted.mean > 3 * evaluate(scenario, {"agent": None}).measures["score"].mean  # which only turns
    assert trained.held_out.measures["score"].mean > 2 * trained.history[0]["mean"]
    champion = trained.champions["agent"]
    agent = scenario.world(brains={"agent": champion}, set={"noise.outputs": 0}).step()["agent"]
    np.testing.assert_allclose(agent.outputs, np.tanh(agent.inputs @ champion.genes))
