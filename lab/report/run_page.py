"""What the page of a recorded arena says."""

import numpy as np

from ..lineage import family_tree_figure
from ..records import RunRecord
from .blocks import Contents, Table, Tile, counted, number, picture
from .run_figures import MOST_POINTS, changing_kinds, population_figure, series_figure

_MOST_TILES = 4


def contents_of(record: RunRecord) -> Contents:
    result = record.result or {}
    table = record.table("series") if "series" in record.tables else {"tick": np.zeros(1, int)}
    ticks, kinds = table["tick"], changing_kinds(table)
    page = Contents("Run", [Tile("ticks", f"{ticks[-1]:,}", "until it stopped itself" * result.get("stopped", False))])
    page.tiles += [Tile(kind, f"{table[kind][-1]:,}", f"from {table[kind][0]:,}") for kind in kinds[:_MOST_TILES]]
    if result:
        page.tiles.append(Tile("agent-steps", f"{result['agent_steps']:,}", f"in {result['seconds']:,.1f} s"))
    else:
        page.warnings.append(
            f"This run has not finished: it has recorded {counted(int(ticks[-1]), 'tick')} of "
            f"{record.manifest['options']['ticks']:,}. If it was stopped, “ecotope resume” plays it again."
        )
    for kind in kinds:
        if table[kind].any() and not table[kind][-1]:
            page.warnings.append(f"{kind} died out at tick {ticks[np.flatnonzero(table[kind])[-1] + 1]:,}.")
    thinned = "Lines are means over short stretches, and bands run from the least to the most in each."
    caption = thinned * (len(ticks) > MOST_POINTS)
    rows = [[name, *map(number, _summary(values))] for name, values in table.items() if name != "tick"]
    means = [[name, number(mean)] for name, mean in result.get("means", {}).items()]
    page.add(
        "Over time",
        [
            picture("Populations", caption, population_figure, record),
            picture("Series", caption, series_figure, record),
            Table("In numbers", ["series", "first", "least", "mean", "most", "last"], rows),
            Table("Measures", ["measure", "mean"], means, "Over the agents that were made in set-up."),
        ],
    )
    caption = "The ancestry of a sample of the survivors; of a kind that died out, of its last members."
    page.add("Descent", [picture("Family tree", caption, family_tree_figure, record.folder)])
    return page


def _summary(values: np.ndarray) -> list[float | None]:
    known = values[np.isfinite(values)]
    return [values[0], *((known.min(), known.mean(), known.max()) if len(known) else [None] * 3), values[-1]]
