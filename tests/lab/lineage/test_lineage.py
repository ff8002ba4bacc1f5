"""A recording read a part at a time gives the lineage that the world's own table of events gives."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from ecotope import lab
from ecotope.ecs import EcotopeError, Entity, Kind, Random, Scenario, component, gene, system
from ecotope.lab.lineage.family_tree import draw_family_trees
from ecotope.systems import recording


@component
class Wings:
    span: float = gene(0.5, 0, 1)


@system
def begin(moth: Kind, stone: Kind) -> None:
    stone.spawn()
    for _ in range(30):
        moth.spawn()


@system(on="moth")
def live(me: Entity, moth: Kind, ghost: Kind, rng: Random) -> None:
    if rng.chance(0.3 if len(moth) < 30 else 0.1):
        me.breed()
    if rng.chance(0.2):
        me.kill()
    elif me.born < 40 and rng.chance(0.02):
        me.become(ghost)


@system(on="ghost")
def fade(me: Entity) -> None:
    if me.age >= 3:
        me.kill()


MOTHS = Scenario(kinds={"moth": [Wings], "ghost": [], "stone": []}, setup=[begin], systems=[live, fade])
TICKS = 300


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lineage") / "run"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recording, "_PART_BYTES", 1)
        patch.setattr(recording, "_ENTITY_TICKS", 300)
        lab.run(MOTHS, ticks=TICKS, out=folder, debug=True)
    assert len(list(folder.glob("recording/events/*"))) > 20
    return folder


@pytest.fixture(scope="module")
def lives():
    events = pd.DataFrame(MOTHS.world(events=True, debug=True).step(TICKS).events())
    births, deaths = (events[events.event == event].set_index("id") for event in ("birth", "death"))
    return births.assign(died=deaths.tick).sort_index()


def test_the_phylogeny_holds_everyone_of_the_kinds_that_have_parents(folder, lives):
    table, expected = pd.DataFrame(lab.phylogeny(folder)), lives[lives.kind != "stone"]
    assert list(table) == ["id", "ancestor_list", "origin_time", "destruction_time", "kind", "wings.span"]
    assert table.id.tolist() == expected.index.tolist()
    assert table.ancestor_list.tolist() == [f"[{parent}]" if parent else "[]" for parent in expected.parent]
    assert table.origin_time.tolist() == expected.tick.tolist()
    assert table.kind.tolist() == expected.kind.tolist()
    np.testing.assert_array_equal(table.destruction_time, expected.died)
    survivors = MOTHS.world(debug=True).step(TICKS).entities("moth")
    assert table[table.destruction_time.isna()]["wings.span"].tolist() == survivors["wings.span"].tolist()


def test_no_ancestor_is_named_that_the_table_lacks(folder, lives):
    ghosts = lab.phylogeny(folder, "ghost")
    assert ghosts["id"].tolist() == lives.index[lives.kind == "ghost"].tolist()
    assert set(ghosts["ancestor_list"]) == {"[]"}


def test_the_export_is_the_table_as_phylotrackpy_spells_it(folder):
    file = lab.export_phylogeny(folder, "tree.csv")
    assert '"' not in file.read_text()
    written = pd.read_csv(file).sort_values("id", ignore_index=True)
    table = pd.DataFrame(lab.phylogeny(folder))
    pd.testing.assert_frame_equal(written, table.replace("[]", "[NONE]").fillna({"destruction_time": np.inf}))
    assert [path.name for path in file.parent.iterdir()] == ["tree.csv"]


def test_the_export_never_holds_the_whole_table(folder):
    def peak(work):
        work()
        tracemalloc.start()
        work()
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(lambda: lab.export_phylogeny(folder, "tree.csv")) < peak(lambda: lab.phylogeny(folder)) / 2


def test_the_tree_draws_each_ancestor_once_and_no_lines_cross(folder, lives):
    axes = lab.family_tree_figure(folder, "moth", sample=10_000).axes[0]
    survivors = lives.index[(lives.kind == "moth") & lives.died.isna()]
    ancestors = set()
    for id in survivors:
        while id:
            ancestors.add(id)
            id = lives.parent[id]
    family = lives.loc[sorted(ancestors)]
    segments = np.array(axes.collections[0].get_segments())
    level, upright = segments[: len(family)], segments[len(family) :]
    assert (TICKS - level[:, 0, 0]).tolist() == family.tick.tolist()
    assert sorted(level[family.index.isin(survivors), 1, 1]) == list(range(len(survivors)))
    assert len(upright) == len(survivors) - (family.parent == 0).sum()
    assert f"{len(survivors)} survivors, from {(family.parent == 0).sum()} founder" in axes.get_title("left")
    for (time, top), (_, bottom) in upright:
        between = (level[:, 0, 1] - top) * (level[:, 0, 1] - bottom) < 0
        assert not (between & (level[:, 0, 0] > time) & (level[:, 1, 0] < time)).any()
    spans = pd.DataFrame(lab.phylogeny(folder)).set_index("id")["wings.span"]
    assert axes.collections[0].get_array()[: len(family)].tolist() == spans[family.index].tolist()


def test_a_long_line_of_descent_is_drawn_unbroken_with_few_lines():
    ids = np.arange(1, 200_001)
    ancestors = {"id": ids, "parent": ids - 1, "tick": 5 * (ids - 1)}
    tips = {"moth": {"id": ids[-1:], "died": np.array([np.nan])}}
    times = np.array(draw_family_trees(tips, ancestors, [], 10**6).axes[0].collections[0].get_segments())[..., 0]
    assert len(times) < len(ids) / 10
    assert times[1:, 0].tolist() == times[:-1, 1].tolist()
    assert (times[0, 0], times[-1, 1]) == (pytest.approx(10**6, rel=1e-3), 0)


def test_a_kind_that_died_out_shows_its_last_members(folder, lives):
    figure = lab.family_tree_figure(folder, sample=3)
    figure.savefig("tree.png")
    moths, ghosts = (axes for axes in figure.axes if axes.get_title("left"))
    assert moths.get_title("left").startswith("moth: 3 survivors")
    assert ghosts.get_title("left").startswith("ghost: the last 3 to die")
    assert f"tick {lives.died[lives.kind == 'ghost'].max():.0f}" in ghosts.get_xlabel()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda folder: lab.phylogeny(folder, "mouth"), "'moth'"),
        (lambda folder: lab.family_tree_figure(folder, trait="span"), "wings.span"),
        (lambda folder: lab.family_tree_figure(folder, sample=0), "from 1 to"),
        (lambda folder: lab.export_phylogeny(folder, folder / "run.json"), "must end in .csv"),
        (lambda folder: lab.export_phylogeny(folder, "nowhere/tree.csv"), "cannot write"),
    ],
)
def test_bad_requests_are_refused(folder, call, message):
    with pytest.raises(EcotopeError, match=message):
        call(folder)


def test_a_run_without_descent_or_with_a_part_missing_is_refused(monkeypatch, tmp_path):
    lab.run(MOTHS, ticks=0, out="young", debug=True)
    with pytest.raises(EcotopeError, match="no lineage"):
        lab.phylogeny("young")
    monkeypatch.setattr(recording, "_PART_BYTES", 1)
    lab.run(MOTHS, ticks=30, out="holed", debug=True)
    (tmp_path / "holed/recording/events/0000002.parquet").unlink()
    with pytest.raises(EcotopeError, match="is missing"):
        lab.export_phylogeny("holed", "tree.csv")
    assert not list(tmp_path.glob("*tree*"))
