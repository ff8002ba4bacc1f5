"""The figures of a sweep, from the runs that have finished."""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...ecs import EcotopeError
from ..store.records import Missing, RunRecord, SweepRecord
from .charts import COLOURS, FULL, INK, MOST_PANELS, RULE, colour, dress, key, line, mark_interventions, panels, plain
from .series import sampled
from .sources import Source, chosen, column, described, opened, trained_roles
from .statistics import Group, groups_of, interval, measures_of, paired, scales_of, values_of, varies

_MOST_ROWS = 40
_POINTS = 400
_BINS = 12

Curve = tuple[np.ndarray, np.ndarray]


def curves_figure(
    folder: Source, names: Sequence[str] | None = None, *, where: Mapping[str, Any] | None = None
) -> Figure:
    """Each role's best fitness, or else each series that varies: the mean over seeds, in its 95% interval.

    `names` picks roles or series, and `where` the combinations with some settings' values. A run that ended early
    keeps its last value, so that no mean is over the survivors alone.
    """
    groups, remark = _shown(opened(folder, "sweep"), where, COLOURS)
    trained = (first := RunRecord(groups[0].runs[0]["run"])).command == "train"
    changes = [change for group in groups for change in RunRecord(group.runs[0]["run"]).interventions]
    curves = [[(_fitness if trained else _series)(RunRecord(run["run"])) for run in group.runs] for group in groups]
    levels: dict[str, set[float]] = {}
    for name, (_, values) in (curve for runs in curves for run in runs for curve in run.items()):
        levels.setdefault(name, set()).update((values.min(), values.max()))
    changing = [name for name in levels if trained or len(levels[name]) > 1] or list(levels)
    shown = (changing if names is None else chosen("role" if trained else "series", names, levels))[:MOST_PANELS]
    if not shown:
        raise Missing("the sweep has no curves to draw.")
    figure, charts = panels(("Best fitness" if trained else "Series") + remark, len(shown))
    for axes, name in zip(charts, shown, strict=True):
        dress(axes, "generation" if trained else "tick", "fitness" * trained, plain(name, 40))
        end = max(run[name][0][-1] for runs in curves for run in runs if name in run)
        x = np.unique(np.linspace(first.first_tick, end, _POINTS).round())
        for number, runs in enumerate(curves):
            if samples := [_at(run[name], x) for run in runs if name in run]:
                values = np.column_stack(samples)
                line(axes, x, values.mean(axis=1), colour(number), 1.6)
                with warnings.catch_warnings(action="ignore"):  # of the NaN that is the mean trait of a kind now gone
                    low, high = interval(values)
                axes.fill_between(x, low, high, color=colour(number), alpha=0.18, linewidth=0)
        mark_interventions(axes, changes, first.first_tick)
    handles = [Line2D([], [], color=colour(number), linewidth=2.5) for number in range(len(groups))]
    key(figure, handles, [plain(described(group.settings) or "mean over seeds", 110) for group in groups])
    return figure


def measures_figure(
    folder: Source, measures: Sequence[str] | None = None, *, where: Mapping[str, Any] | None = None
) -> Figure:
    """Each run's measure as a dot, and each combination's mean with its 95% interval."""
    record = opened(folder, "sweep")
    groups, remark = _shown(record, where, _MOST_ROWS)
    known = measures_of(record, measures)
    shown = ((measures is None and [name for name in known if varies(groups, name)]) or known)[:MOST_PANELS]
    if not shown:
        raise Missing("the sweep's runs have no measures.")
    names = [[plain(described({name: value}), 44) for name, value in group.settings.items()] for group in groups]
    labels = ["\n".join(lines) or "all runs" for lines in names]
    height = max(0.9 + (0.22 + 0.18 * max(len(values_of(record)), 1)) * len(groups), 3.0 if len(shown) == 1 else 0)
    figure, charts = panels(f"Outcomes{remark}", len(shown), height, sharey=True)
    if any(len(name) > 30 for lines in names for name in lines):
        figure.set_figwidth(FULL)
    for axes, measure in zip(charts, shown, strict=True):
        dress(axes, plain(measure, 36), whole_x=False).grid(axis="y", visible=False)
        axes.grid(axis="x", color=RULE)
        axes.locator_params(axis="x", nbins=5)
        for number, group in enumerate(groups):
            if len(values := group.values(measure)):
                spread = (np.arange(len(values)) * 0.618 % 1) * 0.2
                axes.scatter(values, number - 0.3 + spread, 26, colour(number), alpha=0.65, linewidths=0)
                axes.plot(interval(values), [number + 0.12] * 2, color=INK, linewidth=2)
                axes.plot(values.mean(), number + 0.12, "D", color=INK, markeredgecolor="white", markersize=8)
        axes.set_yticks(range(len(groups)), labels)
        axes.set_ylim(len(groups) - 0.5, -0.6)
    handles = [Line2D([], [], color="#8793a1", marker="o", linestyle=""), Line2D([], [], color=INK, marker="D")]
    key(figure, handles, ["one seed", "mean and 95% interval"])
    return figure


