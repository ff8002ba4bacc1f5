"""Drawing the ancestry that `Events` has traced."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from ..store.parquet import Table

_PLAIN = "#5b6b7c"
_TIME_BITS = 12  # finer than the pixels of a panel


class Group(NamedTuple):
    """Lives that are drawn alike."""

    label: str
    colour: str


def draw_family_trees(
    tips: Mapping[str, Table], ancestors: Table, genes: Sequence[str], end: int, groups: Sequence[Group | None] = ()
) -> Figure:
    """A panel for each kind's `tips`. `ancestors` is sorted by id.

    It is coloured by `groups`, which has one for each ancestor, or else by the first of `genes` that the kind has.
    """
    figure = Figure(figsize=(9, 3.2 * len(tips)), dpi=110, layout="constrained")
    for row, (kind, own) in enumerate(tips.items(), 1):
        axes = figure.add_subplot(len(tips), 1, row, yticks=[])
        extinct = not np.isnan(own["died"]).any()
        last = int(own["died"].max()) if extinct else end
        nodes, parents = _subtree(ancestors, own["id"])
        until = np.full(len(nodes), -1.0)
        until[np.searchsorted(ancestors["id"][nodes], own["id"])] = np.nan_to_num(own["died"], nan=end)
        segments, owners = _segments(
            parents, last - ancestors["tick"][nodes], np.where(until < 0, np.nan, last - until)
        )
        segments, seen = _coarsened(segments)
        lines = LineCollection(
            list(segments[seen]), linewidths=1.5, capstyle="projecting", rasterized=seen.sum() > 2000
        )
        if groups:
            _colour_groups(axes, lines, [groups[row] for row in nodes[owners[seen]]])
        elif gene := next((gene for gene in genes if not np.isnan(own[gene]).all()), None):
            lines.set(array=ancestors[gene][nodes][owners[seen]], cmap=colormaps["viridis"].with_extremes(bad=_PLAIN))
            figure.colorbar(lines, ax=axes, label=gene, aspect=15, pad=0.01)
        else:
            lines.set(color=_PLAIN)
        axes.add_collection(lines, autolim=False)
        forks = segments[len(nodes) :, 0, 0]
        _time_axis(axes, max(last, 1), float(np.median(forks)) if len(forks) else last)
        axes.set_ylim(-1, len(own["id"]))
        axes.spines[["left", "top", "right"]].set_visible(False)
        who = f"the last {len(own['id'])} to die" if extinct else f"{len(own['id'])} survivors"
        roots = int((parents < 0).sum())
        axes.set_title(f"{kind}: {who}, from {roots} founder{'s' * (roots > 1)}", loc="left", fontsize="medium")
    return figure


def _colour_groups(axes: Axes, lines: LineCollection, groups: Sequence[Group | None]) -> None:
    """`groups` has one for each line. There is a key if it can tell them all apart."""
    lines.set(color=[group.colour if group else _PLAIN for group in groups])
    named = list(dict.fromkeys(group for group in groups if group))
    if 0 < len(named) == len({group.colour for group in named}):
        marks = [Line2D([], [], color=group.colour, linewidth=3, label=group.label) for group in named]
        axes.legend(handles=marks, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, handlelength=1)


def _subtree(ancestors: Table, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of these and their ancestors; and for each, its parent's place among those rows, or -1."""
    parents = np.searchsorted(ancestors["id"], ancestors["parent"])
    parents[ancestors["id"][parents] != ancestors["parent"]] = -1
    kept = np.zeros(len(parents), bool)
    for row in np.searchsorted(ancestors["id"], ids):
        while row >= 0 and not kept[row]:
            kept[row], row = True, parents[row]
    rows = np.flatnonzero(kept)
    return rows, np.where(parents[rows] < 0, -1, np.searchsorted(rows, parents[rows]))


def _segments(parents: np.ndarray, born: np.ndarray, tip_ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A level line for each life, then an upright one for each fork; and whose each is. Times count back from the end.

    A tip has a lane of its own. Any other ancestor runs in the lane of its youngest child, until that child's birth.
    """
    count = len(parents)
    is_tip = ~np.isnan(tip_ends)
    widths = np.append(is_tip, False).astype(int)  # the extra place is for the founders' parent, -1
    for node in reversed(range(count)):
        widths[parents[node]] += widths[node]
    free = np.zeros(count + 1, int)
    for node in range(count):  # older children take the first lanes, so that no lines cross
        free[node] = free[parents[node]]
        free[parents[node]] += widths[node]
    lanes = free[:count] - ~is_tip
    ends = np.append(np.where(is_tip, tip_ends, np.inf), 0)
    np.minimum.at(ends, parents, born)
    forks = np.flatnonzero((parents >= 0) & (lanes != lanes[parents]))
    level = np.stack([born, lanes, ends[:count], lanes], axis=1)
    upright = np.stack([born[forks], lanes[parents[forks]], born[forks], lanes[forks]], axis=1)
    return np.concatenate([level, upright]).reshape(-1, 2, 2), np.concatenate([np.arange(count), forks])


def _coarsened(segments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Far back, many lives in a row fall within one pixel. Round their times, and say which lines are still needed."""
    times, lanes = segments.T
    fractions, exponents = np.frexp(times)
    rounded = np.ldexp(np.floor(fractions * 2**_TIME_BITS), exponents - _TIME_BITS)
    needed = (rounded[0] != rounded[1]) | (lanes[0] != lanes[1]) | (exponents[0] <= _TIME_BITS)
    return np.stack([rounded, lanes]).T, needed


def _time_axis(axes: Axes, last: int, usual_fork: float) -> None:
    """Where most forks are recent, the distant past is squeezed, so that they can be told apart."""
    label = f"ticks before tick {last:,}"
    if usual_fork < last / 5:
        width = max(usual_fork / 2, 1)
        axes.set_xscale("asinh", linear_width=width)
        marks = LogLocator(subs=(1, 3) if last < 2000 * width else (1,)).tick_values(width, last)
        axes.set_xticks([0, *(mark for mark in marks if width <= mark <= last)])
        axes.xaxis.set_minor_locator(NullLocator())
        label += " (the distant past is squeezed)"
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.set(xlim=(last, 0), xlabel=label)
