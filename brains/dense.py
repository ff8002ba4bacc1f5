"""Fully connected tanh layers: the direct encoding.

The genes are a float vector: a header, then each unit's bias and weights, hidden units first. A recurrent hidden unit
has weights for the inputs, then for the hidden signals of the step before. `dense_network` lays them out for stepping.
"""

import reprlib
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from ..ecs import EcotopeError, setting, settings
from . import dense_network
from .dense_network import Shape
from .protocol import Channels, Family, Graph, Link, Network, Node

_HIDDEN, _RECURRENT, _CHANCE, _SIGMA, _HEADER = range(5)


@settings
class Dense(Family):
    """Tanh layers with a bias on every unit, and weights first drawn from Normal(0, 1). Outputs lie in [-1, 1]."""

    name: ClassVar[str] = "dense"
    header: ClassVar[int] = _HEADER
    """How many leading genes are not weights. CMA-ES leaves them alone."""
    step = staticmethod(dense_network.step)
    vary = staticmethod(dense_network.vary)
    recombine = staticmethod(dense_network.recombine)

    hidden: int = setting(4, min=0, max=4096, doc="hidden units; 0 joins the inputs straight to the outputs")
    recurrent: bool = setting(False, doc="hidden units also hear each other's signals of the step before")
    mutation_chance: float = setting(0.1, min=0, max=1, doc="chance that a mutation changes each weight")
    mutation_sigma: float = setting(0.3, min=0, doc="standard deviation of the change to a weight")

    def __post_init__(self) -> None:
        if self.recurrent and not self.hidden:
            raise ValueError("a recurrent brain needs at least 1 hidden unit")

    def make(self, channels: Channels, rng: np.random.Generator) -> np.ndarray:
        weights = rng.normal(size=_weight_count(self.hidden, self.recurrent, channels))
        return self._genes(self.hidden, self.recurrent, weights)

    def mutate(self, genes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        child = genes.copy()
        chosen = _HEADER + np.flatnonzero(rng.random(len(genes) - _HEADER) < self.mutation_chance)
        child[chosen] += rng.normal(0.0, self.mutation_sigma, len(chosen))
        return child

    def cross(self, first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Each weight goes to one child or the other. Brains of different shapes are not crossed."""
        if _shape(first) != _shape(second):
            return first, second
        swapped = rng.random(len(first)) < 0.5
        swapped[:_HEADER] = False
        return np.where(swapped, second, first), np.where(swapped, first, second)

    def to_data(self, genes: np.ndarray) -> Any:
        hidden, recurrent = _shape(genes)
        return {"hidden": hidden, "recurrent": recurrent, "weights": genes[_HEADER:].tolist()}

    def from_data(self, data: Any, channels: Channels) -> np.ndarray:
        match data:
            case {"hidden": hidden, "recurrent": bool(recurrent), "weights": list(weights), **rest} if (
                type(hidden) is int and hidden >= recurrent and not rest
            ):
                expected = _weight_count(hidden, recurrent, channels)
            case _:
                raise EcotopeError(
                    'a dense genome is {"hidden": a whole number, "recurrent": true or false, "weights": a list}, '
                    f"with at least 1 hidden unit if it is recurrent, not {reprlib.repr(data)}."
                )
        if len(weights) != expected:
            raise EcotopeError(
                f"a dense genome with {len(channels.inputs)} inputs, {hidden} hidden units and "
                f"{len(channels.outputs)} outputs has {expected} weights, but this one has {len(weights)}."
            )
        for at, weight in enumerate(weights):
            if type(weight) not in (int, float) or not abs(weight) < 1e300:
                raise EcotopeError(f"weight {at} of the genome must be a finite number, not {reprlib.repr(weight)}.")
        return self._genes(hidden, recurrent, weights)

    def build(self, genes: np.ndarray, channels: Channels) -> Network:
        hidden, recurrent = _shape(genes)
        if len(genes) - _HEADER != _weight_count(hidden, recurrent, channels):
            raise EcotopeError("the dense genome was made for other channels. Move it to these with `adapt`.")
        shape = Shape(len(channels.inputs), hidden, recurrent, len(channels.outputs))
        return dense_network.pack(shape, genes[_HEADER:], self.mutation_chance, self.mutation_sigma)

    def varied(self, genes: np.ndarray, channels: Channels, parameters: np.ndarray) -> np.ndarray:
        hidden, recurrent = _shape(genes)
        shape = Shape(len(channels.inputs), hidden, recurrent, len(channels.outputs))
        return self._genes(hidden, recurrent, dense_network.weights_of(shape, parameters))

    def adapt(self, genes: np.ndarray, old: Channels, new: Channels) -> np.ndarray:
        """Weights follow their channels by name. Those of new channels start at 0."""
        hidden, recurrent = _shape(genes)
        known = dict(zip(_roles(hidden, recurrent, old), genes[_HEADER:].tolist(), strict=True))
        return self._genes(hidden, recurrent, [known.get(role, 0.0) for role in _roles(hidden, recurrent, new)])

    def graph(self, genes: np.ndarray, channels: Channels, state: np.ndarray | None = None) -> Graph:
        """Only a recurrent brain keeps signals to show."""
        hidden, recurrent = _shape(genes)
        keys: dict[Any, int] = {}
        nodes: list[Node] = []
        for layer in _units(hidden, channels):
            for role, name in layer:
                label = "" if role == "hidden" else name
                signal = float(state[name]) if role == "hidden" and recurrent and state is not None else None
                keys[role, name] = len(nodes)
                nodes.append(Node(len(nodes), role, label, signal=signal))
        weights = zip(_roles(hidden, recurrent, channels), genes[_HEADER:].tolist(), strict=True)
        return Graph(nodes, [Link(keys[source], keys[unit], weight) for (source, unit), weight in weights if source])

    def describe(self, genes: np.ndarray, channels: Channels) -> dict[str, Any]:
        return self.to_data(genes)

    def _genes(self, hidden: int, recurrent: bool, weights: Sequence[float] | np.ndarray) -> np.ndarray:
        return np.concatenate([[hidden, recurrent, self.mutation_chance, self.mutation_sigma], weights], dtype=float)


def _shape(genes: np.ndarray) -> tuple[int, bool]:
    return int(genes[_HIDDEN]), bool(genes[_RECURRENT])


def _weight_count(hidden: int, recurrent: bool, channels: Channels) -> int:
    inputs, outputs = len(channels.inputs), len(channels.outputs)
    return hidden * (1 + inputs + hidden * recurrent) + outputs * (1 + (hidden or inputs))


def _units(hidden: int, channels: Channels) -> list[list[tuple[Any, Any]]]:
    layers = {"input": channels.inputs, "hidden": range(hidden), "output": channels.outputs}
    return [[(role, name) for name in names] for role, names in layers.items()]


def _roles(hidden: int, recurrent: bool, channels: Channels) -> list[tuple[Any, Any]]:
    """The source and the target of each weight, in order. A bias has the source None."""
    inputs, middle, outputs = _units(hidden, channels)
    first = [(source, unit) for unit in middle for source in (None, *inputs, *(middle if recurrent else ()))]
    return first + [(source, unit) for unit in outputs for source in (None, *(middle or inputs))]
