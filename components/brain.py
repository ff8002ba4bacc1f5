"""The brain of one agent. The `think` system fills it in at the start of each life."""

from ..ecs import Blob, Id, component


@component
class Brain:
    life: Id
    """The entity that the rest was made for. A newborn still has its parent's id here."""
    role: int
    """The number of the kind that it was made for. An entity that becomes another kind gets one of that kind's."""
    genome: int
    """Its number among the kind's genomes; for one that arose in this arena, minus the id of its first bearer."""
    mutation_seed: int
    """While not 0, it awaits a genome that Python must make, and this seeds the making."""
    family: int
    """Its number among the kind's families, or -1 for no brain."""
    workspace: int
    """How many floats a network that remembers nothing needs in place of `state`."""
    parameters: Blob
    state: Blob
