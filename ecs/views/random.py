"""Random draws. Each call of a system gets its own stream, keyed by seed, episode, tick, system and entity.

The generator is Wang Yi's wyrand; normal deviates use Marsaglia and Tsang's ziggurat with 256 layers.
"""

import math
from typing import Any

import numpy as np

from . import distributions, picking
from .faults import Fault
from .memory import folded_product, high_product, signed, wrapping_add
from .view import Absent, Slot, View, as_rule, rare

_STEP = signed(0xA0761D6478BD642F)
_SALT = signed(0xE7037ED1A0B428DB)
_UNIT = 2.0**-53
_TAIL = 3.6541528853610088  # where the ziggurat's lowest layer ends
_LAYER_AREA = 4.92867323399e-3
_LARGEST_EXPONENT = 709.78
_TOO_LARGE = "this random draw is too large to hold. Check its parameters."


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


def _check_size(value: float) -> float:
    """For a mean, shape, scale or sigma."""
    if not 0.0 <= value < math.inf:
        raise Fault("the size of a random draw (its mean, sigma, shape or scale) is negative, infinite or NaN.")
    return float(value)


def _check_count(count: Any) -> int:
    if not 0 <= count <= 2**63 - 1 or count != int(count):
        raise Fault("the number of trials or of samples must be a whole number, and not negative.")
    return int(count)


def _check_result(value: float) -> float:
    if value == math.inf:
        raise Fault(_TOO_LARGE)
    return value


class Random(View):
    """The random stream of this call of a system."""

    _stream = Slot(what="random")
    rand = Absent("use random(), or chance(p).")
    randint = randrange = integers = Absent("use integer(count), or between(low, high).")
    gauss = normalvariate = Absent("use normal(mean, sigma).")
    expovariate = Absent("use exponential(mean), where the mean is 1 / rate.")

    def _bits(self) -> int:
        self._stream, bits = draw(self._stream)
        return bits

    def _unit(self) -> float:
        return _unit(self._bits())

    def random(self) -> float:
        """A float from 0 up to 1."""
        return self._unit()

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

    @as_rule
    def choice(self, things: Any, weights: Any = None) -> Any:
        """One value of a list, an array or a tuple, or one entity of a query or a kind; evenly, or by weight."""
        if weights is None:
            return picking.choose(things, self)
        return picking.choose_by_weight(things, weights, self)

    @as_rule
    def choices(self, things: Any, weights: Any = None, k: int = 1) -> list[Any]:
        """A list of what `k` calls of `choice` would give. It goes through the weights only once."""
        if weights is None:
            return [picking.choose(things, self) for _ in range(_check_count(k))]
        return picking.choose_many_by_weight(things, weights, _check_count(k), self)

    @as_rule
    def sample(self, things: Any, k: int) -> list[Any]:
        """A list of `k` of the things, in a random order, with none taken twice."""
        return picking.sample(things, _check_count(k), self)

    @as_rule
    def shuffle(self, items: Any) -> None:
        """Put a list, an array or a query's result in a random order."""
        picking.shuffle(items, self)

    def normal(self, mean: float = 0.0, sigma: float = 1.0) -> float:
        """A normally distributed float."""
        x, layer = _ziggurat_point(self._bits())
        if abs(x) >= _EDGES[layer + 1]:
            self._stream, x = _normal_on_edge(self._stream, x, layer)
        return mean + sigma * x

    def lognormal(self, mean: float = 0.0, sigma: float = 1.0) -> float:
        """A float whose logarithm is normal, with this mean and sigma."""
        if not math.isfinite(mean):
            raise Fault("the mean of a random draw is infinite or NaN.")
        exponent = self.normal(float(mean), _check_size(sigma))
        if exponent > _LARGEST_EXPONENT:
            raise Fault(_TOO_LARGE)
        return math.exp(exponent)

    def exponential(self, mean: float = 1.0) -> float:
        """The wait for an event that happens once in `mean`, on average."""
        return _check_result(_check_size(mean) * -math.log(distributions.open_unit(self)))

    def gamma(self, shape: float, scale: float = 1.0) -> float:
        """A float from the gamma distribution, whose mean is `shape * scale`."""
        form, size = _check_size(shape), _check_size(scale)
        return _check_result(size * distributions.gamma(self, form)) if form else 0.0

    def beta(self, a: float, b: float) -> float:
        """A float from 0 to 1, whose mean is `a / (a + b)`."""
        if not (0.0 < a < math.inf and 0.0 < b < math.inf):
            raise Fault("beta needs `a` and `b` above 0, and finite.")
        return distributions.beta(self, float(a), float(b))

    def poisson(self, mean: float = 1.0) -> int:
        """The number of independent events, where `mean` are expected."""
        if _check_size(mean) > 2.0**62:
            raise Fault(_TOO_LARGE)
        return distributions.poisson(self, float(mean))

    def binomial(self, n: int, p: float) -> int:
        """The number of successes in `n` trials that each have the probability `p`."""
        if not 0.0 <= p <= 1.0:
            raise Fault("binomial needs a probability from 0 to 1.")
        trials, share = _check_count(n), float(p)
        rarer = distributions.binomial(self, trials, min(share, 1.0 - share))
        return rarer if share <= 0.5 else trials - rarer
