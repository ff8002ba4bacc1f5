"""A rule with `compiled=False` gets compiled verbs as it goes, and must not be able to tell."""

import numpy as np
import pytest

from ecotope.ecs import (
    EcotopeError,
    Entity,
    Grid,
    Kind,
    Layer,
    Position,
    Random,
    Scenario,
    Segment,
    component,
    state,
    system,
)
from ecotope.ecs.runtime import hot_verbs


@component
class Memory:
    sum: int


@state
class Orders:
    stale_id: int


@system(compiled=False)
def arrive(ant: Kind, wall: Kind):
    for number in range(30):
        ant.spawn((number % 6, number % 5))
    wall.spawn()


@system(compiled=False)
def look(me: Entity, memory: Memory, ant: Kind, wall: Kind, orders: Orders):
    found = ant.near(me, radius=1)
    again = ant.near(me, radius=1)
    assert all(one is other for one, other in zip(found, again, strict=True))
    if len(found) > 6:
        found[-1].kill()
    memory.sum += sum(other.id * n for n, other in enumerate(found))
    memory.sum += [*found[1:], me].index(me)
    assert ant[orders.stale_id or me.id] is me
    assert ant.get(me.id) is me and ant.get(0) is None and ant.get(2**70) is None
    memory.sum += wall.between(me, me)


SCENARIO = Scenario(
    kinds={"ant": [Position, Memory], "wall": [Segment]}, space=Grid(6, 5, wrap=True), setup=[arrive], systems=[look]
)


def test_the_result_and_the_errors_are_those_of_plain_python(monkeypatch):
    made = []

    def short_cut(given, keywords, entry, gives, otherwise):
        made.append(keywords)
        return original(given, keywords, entry, gives, otherwise)

    original = hot_verbs._short_cut
    monkeypatch.setattr(hot_verbs, "_short_cut", short_cut)
    monkeypatch.setattr(hot_verbs, "_ALSO", {"__getitem__"})
    monkeypatch.setattr(hot_verbs, "PATIENCE", (1e9, 1e9))
    world = SCENARIO.world(1)
    monkeypatch.setattr(hot_verbs, "PATIENCE", (0, 0))
    assert world.step(5).digest() == SCENARIO.world(1, debug=True).step(5).digest()
    assert world.counts()["ant"] < 30
    assert sorted(made) == [(), (), ("radius",)]  # not `between`, whose index a plain loop does not keep
    world.state(Orders).stale_id = 99
    with pytest.raises(EcotopeError, match=r"(?s)assert ant\[orders.*no living entity of this kind has id 99"):
        world.step()


def test_turns_and_numpys_numbers_go_through_compiled_verbs_unchanged(monkeypatch):
    @system(compiled=False)
    def mark(position: Position, memory: Memory, scent: Layer, rng: Random):
        position.wander()
        scent[position] = np.float64(rng.random()) + scent[position]
        assert type(rng.uniform(np.float64(0), np.float64(1))) is np.float64
        memory.sum = np.int64(memory.sum + 100 * scent[position])

    scenario = SCENARIO.extend(layers={"scent": 0.0}, replace={look: mark})
    monkeypatch.setattr(hot_verbs, "PATIENCE", (1e9, 1e9))
    world = scenario.world(1)
    monkeypatch.setattr(hot_verbs, "PATIENCE", (0, 0))
    monkeypatch.setattr(hot_verbs, "_ALSO", {"__setitem__", "_begin_turn"})
    assert world.step(5).digest() == scenario.world(1, debug=True).step(5).digest()
