"""Species: clusters of a kind's genomes that keep their numbers for as long as they stay apart.

Two clusters are apart when there is a valley between them: few creatures lie halfway from the one to the other. So a
broad cloud of genomes is one species, however broad. Each species is stood for by its most typical member, its *type*.
"""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..components import Look, Species
from ..ecs import EcotopeError, Kind, Random, Scenario, System, setting, settings, state, system, total, unknown
from ..ecs.model.components import name_of
from ..ecs.model.genes import Gene, distance
from ..ecs.runtime import tables

if TYPE_CHECKING:
    from ..brains import Genome

_SAMPLE = 48  # the members among which a species' type, and a rival to it, are sought
_TRIES = 4  # samples in a row that show no valley, before a species counts as whole
_PAIRS = 2000  # that estimate the diversity
_DEPTH = 3  # a species splits when both sides are over this many times as crowded as the valley, and rejoins at 1
_REACH = 0.7  # of the distance between two clusters; a third that is as far from both lies 0.87 off their line
_COLOURS = 10


@settings
class Census:
    every: int = setting(100, min=1, doc="ticks between two censuses")
    apart: float = setting(0.1, min=1e-9, doc="the least genetic distance between a new species and its parent")
    least: int = setting(10, min=1, doc="the fewest members of a new species, and of what is left of its parent")


def with_species(
    scenario: Scenario, kind: str, *, every: int = Census.every, apart: float = Census.apart, least: int = Census.least
) -> Scenario:
    """The same scenario, in which a census sorts a kind into species at the start and `every` so many ticks.

    The kind gains the component `Species`, and is coloured by it unless its look has a `by`. The scenario gains the
    settings "KIND_census" and the series "KIND_species" and "KIND_diversity". Nothing else in a run changes.
    """
    _genes_of(scenario, kind)
    if (group := f"{kind}_census") in scenario.settings:
        raise EcotopeError(f"{kind!r} has species already. To change how they are found, use the settings {group!r}.")
    tally, take_census = _census_of(kind)
    take_census = take_census.using(creatures=kind, census=group)
    look = scenario.looks.get(kind, Look())
    return scenario.extend(
        components={kind: [] if Species in scenario.rows[kind].components else [Species]},
        settings={group: Census(every, apart, least)},
        setup=[take_census],
        systems=[take_census.every(f"{group}.every")],
        series={f"{kind}_{name}": total(f"{name_of(tally)}.{name}") for name in ("species", "diversity")},
        looks={kind: look if look.by else coloured_by_species(look)},
    )


def genetic_distance(scenario: Scenario, kind: str, first: "Genome", second: "Genome") -> float:
    """What `me.genetic_distance(other)` gives in a rule, for two creatures of a kind that have these genomes."""
    genes, fields = _genes_of(scenario, kind), scenario.rows[kind].named_fields
    for genome in first, second:
        if lacking := [name for name in genes if name not in genome.traits]:
            raise EcotopeError(f"a genome has no trait {lacking[0]!r}, which is a gene of {kind!r}. Give it them all.")
    given = {name: tables.as_column([first.traits[name], second.traits[name]]) for name in genes}
    columns = tables.converted(given, {name: fields[name] for name in genes}, "the pair of genomes")
    return distance(genes, *({name: columns[name][row] for name in genes} for row in (0, 1)))


def _genes_of(scenario: Scenario, kind: str) -> Mapping[str, Gene]:
    if kind not in scenario.kinds:
        raise EcotopeError(unknown("kind", kind, scenario.kinds))
    if not scenario.rows[kind].genes:
        raise EcotopeError(f"creatures are told apart by their genes, and {kind!r} has none. Give it a gene(...).")
    return scenario.rows[kind].genes


def coloured_by_species(look: Look) -> Look:
    return dataclasses.replace(look, colour="tab10", by="species.colour", low=0, high=_COLOURS - 1)


@functools.cache
def _census_of(kind: str) -> tuple[type, System]:
    """An arena holds each class of state once, so each kind needs a class of its own."""
    fields = {"species": int, "diversity": float, "last_number": int}
    members = {"__annotations__": fields, "__module__": __name__}
    Tally: Any = state(type(f"{kind.title().replace('_', '')}Tally", (), members))

    @system
    def take_census(creatures: Kind, census: Census, tally: Tally, rng: Random) -> None:
        everyone = list(creatures)
        types = _one_of_each(everyone)
        for place, one in enumerate(types):
            types[place] = _type_of(_sample(everyone, one, rng), census)
            tally.last_number = max(tally.last_number, one.species.number)  # a migrant brings its own
        _rejoin(everyone, types, census)
        _move_strays(everyone, types)
        _split(everyone, types, census, tally, rng)
        _move_strays(everyone, types)
        tally.species = len(types)
        tally.diversity = _diversity(everyone, rng)

    return Tally, take_census


def _one_of_each(everyone: list[Any]) -> list[Any]:
    found = everyone[:1]
    for one in everyone:
        if not any(_are_kin(one, other) for other in found):
            found.append(one)
    return found


def _rejoin(everyone: list[Any], types: list[Any], census: Census) -> None:
    """Where no valley parts a species from the nearest, the larger takes in the smaller. Any takes in newcomers."""
    place = 0
    while place < len(types) and len(types) > 1:
        own = types[place]
        other = _nearest(own, types, own)
        if _stay_apart(everyone, own, other, census):
            place += 1
            continue
        lead = sum(int(_are_kin(one, own)) - int(_are_kin(one, other)) for one in everyone)
        if other.species.number == 0 or (lead > 0 and own.species.number != 0):
            own, other = other, own
        types.remove(own)
        number = own.species.number
        for one in everyone:
            if one.species.number == number:
                _join(one, other)
        place = max(place - 1, 0)


