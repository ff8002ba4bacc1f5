"""Moving on a plane without passing through walls."""

from ..components import Drive, Heading, Position
from ..ecs import Kind, direction, setting, settings, system


@settings
class Driving:
    speed: float = setting(3.0, min=0, doc="the longest step")
    turn: float = setting(20.0, min=0, max=180, doc="the most degrees turned in a tick")
    clearance: float = setting(3.0, min=1e-6, doc="no step ends with a wall this near straight ahead")


@system
def drive(position: Position, heading: Heading, controls: Drive, wall: Kind, driving: Driving) -> None:
    """Turn, then step if the way is clear. `wall` is a kind with a Segment."""
    heading.degrees = (heading.degrees + driving.turn * controls.turning()) % 360.0
    step = driving.speed * controls.pace()
    dx, dy = direction(heading.degrees)
    needed = step + driving.clearance
    if not wall.blocks(position, needed * dx, needed * dy):
        position.move_by(step * dx, step * dy)
