"""The family of a genome that has only traits."""

from typing import Any, ClassVar

import numpy as np

from ..ecs import settings
from .protocol import Channels, Family, Genes, Network

NO_CHANNELS = Channels((), ())


@settings
class Brainless(Family):
    """Its genes are an empty vector, so that a search over them and some traits is a search over the traits."""

    name: ClassVar[str] = "none"
    usual_channels: ClassVar[Channels] = NO_CHANNELS

    def make(self, channels: Channels, rng: np.random.Generator) -> np.ndarray:
        return np.zeros(0)

    def mutate(self, genes: Genes, rng: np.random.Generator) -> Genes:
        return genes

    def build(self, genes: Genes, channels: Channels) -> Network:
        return Network(np.zeros(0))

    def to_data(self, genes: Genes) -> Any:
        return None

    def from_data(self, data: Any, channels: Channels) -> np.ndarray:
        if data is not None:
            raise ValueError('its "genome" must be null')
        return np.zeros(0)


BRAINLESS = Brainless()
