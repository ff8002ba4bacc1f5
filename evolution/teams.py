"""Which genomes share an arena, and how closely they are related."""

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..ecs import EcotopeError


def check_teams(relatedness: Any, selection: Any) -> None:
    if not (isinstance(relatedness, Real) and 0 <= float(relatedness) <= 1):
        raise EcotopeError(f"`relatedness` lies between 0, for strangers, and 1, for clones, not {relatedness!r}.")
    if selection not in ("individual", "team"):
        raise EcotopeError(f"`selection` is 'individual' or 'team', not {selection!r}.")


class Teams(NamedTuple):
    """One round, in which each place of a shuffled population plays for its score once."""

    places: np.ndarray
    """`[team, seat]`. The last team is made up with places that have played already."""
    counts: np.ndarray
    """`[team, seat]`: whether the seat's measures are its place's."""

    @classmethod
    def of(cls, size: int, seats: int, relatedness: float) -> "Teams":
        """A genome takes so many seats that, on average, the share `relatedness` of its team-mates are its clones."""
        copies = 1 + relatedness * (seats - 1)
        teams = math.ceil(round(size * copies / seats, 9))
        members = max(round(teams * seats / copies), size)
        firsts = np.arange(teams + 1)[:, None] * members // teams
        member = firsts[:-1] + np.arange(seats) % np.diff(firsts, axis=0)
        return cls(member % size, member < size)

    def own_means(self, values: np.ndarray, size: int) -> np.ndarray:
        """From `[round, team, seat, ...]` to `[place, round, ...]`."""
        places = self.places[self.counts]
        order = np.argsort(places, kind="stable")
        seats = np.bincount(places, minlength=size)
        sums = np.add.reduceat(values[:, self.counts][:, order], np.cumsum(seats) - seats, axis=1)
        return (sums.T / seats[:, None]).T.swapaxes(0, 1)
