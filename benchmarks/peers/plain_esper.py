"""esper on its own: creating and deleting entities, and a movement processor."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import esper
import numpy as np

from .outcome import Outcome


@dataclass(slots=True)
class Position:
    x: float = 0.0
    y: float = 0.0


@dataclass(slots=True)
class Velocity:
    x: float = 0.0
    y: float = 0.0


@dataclass(slots=True)
class Energy:
    value: float = 0.0


@dataclass(slots=True)
class Age:
    ticks: int = 0


@dataclass(slots=True)
class Heading:
    degrees: float = 0.0


class Movement(esper.Processor):
    def process(self) -> None:
        for _, (position, velocity) in esper.get_components(Position, Velocity):
            position.x += velocity.x
            position.y += velocity.y


@contextmanager
def _own_world() -> Iterator[None]:
    before = esper.current_world
    esper.switch_world(__name__)
    try:
        yield
    finally:
        esper.switch_world(before)
        esper.delete_world(__name__)


def create_and_delete(entities: int, ticks: int = 10) -> Outcome:
    """Each tick, create `entities` entities of five components and delete them. A step is one birth and its death."""
    with _own_world():
        for _ in range(ticks):
            born = [esper.create_entity(Position(), Velocity(), Energy(), Age(), Heading()) for _ in range(entities)]
            for entity in born:
                esper.delete_entity(entity, immediate=True)
        return Outcome(entities * ticks, {"left": len(esper.get_component(Position))})


def move(seed: int, entities: int, ticks: int = 100) -> Outcome:
    """Move entities from the origin at random velocities. `seconds` leaves out creating them."""
    with _own_world():
        for x, y in np.random.default_rng(seed).random((entities, 2)).tolist():
            esper.create_entity(Position(), Velocity(x, y))
        esper.add_processor(Movement())
        start = time.perf_counter()
        for _ in range(ticks):
            esper.process()
        seconds = time.perf_counter() - start
        mean_x = sum(position.x for _, position in esper.get_component(Position)) / entities
    return Outcome(entities * ticks, {"mean_x": mean_x}, seconds)
