"""The developmental brain family: its variation operators, and what it builds and shows."""

import math
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from ...ecs import setting, settings
from ..protocol import Channels, Family, Graph, Link, Network, Node
from . import growth, network
from .genes import First, Genes, Last, Middle, from_lists, hidden_neurons, to_lists

_NO_QUAD = (0.0,) * 8


class _Grown(NamedTuple):
    status: int
    neurons: np.ndarray
    quads: np.ndarray
    weights: np.ndarray
    used: np.ndarray
    parameters: np.ndarray
    state: np.ndarray
    slots: np.ndarray


@settings
class Developmental(Family):
    """Neurons settle in quadrilaterals, grow axons to their right, and learn by Hebb's rule during life.

    The defaults are those of Tsokov, Lazarova and Aleksieva-Petrova.
    """

    name: ClassVar[str] = "developmental"
    usual_channels: ClassVar = Channels(("empty", "wall", "food", "poison", "energy"), ("cw", "ccw", "forward"))
    step = staticmethod(network.step)
    learn = staticmethod(network.learn)

    first_middles: int = setting(10, min=0, doc="most middle subpopulations in a random genome")
    first_neurons: int = setting(10, min=1, doc="most neurons in a random middle subpopulation")
    valid_quads: bool = setting(False, doc="redraw each new quadrilateral until it is valid")
    insert_chance: float = setting(0.25, min=0, max=1, doc="chance that a mutation inserts a subpopulation")
    remove_chance: float = setting(0.25, min=0, max=1, doc="chance that a mutation removes one; the rest modify a gene")
    sigma: float = setting(0.01, min=0, doc="standard deviation of the change to a modified gene")
    sigma_decades: float = setting(0.0, min=0, doc="each change divides sigma by up to this many powers of 10")
    redraw_chance: float = setting(0.0, min=0, max=1, doc="chance that a modified gene is drawn afresh instead")
    crossover_floor: float = setting(0.05, min=0, max=1, doc="least chance of crossover, however lengths differ")
    max_neurons: int = setting(500, min=0, doc="most hidden neurons in a genome, evolved or read from a file")

    def __post_init__(self) -> None:
        if self.insert_chance + self.remove_chance > 1:
            raise ValueError("insert_chance and remove_chance must not add up to more than 1")
        if self.first_middles * self.first_neurons > self.max_neurons:
            raise ValueError("first_middles times first_neurons must not exceed max_neurons")

    def make(self, channels: Channels, rng: np.random.Generator) -> Genes:
        middles = [self._middle(rng) for _ in range(rng.integers(self.first_middles + 1))]
        return (First(*rng.random(4).tolist()), *middles, Last(*rng.random(2).tolist()))

    def mutate(self, genes: Genes, rng: np.random.Generator) -> Genes:
        """One mutation: insert a subpopulation, remove one, or modify one gene."""
        kind = rng.random()
        if kind < self.insert_chance:
            at = rng.integers(1, len(genes))
            child = (*genes[:at], self._middle(rng), *genes[at:])
        elif kind < self.insert_chance + self.remove_chance:
            if len(genes) == 2:
                return genes
            at = rng.integers(1, len(genes) - 1)
            child = genes[:at] + genes[at + 1 :]
        else:
            at = rng.integers(len(genes))
            child = (*genes[:at], self._modified(genes[at], rng), *genes[at + 1 :])
        return self._viable(child, genes)

    def cross(self, first: Genes, second: Genes, rng: np.random.Generator) -> tuple[Genes, Genes]:
        """Swap tails at matching cuts. The more the lengths differ, the likelier that the parents pass unchanged."""
        long, short = (first, second) if len(first) >= len(second) else (second, first)
        if rng.random() >= max(self.crossover_floor, 1 - (len(long) - len(short)) / (len(long) - 1)):
            return first, second
        cut = int(rng.integers(1, len(long)))
        match = min(max(math.floor(cut * len(short) / len(long) + 0.5), 1), len(short) - 1)
        children = self._viable(long[:cut] + short[match:], long), self._viable(short[:match] + long[cut:], short)
        return children if long is first else (children[1], children[0])

    def to_data(self, genes: Genes) -> Any:
        return to_lists(genes)

    def from_data(self, data: Any, channels: Channels) -> Genes:
        return from_lists(data, self.max_neurons)

    def build(self, genes: Genes, channels: Channels) -> Network | None:
        grown = _grow(genes, channels)
        return Network(grown.parameters, grown.state) if grown.status == growth.VALID else None

    def adapt(self, genes: Genes, old: Channels, new: Channels) -> Genes:
        """The genome names no channel, so it serves wherever the channels that remain keep their positions."""
        for before, after in (old.inputs, new.inputs), (old.outputs, new.outputs):
            if any(name in after and after.index(name) != at for at, name in enumerate(before)):
                return super().adapt(genes, old, new)
        return genes

    def describe(self, genes: Genes, channels: Channels) -> dict[str, Any]:
        """The status, all neurons' coordinates in birth order, and the edges left by pruning."""
        grown = _grow(genes, channels)
        kept = np.argwhere(grown.weights * np.outer(grown.used, grown.used)).tolist()
        return {
            "status": growth.STATUSES[grown.status],
            "coordinates": grown.neurons[:, :2].tolist(),
            "edges": [[source, target, float(grown.weights[source, target])] for source, target in kept],
        }

    def graph(self, genes: Genes, channels: Channels, state: np.ndarray | None = None) -> Graph | None:
        grown = _grow(genes, channels)
        if grown.status != growth.VALID:
            return None
        slots, used = grown.slots.tolist(), grown.used.tolist()
        roles: list[tuple[Literal["input", "hidden", "output"], str]] = [("input", name) for name in channels.inputs]
        roles += [("hidden", "")] * hidden_neurons(genes)
        roles += [("output", name) for name in channels.outputs]
        nodes = []
        for key, (role, label) in enumerate(roles):
            signal = None
            if state is not None and slots[key] >= 0:
                signal = math.tanh(state[slots[key]]) if role == "output" else float(state[slots[key]])
            x, y = grown.neurons[key, :2].tolist()
            nodes.append(Node(key, role, label, (x, y), slots[key] >= 0, signal))
        live = network.live_weights(grown.parameters, grown.state if state is None else state)
        links = [
            Link(i, j, live.get((slots[i], slots[j]), float(grown.weights[i, j])), used[i] and used[j])
            for i, j in np.argwhere(grown.weights).tolist()
        ]
        return Graph(nodes, links, [[(x, y) for x, y in quad] for quad in grown.quads[1:-1].tolist()])

    def _viable(self, child: Genes, parent: Genes) -> Genes:
        return child if child != parent and hidden_neurons(child) <= self.max_neurons else parent

    def _middle(self, rng: np.random.Generator) -> Middle:
        neurons = int(rng.integers(1, self.first_neurons + 1))
        quad = rng.random((4, 2))
        while self.valid_quads and growth.quad_status(quad * neurons) != growth.VALID:
            quad = rng.random((4, 2))
        space, axon, threshold, rate = rng.random(4).tolist()
        return Middle(neurons, space, tuple((x, y) for x, y in quad.tolist()), axon, threshold, rate)

    def _modified(self, part: Any, rng: np.random.Generator) -> Any:
        field = part._fields[rng.integers(len(part))]
        if field == "neurons":
            return part._replace(neurons=max(1, part.neurons + (1 if rng.random() < 0.5 else -1)))
        if field == "quad":
            flat, at = [value for vertex in part.quad for value in vertex], rng.integers(8)
            flat[at] = self._nudged(flat[at], rng)
            return part._replace(quad=tuple(zip(flat[::2], flat[1::2], strict=True)))
        return part._replace(**{field: self._nudged(getattr(part, field), rng)})

    def _nudged(self, gene: float, rng: np.random.Generator) -> float:
        if rng.random() < self.redraw_chance:
            return rng.random()
        sigma = self.sigma * 0.1 ** rng.uniform(0, self.sigma_decades) if self.sigma_decades else self.sigma
        return min(max(gene + rng.normal(0.0, sigma), 0.0), 1.0)


def _grow(genes: Genes, channels: Channels) -> _Grown:
    """Develop a genome. An invalid one has no neurons, and its arrays mean nothing."""
    inputs, outputs, last = len(channels.inputs), len(channels.outputs), genes[-1]
    table = [inputs, *genes[0], *_NO_QUAD]
    for neurons, space, (a, b, c, d), axon, threshold, rate in genes[1:-1]:
        table += (neurons, space, axon, threshold, rate, *a, *b, *c, *d)
    table += (outputs, last.space, 0.0, last.threshold, 0.0, *_NO_QUAD)
    status, neurons, quads = growth.place(np.array(table, dtype=float).reshape(len(genes), -1))
    if status != growth.VALID:
        inputs = outputs = 0
    weights, used, order = growth.connect(neurons, inputs, outputs)
    return _Grown(status, neurons, quads, weights, used, *growth.pack(neurons, weights, used, order, inputs, outputs))
