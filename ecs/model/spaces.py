"""The spaces that an arena can have, and the two components that they understand."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal

from ..errors import EcotopeError
from ..views.space.capacity import Limited
from ..views.space.grid import CrossView, GridView
from ..views.space.grid_index import GridKind
from ..views.space.hexagons import HexagonView
from ..views.space.places import Space
from ..views.space.plane import PlaneKind, PlaneView
from ..views.space.queries import SpatialKind
from .components import component
from .groups import setting, settings

MOST_CELLS = 2**31 - 1
_GRIDS = {4: CrossView, 6: HexagonView, 8: GridView}
_LIMITED_GRIDS = {count: type(view.__name__, (Limited, view), {}) for count, view in _GRIDS.items()}


@component
class Position:
    """Where an entity is: whole numbers on a grid, floats on a plane. Stores are wrapped or clamped at once."""

    x: float = 0
    y: float = 0

    # Systems get `views.entity.PositionView`. These serve plain instances, esper processors and type checkers.

    def __iter__(self) -> Iterator[Any]:
        return iter((self.x, self.y))

    def move_to(self, place: Any) -> None:
        self.x, self.y = place

    def move_by(self, dx: float, dy: float) -> None:
        self.move_to((self.x + dx, self.y + dy))

    def after(self, dx: float, dy: float) -> tuple[Any, Any]:
        return self.x + dx, self.y + dy

    def wander(self) -> None:
        raise EcotopeError("only a @system can wander, since that draws from its random stream. Use move_by.")


@component
class Segment:
    """A straight wall. Its kind gains the verbs `ray`, `between`, `blocks` and `sweep`."""

    x1: float = 0.0
    y1: float = 0.0
    x2: float = 0.0
    y2: float = 0.0


class SpaceSettings:
    """What the engine needs to know of a space. A new one is a group of settings that inherits this, and its views."""

    view: ClassVar[type[Space]]
    kind_view: ClassVar[type[SpatialKind]]
    """The verbs and the index of a kind that has a Position."""
    coordinate: ClassVar[type]
    width: Any
    height: Any
    wrap: bool
    see_across: bool

    @property
    def layer_cell(self) -> float:
        """The side of a layer's cells."""
        return 1.0


@settings
class Grid(SpaceSettings):
    """A space of cells."""

    kind_view: ClassVar = GridKind
    coordinate: ClassVar = int

    width: int = setting(20, min=1, max=MOST_CELLS, doc="cells across")
    height: int = setting(20, min=1, max=MOST_CELLS, doc="cells down")
    wrap: bool = setting(False, doc="opposite edges meet")
    see_across: bool = setting(True, doc="queries cross the edges too, if they wrap")
    neighbours: Literal[4, 6, 8] | None = setting(None, doc="how many cells touch each: 4, 8, or 6 for hexagons")
    """If it is left out there are 8, but layers do not diffuse diagonally."""
    capacity: int = setting(0, min=0, max=MOST_CELLS, doc="the most entities in one cell, or 0 for no limit")
    diffuse_diagonally: bool | None = setting(None, doc="with 8 neighbours, layers diffuse to all 8 rather than to 4")

    def __post_init__(self) -> None:
        if self.diffuse_diagonally is None:
            object.__setattr__(self, "diffuse_diagonally", self.neighbours is not None)
        if self.neighbours is None:
            object.__setattr__(self, "neighbours", 8)
        if self.neighbours == 6 and self.wrap and self.height % 2:
            raise ValueError(
                f"hexagons that wrap need an even height, or their lines would not meet; it is {self.height}"
            )

    @property
    def view(self) -> type[Space]:  # type: ignore[override]
        """The neighbours, and whether there is a capacity, are compiled in."""
        return (_LIMITED_GRIDS if self.capacity else _GRIDS)[self.neighbours or 8]


@settings
class Plane(SpaceSettings):
    """A continuous space."""

    view: ClassVar = PlaneView
    kind_view: ClassVar = PlaneKind
    coordinate: ClassVar = float

    width: float = setting(100.0, min=1e-6, max=1e12)
    height: float = setting(100.0, min=1e-6, max=1e12)
    wrap: bool = setting(False, doc="opposite edges meet")
    see_across: bool = setting(True, doc="queries cross the edges too, if they wrap")
    cell: float = setting(1.0, min=1e-6, doc="the side of a layer's cells")

    @property
    def layer_cell(self) -> float:
        return self.cell
