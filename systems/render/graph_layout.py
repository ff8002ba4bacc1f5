"""Where a brain's neurons, links and labels go. The figure and the window's inspector both draw this."""

import math
from dataclasses import dataclass

import numpy as np

from ...brains.protocol import Graph, Link, Node


@dataclass(frozen=True)
class GraphLayout:
    """Everything lies in the unit square, with y down."""

    places: dict[int, tuple[float, float]]
    outlines: list[np.ndarray]
    extent: tuple[float, float] | None
    """The width and height that the square stands for, if the neurons have places of their own."""

    def is_straight(self, link: Link) -> bool:
        return self.places[link.target][0] > self.places[link.source][0]

    def path(self, link: Link) -> np.ndarray:
        """Points along a link. One that runs backwards bows, so as not to hide another; one to itself is a loop."""
        start, end = np.array(self.places[link.source]), np.array(self.places[link.target])
        if link.source == link.target:
            turns = np.linspace(0, 2 * math.pi, 17)
            return start + np.column_stack([0.022 * np.sin(turns), 0.035 * (np.cos(turns) - 1)])
        along = np.linspace(0, 1, 17)[:, None]
        dx, dy = end - start
        if self.is_straight(link):
            return start + along * (end - start)
        return start + along * (end - start) + along * (1 - along) * 0.45 * np.array([-dy, dx])

    def label_heights(self, nodes: list[Node], gap: float) -> list[float]:
        """Heights for a column of labels: as near their nodes as they can be while `gap` apart."""
        gap = min(gap, 1 / max(len(nodes) - 1, 1))
        order = np.argsort([self.places[node.key][1] for node in nodes], kind="stable")
        steps = gap * np.arange(len(nodes))
        wanted = np.array([self.places[nodes[at].key][1] for at in order]) - steps
        middle = (np.maximum.accumulate(wanted) + np.minimum.accumulate(wanted[::-1])[::-1]) / 2
        heights = np.empty(len(nodes))
        heights[order] = np.clip(middle, 0, 1 - steps.max(initial=0)) + steps
        return heights.tolist()


def lay_out(graph: Graph) -> GraphLayout:
    if not graph.nodes or any(node.place is None for node in graph.nodes):
        return GraphLayout(_in_layers(graph), [], None)
    outlines = [np.array(outline, float) for outline in graph.outlines]
    points = np.array([node.place for node in graph.nodes], float)
    everything = np.concatenate([points, *outlines])
    low, extent = everything.min(axis=0), np.ptp(everything, axis=0)

    def fitted(points: np.ndarray) -> np.ndarray:
        shares = np.divide(points - low, extent, out=np.full(points.shape, 0.5), where=extent > 0)
        return shares * (1, -1) + (0, 1)

    places = {node.key: (x, y) for node, (x, y) in zip(graph.nodes, fitted(points).tolist(), strict=True)}
    return GraphLayout(places, [fitted(outline) for outline in outlines], (float(extent[0]), float(extent[1])))


def _in_layers(graph: Graph) -> dict[int, tuple[float, float]]:
    depths = _depths(graph)
    last = max(depths.values(), default=0) + 1
    columns: dict[int, list[int]] = {}
    for node in graph.nodes:
        columns.setdefault({"input": 0, "output": last}.get(node.role) or depths.get(node.key, 0), []).append(node.key)
    places: dict[int, tuple[float, float]] = {}
    neighbours: dict[int, list[int]] = {node.key: [] for node in graph.nodes}
    for link in graph.links:
        neighbours[link.source].append(link.target)
        neighbours[link.target].append(link.source)

    def height(key: int) -> float:
        return float(np.mean([places[other][1] for other in neighbours[key] if other in places] or [0.5]))

    for depth in sorted(columns, key=lambda depth: depth % last):  # the channels first, in their own order
        keys, x, shift = columns[depth], depth / last, 0.0
        if 0 < depth < last:
            keys = sorted(keys, key=height)
            shift = _clearest_shift(graph, places, x, len(keys))
        places |= {key: (x, (at + 0.5 + shift) / len(keys)) for at, key in enumerate(keys)}
    return places


def _clearest_shift(graph: Graph, places: dict[int, tuple[float, float]], x: float, count: int) -> float:
    """How far to slide a column of neurons, so that links which skip it do not seem to pass through them."""
    ends = [
        (places[link.source], places[link.target])
        for link in graph.links
        if {link.source, link.target} <= places.keys()
    ]
    crossings = [y1 + (y2 - y1) * (x - x1) / (x2 - x1) for (x1, y1), (x2, y2) in ends if x1 < x < x2]
    shifts = np.array([0, -0.1, 0.1, -0.2, 0.2, -0.3, 0.3, -0.4, 0.4])
    heights = (np.arange(count) + 0.5 + shifts[:, None]) / count
    return float(shifts[abs(heights[..., None] - np.array(crossings)).min(axis=(1, 2), initial=0.08).argmax()])


def _depths(graph: Graph) -> dict[int, int]:
    """Each hidden neuron's layer: one past its deepest source. A link that closes a cycle does not count."""
    sources: dict[int, set[int]] = {node.key: set() for node in graph.nodes if node.role == "hidden"}
    pairs = {(link.source, link.target) for link in graph.links}
    for source, target in pairs:
        if source in sources and target in sources and (target, source) not in pairs:
            sources[target].add(source)
    depths: dict[int, int] = {}
    while sources:
        waiting = {key: len(feeds - depths.keys()) for key, feeds in sources.items()}
        for key in [key for key, count in waiting.items() if not count] or [min(waiting, key=waiting.__getitem__)]:
            depths[key] = 1 + max((depths.get(source, 0) for source in sources.pop(key)), default=0)
    return depths
