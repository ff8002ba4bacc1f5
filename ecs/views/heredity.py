"""What a child gets from its parents."""

from typing import Any

from .arena import InArena
from .memory import copy_bytes, floats


class Heredity(InArena):
    """A part of `Entity`."""

    def breed(self, mate: Any = None) -> Any:
        """Like `copy`, with genes and brain mutated and `per_life` fields afresh. A mate gives half the genes."""
        child = self.copy()
        child._bred = True
        child._begin_life()
        child._vary(self._at if mate is None else self._table._same_kind(mate))
        return child

    def _vary(self, mate: int) -> None:
        """Kinds with genes mutate them."""

    def _begin_life(self) -> None:
        """Kinds with `per_life` fields reset them."""


class WithGenes(InArena):
    """`_genes` holds the offset, bounds, sigma and chance of each."""

    def _vary(self, mate: int) -> None:
        rng = self._arena._random
        for offset, low, high, sigma, chance in self._genes:
            value = floats((mate if rng.chance(0.5) else self._at) + offset)[0]
            if rng.chance(chance):
                value = min(max(rng.normal(value, sigma), low), high)
            floats(self._at + offset)[0] = value


class WithOwnLife(InArena):
    """`_per_life` holds the offset and size of each field that is not inherited."""

    def _begin_life(self) -> None:
        for offset, size in self._per_life:
            copy_bytes(self._at + offset, self._table._template + offset, size)
