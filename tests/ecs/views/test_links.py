"""Links against networkx, and the same whatever the order, the threads and the mode."""

import random

import networkx as nx
import numpy as np
import pytest

from ecotope.ecs import (
    Before,
    Data,
    EcotopeError,
    Entity,
    Kind,
    Links,
    Random,
    Relation,
    Scenario,
    component,
    setting,
    settings,
    spawn_graph,
    state,
    system,
)

BEFRIEND, PART, FOLLOW, BUY, KILL, ADOPT, STRANGERS, BACKWARDS = range(8)


@component
class Seen:
    friends: int
    followers: int
    things: int
    degree: int
    weight: float


@component
class Tie:
    weight: float = 1.0


@state
class Tally:
    links: int
    removed: int


@settings
class Town:
    people: int = 30
    churn: int = setting(0, doc="how often the network changes by itself")


@system
def follow_script(
    script: Data, person: Kind, dog: Kind, friends: Links, follows: Links, owns: Links, tally: Tally
) -> None:
    for i in range(0, len(script), 3):
        op, a, b = script[i], int(script[i + 1]), int(script[i + 2])
        if op == BEFRIEND:
            friends.add(person[a], person[b]).weight += 1
        elif op == PART:
            tally.removed += friends.remove(a, b)
        elif op == FOLLOW:
            follows.add(a, b)
        elif op == BUY:
            owns.add(dog.spawn(), person[a])
        elif op == KILL:
            person[a].kill()
            friends.add(person[b], person[b])
        elif op == ADOPT:
            first = friends.add(person[a], person.spawn())
            for _ in range(b):  # the rows and the links outgrow their memory
                friends.add(first.target, person.spawn())
            first.weight = 5
        elif op == STRANGERS:
            friends[person[a], person[b]].weight = 0
        else:
            owns.add(person[a], person[b])
    tally.links = len(friends)


@system(on="person")
def look(me: Entity, seen: Seen, friends: Links, follows: Links, owns: Links) -> None:
    seen.friends = seen.followers = 0
    seen.weight = 0.0
    for other in friends.of(me):
        seen.friends = (seen.friends * 31 + other.id) % 1_000_003
    for other in follows.to(me):
        seen.followers += other.id
    for link in friends.links_of(me):
        seen.weight += link.weight * link.other(me).id
    seen.degree, seen.things = friends.degree(me), len(owns.of(me))


@system(on="dog")
def know_owner(me: Entity, seen: Seen, owns: Links) -> None:
    owners = owns.of(me)
    seen.friends = owners[0].id if owners else 0


@system(on="person")
def drift(me: Entity, friends: Links, person: Before[Kind], rng: Random) -> None:
    if friends:
        link = rng.choice(friends)
        friends.remove(link.source, link.target)
        friends.add(link.source, person[me.id])
    if rng.chance(0.2):
        friends.add(me, me.copy())


@system(on="person")
def pass_away(me: Entity, rng: Random) -> None:
    if rng.chance(0.15):
        me.kill()


@system
def renew(friends: Links) -> None:
    for link in friends:
        if friends.remove(link.source, link.target):
            friends.add(link.target, link.source).weight = link.weight + 1


def ring(town: Town):
    return nx.watts_strogatz_graph(town.people, 4, 0.2)


SCENARIO = Scenario(
    kinds={"person": [Seen], "dog": [Seen]},
    links=[Relation("friends", fields=Tie), Relation("follows", directed=True), Relation("owns", "person", "dog")],
    setup=[spawn_graph("friends", ring)],
    systems=[follow_script, *(rule.every("town.churn") for rule in (drift, pass_away, renew)), look, know_owner],
)


def run(world, *ops):
    world.provide("script", np.array(ops, float).ravel())
    return world.step()


def edges(graph):
    return {(a, b) if graph.is_directed() else (min(a, b), max(a, b)): data for a, b, data in graph.edges(data=True)}


