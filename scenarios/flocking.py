"""Birds that cohere, keep apart and align, by the rules of the JuliaDynamics comparison of agent-based frameworks."""

from ecotope.components import Look, Position
from ecotope.ecs import Kind, Plane, Random, Scenario, Space, component, length, setting, settings, system


@component
class Velocity:
    x: float
    y: float


@settings
class Flock:
    count: int = setting(200, min=0, doc="how many birds")
    sight: float = setting(5.0, min=0, doc="how far a bird sees")
    spacing: float = setting(1.0, min=0, doc="birds nearer than this push apart")
    cohesion: float = 0.03
    separation: float = 0.015
    alignment: float = 0.05


@system
def hatch(bird: Kind, flock: Flock, rng: Random) -> None:
    for born in bird.scatter(flock.count):
        born.velocity.x, born.velocity.y = rng.uniform(-1, 1), rng.uniform(-1, 1)


@system
def fly(position: Position, velocity: Velocity, bird: Kind, flock: Flock, space: Space) -> None:
    neighbours = bird.near(position, flock.sight)
    x = y = 0.0
    for other in neighbours:
        dx, dy = space.offset(position, other)
        pull = flock.cohesion - flock.separation * (dx * dx + dy * dy < flock.spacing * flock.spacing)
        x += pull * dx + flock.alignment * other.velocity.x
        y += pull * dy + flock.alignment * other.velocity.y
    x, y = velocity.x + x / max(len(neighbours), 1), velocity.y + y / max(len(neighbours), 1)
    velocity.x, velocity.y = x / length(x, y), y / length(x, y)
    position.move_by(velocity.x, velocity.y)


scenario = Scenario(
    kinds={"bird": [Position, Velocity]},
    space=Plane(100, 100, wrap=True),
    setup=[hatch],
    systems=[fly],
    scales=["flock.count"],
    looks={"bird": Look("#4da3ff", "boid")},
)
