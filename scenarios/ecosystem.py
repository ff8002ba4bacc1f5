"""Plants, prey and predators with no fitness function: random brains and costly bodies evolve by eating and breeding.

Nothing holds a population up or down but food, hunters and age.
"""

from typing import Any

from ecotope import systems
from ecotope.brains import Dense
from ecotope.components import Brain, Energy, Heading, Look, Position
from ecotope.ecs import (
    Entity,
    Kind,
    Plane,
    Random,
    Scenario,
    Space,
    actuator,
    bearing,
    component,
    direction,
    gene,
    length,
    mean,
    sensor,
    setting,
    settings,
    state,
    system,
    total,
)

SLOW = 10
"""Ticks between the things that need not happen in each: sprouting, births and deaths of old age."""


@component
class Body:
    speed: float = gene(1.0, 0.0, 10.0, sigma=0.04)
    sight: float = gene(20.0, 0.0, 200.0, sigma=1.0)


@sensor
class Senses:
    """The nearest food and the nearest predator in sight: angles from -1 (left) to 1, nearness up to 1; else 0."""

    food_angle: float
    food_nearness: float
    predator_angle: float
    predator_nearness: float


@actuator
class Drive:
    turn: float
    throttle: float


@state
class Habits:
    """Of those that see the thing, the share that turn the stated way. Chance is 0.5."""

    prey_toward_plant: float = 0.5
    prey_away_from_predator: float = 0.5
    predator_toward_prey: float = 0.5


@settings
class Plants:
    count: int = setting(6000, min=0, doc="how many there are at first")
    growth: int = setting(180, min=0, doc=f"how many sprout every {SLOW} ticks")
    lifespan: int = setting(500, min=1, doc="ticks until it withers")


@settings
class Animal:
    count: int = setting(3000, min=0, doc="how many there are at first")
    speed: float = setting(1.0, min=0, max=10, doc="the founders' top speed")
    sight: float = setting(20.0, min=0, max=200, doc="how far the founders see")
    half_angle: float = setting(135.0, min=1, max=180, doc="how far to either side it sees, in degrees")
    turn: float = setting(30.0, min=0, max=180, doc="the largest turn in a tick, in degrees")
    reach: float = setting(3.0, min=0, doc="it eats the nearest food in sight when that is closer than this")
    privacy: float = setting(0.0, min=0, doc="it cannot eat while a predator is closer than this")
    meal: float = setting(10.0, min=0, doc="energy from one meal")
    breeds_at: float = setting(40.0, min=1, doc="the energy at which it gives half to a child")
    lifespan: int = setting(2000, min=1, doc="ticks until it dies of old age")
    upkeep: float = setting(0.01, min=0, doc="energy a tick, for being alive")
    eyes: float = setting(0.02, min=0, doc="energy a tick, times (sight / 20) squared")
    muscle: float = setting(0.12, min=0, doc="energy a tick, times top speed cubed")
    effort: float = setting(0.03, min=0, doc="energy a tick, times the step's length squared")


@settings
class Heredity:
    enabled: bool = setting(True, doc="if not, each child gets a founder's random brain and the founders' body")


@system
def sow(plant: Kind, plants: Plants) -> None:
    plant.scatter(plants.count)


@system
def release(kind: Kind, animal: Animal, rng: Random) -> None:
    for born in kind.scatter(animal.count):
        born.heading.degrees = rng.uniform(0, 360)
        born.energy.value = animal.breeds_at / 2
        born.body.speed, born.body.sight = animal.speed, animal.sight


@system
def sprout(plant: Kind, plants: Plants) -> None:
    plant.scatter(plants.growth)


@system(on="plant")
def wither(me: Entity, plants: Plants) -> None:
    if me.age >= plants.lifespan:
        me.kill()


def glimpse(me: Entity, kind: Kind, animal: Animal, space: Space) -> tuple[float, float]:
    """The angle and nearness of the nearest in sight."""
    if seen := kind.nearest(me, me.body.sight, me.heading.degrees, animal.half_angle):
        dx, dy = space.offset(me, seen)
        return bearing(dx, dy, me.heading.degrees) / animal.half_angle, 1 - length(dx, dy) / me.body.sight
    return 0.0, 0.0


@system
def look(me: Entity, senses: Senses, animal: Animal, food: Kind, predator: Kind, space: Space) -> None:
    senses.food_angle, senses.food_nearness = glimpse(me, food, animal, space)
    senses.predator_angle, senses.predator_nearness = glimpse(me, predator, animal, space)


