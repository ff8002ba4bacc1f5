"""The figures of one recorded arena."""

import re
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like, to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..store.records import Missing, RunRecord
from .charts import (
    FULL,
    MOST_PANELS,
    MUTED,
    SHORT,
    colour,
    dress,
    key,
    line,
    mark_interventions,
    new_figure,
    panels,
    plain,
)
from .series import Overview
from .sources import Source, chosen, opened

_LIGHTEST = 0.6
_WIDEST_RATIO = 25  # of the kinds' usual numbers, on a linear axis


def population_figure(folder: Source, kinds: Sequence[str] | None = None) -> Figure:
    """The number of each kind for which it changes, on a logarithmic axis if the kinds differ greatly."""
    run = Overview(record := opened(folder, "run"))
    colours = _colours(record, run)
    kinds = run.changing_kinds if kinds is None else chosen("kind", kinds, run.kinds)
    if not kinds:
        raise Missing("the scenario has no kinds to count.")
    figure = new_figure("Populations", FULL, 4.4)
    axes = dress(figure.add_subplot(), "tick", "alive")
    lines, traces = [_draw(axes, run, kind, colours[kind]) for kind in kinds], [run.traces[kind] for kind in kinds]
    usual = [trace.total / trace.ticks_above_zero for trace in traces if trace.ticks_above_zero]
    if usual and max(usual) > _WIDEST_RATIO * min(usual):
        axes.set_yscale("symlog", linthresh=1, linscale=0.3, subs=range(2, 10))
        axes.set_ylabel("alive (logarithmic)")
        axes.set_ylim(0.7 * min(trace.least for trace in traces), 1.4 * max(trace.most for trace in traces))
    else:
        axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(SHORT)
    mark_interventions(axes, run.interventions, run.start, labelled=True)
    key(figure, lines, [plain(kind) for kind in kinds])
    return figure


def series_figure(folder: Source, names: Sequence[str] | None = None) -> Figure:
    """The scenario's own series, such as mean traits. One that is named after a kind has that kind's colour."""
    run = Overview(record := opened(folder, "run"))
    colours = _colours(record, run)
    shown = chosen("series", names, (name for name in run.traces if name not in run.kinds))
    if not shown:
        raise Missing("the scenario has no series besides its populations.")
    cut = names is None and len(shown) > MOST_PANELS
    title = "Series" + f" (the first {MOST_PANELS} of {len(shown)})" * cut
    figure, charts = panels(title, MOST_PANELS if cut else len(shown), 2.7, sharex=True)
    for axes, name in zip(charts, shown, strict=False):
        shade = next((colours[word] for word in re.split(r"[\W_]", name) if word in colours), MUTED)
        _draw(dress(axes, "tick", title=plain(name, 40)), run, name, shade)
        mark_interventions(axes, run.interventions, run.start)
        axes.tick_params(labelbottom=True)
    return figure


def _colours(record: RunRecord, run: Overview) -> dict[str, str]:
    """Those of the kinds' looks if they tell the kinds apart, darkened to show on white."""
    colours = {kind: colour(number) for number, kind in enumerate(run.kinds)}
    looks = {kind: record.manifest.get("colours", {}).get(kind) for kind in run.changing_kinds}
    if all(map(is_color_like, looks.values())) and len(set(looks.values())) == len(looks):
        for kind, look in looks.items():
            rgb = np.array(to_rgb(look))
            colours[kind] = to_hex(tuple(rgb * _LIGHTEST / max(rgb @ (0.3, 0.6, 0.1), _LIGHTEST)))
    return colours


def _draw(axes: Axes, run: Overview, name: str, shade: str) -> Line2D:
    """A long series is drawn as the means of stretches, in a band that keeps every peak and trough."""
    trace = run.traces[name]
    if run.thinned:
        axes.fill_between(run.ticks, trace.lows, trace.highs, color=shade, alpha=0.25, linewidth=0)
        axes.set_xlim(run.start, run.end)
    return line(axes, run.ticks, trace.means, shade, 1.2 if run.thinned else 1.5)
