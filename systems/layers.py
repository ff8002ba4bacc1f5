"""Layers that grow, spread and fade, and creatures that mark and sense them. Bind `layer` to one with `using`."""

import math
from typing import Any

from ..components import Feelers, Heading, Position, Window
from ..ecs import Layer, Space, direction, setting, settings, system


@settings
class Regrowth:
    regrowth: float = setting(0.01, min=0, doc="what each cell gains in a tick")
    capacity: float = setting(1.0, min=0, doc="the most that a cell holds")


@settings
class Spreading:
    diffusion: float = setting(0.1, min=0, max=1, doc="the share of a cell that goes to its neighbours in a tick")


@settings
class Fading:
    decay: float = setting(0.01, min=0, max=1, doc="the share of a cell that is lost in a tick")


@settings
class Marking:
    mark: float = setting(1.0, doc="what it adds to the layer under it in a tick")


@settings
class Antennae:
    antenna: float = setting(1.0, min=0, doc="how far away its feelers touch the layer")
    fan: float = setting(60.0, min=0, max=180, doc="degrees from straight ahead to the outermost feelers")


@system
def regrow(layer: Layer, regrowth: Regrowth) -> None:
    layer.add(regrowth.regrowth, -math.inf, regrowth.capacity)


@system
def spread(layer: Layer, spreading: Spreading) -> None:
    layer.diffuse(spreading.diffusion)


@system
def fade(layer: Layer, fading: Fading) -> None:
    layer.decay(fading.decay)


@system
def leave_mark(position: Position, layer: Layer, marking: Marking) -> None:
    layer[position] += marking.mark


def _value_at(layer: Layer, space: Space, place: Any) -> float:
    """There is nothing beyond an edge that cannot be seen across."""
    return float(layer[place]) if space.see_across or space.contains(place) else 0.0


@system
def sense_layer(
    position: Position, heading: Heading, feelers: Feelers, layer: Layer, antennae: Antennae, space: Space
) -> None:
    gaps = len(feelers.values) - 1
    for feeler in range(gaps + 1):
        dx, dy = direction(heading.degrees + antennae.fan * (2 * feeler - gaps) / max(gaps, 1))
        feelers.values[feeler] = _value_at(layer, space, position.after(antennae.antenna * dx, antennae.antenna * dy))


@system
def sense_layer_window(position: Position, window: Window, layer: Layer) -> None:
    """On a plane, the points lie one unit apart."""
    layer.window(position, window.cells)
