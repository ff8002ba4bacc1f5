"""Painting a live brain, from the data of a graph widget."""

from typing import Any

import numpy as np

from .canvas import Box, Canvas, shortened, text_width
from .colours import ACCENT, EXCITES, HIDDEN, INHIBITS, INPUT, OUTPUT, WHITE, Theme, mix, pixel
from .legend import number

_ROLES = {"input": (pixel(INPUT), "square"), "hidden": (pixel(HIDDEN), "circle"), "output": (pixel(OUTPUT), "rhombus")}
_EXCITES, _INHIBITS = pixel(EXCITES), pixel(INHIBITS)
_WIDEST_LABEL = 84


def brain_height(graph: dict[str, Any]) -> int:
    """With room for each channel's name and value, if there are not too many."""
    most = max(len(_side(graph, role)) for role in ("input", "output"))
    return min(max(54 + 25 * (most - 1), 200), 340)


def paint_brain(canvas: Canvas, box: Box, theme: Theme, graph: dict[str, Any]) -> None:
    canvas.fill(box, theme.floor)
    canvas.outline(box, theme.rule)
    canvas, x = canvas.within(box), box.left + 8
    for name, colour in ("excites", _EXCITES), ("inhibits", _INHIBITS), ("learning", ACCENT):
        canvas.lines([x, box.bottom - 10, x + 12, box.bottom - 10], colour, 2)
        x += 30 + canvas.text(x + 17, box.bottom - 10, name, theme.muted, 10)
    nodes, inputs, outputs = graph["nodes"], _side(graph, "input"), _side(graph, "output")
    left, right = (
        min(max((text_width(node["label"], 10) for node in side), default=0), _WIDEST_LABEL) + 18
        for side in (inputs, outputs)
    )
    plot = Box(box.left + left, box.top + 16, box.right - right, box.bottom - 38)
    origin, sides = np.array([plot.left, plot.top]), np.array([plot.width, plot.height])
    places = np.array([(node["x"], node["y"]) for node in nodes]).reshape(-1, 2) * sides + origin
    for outline in graph["outlines"]:
        corners = np.array([*outline, outline[0]]) * sides + origin
        canvas.curves(corners[:, 0], corners[:, 1], theme.rule)
    _paint_links(canvas, theme, graph, places, origin, sides)
    _paint_labels(canvas, theme, inputs, plot, plot.left - 12, 1)
    _paint_labels(canvas, theme, outputs, plot, plot.right + 12, 0)
    radius = min(max(plot.height / max(len(inputs), len(outputs), len(nodes) / 3, 1) / 2.4, 2.5), 6)
    for node, (x, y) in sorted(zip(nodes, places.tolist(), strict=True), key=lambda pair: pair[0]["used"]):
        (colour, mark), signal = _ROLES[node["role"]], node["signal"] or 0.0
        lit = round(min(1.0, abs(signal)), 2)
        if node["used"]:
            canvas.lines([x, y, x, y], colour if signal > 0 else _INHIBITS, radius * (2 + 2 * lit), 0.45 * lit)
        colour = mix(mix(colour, theme.floor, 0.35), mix(colour, WHITE, 0.55), lit * (signal > 0))
        size = radius * (0.8 if mark == "square" else 1) * (1 if node["used"] else 0.6)
        canvas.marks(mark, x, y, size, colour if node["used"] else theme.rule)


def _side(graph: dict[str, Any], role: str) -> list[dict[str, Any]]:
    return [node for node in graph["nodes"] if node["role"] == role]


def _paint_links(canvas: Canvas, theme: Theme, graph: dict[str, Any], places: Any, origin: Any, sides: Any) -> None:
    strongest = max([1.0, *(abs(link["weight"]) for link in graph["links"] if link["used"])])
    pieces, ends = [], places.tolist()  # each is the two ends of a line, its colour and its width
    for link in graph["links"]:
        start, end = ends[link["source"]], ends[link["target"]]
        if link["path"] is None and link["used"]:
            lines = [start + end]
        else:
            points = np.linspace(start, end, 17) if link["path"] is None else np.array(link["path"]) * sides + origin
            lines = np.hstack([points[:-1], points[1:]])[:: 1 if link["used"] else 2].tolist()  # or dashed
        signal, width = graph["nodes"][link["source"]]["signal"], 0.7 + 2.6 * abs(link["weight"]) / strongest
        lit = 0.6 if signal is None else round(0.28 + 0.72 * min(1.0, abs(signal)), 2)
        colour = mix(theme.floor, _EXCITES if link["weight"] >= 0 else _INHIBITS, lit)
        strokes = [(mix(theme.floor, ACCENT, 0.7), width + 2.2)] * link["learning"] + [(colour, width)]
        pieces += [(*line, *stroke) for stroke in (strokes if link["used"] else [(theme.rule, 1)]) for line in lines]
    table = np.array(pieces).reshape(-1, 6)
    canvas.lines(table[:, :4], table[:, 4], table[:, 5])


def _paint_labels(canvas: Canvas, theme: Theme, nodes: list[dict[str, Any]], plot: Box, x: float, align: int) -> None:
    """Each channel's name, with its value beneath if there is room."""
    room = plot.height / max(len(nodes) - 1, 1)
    for node in nodes if room >= 9 else ():
        y = plot.top + node["label_y"] * plot.height
        canvas.lines(
            [x + (4 if align else -4), y, plot.left + node["x"] * plot.width, plot.top + node["y"] * plot.height],
            theme.rule,
            0.8,
        )
        if room >= 24 and node["signal"] is not None:
            canvas.text(x, y + 6, number(round(node["signal"], 2)), theme.ink, 10, align)
            y -= 5
        canvas.text(x, y, shortened(node["label"], _WIDEST_LABEL, 10), theme.muted, 10, align)
