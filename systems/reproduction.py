"""Births. A child starts on its parent, with its genes and brain mutated and its `per_life` fields afresh."""

from ..components import Energy, Position
from ..ecs import Entity, Kind, Random, System, setting, settings, system


@settings
class Fertility:
    birth: float = setting(0.3, min=0, max=1, doc="chance of a child at each breeding time")


@settings
class Ripeness:
    breeds_at: float = setting(40.0, min=1e-9, doc="the energy that it needs for a child")


@settings
class Courtship:
    courts_within: float = setting(5.0, min=0, doc="how near a mate must be")


@system
def endow(energy: Energy, ripeness: Ripeness) -> None:
    """For set-up: founders start with half the energy that breeding needs, as a child does."""
    energy.value = ripeness.breeds_at / 2


def _split(me: Entity, energy: Energy) -> None:
    energy.value /= 2
    me.breed()


@system
def split_when_fed(me: Entity, energy: Energy, ripeness: Ripeness) -> None:
    """With enough energy, give half of it to a child."""
    if energy.value >= ripeness.breeds_at:
        _split(me, energy)


@system
def split_by_chance(me: Entity, energy: Energy, fertility: Fertility, rng: Random) -> None:
    """Give half the energy to a child, however little there is."""
    if rng.chance(fertility.birth):
        _split(me, energy)


def breed_by_chance(kind: str, *more: str) -> System:
    """A child at no cost, for kinds without Energy. Anything could have one, so this is told which kinds do."""

    @system(on=(kind, *more))
    def breed_by_chance(me: Entity, fertility: Fertility, rng: Random) -> None:
        if rng.chance(fertility.birth):
            me.breed()

    return breed_by_chance


def mate_when_fed(kind: str) -> System:
    """Two of a kind that are near, and both have enough energy, each give a third of theirs to a child of both."""

    @system(on=kind)
    def mate_when_fed(
        me: Entity,
        position: Position,
        energy: Energy,
        mates: Kind,
        ripeness: Ripeness,
        courtship: Courtship,
        rng: Random,
    ) -> None:
        if energy.value < ripeness.breeds_at:
            return
        ready = [
            other.id
            for other in mates.near(position, courtship.courts_within)
            if other.energy.value >= ripeness.breeds_at
        ]
        if ready:
            mate = mates[rng.choice(ready)]
            me.breed(mate).energy.value = (energy.value + mate.energy.value) / 3
            energy.value *= 2 / 3
            mate.energy.value *= 2 / 3

    return mate_when_fed.using(mates=kind)
