"""From a brain's outputs to a new heading and position."""

from ...components import Choices, Heading, Moves, Position, Turns
from ...ecs import direction, setting, settings, system


@settings
class Steering:
    speed: float = setting(1.0, min=0, doc="the length of a step")
    turn: float = setting(5.0, min=0, max=180, doc="degrees turned with a step")
    coasts: bool = setting(False, doc="with neither output on, go straight instead of standing still")


def turned(degrees: float, turn: float) -> float:
    """From 0 up to 360, for a turn of at most a circle."""
    degrees += turn
    return degrees + 360.0 if degrees < 0.0 else degrees - 360.0 if degrees >= 360.0 else degrees


@system
def move_on_grid(position: Position, heading: Heading, moves: Moves) -> None:
    """A quarter turn, or one cell forward."""
    move = moves.strongest()
    dx, dy = heading.cell_step()
    position.move_by(dx * (move == 2), dy * (move == 2))
    heading.degrees = turned(heading.degrees, (90.0, -90.0, 0.0)[move])


@system
def tally_choices(moves: Moves, choices: Choices) -> None:
    choices.counts[choices.facing, moves.strongest()] += 1


@system
def steer(position: Position, heading: Heading, turns: Turns, steering: Steering) -> None:
    """Turn, then step."""
    left, right = turns.left > 0.5, turns.right > 0.5
    if left | right | steering.coasts:
        way = -1 if left else 1 if right else 0
        heading.degrees = turned(heading.degrees, steering.turn * way)
        dx, dy = direction(heading.degrees)
        position.move_by(steering.speed * dx, steering.speed * dy)
