"""What a predator has eaten, and how long ago."""

from ...ecs import component


@component
class Hunger:
    level: int = 0
    meals: int = 0
    touching: int = 0
    """How many it is eating in this tick."""