def test_rules_change_and_see_links_as_networkx_does(debug):
    world, luck = SCENARIO.world(debug=debug), random.Random(1)
    friends, follows, owns = nx.Graph(), nx.DiGraph(), nx.Graph()
    friends.add_edges_from(zip(*(world.links("friends")[end].tolist() for end in ("source", "target")), strict=True))
    nx.set_edge_attributes(friends, 1.0, "weight")
    last, removed = 30, 0
    for tick in range(8 if debug else 60):
        people, ops = sorted(friends)[:40], []
        for op in luck.choices(range(6), [20, 20, 10, 2, 1, 1], k=60):
            a, b = luck.sample(people, 2)
            if op == BEFRIEND:
                a = people[0] if luck.random() < 0.5 else a
                friends.add_edge(a, b, weight=friends.get_edge_data(a, b, {"weight": 1})["weight"] + 1)
            elif op == PART:
                b = luck.choice([other for other in friends[a] if other in people] or [b])
                removed += friends.has_edge(a, b)
                friends.remove_edges_from([(a, b)])
            elif op == FOLLOW:
                follows.add_edge(a, b)
            elif op == BUY:
                owns.add_edge(a, last := last + 1)
            elif op == KILL:
                people.remove(a)
                for graph in friends, follows, owns:
                    graph.remove_nodes_from([a])
                friends.add_edge(b, b, weight=friends.get_edge_data(b, b, {"weight": 1})["weight"])
            else:
                friends.add_edge(a, first := last + 1, weight=5)
                last = first + (b := 300 if last < 100 else 2)
                friends.add_edges_from(((first, child) for child in range(first + 1, last + 1)), weight=1)
            ops.append((op, a, b))
        run(world, *ops)
        assert (world.state(Tally).links, world.state(Tally).removed) == (friends.number_of_edges(), removed)
        if tick % 4 < 3:  # looking removes the hidden dead, so let them gather too
            continue
        for name, graph in ("friends", friends), ("follows", follows), ("owns", owns):
            assert edges(world.graph(name)) == edges(graph)
        for row in world.rows("person"):
            id, in_order = int(row["id"]), 0
            for other in friends[id]:
                in_order = (in_order * 31 + other) % 1_000_003
            assert (row["seen.friends"], row["seen.degree"]) == (in_order, len(friends[id]))
            assert row["seen.weight"] == sum(other * data["weight"] for other, data in friends[id].items())
            assert row["seen.followers"] == (sum(follows.predecessors(id)) if id in follows else 0)
            assert row["seen.things"] == (len(owns[id]) if id in owns else 0)
        assert world["dog"].seen.friends.tolist() == [sum(owns[id]) for id in world["dog"].id.tolist()]


def test_one_seed_gives_one_digest_in_any_mode_and_however_it_is_watched():
    churning = SCENARIO.set({"town.churn": 1})
    plain, watched = churning.world(3, debug=True).step(8), churning.world(3)
    for _ in range(8):
        watched.step().graph("friends")
    assert (
        plain.digest() == watched.digest() == churning.world(3).step(8).digest() != churning.world(4).step(8).digest()
    )
    batch = churning.world(3, arenas=3).step(8)
    assert batch.links("friends", None)["source"][: len(plain.links("friends")["source"])].tolist() == (
        plain.links("friends")["source"].tolist()
    )
    batch.reset()
    assert batch.step(8).digest() == churning.world(3, arenas=3).step(8).digest()
    large = [churning.world(threads=threads) for threads in (1, 4)]
    for world in large:
        ids = world.spawn_table("person", {"seen.degree": np.zeros(30_000, int)})
        world.link("friends", np.random.default_rng(0).choice(ids, (400_000, 2)))
    assert large[0].step(2).digest() == large[1].step(2).digest()


def test_only_systems_that_change_links_go_by_lot():
    reasons = {loop.systems[0]: loop.shuffled_because for loop in SCENARIO.loops()}
    assert reasons["look"] is None
    assert "removes its links" in reasons["pass_away"]


def test_links_and_their_fields_are_in_the_digest():
    world = SCENARIO.world()
    digests = [world.digest()]
    for name, table in ("follows", [(1, 2)]), ("friends", {"source": [1], "target": [2], "weight": [3]}):
        world.link(name, table)
        digests.append(world.digest())
    assert len(set(digests)) == 3


def test_a_hub_has_no_limit_and_its_death_takes_its_links():
    world, count = SCENARIO.world(), 200_000
    leaves = world.spawn_table("person", {"seen.degree": np.zeros(count, int)})
    world.link("friends", {"source": 1, "target": leaves})
    before = world.step()["person"].seen.degree[0]
    assert before > count
    run(world, *((PART, 1, leaf) for leaf in np.random.default_rng(0).permutation(leaves)[: count // 2]))
    assert world["person"].seen.degree[0] == before - count // 2
    world.kill(1)
    assert not run(world)["person"].seen.degree[29:].any()


@pytest.mark.parametrize(
    ("op", "message"),
    [((STRANGERS, 1, 1), "not linked"), ((BACKWARDS, 1, 2), "Say which they join"), ((FOLLOW, 1, 99), "has id 99")],
)
def test_misuse_is_refused_at_the_users_line(debug, op, message):
    with pytest.raises(EcotopeError, match=f"(?s)test_links.py, line.*{message}"):
        run(SCENARIO.world(debug=debug), op)
