import io
import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_hex

from ecotope.brains.developmental import Developmental
from ecotope.brains.protocol import Channels, Graph, Link, Node
from ecotope.ecs import EcotopeError
from ecotope.systems.render import draw_graph, draw_path
from ecotope.systems.render.colours import EXCITES, INHIBITS, INPUT, OUTPUT
from ecotope.systems.render.graph_layout import lay_out

from .drawn_worlds import stocked

CHANNELS = Channels(("empty", "wall", "food", "poison", "energy"), ("cw", "ccw", "forward"))
RUNS = json.loads((Path(__file__).parents[2] / "vectors" / "table1.json").read_text())["runs"]


def drawn(figure, cls):
    return [part for part in figure.axes[0].collections if isinstance(part, cls)]


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run["run"])
def test_a_developmental_network_is_drawn_where_it_grew(run):
    family = Developmental()
    genes = family.from_data(run["genome"], CHANNELS)
    figure, facts = draw_graph(family.graph(genes, CHANNELS)), family.describe(genes, CHANNELS)
    inputs, hidden, outputs = drawn(figure, PathCollection)
    places = np.concatenate([part.get_offsets() for part in (inputs, hidden, outputs)])
    for axis, sign in (0, 1), (1, -1):
        assert np.corrcoef(places[:, axis], np.array(facts["coordinates"])[:, axis])[0, 1] == pytest.approx(sign)
    assert [to_hex(part.get_facecolor()[0]) for part in (inputs, outputs)] == [INPUT, OUTPUT]
    assert len(drawn(figure, LineCollection)[1].get_segments()) == len(facts["edges"])
    assert len(figure.axes[0].patches) == len(run["genome"]) - 2
    linked = {end for source, target, _ in facts["edges"] for end in (source, target)}
    hollow = [to_hex(face) == "#ffffff" for face in hidden.get_facecolor()]
    assert hollow == [key not in linked for key in range(5, len(places) - 3)]


def test_weights_have_colours_disabled_links_are_dotted_and_names_stay_text():
    nodes = [Node(-1, "input", r"$\nonsense$"), Node(5, "hidden", "$^$"), Node(0, "output", "<b>")]
    figure = draw_graph(Graph(nodes, [Link(-1, 5, 1), Link(5, 0, -2), Link(-1, 0, 3, used=False)]), r"$\bad{$")
    figure.savefig(io.BytesIO(), dpi=30)
    disabled, live = drawn(figure, LineCollection)
    assert [to_hex(colour) for colour in live.get_color()] == [EXCITES, INHIBITS]
    assert len(disabled.get_segments()) == 1 and disabled.get_linestyle()[0][1] and not live.get_linestyle()[0][1]
    assert {node.label for node in nodes} <= {text.get_text() for text in figure.axes[0].texts}


@pytest.mark.parametrize("cyclic", [False, True])
def test_layers_run_left_to_right_and_no_two_neurons_meet(cyclic):
    rng = np.random.default_rng(0)
    for _ in range(50):
        roles = ["input"] * rng.integers(4) + ["hidden"] * rng.integers(12) + ["output"] * rng.integers(1, 4)
        pairs = [
            (a, b)
            for a, b in rng.integers(len(roles), size=(25, 2)).tolist()
            if roles[b] != "input" and (cyclic or (a < b and roles[a] != "output"))
        ]
        nodes = [Node(key, roles[key]) for key in rng.permutation(len(roles)).tolist()]
        layout = lay_out(Graph(nodes, [Link(*pair, 1.0) for pair in pairs]))
        assert len(set(layout.places.values())) == len(roles)
        assert all(0 <= value <= 1 for place in layout.places.values() for value in place)
        assert cyclic or all(layout.places[a][0] < layout.places[b][0] for a, b in pairs)


def test_labels_of_crowded_neurons_keep_apart_and_in_order():
    heights = np.sort(np.random.default_rng(0).random(8) ** 6)
    nodes = [Node(key, "input", place=(0, -height)) for key, height in enumerate(heights)]
    labels = lay_out(Graph(nodes, [])).label_heights(nodes, 0.1)
    assert np.diff(labels).min() > 0.0999 and labels[0] >= 0 and labels[-1] <= 1.0001


def test_no_graph_is_refused():
    with pytest.raises(EcotopeError, match="no network to draw"):
        draw_graph(None)


def test_a_path_follows_its_agent_and_breaks_at_a_wrapped_edge():
    world = stocked()
    world.kill(2)
    figure = draw_path(world, 180)
    figure.savefig(io.BytesIO(), dpi=30)
    steps = np.array(drawn(figure, LineCollection)[0].get_segments())
    assert world.digest() != stocked().digest() and world.tick == 180
    assert len(steps) == 181 and (steps[:, 1] - steps[:, 0] == (0.5, 0)).all()
    assert steps[0, 0].tolist() == [20, 30] and steps[179, 1].tolist() == [10, 30]
