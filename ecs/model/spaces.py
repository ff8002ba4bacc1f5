"""The spaces that an arena can have, and the two components that they understand."""

from typing import Any

from ..errors import EcotopeError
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

    def wander(self) -> None:
        raise EcotopeError("only a @system can wander, since that draws from its random stream. Use move_by.")


@component
class Segment:
    """A straight wall. Its kind gains the verbs `ray` and `between`."""

    x1: float = 0.0
    y1: float = 0.0
    x2: float = 0.0
    y2: float = 0.0


@settings
class Grid:
    """A space of cells."""

    width: int = setting(20, min=1, max=MOST_CELLS, doc="cells across")
    height: int = setting(20, min=1, max=MOST_CELLS, doc="cells down")
    wrap: bool = setting(False, doc="opposite edges meet")
    see_across: bool = setting(True, doc="queries cross the edges too, if they wrap")


@settings
class Plane:
    """A continuous space."""

    width: float = setting(100.0, min=1e-6, max=1e12)
    height: float = setting(100.0, min=1e-6, max=1e12)
    wrap: bool = setting(False, doc="opposite edges meet")
    see_across: bool = setting(True, doc="queries cross the edges too, if they wrap")
    cell: float = setting(1.0, min=1e-6, doc="the side of a layer's cells")
