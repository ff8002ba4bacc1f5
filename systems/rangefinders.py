"""Sensing how far away walls are."""

import numpy as np

from ..components import Heading, Position, Ranges
from ..ecs import Kind, setting, settings, system


@settings
class Rangefinders:
    reach: float = setting(100.0, min=1e-9, doc="how far away a wall is sensed")
    half_angle: float = setting(90.0, min=0, max=180, doc="degrees from straight ahead to the outermost rays")


def cast_rays(position: Position, heading: Heading, walls: Kind, finders: Rangefinders, into: np.ndarray) -> None:
    """Fill a sensor's array, of any length, from that many evenly spread rays."""
    gaps = len(into) - 1
    for ray in range(len(into)):
        angle = heading.degrees + finders.half_angle * (2 * ray - gaps) / max(gaps, 1)
        into[ray] = 1.0 - walls.ray(position, angle, finders.reach) / finders.reach


@system
def find_ranges(position: Position, heading: Heading, ranges: Ranges, wall: Kind, finders: Rangefinders) -> None:
    """`wall` is a kind with a Segment."""
    cast_rays(position, heading, wall, finders, ranges.nearness)
