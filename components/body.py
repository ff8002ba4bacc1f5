"""Which way a creature faces, and what keeps it alive."""

from ..ecs import component


@component
class Heading:
    """Clockwise from +x with y pointing down, so 90 faces down. On a grid it is a multiple of 90."""

    degrees: float = 0.0


@component
class Energy:
    value: float = 0.0
