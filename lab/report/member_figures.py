"""The figures of what a search has left behind: an archive, a front or a last generation."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..store.folder import population_files
from ..store.records import Missing
from .charts import INK, MOST_PANELS, MUTED, RULE, colour, dress, key, panels, plain, shortened
from .sources import Source, chosen, history_of

if TYPE_CHECKING:
    from ...evolution import Scores

_MOST_NUMBERED = 10


def scores_of(folder: Source, role: str | None, sort: str | None = None) -> "tuple[str, Scores]":
    """The role that is meant, and the scores of its population, if that is of this sort."""
    record, role, _ = history_of(folder, role)
    if file := population_files(record.folder).get(role):
        from ...evolution import Scores  # it loads numba, which other reports do without

        if sort in (None, (scores := Scores.load(file)).sort):
            return role, scores
    raise Missing(f"{record.folder} holds no {sort or 'population'} of {role!r}.")


def archive_figure(folder: Source, role: str | None = None, by: str = "fitness") -> Figure:
    """Each cell in the colour of its elite's fitness or other measure. Past two axes, each pair shows its fittest."""
    role, scores = scores_of(folder, role, "archive")
    assert scores.cells is not None and scores.holds is not None
    values, names = scores.columns[chosen("measure", [by], scores.columns)[0]], list(scores.axes)
    pairs = _pairs(len(names)) or [(0, None)]
    figure, charts = panels(f"Archive: {plain(role, 40)}", len(pairs), 4.6 if len(names) == 2 else 3.2)
    known = values[np.isfinite(values)]
    limits = {"vmin": known.min(), "vmax": known.max()} if len(known) else {}
    for axes, (across, up) in zip(charts, pairs, strict=True):
        sides = scores.axes[names[across]], (0, 1, 1) if up is None else scores.axes[names[up]]
        places = np.column_stack(
            [scores.cells[:, across], 0 * scores.cells[:, 0] if up is None else scores.cells[:, up]]
        )
        shown = np.unique(places, axis=0, return_index=True)[1]  # the first in a place is the fittest
        heat = np.full([int(side[2]) for side in sides], np.nan)
        heat[tuple(places[shown].T)] = values[shown]
        extent = sides[0][0], sides[0][1], sides[1][0], sides[1][1]
        image = axes.imshow(heat.T, origin="lower", extent=extent, aspect="auto", interpolation="nearest", **limits)
        _dress(axes, names[across], "" if up is None else names[up]).set_facecolor(RULE)
        if up is None:
            axes.set_yticks([])
        low, high, count = np.array(sides).T
        strays = low + (places[shown[~scores.holds[shown]]] + 0.5) * (high - low) / count
        axes.scatter(
            strays[:, 0],
            strays[:, 1],
            s=min((70 / count.max()) ** 2, 16),
            c="white",
            edgecolors=INK,
            linewidths=4 / max(count.max(), 10),
        )
    bar = figure.colorbar(image, ax=charts, aspect=30)
    bar.set_label(plain(by, 40), color=MUTED)
    bar.ax.tick_params(labelcolor=MUTED)
    stray = Line2D([], [], linestyle="", marker="o", markersize=4, color=INK, markerfacecolor="white")
    marks = {"empty": Patch(color=RULE)} | ({} if scores.holds.all() else {"its elite lands elsewhere": stray})
    key(figure, list(marks.values()), list(marks))
    return figure


def front_figure(folder: Source, role: str | None = None) -> Figure:
    """The members of a front, for each pair of objectives. Some have their numbers."""
    role, scores = scores_of(folder, role, "front")
    assert scores.holds is not None
    names, holds = list(scores.objectives), scores.holds
    pairs = _pairs(len(names))
    figure, charts = panels(f"Front: {plain(role, 40)}", len(pairs), 3.8 if len(pairs) == 1 else 3.2)
    for axes, pair in zip(charts, pairs, strict=True):
        x, y = (scores.columns[names[side]] for side in pair)
        _dress(axes, *(f"{shortened(names[side], 30)} ({_better(scores, names[side])} is better)" for side in pair))
        axes.grid(color=RULE, linewidth=0.8)
        handles = [
            axes.scatter(x[holds], y[holds], 26, color=colour(0), zorder=3),
            axes.scatter(x[~holds], y[~holds], 22, facecolors="none", edgecolors="#8793a1"),
        ]
        for number in landmarks(scores):
            axes.annotate(
                str(number), (x[number], y[number]), (4, 4), textcoords="offset points", fontsize=8, color=INK
            )
    if not holds.all():
        key(figure, handles, ["beaten by none", "beaten in unseen arenas"])
    return figure


def members_figure(folder: Source, role: str | None = None, names: Sequence[str] | None = None) -> Figure:
    """How the fitness and each measure are spread over a population's members."""
    role, scores = scores_of(folder, role)
    columns = scores.columns
    names = chosen("measure", names, columns)[:MOST_PANELS]
    figure, charts = panels(f"Members: {plain(role, 40)}", len(names), 3.0 if len(names) == 1 else 2.2)
    for axes, name in zip(charts, names, strict=True):
        values = columns[name][np.isfinite(columns[name])]
        alike = len(values) and np.allclose(values, values[0], rtol=1e-9, atol=0)
        dress(axes, y="members", title=plain(name, 40), whole_x=False)
        axes.hist(np.full_like(values, values[0]) if alike else values, 21, color=colour(0))
        axes.locator_params(axis="y", integer=True)
    return figure


def landmarks(scores: "Scores") -> list[int]:
    """The best members of a front in each objective, and a few well spread between, in the order of the first."""
    assert scores.holds is not None
    members = np.flatnonzero(scores.holds)
    if not len(members):
        return []
    first, *_ = columns = [scores.columns[name][members] for name in scores.objectives]
    wishes = scores.objectives.values()
    picks = {int(own.argmax() if wish == "most" else own.argmin()) for own, wish in zip(columns, wishes, strict=True)}
    points = np.column_stack([own / (np.ptp(own) or 1) for own in columns])
    while len(picks) < _MOST_NUMBERED:
        gaps = np.linalg.norm(points[:, None] - points[list(picks)], axis=2).min(axis=1)
        if gaps.max() < 0.04:  # their numbers would overlap
            break
        picks.add(int(gaps.argmax()))
    return members[sorted(picks, key=lambda pick: first[pick])].tolist()


def _pairs(count: int) -> list[Any]:
    return list(itertools.islice(itertools.combinations(range(count), 2), MOST_PANELS))


def _better(scores: "Scores", name: str) -> str:
    return "more" if scores.objectives[name] == "most" else "less"


def _dress(axes: Axes, x: str, y: str) -> Axes:
    dress(axes, plain(x), plain(y), whole_x=False).grid(False)
    return axes
