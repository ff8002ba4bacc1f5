"""Living creatures taken out as genomes, put back, and sent to other arenas with their brains."""

import contextlib
import dataclasses
import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...brains import Genome, Scripted
from ...brains.genome import one_of_each
from ...ecs import EcotopeError, World, unknown
from ...ecs.runtime import travel
from .choice import as_genomes, check_playable, families_of, lesions_of, listed_brains
from .roles import channels_of
from .saving import _rule_name
from .seating import brains_of
from .traits import trait_columns, traits_of


def genome_of(world: World, id: int, arena: int = 0) -> Genome:
    """`World.genome`. A newborn's brain is its parent's until its first thought."""
    kind, me = travel.living_row(world, id, arena)
    brains, traits = brains_of(world), traits_of(world.scenario, kind, me)
    brain = brains.living(kind, arena, me) if kind in brains.roles else None
    if not (brain or traits):
        raise EcotopeError(f"{kind} {id} has no genome, as it has neither a brain nor a `gene` field.")
    return dataclasses.replace(brain, traits=traits) if brain else Genome(traits=traits)


class Dowry:
    """The brain and the traits that a newcomer is to have. They are checked before it is spawned."""

    def __init__(self, world: World, kind: str, genome: Genome | None, original: int | None) -> None:
        self._world, self._kind, self._genome, self._original = world, kind, genome, original
        self._traits = trait_columns(world.scenario, kind, [genome])

    def give(self, id: int, arena: int) -> None:
        world, kind, brains = self._world, self._kind, brains_of(self._world)
        if self._original and kind in brains.roles:
            home, ids = np.array([arena]), np.array([self._original])
            brains.follow(kind, travel.rows_of(world, kind, ids, home), home, np.array([id]), home)
        if self._genome and self._genome.has_brain:
            brains.give(kind, arena, id, brains.add(kind, self._genome))
        _, me = travel.living_row(world, id, arena)
        for name, (_, values) in self._traits.items():
            me[name] = values[0]

    def as_data(self) -> dict[str, Any]:
        """The genome as its file would hold it. A scripted brain is known by its rule's name."""
        assert self._genome
        rule = _rule_name(self._genome.family)
        return json.loads(json.dumps(self._genome.to_data() | ({} if rule is None else {"rule": rule})))


def endow(world: World, kind: str, genome: Any = None, original: int | None = None) -> Dowry:
    """From one thing that `brains=` takes, or from what `Dowry.as_data` gave; or for a clone of an `original`."""
    if original:
        return Dowry(world, kind, None, original)
    scenario = world.scenario
    if len(listed := listed_brains(genome)) != 1:
        raise EcotopeError(f"a creature has one genome, not {len(listed)}. Spawn one for each.")
    if isinstance(genome, dict):
        genome = _from_data(world, kind, genome)
    if not isinstance(genome, Genome) or genome.has_brain:  # traits alone fit any brain
        (genome,) = as_genomes(scenario, kind, genome)
    if genome and genome.has_brain:
        check_playable(scenario, kind, [genome], lesions_of(scenario, world.options.get("lesions") or {})[kind])
        brains_of(world)._family_numbers(kind, [genome])
        if genome.network is None:
            raise EcotopeError("this genome cannot live, as it builds no network. `ecotope inspect` says why.")
    return Dowry(world, kind, genome, None)


def _from_data(world: World, kind: str, data: dict[str, Any]) -> Genome:
    """Its family is the first of the world's own that can read it."""
    if kind not in brains_of(world).roles:
        return Genome.from_data(data)
    loaded, channels = brains_of(world).genomes(kind), channels_of(world.scenario, kind)
    in_use = getattr(loaded, "families", None) or [genome.family for genome in one_of_each(loaded) if genome]
    families = [one for one in (*families_of(world.scenario, kind, []), *in_use) if one.name == data.get("brain")]
    for family in families:
        if isinstance(family, Scripted) and _rule_name(family) == data.get("rule"):
            return Genome(family, None, channels, traits=data.get("traits", {}))
        with contextlib.suppress(EcotopeError):
            return Genome.from_data(data, [family], channels)
    return Genome.from_data(data, families, channels)


def send(world: World, kind: str, ids: ArrayLike, *, to: ArrayLike, arena: ArrayLike = 0) -> np.ndarray:
    """Move creatures to other arenas with their fields, age, brain and memory, and give their ids there.

    `to` and `arena` are one number, or one for each. One whose cell is full there stays at home, and its result is 0.
    """
    if kind not in world.scenario.kinds:
        raise EcotopeError(unknown("kind", kind, world.scenario.kinds))
    shape, (ids, homes, targets) = np.shape(ids), _journeys(world, ids, arena, to)
    rows = travel.rows_of(world, kind, ids, homes)
    going = np.flatnonzero(travel.admitted(world, kind, rows, targets))
    new_ids = np.zeros(len(ids), np.int64)
    new_ids[going] = travel.transfer(world, kind, ids[going], homes[going], targets[going])
    if kind in brains_of(world).roles:
        brains_of(world).follow(kind, rows[going], homes[going], new_ids[going], targets[going])
    return new_ids.reshape(shape)


def _journeys(world: World, ids: ArrayLike, homes: ArrayLike, targets: ArrayLike) -> list[np.ndarray]:
    given = [np.asarray(numbers) for numbers in (ids, homes, targets)]
    if any(a.ndim > 1 or (a.size and a.dtype.kind not in "iu") or a.shape not in ((), given[0].shape) for a in given):
        raise EcotopeError("send() takes ids, and for `to` and `arena` one whole number, or one for each id.")
    ids, homes, targets = journeys = [a.astype(np.int64).ravel() for a in np.broadcast_arrays(*given)]
    for arena in (arenas := np.concatenate([homes, targets]))[(arenas < 0) | (arenas >= world.arenas)][:1]:
        raise EcotopeError(f"there is no arena {arena}: this world has {world.arenas}, counted from 0.")
    if (homes == targets).any():
        raise EcotopeError("a creature cannot be sent to the arena that it is in. Leave it out.")
    if len(np.unique(ids * world.arenas + homes)) < len(ids):
        raise EcotopeError("a creature is listed twice, and can go to only one arena.")
    return journeys
