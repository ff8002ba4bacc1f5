"""The parts of thinking that some families need Python for."""

from collections.abc import Iterator

import numpy as np

from ...brains import Genome
from ...brains.genome import networks_of
from ...ecs import EcotopeError, World, WorldStep, read_only
from ...ecs.runtime.storage import blob_floats
from .rules import Code
from .seating import brains_of


class Inheritance(WorldStep):
    """Mutates the genomes of newborns whose family has no compiled `vary`."""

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
        newborns = [(rows[row], arena) for row, arena in zip(waiting.tolist(), arenas[waiting].tolist(), strict=True)]
        parents = [brains.genome(self.role, arena, int(me["brain.genome"])) for me, arena in newborns]
        children = [
            _mutant(parent, me["brain.mutation_seed"]) if me["bred"] else None
            for (me, _), parent in zip(newborns, parents, strict=True)
        ]
        networks_of(children)
        for (me, arena), genome, child in zip(newborns, parents, children, strict=True):
            id = int(me["id"])
            if child and child.network:
                genome = mutants[arena, -id] = child
                me["brain.genome"] = -id
            network = genome.network
            assert network is not None
            world.assign(id, "brain.parameters", network.parameters, arena)
            world.assign(id, "brain.state", network.state if network.remembers else np.zeros(0), arena)
            me["brain.workspace"], me["brain.mutation_seed"] = 0 if network.remembers else len(network.state), 0
        world.scatter(self.role, rows)
        if len(mutants) > 2 * len(rows) + 100:
            borne = set(zip(arenas.tolist(), rows["brain.genome"].tolist(), strict=True))
            for key in mutants.keys() - borne:
                del mutants[key]


def _mutant(parent: Genome, seed: int) -> Genome:
    return Genome(parent.family, parent.family.mutate(parent.genes, np.random.default_rng(seed)), parent.channels)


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
