"""Things that cannot pass through each other: cells on a grid, and discs and walls on a plane."""

import math
from collections.abc import Sequence
from typing import Any

from ..components import Position, Radius, Solid, Velocity
from ..ecs import Entity, Kind, Space, System, direction, length, state, system

MOST_TURNS = 4
"""How many walls a disc can meet in one move. At the last of them it stops."""


def _offset(position: Any, space: Space, x: Any, y: Any) -> tuple[float, float, int]:
    """The offset to a cell, not wrapped, and how many steps that is."""
    dx, dy = x - position.x, y - position.y
    if space.neighbours == 6:  # this needs a Grid; on a Plane use slide_along_walls
        halves = 2 * dx + y % 2 - position.y % 2
        return halves / 2, dy * math.sqrt(0.75), max(abs(dy), (abs(halves) + abs(dy)) // 2)
    return float(dx), float(dy), max(abs(dx), abs(dy)) if space.neighbours == 8 else abs(dx) + abs(dy)


def _holds(wall: Kind, space: Space, x: float, y: float) -> bool:
    """Whether the cell where a move to `(x, y)` would end has a wall."""
    if space.wrap:
        return wall.any_at((x % space.width, y % space.height))
    return not space.contains((x, y)) or wall.any_at((x, y))


@system
def block_at_walls(position: Position, velocity: Velocity, wall: Kind, space: Space) -> None:
    """On a grid, before `move`: cut the Velocity short at the first cell with a `wall`, or at a closed edge."""
    x, y = position.after(velocity.x, velocity.y)
    all_x, all_y, steps = _offset(position, space, x, y)
    x, y = position.x, position.y
    for step in range(1, steps + 1):
        next_x, next_y = position.after(all_x * step / steps, all_y * step / steps)
        diagonal = space.neighbours == 8 and next_x != x and next_y != y
        squeezed = diagonal and _holds(wall, space, next_x, y) and _holds(wall, space, x, next_y)
        if squeezed or _holds(wall, space, next_x, next_y):
            velocity.x, velocity.y, _ = _offset(position, space, x, y)
            return
        x, y = next_x, next_y


@system
def move_if_empty(position: Position, velocity: Velocity, space: Space) -> None:
    """On a grid, in place of `move`: stay put unless the cell at the end of the move holds nothing of any kind."""
    cell = position.after(velocity.x, velocity.y)
    if space.is_empty(cell):  # this needs a Grid; on a Plane use separate_discs
        position.move_to(cell)


@system
def move_if_room(position: Position, velocity: Velocity, space: Space) -> None:
    """The same for a grid with a capacity: stay put unless the cell at the end of the move has room."""
    cell = position.after(velocity.x, velocity.y)
    if space.has_room(cell):  # this needs a Grid; on a Plane use separate_discs
        position.move_to(cell)


def _along(dx: float, dy: float, out_x: float, out_y: float) -> tuple[float, float]:
    """An offset less its part that points into a wall. It is left pointing out by more than rounding can undo."""
    inward = 1e-12 * length(dx, dy) - min(dx * out_x + dy * out_y, 0.0)
    return dx + inward * out_x, dy + inward * out_y


def _slide(position: Position, radius: float, wall: Kind, dx: float, dy: float) -> tuple[float, float]:
    """Move by an offset, and along whatever is met. Gives what the walls leave of the offset as a velocity."""
    left = 1.0  # the share of the tick
    for _ in range(MOST_TURNS):
        share, out_x, out_y = wall.sweep(position, left * dx, left * dy, radius)
        position.move_by(share * left * dx, share * left * dy)  # discs need a Plane
        if share == 1.0:
            break
        left *= 1 - share
        dx, dy = _along(dx, dy, out_x, out_y)
    return dx, dy


@system
def slide_along_walls(position: Position, velocity: Velocity, radius: Radius, wall: Kind) -> None:
    """On a plane, in place of `move`. `wall` is a kind with a Segment."""
    velocity.x, velocity.y = _slide(position, radius.value, wall, velocity.x, velocity.y)


@state
class LargestDisc:
    """Of the kind that is pushing."""

    radius: float


@system
def measure_discs(discs: Kind, largest: LargestDisc) -> None:
    radius = 0.0
    for disc in discs:
        radius = max(radius, disc.radius.value)
    largest.radius = radius


@system
def stand_firm(position: Position, radius: Radius) -> None:
    """It does nothing, but a fixed kind that is no disc is refused before the first tick."""


def _pushed_by(share: float) -> System:
    @system
    def push_discs(
        me: Entity, position: Position, radius: Radius, solid: Solid, discs: Kind, largest: LargestDisc, space: Space
    ) -> None:
        for other in discs.near(position, radius.value + largest.radius):
            dx, dy = space.offset(other, position)
            distance = length(dx, dy)
            overlap = radius.value + other.radius.value - distance
            if overlap > 0:
                if distance == 0:  # the pair's ids choose a line, and they go opposite ways along it
                    dx, dy = direction(137.5 * (me.id + other.id) + 180 * (me.id < other.id))
                    distance = 1.0
                solid.push_x += share * overlap * dx / distance
                solid.push_y += share * overlap * dy / distance

    return push_discs


@system
def give_way(position: Position, solid: Solid) -> None:
    position.move_by(solid.push_x, solid.push_y)  # discs need a Plane
    solid.push_x = solid.push_y = 0.0


@system
def give_way_along_walls(position: Position, radius: Radius, solid: Solid, wall: Kind) -> None:
    if solid.push_x or solid.push_y:
        _slide(position, radius.value, wall, solid.push_x, solid.push_y)
    solid.push_x = solid.push_y = 0.0


def separate_discs(kind: str, *more: str, fixed: str | Sequence[str] = (), wall: str | None = None) -> list[System]:
    """On a plane, after moving: discs of these kinds that overlap each give way by half, all at once.

    They give way in full to the `fixed` kinds, and are never pushed through a `wall`.
    """
    kinds, fixed = (kind, *more), [fixed] if isinstance(fixed, str) else fixed
    shares = dict.fromkeys(fixed, 1.0) | dict.fromkeys(kinds, 0.5)
    steps = [stand_firm.on(*fixed)] if fixed else []
    for pusher, share in shares.items():
        steps += [measure_discs.using(discs=pusher), _pushed_by(share).on(*kinds).using(discs=pusher)]
    return [*steps, (give_way_along_walls.using(wall=wall) if wall else give_way).on(*kinds)]
