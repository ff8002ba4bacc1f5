"""Plants, prey and predators with no fitness function: random brains and costly bodies evolve by eating and breeding.

Nothing holds a population up or down but food, hunters and age.
"""

from ecotope import systems
from ecotope.brains import Dense
from ecotope.components import Body, Brain, Drive, Energy, Heading, Look, Position, Seen, Velocity
from ecotope.ecs import Entity, Kind, Plane, Scenario, mean, named, setting, settings, state, system, total
from ecotope.systems import Ageing, Agility, Build, Exertion, FieldOfView, Growth, Population, Ripeness, Upkeep

SLOW = 10  # ticks between the things that need not happen in each: sprouting, births and deaths of old age
FOOD = {"prey": "plant", "predator": "prey"}
HABITS = ["prey_toward_plant", "prey_away_from_predator", "predator_toward_prey"]
Food, Threat = named(Seen, "food"), named(Seen, "threat")
ANIMAL = [Position, Heading, Velocity, Energy, Body, Food, Threat, Brain, Drive]


@settings
class Plants(Ageing, Growth, Population):
    pass


@settings
class Animal(Exertion, Upkeep, Ageing, Ripeness, Agility, FieldOfView, Build, Population):
    reach: float = setting(3.0, min=0, doc="it eats the nearest food in sight when that is closer than this")
    privacy: float = setting(0.0, min=0, doc="it cannot eat while a predator is closer than this")
    meal: float = setting(10.0, min=0, doc="energy from one meal")


@state
class Habits:
    """Of those that see the thing, the share that turn the stated way. Chance is 0.5."""

    prey_toward_plant: float = 0.5
    prey_away_from_predator: float = 0.5
    predator_toward_prey: float = 0.5


@system
def eat(
    me: Entity, heading: Heading, seen: Seen, body: Body, energy: Energy, animal: Animal, food: Kind, predator: Kind
) -> None:
    if seen.nearness > 0 and (1 - seen.nearness) * body.sight < animal.reach:
        meal = food.nearest(me, min(animal.reach, body.sight), heading.degrees, animal.half_angle)
        if meal and not predator.nearest(me, animal.privacy):
            meal.kill()
            energy.value += animal.meal


def share_turning(animals: Kind, from_threat: bool, otherwise: float) -> float:
    """Of those that see their food, the share that turn toward it; or of those that see a threat, away from it."""
    seeing = turning = 0
    for one in animals:
        best_way = -one.threat.angle if from_threat else one.food.angle
        seeing += best_way != 0
        turning += best_way * one.drive.turn > 0
    return turning / seeing if seeing else otherwise


@system
def survey(prey: Kind, predator: Kind, habits: Habits) -> None:
    """For the series only. It changes nothing for the animals."""
    habits.prey_toward_plant = share_turning(prey, False, habits.prey_toward_plant)
    habits.prey_away_from_predator = share_turning(prey, True, habits.prey_away_from_predator)
    habits.predator_toward_prey = share_turning(predator, False, habits.predator_toward_prey)


PREDATOR = Animal(
    count=400, speed=1.3, half_angle=90, privacy=20, meal=16, breeds_at=80, lifespan=4000,
    eyes=0.01, muscle=0.008, effort=0.018,
)  # fmt: skip

scenario = Scenario(
    kinds={"plant": [Position], "prey": ANIMAL, "predator": ANIMAL},
    space=Plane(1400, 1400, wrap=True),
    settings={"plant": Plants(count=6000, growth=180, lifespan=500), "prey": Animal(count=3000), "predator": PREDATOR},
    setup=[systems.populate("plant", *FOOD), systems.face_anywhere, systems.endow, systems.build_bodies],
    systems=[
        systems.sprout("plant").every(SLOW),
        [systems.sense_nearest_by_body.on(kind).using(seen=Food, targets=food) for kind, food in FOOD.items()],
        systems.sense_nearest_by_body.using(seen=Threat, targets="predator"),
        systems.think,
        survey.every(100),
        [eat.on(kind).using(seen=Food, food=food) for kind, food in FOOD.items()],
        [systems.turn_and_go_by_body, systems.move, systems.pay_for_body, systems.pay_for_motion, systems.starve],
        systems.die_of_age("plant", *FOOD).every(SLOW),
        [rule.every(SLOW) for rule in (systems.split_when_fed, systems.face_anywhere, systems.disinherit)],
        [systems.stop_when_gone.using(watched=kind) for kind in FOOD],
    ],
    ticks=50_000,
    controls=["plant.growth", "prey.breeds_at", "predator.meal", "predator.upkeep", "heredity.enabled"],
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
