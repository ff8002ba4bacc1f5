"""Tables, graphs, arrays and images as the start of a world."""

import enum
import io

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow
import pytest
from PIL import Image

from ecotope.ecs import (
    EcotopeError,
    Grid,
    Kind,
    Position,
    Random,
    Relation,
    Scenario,
    add_links,
    array,
    component,
    gene,
    optional,
    read_image,
    settings,
    spawn_graph,
    spawn_table,
)


class Health(enum.Enum):
    WELL = 1
    SICK = 2


@component
class Body:
    health: Health
    age: np.int8 = 7
    mass: float = 1.5
    awake: bool = False
    pace: float = gene(1, 0, 2)
    memory: np.ndarray = array(2)


@component
class Pack:
    load: int


@component
class Lease:
    weight: float = 1.0


@settings
class Town:
    people: int = 12


BASE = Scenario(
    kinds={"person": [Position, Body, optional(Pack)], "farm": []},
    space=Grid(4, 3),
    links=[
        Relation("friends", "person", fields=Lease),
        Relation("follows", "person", directed=True),
        Relation("owns", "person", "farm"),
    ],
)
CSV = "position.x,position.y,body.health,body.age,body.awake\n0,2,WELL,30,True\n3,1,sick,41.0,False\n"


def csv(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


@pytest.fixture
def world():
    return BASE.world(debug=True)


@pytest.mark.parametrize(
    "table",
    [
        csv(CSV),
        csv(CSV.replace(",", ", ")),
        csv(CSV, dtype_backend="numpy_nullable"),
        csv(CSV, dtype={"body.health": "category"}).set_axis(["b", "a"]),
        csv(CSV).to_records(index=False),
        csv(CSV).to_dict("list") | {"body.health": [Health.WELL, Health.SICK]},
        pyarrow.table(csv(CSV).to_dict("list") | {"body.health": [1, 2], "body.awake": [1, 0]}),
    ],
)
def test_a_table_becomes_the_entities_that_single_spawns_make(world, table):
    single = BASE.world(debug=True)
    single.spawn("person", Position(0, 2), Body(Health.WELL, 30, awake=True))
    single.spawn("person", Position(3, 1), Body(Health.SICK, 41))
    assert world.spawn_table("person", table).tolist() == [1, 2]
    assert world.digest() == single.digest()


def test_a_worlds_own_table_goes_back_in(world):
    world.spawn_table("person", {"body.memory": [[1, 2], [3, 4]], "pack.load": 5, "body.health": Health.SICK})
    again = BASE.world(debug=True)
    again.spawn_table("person", pd.DataFrame(world.entities("person")))
    assert again.digest() == world.digest()
    assert again["person"].body.memory.tolist() == [[1, 2], [3, 4]] and again["person"].pack.active.all()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": [1]}, "Did you mean 'position.x'"),
        (csv(CSV.replace(",", ";")), "sep=';'"),
        (csv(csv(CSV).to_csv()), "index_col=0"),
        (csv(CSV + ",,,,\n"), "row 2: position.x is nan, which is missing"),
        (csv(CSV.replace("30", ""), dtype_backend="numpy_nullable"), "row 0: body.age is .*missing"),
        (csv(CSV.replace("41.0", "unknown")), "row 1: body.age is 'unknown', not a whole number"),
        (csv('body.mass\n2\n"2,5"'), "row 1: body.mass is '2,5'.*decimal=','"),
        ({"body.mass": ["2"]}, "row 0.*text"),
        ({"body.mass": pd.to_datetime(["2020-01-01"])}, "row 0.*dates"),
        ({"position.x": [1, 4]}, "row 1: position.x is 4, outside the space"),
        ({"position.y": [-1]}, "row 0.*outside the space"),
        ({"position.x": [1, 1.5]}, "row 1.*not a whole number"),
        ({"body.age": [1, 128]}, "row 1.*does not fit in int8"),
        ({"pack.load": [1, 2**63]}, "row 1.*does not fit in int64"),
        ({"pack.load": [1, np.inf]}, "row 1.*does not fit"),
        ({"body.awake": [0, 2]}, "row 1.*True or False"),
        ({"body.health": ["WELL", "ILL"]}, "row 1.*WELL, SICK"),
        ({"body.health": [0]}, "row 0.*not a Health"),
        ({"body.pace": [3]}, "row 0.*bounds"),
        ({"body.memory[0]": [1]}, r"lacks 'body.memory\[1\]'"),
        ({"body.memory": [[1, 2], [3]]}, "row 1.*shape"),
        ({"body.mass": np.ma.array([1, 2], mask=[0, 1])}, "row 1.*missing"),
        ({"body.age": [1, 2], "body.mass": [1]}, "Make them equal"),
        ({"id": [5], "body.age": [1]}, "gives out the ids"),
        ("people.csv", "pandas"),
    ],
)
def test_a_bad_table_is_refused_with_its_row_and_changes_nothing(world, table, message):
    before = world.digest()
    with pytest.raises(EcotopeError, match=message):
        world.spawn_table("person", table)
    assert world.digest() == before


