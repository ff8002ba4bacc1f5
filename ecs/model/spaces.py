"""The spaces that an arena can have, and the two components that they understand."""

from typing import Any, ClassVar

from ..errors import EcotopeError
from ..views.space.grid import GridKind, GridView
from ..views.space.places import Space
from ..views.space.plane import PlaneKind, PlaneView
from ..views.space.queries import SpatialKind
from .components import component
from .groups import setting, settings

MOST_CELLS = 2**31 - 1


@component
class Position:
    """Where an entity is: whole numbers on a grid, floats on a plane. Stores are wrapped or clamped at once."""

    x: float = 0
    y: float = 0

    # Systems get `views.entity.PositionView`. These serve plain instances, esper processors and type checkers.

    def move_to(self, place: Any) -> None:
        self.x, self.y = (place.x, place.y) if isinstance(place, Position) else place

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

    view: ClassVar = GridView
    kind_view: ClassVar = GridKind
    coordinate: ClassVar = int

    width: int = setting(20, min=1, max=MOST_CELLS, doc="cells across")
    height: int = setting(20, min=1, max=MOST_CELLS, doc="cells down")
    wrap: bool = setting(False, doc="opposite edges meet")
    see_across: bool = setting(True, doc="queries cross the edges too, if they wrap")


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
