"""A virus on a network: the infected pass it on to their contacts, and may recover or become resistant."""

import enum

import networkx as nx

from ecotope.components import Look
from ecotope.ecs import Entity, Kind, Links, Random, Scenario, component, count, setting, settings, spawn_graph, system

State = enum.Enum("State", "SUSCEPTIBLE INFECTED RESISTANT")


@component
class Health:
    state: State = State.SUSCEPTIBLE


@settings
class Virus:
    people: int = setting(200, min=2)
    degree: float = setting(3.0, min=0, doc="the mean number of contacts")
    outbreak: int = setting(5, min=0, doc="how many are infected at first")
    spread: float = setting(0.4, min=0, max=1, doc="the chance of infecting each contact in a tick")
    recovery: float = setting(0.12, min=0, max=1, doc="the chance of recovering in a tick")
    resistance: float = setting(0.5, min=0, max=1, doc="the chance that one who recovers is resistant")


def random_contacts(virus: Virus) -> nx.Graph:
    return nx.fast_gnp_random_graph(virus.people, virus.degree / virus.people)


@system
def break_out(person: Kind, virus: Virus, rng: Random) -> None:
    for patient in rng.sample(person, virus.outbreak):
        patient.health.state = State.INFECTED


@system
def infect(me: Entity, health: Health, contacts: Links, virus: Virus, rng: Random) -> None:
    if health.state == State.INFECTED:
        for other in contacts.of(me):
            if other.health.state == State.SUSCEPTIBLE and rng.chance(virus.spread):
                other.health.state = State.INFECTED
        if rng.chance(virus.recovery):
            health.state = State.RESISTANT if rng.chance(virus.resistance) else State.SUSCEPTIBLE


scenario = Scenario(
    kinds={"person": [Health]},
    links=["contacts"],
    setup=[spawn_graph("contacts", random_contacts), break_out],
    systems=[infect],
    series={"state": count("person.health.state")},
    looks={"person": Look({"SUSCEPTIBLE": "limegreen", "INFECTED": "red", "RESISTANT": "silver"}, by="health.state")},
)
