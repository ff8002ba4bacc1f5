"""Moving, on a grid or a plane. One system chooses a Velocity, and then `move` applies it."""

from ..components import Body, Drive, Heading, Position, Thrust, Velocity
from ..ecs import Random, direction, length, setting, settings, system


@settings
class Pace:
    speed: float = setting(1.0, min=0, doc="the longest step in a tick")


@settings
class Agility:
    turn: float = setting(30.0, min=0, max=180, doc="the largest turn in a tick, in degrees")


@settings
class Inertia:
    acceleration: float = setting(0.1, min=0, doc="the speed that full thrust adds in a tick")


@settings
class Friction:
    drag: float = setting(0.1, min=0, max=1, doc="the share of its speed that it loses in a tick")


@system
def wander(velocity: Velocity, pace: Pace, rng: Random) -> None:
    """Go at full speed, in a new random direction each tick."""
    dx, dy = direction(rng.uniform(0, 360))
    velocity.x, velocity.y = pace.speed * dx, pace.speed * dy


def _turn_and_go(heading: Heading, velocity: Velocity, drive: Drive, turn: float, speed: float) -> None:
    heading.degrees = (heading.degrees + turn * drive.turning()) % 360
    dx, dy = direction(heading.degrees)
    step = speed * drive.pace()
    velocity.x, velocity.y = step * dx, step * dy


@system
def turn_and_go(heading: Heading, velocity: Velocity, drive: Drive, agility: Agility, pace: Pace) -> None:
    """Turn, and go straight ahead, as the brain's Drive says."""
    _turn_and_go(heading, velocity, drive, agility.turn, pace.speed)


@system
def turn_and_go_by_body(heading: Heading, velocity: Velocity, drive: Drive, body: Body, agility: Agility) -> None:
    """The same, with the top speed of its own Body."""
    _turn_and_go(heading, velocity, drive, agility.turn, body.speed)


def _scaled(thrust: Thrust, full: float) -> tuple[float, float]:
    scale = full / max(length(thrust.x, thrust.y), 1.0)
    return scale * thrust.x, scale * thrust.y


@system
def walk(velocity: Velocity, thrust: Thrust, pace: Pace) -> None:
    """Go the way that the brain's Thrust points."""
    velocity.x, velocity.y = _scaled(thrust, pace.speed)


@system
def accelerate(velocity: Velocity, thrust: Thrust, inertia: Inertia) -> None:
    """Gain speed the way that the brain's Thrust points."""
    dx, dy = _scaled(thrust, inertia.acceleration)
    velocity.x += dx
    velocity.y += dy


@system
def slow_down(velocity: Velocity, friction: Friction) -> None:
    velocity.x *= 1 - friction.drag
    velocity.y *= 1 - friction.drag


@system
def move(position: Position, velocity: Velocity) -> None:
    """Apply the Velocity, through whatever is in the way."""
    position.move_to(position.after(velocity.x, velocity.y))
