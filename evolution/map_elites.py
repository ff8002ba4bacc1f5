"""MAP-Elites, Mouret and Clune's idea: a grid over what creatures do, with the fittest found in each cell."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from ..brains.protocol import Channels, Family, Genes
from ..ecs import EcotopeError
from ..ecs.errors import check_whole
from .keeping import Columns, Keeper, Keeping, check_share

_MOST_CELLS = 1_000_000


@dataclass(frozen=True)
class Gridded(Keeping):
    """The options of a search that fills an archive."""

    axes: Mapping[str, tuple[float, float, int]]
    """`{measure: (low, high, cells)}`. A value past either end counts for the cell at that end."""

    library: ClassVar = "ribs"

    def __post_init__(self) -> None:
        super().__post_init__()
        owner = type(self).__name__
        if not (isinstance(self.axes, Mapping) and self.axes):
            raise EcotopeError(f'{owner} takes its axes as {{"measure": (low, high, cells)}}, not {self.axes!r}.')
        object.__setattr__(self, "axes", {name: _checked_axis(name, axis) for name, axis in self.axes.items()})
        if (cells := math.prod(axis[2] for axis in self.axes.values())) > _MOST_CELLS:
            raise EcotopeError(f"{owner}'s axes make {cells:,} cells, and the most is {_MOST_CELLS:,}. Use fewer.")

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(self.axes)

    def grid(self, **options: Any) -> Any:
        """A pyribs archive whose solutions are single whole numbers, so that they can stand for genes of any sort."""
        dims, ranges = [axis[2] for axis in self.axes.values()], [axis[:2] for axis in self.axes.values()]
        return self.imported("archives").GridArchive(
            solution_dim=1,
            solution_dtype=np.int64,
            dims=dims,
            ranges=ranges,
            epsilon=1e-6 * min(1, *np.ptp(ranges, axis=1)),
            **options,
        )


def _checked_axis(name: str, axis: Any) -> tuple[float, float, int]:
    match axis:
        case (Real() as low, Real() as high, cells) if -math.inf < float(low) < float(high) < math.inf:
            return float(low), float(high), check_whole(f"the number of cells along {name!r}", cells, 1, _MOST_CELLS)
    raise EcotopeError(f"the axis {name!r} must be (low, high, cells), with finite low < high, not {axis!r}.")


@dataclass(frozen=True)
class MapElites(Gridded):
    """An optimiser for any family. Children come from elites that are drawn alike, however fit they are."""

    crossover: float = field(default=0.2, kw_only=True)
    """The share of children that have two parents. All are mutated."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share(self, "crossover")

    def __call__(
        self, family: Family, channels: Channels, size: int | None, seed: int, start: Sequence[Genes] = ()
    ) -> Keeper:
        return _Mutating(self, family, channels, size, seed, start)


class Archive(Keeper):
    """A cell's elite is its proven member, or until it has one the fittest that has landed there."""

    _options: Gridded

    def __init__(self, options: Gridded, *arguments: Any) -> None:
        self._grid = options.grid()
        self._low, self._high, _ = np.array(list(options.axes.values())).T
        super().__init__(options, *arguments)

    def layout(self, columns: Columns) -> dict[str, Any]:
        cells, points = self._cells(self._means[self._shown, 1:]), np.column_stack([columns[n] for n in self.reads])
        holds = np.isfinite(points).all(axis=1) & (self._cells(np.nan_to_num(points)) == cells)
        return {"axes": self._options.axes, "cells": self._grid.int_to_grid_index(cells), "holds": holds}

    def _within(self, points: np.ndarray) -> np.ndarray:
        """pyribs would do this too, but only after a far value has overflowed its 32 bits."""
        return points.clip(self._low, self._high)

    def _cells(self, points: np.ndarray) -> np.ndarray:
        return self._grid.index_of(self._within(points))

    def _chosen(self, members: np.ndarray) -> np.ndarray:
        """The grid is filled anew, since a member's mean may have moved to another cell."""
        self._grid.clear()
        self._grid.add(members[:, None], self._means[members, 0], self._within(self._means[members, 1:]))
        return self._grid.data("solution")[:, 0]

    def _result(self, proven: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(~proven, kind="stable")
        elites = order[np.unique(self._cells(self._means[order, 1:]), return_index=True)[1]]
        return elites, elites

    def _figures(self) -> dict[str, Any]:
        fitness, points = self._means[self._shown, 0], self._means[self._shown, 1:]
        return {
            "filled_cells": len(fitness),
            "best_elite": float(fitness.max()),
            "mean_elite": float(fitness.mean()),
            "elites_past_the_axes": int((points != self._within(points)).any(axis=1).sum()),
        }


class _Mutating(Archive):
    _options: MapElites

    def _children(self, count: int, rng: np.random.Generator) -> list[Genes]:
        return self._offspring(rng.choice(self._parents, (count, 2)), self._options.crossover, rng)
