"""Both parents, from a birth to the exported phylogeny."""

import csv
import json

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest

from ecotope import lab
from ecotope.ecs import EcotopeError, Entity, Kind, Random, Scenario, array, component, gene, system


@component
class Shell:
    whorls: int = gene(3, 1, 9, chance=0.5)
    bands: np.ndarray = gene(array(2, dtype=bool), chance=0.5)


@system
def begin(snail: Kind) -> None:
    for _ in range(6):
        snail.spawn()


@system(on="snail")
def live(me: Entity, snail: Kind, rng: Random) -> None:
    """With a mate, which may be itself; alone; or as a copy, whose parent's mate is not its own."""
    way = rng.integer(4)
    if way < 2:
        me.breed(rng.choice(snail))
    elif way == 2:
        me.breed()
    else:
        me.copy()
    me.kill()


SNAILS = Scenario(kinds={"snail": [Shell]}, setup=[begin], systems=[live])


@pytest.fixture
def folder(tmp_path):
    lab.run(SNAILS, ticks=30, out=tmp_path / "run", debug=True)
    return tmp_path / "run"


def births():
    events = pd.DataFrame(SNAILS.world(events=True, debug=True).step(30).events())
    return events[events.event == "birth"].sort_values("id")


def test_the_phylogeny_and_its_export_list_both_parents(folder):
    born = births()
    wanted = [[id for id in dict.fromkeys(pair) if id] for pair in zip(born.parent, born.mate, strict=True)]
    assert {len(parents) for parents in wanted} == {0, 1, 2} and 0.35 < (born.mate > 0).mean() < 0.65
    table = lab.phylogeny(folder)
    assert [json.loads(text) for text in table["ancestor_list"]] == wanted and "mate" not in table
    with lab.export_phylogeny(folder, folder.parent / "tree.csv").open(newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: int(row["id"]))
    assert [json.loads(row["ancestor_list"].replace("NONE", "")) for row in rows] == wanted
    assert [int(row["shell.whorls"]) for row in rows] == table["shell.whorls"].tolist()
    assert set(table["shell.bands[1]"]) == {0, 1}


def test_a_recording_from_before_mates_were_kept_still_reads(folder):
    for part in folder.glob("recording/events/*.parquet"):
        pyarrow.parquet.write_table(pyarrow.parquet.read_table(part).drop_columns("mate"), part)
    wanted = [f"[{parent or ''}]" for parent in births().parent]
    assert lab.phylogeny(folder)["ancestor_list"].tolist() == wanted


def test_a_kind_without_genes_has_room_for_a_mate_only_if_a_system_gives_one():
    @system(on="snail")
    def bud(me: Entity) -> None:
        me.breed()

    plain = SNAILS.extend(remove=Shell)
    assert plain.world(events=True, debug=True).step(3).events()["mate"].any()
    assert plain.extend(replace={live: bud}).rows["snail"].stride == plain.rows["snail"].stride - 8


def test_an_int_gene_from_a_table_must_be_within_its_bounds():
    with pytest.raises(EcotopeError, match="outside the gene's bounds"):
        SNAILS.world(debug=True).spawn_table("snail", {"shell.whorls": [12.0]})
