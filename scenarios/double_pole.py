"""Two poles hinged on one cart, to be kept up for 100,000 steps: the classic benchmark of neuroevolution."""

import math
from functools import partial

from ecotope import systems
from ecotope.brains import Layered, Only, Recurrent, Take
from ecotope.components import Brain, Look, Position, Segment
from ecotope.ecs import (
    Arena,
    Kind,
    Plane,
    Scenario,
    Settings,
    actuator,
    component,
    sensor,
    setting,
    settings,
    system,
)
from ecotope.evolution import CMAES, Cma, Stage, Training

SUCCESS = 100_000
LONG, SHORT = (0.1, 0.5), (0.01, 0.05)  # each pole's mass and half-length; the cart weighs 1 kg
GRAVITY, FRICTION, MOST_FORCE, DT = 9.8, 2e-6, 10.0, 0.01
TRACK_END, FALLEN = 2.4, 0.628329
MIDDLE, RAIL = 3.2, 1.4  # where the picture has the middle of the track

Six = tuple[float, float, float, float, float, float]


@component
class Motion:
    """In metres, radians and seconds."""

    x: float
    speed: float
    long_angle: float = 0.07
    long_spin: float = 0.0
    short_angle: float = 0.0
    short_spin: float = 0.0


@sensor
class Gauges:
    """The same, scaled."""

    x: float
    speed: float
    long_angle: float
    long_spin: float
    short_angle: float
    short_spin: float


@actuator
class Push:
    force: float
    """In tens of newtons, from -1 to 1."""


@component
class Balanced:
    steps: int


@settings
class Task:
    velocities: bool = setting(True, doc="without them, the three speeds read 0, and the brain must remember")


@settings
class Experiment:
    generations: int = setting(2000, min=1, doc="at most")


@system
def build(cart: Kind, pole: Kind) -> None:
    cart.spawn()
    pole.spawn()
    pole.spawn()


@system
def read_gauges(motion: Motion, gauges: Gauges, task: Task) -> None:
    gauges.x, gauges.long_angle = motion.x / 4.8, motion.long_angle / 0.52
    gauges.short_angle = motion.short_angle / 0.52
    if task.velocities:
        gauges.speed, gauges.long_spin = motion.speed / 2, motion.long_spin / 2
        gauges.short_spin = motion.short_spin / 2


def swing(pole: tuple[float, float], angle: float, spin: float) -> tuple[float, float, float, float]:
    """What tips a pole, its cosine, its pull on the cart, and the mass that it adds to the cart's."""
    (mass, half), sine, cosine = pole, math.sin(angle), math.cos(angle)
    tip = GRAVITY * sine - FRICTION * spin / (mass * half)
    pull = mass * (half * spin**2 * sine - 0.75 * cosine * tip)
    return tip, cosine, pull, mass * (1 - 0.75 * cosine**2)


def rates(s: Six, force: float) -> Six:
    long_tip, long_cosine, long_pull, long_mass = swing(LONG, s[2], s[3])
    short_tip, short_cosine, short_pull, short_mass = swing(SHORT, s[4], s[5])
    cart = (force + long_pull + short_pull) / (1 + long_mass + short_mass)
    long = 0.75 * (long_tip - cart * long_cosine) / LONG[1]
    short = 0.75 * (short_tip - cart * short_cosine) / SHORT[1]
    return s[1], cart, s[3], long, s[5], short


def plus(s: Six, t: float, r: Six) -> Six:
    return s[0] + t * r[0], s[1] + t * r[1], s[2] + t * r[2], s[3] + t * r[3], s[4] + t * r[4], s[5] + t * r[5]


@system
def move(m: Motion, push: Push, balanced: Balanced, arena: Arena) -> None:
    """Two Runge-Kutta steps under one force."""
    force = MOST_FORCE * min(max(push.force, -1.0), 1.0)
    s = m.x, m.speed, m.long_angle, m.long_spin, m.short_angle, m.short_spin
    for _ in range(2):
        a = rates(s, force)
        b = rates(plus(s, DT / 2, a), force)
        c = rates(plus(s, DT / 2, b), force)
        d = rates(plus(s, DT, c), force)
        s = plus(s, DT / 6, plus(plus(a, 2.0, plus(b, 1.0, c)), 1.0, d))
    m.x, m.speed, m.long_angle, m.long_spin, m.short_angle, m.short_spin = s
    if abs(m.x) <= TRACK_END and abs(m.long_angle) <= FALLEN and abs(m.short_angle) <= FALLEN:
        balanced.steps += 1
    else:
        arena.stop()


@system
def show(position: Position, motion: Motion, pole: Kind) -> None:
    position.move_to((MIDDLE + motion.x, RAIL))
    for each in pole:
        is_long, line = each.seat == 0, each.segment
        angle, length = (motion.long_angle, 2 * LONG[1]) if is_long else (motion.short_angle, 2 * SHORT[1])
        line.x1, line.y1 = position.x + (0.06 if is_long else -0.06), RAIL - 0.1
        line.x2, line.y2 = line.x1 + length * math.sin(angle), line.y1 - length * math.cos(angle)


def layers(chosen: Settings) -> list:
    """Heidrich-Meisner and Igel's network: two units that hear the inputs and each other. One is the output."""
    heard = ("gauges",) if chosen.task.velocities else ("gauges.x", "gauges.long_angle", "gauges.short_angle")
    return [Only(heard), Recurrent(2, "softsign", bias=False), Take()]


def stages(chosen: Settings) -> list[Stage]:
    search, most = partial(CMAES, options=chosen.cma), chosen.training.generations
    return [Stage("cart", "steps", most, arenas=1, optimiser=search, target=SUCCESS, champion="best ever")]


scenario = Scenario(
    kinds={"pole": [Segment], "cart": [Position, Motion, Gauges, Brain, Push, Balanced]},
    space=Plane(2 * MIDDLE, 1.8),
    settings={"training": Experiment(), "cma": Cma(sigma=0.7, least_sigma=0.25, restarts=100, patience=40, growth=1)},
    setup=[build, show],
    systems=[read_gauges, systems.think, move, show],
    ticks=SUCCESS,
    measures={"steps": "balanced.steps"},
    brains={"cart": Layered(layers, first_sigma=0)},
    training=Training(stages, held_out=1),  # nothing is left to chance
    looks={"pole": Look("#f0b429", size=0.03), "cart": Look("#4da3ff", "square", 0.2)},
)
