"""What creatures perceive of others and of themselves. Bind `targets` to a kind with `using`.

Each `..._if(wanted)` gives a system that notices only the targets for which `wanted(me, other)` is true.
"""

from collections.abc import Callable
from typing import Any

from ..components import Body, Energy, Heading, Position, Sectors, Seen, Vigour, Window
from ..ecs import Entity, Kind, Space, System, bearing, length, setting, settings, system

Wanted = Callable[[Any, Any], Any]


@settings
class FieldOfView:
    half_angle: float = setting(135.0, min=1, max=180, doc="how far to either side it sees, in degrees")


@settings
class Vision:
    sight: float = setting(20.0, min=0, doc="it sees what is closer than this")


@settings
class Feeling:
    full: float = setting(1000.0, min=1e-9, doc="the energy at which the energy input reaches 1")


def _note(seen: Seen, angle: float, distance: float, half_angle: float, sight: float) -> None:
    if distance < sight:
        seen.angle, seen.nearness = angle / half_angle, 1 - distance / sight
    else:
        seen.angle = seen.nearness = 0.0


def _look(position: Position, heading: Heading, seen: Seen, targets: Kind, half_angle: float, sight: float) -> None:
    id, angle, distance = targets.spot(position, sight, heading.degrees, half_angle)
    _note(seen, angle, distance if id else sight, half_angle, sight)


@system
def sense_nearest(
    position: Position, heading: Heading, seen: Seen, targets: Kind, view: FieldOfView, vision: Vision
) -> None:
    _look(position, heading, seen, targets, view.half_angle, vision.sight)


@system
def sense_nearest_by_body(
    position: Position, heading: Heading, seen: Seen, body: Body, targets: Kind, view: FieldOfView
) -> None:
    """The same, as far as its own Body sees."""
    _look(position, heading, seen, targets, view.half_angle, body.sight)


def sense_nearest_if(wanted: Wanted) -> System:
    @system
    def sense_nearest_if(
        me: Entity,
        position: Position,
        heading: Heading,
        seen: Seen,
        targets: Kind,
        view: FieldOfView,
        vision: Vision,
        space: Space,
    ) -> None:
        angle, least, oldest = 0.0, vision.sight, 0
        for other in targets.near(position, vision.sight, heading.degrees, view.half_angle):
            dx, dy = space.offset(position, other)
            if (length(dx, dy), other.id) < (least, oldest) and wanted(me, other):
                angle, least, oldest = bearing(dx, dy, heading.degrees), length(dx, dy), other.id
        _note(seen, angle, least, view.half_angle, vision.sight)

    return sense_nearest_if


def _everything(me: Entity, other: Entity) -> bool:
    return True


def sense_sectors_if(wanted: Wanted) -> System:
    @system
    def sense_sectors(
        me: Entity,
        position: Position,
        heading: Heading,
        sectors: Sectors,
        targets: Kind,
        view: FieldOfView,
        vision: Vision,
        space: Space,
    ) -> None:
        nearness = sectors.nearness
        nearness[:] = 0.0
        for other in targets.near(position, vision.sight):
            dx, dy = space.offset(position, other)
            angle, distance = bearing(dx, dy, heading.degrees), length(dx, dy)
            if abs(angle) <= view.half_angle and distance < vision.sight and wanted(me, other):
                share = (angle + view.half_angle) / (2 * view.half_angle)
                sector = min(int(share * len(nearness)), len(nearness) - 1)
                nearness[sector] = max(nearness[sector], 1 - distance / vision.sight)

    return sense_sectors


sense_sectors = sense_sectors_if(_everything)


@system
def sense_window(position: Position, window: Window, targets: Kind) -> None:
    """On a grid: 1 for each cell that holds a target other than itself."""
    cells = window.cells
    width, height = cells.shape
    for x in range(width):
        for y in range(height):
            cells[x, y] = targets.any_at((position.x + x - width // 2, position.y + y - height // 2))
    cells[width // 2, height // 2] = targets.any_at(position)


def sense_window_if(wanted: Wanted) -> System:
    @system
    def sense_window_if(me: Entity, position: Position, window: Window, targets: Kind) -> None:
        cells = window.cells
        width, height = cells.shape
        cells[:] = 0.0
        for x in range(width):
            for y in range(height):
                for other in targets.at((position.x + x - width // 2, position.y + y - height // 2)):
                    if other.id != me.id and wanted(me, other):
                        cells[x, y] = 1.0

    return sense_window_if


@system
def feel_energy(energy: Energy, vigour: Vigour, feeling: Feeling) -> None:
    vigour.energy = min(energy.value / feeling.full, 1.0)
