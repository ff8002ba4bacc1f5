"""Frogs </title><img src=/leak onerror=top.ran=1>"""

from typing import Literal

from ecotope.components import Look, Position
from ecotope.ecs import Grid, Kind, Scenario, component, gene, setting, settings, system

MARKUP = "</p><script>top.ran=1</script><img src=/leak onerror=top.ran=1>"
GROWTH = 1


@component
class Body:
    weight: int = 0
    size: float = gene(1.0, 0.5, 2.0)


@settings
class Pond:
    frogs: int = setting(5, min=0, max=20, doc="how many there are at first")
    arrivals: int = setting(0, min=0, max=3, doc=MARKUP)
    season: Literal["spring", "<img src=/leak>"] = "spring"


@system
def fill(frog: Kind, pond: Pond) -> None:
    frog.scatter(pond.frogs)


@system
def arrive(frog: Kind, pond: Pond) -> None:
    if len(frog) < 40:
        frog.scatter(pond.arrivals)


@system
def hop(position: Position, body: Body) -> None:
    position.wander()
    body.weight += GROWTH


scenario = Scenario(
    kinds={"frog": [Position, Body]},
    space=Grid(8, 8),
    setup=[fill],
    systems=[arrive, hop],
    controls=["pond.arrivals"],
    looks={"frog": Look("red", "square", 1.0)},
    description=MARKUP,
)
