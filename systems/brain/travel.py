"""Living creatures taken out as genomes, put back, and sent to other arenas with their brains."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...brains import Genome
from ...ecs import EcotopeError, World, unknown
from ...ecs.runtime import travel
from .choice import as_genomes, check_playable, lesions_of, listed_brains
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


def endow(world: World, kind: str, id: int, genome: Any, arena: int = 0) -> None:
    """Give a creature that has just been spawned the brain and the traits of one thing that `brains=` takes."""
    scenario, brains = world.scenario, brains_of(world)
    if len(listed := listed_brains(genome)) != 1:
        raise EcotopeError(f"a creature has one genome, not {len(listed)}. Spawn one for each.")
    if not isinstance(genome, Genome) or genome.has_brain:  # traits alone fit any brain
        (genome,) = as_genomes(scenario, kind, genome)
    columns = trait_columns(scenario, kind, [genome])
    if genome and genome.has_brain:
        check_playable(scenario, kind, [genome], lesions_of(scenario, world.options.get("lesions") or {})[kind])
        if genome.network is None:
            raise EcotopeError("this genome cannot live, as it builds no network. `ecotope inspect` says why.")
        brains.give(kind, arena, id, brains.add(kind, genome))
    _, me = travel.living_row(world, id, arena)
    for name, (_, values) in columns.items():
        me[name] = values[0]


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
