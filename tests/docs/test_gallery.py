"""The gallery's models follow known laws, or reach what Mesa's examples reach."""

import functools
import math
import runpy
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy import ndimage

GALLERY = Path(__file__).parents[2] / "docs" / "gallery"
ARENAS = 40

MESA = {
    "schelling": ({}, 100, {("happy", 3): (301.2, 8.2), ("happy", 20): (319.2, 7.5)}),
    "boltzmann": ({}, 100, {("gini", 3): (0.573, 0.031), ("gini", 100): (0.651, 0.033)}),
    "virus": (
        {"virus.people": 1000, "virus.outbreak": 20},
        30,
        {
            ("state.INFECTED", 3): (294.3, 58.1),
            ("state.INFECTED", 50): (22.2, 7),
            ("state.RESISTANT", 50): (758.7, 14.3),
        },
    ),
    "prisoners_dilemma": ({}, 20, {("cooperating", 3): (413.2, 107.8), ("cooperating", 20): (2415.8, 112)}),
    "civil_violence": ({}, 12, {("state.ARRESTED", 3): (27.8, 4.8), ("state.ARRESTED", 12): (28.8, 4.9)}),
    "civil_violence, restless": ({"regime.legitimacy": 0.6}, 12, {("state.ARRESTED", 3): (184.5, 57.2)}),
    "sugarscape": (
        {},
        19,
        {
            ("trader", 30): (113.1, 7.4),
            ("trades", 3): (123.5, 28.3),
            ("trades", 30): (36.8, 13.4),
            ("price", 3): (1, 0.09),
        },
    ),
}
"""Our settings, the number of Mesa 3.3.1's runs, and their mean and standard deviation for a series at a tick.

They come from `benchmarks.gallery.theirs`.
"""


@functools.cache
def scenario_of(model):
    return runpy.run_path(str(GALLERY / f"{model}.py"))["scenario"]


def board(world, kind, values, arena=0):
    cells, position = (
        np.zeros((world.scenario.space.width, world.scenario.space.height), int),
        world.columns(kind, arena).position,
    )
    cells[position.x, position.y] = values
    return cells


def test_the_page_shows_every_model():
    page = (GALLERY / "index.md").read_text(encoding="utf-8")
    for path in GALLERY.glob("*.py"):
        assert f"]({path.name})" in page and f"]({path.stem}.png)" in page


@pytest.mark.parametrize("model", MESA)
def test_a_model_reaches_what_mesas_does(model):
    changes, runs, moments = MESA[model]
    scenario = scenario_of(model.partition(",")[0])
    world = scenario.world(1, arenas=ARENAS, set=changes).step(max(tick for _, tick in moments))
    series = [world.series(arena) for arena in range(ARENAS)]
    for (name, tick), (mean, deviation) in moments.items():
        ours = [table[name][tick] for table in series]
        error = max(deviation, np.std(ours)) * math.sqrt(1 / runs + 1 / ARENAS)
        assert abs(np.mean(ours) - mean) < 4 * error, (name, tick)


def test_a_mild_wish_sorts_the_town():
    world = scenario_of("schelling").world(1, set={"space.width": 60, "space.height": 60})

    def share_alike():
        signs = board(world, "resident", 2 * world["resident"].household.group - 1)
        products = signs[1:] * signs[:-1]
        return (products > 0).sum() / (products != 0).sum()

    assert share_alike() == pytest.approx(0.5, abs=0.05)
    world.step(50)
    assert share_alike() > 0.75


def test_no_coin_is_lost_and_gini_is_half_the_mean_difference():
    world = scenario_of("boltzmann").world(1).step(200)
    coins = np.array(world["person"].wealth.coins)
    assert coins.sum() == 100 and coins.min() == 0
    assert world.series()["gini"][200] == pytest.approx(abs(coins - coins[:, None]).mean() / 2)


def test_a_virus_that_always_spreads_reaches_all_that_is_connected():
    world = scenario_of("virus").world(1, set={"virus.spread": 1, "virus.recovery": 0, "virus.degree": 1.2})

    def infected():
        return set(world["person"].id[world["person"].health.state != 1].tolist())

    reached = set().union(*(nx.node_connected_component(world.graph("contacts"), id) for id in infected()))
    world.step(100)
    assert infected() == reached and 5 < len(reached) < 200


def test_life_follows_its_rule():
    world = scenario_of("life").world(1)
    cells = board(world, "cell", world["cell"].life.on)
    for _ in range(40):
        block = ndimage.convolve(cells, np.ones((3, 3), int), mode="wrap")
        cells = ((block == 3) | ((block == 4) & (cells == 1))).astype(int)
    assert cells.any() and np.array_equal(board(world.step(40), "cell", world["cell"].life.on), cells)


@pytest.mark.parametrize(("density", "crosses"), [(0.53, False), (0.66, True)])
def test_fire_burns_what_touches_the_edge_and_crosses_only_a_forest_that_percolates(density, crosses):
    world = scenario_of("forest_fire").world(1, arenas=4, set={"forest.density": density}).step(1000)
    for arena in range(4):
        states = board(world, "tree", world.columns("tree", arena).wood.state, arena)
        clumps, _ = ndimage.label(states)
        assert np.array_equal(states == 3, np.isin(clumps, clumps[0]) & (states > 0))
        assert world.finished and (states[-1] == 3).any() == crosses


def test_the_snowflake_grows_as_it_does_in_axial_coordinates():
    ways, ice, sizes = [(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)], {(0, 0)}, [1]
    for _ in range(29):
        touches = Counter((q + dq, r + dr) for q, r in ice for dq, dr in ways)
        ice |= {cell for cell, count in touches.items() if count == 1}
        sizes.append(len(ice))
    assert scenario_of("snowflake").world().step(29).series()["ice"].tolist() == sizes


@pytest.mark.parametrize(("rewiring", "largest"), [(0.0, (0.9, 1)), (0.9, (0.2, 0.5))])
def test_quarrels_end_in_one_opinion_or_in_camps(rewiring, largest):
    world = scenario_of("echo_chambers").world(1, set={"society.rewiring": rewiring}).step(3000)
    graph, opinions = world.graph("friends"), dict(zip(world["person"].id, world["person"].belief.opinion, strict=True))
    assert graph.number_of_edges() == 500 and all(opinions[a] == opinions[b] for a, b in graph.edges)
    assert largest[0] < max(map(len, nx.connected_components(graph))) / 200 <= largest[1]
    assert world.series()["quarrels"][0] > 300 and world.series()["quarrels"][3000] == 0
