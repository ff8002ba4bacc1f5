"""A stage's best genomes, from which its champion is chosen."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..brains import Genome

KEPT = 12


class Entry(NamedTuple):
    generation: int
    fitness: float
    genome: Genome


class HallOfFame:
    """Each generation's best: the latest few, and the few with the highest scores. A high score may be luck."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = list(entries)

    def add(self, entry: Entry) -> None:
        entries = [*self.entries, entry]
        highest = sorted(entries, key=lambda kept: -kept.fitness)[:KEPT]
        wanted = {kept.generation for kept in (*highest, *entries[-KEPT:])}
        self.entries = [kept for kept in entries if kept.generation in wanted]

    @property
    def last(self) -> Genome:
        return self.entries[-1].genome

    @property
    def best_ever(self) -> Genome:
        return max(self.entries, key=lambda entry: entry.fitness).genome

    def save(self) -> list[Any]:
        return [[generation, fitness, genome.to_data()] for generation, fitness, genome in self.entries]
