"""Births."""

from ..ecs import setting, settings


@settings
class Fertility:
    birth: float = setting(0.3, min=0, max=1, doc="chance of a child at each breeding time")
