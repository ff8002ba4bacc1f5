"""A network that rewires itself: of two friends who disagree, one gives in, or finds a new friend who agrees."""

import networkx as nx

from ecotope.components import Look
from ecotope.ecs import Entity, Kind, Links, Random, Scenario, component, count, setting, settings, spawn_graph, system


@component
class Belief:
    opinion: int


@settings
class Society:
    people: int = setting(200, min=2)
    friendships: int = setting(500, min=0)
    opinions: int = setting(4, min=1)
    rewiring: float = setting(0.8, min=0, max=1, doc="the chance that a quarrel ends a friendship")


def random_friends(society: Society) -> nx.Graph:
    return nx.gnm_random_graph(society.people, society.friendships)


@system
def make_up_mind(belief: Belief, society: Society, rng: Random) -> None:
    belief.opinion = rng.integer(society.opinions)


@system
def talk(me: Entity, belief: Belief, person: Kind, friends: Links, society: Society, rng: Random) -> None:
    if not friends.of(me):
        return
    friend = rng.choice(friends.of(me))
    if friend.belief.opinion == belief.opinion:
        return
    if not rng.chance(society.rewiring):
        belief.opinion = friend.belief.opinion
    elif alike := [p for p in person if p.belief.opinion == belief.opinion and p != me and not friends.has(me, p)]:
        friends.remove(me, friend)
        friends.add(me, rng.choice(alike))


scenario = Scenario(
    kinds={"person": [Belief]},
    links=["friends"],
    setup=[spawn_graph("friends", random_friends), make_up_mind],
    systems=[talk],
    series={"quarrels": count("friends", lambda link: link.source.belief.opinion != link.target.belief.opinion)},
    looks={"person": Look({0: "orange", 1: "royalblue", 2: "limegreen", 3: "orchid"}, by="belief.opinion")},
)
