"""Angles in degrees, clockwise from +x with y pointing down.

Each function looks up the nearest entry of a table and adds a short series. That is faster than the C library, good to
about 1e-15, and exact at multiples of 90 degrees.
"""

import math
from typing import Any

import numpy as np

from ..faults import Fault
from ..view import rare

NEVER_WRAPS = 1e300
"""The period of an axis that cannot be seen across."""

ROUND = -1.0
"""In place of a grid's slant, for a space in which a radius marks out a circle."""

Cone = tuple[float, float, float, float, float, float]
"""A heading and a half angle, then the unit vector of each."""

_RADIANS, _DEGREES = math.pi / 180.0, 180.0 / math.pi
_QUARTER = [math.sin(math.radians(degrees)) for degrees in range(91)]
_SINES = np.array((_QUARTER[:90] + _QUARTER[90:0:-1] + [-s for s in _QUARTER[:90] + _QUARTER[90:0:-1]]) * 2) + 0.0
_ARCTANGENTS = np.array([math.degrees(math.atan(step / 64)) for step in range(128)])


@rare
def _within_circle(degrees: float) -> float:
    if not math.isfinite(degrees):
        raise Fault("an angle is NaN or infinite.")
    return degrees % 360.0


def direction(degrees: float) -> tuple[float, float]:
    """The unit vector at an angle."""
    if not 0.0 <= degrees < 360.0:
        degrees = _within_circle(degrees)
    whole = int(degrees + 0.5) & 511
    rest = (degrees - whole) * _RADIANS
    square = rest * rest
    sine = rest - rest * square * (1 / 6 - square * (1 / 120))
    versine = square * (0.5 - square * (1 / 24 - square * (1 / 720)))
    y, x = float(_SINES[whole]), float(_SINES[whole + 90])
    return x - (x * versine + y * sine), y - (y * versine - x * sine)


def bearing(dx: float, dy: float, heading: float = 0.0) -> float:
    """The angle of an offset from a heading, from -180 (left) up to 180 (right). No offset counts as along +x."""
    across, down = abs(float(dx)), abs(float(dy))
    if not across + down < math.inf:
        raise Fault("an offset is NaN or infinite.")
    slope = min(across, down) / max(across, down, 5e-324)
    step = int(slope * 64.0 + 0.5) & 127
    rest = (slope - step / 64) / (1.0 + slope * (step / 64))
    square = rest * rest
    angle = float(_ARCTANGENTS[step]) + _DEGREES * (
        rest - rest * square * (1 / 3 - square * (1 / 5 - square * (1 / 7)))
    )
    angle = abs(90.0 * (down > across) - angle)
    absolute = math.copysign(180.0 * (dx < 0) - angle, dy)
    angle = absolute - heading + 180.0
    if not -360.0 <= angle < 360.0:
        return _within_circle(angle if abs(heading) < 1e6 else absolute - _within_circle(heading) + 180.0) - 180.0
    return angle + 360.0 * (angle < 0.0) - 180.0


def length(dx: float, dy: float) -> float:
    """The length of an offset. It is faster than `math.hypot`."""
    across, down = float(dx), float(dy)
    return math.sqrt(across * across + down * down)


def steps(dx: Any, dy: Any, slant: float) -> float:
    """On a grid, how many steps cover so many cells across and lines down. A line's step goes `1 - slant` across."""
    return max(float(abs(dy)), abs(dx) + slant * abs(dy))


def shortest(offset: Any, period: Any) -> Any:
    """An offset along one axis, or the one the other way round if that is shorter."""
    half = 0.5 * period
    return offset - ((period if offset > half else 0) - (period if offset < -half else 0))


def cone_of(heading: float, half_angle: float) -> Cone:
    if half_angle >= 180.0:
        return 0.0, 180.0, 1.0, 0.0, -1.0, 0.0
    ahead_x, ahead_y = direction(heading)
    cosine, sine = direction(half_angle) if half_angle >= 0.0 else (2.0, 0.0)
    return float(heading), float(half_angle), ahead_x, ahead_y, cosine, sine


def in_cone(cone: Cone, dx: float, dy: float) -> bool:
    """`abs(bearing(dx, dy, heading)) <= half_angle`, which only a close call needs worked out."""
    heading, half_angle, ahead_x, ahead_y, cosine, _ = cone
    if half_angle >= 180.0:
        return True
    along, squared = dx * ahead_x + dy * ahead_y, dx * dx + dy * dy
    margin = along * abs(along) - cosine * abs(cosine) * squared  # cosines are compared without a root
    return _exactly_in_cone(heading, half_angle, dx, dy) if abs(margin) <= 1e-9 * squared else margin > 0.0


@rare
def _exactly_in_cone(heading: float, half_angle: float, dx: float, dy: float) -> bool:
    return abs(bearing(dx, dy, heading)) <= half_angle


def misses_cone(cone: Cone, dx: float, dy: float, radius: float) -> bool:
    """True only if all of the disc at an offset lies outside the cone."""
    _, _, ahead_x, ahead_y, cosine, sine = cone
    along, aside = dx * ahead_x + dy * ahead_y, abs(dx * ahead_y - dy * ahead_x)
    radius += 1e-9 * (radius + abs(dx) + abs(dy))
    return (aside * cosine - along * sine > radius) | ((cosine >= 0.0) & (along < -radius))
