"""`think` and `learn`, as they stand in a schedule."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...brains import Genome
from ...ecs import EcotopeError, Plugin, Scenario, System, World
from .choice import (
    as_genomes,
    channels_of,
    check_playable,
    checked_brains,
    families_of,
    lesions_of,
    roles_of,
    shipped_genomes,
)
from .minds import Minds, codes_of
from .python_steps import BatchThinking, Inheritance
from .rules import Code, learning, thinking, waking

MOST_RANDOM_GENOMES = 10_000
"""Past this many founders, random genomes are shared."""


@dataclass(frozen=True)
class Think(Plugin):
    """Steps the brain of every kind that has one.

    `scenario.world(brains={role: ...})` says whose: see `as_genomes`. `lesions={channel: value}` holds inputs fixed.
    """

    name = "think"
    options = ("brains", "lesions")

    def resolve(self, scenario: Scenario, options: Mapping[str, Any]) -> dict[str, Any]:
        cast = _cast(scenario, options)
        for role, (genomes, _, lesions) in cast.items():
            check_playable(scenario, role, genomes, lesions)
        return {"cast": cast}

    def steps(self, scenario: Scenario, options: Mapping[str, Any]) -> list[Any]:
        steps: list[Any] = []
        for role, codes in _codes(scenario, options).items():
            steps.append(_for_role(waking, codes, role))
            if not all(code.vary for code in codes) and scenario.calls("breed"):
                steps.append(Inheritance(role))
            steps.append(_for_role(thinking, codes, role))
            if not all(code.step for code in codes):
                steps.append(BatchThinking(role))
        return steps

    def opening(self, scenario: Scenario, options: Mapping[str, Any]) -> list[Any]:
        """A founder that has a child before its first thought must have its genome by then."""
        if not scenario.calls("copy", "breed", before=self):
            return []
        return [_for_role(waking, codes, role) for role, codes in _codes(scenario, options).items()]

    def attach(self, world: World) -> None:
        scenario = world.scenario
        minds = world.attached["think"] = Minds()
        minds.codes = _codes(scenario, world.options)
        for role, (given, _, lesions) in world.options["cast"].items():
            genomes = given or _random(world, role)
            world.provide(f"{role}_role", np.array([roles_of(scenario).index(role)]))
            world.provide(f"{role}_lesions", np.array(lesions))
            minds.load(world, role, genomes)
            minds.seat(world, role, np.arange(len(genomes)))


class Learn(Plugin):
    """Lets brains learn from the outputs as they now are, noise included."""

    name = "learn"
    parameters = learning(()).parameters  # so that the scenario has the `learning` settings

    def steps(self, scenario: Scenario, options: Mapping[str, Any]) -> list[Any]:
        roles = _codes(scenario, options).items()
        return [_for_role(learning, codes, role) for role, codes in roles if any(code.learn for code in codes)]


think, learn = Think(), Learn()


@functools.cache
def _for_role(make: Callable[[tuple[Code, ...]], System], codes: tuple[Code, ...], role: str) -> System:
    rule = make(codes)
    return rule.on(role).using(**{p.name: f"{role}_{p.name}" for p in rule.parameters if p.role == "data"})


class _Role(NamedTuple):
    genomes: list[Genome | None]  # empty if it is to have random ones
    codes: tuple[Code, ...]
    lesions: list[float]


def _cast(scenario: Scenario, options: Mapping[str, Any]) -> dict[str, _Role]:
    brains = checked_brains(scenario, options.get("brains"))
    cast = {}
    for role, lesions in lesions_of(scenario, options.get("lesions") or {}).items():
        genomes = as_genomes(scenario, role, brains[role]) if role in brains else shipped_genomes(scenario, role)
        cast[role] = _Role(genomes, codes_of(families_of(scenario, role, genomes)), lesions)
    return cast


def _codes(scenario: Scenario, options: Mapping[str, Any]) -> dict[str, tuple[Code, ...]]:
    return {role: part.codes for role, part in (options.get("cast") or _cast(scenario, options)).items()}


def _random(world: World, role: str) -> list[Genome | None]:
    """One for each founder, the same in every arena."""
    family = world.scenario.brains.get(role)
    if family is None:
        raise EcotopeError(
            f'the kind {role!r} has a Brain but no family. Add brains={{"{role}": Dense()}} to the scenario.'
        )
    channels = channels_of(world.scenario, role)
    rng = np.random.default_rng([world.seed, *role.encode()])
    count = min(max(world.step(0).counts(0)[role], 1), MOST_RANDOM_GENOMES)
    return [Genome(family, family.make(channels, rng), channels) for _ in range(count)]
