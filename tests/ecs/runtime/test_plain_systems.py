"""`compiled=False` and `together`: they change only how a system is run, or who shares its lot."""

import dataclasses
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import chisquare

from ecotope.ecs import (
    Before,
    EcotopeError,
    Entity,
    Grid,
    Kind,
    Position,
    Random,
    Scenario,
    Space,
    column_system,
    component,
    state,
    system,
    together,
)


@component
class Turn:
    place: int
    seen: int


@state
class Queue:
    length: int


@system
def arrive(hare: Kind, fox: Kind):
    hare.scatter(2)
    fox.scatter(2)


@system(on="hare")
def hop(turn: Turn, queue: Queue):
    turn.place = queue.length % 4
    queue.length += 1


@system(on="fox")
def prowl(turn: Turn, queue: Queue, hare: Before[Kind]):
    turn.place = queue.length % 4
    turn.seen = 0
    for other in hare:
        turn.seen += other.turn.place
    queue.length += 1


QUEUE = Scenario(
    kinds={"hare": [Position, Turn], "fox": [Position, Turn]},
    space=Grid(6, 6),
    setup=[arrive],
    systems=[together(hop, prowl)],
)


def plain(rule):
    return dataclasses.replace(rule, compiled=False)


def test_every_order_of_systems_that_are_together_is_as_likely():
    world = QUEUE.world(3, arenas=4800).step()
    places = np.hstack([world.gather(kind)[0]["turn.place"].reshape(-1, 2) for kind in QUEUE.kinds])
    orders = Counter(map(tuple, places.tolist()))
    assert len(orders) == 24 and chisquare(list(orders.values())).pvalue > 0.001


def test_a_copy_is_made_before_any_of_them_has_a_turn(debug):
    world = QUEUE.world(1, debug=debug)
    for _ in range(8):
        before = world["hare"].turn.place.sum()
        assert world.step()["fox"].turn.seen.tolist() == [before, before]


def test_extending_leaves_them_together():
    @system
    def rest(turn: Turn):
        pass

    def names(scenario):
        return [step.name for step in scenario.systems]

    assert names(QUEUE.extend(systems=[rest], before=prowl)) == ["rest", "hop", "prowl"]
    assert names(QUEUE.extend(systems=[rest], after=hop)) == ["hop", "prowl", "rest"]
    swapped = QUEUE.extend(replace={hop: plain(hop)})
    assert swapped.world(5, debug=True).step(6).digest() == QUEUE.world(5).step(6).digest()


@pytest.mark.parametrize(
    ("systems", "words"),
    [
        (lambda: together(hop, prowl.on("hare")), "both run on 'hare'"),
        (lambda: together(hop, arrive), "run for each entity"),
        (lambda: together(hop, column_system(hop.function)), "run for each entity"),
        (lambda: together(hop, prowl.every(2)), "same every"),
    ],
)
def test_what_cannot_share_a_lot_is_refused(systems, words):
    with pytest.raises(EcotopeError, match=words):
        dataclasses.replace(QUEUE, systems=systems())


@system
def roam(position: Position):
    position.wander()


@system
def live(me: Entity, position: Position, turn: Turn, hare: Kind, space: Space, rng: Random):
    turn.seen += len(hare.near(position, 1))
    if rng.chance(0.2) and len(hare) < 12:
        me.copy().position.move_to(space.random_empty_cell())
    elif rng.chance(0.3) and (other := hare.one_at(position)):
        other.kill()


def test_a_plain_system_between_compiled_ones_gives_the_compiled_result():
    compiled = dataclasses.replace(QUEUE, systems=[roam, live.every(2), roam])
    mixed = dataclasses.replace(QUEUE, setup=[plain(arrive)], systems=[roam, plain(live).every(2), roam])
    worlds = [compiled.world(2, arenas=3), mixed.world(2, arenas=3), mixed.world(2, arenas=3, debug=True)]
    assert len({world.step(30).digest() for world in worlds}) == 1
    assert worlds[1].counts()["hare"] > 6


def test_a_plain_system_may_use_any_python_and_fails_at_its_line():
    @system(compiled=False)
    def share(turn: Turn):
        try:
            turn.place = Fraction(1, turn.seen).denominator
        except ZeroDivisionError:
            turn.place = random.randrange(10**9)
        turn.seen += {0: 1}[turn.seen]

    scenario = dataclasses.replace(QUEUE, systems=[share])
    first, again, other = (scenario.world(seed, debug=True).step() for seed in (1, 1, 2))
    assert first.digest() == again.digest() and first["fox"].turn.place[0] != other["fox"].turn.place[0]
    with pytest.raises(EcotopeError, match=r"(?s)turn.seen \+= \{0: 1\}.*In tick 2: KeyError"):
        first.step()
