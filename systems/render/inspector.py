"""The panel about one entity: its components and its brain, as they are now."""

import dataclasses
import math
from typing import Any

import numpy as np

from ...brains.protocol import Graph, Node
from ...ecs import World
from ...ecs.runtime.export import as_table
from ..brain import brain_graph
from .canvas import Box, Canvas, shortened, text_width
from .colours import ACCENT, EXCITES, HIDDEN, INHIBITS, INPUT, OUTPUT, WHITE, Theme, mix, pixel
from .graph_layout import GraphLayout, lay_out
from .legend import number
from .scene import Scene
from .styles import KindStyle

_ROW, _TEXT = 17, 11
_ROLES = {"input": (pixel(INPUT), "square"), "hidden": (pixel(HIDDEN), "circle"), "output": (pixel(OUTPUT), "rhombus")}
_EXCITES, _INHIBITS = pixel(EXCITES), pixel(INHIBITS)
_MOST_LINKS = 600  # the strongest; more would only be slow


class Inspector:
    """It keeps the last that it saw of an entity that has died."""

    def __init__(self, id: int, style: KindStyle, arena: int) -> None:
        self.id, self.style, self._arena = id, style, arena
        self.alive = True
        self.fields: dict[str, str] = {}
        self.graph: Graph | None = None
        self.learning: set[tuple[int, int]] = set()
        """The links whose weights have changed since the tick that was shown before."""
        self.scrolled = 0
        self._tick = -1
        self._signals: dict[int, float | None] = {}
        self._laid_out: tuple[Any, GraphLayout] | None = None

    def update(self, world: World, scene: Scene) -> None:
        found = scene.find(self.id)
        self.alive = found is not None
        if found is None or scene.tick == self._tick:
            return
        crowd, at = found
        colour = int(np.broadcast_to(crowd.colours, crowd.x.shape)[at])
        self._tick, self.style, row = (
            scene.tick,
            dataclasses.replace(crowd.style, colour=colour),
            crowd.rows[at : at + 1],
        )
        layout = world.scenario.rows[self.style.name]
        values = {name: column[0].item() for name, column in as_table(layout, row).items()}
        graph = brain_graph(world, self.style.name, self.id, self._arena)
        before = {(link.source, link.target): link.weight for link in self.graph.links} if self.graph else {}
        after = {(link.source, link.target): link.weight for link in graph.links} if graph else {}
        self.graph, self.learning = graph, {pair for pair in after if before.get(pair, after[pair]) != after[pair]}
        nodes = graph.nodes if graph else ()
        self._signals = {node.key: values.get(node.label, node.signal) for node in nodes}
        # Channels stand beside their neurons, and the brain's bookkeeping would tell nobody anything.
        shown = {node.label for node in nodes}
        self.fields = {"age": f"{scene.tick - values['born']:,} ticks", "parent": str(values["parent"] or "none")} | {
            name: number(value) if isinstance(value, float) else str(value)
            for name, value in values.items()
            if "." in name and name not in shown and not name.startswith("brain.")
        }

    def paint(self, canvas: Canvas, box: Box, theme: Theme) -> None:
        style, y = self.style, box.top + 10
        canvas.marks(style.shape, box.left + 8, y, 8, style.colour)
        canvas.text(box.left + 23, y, shortened(f"{style.name} {self.id}", box.width - 170, 15), theme.ink, 15)
        if not self.alive:
            canvas.text(box.right, y, f"dead; as at tick {self._tick:,}", _INHIBITS, 12, align=1)
        room = box.height - 26 - (max(box.height * 0.5, 120) if self.graph else 0)
        bottom = self._paint_fields(canvas, Box(box.left, y + 16, box.right, y + 16 + room), theme)
        if self.graph and box.bottom - bottom > 70:
            self._paint_brain(canvas, self.graph, Box(box.left, bottom + 8, box.right, box.bottom), theme)

    def _paint_fields(self, canvas: Canvas, box: Box, theme: Theme) -> float:
        """Two columns, which scroll if they do not fit. Gives where they end."""
        needed, fitting = math.ceil(len(self.fields) / 2), max(int(box.height // _ROW), 2)
        rows = needed if needed <= fitting else fitting - 1
        self.scrolled = min(max(self.scrolled, 0), needed - rows)
        width = box.width / 2 - 8
        for at, (name, value) in enumerate(self.fields.items()):
            column, row = divmod(at, needed)
            if 0 <= row - self.scrolled < rows:
                x, y = box.left + column * (width + 16), box.top + (row - self.scrolled + 0.5) * _ROW
                taken = canvas.text(x + width, y, shortened(value, width * 0.55, _TEXT), theme.ink, _TEXT, align=1)
                canvas.text(x, y, shortened(name, width - taken - 5, _TEXT), theme.muted, _TEXT)
        if rows < needed:
            canvas.text(box.centre[0], box.top + (rows + 0.5) * _ROW, "scroll for more", ACCENT, _TEXT, align=0.5)
        return box.top + min(needed, fitting) * _ROW

    def _paint_brain(self, canvas: Canvas, graph: Graph, box: Box, theme: Theme) -> None:
        canvas.fill(box, theme.floor)
        canvas.outline(box, theme.rule)
        canvas = canvas.within(box)
        x = box.left + 8
        for name, colour in ("excites", _EXCITES), ("inhibits", _INHIBITS), ("learning", ACCENT):
            canvas.lines([x, box.bottom - 10, x + 12, box.bottom - 10], colour, 2)
            x += 30 + canvas.text(x + 17, box.bottom - 10, name, theme.muted, 10)
        shape = [(node.key, node.place) for node in graph.nodes], len(graph.links)
        if not self._laid_out or self._laid_out[0] != shape:
            self._laid_out = shape, lay_out(graph)
        layout = self._laid_out[1]
        inputs, outputs = ([node for node in graph.nodes if node.role == role] for role in ("input", "output"))
        left, right = (
            min(max((text_width(node.label, 10) for node in nodes), default=0), 96) + 20 for nodes in (inputs, outputs)
        )
        plot = Box(box.left + left, box.top + 16, box.right - right, box.bottom - 38)
        origin, sides = np.array([plot.left, plot.top]), np.array([plot.width, plot.height])
        for outline in layout.outlines:
            corners = np.concatenate([outline, outline[:1]]) * sides + origin
            canvas.curves(corners[:, 0], corners[:, 1], theme.rule)
        links = sorted((link for link in graph.links if link.used), key=lambda link: abs(link.weight))[-_MOST_LINKS:]
        for link in [link for link in graph.links if not link.used][:_MOST_LINKS]:
            points = layout.path(link) * sides + origin
            canvas.lines(np.hstack([points[:-1:2], points[1::2]]), theme.rule)  # dashed
        strongest = max([1.0, *(abs(link.weight) for link in links)])
        for link in links:
            x, y = (layout.path(link) * sides + origin).T
            width = 0.7 + 2.6 * abs(link.weight) / strongest
            if (link.source, link.target) in self.learning:
                canvas.curves(x, y, ACCENT, width + 2.2, 0.7)
            lit = 0.6 if (signal := self._signals[link.source]) is None else 0.28 + 0.72 * _brightness(signal)
            canvas.curves(x, y, mix(theme.floor, _EXCITES if link.weight >= 0 else _INHIBITS, lit), width)
        self._paint_labels(canvas, layout, inputs, plot, plot.left - 13, 1, theme)
        self._paint_labels(canvas, layout, outputs, plot, plot.right + 13, 0, theme)
        radius = min(max(plot.height / max(len(inputs), len(outputs), len(graph.nodes) / 3, 1) / 2.4, 2.5), 6)
        for node in sorted(graph.nodes, key=lambda node: node.used):
            (x, y), (colour, mark) = layout.places[node.key] * sides + origin, _ROLES[node.role]
            signal = self._signals[node.key] or 0.0
            lit = _brightness(signal)
            if node.used:
                canvas.lines([x, y, x, y], colour if signal > 0 else _INHIBITS, radius * (2 + 2 * lit), 0.45 * lit)
            lit *= signal > 0
            colour = mix(mix(colour, theme.floor, 0.35), mix(colour, WHITE, 0.55), lit) if node.used else theme.rule
            canvas.marks(mark, x, y, radius * (0.8 if mark == "square" else 1) * (1 if node.used else 0.6), colour)

    def _paint_labels(
        self, canvas: Canvas, layout: GraphLayout, nodes: list[Node], plot: Box, x: float, align: int, theme: Theme
    ) -> None:
        """Each channel's name, with its value beneath if there is room."""
        room = plot.height / max(len(nodes) - 1, 1)
        if room < 9:
            return
        with_values = room >= 24
        for node, height in zip(
            nodes, layout.label_heights(nodes, (25 if with_values else 11) / plot.height), strict=True
        ):
            y, signal = plot.top + height * plot.height, self._signals[node.key]
            if layout.extent:
                across, down = layout.places[node.key]
                canvas.lines([x, y, plot.left + across * plot.width, plot.top + down * plot.height], theme.rule, 0.8)
            if with_values and signal is not None:
                canvas.text(x, y + 6, number(round(signal, 3)), theme.ink, 10, align)
                y -= 5
            canvas.text(x, y, shortened(node.label, 96, 10), theme.muted, 10, align)


def _brightness(signal: float) -> float:
    return min(1.0, abs(signal))
