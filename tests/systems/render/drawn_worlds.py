"""One small scenario with everything that can be drawn, shared so that it is compiled once."""

import numpy as np

from ecotope.components import Heading, Look, Position, Segment
from ecotope.ecs import Id, Plane, Scenario, component, settings, system

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


@component
class Drift:
    speed: float = 0.0
    sight: float = 0.0
    quarry: Id


@settings
class Eyes:
    half_angle: float = 45.0


@system
def drift(position: Position, drift: Drift) -> None:
    position.move_by(drift.speed, 0.0)


pond = Scenario(
    kinds={"fish": [Position, Heading, Drift], "weed": [Position], "bank": [Segment]},
    space=Plane(100, 100, wrap=True, cell=10),
    layers={"warmth": 0.0},
    settings=[Eyes],
    systems=[drift],
    looks={
        "fish": Look("#ff0000", "boid", 8),
        "weed": Look("#00ff00", "square", 4),
        "bank": Look("#ffffff"),
        "warmth": Look("#0000ff", low=0, high=1),
    },
)


def stocked(seed=0, scenario=pond, **options):
    """Two fish and a weed."""
    world = scenario.world(seed, **options)
    world.spawn("fish", Position(20, 30), Heading(0), Drift(0.5, 20))
    world.spawn("fish", Position(70, 60), Heading(90), Drift(0.0, 10))
    world.spawn("weed", Position(40, 80))
    return world


def bare(world, **options):
    """Pixels `[y, x]` on black with no legend, four to a unit."""
    return np.asarray(world.picture(size=400, legend=False, background="black", **options))


def middle_of(pixels, colour):
    ys, xs = np.nonzero((abs(pixels.astype(int) - colour) < 60).all(axis=2))
    return xs.mean() + 0.5, ys.mean() + 0.5
