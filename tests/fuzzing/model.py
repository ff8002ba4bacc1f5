"""What random rules work on: one world's entities, and the same as plain objects."""

import copy
import dataclasses
import enum
import math
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from ecotope.ecs import Id, Position, array, component, sensor, state

LIMIT, STEPS, TABLE = 12, (3, -1, 4), np.array([0.5, 1.0, 2.0, 3.5, 8.0])


class Way(enum.IntEnum):
    DOWN = 0
    UP = 3


RATES, MIXED, ODD = [2, 0.5, -1, 3.25], (1, 2.5, -3), {-3, -1, 1, 3, 5, 7, 9, 11, 13, 15}
ROWS = [[1, 2], [], [3, -4, 5]]
SQUARES = {k: k * k for k in range(-4, 12)}
BY_WAY = {Way.DOWN: {"rate": 0.5, "count": 2}, Way.UP: {"rate": 2, "count": 3}}
PAYOFF = {(True, True): 3, (True, False): 0, (False, True): 5.5, (False, False): 1}


@component
class Body:
    i: int
    j: int
    x: float
    y: float
    flag: bool
    small: np.int8
    way: Way
    v: np.ndarray = array(5)
    w: np.ndarray = array(5)
    long: np.ndarray = array(150)
    matrix: np.ndarray = array(3, 3)
    counts: np.ndarray = array(5, dtype=int)
    bytes: np.ndarray = array(5, dtype=np.uint8)
    shorts: np.ndarray = array(5, dtype=np.int16)

    @property
    def half(self):
        return self.x / 2

    def towards(self, goal):
        self.y += (goal - self.y) ** 3
        return self.y


@component
class Out:
    ints: np.ndarray = array(24, dtype=int)
    more: np.ndarray = array(31, dtype=int)
    friend: Id = 0


@sensor
class Seen:
    floats: np.ndarray = array(22)  # inputs may be NaN
    more: np.ndarray = array(10)


@state
class Turn:
    rule: int


def scaled(value, times=3):
    return value * times


def twice(function, value):
    return function(function(value))


def every_other(items):
    for place, item in enumerate(items):
        if place % 2 == 0:
            yield item


def note(into, values):
    into[0] = len(values)
    for k in range(min(len(values), 9)):
        into[1 + k] = values[k]


def random_ants(rng):
    """Three ants' components. Most values are everyday ones, so that most rules run to their end."""
    wild = rng.random() < 0.3

    def pick(everyday, edges):
        return rng.choice(edges) if wild and rng.random() < 0.4 else everyday

    def whole():
        return pick(rng.randint(-3, 6), [0, -1, 2**63 - 1, -(2**63), 2**53 + 1, 3037000500, 255, -129])

    def real():
        return pick(rng.uniform(-1, 3), [0.0, -1.0, 0.5, 1.5, 2.675, 1e-300, 2.0**53, 2.0**63, 1e200, math.inf])

    def several(make, count, dtype=float):
        return np.array([make() for _ in range(count)], dtype)

    def body():
        return Body(
            whole(), whole(), real(), real(), rng.random() < 0.8, rng.randint(-2, 4), rng.choice(list(Way)),
            several(real, 5), several(real, 5), several(rng.random, 150), several(real, 9).reshape(3, 3),
            several(lambda: pick(rng.randint(-2, 4), [whole()]), 5, np.int64),
            several(lambda: pick(rng.randint(0, 20), [0, 200, 255]), 5, np.uint8),
            several(lambda: pick(rng.randint(-9, 9), [-32768, 32767, 200]), 5, np.int16),
        )  # fmt: skip

    return [(Position(rng.uniform(0, 50), rng.uniform(0, 50)), body()) for _ in range(3)]


class Place(NamedTuple):
    x: float
    y: float


class PlainAnt:
    def __init__(self, id, position, body):
        self.id, self.age, self.position, self.body = id, 1, Place(position.x, position.y), copy.deepcopy(body)
        self.out, self.seen = Out(), Seen()


class PlainKind:
    def __init__(self, ants):
        self._ants = {id: PlainAnt(id, *parts) for id, parts in enumerate(ants, 1)}

    def __iter__(self):
        return iter(self._ants.values())

    def __len__(self):
        return len(self._ants)

    def __getitem__(self, id):
        return self._ants[id]

    def get(self, id):
        return self._ants.get(id)

    def near(self, ant, radius):
        if math.isnan(radius):
            raise ValueError
        return [other for other in self if other is not ant and _distance(ant, other) < radius]

    def nearest(self, ant, radius=math.inf):
        return min(self.near(ant, radius), key=lambda other: _distance(ant, other), default=None)


def _distance(a, b):
    return math.dist((a.position.x, a.position.y), (b.position.x, b.position.y))


def contents(ants):
    """Every field of some entities, as lists in which a NaN equals a NaN."""
    found = {}
    for number, ant in enumerate(ants):
        for name, cls in (("body", Body), ("out", Out), ("seen", Seen)):
            for field in dataclasses.fields(cls):
                held = getattr(getattr(ant, name), field.name)
                values = np.ravel(held.id if isinstance(held, PlainAnt) else held).tolist()
                found[f"{number} {name}.{field.name}"] = ["nan" if value != value else value for value in values]
    return found


def ants_of(world):
    rows = world.rows("ant")
    parts = (("body", Body), ("out", Out), ("seen", Seen))
    return [
        SimpleNamespace(
            **{
                name: SimpleNamespace(**{f.name: row[f"{name}.{f.name}"] for f in dataclasses.fields(cls)})
                for name, cls in parts
            }
        )
        for row in rows
    ]
