"""Cart-pole with one arena of at most 200 ticks for each genome, so that the work around the ticks weighs most."""

import math

from ecotope.brains import Neat
from ecotope.components import Brain, Score
from ecotope.ecs import Arena, Kind, Random, Scenario, actuator, sensor, system
from ecotope.evolution import Stage, Training
from ecotope.systems import think


@sensor
class Pole:
    x: float
    speed: float
    angle: float
    spin: float


@actuator
class Push:
    force: float


@system
def found(cart: Kind, rng: Random):
    pole = cart.spawn().pole
    pole.x, pole.angle = rng.uniform(-1, 1), rng.uniform(-0.1, 0.1)


@system
def balance(pole: Pole, push: Push, score: Score, arena: Arena):
    sin, cos = math.sin(pole.angle), math.cos(pole.angle)
    thrust = ((10.0 if push.force > 0 else -10.0) + 0.05 * pole.spin**2 * sin) / 1.1
    turning = (9.8 * sin - cos * thrust) / (0.5 * (4 / 3 - 0.1 * cos**2 / 1.1))
    pole.x += 0.02 * pole.speed
    pole.speed += 0.02 * (thrust - 0.05 * turning * cos / 1.1)
    pole.angle += 0.02 * pole.spin
    pole.spin += 0.02 * turning
    score.value += 1
    if abs(pole.x) > 2.4 or abs(pole.angle) > 0.21:
        arena.stop()


scenario = Scenario(
    kinds={"cart": [Pole, Brain, Push, Score]},
    setup=[found],
    systems=[think, balance],
    measures={"steps": "score.value"},
    ticks=200,
    brains={"cart": Neat()},
    training=Training(Stage("cart", "steps", generations=30, arenas=1)),
)
