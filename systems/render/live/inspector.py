"""What is shown of one entity: its fields, its ancestors and its brain, as they are now."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ....brains.protocol import Graph
from ....ecs import World
from ....ecs.runtime.export import as_table
from ...brain import brain_graph
from ..graph_layout import GraphLayout, lay_out
from ..legend import number
from . import widgets
from .playback import Playback
from .stage import Stage
from .widgets import Widget

_MOST_LINKS = 600  # the strongest; more would only be slow
_MOST_FIELDS, _MOST_ELEMENTS, _IN_A_ROW = 200, 16, 4
GENERATIONS = 6
"""Of ancestors."""


class Inspector:
    """It keeps the last that it saw of an entity that has died."""

    def __init__(self, id: int, kind: str, playback: Playback, stage: Stage) -> None:
        self.id, self.kind, self._playback, self._stage = id, kind, playback, stage
        self._values: dict[str, Any] = {}
        self._graph: Graph | None = None
        self._learning: set[tuple[int, int]] = set()  # the links whose weights have changed since they were last seen
        self._laid_out: tuple[Any, GraphLayout] | None = None
        self._seen: Any = None
        self._look()

    @property
    def alive(self) -> bool:
        return self._stage.scene.find(self.id) is not None

    def about(self) -> Iterator[Widget]:
        self._look()
        if not self.alive:
            yield widgets.text("dead", f"It is not alive now. This is how it was at tick {self._tick:,}.", "muted")
        values = self._values
        channels = {node.label for node in self._graph.nodes} if self._graph else ()  # they stand beside their neurons
        fields = {
            name: value
            for name, value in values.items()
            if "." in name and name not in channels and not name.startswith("brain.")
        }
        rows = [("age", f"{self._tick - values['born']:,} ticks"), *_in_rows(fields)]
        more = [("…", f"{len(rows) - _MOST_FIELDS:,} more")] * (len(rows) > _MOST_FIELDS)
        yield widgets.table("fields", "", [*rows[:_MOST_FIELDS], *more])
        if self._graph:
            yield self._brain(self._graph)
        yield widgets.table("ancestors", "Ancestors", self._ancestors())

    def _look(self) -> None:
        world: World = self._playback.world
        found = self._stage.scene.find(self.id)
        if found is None or self._seen == self._playback.state:
            return
        (crowd, at), self._seen, self._tick = found, self._playback.state, self._playback.tick
        self.kind, row = crowd.style.name, crowd.rows[at : at + 1]
        self._values = {name: one[0].item() for name, one in as_table(world.scenario.rows[self.kind], row).items()}
        self._values["mate"] = int(row["mate"][0]) if "mate" in (row.dtype.names or ()) else 0
        self._line = world.ancestors(self.id, self._playback.arena)[:GENERATIONS]
        graph = brain_graph(world, self.kind, self.id, self._playback.arena)
        before, after = (
            {(link.source, link.target): link.weight for link in one.links} if one else {}
            for one in (self._graph, graph)
        )
        self._graph, self._learning = graph, {pair for pair in after if before.get(pair, after[pair]) != after[pair]}

    def _ancestors(self) -> Iterator[tuple[str, str]]:
        for depth, one in enumerate(self._line, 1):
            name = {1: "parent", 2: "grandparent"}.get(depth, f"{depth} back")
            life = f"born at {one['born']:,}" if one["died"] is None else f"lived {one['born']:,} to {one['died']:,}"
            yield name, f"{one['kind']} {one['id']}, {life}"
            if depth == 1 and self._values["mate"]:
                yield "other parent", str(self._values["mate"])
        if not self._line:
            yield "parent", f"{parent}, who died unseen" if (parent := self._values["parent"]) else "none"

    def _brain(self, graph: Graph) -> Widget:
        shape = [(node.key, node.place) for node in graph.nodes], len(graph.links)
        if not self._laid_out or self._laid_out[0] != shape:
            self._laid_out = shape, lay_out(graph)
        layout = self._laid_out[1]
        heights: dict[int, float] = {}
        for role in "input", "output":
            side = [node for node in graph.nodes if node.role == role]
            heights |= dict(zip((node.key for node in side), layout.label_heights(side, 0.1), strict=True))
        signals = widgets.finite([self._values.get(node.label, node.signal) for node in graph.nodes])
        nodes = [
            {"x": x, "y": y, "role": node.role, "label": node.label, "label_y": heights.get(node.key, y)}
            | {"signal": signal, "used": bool(node.used)}
            for node, signal in zip(graph.nodes, signals, strict=True)
            for x, y in [layout.places[node.key]]
        ]
        numbers = {node.key: at for at, node in enumerate(graph.nodes)}
        finite = (link for link in graph.links if abs(link.weight) < np.inf)
        links = [
            {"source": numbers[link.source], "target": numbers[link.target], "weight": float(link.weight)}
            | {"used": bool(link.used), "learning": (link.source, link.target) in self._learning}
            | {"path": None if layout.is_straight(link) else layout.path(link).round(4).tolist()}
            for link in sorted(finite, key=lambda link: (link.used, abs(link.weight)))[-_MOST_LINKS:]
        ]
        return widgets.graph("brain", "Brain", nodes, links, [one.round(4).tolist() for one in layout.outlines])


def _in_rows(fields: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The elements of an array share rows, each named by its first. A long one is summed up in one row."""
    for stem, group in itertools.groupby(fields, lambda name: name.partition("[")[0]):
        names = list(group)
        values = [fields[name] for name in names]
        if len(names) > _MOST_ELEMENTS:
            filled = f"{np.count_nonzero(values):,} of {len(values):,} set"
            yield stem, f"{filled}, {_in_words(min(values))} to {_in_words(max(values))}"
            continue
        for at in range(0, len(names), _IN_A_ROW):
            yield (
                stem if len(names) <= _IN_A_ROW else names[at],
                ",  ".join(map(_in_words, values[at : at + _IN_A_ROW])),
            )


def _in_words(value: Any) -> str:
    return number(value) if isinstance(value, float) else str(value)
