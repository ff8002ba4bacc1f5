"""The library's moves follow the grid's neighbours."""

import itertools
import math

import numpy as np
import pytest

from ecotope import systems
from ecotope.components import Position, Velocity
from ecotope.ecs import Grid, Scenario
from tests.ecs.views.test_grids import cells_of, centre, graph_of


def moved(neighbours, start, velocities, rules, walls=(), capacity=0):
    kinds = {"bug": [Position, Velocity], "wall": [Position]}
    space = Grid(16, 16, neighbours=neighbours, capacity=capacity)
    world = Scenario(kinds=kinds, space=space, systems=rules).world(debug=True)
    for cell in walls:
        world.spawn("wall", Position(*cell))
    for velocity in velocities:
        world.spawn("bug", Position(*start), Velocity(*velocity))
    return cells_of(world.step(), "bug")


def fan(speed):
    return [(speed * math.cos(angle), speed * math.sin(angle)) for angle in np.radians(np.arange(0, 360, 7.5))]


@pytest.mark.parametrize("neighbours", [4, 6, 8])
@pytest.mark.parametrize("start", [(7, 7), (7, 8)])
def test_a_speed_of_one_leads_to_the_neighbours(neighbours, start):
    assert set(moved(neighbours, start, fan(1), [systems.move])) == set(graph_of(16, 16, False, neighbours)[start])


@pytest.mark.parametrize("start", [(7, 7), (7, 8)])
def test_a_move_among_hexagons_ends_at_the_nearest_centre(start):
    velocities = np.random.default_rng(0).uniform(-4, 4, (150, 2))
    for velocity, end in zip(velocities, moved(6, start, velocities.tolist(), [systems.move]), strict=True):
        aim = centre(start, 6) + velocity
        assert end == min(itertools.product(range(16), repeat=2), key=lambda cell: math.dist(centre(cell, 6), aim))


@pytest.mark.parametrize("neighbours", [4, 6, 8])
@pytest.mark.parametrize("start", [(7, 7), (7, 8)])
def test_a_ring_of_walls_holds_at_any_speed(neighbours, start):
    graph = graph_of(16, 16, False, neighbours)
    inner = {start, *graph[start]}
    edge = {other for cell in inner for other in graph[cell]} - inner
    ring = {other for cell in edge for other in graph[cell]} - inner - edge
    ends = moved(neighbours, start, fan(4.4) + fan(6), [systems.block_at_walls, systems.move], ring)
    assert set(ends) <= edge and len(set(ends)) > len(edge) / 2


def test_only_so_many_move_in_as_there_is_room_for():
    ends = moved(8, (7, 7), [(1, 0)] * 3, [systems.move_if_room], [(8, 7)], capacity=3)
    assert sorted(ends) == [(7, 7), (8, 7), (8, 7)]
