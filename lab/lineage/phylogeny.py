"""A recorded lineage as a table, a CSV file or a figure."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow
import pyarrow.compute

from ...ecs import EcotopeError, unknown
from ...ecs.errors import check_whole
from ...ecs.files import writing_atomically
from ..store.folder import PathLike, absolute
from ..store.parquet import Table
from .events import EVENT_COLUMNS, Events

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def phylogeny(folder: PathLike, kind: str | None = None) -> Table:
    """Everyone who lived, by id, in the columns of the ALife phylogeny standard, with `kind` and the genes at birth.

    By default it holds every kind that has parents. A child of `breed(mate)` lists its parent and then the mate.
    The living have NaN for `destruction_time`.
    """
    pieces = [_standard(lives) for lives in Events(folder, kind).lives()]
    table = pyarrow.concat_tables(pieces).sort_by("id")
    columns = {name: table[name].to_numpy() for name in table.column_names}
    return columns | {"destruction_time": columns["destruction_time"].astype(float)}


def export_phylogeny(folder: PathLike, file: PathLike, kind: str | None = None) -> Path:
    """Write `phylogeny` as CSV without holding it in memory: the dead first, then the living."""
    path = absolute(file)
    if path.suffix.lower() != ".csv":
        raise EcotopeError(f"a phylogeny is written as CSV, so the name {path.name!r} must end in .csv.")
    events = Events(folder, kind)
    with writing_atomically(path) as stream:
        for number, table in enumerate(_as_exported(_standard(lives)) for lives in events.lives()):
            if number == 0:
                stream.write(f"{','.join(table.column_names)}\n".encode())
            stream.write(_csv_lines(table))
    return path


def family_tree_figure(
    folder: PathLike, kind: str | None = None, *, trait: str | None = None, sample: int = 40
) -> "Figure":
    """The ancestry of `sample` survivors of each kind, or of its last members if it died out.

    Lines are coloured by `trait`, such as "body.sight"; by default, by the kind's first gene.
    """
    from .family_tree import draw_family_trees

    sample = check_whole("the sample", sample, 1, 1_000_000)
    events = Events(folder, kind)
    if trait is not None and trait not in events.genes:
        raise EcotopeError(f"{events.folder}: {unknown('gene', trait, events.genes)}")
    tips = events.last_members(sample)
    ancestors = events.ancestry(np.concatenate([table["id"] for table in tips.values()]))
    return draw_family_trees(tips, ancestors, [trait] if trait else events.genes, events.end)


def _standard(lives: Table) -> pyarrow.Table:
    def nullable(values: np.ndarray) -> pyarrow.Array:
        return pyarrow.array(values, mask=np.isnan(values))

    first, second = lives["parent"], lives.get("mate", lives["parent"])
    ids = [pyarrow.array(first, mask=first == 0), pyarrow.array(second, mask=(second == 0) | (second == first))]
    first_text, second_text = (column.cast(pyarrow.string()) for column in ids)
    parents = pyarrow.compute.coalesce(_joined(first_text, second_text, by=","), first_text, second_text, "")
    columns = {
        "id": lives["id"],
        "ancestor_list": _joined("[", parents, "]"),
        "origin_time": lives["tick"],
        "destruction_time": nullable(lives["died"]).cast(pyarrow.int64()),
        "kind": pyarrow.array(lives["kind"], pyarrow.string()),
    }
    genes = {name: nullable(values) for name, values in lives.items() if name not in (*EVENT_COLUMNS, "died")}
    return pyarrow.table(columns | genes)


def _joined(*texts: pyarrow.Array | str, by: str = "") -> pyarrow.Array:
    return pyarrow.compute.binary_join_element_wise(*texts, by)


def _csv_lines(table: pyarrow.Table) -> bytes:
    """Arrow's own writer quotes every text or none, and the standard quotes only a list with a comma."""
    cells = {name: table[name].cast(pyarrow.string()).fill_null("") for name in table.column_names}
    lists = cells["ancestor_list"]
    has_comma = pyarrow.compute.match_substring(lists, ",")
    cells["ancestor_list"] = pyarrow.compute.if_else(has_comma, _joined('"', lists, '"'), lists)
    return "".join(_joined(_joined(*cells.values(), by=","), "\n").to_pylist()).encode()


def _as_exported(table: pyarrow.Table) -> pyarrow.Table:
    """phylotrackpy refuses `[]` for a founder, and takes one with no time of death for dead."""
    spelt = {
        "ancestor_list": pyarrow.compute.replace_substring(table["ancestor_list"], "[]", "[NONE]"),
        "destruction_time": table["destruction_time"].cast(pyarrow.string()).fill_null("inf"),
    }
    return pyarrow.table({name: spelt.get(name, table[name]) for name in table.column_names})
