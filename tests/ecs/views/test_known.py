"""Views in plain Python: they are kept for speed, which must change neither identity nor checks, and leak nothing."""

import gc
import weakref

import numpy as np
import pytest

from ecotope.ecs import EcotopeError, Entity, Id, Kind, Scenario, array, component, state, system
from ecotope.ecs.views import known


@component
class Friend:
    id: Id
    small: np.int8
    share: float


@state
class Tally:
    counts: np.ndarray = array(3, default=7)


@system
def found(ant: Kind, tally: Tally):
    for _ in range(20):
        ant.spawn()


def ants(rule):
    return Scenario(kinds={"ant": [Friend]}, setup=[found], systems=[system(rule)]).world(debug=True)


def test_what_a_rule_holds_stays_itself_while_other_views_come_and_go(monkeypatch):
    monkeypatch.setattr(known, "MOST", 5)

    def look(friend: Friend, ant: Kind):
        friend.small = sum(other.friend is friend for other in ant)
        first = ant[1]
        friend.id = [other is first for other in ant].count(True)
        assert len(known.known) <= 5

    friends = ants(look).step()["ant"].friend
    assert set(friends.small) == set(friends.id) == {1}


def test_views_go_with_their_world():
    seen = []

    def note(me: Entity):
        seen.append(weakref.ref(me))

    world = ants(note).step()
    assert len(seen) == 20 and all(view() is not None for view in seen)
    del world
    gc.collect()
    assert all(view() is None for view in seen)


def test_a_states_array_keeps_the_world_only_while_it_is_held():
    world = ants(found.function)
    counts, storage = world.state(Tally).counts, weakref.ref(world._storage)
    del world
    gc.collect()
    assert storage() is not None and counts.tolist() == [7, 7, 7]
    del counts
    gc.collect()
    assert storage() is None


def test_an_entity_is_stored_as_its_id():
    def befriend(me: Entity, friend: Friend, ant: Kind):
        friend.id = ant[21 - me.id]

    assert ants(befriend).step()["ant"].friend.id.tolist() == list(range(20, 0, -1))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda me: setattr(me.friend, "small", me), "an entity"),
        (lambda me: setattr(me.friend, "share", me), "an entity"),
        (lambda me: setattr(me.friend, "id", me.friend), "a Friend"),
        (lambda me: setattr(me.friend, "small", 128), "int8"),
        (lambda me: setattr(me.friend, "id", 2**63), "int64"),
        (lambda me: setattr(me.friend, "shar", 1), "Did you mean 'share'"),
        (lambda me: me.frend, "Did you mean 'friend'"),
        (lambda me: setattr(me, "friend", me.friend), "cannot be replaced"),
        (lambda me: setattr(me, "kill", True), "cannot be assigned to"),
    ],
)
def test_mistakes_are_named(mistake, words):
    def slip(me: Entity):
        mistake(me)

    with pytest.raises(EcotopeError, match=words):
        ants(slip).step()
