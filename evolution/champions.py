"""A stage's best genomes, from which its champion is chosen."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..brains import Genome

KEPT = 12
MEMBERS_SHARE = 3 / 4
"""Of the arenas for choosing a champion, those in which all the members of an archive or a front are scored first."""
MOST_RESCORING, MOST_HELD_OUT = 100, 200
_SHARE = 1 / 8  # of a search's agent-steps, for choosing its champion, and as much again for judging it
_ALWAYS_AFFORDABLE = 2_000_000  # agent-steps: about a second
_FEWEST_ARENAS = 2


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


def affordable_arenas(searched: int, cost: float) -> int:
    """How many, of `cost` agent-steps each, may be spent on the champion of a search that took `searched`."""
    return int(max(searched * _SHARE, _ALWAYS_AFFORDABLE) / max(cost, 1))


def arenas_for_members(arenas: int, members: int) -> int:
    """In how many each member of an archive or a front is scored, if there are so many for choosing the champion."""
    return min(max(int(MEMBERS_SHARE * arenas) // members, 1), MOST_RESCORING)


def final_round(finalists: Sequence[Genome], arenas: int) -> tuple[list[Genome], int]:
    """Those who play, if there are so many arenas for all, and in how many each. The first are the likeliest."""
    kept = list(finalists[: max(arenas // _FEWEST_ARENAS, 1)])
    return kept, min(arenas // len(kept), MOST_RESCORING)
