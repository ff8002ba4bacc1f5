"""The simplest layered brain: tanh outputs, after one hidden layer or none. Its size is in its genes.

The genes are a float vector: a header, then each unit's bias and weights, hidden units first. A recurrent hidden unit
has weights for the inputs, then for the hidden signals of the step before.
"""

import dataclasses
import functools
import reprlib
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from ..ecs import EcotopeError, setting, settings
from . import dense_network
from .layered.layers import Linear, Recurrent
from .layered.plan import Plan, make_plan
from .layered.units import NARROW, WIDE
from .layered.weighted import Weighted, check_weights
from .protocol import Channels

_HIDDEN, _RECURRENT, _CHANCE, _SIGMA, _HEADER = range(5)


@settings
class Dense(Weighted):
    """Tanh layers with a bias on every unit, and weights first drawn from Normal(0, 1). Outputs lie in [-1, 1]."""

    name: ClassVar[str] = "dense"
    header: ClassVar[int] = _HEADER
    step = staticmethod(dense_network.step)

    hidden: int = setting(4, min=0, max=4096, doc="hidden units; 0 joins the inputs straight to the outputs")
    recurrent: bool = setting(False, doc="hidden units also hear each other's signals of the step before")
    mutation_chance: float = setting(0.1, min=0, max=1, doc="chance that a mutation changes each weight")
    mutation_sigma: float = setting(0.3, min=0, doc="standard deviation of the change to a weight")

    def __post_init__(self) -> None:
        if self.recurrent and not self.hidden:
            raise ValueError("a recurrent brain needs at least 1 hidden unit")

    def make(self, channels: Channels, rng: np.random.Generator) -> np.ndarray:
        weights = rng.normal(size=_weight_count(self.hidden, self.recurrent, channels))
        return np.append(self._head(), weights)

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
        check_weights(weights)
        return np.concatenate([[hidden, recurrent, self.mutation_chance, self.mutation_sigma], weights], dtype=float)

    def describe(self, genes: np.ndarray, channels: Channels) -> dict[str, Any]:
        return self.to_data(genes)

    def _head(self) -> list[float]:
        return [self.hidden, self.recurrent, self.mutation_chance, self.mutation_sigma]

    def _plan(self, genes: Sequence[float] | np.ndarray, channels: Channels) -> Plan:
        return _plan_of(*_shape(genes), channels)

    def _are_alike(self, first: np.ndarray, second: np.ndarray) -> bool:
        return _shape(first) == _shape(second)


def _shape(genes: Sequence[float] | np.ndarray) -> tuple[int, bool]:
    return int(genes[_HIDDEN]), bool(genes[_RECURRENT])


def _weight_count(hidden: int, recurrent: bool, channels: Channels) -> int:
    inputs, outputs = len(channels.inputs), len(channels.outputs)
    return hidden * (1 + inputs + hidden * recurrent) + outputs * (1 + (hidden or inputs))


@functools.lru_cache(maxsize=16)
def _plan_of(hidden: int, recurrent: bool, channels: Channels) -> Plan:
    layers = [(Recurrent if recurrent else Linear)(hidden), Linear()] if hidden else [Linear()]
    plan = make_plan(layers, channels, hidden, (len(NARROW), len(WIDE)))
    return dataclasses.replace(plan, state=dense_network.state_length(hidden) * recurrent, step=dense_network.step)
