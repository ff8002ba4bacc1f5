"""What the page of a recorded arena says."""

from ..lineage.phylogeny import family_tree_figure
from ..store.records import RunRecord
from ..wording import counted
from .blocks import PageContents, Table, Tile, number, picture
from .gestures import gestures
from .run_figures import population_figure, series_figure
from .series import Overview
from .species_figures import species_blocks

_MOST_TILES = 4


def contents_of(record: RunRecord) -> PageContents:
    result, run = (
        record.result or {},
        Overview(record) if "series" in record.tables and record.last_of_series() else None,
    )
    end, traces, kinds = (run.end, run.traces, run.changing_kinds) if run else (result.get("ticks", 0), {}, [])
    notes = [
        f"from {record.first_tick:,}" * bool(record.first_tick),
        "until it stopped itself" * result.get("stopped", 0),
    ]
    page = PageContents("Run", [Tile("ticks", f"{end:,}", " ".join(filter(None, notes)))])
    page.tiles += [Tile(kind, f"{traces[kind].last:,}", f"from {traces[kind].first:,}") for kind in kinds[:_MOST_TILES]]
    if result:
        page.tiles.append(Tile("agent-steps", f"{result['agent_steps']:,}", f"in {result['seconds']:,.1f} s"))
    elif "by_hand" in record.manifest["options"]:
        page.warnings.append(
            "This run was saved by hand. “ecotope resume” plays it to its end, and records its curves."
        )
    else:
        page.warnings.append(
            f"This run has not finished: it has recorded {counted(end, 'tick')} of "
            f"{record.first_tick + record.manifest['options']['ticks']:,}. "
            "If it was stopped, “ecotope resume” carries it on."
        )
    for kind in kinds:
        if traces[kind].ticks_above_zero and not traces[kind].last:
            page.warnings.append(f"{kind} died out at tick {traces[kind].last_above_zero + 1:,}.")
    thinned = "Lines are means over short stretches, and bands run from the least to the most in each."
    caption = thinned if run and run.thinned else ""
    rows = [[name, *map(number, (t.first, t.least, t.mean, t.most, t.last))] for name, t in traces.items()]
    means = [[name, number(mean)] for name, mean in result.get("means", {}).items()]
    changes = [[one.what, one.how, one.when] for one in gestures(record.interventions)]
    page.add(
        "Over time",
        [
            picture("Populations", caption, population_figure, record),
            picture("Series", caption, series_figure, record),
            Table("In numbers", ["series", "first", "least", "mean", "most", "last"], rows),
            Table("Interventions", ["what", "how", "after tick"], changes, "Dashed lines mark them.", words=2),
            Table("Measures", ["measure", "mean"], means, "Over the agents that were made in set-up."),
        ],
    )
    caption = "The ancestry of a sample of the survivors; of a kind that died out, of its last members."
    page.add("Descent", [picture("Family tree", caption, family_tree_figure, record.folder)])
    page.add("Species", species_blocks(record))
    return page
