"""One role's search, whose genes are handed out as whole genomes."""

import dataclasses
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..brains import Family, Genome, Optimiser, Scripted
from ..brains.brainless import BRAINLESS, NO_CHANNELS
from ..brains.collector import collector_paused
from ..brains.genome import networks_of
from ..brains.protocol import Genes
from ..brains.search import stream
from ..ecs import EcotopeError, Scenario, unknown
from ..systems.brain import channels_of
from ..systems.brain.traits import trait_columns
from .arenas import Measures
from .genetic import Genetic, GeneticAlgorithm
from .keeping import Keeper
from .population import Population, Scores
from .stages import Stage
from .traits import Traits, TraitSpace, can_vary
from .whole_creatures import Pedigree, WithTraits

_SAMPLES_LEFT = 16  # of a search about a centre. The rest say no more, and may have 100,000 weights each.


def family_of(scenario: Scenario, role: str) -> Family:
    """The one that is searched. A kind with genes, and with no brain or a scripted one, evolves only its traits."""
    family = scenario.brains.get(role)
    return BRAINLESS if family is None or (isinstance(family, Scripted) and scenario.rows[role].genes) else family


def evolving_genes(scenario: Scenario, stage: Stage) -> list[str]:
    genes, wanted = scenario.rows[stage.role].genes, stage.genes
    known = dict.fromkeys([*genes, *(name.partition(".")[0] for name in genes)])
    for name in (name for name in wanted or () if name not in known):
        raise EcotopeError(f"the stage of {stage.role!r} names an {unknown('gene', name, known)}")
    asked = [name for name in genes if wanted is None or name in wanted or name.partition(".")[0] in wanted]
    for name in (name for name in asked if name in (wanted or ()) and not can_vary(genes[name])):
        raise EcotopeError(f"{name} cannot evolve, as it never mutates. Give it a range, a `sigma` and a `chance`.")
    return [name for name in asked if can_vary(genes[name])]


def reads_genetic_settings(stage: Stage, family: Family) -> bool:
    return (stage.optimiser or type(family).optimiser) in (GeneticAlgorithm, Family.optimiser)


