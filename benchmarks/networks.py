"""A million nodes with ten million links, beside a network a hundredth that size: time for each link, and memory."""

import sys
import time
from collections.abc import Iterator
from functools import partial

from ecotope.ecs import Entity, Kind, Links, Random, Scenario, component, settings, system

from .harness import Row, in_fresh_process, race, within
from .peers.outcome import Outcome

SMALL, LARGE, LINKS_EACH = 10_000, 1_000_000, 10


@component
class Opinion:
    value: float


@component
class Heard:
    mean: float


@settings
class Town:
    people: int = SMALL
    listen: int = 0
    persuade: int = 0
    rewire: int = 0


@system
def populate(person: Kind, town: Town, rng: Random):
    for _ in range(town.people):
        person.spawn().opinion.value = rng.uniform()


@system
def connect(person: Kind, friends: Links, rng: Random):
    while len(friends) < LINKS_EACH * len(person):
        friends.add(rng.choice(person), rng.choice(person))


@system
def listen(me: Entity, heard: Heard, friends: Links):
    """In the order of the rows."""
    total = 0.0
    for friend in friends.of(me):
        total += friend.opinion.value
    heard.mean = total / max(friends.degree(me), 1)


@system
def persuade(me: Entity, opinion: Opinion, friends: Links):
    """By lot, since it changes others."""
    for friend in friends.of(me):
        friend.opinion.value += 0.01 * (opinion.value - friend.opinion.value)


@system
def rewire(me: Entity, person: Kind, friends: Links, rng: Random):
    if mine := friends.of(me):
        friends.remove(me, rng.choice(mine))
        friends.add(me, rng.choice(person))


RULES = {"listen": "reading neighbours", "persuade": "changing neighbours", "rewire": "rewiring"}
NETWORK = Scenario(
    kinds={"person": [Opinion, Heard]},
    links=["friends"],
    setup=[populate, connect],
    systems=[rule.every(f"town.{rule.name}") for rule in (listen, persuade, rewire)],
)


def play(world, ticks, seed):
    started = time.thread_time()
    world.step(ticks)
    return Outcome(ticks * LINKS_EACH * world.settings.town.people, {}, time.thread_time() - started)


def town(people, rule):
    return NETWORK.world(1, set={"town.people": people, f"town.{rule}": 1}, threads=1, series=False)


def peak_bytes():
    """Of a whole process that builds the large network and rewires it."""
    import resource

    town(LARGE, "rewire").step(3)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def rows() -> Iterator[Row]:
    if sys.platform != "win32":  # first, since a child's peak starts from its parent's
        peak = in_fresh_process(peak_bytes)
        yield Row("ten million links: peak memory", f"{peak / 1e6:.0f} MB", "", "", "under 1 GB", peak < 1e9)
    for rule, work in RULES.items():
        sides = {"small": partial(play, town(SMALL, rule), 100), "large": partial(play, town(LARGE, rule), 1)}
        outcomes = race(sides, range(5))
        yield within(f"ten million links: {work}", outcomes["large"], "100,000 links", outcomes["small"], 3)
