"""The flock splits when the theory says that it should, and only then."""

import numpy as np
import pytest

from ecotope import lab
from ecotope.scenarios import finches

from ..lab.report.test_pages import page_of


def played(changes=None):
    return finches.scenario.world(200, set=changes).step(finches.scenario.ticks)


def test_two_species_arise_that_differ_in_beak_and_diet_and_seldom_interbreed():
    world = played()
    birds, series = world["finch"], world.series()
    assert series["finch_species"][0] == 1 and series["finch_species"][-1] == 2
    deep = birds.bird.beak > 0.5
    assert 0.3 < deep.mean() < 0.7 and np.mean(np.abs(birds.bird.beak - 0.5) < 0.2) < 0.05
    assert birds.bird.seeks_nut[deep].mean() > 0.7 and birds.bird.seeks_nut[~deep].mean() < 0.3
    assert abs(np.corrcoef(deep, birds.species.colour)[0, 1]) > 0.9
    assert 0 < series["hybrids"][-1000:].mean() < 0.03


@pytest.mark.parametrize("control", [{"finch.suitors": 1}, {"nut.count": 0, "nut.growth": 0, "grain.growth": 24}])
def test_random_mating_and_one_food_leave_one_species(control):
    world = played(control)
    assert set(world.series()["finch_species"]) == {1}
    low, high = np.quantile(world["finch"].bird.beak, [0.25, 0.75])
    assert high - low < 0.4


def test_a_census_is_the_same_compiled_and_as_python():
    def digest(debug):
        world = finches.scenario.world(1, set={"finch.count": 60, "finch_census.every": 2}, debug=debug)
        birds = world["finch"]
        for trait in birds.beak, birds.taste:
            trait.a[:20] = trait.b[:20] = trait.c[:20] = trait.d[:20] = np.linspace(0.9, 1, 20)
        assert world.step(5).series()["finch_species"][-1] == 2
        return world.digest()

    assert digest(False) == digest(True)


def test_the_report_of_a_run_shows_its_species(tmp_path):
    lab.run(finches.scenario, ticks=300, out=tmp_path / "run")
    words, pictures = page_of(tmp_path / "run")
    assert {"Muller plot", "Family tree by species"} <= set(pictures) and "Species of finch" in words
