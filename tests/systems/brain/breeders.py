"""Creatures that breed, with each sort of brain. `format-1.snapshot` is a world of it, so change nothing here."""

from ecotope import systems
from ecotope.brains import Dense, Neat
from ecotope.components import Brain
from ecotope.ecs import Entity, Kind, Random, Scenario, actuator, sensor, system


@sensor
class Ear:
    sound: float


@actuator
class Voice:
    sound: float


@system
def found(dense: Kind, neat: Kind) -> None:
    for _ in range(4):
        dense.spawn()
        neat.spawn()


@system
def live(me: Entity, ear: Ear, voice: Voice, rng: Random) -> None:
    ear.sound = voice.sound + rng.uniform()
    if rng.chance(0.3):
        me.breed()
        me.kill()


scenario = Scenario(
    kinds={"dense": [Ear, Voice, Brain], "neat": [Ear, Voice, Brain]},
    setup=[found],
    systems=[systems.think, live],
    brains={"dense": Dense(hidden=2, recurrent=True), "neat": Neat()},
)