def _stay_apart(everyone: list[Any], own: Any, other: Any, census: Census) -> bool:
    """It takes less than a split does, so that a species on the verge does not come and go."""
    if own.genetic_distance(other) < census.apart / 2:
        return False
    crowd, valley = _crowds(everyone, own, other, _REACH)
    if crowd < census.least:  # it dwindles, or the two are so mixed that few lie near any line
        crowd, valley = _crowds(everyone, own, other, math.inf)
    return crowd > valley and (crowd >= census.least or own.species.number != 0)


def _move_strays(everyone: list[Any], types: list[Any]) -> None:
    """One that is twice as near to another type as to its own, as a hybrid's grandchild may be, changes species."""
    for own in types:
        for one in everyone:
            if _are_kin(one, own):
                other = _nearest(one, types, own)
                if 2 * one.genetic_distance(other) < one.genetic_distance(own):
                    _join(one, other)


def _split(everyone: list[Any], types: list[Any], census: Census, tally: Any, rng: Random) -> None:
    """The larger side of a valley keeps the number. Newcomers get theirs last, so that their species have no parent."""
    place = misses = 0
    while place < len(types):
        sample = _sample(everyone, types[place], rng)
        own = _type_of(sample, census)
        rival = _rival_of(own, sample, census)
        crowd, valley = _crowds(everyone, own, rival, _REACH)
        number = own.species.number
        if crowd >= census.least + _DEPTH * valley:
            if sum(1 if _sides_with(one, rival, own) else -1 for one in everyone if _are_kin(one, own)) > 0:
                own, rival = rival, own
            _found(rival, types, tally)
            types[place] = own
            types.append(rival)
            for one in everyone:
                if _are_kin(one, own) and _sides_with(one, rival, own):
                    _join(one, rival)
            misses = 0
            continue
        misses += 1
        if misses < _TRIES:
            continue
        if number == 0:
            types[place] = own
            _found(own, types, tally)
            for one in everyone:
                if one.species.number == 0:
                    _join(one, own)
        place, misses = place + 1, 0


def _sample(everyone: list[Any], member: Any, rng: Random) -> list[Any]:
    members = [one for one in everyone if _are_kin(one, member)]
    return rng.sample(members, min(len(members), _SAMPLE))


def _type_of(sample: list[Any], census: Census) -> Any:
    """The one around which the sample is most crowded. A mean or a median could lie in a valley."""
    typical, most = sample[0], 0.0
    for one in sample:
        crowd = 0.0
        for other in sample:
            crowd += 1 / (census.apart + one.genetic_distance(other))
        if crowd > most:
            typical, most = one, crowd
    return typical


def _rival_of(own: Any, sample: list[Any], census: Census) -> Any:
    """The one with the best claim to lie across a valley from the type; or else the type itself."""
    rival, best = own, 0
    for one in sample:
        if one.genetic_distance(own) >= census.apart:
            crowd, valley = _crowds(sample, own, one, _REACH)
            if crowd - 2 * valley > best:
                rival, best = one, crowd - 2 * valley
    return rival


def _nearest(one: Any, types: list[Any], own: Any) -> Any:
    """Of the types other than `own`, if there are any."""
    nearest, least = own, math.inf
    for other in types:
        if other != own and (gap := one.genetic_distance(other)) < least:
            nearest, least = other, gap
    return nearest


def _crowds(creatures: list[Any], first: Any, second: Any, reach: float) -> tuple[int, int]:
    """How many of their species lie about the less crowded of two creatures, and how many about the point halfway.

    Each is placed along the line from the first, at 0, to the second, at 1. Those within `reach` of the line are
    counted in stretches of equal length. A cloud with one peak has no fewer in the middle than at both ends.
    """
    span = first.genetic_distance(second)
    at_first = halfway = at_second = 0
    for one in creatures:
        if span > 0 and (_are_kin(one, first) or _are_kin(one, second)):
            from_first, from_second = one.genetic_distance(first) / span, one.genetic_distance(second) / span
            along = (from_first * from_first - from_second * from_second + 1) / 2
            if from_first * from_first - along * along < reach * reach:
                at_first += -0.25 < along < 0.25
                halfway += 0.25 <= along <= 0.75
                at_second += 0.75 < along < 1.25
    return min(at_first, at_second), halfway


def _are_kin(one: Any, other: Any) -> bool:
    return one.species.number == other.species.number


def _sides_with(one: Any, this: Any, that: Any) -> bool:
    return one.genetic_distance(this) < min(one.genetic_distance(that), _REACH * this.genetic_distance(that))


def _found(founder: Any, types: list[Any], tally: Any) -> None:
    """Make it the first member of a species that comes from its present one."""
    tally.last_number += 1
    taken = 0
    for one in types:
        if one.species.number:
            taken |= 1 << one.species.colour % _COLOURS
    colour = (tally.last_number - 1) % _COLOURS
    for _ in range(_COLOURS):
        if taken >> colour & 1:
            colour = (colour + 1) % _COLOURS
    species = founder.species
    if species.number and colour == species.colour:  # all are taken, but it can still differ from its parent
        colour = (colour + 1) % _COLOURS
    species.number, species.parent, species.colour = tally.last_number, species.number, colour


def _join(one: Any, member: Any) -> None:
    new, old = member.species, one.species
    old.number, old.parent, old.colour = new.number, new.parent, new.colour


def _diversity(everyone: list[Any], rng: Random) -> float:
    """The mean distance between two that are drawn at random."""
    count, summed = len(everyone), 0.0
    for _ in range(_PAIRS if count > 1 else 0):
        first = rng.integer(count)
        summed += everyone[first].genetic_distance(everyone[(first + rng.between(1, count - 1)) % count])
    return summed / _PAIRS
