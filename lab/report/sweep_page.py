"""What the page of a sweep says."""

from pathlib import Path

from ..store.folder import as_text
from ..store.records import RunRecord, SweepRecord
from ..wording import counted
from .blocks import Cell, PageContents, Table, Tile, number, picture
from .sources import Row, described
from .statistics import (
    FEWEST_SEEDS,
    MOST_VALUES_FOR_ALL_PAIRS,
    groups_of,
    scales_of,
    sweep_estimates,
    sweep_tests,
    values_of,
)
from .sweep_figures import curves_figure, measures_figure, responses_figure

_ENOUGH_SEEDS = 8
_MOST_COMPARED = 12


def contents_of(record: SweepRecord) -> PageContents:
    runs, groups = record.runs, groups_of(record)
    finished, failed = [run for run in runs if run["digest"]], [run for run in runs if run["error"]]
    tiles = [
        Tile("runs finished", f"{len(finished):,} of {len(runs):,}", f"{len(failed):,} failed" * bool(failed)),
        Tile("combinations", f"{len(groups):,}", "of " * bool(values_of(record)) + ", ".join(values_of(record))),
        Tile("seeds", f"{record.manifest['options']['seeds']:,}", "for each combination"),
    ]
    page = PageContents("Sweep", tiles)
    if waiting := len(runs) - len(finished) - len(failed):
        page.warnings.append(
            f"This sweep has not finished, with {counted(waiting, 'run')} to go. Only finished runs count here. "
            "If it was stopped, “ecotope resume” carries it on."
        )
    if failed:
        page.warnings.append(
            f"{counted(len(failed), 'run')} failed, and what is left may be a biased sample. The reasons are below."
        )
    # A sample of many points has no groups of seeds to compare: its settings show in how the measures respond.
    is_sample = "table" in record.manifest["options"] and len(groups) > _MOST_COMPARED and bool(scales_of(record))
    if (
        finished
        and not is_sample
        and (fewest := min(len(group.runs) for group in groups if group.runs)) < _ENOUGH_SEEDS
    ):
        page.warnings.append(
            f"With as few as {counted(fewest, 'seed')}, intervals are wide and tests find little. "
            "Use 10 or more for a result to rely on."
        )
    responses = "Any other settings vary as well. A rank correlation shows only a steady rise or fall."
    if finished:
        page.add("Responses", [picture("Responses", responses, responses_figure, record)])
    if finished and not is_sample:
        trained = RunRecord(finished[0]["run"]).command == "train"
        over_time = "The mean over seeds, in its 95% interval. A run that ended early keeps its last value."
        outcomes = "Each champion's mean in arenas that it never met in training." if trained else "As each run ended."
        figures = [
            picture("Curves", over_time, curves_figure, record),
            picture("Outcomes", outcomes, measures_figure, record),
        ]
        page.add("Results", figures)
        page.add("Statistics", [_estimates(record), _tests(record)])
    rows = [[Path(run["run"]).name, described(run["settings"]), run["seed"], run["error"]] for run in failed]
    caption = "“ecotope resume” tries them again."
    page.add(
        "Failed runs", [Table("Reasons", ["run", "settings", "seed", "error"], rows, caption, words=4, span="wide")]
    )
    return page


def _estimates(record: SweepRecord) -> Table:
    varied = values_of(record)
    rows = [
        [
            row["measure"],
            *(as_text(row[setting]) for setting in varied),
            row["seeds"],
            number(row["mean"]),
            _interval(row),
            number(row["median"]),
            number(row["sd"]),
        ]
        for row in sweep_estimates(record)
    ]
    head = ["measure", *varied, "seeds", "mean", "95% interval", "median", "SD"]
    caption = f"Intervals are of the mean, by Student's t over seeds. They need {FEWEST_SEEDS} seeds."
    return Table("Measures over seeds", head, rows, caption, words=1 + len(varied), span="wide")


def _tests(record: SweepRecord) -> Table:
    tests = sweep_tests(record)
    rows = [
        [
            row["measure"],
            f"{row['setting']}: {as_text(row['first'])} against {as_text(row['second'])}"
            + f" (with {described(row['others'])})" * bool(row["others"]),
            number(row["difference"], "+"),
            _interval(row, "+"),
            f"{row['superiority']:.0%}",
            number(row["u"]),
            f"{row['p']:.2g}",
            Cell(f"{row['p_holm']:.2g}", strong=row["p_holm"] < 0.05),
        ]
        for row in tests
    ]
    head = ["measure", "comparison", "difference", "95% interval", "first is higher", "U", "p", "p (Holm)"]
    caption = (
        "Two-sided Mann\N{EN DASH}Whitney U tests, exact up to 50 runs a side: every run has its own seed, so "
        f"samples are independent, not paired. Holm's method corrects p for the number of rows ({len(tests):,}), and "
        "bold is below 0.05; the intervals are not corrected. The difference is the first mean less the second. "
        "“First is higher” is the share of all pairs of runs in which it is, ties counting half."
    )
    if any(len(values) > MOST_VALUES_FOR_ALL_PAIRS for values in values_of(record).values()):
        caption += f" A setting with over {MOST_VALUES_FOR_ALL_PAIRS} values has each compared with its first only."
    return Table("Differences between settings", head, rows, caption, words=2, span="wide")


def _interval(row: Row, sign: str = "") -> str:
    return number(None) if row["low"] is None else f"{number(row['low'], sign)} to {number(row['high'], sign)}"
