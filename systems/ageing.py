"""Death from old age."""

from ..ecs import Entity, System, setting, settings, system


@settings
class Ageing:
    lifespan: int = setting(2000, min=1, doc="ticks until it dies of old age")


def die_of_age(kind: str, *more: str) -> System:
    """Everything has an age, so this is told which kinds are mortal."""

    @system(on=(kind, *more))
    def die_of_age(me: Entity, ageing: Ageing) -> None:
        if me.age >= ageing.lifespan:
            me.kill()

    return die_of_age
