"""What the searches that draw float vectors about a centre share."""

from collections.abc import Sequence

import numpy as np

from ..brains.protocol import Channels, Family, Genes
from ..brains.search import stream
from ..ecs import EcotopeError

_FOUNDERS = 100


def starting_point(
    search: str, family: Family, channels: Channels, seed: int, start: Sequence[Genes]
) -> tuple[np.ndarray, np.ndarray]:
    """The first genome of `start`, or else the mean of the family's random ones, as its header and the rest.

    The header is the first `family.header` genes, if the family has that attribute. A search leaves them as they are.
    """
    rng, count = stream(seed, 0), 1 if len(start) else _FOUNDERS
    first = start[0] if len(start) else family.make(channels, rng)
    total = np.zeros(first.size if isinstance(first, np.ndarray) else 0)
    for number in range(count):
        genes = family.make(channels, rng) if number else first
        if not (isinstance(genes, np.ndarray) and genes.dtype == float and genes.shape == total.shape):
            raise EcotopeError(
                f"{search} needs genes that are one float vector of a fixed length, and those of a {family.name} "
                "brain are not. Use a dense or layered brain, or the genetic algorithm."
            )
        total += genes
    header = first[: getattr(family, "header", 0)]
    return header, total[len(header) :] / count