class RoleSearch:
    """It is begun by the role's first stage, and goes on through the later ones."""

    def __init__(
        self, scenario: Scenario, stage: Stage, seed: int, start: Sequence[Genome], founders: Callable[[], list[Traits]]
    ) -> None:
        """`founders` gives the traits that set-up leaves the role with. The search for traits begins there."""
        role = stage.role
        self._family = family = family_of(scenario, role)
        self._channels = channels = NO_CHANNELS if family is BRAINLESS else channels_of(scenario, role)
        self._latest: dict[int, Genome] = {}
        self._scored: tuple[Sequence[Genome], np.ndarray, Measures] | None = None
        family.check(channels)
        if family is BRAINLESS:
            start = [Genome(family, np.zeros(0), traits=genome.traits) for genome in start]
        if wrong := next((genome.family.name for genome in start if genome.family.name != family.name), None):
            raise EcotopeError(f"{role!r} evolves {family.name} brains, and cannot start from a {wrong} one.")
        trait_columns(scenario, role, start)  # refuses those that do not fit

        own_seed = int(stream(seed, zlib.crc32(role.encode())).integers(2**63))
        genetic = next(group for group in scenario.settings.values() if isinstance(group, Genetic))

        def begin(seen: Any, genes: list[Genes]) -> Optimiser:
            arguments = channels, stage.population, own_seed, genes
            if reads_genetic_settings(stage, family):
                return GeneticAlgorithm(seen, *arguments, genetic)
            chosen = stage.optimiser(seen, *arguments) if stage.optimiser else seen.optimiser(*arguments)
            return chosen or GeneticAlgorithm(seen, *arguments, genetic)

        names, brains = evolving_genes(scenario, stage), [genome.genes for genome in start]
        self._fixed = {name: value for name, value in start[0].traits.items() if name not in names} if start else {}
        self._whole: WithTraits | None = None
        if not names:
            self.optimiser = begin(family, brains)
            return
        self._space = space = TraitSpace(scenario.rows[role].genes, names, [own | self._fixed for own in founders()])
        self._whole = whole = WithTraits(family, channels, space)
        vectors = [space.vector(genome.traits) for genome in start]
        self.optimiser = begin(whole, [whole.joined(*pair) for pair in zip(brains, vectors, strict=True)])
        if whole.lacks_traits(self.optimiser.ask()[0]):
            self.optimiser = Pedigree(begin(family, brains), whole, space, own_seed, vectors)

    def genomes(self) -> list[Genome]:
        """The current generation. Genes that live on keep their `Genome`, so that no network is built twice."""
        generation, earlier = self.optimiser.ask(), self._latest
        identities = list(map(id, generation))
        with collector_paused():
            self._latest = {
                identity: earlier.get(identity) or self._genome(genes)
                for identity, genes in zip(identities, generation, strict=True)
            }
        self._asked = generation  # so that no later genes take the identity of one of these
        genomes = [self._latest[identity] for identity in identities]
        if hasattr(self.optimiser, "networks"):
            networks_of(genomes, self.optimiser.networks)
        return genomes

    @property
    def keeper(self) -> Keeper | None:
        """The optimiser, if it keeps an archive or a front."""
        return self.optimiser if isinstance(self.optimiser, Keeper) else None

    def tell(self, genomes: Sequence[Genome], fitness: np.ndarray, measures: Measures) -> dict[str, Any]:
        """Pass on how the current generation did. Gives the optimiser's statistics."""
        self._scored = genomes, fitness, measures
        if not self.keeper:
            return self.optimiser.tell(fitness)
        viable, columns = _viable(genomes), Scores(fitness, _means(measures)).columns
        for name in (name for name in self.keeper.reads if not np.isfinite(columns[name][viable]).all()):
            raise EcotopeError(
                f"the search needs finite numbers, but {name!r} is NaN or infinite for some genome. Look for a "
                "division by zero, or a mean of nothing."
            )
        return self.keeper.tell(fitness, {name: np.where(viable, columns[name], np.nan) for name in self.keeper.reads})

    def members(self) -> list[Genome]:
        """Those of its archive or front, if it has one."""
        return [self._genome(genes) for genes in self.keeper.members()[0]] if self.keeper else []

    def judged(self, members: Sequence[Genome], fitness: np.ndarray, measures: Measures) -> Population:
        """Its `members`, by how they did in unseen arenas."""
        return self._laid_out(members, Scores(fitness, _means(measures), next(iter(measures.values())).shape[1]))

    def population(self) -> Population | None:
        """What it would leave now, by its own scores: its members, or else the latest generation's that could live."""
        if self.keeper and (members := self.members()):
            return self._laid_out(members, Scores(*self.keeper.members()[1:]))
        if self._scored is None:
            return None
        genomes, fitness, measures = self._scored
        order, viable = np.argsort(-fitness, kind="stable"), _viable(genomes)
        order = order[viable[order]] if viable.any() else order
        order = order[:_SAMPLES_LEFT] if self.centre() else order
        means = {name: means[order] for name, means in _means(measures).items()}
        return Population([genomes[number] for number in order], Scores(fitness[order], means))

    def centre(self) -> Genome | None:
        """The mean of a search that samples about one. It is often better than any sample."""
        genes = self.optimiser.centre() if hasattr(self.optimiser, "centre") else None
        return None if genes is None else self._genome(genes)

    def _laid_out(self, members: Sequence[Genome], scores: Scores) -> Population:
        assert self.keeper
        return Population(members, dataclasses.replace(scores, **self.keeper.layout(scores.columns)))

    def _genome(self, genes: Genes) -> Genome:
        if self._whole is None:
            return Genome(self._family, genes, self._channels, (), self._fixed)
        brain, vector = self._whole.parted(genes)
        return Genome(self._family, brain, self._channels, (), self._fixed | self._space.traits(vector))


def _viable(genomes: Sequence[Genome]) -> np.ndarray:
    return np.array([genome.network is not None for genome in genomes])


def _means(measures: Measures) -> Measures:
    return {name: values.mean(axis=1) for name, values in measures.items()}
