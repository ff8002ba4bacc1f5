"""Random draws. Each call of a system gets its own stream, keyed by seed, episode, tick, system and entity.

The generator is Wang Yi's wyrand; normal deviates use Marsaglia and Tsang's ziggurat with 256 layers.
"""

import math
from typing import Any

import numpy as np

from .faults import Fault
from .memory import folded_product, high_product, signed, wrapping_add
from .view import Absent, Slot, View, as_rule, by_type, rare

_STEP = signed(0xA0761D6478BD642F)
_SALT = signed(0xE7037ED1A0B428DB)
_UNIT = 2.0**-53
_TAIL = 3.6541528853610088  # where the ziggurat's lowest layer ends
_LAYER_AREA = 4.92867323399e-3


def _layer_edges() -> np.ndarray:
    edges = [_LAYER_AREA / math.exp(-0.5 * _TAIL**2), _TAIL]
    while len(edges) < 256:
        edges.append(math.sqrt(-2 * math.log(_LAYER_AREA / edges[-1] + math.exp(-0.5 * edges[-1] ** 2))))
    return np.array([*edges, 0.0])


_EDGES = _layer_edges()
_HEIGHTS = np.array([math.exp(-0.5 * edge * edge) for edge in _EDGES])


def mix(key: int, value: int) -> int:
    """A new key from a key and a small number."""
    return folded_product(key ^ _STEP, value ^ _SALT)


def draw(stream: int) -> tuple[int, int]:
    """A stream's next state, and 64 random bits."""
    stream = wrapping_add(stream, _STEP)
    return stream, folded_product(stream, stream ^ _SALT)


def _unit(bits: int) -> float:
    return (bits & (2**53 - 1)) * _UNIT


def _ziggurat_point(bits: int) -> tuple[float, int]:
    return (bits >> 10) * _UNIT * float(_EDGES[bits & 255]), bits & 255


@rare
def _normal_on_edge(stream: int, x: float, layer: int) -> tuple[int, float]:
    """It touches no memory, so its callers keep what they hold in registers."""
    while abs(x) >= _EDGES[layer + 1]:
        stream, bits = draw(stream)
        while layer == 0:
            beyond = -math.log(1.0 - _unit(bits)) / _TAIL
            stream, bits = draw(stream)
            if -2.0 * math.log(1.0 - _unit(bits)) > beyond * beyond:
                return stream, math.copysign(_TAIL + beyond, x)
            stream, bits = draw(stream)
        if _HEIGHTS[layer] + _unit(bits) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer]) < math.exp(-0.5 * x * x):
            break
        stream, bits = draw(stream)
        x, layer = _ziggurat_point(bits)
    return stream, x


_choose = by_type(lambda things, rng: things._choose(rng), lambda things, rng: things[rng.integer(len(things))])


class Random(View):
    """The random stream of this call of a system."""

    _stream = Slot(what="random")
    random = rand = Absent("use uniform(), or chance(p).")
    randint = randrange = integers = Absent("use integer(count), or between(low, high).")
    gauss = Absent("use normal(mean, sigma).")

    def _bits(self) -> int:
        self._stream, bits = draw(self._stream)
        return bits

    def _unit(self) -> float:
        return _unit(self._bits())

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """A float from `low` up to `high`."""
        return low + (high - low) * self._unit()

    def chance(self, probability: float) -> bool:
        """True with this probability."""
        threshold = math.ceil(min(max(0.0, probability), 1.0) / _UNIT)  # as `_unit() < probability`, but known sooner
        return self._bits() & (2**53 - 1) < threshold

    def integer(self, count: int) -> int:
        """A whole number from 0 to `count - 1`."""
        if not 0 < count <= 2**63 - 1:
            raise Fault("a random draw needs at least one thing to choose from, and fewer than 2**63.")
        return high_product(self._bits(), count)

    @as_rule
    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + self.integer(high - low + 1)

    def choice(self, things: Any) -> Any:
        """One of an array's or a tuple's values, or of a query's or a kind's entities."""
        return _choose(things, self)

    def normal(self, mean: float = 0.0, sigma: float = 1.0) -> float:
        """A normally distributed float."""
        x, layer = _ziggurat_point(self._bits())
        if abs(x) >= _EDGES[layer + 1]:
            self._stream, x = _normal_on_edge(self._stream, x, layer)
        return mean + sigma * x
