"""The laws behind `Random`'s rarer draws. Each takes the stream, and parameters that have been checked.

Large counts use Hörmann's transformed rejection (1993), and gamma the method of Marsaglia and Tsang (2000). Their tests
for acceptance are written in terms of the distance from the mean, after Loader (2000), so that they stay exact where
a difference of log factorials would be all rounding.
"""

import math
from typing import Any

import numpy as np

from .view import out_of_line

_FEW = 10.0  # below this mean, counts are found by inversion
_LOG_FACTORIALS = np.array([math.log(math.factorial(count)) for count in range(32)])


def open_unit(rng: Any) -> float:
    """Neither 0 nor 1."""
    return ((rng._bits() & (2**52 - 1)) + 0.5) * 2.0**-52


def _log_poisson(count: int, mean: float, beyond: float) -> float:
    """The logarithm of a count's probability. `beyond` is `count - mean`, which the caller knows more exactly."""
    if count < len(_LOG_FACTORIALS):
        return count * math.log(mean) - mean - float(_LOG_FACTORIALS[count])
    size = float(count)
    stirling = (1 / 12 - (1 / 360 - 1 / 1260 / (size * size)) / (size * size)) / size
    return beyond + size * math.log1p(max(-beyond / size, -0.999999)) - 0.5 * math.log(2 * math.pi * size) - stirling


@out_of_line
def poisson(rng: Any, mean: float) -> int:
    while mean < _FEW:
        count, rest, share = 0, rng._unit(), math.exp(-mean)
        while rest >= share > 0.0:
            count, rest = count + 1, rest - share
            share *= mean / count
        if share > 0.0:  # else rounding has left some of the draw over
            return count
    whole = int(mean)
    part, b = mean - whole, 0.931 + 2.53 * math.sqrt(mean)
    a = -0.059 + 0.02483 * b
    while True:
        u, v = open_unit(rng) - 0.5, open_unit(rng)
        edge = 0.5 - abs(u)
        offset = (2.0 * a / edge + b) * u + part + 0.43
        if not -float(whole) <= offset < 2.0**61:
            continue
        step = math.floor(offset)
        if edge >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2.0):
            return whole + step
        hat = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b)
        if math.log(hat) <= _log_poisson(whole + step, mean, step - part):
            return whole + step


@out_of_line
def binomial(rng: Any, n: int, p: float) -> int:
    """For `p` up to a half."""
    mean, q = n * p, 1.0 - p
    while mean < _FEW:
        count, rest, share = 0, rng._unit(), math.exp(n * math.log1p(-p))
        while rest >= share > 0.0:
            count, rest = count + 1, rest - share
            share *= (n - count + 1) * p / (count * q)
        if share > 0.0:
            return count
    whole, spread = int(mean), math.sqrt(mean * q)
    part, b = mean - whole, 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * p
    while True:
        u, v = open_unit(rng) - 0.5, open_unit(rng)
        edge = 0.5 - abs(u)
        offset = (2.0 * a / edge + b) * u + part + 0.5
        if not -float(whole) <= offset < min(float(n - whole) + 1.0, 2.0**61):
            continue
        step, peak = math.floor(offset), math.floor(part + p)
        if edge >= 0.07 and v <= 0.92 - 4.2 / b:
            return whole + step
        hat = v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b)
        if math.log(hat) <= _log_pair(n, p, whole + step, step - part) - _log_pair(n, p, whole + peak, peak - part):
            return whole + step


def _log_pair(n: int, p: float, count: int, beyond: float) -> float:
    """But for a constant, a binomial probability is that of two Poisson counts: the successes and the failures."""
    return _log_poisson(count, n * p, beyond) + _log_poisson(n - count, n * (1.0 - p), -beyond)


@out_of_line
def _gamma_from_one(rng: Any, shape: float) -> float:
    d = shape - 1 / 3
    c = 1.0 / (3.0 * math.sqrt(d))
    while True:
        x, u = rng.normal(), open_unit(rng)
        t, square = c * x, x * x
        if t > -1.0 and (
            u < 1.0 - 0.0331 * square * square
            or math.log(u) < 0.5 * square + d * (3.0 * (math.log1p(t) - t) - t * t * (3.0 + t))
        ):
            return d * ((1.0 + t) * (1.0 + t) * (1.0 + t))


def _gamma_in_parts(rng: Any, shape: float) -> tuple[float, float]:
    """A draw is `first * exp(second / shape)`. For a small shape that often underflows, and its parts do not."""
    if shape >= 1.0:
        return _gamma_from_one(rng, shape), 0.0
    return _gamma_from_one(rng, shape + 1.0), math.log(open_unit(rng))


def gamma(rng: Any, shape: float) -> float:
    size, exponent = _gamma_in_parts(rng, shape)
    return size * math.exp(exponent / shape) if exponent else size


def beta(rng: Any, a: float, b: float) -> float:
    """One gamma draw's share of the sum of two."""
    (x, x_exponent), (y, y_exponent) = _gamma_in_parts(rng, a), _gamma_in_parts(rng, b)
    least = min(a, b)
    if lead := (x_exponent * (least / a) - y_exponent * (least / b)) / least:
        x, y = x * math.exp(min(lead, 0.0)), y * math.exp(min(-lead, 0.0))
    return 0.5 * x / (0.5 * x + 0.5 * y) if x < y else 1.0 - 0.5 * y / (0.5 * x + 0.5 * y)
