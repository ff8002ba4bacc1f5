"""What a creature is built like, what keeps it alive, and how it has done."""

from ..ecs import component, gene, per_life


@component
class Body:
    """A top speed and a radius of sight that children inherit, with small changes."""

    speed: float = gene(1.0, 0.0, 10.0, sigma=0.04)
    sight: float = gene(20.0, 0.0, 200.0, sigma=1.0)


@component
class Energy:
    value: float = 0.0


@component
class Meals:
    """How much it has eaten in its own life: a count of things, or an amount of a layer."""

    eaten: float = per_life(0.0)


@component
class Score:
    """What the scenario's rewards add up to, in its own life."""

    value: float = per_life(0.0)