def test_a_table_may_not_fill_a_cell_past_its_capacity():
    world = BASE.extend(space=Grid(4, 3, capacity=2)).world(debug=True)
    world.spawn_table("person", {"position.x": [1, 2, 2]})
    with pytest.raises(EcotopeError, match=r"row 2: the cell \(1, 0\) is full"):
        world.spawn_table("person", {"position.x": [1, 3, 1, 2]})


def people(town: Town, rng: Random):
    return {"position.x": rng.integers(4, size=town.people)}


def random_graph(person: Kind):
    return nx.relabel_nodes(nx.gnm_random_graph(len(person), 20), lambda node: node + 1)


def test_set_up_takes_tables_and_graphs_from_the_seed():
    scenario = BASE.extend(setup=[spawn_table("person", people), add_links("friends", random_graph)])
    world = scenario.world(5, arenas=2, debug=True, set={"town.people": 40}, events=True)
    assert world.founders("person")["seat"].tolist() == [list(range(40))] * 2
    assert set(world.events()["cause"]) == {"people"} and len(world.links("friends", 1)["source"]) == 20
    second = scenario.world(5, episode=1, debug=True, set={"town.people": 40})
    assert nx.utils.graphs_equal(second.graph("friends"), world.graph("friends", 1))
    assert set(world.graph("friends").edges) != set(second.graph("friends").edges)


def test_a_graph_goes_in_and_comes_out(world):
    graph = nx.les_miserables_graph()
    nx.set_node_attributes(graph, {name: len(name) for name in graph}, "body.age")
    ids = world.spawn_graph("friends", graph)
    back = nx.relabel_nodes(world.graph("friends"), {id: name for name, id in ids.items()})
    assert nx.utils.edges_equal(back.edges(data=True), graph.edges(data=True))
    assert dict(back.nodes(data="body.age")) == dict(graph.nodes(data="body.age"))
    world.link("follows", world.graph("friends"))
    assert set(world.graph("follows").edges) == set(world.graph("friends").to_directed().edges)


def test_a_graph_of_two_kinds_goes_in_whichever_way_its_edges_lie(world):
    ids = world.spawn_graph("owns", graph := nx.davis_southern_women_graph())
    assert world.counts() == {"person": 18, "farm": 14}
    assert nx.utils.edges_equal(world.graph("owns").edges, nx.relabel_nodes(graph, ids).edges)
    world.link("owns", [(32, 1)])
    assert (world.links("owns")["source"][-1], world.links("owns")["target"][-1]) == (1, 32)


