"""The figures of a training. Each is of one role, which need not be named if there is only one."""

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from ...ecs import EcotopeError
from ..store.folder import PATHS, champion_files, path_files, read_json
from ..store.records import Missing
from .charts import HALF, INK, MOST_PANELS, MUTED, colour, dress, key, line, new_figure, panels, plain, shortened
from .sources import Row, Source, chosen, column, history_of

_MOST_STAGE_MARKS = 20
_DRAWN_ELSEWHERE = {
    "generation", "stage", "best", "mean", "sd", "worst", "nodes", "links", "agent_steps", "genetic_distance"
}  # fmt: skip


def fitness_figure(folder: Source, role: str | None = None) -> Figure:
    """The best, mean and worst fitness of each generation, and a standard deviation to either side of the mean."""
    _, role, rows = history_of(folder, role)
    figure = new_figure(f"Fitness: {plain(role, 40)}")
    axes = _over_generations(figure.add_subplot(), rows, "fitness")
    best, mean, sd, worst = (column(rows, name) for name in ("best", "mean", "sd", "worst"))
    x = np.arange(len(rows))
    low, high = np.maximum(mean - sd, worst), np.minimum(mean + sd, best)
    handles = [
        line(axes, x, best, colour(1), zorder=4),
        line(axes, x, mean, colour(0), zorder=3),
        axes.fill_between(x, low, high, color=colour(0), alpha=0.16, linewidth=0),
        line(axes, x, worst, "#8793a1", 1),
    ]
    key(figure, handles, ["best", "mean", "± 1 SD", "worst"])
    return figure


def means_figure(folder: Source, role: str | None = None, names: Sequence[str] | None = None) -> Figure:
    """Each measure's mean over the generation. An array counts as the mean of its elements."""
    _, role, rows = history_of(folder, role)
    names = chosen("measure", names, rows[-1].get("measures", ()))[:MOST_PANELS]
    if not names:
        raise Missing(f"the history of {role!r} has no measures.")
    figure, charts = panels(f"Measures: {plain(role, 40)}", len(names), 3.0 if len(names) == 1 else 2.2)
    for axes, name in zip(charts, names, strict=True):
        means = [np.array(row["measures"].get(name), float).mean() for row in rows]
        line(dress(axes, "generation", title=plain(name, 40)), range(len(rows)), means, colour(0))
    return figure


def traits_figure(folder: Source, role: str | None = None) -> Figure:
    """Each gene in the fittest genome and in the population. An array counts as the mean of its elements."""
    _, role, rows = history_of(folder, role)
    names = list(rows[-1].get("traits", ()))[:MOST_PANELS]
    if not names:
        raise Missing(f"the genomes of {role!r} have no traits.")
    figure, charts = panels(f"Traits: {plain(role, 40)}", len(names), 3.0 if len(names) == 1 else 2.2)
    x = np.arange(len(rows))
    for axes, name in zip(charts, names, strict=True):
        dress(axes, "generation", title=plain(name, 40))
        best, mean, sd = (column([row["traits"][name] for row in rows], part) for part in ("best", "mean", "sd"))
        handles = [
            line(axes, x, best, colour(1), zorder=4),
            line(axes, x, mean, colour(0), zorder=3),
            axes.fill_between(x, mean - sd, mean + sd, color=colour(0), alpha=0.16, linewidth=0),
        ]
    key(figure, handles, ["fittest", "mean", "± 1 SD"])
    return figure


def size_figure(folder: Source, role: str | None = None) -> Figure:
    """The nodes and links in use in each generation's best network."""
    _, role, rows = history_of(folder, role)
    sizes = {name: column(rows, name) for name in ("nodes", "links")}
    if np.isnan(sizes["nodes"]).all():
        raise Missing(f"the brains of {role!r} have no network to measure.")
    figure = new_figure(f"Size of the best network: {plain(role, 24)}")
    axes = _over_generations(figure.add_subplot(), rows, "in use")
    x = np.arange(len(rows))
    lines = [
        line(axes, x, size, colour(n), drawstyle="steps-mid") for n, size in zip((2, 6), sizes.values(), strict=True)
    ]
    axes.set_ylim(0, 1.08 * np.nanmax(list(sizes.values())) + 0.5)
    axes.locator_params(axis="y", integer=True, steps=[1, 2, 5, 10])
    key(figure, lines, list(sizes))
    return figure


def species_figure(folder: Source, role: str | None = None) -> Figure:
    """The size of each species, stacked from the oldest up, and the mean genetic distance."""
    _, role, rows = history_of(folder, role)
    ids = sorted({species["id"] for row in rows for species in row.get("species", ())})
    if not ids:
        raise Missing(f"the search for {role!r} has no species.")
    sizes, places = np.zeros((len(ids), len(rows))), {number: place for place, number in enumerate(ids)}
    for generation, row in enumerate(rows):
        for species in row.get("species", ()):
            sizes[places[species["id"]], generation] = species["size"]
    figure = new_figure(f"Species: {plain(role, 40)}", height=4.9)
    above, below = figure.subplots(2, sharex=True, height_ratios=[2.4, 1])
    _stack(_over_generations(above, rows, "genomes"), ids, sizes)
    above.set_xlabel("")
    line(dress(below, "generation", "mean genetic\ndistance"), range(len(rows)), column(rows, "genetic_distance"), INK)
    figure.align_ylabels()
    return figure


