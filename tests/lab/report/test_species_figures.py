"""The figures of species, from recordings that are written by hand."""

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg

from ecotope.ecs import EcotopeError
from ecotope.lab.report.species_figures import muller_figure, species_blocks, species_tree_figure
from ecotope.lab.store.records import RunRecord

from . import folders

PARENTS = {1: 0, 2: 1, 3: 2, 4: 0}
TAB10 = np.array(colormaps["tab10"].colors)


def write(folder, name, part, columns):
    (folder / "recording" / name).mkdir(exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.table(columns), folder / "recording" / name / f"{part:07}.parquet")


def recorded(folder, censuses):
    """For each tick, the species of each id."""
    folders.arena(folder, {"fish": [3] * (max(censuses) + 1)})
    for part, (tick, members) in enumerate(censuses.items()):
        numbers = list(members.values())
        species = {"number": numbers, "parent": [PARENTS[n] for n in numbers], "colour": [n - 1 for n in numbers]}
        columns = {f"species.{name}": values for name, values in species.items()}
        write(folder, "fields-fish", part, {"tick": [tick] * len(numbers), "id": list(members), **columns})
    return folder


def test_a_muller_plot_nests_each_species_in_its_parent_at_its_share(tmp_path):
    sizes = {0: {1: 9, 4: 1}, 10: {1: 4, 2: 4, 4: 2}, 20: {1: 4, 2: 2, 3: 2, 4: 2}, 30: {1: 2, 3: 8}, 40: {3: 5}}
    members = {tick: dict(enumerate(np.repeat(list(of), list(of.values())).tolist())) for tick, of in sizes.items()}
    figure = muller_figure(recorded(tmp_path, members))
    for label in figure.axes[0].texts:
        label.set_visible(False)
    (canvas := FigureCanvasAgg(figure)).draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1, :, :3] / 255

    def upward(tick):
        x, y = figure.axes[0].transData.transform([(tick, tenth / 10 + 0.05) for tenth in range(10)]).astype(int).T
        return (np.abs(pixels[y, x][:, None] - TAB10).sum(axis=2).argmin(axis=1) + 1).tolist()

    assert upward(10) == [1, 1, 2, 2, 2, 2, 1, 1, 4, 4]
    assert upward(20) == [1, 1, 2, 3, 3, 2, 1, 1, 4, 4]
    assert upward(30) == [1, 3, 3, 3, 3, 3, 3, 3, 3, 1]
    table = species_blocks(RunRecord(tmp_path))[-1]
    assert [cell.text for cell in table.rows[1]] == ["2", "1", "10", "20", "4"]


def test_a_life_that_no_census_met_has_its_parents_colour(tmp_path):
    recorded(tmp_path, {0: {1: 1, 2: 1}, 10: {1: 1, 2: 2}, 20: {1: 1, 4: 3}})
    events = [(0, "birth", 1, 0), (0, "birth", 2, 0), (12, "birth", 3, 2), (13, "death", 2, 0), (16, "birth", 4, 3)]
    columns = dict(zip(("tick", "event", "id", "parent"), zip(*events, (17, "death", 3, 2), strict=True), strict=True))
    write(tmp_path, "events", 0, columns | {"kind": ["fish"] * 6, "cause": ["age"] * 6})
    axes = species_tree_figure(tmp_path).axes[0]
    assert np.allclose(axes.collections[0].get_colors()[:, :3], TAB10[[0, 1, 1, 2]], atol=0.01)
    assert [text.get_text() for text in axes.get_legend().texts] == ["species 1", "species 2", "species 3"]


def test_what_is_missing_or_damaged_is_named(tmp_path):
    plain = folders.arena(tmp_path / "plain", {"fish": [3, 4]})
    record = RunRecord(plain)
    assert species_blocks(record) == []
    with pytest.raises(EcotopeError, match="with_species"):
        muller_figure(plain)
    record.settings["fish_census.apart"] = 0.1
    assert 'Record(["fish.species"]' in species_blocks(record)[0].text
    folder = recorded(tmp_path / "cut", {0: {1: 1}, 10: {1: 1}})
    with pytest.raises(EcotopeError, match="fish"):
        muller_figure(folder, "fsh")
    (folder / "recording/fields-fish/0000001.parquet").write_bytes(b"cut")
    assert "damaged" in species_blocks(RunRecord(folder))[0].text
