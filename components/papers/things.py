"""What lies about in a world."""

from ...ecs import component


@component
class Food:
    pass


@component
class Poison:
    pass


@component
class Wall:
    pass


@component
class Nutrition:
    """The energy gained by eating it or running into it. Negative for what does harm."""

    energy: float = 0.0
