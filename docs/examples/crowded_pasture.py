"""Solid sheep in a fenced pasture find grass with their feelers, jostle for it, and breed in pairs."""

import numpy as np

from ecotope import systems
from ecotope.brains import Dense
from ecotope.components import (
    Brain,
    Drive,
    Energy,
    Feelers,
    Heading,
    Look,
    Meals,
    Position,
    Radius,
    Ranges,
    Segment,
    Solid,
    Velocity,
)
from ecotope.ecs import Plane, Scenario, mean, named

FENCES = np.array([(30, 0, 30, 70), (70, 30, 70, 100), (45, 40, 55, 60)])
Whiskers = named(Ranges, "whiskers", nearness=3)

scenario = Scenario(
    kinds={
        "sheep": [Position, Heading, Velocity, Radius(0.8), Solid, Feelers, Whiskers, Brain, Drive, Energy, Meals],
        "boulder": [Position, Radius(4)],
        "wall": [Segment],
    },
    space=Plane(100, 100),
    layers={"grass": 1.0},
    settings={
        "sheep": systems.combined(systems.Population(count=200), systems.Metabolism(cost=0.15)),
        "boulder": systems.Population(count=8),
        "regrowth": systems.Regrowth(regrowth=0.004),
        "antennae": systems.Antennae(antenna=2),
        "rangefinders": systems.Rangefinders(reach=6, half_angle=45),
    },
    setup=[
        systems.border_walls,
        systems.raise_walls.using(lines=FENCES),
        systems.populate("sheep", "boulder"),
        systems.face_anywhere,
        systems.endow,
    ],
    systems=[
        systems.sense_layer.using(layer="grass"),
        systems.find_ranges.using(ranges=Whiskers),
        systems.think,
        systems.turn_and_go,
        systems.slide_along_walls,
        systems.separate_discs("sheep", fixed="boulder", wall="wall"),
        systems.graze.using(layer="grass"),
        systems.regrow.using(layer="grass"),
        systems.metabolise,
        systems.starve,
        systems.die_of_age("sheep"),
        systems.mate_when_fed("sheep"),
    ],
    ticks=10_000,
    series={"throttle": mean("sheep.drive.throttle")},
    brains={"sheep": Dense()},
    looks={
        "sheep": Look("white", "agent", 1.6),
        "boulder": Look("gray", "circle", 8),
        "wall": Look("orange"),
        "grass": Look("forestgreen", low=0, high=1),
    },
)
