"""A brain as a matplotlib figure."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon

from ...brains.protocol import Graph
from ...ecs import EcotopeError
from .colours import EXCITES, HIDDEN, INHIBITS, INPUT, OUTPUT
from .graph_layout import GraphLayout, lay_out

_INK, _FAINT, _QUAD = "#1a2029", "#8f98a3", "#7c6fd0"
_ROLES = {"input": (INPUT, "s"), "hidden": (HIDDEN, "o"), "output": (OUTPUT, "D")}
_MOST_ARROWS = 150


def draw_graph(graph: Graph | None, title: str | None = None) -> Figure:
    """A network where it grew, or else in layers. What is pruned or disabled is hollow and dotted."""
    if graph is None:
        raise EcotopeError("this brain has no network to draw: its genome is invalid, or its family gives no graph.")
    layout = lay_out(graph)
    tallest = max(sum(node.role == role for node in graph.nodes) for role in ("input", "output"))
    height = min(max(5.2, 0.24 * tallest + 1.4), 30)
    figure = Figure(figsize=(9, height), dpi=150, facecolor="white")
    figure.set_layout_engine("constrained", w_pad=0.15, h_pad=0.1)
    axes = figure.add_subplot(xlim=(-0.06, 1.06), ylim=(1.05, -0.05))
    axes.set_axis_off()
    if title:
        figure.suptitle(title, color=_INK, fontsize=13, parse_math=False)
    quad: dict[str, Any] = {"facecolor": to_rgba(_QUAD, 0.07), "edgecolor": to_rgba(_QUAD, 0.55), "linewidth": 0.8}
    for outline in layout.outlines:
        axes.add_patch(Polygon(outline, **quad))
    key = [*_draw_nodes(axes, graph, layout, height), *_draw_links(axes, graph, layout)]
    key += [Patch(label="quadrilateral", **quad)] * bool(layout.outlines)
    if key:
        options: dict[str, Any] = {"fontsize": 9, "columnspacing": 1.3, "handlelength": 1.5, "handletextpad": 0.5}
        figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False, **options)
    return figure


def _draw_nodes(axes: Axes, graph: Graph, layout: GraphLayout, height: float) -> list[Any]:
    size = float(np.clip(4000 / max(len(graph.nodes), 1), 22, 130))
    key = []
    for role, (colour, marker) in _ROLES.items():
        nodes = [node for node in graph.nodes if node.role == role]
        if not nodes:
            continue
        x, y = np.array([layout.places[node.key] for node in nodes]).T
        faces = [colour if node.used else "white" for node in nodes]
        edges = ["white" if node.used else colour for node in nodes]
        axes.scatter(x, y, size, faces, marker=marker, edgecolors=edges, linewidths=0.9, zorder=4, clip_on=False)
        key.append(Line2D([], [], color=colour, marker=marker, linestyle="", label=role))
        if role == "hidden":
            for node in nodes if len(nodes) <= 30 else ():
                name = axes.annotate(node.label, layout.places[node.key], (0, -14), textcoords="offset points")
                name.set(ha="center", fontsize=7.5, color="#56606c", parse_math=False, zorder=5)
            continue
        margin, align = (-0.05, "right") if role == "input" else (1.05, "left")
        for node, at in zip(nodes, layout.label_heights(nodes, 0.25 / height), strict=True):
            ink = _INK if node.used else "#7b8591"
            axes.text(margin, at, node.label, ha=align, va="center", fontsize=9.5, color=ink, parse_math=False)
            if layout.extent and node.label:
                x, y = layout.places[node.key]
                axes.plot([margin + (0.5 - margin) * 0.012, x], [at, y], color=colour, linewidth=0.5, alpha=0.45)
    if not all(node.used for node in graph.nodes):
        label = "pruned" if layout.extent else "unused"
        key.append(Line2D([], [], color=HIDDEN, marker="o", markerfacecolor="white", linestyle="", label=label))
    return key


def _draw_links(axes: Axes, graph: Graph, layout: GraphLayout) -> list[Any]:
    used = sorted((link for link in graph.links if link.used), key=lambda link: abs(link.weight))
    unused = [link for link in graph.links if not link.used]
    strongest = max((abs(link.weight) for link in used), default=0.0) or 1.0
    crowding = float(np.clip(60 / max(len(used), 1), 0.4, 1))
    dotted: dict[str, Any] = {"color": _FAINT, "linewidth": 1.0, "linestyle": ":"}
    axes.add_collection(LineCollection([layout.path(link) for link in unused], zorder=2, clip_on=False, **dotted))
    paths, shares = [layout.path(link) for link in used], [abs(link.weight) / strongest for link in used]
    colours = [
        to_rgba(EXCITES if link.weight >= 0 else INHIBITS, 0.5 + 0.45 * share)
        for link, share in zip(used, shares, strict=True)
    ]
    widths = [0.8 + 2.4 * share * crowding for share in shares]
    axes.add_collection(LineCollection(paths, colors=colours, linewidths=widths, zorder=3, clip_on=False))
    for path, colour, width in zip(paths, colours, widths, strict=True) if len(used) <= _MOST_ARROWS else ():
        arrow = {"arrowstyle": "-|>", "color": colour, "linewidth": 0, "mutation_scale": 7 + 3.5 * width}
        tail = path[11] + 0.9 * (path[12] - path[11])
        axes.annotate("", path[12], tail, arrowprops=arrow | {"shrinkA": 0, "shrinkB": 0}, zorder=3)
    key = [
        Line2D(
            [], [], color=colour, linewidth=2.2, label=f"weight up to {extreme:+.3g}".replace("up to -", "down to -")
        )
        for colour, extreme in (
            (EXCITES, max((link.weight for link in used if link.weight > 0), default=0)),
            (INHIBITS, min((link.weight for link in used if link.weight < 0), default=0)),
        )
        if extreme
    ]
    return key + [Line2D([], [], label="pruned link" if layout.extent else "disabled", **dotted)] * bool(unused)
