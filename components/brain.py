"""The brain of one agent. The `think` system fills it in at the start of each life."""

from typing import TYPE_CHECKING

import numpy as np

from ..ecs import Blob, Id, component, from_mate

if TYPE_CHECKING:  # a rule reads and writes them as ints
    _Int8 = int
    _Int32 = int
else:
    _Int8, _Int32 = np.int8, np.int32


@component
class Brain:
    life: Id
    """The entity that the rest was made for. A newborn still has its parent's id here."""
    genome: int
    """Its number among the kind's genomes; for one that arose in this arena, minus the id of its first bearer."""
    mutation_seed: int
    """While not 0, it awaits a genome that Python must make: first the seed for that, then below 0 where it lies."""
    parameters: Blob
    state: Blob
    workspace: _Int32
    """How many floats a network that remembers nothing needs in place of `state`."""
    role: _Int8
    """The number of the kind that it was made for. An entity that becomes another kind gets one of that kind's."""
    family: _Int8 = -1
    """Its number among the kind's families, or -1 for no brain."""
    mate_role: _Int8 = from_mate("role")
    mate_family: _Int8 = from_mate("family", -1)
    """-1, unless it is a newborn whose mate's brain is still to be crossed with it. The mate may be dead by then."""
    mate_genome: int = from_mate("genome")
    mate_parameters: Blob = from_mate("parameters")
