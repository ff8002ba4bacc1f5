"""`think` and `learn`, as they stand in a schedule."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...brains import Family, Genome, Scripted
from ...brains.genome import one_of_each
from ...ecs import EcotopeError, Plugin, Scenario, World
from .choice import (
    as_genomes,
    check_parameters_untouched,
    check_playable,
    checked_brains,
    families_of,
    lesions_of,
    shipped_genomes,
)
from .python_steps import BatchThinking, Inheritance
from .roles import channels_of, roles_of
from .rules import Code, choosing, codes_of, for_role, learning, thinking, waking
from .saving import SavedRole, open_role, renumber_roles, restore_role, save_role
from .seating import brains_of

MOST_RANDOM_GENOMES = 10_000
"""Past this many founders, random genomes are shared."""

_CHOICES = "brain_choices"


class _Choice(NamedTuple):
    """What one role of a world is to think with."""

    genomes: list[Genome | None]  # empty if it is to have random ones
    codes: tuple[Code, ...]
    lesions: list[float]
    saved: SavedRole | None = None


def _choices(options: Mapping[str, Any]) -> Mapping[str, _Choice]:
    return options[_CHOICES]


@dataclass(frozen=True)
class Think(Plugin):
    """Steps the brain of every kind that has one.

    `scenario.world(brains={role: ...})` says whose: see `as_genomes`. `lesions={channel: value}` holds inputs fixed.
    """

    name = "think"
    options = uncopied = ("brains", "lesions")

    def resolve(self, scenario: Scenario, options: Mapping[str, Any]) -> dict[str, Any]:
        """Reads and checks each role's brains. The other methods, and `learn`, take the options with this added."""
        given, choices = checked_brains(scenario, options.get("brains")), {}
        families: list[Family] = []
        saved = options.get("saved", {}).get(self.name, {})
        for role in saved.keys() - {*roles_of(scenario)}:
            raise EcotopeError(f"the saved world's {role!r} has brains, and this scenario's has none. Put them back.")
        for role, lesions in lesions_of(scenario, options.get("lesions") or {}).items():
            if role in saved:
                choices[role] = _saved_choice(scenario, role, saved[role], options, lesions)
                continue
            genomes = as_genomes(scenario, role, given[role]) if role in given else shipped_genomes(scenario, role)
            families += (own := families_of(scenario, role, genomes))
            codes = codes_of(own, channels_of(scenario, role))
            choices[role] = _Choice(genomes, codes, lesions)
            check_playable(scenario, role, genomes, lesions)
        check_parameters_untouched(scenario, families)
        return {_CHOICES: choices}

    def steps(self, scenario: Scenario, options: Mapping[str, Any]) -> list[Any]:
        steps: list[Any] = []
        for role, (_, codes, *_) in _choices(options).items():
            steps.append(for_role(waking, codes, role))
            if not all(code.vary for code in codes) and scenario.calls("breed"):
                steps.append(Inheritance(role))
            steps.append(for_role(thinking, codes, role))
            if not all(code.step for code in codes):
                steps.append(BatchThinking(role, codes))
            if any(code.choose for code in codes):
                steps.append(for_role(choosing, codes, role))
        return steps

    def opening(self, scenario: Scenario, options: Mapping[str, Any]) -> list[Any]:
        """A founder that has a child before its first thought must have its genome by then."""
        if not scenario.calls("copy", "breed", before=self):
            return []
        return [for_role(waking, choice.codes, role) for role, choice in _choices(options).items()]

    def attach(self, world: World) -> None:
        for role, choice in _choices(world.options).items():
            _seat_afresh(world, role, choice)

    def save(self, world: World) -> Any:
        return {role: save_role(world, role) for role in brains_of(world).roles} or None

    def restore(self, world: World, saved: Any) -> None:
        renumber_roles(world, saved)
        for role, choice in _choices(world.options).items():
            if choice.saved:
                brains_of(world).add_role(role, choice.codes, choice.lesions)
                restore_role(world, role, choice.saved)
            else:
                _seat_afresh(world, role, choice)


class Learn(Plugin):
    """Lets brains learn from the outputs as they now are, noise included."""

    name = "learn"
    parameters = learning(()).parameters  # so that the scenario has the `learning` settings

    def steps(self, scenario: Scenario, options: Mapping[str, Any]) -> list[Any]:
        if _CHOICES not in options:  # without `think`, no agent has a brain
            return []
        roles = _choices(options).items()
        return [for_role(learning, one.codes, role) for role, one in roles if any(code.learn for code in one.codes)]


think, learn = Think(), Learn()


def _seat_afresh(world: World, role: str, choice: _Choice) -> None:
    brains, genomes = brains_of(world), choice.genomes or _random(world, role)
    brains.add_role(role, choice.codes, choice.lesions)
    brains.load(role, genomes)
    brains.seat(role, np.arange(len(genomes)))


def _saved_choice(
    scenario: Scenario, role: str, data: Any, options: Mapping[str, Any], lesions: list[float]
) -> _Choice:
    """Families are code, so they come from the scenario, from the world that is copied, or from `brains`."""
    given = options.get("brains") or {}
    examples = as_genomes(scenario, role, given[role]) if role in given else []
    if not all(genome and isinstance(genome.family, Scripted) for genome in examples):
        raise EcotopeError(f"a saved world keeps its brains. Give {role!r} only the scripted ones that it had.")
    if original := options.get(_CHOICES, {}).get(role):
        examples += original.genomes
    saved = open_role(scenario, role, data, families_of(scenario, role, examples))
    return _Choice(
        one_of_each(examples), saved.codes, data["lesions"] if options.get("lesions") is None else lesions, saved
    )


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
