"""The components that the built-in systems work on. They hold data only."""

from ..ecs import Position, Segment
from .body import Energy, Heading
from .look import Look

__all__ = ["Energy", "Heading", "Look", "Position", "Segment"]
