"""The parts of thinking that some families need Python for."""

import itertools
from collections.abc import Iterator

import numpy as np

from ...brains import Genome
from ...brains.collector import collector_paused
from ...brains.genome import networks_of
from ...ecs import EcotopeError, World, WorldStep, read_only
from ...ecs.runtime.storage import blob_floats
from .rules import Code, array_name, parcelled
from .seating import brains_of

_OF_NEWBORNS = "id", "bred", "brain.mutation_seed", "brain.genome", "brain.mate_genome", "brain.mate_family"


class Inheritance(WorldStep):
    """Crosses and mutates the genomes of newborns whose family has no compiled `vary`."""

    def __init__(self, role: str) -> None:
        self.role, self.name = role, "inherit"

    def process(self, world: World) -> None:
        rows, counts = world.gather(self.role)
        waiting = np.flatnonzero(rows["brain.mutation_seed"])
        if not len(waiting):
            return
        brains = brains_of(world)
        mutants = brains.mutants(self.role)
        arenas = np.repeat(np.arange(world.arenas), counts)
        homes = arenas[waiting].tolist()
        ids, bred, seeds, numbers, mates, mate_families = (rows[name][waiting].tolist() for name in _OF_NEWBORNS)
        genomes = [brains.genome(self.role, *key) for key in zip(homes, numbers, strict=True)]
        with collector_paused():
            children: dict[int, Genome] = {}
            for arena, in_arena in itertools.groupby(np.flatnonzero(bred).tolist(), homes.__getitem__):
                born = list(in_arena)
                fathers = [brains.genome(self.role, arena, mates[i]) if mate_families[i] >= 0 else None for i in born]
                brood = _children([genomes[i] for i in born], fathers, np.random.default_rng(seeds[born[0]]))
                children.update(zip(born, brood, strict=True))
            networks_of(list(children.values()))
        for i, child in children.items():
            if child.network:
                genomes[i] = mutants[homes[i], -ids[i]] = child
                numbers[i] = -ids[i]
        parcels, places = parcelled([genome.network for genome in genomes if genome.network])
        world.provide(array_name(self.role, "parcels"), parcels)
        for name, values in {"genome": numbers, "mutation_seed": places, "mate_family": -1}.items():
            rows[f"brain.{name}"][waiting] = values
        world.scatter(self.role, rows)
        if len(mutants) > 2 * len(rows) + 100:
            borne = set(zip(arenas.tolist(), rows["brain.genome"].tolist(), strict=True))
            for key in mutants.keys() - borne:
                del mutants[key]


def _children(parents: list[Genome], mates: list[Genome | None], rng: np.random.Generator) -> Iterator[Genome]:
    """Families that run as Python share one number, so a mate's may be another."""
    for family, run in itertools.groupby(zip(parents, mates, strict=True), lambda pair: pair[0].family):
        pairs = [(own.genes, mate.genes if mate and type(mate.family) is type(family) else None) for own, mate in run]
        yield from (Genome(family, genes, parents[0].channels) for genes in family.offspring(pairs, rng))


class BatchThinking(WorldStep):
    """Calls `step_batch` once for each genome, with all its agents in all arenas."""

    def __init__(self, role: str, codes: tuple[Code, ...]) -> None:
        self.role, self.name = role, "think"
        self._families = [number for number, code in enumerate(codes) if code.step is None]

    def process(self, world: World) -> None:
        brains = brains_of(world)
        rows, counts = world.gather(self.role)
        arenas = np.repeat(np.arange(world.arenas), counts)
        thinkers = np.flatnonzero(np.isin(rows["brain.family"], self._families) & ~world.stopped[arenas])
        numbers = rows["brain.genome"][thinkers]
        keys = np.where(numbers >= 0, numbers, numbers * world.arenas - arenas[thinkers])
        order = np.argsort(keys, kind="stable")
        for batch in np.split(thinkers[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(thinkers) else ():
            genome = brains.genome(self.role, int(arenas[batch[0]]), int(rows["brain.genome"][batch[0]]))
            for parameters, alike in _by_parameters(genome, rows["brain.parameters"][batch]):
                part = batch[alike]
                rows["outputs"][part] = _think(genome, parameters, rows["brain.state"][part], rows["inputs"][part])
        world.scatter(self.role, rows)


def _by_parameters(genome: Genome, blobs: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """An agent whose parameters a rule has changed is a batch of its own."""
    assert genome.network is not None
    usual, unchanged = genome.network.parameters, np.ones(len(blobs), bool)
    for agent in np.flatnonzero(blobs["owned"]).tolist():
        own = blob_floats(blobs[agent])
        if own.tobytes() != usual.tobytes():
            unchanged[agent] = False
            yield own, np.array([agent])
    if unchanged.any():
        yield usual, unchanged


def _think(genome: Genome, parameters: np.ndarray, blobs: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    network, name = genome.network, type(genome.family).__name__
    assert network is not None
    states = np.zeros((len(inputs), len(network.state)))
    remembering = network.remembers and len(network.state)
    if remembering and np.any((blobs["length"] != len(network.state)) | (blobs["owned"] == 0)):
        raise EcotopeError(
            f"a rule has replaced a brain's state, which must stay {len(network.state)} floats of its own."
        )
    memories = [blob_floats(blob) for blob in blobs] if remembering else []
    if memories:
        states[:] = memories
    outputs = np.asarray(genome.family.step_batch(read_only(parameters), states, inputs), dtype=float)
    wanted = len(inputs), len(genome.channels.outputs)
    if outputs.shape != wanted or np.isnan(outputs).any():
        given = f"the shape {outputs.shape}" if outputs.shape != wanted else "NaN"
        raise EcotopeError(
            f"{name}.step_batch must give numbers of shape {wanted} (agents, outputs), and gave {given}."
        )
    for memory, state in zip(memories, states, strict=False):
        memory[:] = state
    return outputs
