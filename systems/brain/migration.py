"""Arenas as islands, between which creatures migrate."""

import logging
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ...ecs import EcotopeError, Plugin, Scenario, World, WorldStep, setting, settings, unknown
from ...ecs.model.systems import Parameter
from .travel import send

_log = logging.getLogger("ecotope")


@settings
class Migration:
    every: int = setting(100, min=0, doc="ticks between migrations; 0 keeps the islands apart")
    chance: float = setting(0.01, min=0, max=1, doc="each creature's chance of leaving at a migration")
    route: Literal["any", "ring"] = setting("any", doc="any other island, or one of the two neighbours in a ring")


@dataclass(frozen=True)
class Migrate(Plugin):
    """`scenario.world(islands=False)` leaves it out, as training and evaluating do: their arenas are trials."""

    kinds: tuple[str, ...]
    name = "migrate"
    options = ("islands",)
    parameters = (Parameter("migration", "settings", Migration),)

    def steps(self, scenario: Scenario, options: Mapping[str, Any]) -> Sequence[Any]:
        for kind in (kind for kind in self.kinds if kind not in scenario.kinds):
            raise EcotopeError(f"migrate() names an {unknown('kind', kind, scenario.kinds)}")
        if self in scenario.setup:
            raise EcotopeError("migrate() is a step of the tick. List it in `systems`, not in `setup`.")
        return [_Crossing(self.kinds)] if options.get("islands", True) else []

    def attach(self, world: World) -> None:
        if world.arenas == 1 and world.options.get("islands", True) and _migration(world).every:
            _log.warning("this world has one arena, so no one migrates. `scenario.world(arenas=8)` makes islands.")


def migrate(kind: str, *more: str) -> Plugin:
    """Every so often, each creature of these kinds may move to another arena, with its fields, brain and memory."""
    return Migrate((kind, *more))


def without_migration(scenario: Scenario) -> dict[str, bool]:
    """The options of a world whose arenas are separate trials."""
    return {"islands": False} if any(isinstance(step, Migrate) for step in scenario.systems) else {}


class _Crossing(WorldStep):
    name = "migrate"

    def __init__(self, kinds: Sequence[str]) -> None:
        self._kinds = kinds

    def process(self, world: World) -> None:
        migration = _migration(world)
        if not migration.every or (world.tick + 1) % migration.every:
            return
        if len(islands := np.flatnonzero(~world.stopped)) < 2:
            return
        rng = np.random.default_rng(random.getrandbits(64))  # which the world has seeded for this step and tick
        for kind in self._kinds:
            rows, counts = world.gather(kind)
            homes = np.repeat(np.arange(world.arenas), counts)
            leaving = np.flatnonzero((rng.random(len(rows)) < migration.chance) & ~world.stopped[homes])
            rng.shuffle(leaving)  # the first to arrive take the free cells
            if migration.route == "ring":
                hops = rng.choice([-1, 1], len(leaving))
            else:
                hops = rng.integers(1, len(islands), size=len(leaving))
            targets = islands[(islands.searchsorted(homes[leaving]) + hops) % len(islands)]
            send(world, kind, rows["id"][leaving], to=targets, arena=homes[leaving])


def _migration(world: World) -> Migration:
    return next(group for group in world.settings.values() if isinstance(group, Migration))