def responses_figure(
    folder: Source, measures: Sequence[str] | None = None, settings: Sequence[str] | None = None
) -> Figure:
    """Each measure against each setting that takes many numbers: a dot for each run, and the means of stretches."""
    record = opened(folder, "sweep")
    numeric = [key for key, values in values_of(record).items() if all(type(v) in (int, float) for v in values)]
    scales = (numeric * bool(scales_of(record))) if settings is None else chosen("numeric setting", settings, numeric)
    groups, known = groups_of(record), measures_of(record, measures)
    shown = [name for name in known if measures is not None or varies(groups, name)]
    if not (pairs := list(itertools.product(shown, scales))):
        raise Missing("the sweep has no measure that varies, or no setting that takes many numbers.")
    remark = f" (the first {MOST_PANELS} of {len(pairs)})" * (len(pairs) > MOST_PANELS)
    figure, charts = panels(f"Responses{remark}", min(len(pairs), MOST_PANELS))
    for axes, (measure, setting) in zip(charts, pairs, strict=False):
        x, y = paired(record, setting, measure)
        can_rank = len(set(x)) > 1 and len(set(y)) > 1
        title = f"rank correlation {scipy.stats.spearmanr(x, y).statistic:+.2f}" if can_rank else ""
        dress(axes, plain(setting, 36), plain(measure, 28), title, whole_x=False)
        axes.scatter(x, y, 14, colour(0), alpha=float(np.clip(8 / np.sqrt(len(x) + 1), 0.08, 0.65)), linewidths=0)
        values, place = np.unique(x, return_inverse=True)
        stretch = place * min(_BINS, len(x) // 4 + 1) // len(values) if len(values) > 2 * _BINS else place
        means = (np.bincount(stretch, part) / np.bincount(stretch) for part in (x, y))
        axes.plot(*means, color=INK, marker="D", markersize=4, linewidth=1.5)
    handles = [Line2D([], [], color=colour(0), marker="o", linestyle=""), Line2D([], [], color=INK, marker="D")]
    key(figure, handles, ["one run", "mean of the runs nearby"])
    return figure


def _shown(record: SweepRecord, where: Mapping[str, Any] | None, most: int) -> tuple[list[Group], str]:
    """The combinations to draw, and a remark for the title if that is not all of them."""
    wanted = {name: (where or {})[name] for name in chosen("varied setting", list(where or {}), values_of(record))}
    groups = [group for group in groups_of(record) if all(group.settings[name] == wanted[name] for name in wanted)]
    if not groups:
        raise EcotopeError(f"no combination has {described(wanted)}. The sweep varies {described(values_of(record))}.")
    groups = [group for group in groups if group.runs]
    if not groups:
        raise Missing(f"no such run in {record.folder} has finished.")
    return groups[:most], f" (the first {most} of {len(groups):,} combinations)" * (len(groups) > most)


def _fitness(record: RunRecord) -> dict[str, Curve]:
    best = {
        role: column([row for row in record.history if row["role"] == role], "best") for role in trained_roles(record)
    }
    return {role: (np.arange(len(values)), values) for role, values in best.items()}


def _series(record: RunRecord) -> dict[str, Curve]:
    """Thinned at once, since a sweep may hold many long runs."""
    table = sampled(record, 10 * _POINTS)
    ticks = table.pop("tick")
    return {name: (ticks, values.astype(float)) for name, values in table.items()}


def _at(curve: Curve, x: np.ndarray) -> np.ndarray:
    return curve[1][np.maximum(np.searchsorted(curve[0], x, side="right") - 1, 0)]
