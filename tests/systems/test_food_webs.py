"""Whole worlds from the library: the examples, and the page that teaches it."""

import runpy
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def share_turning_to_food(prey):
    return (prey.food.angle * prey.drive.turn > 0)[prey.food.angle != 0].mean()


@pytest.mark.parametrize("name", ["food_web.py", "food_web_grid.py"])
def test_a_food_web_in_thirty_lines_lives_and_evolves(name):
    source = (DOCS / "examples" / name).read_text(encoding="utf-8")
    assert len(source.splitlines()) <= 30 and "def " not in source
    world = runpy.run_path(str(DOCS / "examples" / name))["scenario"].world(1).step()
    assert share_turning_to_food(world["prey"]) < 0.6
    world.step(4000)
    assert min(world.counts().values()) > 10 and world["predator"].parent.any()
    assert share_turning_to_food(world["prey"]) > 0.65


def test_the_pastures_sheep_graze():
    scenario = runpy.run_path(str(DOCS / "examples/crowded_pasture.py"))["scenario"]
    world = scenario.world(1, set={"sheep.count": 15}, debug=True).step(8)
    assert world["sheep"].meals.eaten.sum() > 15 and world.counts()["wall"] == 7
