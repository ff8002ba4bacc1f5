"""Links, and the layout of a network that has no space."""

import networkx as nx
import numpy as np
import pytest

from ecotope.components import Look, Position
from ecotope.ecs import EcotopeError, Plane, Relation, Scenario
from ecotope.systems.render.describer import Describer
from ecotope.systems.render.network_layout import NetworkLayout

from .drawn_worlds import bare
from .test_looks import Person, State


def laid_out(graph, layout=None, tick=0):
    ids, ends = np.array(sorted(graph)), np.array(graph.edges, int).reshape(-1, 2)
    return (layout or NetworkLayout()).places(ids, ends, tick)


def linked(look, directed=False):
    ties = Relation("ties", fields=Person, directed=directed)
    scenario = Scenario(kinds={"dot": [Position]}, space=Plane(100, 100, wrap=True), links=[ties], looks={"ties": look})
    world = scenario.world(debug=True)
    world.spawn_table("dot", {"position.x": [20, 50, 10, 90], "position.y": [20, 20, 70, 70]})
    world.link("ties", {"source": [1, 3], "target": [2, 4], "state": [State.ILL, State.WELL], "wealth": [1, 4]})
    return world


def test_links_join_their_ends_the_short_way_and_follow_their_fields():
    pixels = bare(linked(Look({State.ILL: "red", State.WELL: "lime"}, size="person.wealth", by="state")))
    red, green = (pixels[..., channel] > 150 for channel in (0, 1))
    assert red[80, 100:180].all() and red[:, 140].sum() == 4
    assert green[280, 10] and green[280, 390] and not green[280, 200] and green[:, 10].sum() == 16


def test_an_arrowhead_lies_nearer_the_target():
    added = (bare(linked(Look("red"), directed=True)) != bare(linked(Look("red")))).any(axis=2)
    assert 145 < np.nonzero(added[:150])[1].mean() < 190


def test_a_bad_look_of_links_is_named():
    for look, message in (Look(by="stat"), "Did you mean 'state'"), (Look(shape="kite"), "no shapes"):
        with pytest.raises(EcotopeError, match=f"the look of 'ties'.*{message}"):
            linked(look).picture()


@pytest.mark.parametrize("side", [8, 40])
def test_a_lattice_is_laid_out_flat(side):
    lattice = nx.grid_2d_graph(side, side)
    places, true = laid_out(nx.convert_node_labels_to_integers(lattice, 1)), np.array(lattice)
    first, second = np.random.default_rng(0).integers(side**2, size=(2, 500))
    assert np.corrcoef(*(np.hypot(*(each[first] - each[second]).T) for each in (places, true)))[0, 1] > 0.9
    assert places.min() > -1e-9 and places.max() < 1 + 1e-9


def test_nodes_stand_still_until_the_network_changes_and_then_glide():
    graph, layout, rng = nx.watts_strogatz_graph(60, 4, 0.1, seed=1), NetworkLayout(), np.random.default_rng(1)
    before = laid_out(graph, layout)
    assert (laid_out(graph, layout, 1) == before).all()
    for tick in range(2, 30):
        graph.remove_edge(*list(graph.edges)[rng.integers(100)])
        graph.add_edge(*rng.choice(60, 2, replace=False).tolist())
        graph.add_edge(60 + tick, 5)
        now = laid_out(graph, layout, tick)
        assert 0 < np.hypot(*(now[: len(before)] - before).T).mean() < 0.02
        assert (laid_out(graph, layout, tick) == now).all()
        before = now
    assert np.hypot(*(now[60:] - now[5]).T).mean() < 0.6 * np.hypot(*(now[:60] - now[5]).T).mean()


def test_a_network_is_drawn_from_its_first_node_to_its_last():
    world = Scenario(kinds={"person": [Person]}, links=["ties"]).world(debug=True)
    describer = Describer(world.scenario)
    for count in range(4):
        scene = describer.scene(world)
        assert np.isfinite(scene.links[0].ends).all() and len(scene.links[0].ends) == max(count - 1, 0)
        assert len(set(scene.crowds[0].x)) == count
        id = world.spawn("person")
        if count:
            world.link("ties", {"source": [id], "target": [1]})
    for id in range(1, 5):
        world.kill(id)
        describer.scene(world)
        world.picture(size=100)
