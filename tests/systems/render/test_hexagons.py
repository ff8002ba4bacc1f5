"""Hexagonal grids, and paths that are drawn from data."""

import json

import numpy as np
import pytest

from ecotope.components import Look, Position
from ecotope.ecs import Grid, Scenario, system
from ecotope.systems.render import hexagons
from ecotope.systems.render.arena import paint_arena
from ecotope.systems.render.camera import Camera
from ecotope.systems.render.canvas import Canvas
from ecotope.systems.render.colours import Theme
from ecotope.systems.render.describer import Describer
from ecotope.systems.render.paths import Paths, trace_paths

from .drawn_worlds import BLUE, RED, bare, middle_of
from .test_looks import peopled
from .test_networks import linked


@system
def roam(position: Position):
    position.wander()


hive = Scenario(
    kinds={"bee": [Position]},
    space=Grid(7, 6, wrap=True, neighbours=6),
    layers={"honey": 0},
    systems=[roam],
    looks={"bee": Look("red", size=0.4), "honey": Look({1: "blue"})},
)


def test_each_place_belongs_to_the_nearest_centre():
    x, y = np.random.default_rng(0).uniform(0, 6, (2, 2000))
    cells = np.mgrid[-1:9, -1:9].reshape(2, -1)
    across, down = hexagons.centres(*cells)
    nearest = np.hypot(x[:, None] - across, y[:, None] - down).argmin(axis=1)
    assert (np.array(hexagons.cells_at(x, y)) == cells[:, nearest]).all()


@pytest.mark.parametrize("cell", [(2, 2), (2, 3), (6, 5), (0, 0)])
def test_an_entity_stands_in_the_middle_of_its_cell(cell):
    world = hive.world(debug=True)
    world.layer("honey")[cell] = 1
    honey = middle_of(bare(world), BLUE)
    world.spawn("bee", Position(*cell))
    assert middle_of(bare(world), RED) == pytest.approx(honey, abs=0.6)


def test_each_step_to_one_of_the_engines_neighbours_is_drawn_one_cell_long():
    world = hive.world(debug=True)
    world.spawn("bee", Position(3, 3))
    paths = trace_paths(world, 200)
    steps = paths.scene().shortest(np.diff(paths.tracks[0].places[0], axis=0))
    assert np.hypot(*steps.T) == pytest.approx(1) and len(np.unique(steps.round(6) + 0.0, axis=0)) == 6


def painted(scene):
    canvas = Canvas(200, 200)
    paint_arena(canvas, scene, Camera().lens(scene, canvas.box), Theme.on("black"))
    return canvas.pixels


def test_an_arena_that_has_been_through_json_looks_the_same():
    town = peopled(person=Look("magma", {0: "square"}, by="person.group"), ground=Look("viridis"))
    bees = hive.world(debug=True)
    town.layer("ground")[1] = bees.layer("honey")[2, :4] = 0, 1, 5, 9
    for world in town, bees, linked(Look(size="wealth", by="state"), directed=True):
        stored = Paths.model_validate(json.loads(json.dumps(trace_paths(world, 0).model_dump())))
        assert (painted(stored.scene()) == painted(Describer(world.scenario).scene(world))).all()
