"""The family of any list of layers. Its step is compiled for those layers and the role's channels."""

import dataclasses
import functools
import json
import reprlib
import zlib
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from ...ecs import EcotopeError, Settings, setting, settings
from ..protocol import Channels
from . import stages
from .layers import Layer, Linear, Sample, Strongest, checked_layers, in_words, layers_from_data, layers_to_data
from .plan import Plan, make_plan
from .weighted import Weighted, check_weights


@settings
class Layered(Weighted):
    """`layers` is a list of them, or a function that makes one from the scenario's settings."""

    name: ClassVar[str] = "layered"
    header: ClassVar[int] = 1  # a number that stands for the layers

    layers: Any = dataclasses.field(default=(Linear(),), repr=False)
    mutation_chance: float = setting(0.1, min=0, max=1, doc="chance that a mutation changes each weight")
    mutation_sigma: float = setting(0.1, min=0, doc="standard deviation of the change to a weight")
    first_sigma: float | None = setting(
        None, min=0, doc="standard deviation of a random brain's weights; by default 1 / sqrt(a unit's sources)"
    )
    chosen: Any = dataclasses.field(default=None, repr=False, kw_only=True)
    """What a function of the settings last gave."""

    def __post_init__(self) -> None:
        if not callable(self.layers) or isinstance(self.layers, type):
            object.__setattr__(self, "layers", checked_layers(self.layers))
            object.__setattr__(self, "chosen", self.layers)

    def under(self, settings: Settings) -> "Layered":
        return (
            dataclasses.replace(self, chosen=checked_layers(self.layers(settings))) if callable(self.layers) else self
        )

    @property
    def architecture(self) -> Any:
        return layers_to_data(self._layers)

    def with_architecture(self, data: Any) -> "Layered":
        layers = layers_from_data(data)
        return self if layers == self.chosen else dataclasses.replace(self, layers=layers)

    def step_for(self, channels: Channels) -> Callable[..., None]:
        return _step_of(self._layers, channels)

    @property
    def choose(self) -> Callable[..., None] | None:  # type: ignore[override]
        last = self._layers[-1]
        if isinstance(last, Sample):
            return stages.sampling(last.temperature)
        return stages.take_strongest if isinstance(last, Strongest) else None

    def check(self, channels: Channels) -> None:
        _plan_of(self._layers, channels)

    def make(self, channels: Channels, rng: np.random.Generator) -> np.ndarray:
        counts, scales = zip(*_plan_of(self._layers, channels).scales, strict=True)
        sigma = np.repeat(scales, counts) if self.first_sigma is None else self.first_sigma
        return np.append(self._head(), sigma * rng.normal(size=sum(counts)))

    def to_data(self, genes: np.ndarray) -> Any:
        return {"weights": genes[self.header :].tolist()}

    def from_data(self, data: Any, channels: Channels) -> np.ndarray:
        if not (isinstance(data, dict) and data.keys() == {"weights"} and isinstance(data["weights"], list)):
            raise EcotopeError(f'a layered genome is {{"weights": a list}}, not {reprlib.repr(data)}.')
        weights, expected = data["weights"], len(_plan_of(self._layers, channels).places)
        if len(weights) != expected:
            raise EcotopeError(
                f"the layers {self._in_words()} have {expected} weights, but this one has {len(weights)}."
            )
        check_weights(weights)
        return np.append(self._head(), weights)

    def describe(self, genes: np.ndarray, channels: Channels) -> dict[str, Any]:
        plan = self._plan(genes, channels)
        layers = zip(self._layers, plan.shapes, strict=True)
        return {"weights": len(plan.places), "layers": [f"{in_words(one)} gives {shape}" for one, shape in layers]}

    @property
    def _layers(self) -> tuple[Layer, ...]:
        if self.chosen is None:
            raise EcotopeError("these layers depend on a scenario's settings. Use `scenario.brains[role]`.")
        return self.chosen

    def _in_words(self) -> str:
        return f"[{', '.join(map(in_words, self._layers))}]"

    def _head(self) -> list[float]:
        return [float(_number_of(self._layers))]

    def _plan(self, genes: Sequence[float] | np.ndarray, channels: Channels) -> Plan:
        plan = _plan_of(self._layers, channels)
        if genes[0] != _number_of(self._layers):
            raise EcotopeError(
                f"this genome, of {len(genes) - self.header} weights, was made for other layers than "
                f"{self._in_words()}, which take {len(plan.places)}. Give the role the layers that its file lists."
            )
        return plan

    def _are_alike(self, first: np.ndarray, second: np.ndarray) -> bool:
        return len(first) == len(second) and first[0] == second[0]


@functools.cache
def _number_of(layers: tuple[Layer, ...]) -> int:
    """Below 0, unlike a Dense brain's. How an action is chosen does not change what the weights mean."""
    weighted = tuple(layer for layer in layers if not isinstance(layer, Sample | Strongest))
    return -1 - zlib.crc32(json.dumps(layers_to_data(weighted)).encode()) // 2


@functools.lru_cache(maxsize=16)
def _plan_of(layers: tuple[Layer, ...], channels: Channels) -> Plan:
    return make_plan(layers, channels, _number_of(layers))


@functools.cache
def _step_of(layers: tuple[Layer, ...], channels: Channels) -> Callable[..., None]:
    """Always the same function, since a world knows its families by theirs."""
    return _plan_of(layers, channels).step
