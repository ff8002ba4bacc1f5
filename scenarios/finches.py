"""One flock of finches splits into two species, with no barrier between them: one cracks nuts, and one picks grain.

A deep beak gets more from a nut and less from grain, so it pays to have a taste that suits the beak. Both are the mean
of several genes, which random mating shuffles apart. Finches that choose mates like themselves keep them together.
"""

from ecotope import systems
from ecotope.components import Energy, Heading, Look, Position, Species
from ecotope.ecs import (
    Entity,
    Kind,
    Plane,
    Random,
    Scenario,
    Space,
    bearing,
    component,
    direction,
    gene,
    mean,
    named,
    per_life,
    quantile,
    setting,
    settings,
    system,
)
from ecotope.systems import Ageing, Growth, Population, Ripeness, species

CENSUS = 100  # ticks between two


@component
class Trait:
    """Four genes that are inherited separately."""

    a: float = gene(0.5, 0, 1, sigma=0.04)
    b: float = gene(0.5, 0, 1, sigma=0.04)
    c: float = gene(0.5, 0, 1, sigma=0.04)
    d: float = gene(0.5, 0, 1, sigma=0.04)

    def mean(self) -> float:
        return (self.a + self.b + self.c + self.d) / 4


@component
class Bird:
    beak: float = 0.5
    """Its depth, from 0 to 1."""
    taste: float = 0.5
    """The chance that it seeks a nut for its next meal, and not grain."""
    seeks_nut: bool = False
    is_hybrid: bool = per_life(False)
    """Whether its parents were of different species."""


@settings
class Crop(Ageing, Growth, Population):
    pass


@settings
class Finch(Ageing, Ripeness, Population):
    speed: float = setting(3.0, min=0, doc="how far it flies in a tick")
    sight: float = setting(15.0, min=0, doc="how far off it sees food")
    meal: float = setting(12.0, min=0, doc="energy from one meal, for the beak that suits it best")
    gives_up: float = setting(0.05, min=0, max=1, doc="the chance in each tick that it chooses its next meal afresh")
    upkeep: float = setting(0.25, min=0, doc="energy used in each tick")
    courts_within: float = setting(50.0, min=0, doc="how far off its suitors may be")
    suitors: int = setting(8, min=1, doc="it mates with the most like itself of so many; 1 is random mating")


@system
def forage(
    position: Position, heading: Heading, bird: Bird, energy: Energy, finch: Finch, nut: Kind, grain: Kind,
    space: Space, rng: Random,
) -> None:  # fmt: skip
    energy.value -= finch.upkeep
    if bird.seeks_nut:
        fed = fly_to_food(position, heading, nut, finch, space)
    else:
        fed = fly_to_food(position, heading, grain, finch, space)
    if fed:
        energy.value += finch.meal * (bird.beak if bird.seeks_nut else 1 - bird.beak)
    if fed or rng.chance(finch.gives_up):
        bird.seeks_nut = rng.chance(bird.taste)


def fly_to_food(position: Position, heading: Heading, crop: Kind, finch: Finch, space: Space) -> bool:
    """Whether it got any. With none in sight it flies straight on."""
    if food := crop.nearest(position, finch.sight):
        if space.distance(position, food) <= finch.speed:
            return food.kill()
        dx, dy = space.offset(position, food)
        heading.degrees = bearing(dx, dy)
    dx, dy = direction(heading.degrees)
    position.move_by(finch.speed * dx, finch.speed * dy)
    return False


@system
def court(me: Entity, energy: Energy, finch: Finch, flock: Kind, rng: Random) -> None:
    """It waits for enough suitors that are as well fed as it is. Each parent gives the chick a third of its energy."""
    if energy.value < finch.breeds_at:
        return
    ready = [other for other in flock.near(me, finch.courts_within) if other.energy.value >= finch.breeds_at]
    if len(ready) >= finch.suitors:
        mate = min(rng.sample(ready, finch.suitors), key=lambda suitor: me.genetic_distance(suitor))
        chick = me.breed(mate)
        chick.bird.is_hybrid = mate.species.number != me.species.number
        chick.energy.value = (energy.value + mate.energy.value) / 3
        energy.value *= 2 / 3
        mate.energy.value *= 2 / 3


@system
def hatch(me: Entity, bird: Bird, rng: Random) -> None:
    if me.age == 0:
        bird.beak, bird.taste = me.beak.mean(), me.taste.mean()
        bird.seeks_nut = rng.chance(bird.taste)


CROPS = ("nut", "grain")
GENES = [named(Trait, "beak"), named(Trait, "taste")]

flock = Scenario(
    kinds={"nut": [Position], "grain": [Position], "finch": [Position, Heading, Energy, *GENES, Bird, Species]},
    space=Plane(200, 200, wrap=True),
    settings={crop: Crop(count=150, growth=12, lifespan=50) for crop in CROPS}
    | {"finch": Finch(count=400, lifespan=150, breeds_at=20)},
    setup=[systems.populate(*CROPS, "finch"), systems.face_anywhere, systems.endow, hatch],
    systems=[
        [systems.sprout(crop) for crop in CROPS],
        [forage, systems.starve, systems.die_of_age(*CROPS, "finch")],
        [rule.every(5) for rule in (court.using(flock="finch"), hatch, systems.face_anywhere)],
        systems.Record(["finch.species"], every=CENSUS, without=CROPS),
    ],
    ticks=8000,
    scales=[f"{crop}.{amount}" for crop in CROPS for amount in ("count", "growth")] + ["finch.count"],
    series={
        f"{trait}_{end}": quantile(f"finch.bird.{trait}", share)
        for trait in ("beak", "taste")
        for end, share in (("low", 0.1), ("high", 0.9))
    }
    | {"hybrids": mean("finch.bird.is_hybrid")},
    looks={
        "nut": Look("#d9b38c", "hexagon", 2.5),
        "grain": Look("#d8d8b0", "circle", 1.2),
        "finch": Look(shape="boid", size=4),
    },
)
scenario = species.with_species(flock, "finch", every=CENSUS, apart=0.3)
