"""Plants, prey and predators with evolving brains, on a plane. It has no rule of its own."""

from ecotope import systems as s
from ecotope.brains import Dense
from ecotope.components import Brain, Drive, Energy, Heading, Meals, Position, Seen, Velocity
from ecotope.ecs import Plane, Scenario, named

Food, Threat = named(Seen, "food"), named(Seen, "threat")
ANIMAL = [Position, Heading, Velocity, Food, Threat, Brain, Drive, Energy, Meals]
EATS = {"prey": "plant", "predator": "prey"}

scenario = Scenario(
    kinds={"plant": [Position], "prey": ANIMAL, "predator": ANIMAL},
    space=Plane(800, 800, wrap=True),
    settings={
        "plant": s.combined(s.Population(count=3000), s.Growth(growth=10), s.Ageing(lifespan=200)),
        "prey": s.combined(s.Population(1200), s.Diet(reach=3, meal=10), s.Metabolism(0.15), s.Ripeness(40)),
        "predator": s.combined(s.Population(200), s.Diet(reach=3, meal=34), s.Metabolism(0.2), s.Ripeness(100)),
    },
    setup=[s.populate("plant", *EATS), s.face_anywhere, s.endow],
    systems=[
        [s.sense_nearest.on(kind).using(seen=Food, targets=food) for kind, food in EATS.items()],
        [s.sense_nearest.using(seen=Threat, targets="predator"), s.think, s.turn_and_go, s.move],
        [s.eat_nearest.on(kind).using(food=food) for kind, food in EATS.items()],
        [s.metabolise, s.starve, s.die_of_age("plant"), s.split_when_fed, s.face_anywhere, s.sprout("plant")],
    ],
    ticks=10_000,
    brains={kind: Dense() for kind in EATS},
)
