"""Ways to earn a score."""

from ..components import Energy, Position, Score, Trail
from ..ecs import Entity, Space, setting, settings, system


@settings
class Health:
    threshold: float = setting(500.0, doc="a tick scores 1 if energy is then above this")


@settings
class Curiosity:
    reward: float = setting(2.0, doc="score for each region entered for the first time")


@system
def reward_health(energy: Energy, score: Score, health: Health) -> None:
    score.value += energy.value > health.threshold


@system
def reward_exploring(
    me: Entity, position: Position, trail: Trail, score: Score, curiosity: Curiosity, space: Space
) -> None:
    """The region in which a life starts is counted, but earns nothing."""
    if trail.life != me.id:
        trail.life, trail.regions = me.id, 0
        trail.visited[:] = 0
    columns, rows = trail.visited.shape
    column = min(int(position.x / space.width * columns), columns - 1)
    row = min(int(position.y / space.height * rows), rows - 1)
    if not trail.visited[column, row]:
        trail.visited[column, row] = 1
        score.value += curiosity.reward * (trail.regions > 0)
        trail.regions += 1