@pytest.mark.parametrize(
    ("method", "name", "given", "message"),
    [
        ("link", "friends", nx.path_graph(3), "node 0 is not the id.*spawn_graph"),
        ("link", "friends", nx.DiGraph([(1, 2)]), "to_undirected"),
        ("link", "friends", nx.MultiGraph([(1, 2), (2, 1)]), "parallel"),
        ("link", "friends", [(1, 2), (2, 9)], "row 1: 9 is not the id of a living person"),
        ("link", "friends", [(1, 2), (3, 4)], "row 1: 3 is not the id"),
        ("link", "friends", {"source": [1], "target": [2], "wieght": [1]}, "Did you mean 'weight'"),
        ("link", "friends", {"from": [1], "to": [2]}, "no column 'source'"),
        ("link", "owns", [(1, 2)], "living farm"),
        ("link", "fiends", [], "Did you mean 'friends'"),
        ("spawn_graph", "friends", nx.Graph([(1, 2, {"weight": "heavy"})]), "not a number"),
        ("spawn_graph", "friends", nx.Graph([(1, 2, {"weight": 1}), (2, 3)]), r"\(2, 3\) has no 'weight'"),
        ("spawn_graph", "owns", nx.path_graph(2), '"bipartite"'),
    ],
)
def test_a_bad_graph_is_refused_and_changes_nothing(world, method, name, given, message):
    world.spawn_table("person", {"body.age": [1, 2, 3, 4]})
    world.kill(3)
    before = world.digest()
    with pytest.raises(EcotopeError, match=message):
        getattr(world, method)(name, given)
    assert world.digest() == before


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"links": ["likes"]}, "say which kinds"),
        ({"links": [Relation("likes", "persons")]}, "Did you mean 'person'"),
        ({"links": [Relation("farm", "person")]}, "names both"),
        ({"links": [Relation("likes", "person", fields=Body)]}, "gene"),
        ({"setup": [spawn_graph("fiends", nx.Graph())]}, "Did you mean 'friends'"),
        ({"layers": {"soil": np.zeros((3, 4))}}, r"pass its \.T"),
        ({"layers": {"soil": np.where(np.eye(4, 3, -1), np.nan, 0)}}, r"NaN at \[1, 0\]"),
        ({"layers": {"soil": np.zeros((4, 3, 3))}}, "PIL image"),
        ({"layers": {"soil": "soil.png"}}, "pass a Path"),
    ],
)
def test_a_bad_declaration_is_refused(parts, message):
    with pytest.raises(EcotopeError, match=message):
        BASE.extend(**parts)


def test_a_layer_starts_as_a_copy_of_its_array_after_every_reset():
    values = np.arange(12, dtype=np.uint8).reshape(4, 3)
    scenario = BASE.extend(layers={"soil": values, "wet": values / 2})
    values[0, 0] = 99
    world = scenario.world(arenas=2, debug=True)
    world.layer("soil", 1)[:] = 5
    world.reset()
    assert world.layer("soil", 1).tolist() == np.arange(12).reshape(4, 3).tolist()
    assert (world.layer("soil").dtype, world.layer("wet")[3, 2]) == (np.int64, 5.5)
    with pytest.raises(EcotopeError, match="Resize it"):
        scenario.set({"space.width": 5})


@pytest.mark.parametrize("mode", ["L", "RGB", "P", "RGBA", "1", "I;16"])
def test_a_layer_starts_as_the_brightness_of_an_image(tmp_path, mode):
    pixels = np.zeros((3, 4), np.uint16)
    pixels[1, 3] = 65535
    image = Image.fromarray(pixels) if mode == "I;16" else Image.fromarray(pixels.astype(np.uint8)).convert(mode)
    if mode == "RGBA":
        image.putpixel((3, 1), (0, 0, 0, 0))
    image.save(file := tmp_path / "soil.png")
    soil = BASE.extend(layers={"soil": file}).world(debug=True).layer("soil")
    assert soil[3, 1] == soil.sum() == 1
    assert read_image(file, 4, 2).tolist() == (4 - 2 * soil).tolist()
    file.write_bytes(file.read_bytes()[:45])
    with pytest.raises(EcotopeError, match="cannot read the image"):
        read_image(file)


def test_worlds_scenarios_and_columns_show_what_they_hold_and_keep_text_as_text():
    scenario = BASE.extend(description="<script>alert(1)</script>", setup=[spawn_table("person", people)])
    world = scenario.world(3, debug=True).step(2)
    world.link("friends", [(1, 2)])
    assert "<script>" in repr(scenario) and "<script>" not in scenario._repr_html_()
    shown = {
        scenario: ["Position, Body, Pack", "person with farm", "people=12"],
        world: ["seed 3 at tick 2", "12 alive", "1 links"],
        world["person"]: ["12 alive", "body.memory[1]", "WELL", "..."],
        world["person"].body: ["body.mass", "1.5"],
        world["farm"]: ["0 alive"],
    }
    for thing, words in shown.items():
        assert all(word in str(thing) and word in thing._repr_html_() for word in words)
