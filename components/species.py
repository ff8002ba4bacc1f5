"""The species that a creature belongs to. A child inherits it, and a census may move it to another."""

from ..ecs import component


@component
class Species:
    number: int
    """From 1 in each arena and kind, and never used again. It is 0 until a census has met the creature's line."""
    parent: int
    """The species that this one split from, or 0."""
    colour: int
    """From 0 to 9, for pictures. While ten or fewer species live, each has its own."""
