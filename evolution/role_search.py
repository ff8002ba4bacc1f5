"""One role's search, whose genes are handed out as whole genomes."""

import zlib
from collections.abc import Sequence

from ..brains import Family, Genome, Optimiser
from ..brains.collector import collector_paused
from ..brains.genome import networks_of
from ..brains.search import stream
from ..ecs import EcotopeError, Scenario
from ..systems.brain import channels_of
from .genetic import Genetic, GeneticAlgorithm
from .stages import Stage


def reads_genetic_settings(stage: Stage, family: Family) -> bool:
    return (stage.optimiser or type(family).optimiser) in (GeneticAlgorithm, Family.optimiser)


class RoleSearch:
    """It is begun by the role's first stage, and goes on through the later ones."""

    def __init__(self, scenario: Scenario, stage: Stage, seed: int, start: Sequence[Genome]) -> None:
        role = stage.role
        self._family, self._channels = family, channels = scenario.brains[role], channels_of(scenario, role)
        self._latest: dict[int, Genome] = {}
        family.check(channels)
        if wrong := next((genome.family.name for genome in start if genome.family.name != family.name), None):
            raise EcotopeError(f"{role!r} evolves {family.name} brains, and cannot start from a {wrong} one.")

        own_seed = int(stream(seed, zlib.crc32(role.encode())).integers(2**63))
        arguments = family, channels, stage.population, own_seed, [genome.genes for genome in start]
        begin = stage.optimiser or type(family).optimiser
        chosen = None if reads_genetic_settings(stage, family) else begin(*arguments)
        genetic = next(group for group in scenario.settings.values() if isinstance(group, Genetic))
        self.optimiser: Optimiser = chosen or GeneticAlgorithm(*arguments, genetic)

    def genomes(self) -> list[Genome]:
        """The current generation. Genes that live on keep their `Genome`, so that no network is built twice."""
        generation, earlier = self.optimiser.ask(), self._latest
        identities = list(map(id, generation))
        with collector_paused():
            self._latest = {
                identity: earlier.get(identity) or Genome(self._family, genes, self._channels)
                for identity, genes in zip(identities, generation, strict=True)
            }
        genomes = [self._latest[identity] for identity in identities]
        if hasattr(self.optimiser, "networks"):
            networks_of(genomes, self.optimiser.networks)
        return genomes
