"""What the papers' creatures perceive of the world."""

from ...components import Ahead, Choices, Heading, Kin, Nearest, Position, Rays, Target
from ...ecs import Kind, setting, settings, system


@settings
class Sight:
    radius: float = setting(100.0, min=0, doc="how far it sees")
    half_angle: float = setting(180.0, min=0, max=180, doc="how far to either side it sees, in degrees")
    blind_angle: float = setting(180.0, doc="the angle input when it sees nothing; the distance is then radius + 1")


@system
def look_ahead(position: Position, heading: Heading, ahead: Ahead, wall: Kind, food: Kind, poison: Kind) -> None:
    dx, dy = heading.cell_step()
    cell = position.x + dx, position.y + dy
    is_wall, is_food, is_poison = wall.any_at(cell), food.any_at(cell), poison.any_at(cell)
    ahead.wall, ahead.food, ahead.poison = is_wall, is_food, is_poison
    ahead.empty = not is_wall | is_food | is_poison


@system
def note_what_is_ahead(ahead: Ahead, choices: Choices) -> None:
    """For `tally_choices`. It goes before any noise."""
    choices.facing = min(int(ahead.wall + 2 * ahead.food + 3 * ahead.poison), 3)


def _sighting(position: Position, heading: Heading, kind: Kind, sight: Sight) -> tuple[float, float, int]:
    """The angle, distance and id of the nearest in view."""
    id, angle, distance = kind.spot(position, sight.radius, heading.degrees, sight.half_angle)
    return (angle, distance, id) if id else (sight.blind_angle, sight.radius + 1, 0)


@system
def see_nearest(
    position: Position, heading: Heading, nearest: Nearest, target: Target, targets: Kind, sight: Sight
) -> None:
    """Bind `targets` to a kind with `using`."""
    nearest.angle, nearest.distance, target.id = _sighting(position, heading, targets, sight)


@system
def see_kin(position: Position, heading: Heading, kin: Kin, fellows: Kind, sight: Sight) -> None:
    """Bind `fellows` to the creature's own kind with `using`."""
    kin.angle, kin.distance, _ = _sighting(position, heading, fellows, sight)


@system
def see_rays(position: Position, heading: Heading, rays: Rays, targets: Kind, sight: Sight) -> None:
    """Bind `targets` to a kind with `using`. Each ray is as wide as its wedge, so nothing slips between two."""
    if sight.half_angle > 0:
        targets.sectors(position, sight.radius, heading.degrees, sight.half_angle, rays.closeness)
