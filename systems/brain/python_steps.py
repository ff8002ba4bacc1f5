"""The parts of thinking that some families need Python for."""

from collections.abc import Iterator

import numpy as np

from ...brains import Genome
from ...ecs import EcotopeError, World, WorldStep, read_only
from ...ecs.views.memory import float_array
from .minds import Minds


class Inheritance(WorldStep):
    """Mutates the genomes of newborns whose family has no compiled `vary`."""

    def __init__(self, role: str) -> None:
        self.role, self.name = role, "inherit"

    def process(self, world: World) -> None:
        rows, counts = world.gather(self.role)
        waiting = np.flatnonzero(rows["brain.luck"])
        if not len(waiting):
            return
        minds: Minds = world.attached["think"]
        arenas = np.repeat(np.arange(world.arenas), counts)
        for row, arena in zip(waiting.tolist(), arenas[waiting].tolist(), strict=True):
            me = rows[row]
            id, genome = int(me["id"]), minds.genome(self.role, arena, int(me["brain.genome"]))
            if me["bred"]:
                genes = genome.family.mutate(genome.genes, np.random.default_rng(me["brain.luck"]))
                if (child := Genome(genome.family, genes, genome.channels)).network:
                    genome = minds.arisen[self.role, arena, -id] = child
                    me["brain.genome"] = -id
            network = genome.network
            assert network is not None
            world.assign(id, "brain.parameters", network.parameters, arena)
            world.assign(id, "brain.state", network.state if network.remembers else np.zeros(0), arena)
            me["brain.workspace"], me["brain.luck"] = 0 if network.remembers else len(network.state), 0
        world.scatter(self.role, rows)
        if sum(key[0] == self.role for key in minds.arisen) > 2 * len(rows) + 100:
            borne = set(zip(arenas.tolist(), rows["brain.genome"].tolist(), strict=True))
            minds.arisen = {key: kept for key, kept in minds.arisen.items() if key[0] != self.role or key[1:] in borne}


class BatchThinking(WorldStep):
    """Calls `step_batch` once for each genome, with all its agents in all arenas."""

    def __init__(self, role: str) -> None:
        self.role, self.name = role, "think"

    def process(self, world: World) -> None:
        minds: Minds = world.attached["think"]
        rows, counts = world.gather(self.role)
        arenas = np.repeat(np.arange(world.arenas), counts)
        in_python = [number for number, code in enumerate(minds.codes[self.role]) if code.step is None]
        thinkers = np.flatnonzero(np.isin(rows["brain.family"], in_python) & ~world.stopped[arenas])
        numbers = rows["brain.genome"][thinkers]
        keys = np.where(numbers >= 0, numbers, numbers * world.arenas - arenas[thinkers])
        order = np.argsort(keys, kind="stable")
        for batch in np.split(thinkers[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(thinkers) else ():
            genome = minds.genome(self.role, int(arenas[batch[0]]), int(rows["brain.genome"][batch[0]]))
            for parameters, alike in _by_parameters(genome, rows["brain.parameters"][batch]):
                part = batch[alike]
                rows["outputs"][part] = _think(genome, parameters, rows["brain.state"][part], rows["inputs"][part])
        world.scatter(self.role, rows)


def _by_parameters(genome: Genome, blobs: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """An agent whose parameters a rule has changed is a batch of its own."""
    assert genome.network is not None
    usual, unchanged = genome.network.parameters, np.ones(len(blobs), bool)
    for agent in np.flatnonzero(blobs["owned"]).tolist():
        own = float_array(int(blobs["address"][agent]), int(blobs["length"][agent]))
        if own.tobytes() != usual.tobytes():
            unchanged[agent] = False
            yield own, np.array([agent])
    if unchanged.any():
        yield usual, unchanged


def _think(genome: Genome, parameters: np.ndarray, blobs: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    network, name = genome.network, type(genome.family).__name__
    assert network is not None
    states = np.zeros((len(inputs), len(network.state)))
    remembering = blobs["address"].tolist() if network.remembers and len(network.state) else []
    if remembering and np.any((blobs["length"] != len(network.state)) | (blobs["owned"] == 0)):
        raise EcotopeError(
            f"a rule has replaced a brain's state, which must stay {len(network.state)} floats of its own."
        )
    memories = [float_array(address, len(network.state)) for address in remembering]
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
