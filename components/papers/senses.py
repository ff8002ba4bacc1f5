"""What the papers' creatures perceive."""

from ...ecs import Id, component, sensor


@sensor
class Ahead:
    """What is in the cell ahead: one field is 1 and the rest are 0."""

    empty: float
    wall: float
    food: float
    poison: float


@sensor
class Nearest:
    """Where the nearest visible target is. Negative angles are on the left."""

    angle: float
    distance: float


@component
class Target:
    """Which entity that is, or 0."""

    id: Id
