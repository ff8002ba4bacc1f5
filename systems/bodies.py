"""Bodies that evolve: what the founders start with, what a body costs, and a control without heredity."""

from ..components import Body, Brain, Energy
from ..ecs import Entity, setting, settings, system


@settings
class Build:
    speed: float = setting(1.0, min=0, max=10, doc="the founders' top speed")
    sight: float = setting(20.0, min=0, max=200, doc="how far the founders see")


@settings
class Upkeep:
    upkeep: float = setting(0.01, min=0, doc="energy a tick, for being alive")
    eyes: float = setting(0.02, min=0, doc="energy a tick, times (sight / 20) squared")
    muscle: float = setting(0.12, min=0, doc="energy a tick, times top speed cubed")


@settings
class Heredity:
    enabled: bool = setting(True, doc="if not, each child gets a founder's random brain and the founders' body")


@system
def build_bodies(body: Body, build: Build) -> None:
    """For set-up."""
    body.speed, body.sight = build.speed, build.sight


@system
def pay_for_body(energy: Energy, body: Body, upkeep: Upkeep) -> None:
    eyes, muscle = body.sight * body.sight / 400, body.speed * body.speed * body.speed
    energy.value -= upkeep.upkeep + upkeep.eyes * eyes + upkeep.muscle * muscle


@system
def disinherit(me: Entity, body: Body, brain: Brain, build: Build, heredity: Heredity) -> None:
    """List it after the systems that breed. It does nothing while heredity is enabled."""
    if me.age == 0 and not heredity.enabled:
        body.speed, body.sight = build.speed, build.sight
        brain.life = 0  # a brain that was made for nobody is dealt afresh
