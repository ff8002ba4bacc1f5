"""What one arena looks like at one tick, as arrays. Pictures, videos and the window all draw this."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...ecs import Grid
from .hexagons import is_hexagonal
from .palettes import Shading
from .styles import KindStyle


@dataclass(frozen=True)
class Crowd:
    """The living entities of one kind, in the order of their ids and in world units."""

    style: KindStyle
    rows: Any
    ids: np.ndarray
    x: np.ndarray
    y: np.ndarray
    size: Any
    degrees: Any
    colours: Any
    """Each of these three is an array, or one number for all."""
    shapes: list[tuple[str, Any]]
    """Each shape, and an index of those who have it."""

    def amount(self, part: str, which: Any) -> np.ndarray | None:
        """The look's `sight`, `half_angle`, `danger` or `body` for some of the entities."""
        amount = self.style.amounts.get(part)
        if amount is None:
            return None
        return self.rows[amount][which].astype(float) if isinstance(amount, str) else np.full(len(which), amount)

    def detached(self, for_lines: bool) -> "Crowd":
        """With copies in place of the world's own rows: of the fields that lines of sight need, or of none."""
        names = (self.style.target, *self.style.amounts.values()) if for_lines else ()
        return replace(self, rows={name: self.rows[name].copy() for name in names if isinstance(name, str)})


@dataclass(frozen=True)
class Lines:
    """An (x1, y1, x2, y2) for each. The colours and the width are arrays or one for all, and no width is the usual."""

    ends: np.ndarray
    colours: Any
    width: Any
    directed: bool = False


@dataclass(frozen=True)
class Key:
    """An entry of the legend: a label, and whichever of a mark, a count and a colour bar it has."""

    label: str
    shape: str | None = None
    colour: int = 0
    count: int | None = None
    note: str = ""
    bar: Shading | None = None
    is_population: bool = False
    is_rare: bool = False
    """Whether it is left blank while its count is 0."""


@dataclass
class Scene:
    """Its rows and layers are the world's own memory, good until the world moves on. The rest are copies."""

    tick: int
    space: Any
    width: float
    height: float
    period: tuple[float, float]
    """How far apart two copies of a place are if the space wraps. Hexagons stick out beyond it."""
    counts: dict[str, int]
    kinds: list[KindStyle]
    layers: list[tuple[Shading, np.ndarray]] = field(default_factory=list)
    crowds: list[Crowd] = field(default_factory=list)
    walls: list[Lines] = field(default_factory=list)
    links: list[Lines] = field(default_factory=list)
    keys: list[list[Key]] = field(default_factory=list)
    """The legend's entries for each kind, name of links and layer. Every scene of a run has the same ones."""

    @property
    def wraps(self) -> bool:
        return bool(self.space and self.space.wrap)

    @property
    def cell_shape(self) -> str | None:
        """The shape that fills a cell, on a grid."""
        return "hexagon" if is_hexagonal(self.space) else "square" if isinstance(self.space, Grid) else None

    @property
    def populations(self) -> list[Key]:
        return [key for keys in self.keys for key in keys if key.is_population]

    def shortest(self, offsets: np.ndarray) -> np.ndarray:
        """Each (dx, dy) by the short way, which may be over an edge."""
        crosses = self.wraps and self.space.see_across
        return offsets - self.period * np.round(offsets / self.period) if crosses else offsets

    def find(self, id: int) -> tuple[Crowd, int] | None:
        for crowd in self.crowds:
            at = int(np.searchsorted(crowd.ids, id))
            if at < len(crowd.ids) and crowd.ids[at] == id:
                return crowd, at
        return None

    def places(self, ids: np.ndarray) -> np.ndarray:
        """An (x, y) for each id; NaN for those that are gone."""
        places = np.full((len(ids), 2), np.nan)
        for crowd in self.crowds:
            if len(crowd.ids):
                at = np.minimum(np.searchsorted(crowd.ids, ids), len(crowd.ids) - 1)
                found = crowd.ids[at] == ids
                places[found] = np.column_stack([crowd.x[at], crowd.y[at]])[found]
        return places