@system
def eat(me: Entity, senses: Senses, body: Body, energy: Energy, animal: Animal, food: Kind, predator: Kind) -> None:
    if senses.food_nearness > 0 and (1 - senses.food_nearness) * body.sight < animal.reach:
        meal = food.nearest(me, min(animal.reach, body.sight), me.heading.degrees, animal.half_angle)
        if meal and not predator.nearest(me, animal.privacy):
            meal.kill()
            energy.value += animal.meal


@system
def move(position: Position, heading: Heading, drive: Drive, body: Body, energy: Energy, animal: Animal) -> None:
    heading.degrees = (heading.degrees + animal.turn * drive.turn) % 360
    step = body.speed * (drive.throttle + 1) / 2
    dx, dy = direction(heading.degrees)
    position.move_by(step * dx, step * dy)
    eyes, muscle = body.sight * body.sight / 400, body.speed * body.speed * body.speed
    energy.value -= animal.upkeep + animal.eyes * eyes + animal.muscle * muscle + animal.effort * step * step


@system
def grow_old(me: Entity, animal: Animal) -> None:
    if me.age >= animal.lifespan:
        me.kill()


@system
def breed(me: Entity, energy: Energy, animal: Animal, heredity: Heredity, rng: Random) -> None:
    if energy.value >= animal.breeds_at:
        energy.value /= 2
        child = me.breed()
        child.heading.degrees = rng.uniform(0, 360)
        if not heredity.enabled:
            child.brain.life = 0  # a brain that was made for nobody is dealt afresh
            child.body.speed, child.body.sight = animal.speed, animal.sight


def share_turning(animals: Any, at_predator: bool, way: int, otherwise: float) -> float:
    """Of those that see their food or a predator, the share that turn toward it (`way` 1) or away (-1)."""
    seeing = turning = 0
    for one in animals:
        angle = one.senses.predator_angle if at_predator else one.senses.food_angle
        seeing += angle != 0
        turning += way * angle * one.drive.turn > 0
    return turning / seeing if seeing else otherwise


@system
def survey(prey: Kind, predator: Kind, habits: Habits) -> None:
    """For the series only. It changes nothing for the animals."""
    habits.prey_toward_plant = share_turning(prey, False, 1, habits.prey_toward_plant)
    habits.prey_away_from_predator = share_turning(prey, True, -1, habits.prey_away_from_predator)
    habits.predator_toward_prey = share_turning(predator, False, 1, habits.predator_toward_prey)


PREDATOR = Animal(
    count=400,
    speed=1.3,
    half_angle=90,
    privacy=20,
    meal=16,
    breeds_at=80,
    lifespan=4000,
    eyes=0.01,
    muscle=0.008,
    effort=0.018,
)
ANIMAL = [Position, Heading, Energy, Body, Senses, Brain, Drive]
FOOD = {"prey": "plant", "predator": "prey"}
HABITS = ["prey_toward_plant", "prey_away_from_predator", "predator_toward_prey"]

scenario = Scenario(
    kinds={"plant": [Position], "prey": ANIMAL, "predator": ANIMAL},
    space=Plane(1400, 1400, wrap=True),
    settings={"plant": Plants(), "prey": Animal(), "predator": PREDATOR},
    setup=[sow, *(release.using(kind=kind, animal=kind) for kind in FOOD)],
    systems=[
        sprout.every(SLOW),
        *(look.on(kind).using(food=food) for kind, food in FOOD.items()),
        systems.think,
        survey.every(100),
        *(eat.on(kind).using(food=food) for kind, food in FOOD.items()),
        move,
        systems.starve,
        wither.every(SLOW),
        grow_old.on(*FOOD).every(SLOW),
        breed.every(SLOW),
        *(systems.stop_when_gone.using(watched=kind) for kind in FOOD),
    ],
    ticks=50_000,
    scales=["plant.count", "plant.growth", "prey.count", "predator.count"],
    series={f"{kind}_{trait}": mean(f"{kind}.body.{trait}") for trait in ("speed", "sight") for kind in FOOD}
    | {habit: total(f"habits.{habit}") for habit in HABITS},
    brains={kind: Dense() for kind in FOOD},
    looks={
        "plant": Look("#2f7d4a", "circle", 4),
        "prey": Look("#6fd3ff", "kite", 11, sight="body.sight", half_angle="prey.half_angle"),
        "predator": Look("#ff5252", "boid", 15, sight="body.sight", half_angle="predator.half_angle"),
    },
)
