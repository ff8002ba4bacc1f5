"""Gaining energy from other entities, or from a layer."""

from collections.abc import Callable
from typing import Any

from ..components import Energy, Meals, Position
from ..ecs import Entity, Kind, Layer, Space, System, setting, settings, system


@settings
class Diet:
    reach: float = setting(1.0, min=0, doc="it eats what is closer than this; on a grid, at most this many steps away")
    meal: float = setting(10.0, doc="energy from one meal; negative for poison")


@settings
class Grazing:
    bite: float = setting(1.0, min=0, doc="the most that it takes from the layer in a tick")
    richness: float = setting(1.0, doc="energy from each unit of the layer")


def _swallow(meal: Any, energy: Energy, meals: Meals, diet: Diet) -> None:
    meal.kill()
    energy.value += diet.meal
    meals.eaten += 1


@system
def eat_nearest(position: Position, energy: Energy, meals: Meals, food: Kind, diet: Diet) -> None:
    """One meal a tick, from any side. Bind `food` to a kind with `using`."""
    if meal := food.nearest(position, diet.reach):
        _swallow(meal, energy, meals, diet)


def eat_nearest_if(wanted: Callable[[Any, Any], Any]) -> System:
    """The same, among those for which `wanted(me, other)` is true."""

    @system
    def eat_nearest_if(
        me: Entity, position: Position, energy: Energy, meals: Meals, food: Kind, diet: Diet, space: Space
    ) -> None:
        least, chosen = 0.0, 0
        for other in food.near(position, diet.reach):
            distance = space.distance(position, other)
            if (not chosen or (distance, other.id) < (least, chosen)) and wanted(me, other):
                least, chosen = distance, other.id
        if chosen:
            _swallow(food[chosen], energy, meals, diet)

    return eat_nearest_if


@system
def graze(position: Position, energy: Energy, meals: Meals, layer: Layer, grazing: Grazing) -> None:
    """Bind `layer` to a layer of floats with `using`."""
    bite = min(max(layer[position], 0.0), grazing.bite)
    layer[position] -= bite
    energy.value += grazing.richness * bite
    meals.eaten += bite
