"""The plugin by which `brains=` also gives bodies, to kinds with a brain or without."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...brains import Genome
from ...ecs import Plugin, Scenario, World
from .choice import as_genomes, checked_brains, shipped_genomes
from .roles import roles_of
from .rules import array_name
from .seating import brains_of
from .traits import rearranged, with_embodiment


@dataclass(frozen=True)
class Embodiment(Plugin):
    """No one lists it: `embodied` adds it to the scenario of a world that needs it."""

    kinds: tuple[str, ...]
    name = "embody"
    options = uncopied = ("brains",)

    def steps(self, scenario: Scenario, options: Any) -> list[Any]:
        return []

    def attach(self, world: World) -> None:
        brains = brains_of(world)
        for kind in self.kinds:
            genomes = _chosen(world.scenario, kind, world.options.get("brains")) or [None]
            brains.embodied.append(kind)
            brains.load(kind, genomes)
            brains.seat(kind, np.arange(len(genomes)))

    def save(self, world: World) -> Any:
        """The traits are among the world's arrays. This says how they lie there."""
        return {kind: list(_sizes(world.scenario, kind).items()) for kind in self.kinds}

    def restore(self, world: World, saved: Any) -> None:
        for kind in self.kinds:
            brains_of(world).embodied.append(kind)
            name = array_name(kind, "traits")
            world.provide(name, rearranged(world.provided(name), dict(saved[kind]), _sizes(world.scenario, kind)))


def embodied(scenario: Scenario, brains: Any, saved: Mapping[str, Any] | None = None) -> Scenario:
    """The scenario for a world with these `brains`, or with what its plugins `saved`. It changes only for traits."""
    if any(isinstance(step, Embodiment) for step in scenario.setup):
        return scenario
    if saved is None:
        named = {*checked_brains(scenario, brains), *scenario.champions}
        kinds = [kind for kind in scenario.kinds if kind in named and _takes_traits(scenario, kind, brains)]
    else:
        kinds = [kind for kind, rows in scenario.rows.items() if kind in saved.get(Embodiment.name, ()) and rows.genes]
    return with_embodiment(scenario, kinds, Embodiment(tuple(kinds))) if kinds else scenario


def _takes_traits(scenario: Scenario, kind: str, brains: Any) -> bool:
    if not scenario.rows[kind].genes:
        return False
    return kind not in roles_of(scenario) or any(genome and genome.traits for genome in _chosen(scenario, kind, brains))


def _sizes(scenario: Scenario, kind: str) -> dict[str, int]:
    return {name: math.prod(gene.shape) for name, gene in scenario.rows[kind].genes.items()}


def _chosen(scenario: Scenario, kind: str, brains: Any) -> list[Genome | None]:
    return as_genomes(scenario, kind, brains[kind]) if kind in (brains or {}) else shipped_genomes(scenario, kind)