def _stack(axes: Axes, ids: list[int], sizes: np.ndarray) -> None:
    shades, tops = matplotlib.colormaps["Set3"], sizes.cumsum(axis=0)
    for number, size, top in zip(ids, sizes, tops, strict=True):
        alive = np.flatnonzero(size)
        if not len(alive):
            continue
        span = np.arange(alive[0], alive[-1] + 1)
        x, high, low = (span[:, None] + (-0.5, 0.5)).ravel(), top[span].repeat(2), (top - size)[span].repeat(2)
        axes.fill_between(x, low, high, facecolor=shades((number - 1) % shades.N), edgecolor="#6b7480", linewidth=0.3)
        middle = alive[len(alive) // 2]
        if size[middle] >= 0.06 * tops.max() and len(alive) >= 0.06 * len(size):
            axes.text(middle, top[middle] - size[middle] / 2, str(number), ha="center", va="center", fontsize=8)
    axes.set_ylim(0, tops.max())
    axes.locator_params(axis="y", integer=True, steps=[1, 2, 5, 10])


def search_figure(folder: Source, role: str | None = None) -> Figure:
    """Whatever else changed over the generations: the viable share, and the optimiser's own figures."""
    _, role, rows = history_of(folder, role)
    names = [name for name, value in rows[-1].items() if type(value) in (int, float) and name not in _DRAWN_ELSEWHERE]
    names = [name for name in names if len({row.get(name) for row in rows}) > 1]
    if not names:
        raise Missing(f"the search for {role!r} has no figures of its own that changed.")
    figure, charts = panels(f"The search: {plain(role, 36)}", len(names), 3.0 if len(names) == 1 else 2.2)
    for axes, name in zip(charts, names, strict=True):
        dress(axes, "generation", title="viable share" if name == "viable" else plain(name.replace("_", " "), 40))
        line(axes, range(len(rows)), column(rows, name), colour(0))
    return figure


def network_figure(folder: Source, role: str | None = None) -> Figure:
    """The champion's network. Before training ends, the last that was saved, if its family is a built-in one."""
    from ...brains import Genome  # these load numba, which other reports do without
    from ...systems.render import draw_graph

    record, role, _ = history_of(folder, role)
    graph = record.graphs.get(role)
    if record.result is None and (file := champion_files(record.folder).get(role)):
        with contextlib.suppress(EcotopeError):
            graph = Genome.load(file).graph()
    if graph is None:
        raise Missing(f"{record.folder} holds no network of {role!r} to draw.")
    return draw_graph(replace(graph, nodes=[replace(node, label=shortened(node.label, 28)) for node in graph.nodes]))


def path_figure(folder: Source, role: str | None = None) -> Figure:
    """The champion's path through a typical held-out arena, as it was traced when training ended."""
    from ...systems.render.path_figure import draw_traced
    from ...systems.render.paths import Paths

    record, role, _ = history_of(folder, role)
    if file := {file.stem: file for file in (record.folder / PATHS).glob("*.json")}.get(role):
        try:
            return draw_traced(Paths.model_validate(read_json(file, "path")))
        except (EcotopeError, ValueError, TypeError, OverflowError):
            raise EcotopeError(f"the path of {role!r} is damaged. Restore it from a copy.") from None
    if file := path_files(record.folder).get(role):
        return _stored_picture(file, role)
    raise Missing(f"{record.folder} holds no path of {role!r}. `draw_path` draws one from a world.")


def _stored_picture(file: Path, role: str) -> Figure:
    """The first release drew the path as training ended."""
    try:
        with Image.open(file, formats=["PNG"]) as image:
            pixels = np.asarray(image.convert("RGB"))
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise EcotopeError(f"the picture of the path of {role!r} is damaged. Restore it from a copy.") from None
    figure = Figure(figsize=(HALF, HALF * pixels.shape[0] / pixels.shape[1]), dpi=pixels.shape[1] / HALF)
    figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[]).imshow(pixels)
    return figure


def _over_generations(axes: Axes, rows: list[Row], label: str) -> Axes:
    """Generations are the role's own. Its stages are marked, and named where there is room."""
    dress(axes, "generation", label)
    stages = [(stage, len(list(group))) for stage, group in itertools.groupby(row["stage"] for row in rows)]
    start = 0
    for stage, length in stages if 1 < len(stages) <= _MOST_STAGE_MARKS else ():
        if start:
            axes.axvline(start - 0.5, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)), zorder=5)
        if length >= 0.04 * len(rows):
            name = f"stage {stage}" if length >= 0.12 * len(rows) else str(stage)
            style = {"ha": "center", "va": "bottom", "fontsize": 9, "color": MUTED}
            axes.text(start + (length - 1) / 2, 1.01, name, style, transform=axes.get_xaxis_transform())
        start += length
    return axes
