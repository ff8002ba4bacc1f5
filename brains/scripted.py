"""Brains that are written by hand."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from ..ecs import EcotopeError, settings
from .protocol import Channels, Family, Genes, Network


@settings
class Scripted(Family):
    """`Scripted(rule)` is a brain in itself, and can stand wherever a genome can.

    `rule(inputs, outputs)` is compiled. With `memory`, it is `rule(inputs, outputs, memory)`, and the third argument
    holds that many floats, zero at birth.
    """

    name: ClassVar[str] = "scripted"
    rule: Callable[..., None] | None = dataclasses.field(default=None, repr=False)
    memory: int = 0

    @property
    def step(self) -> Callable[..., None]:  # type: ignore[override]
        return _step_of(self.rule, self.memory > 0)

    def make(self, channels: Channels, rng: np.random.Generator) -> Genes:
        return None

    def build(self, genes: Genes, channels: Channels) -> Network:
        return Network(np.zeros(0), np.zeros(self.memory))

    def adapt(self, genes: Genes, old: Channels, new: Channels) -> Genes:
        return genes

    def from_data(self, data: Any, channels: Channels) -> Genes:
        raise EcotopeError("a scripted brain is code, and cannot be read from a file. List it in `champions`.")

    def check(self, channels: Channels) -> None:
        raise EcotopeError("a scripted brain cannot be trained. Give the role a family such as Neat() or Dense().")


@functools.cache
def _step_of(rule: Callable[..., None], remembers: bool) -> Callable[..., None]:
    def with_memory(parameters: np.ndarray, state: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
        rule(inputs, outputs, state)

    def without(parameters: np.ndarray, state: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
        rule(inputs, outputs)

    return with_memory if remembers else without
