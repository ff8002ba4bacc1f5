"""neat-python's population behind ask and tell, with its own random stream and counters."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..collector import collector_paused
from ..protocol import Network
from ..search import Search
from .config import Rules
from .genes import Form, Genes, to_data
from .library import Child, Counter, as_founder, drawing_from, freeze, make_config, neat, thaw
from .speciation import Distances, speciate
from .table import GeneTable


class _Member(Child):
    """A genome that keeps our copy of its genes."""

    genes: Genes | None = None


class _Reproduction(neat.DefaultReproduction):
    """Cuts the species' shares to fit the population, where neat-python would raise an error."""

    lately: dict[int, tuple[int, ...]]
    """The parents of the latest children, by their keys."""

    def reproduce(self, config: Any, species: Any, pop_size: int, generation: int) -> dict[int, Any]:
        elitism = self.reproduction_config.elitism
        try:
            return super().reproduce(config, species, pop_size, generation)
        finally:
            self.reproduction_config.elitism = elitism
            self.lately = dict(self.ancestors)
            self.ancestors.clear()

    def compute_spawn(self, fitness: list[float], sizes: list[int], pop_size: int, least: int) -> list[int]:
        species, options = len(sizes), self.reproduction_config
        if species * options.elitism >= pop_size:  # elites would leave no room for children
            options.elitism = max(pop_size // species // 2, 1) if species < pop_size else 0
        least = min(max(options.min_species_size, options.elitism, 1), pop_size // species)
        shares = super().compute_spawn(fitness, sizes, pop_size, least)
        excess = sum(shares) - pop_size
        while excess > 0:
            for largest in sorted(range(species), key=shares.__getitem__, reverse=True):
                if excess and shares[largest] > least:
                    shares[largest] -= 1
                    excess -= 1
        return self._adjust_spawn_exact(shares, pop_size, least)  # it adds any that are missing


class Population(Search):
    """An `Optimiser`. With `start`, the first generation is those genomes, filled up with mutants of them."""

    def __init__(
        self,
        rules: Rules,
        form: Form,
        size: int,
        seed: int,
        start: Sequence[Genes],
        from_data: Callable[[Any], Genes],
        pack: Callable[[GeneTable], list[Network]],
    ) -> None:
        self._rules, self._from_data, self._pack = rules, from_data, pack
        self._config = config = make_config(rules, form)
        config.genome_type = _Member
        reporters = neat.reporting.ReporterSet()
        self._stagnation = neat.DefaultStagnation(config.stagnation_config, reporters)
        self._reproduction = _Reproduction(config.reproduction_config, reporters, self._stagnation)
        self._species = neat.DefaultSpeciesSet(config.species_set_config, reporters)
        self._random = random.Random(int(seed) % 2**64)

        genome_config = config.genome_config
        self._tracker = genome_config.innovation_tracker = self._reproduction.innovation_tracker
        taken = [node[0] + 1 for genes in start for node in genes.nodes]
        self._counters = {
            "node": Counter(max([genome_config.num_outputs + genome_config.num_hidden, *taken])),
            "genome": Counter(1),
            "species": Counter(1),
        }
        genome_config.node_indexer, self._reproduction.genome_indexer, self._species.indexer = self._counters.values()
        with drawing_from(self._random), collector_paused():
            self._settle(self._founders(size, start))

    def networks(self) -> list[Network]:
        """What the family would build from the current generation, but from the table that speciation has made."""
        table, keys = self._table
        by_key = dict(zip(keys, self._pack(table), strict=False))
        return [by_key[key] for key in self._keys]

    def parents(self) -> list[list[int] | None]:
        """After a `tell`, the places of each genome's two parents in the generation before; None if it is no child."""
        places, lately = {key: place for place, key in enumerate(self._former_keys)}, self._reproduction.lately
        return [[places[parent] for parent in lately.get(key, ())] or None for key in self._keys]

    def save(self) -> Any:
        """Everything that the search needs to go on, as JSON data."""
        version, words, gauss = self._random.getstate()
        return {
            "generation": self.generation,
            "finished": self.finished,
            "random": [version, list(words), gauss],
            "counters": {name: counter.value for name, counter in self._counters.items()},
            "innovations": self._tracker.global_counter,
            "genetic_distance": self._distance,
            "genomes": [[key, to_data(genes)] for key, genes in zip(self._keys, self._genomes, strict=True)],
            "species": [
                {
                    "id": species.key,
                    "created": species.created,
                    "improved": species.last_improved,
                    "best": list(species.fitness_history),
                    "representative": species.representative.key,
                    "members": list(species.members),
                }
                for species in self._species.species.values()
            ],
        }

    def _restore(self, data: Any) -> None:
        members = {}
        for key, saved in data["genomes"]:
            genes = self._from_data(saved)
            members[key] = thaw(genes, _Member(key))
            members[key].genes = genes
        groups = {}
        for saved in data["species"]:
            species = groups[saved["id"]] = neat.species.Species(saved["id"], saved["created"])
            species.last_improved, species.fitness_history = saved["improved"], list(saved["best"])
            species.update(members[saved["representative"]], {key: members[key] for key in saved["members"]})
        decided = {"form": genes.form, "feed_forward": genes.feed_forward}  # perhaps by start genomes
        vars(self._config.genome_config).update(decided | self._rules.time_constants(genes.clock is not None))
        version, words, gauss = data["random"]
        self._random.setstate((version, tuple(words), gauss))
        for name, counter in self._counters.items():
            counter.value = int(data["counters"][name])
        self._tracker.global_counter = int(data["innovations"])
        self._species.species, self._distance, self.finished = groups, data["genetic_distance"], data["finished"]
        self._keys, self._genomes = list(members), [member.genes for member in members.values()]
        self._table = GeneTable(self._genomes), self._keys

    def _advance(self, fitness: np.ndarray) -> dict[str, Any]:
        config, scores = self._config, fitness.tolist()
        self._score(dict(zip(self._keys, scores, strict=True)))
        scored = [(species, len(species.members)) for _, species in sorted(self._species.species.items())]
        distance = self._distance

        reached = neat.math_util.stat_functions[config.fitness_criterion](scores)
        if not config.no_fitness_termination and reached >= config.fitness_threshold:
            self._stagnation.update(self._species, self.generation)
            self.finished = (
                f"the {config.fitness_criterion} fitness, {reached:g}, "
                f"reached the config's fitness_threshold of {config.fitness_threshold:g}"
            )
        else:
            self._breed()

        rows = []
        for species, size in scored:
            species.fitness_history = [max(species.fitness_history)]  # stagnation needs only the best
            age, stagnation = self.generation - species.created, self.generation - species.last_improved
            rows.append(
                {"id": species.key, "age": age, "size": size, "fitness": species.fitness, "stagnation": stagnation}
            )
        return {"species": rows, "genetic_distance": distance}

    def _score(self, scores: dict[int, float]) -> None:
        """Only the species hold the members, so that each one's memory serves the children of the next."""
        for species in self._species.species.values():
            for key, member in species.members.items():
                member.fitness = scores[key]

    def _breed(self) -> None:
        config, size = self._config, len(self._keys)
        with drawing_from(self._random), collector_paused():
            self._former_keys = self._keys
            members = self._reproduction.reproduce(config, self._species, size, self.generation)
            if members or config.reset_on_extinction:
                self._settle(members or self._founders(size, ()))
            else:
                self.finished = (
                    f"extinction: no species improved for {config.stagnation_config.max_stagnation} generations "
                    "(species_elitism or reset_on_extinction in the config would prevent it)"
                )

    def _founders(self, size: int, start: Sequence[Genes]) -> dict[int, Any]:
        config, members = self._config.genome_config, {}
        for number in range(size):
            member = _Member(next(self._counters["genome"]))
            if not start:
                as_founder(member, config)
            else:  # they may come from different runs, whose innovation numbers mean different things
                thaw(start[number % len(start)], member, self._tracker)
                if number >= len(start):
                    member.mutate(config)
            members[member.key] = member
        return members

    def _settle(self, members: dict[int, Any]) -> None:
        """Make these the current generation, and sort them into species."""
        config = self._config.genome_config
        for member in members.values():
            member.genes = member.genes or freeze(member, config)
        self._keys, self._genomes = list(members), [member.genes for member in members.values()]

        keys, living = sorted(members), [species for _, species in sorted(self._species.species.items())]
        table = GeneTable([members[key].genes for key in keys] + [species.representative.genes for species in living])
        self._table = table, keys
        coefficients = config.compatibility_weight_coefficient, config.compatibility_disjoint_coefficient
        threshold = self._config.species_set_config.compatibility_threshold
        groups, self._distance = speciate(Distances(table, *coefficients), len(keys), threshold)
        for _ in groups[len(living) :]:
            living.append(species := neat.species.Species(next(self._counters["species"]), self.generation))
            self._species.species[species.key] = species
        for species, group in zip(living, groups, strict=True):
            species.update(members[keys[group[0]]], {keys[at]: members[keys[at]] for at in group})
