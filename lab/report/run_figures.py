"""The figures of one recorded arena."""

import re
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like, to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..records import Missing, RunRecord
from .charts import FULL, MUTED, SHORT, colour, dress, key, line, new_figure, panels, plain
from .sources import Source, chosen, opened, series_of

MOST_POINTS = 2000
MOST_PANELS = 24
_LIGHTEST = 0.6
_WIDEST_RATIO = 25  # of the kinds' usual numbers, on a linear axis


def population_figure(folder: Source, kinds: Sequence[str] | None = None) -> Figure:
    """The number of each kind for which it changes, on a logarithmic axis if the kinds differ greatly."""
    table = series_of(record := opened(folder, "run"))
    everyone = _colours(record, table)
    kinds = changing_kinds(table) if kinds is None else chosen("kind", kinds, everyone)
    if not kinds:
        raise Missing("the scenario has no kinds to count.")
    figure = new_figure("Populations", FULL, 4.4)
    axes = dress(figure.add_subplot(), "tick", "alive")
    lines = [_trace(axes, table["tick"], table[kind], everyone[kind]) for kind in kinds]
    usual = [table[kind][table[kind] > 0].mean() for kind in kinds if table[kind].any()]
    if usual and max(usual) > _WIDEST_RATIO * min(usual):
        axes.set_yscale("symlog", linthresh=1, linscale=0.3, subs=range(2, 10))
        axes.set_ylabel("alive (logarithmic)")
        axes.set_ylim(0.7 * min(table[kind].min() for kind in kinds), 1.4 * max(table[kind].max() for kind in kinds))
    else:
        axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(SHORT)
    key(figure, lines, [plain(kind) for kind in kinds])
    return figure


def series_figure(folder: Source, names: Sequence[str] | None = None) -> Figure:
    """The scenario's own series, such as mean traits. One that is named after a kind has that kind's colour."""
    table = series_of(record := opened(folder, "run"))
    kinds = _colours(record, table)
    shown = chosen("series", names, (name for name in table if name not in ("tick", *kinds)))
    if not shown:
        raise Missing("the scenario has no series besides its populations.")
    cut = names is None and len(shown) > MOST_PANELS
    title = "Series" + f" (the first {MOST_PANELS} of {len(shown)})" * cut
    figure, charts = panels(title, MOST_PANELS if cut else len(shown), 2.7, sharex=True)
    for axes, name in zip(charts, shown, strict=False):
        shade = next((kinds[word] for word in re.split(r"[\W_]", name) if word in kinds), MUTED)
        _trace(dress(axes, "tick", title=plain(name, 40)), table["tick"], table[name], shade)
        axes.tick_params(labelbottom=True)
    return figure


def kinds_in(table: dict[str, np.ndarray]) -> list[str]:
    """Counts are the only series of whole numbers."""
    return [name for name, values in table.items() if values.dtype.kind == "i" and name != "tick"]


def changing_kinds(table: dict[str, np.ndarray]) -> list[str]:
    """Walls and the like are left out, unless nothing is born or dies at all."""
    return [kind for kind in kinds_in(table) if np.ptp(table[kind])] or kinds_in(table)


def _colours(record: RunRecord, table: dict[str, np.ndarray]) -> dict[str, str]:
    """Those of the kinds' looks if they tell the kinds apart, darkened to show on white."""
    colours = {kind: colour(number) for number, kind in enumerate(kinds_in(table))}
    looks = {kind: record.manifest.get("colours", {}).get(kind) for kind in changing_kinds(table)}
    if all(map(is_color_like, looks.values())) and len(set(looks.values())) == len(looks):
        for kind, look in looks.items():
            rgb = np.array(to_rgb(look))
            colours[kind] = to_hex(tuple(rgb * _LIGHTEST / max(rgb @ (0.3, 0.6, 0.1), _LIGHTEST)))
    return colours


def _trace(axes: Axes, ticks: np.ndarray, values: np.ndarray, shade: str) -> Line2D:
    """A long series is drawn as the means of stretches, in a band that keeps every peak and trough."""
    if len(ticks) <= MOST_POINTS:
        return line(axes, ticks, values, shade, 1.5)
    starts = np.linspace(0, len(ticks), MOST_POINTS // 2, endpoint=False).astype(int)
    known = np.isfinite(values)
    values = np.where(known, values, np.nan)
    with np.errstate(invalid="ignore"):
        means = np.add.reduceat(np.nan_to_num(values), starts) / np.add.reduceat(known, starts, dtype=int)
    middles = (ticks[starts] + ticks[np.append(starts[1:], len(ticks)) - 1]) / 2
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    axes.fill_between(middles, low, high, color=shade, alpha=0.25, linewidth=0)
    axes.set_xlim(ticks[0], ticks[-1])
    return line(axes, middles, means, shade, 1.2)
