"""The genomes of one world, packed for the compiled tick."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...brains import Family, Genome, Graph
from ...ecs import EcotopeError, World
from .rules import ENTRY, Code


def code_of(family: Family) -> Code:
    code = Code.of(family)
    if type(family).mutate is Family.mutate and not (code.step and code.vary):  # such as a scripted brain
        return code._replace(vary=_breed_true)
    # A batch shares its genome's parameters, so a family that steps in Python mutates there too.
    return code if code.step else code._replace(vary=None)


def _breed_true(parameters: np.ndarray, rng: Any) -> None:
    pass


def codes_of(families: Sequence[Family]) -> tuple[Code, ...]:
    return tuple(dict.fromkeys(map(code_of, families)))


class Minds:
    """`world.attached["think"]`. Agents borrow their parameters from here, so `load` goes with `world.reset`."""

    def __init__(self) -> None:
        self.codes: dict[str, tuple[Code, ...]] = {}
        self.genomes: dict[str, Sequence[Genome | None]] = {}
        self.arisen: dict[tuple[str, int, int], Genome] = {}
        """Genomes that Python made for newborns, by kind, arena and `Brain.genome`."""
        self._viable: dict[str, np.ndarray] = {}

    def load(self, world: World, role: str, genomes: Sequence[Genome | None]) -> None:
        """Make these the genomes that `seat` refers to. One that is None or cannot live leaves its agent idle."""
        index, pieces, end = np.full((len(genomes), ENTRY), -1.0), [np.zeros(0)], 0
        families = {id(genome.family): genome.family for genome in genomes if genome}
        numbers = {key: self.codes[role].index(code_of(family)) for key, family in families.items()}
        for row, genome in enumerate(genomes):
            if genome and (network := genome.network):
                index[row] = (
                    numbers[id(genome.family)],
                    end,
                    len(network.parameters),
                    len(network.state),
                    network.remembers,
                )
                pieces += (network.parameters, network.state)
                end += len(network.parameters) + len(network.state)
        world.provide(f"{role}_index", index)
        world.provide(f"{role}_values", np.concatenate(pieces))
        self.genomes[role], self._viable[role] = genomes, index[:, 0] >= 0
        world.count_as_agents(role, bool(self._viable[role].any()))

    def seat(self, world: World, role: str, seating: np.ndarray) -> None:
        """Say which genome takes each seat: one row for all arenas, or one each. A short row is repeated."""
        world.provide(f"{role}_seats", np.where(self._viable[role][seating], seating, -1), per_arena=seating.ndim == 2)

    def genome(self, role: str, arena: int, number: int) -> Genome:
        genome = self.genomes[role][number] if number >= 0 else self.arisen[role, arena, number]
        if genome is None:
            raise EcotopeError(f"this {role} has no brain.")
        return genome


def brain_graph(world: World, kind: str, id: int, arena: int = 0) -> Graph | None:
    """A living agent's brain with its present signals and weights, or None if there is none to draw."""
    minds: Minds | None = world.attached.get("think")
    if minds is None or kind not in minds.genomes:
        return None
    rows = world.rows(kind, arena)
    me = rows[(rows["id"] == id) & (rows["brain.life"] == id) & (rows["brain.family"] >= 0) & (rows["brain.luck"] == 0)]
    if not len(me):
        return None
    genome = minds.genome(kind, arena, int(me["brain.genome"][0]))
    parameters, state = (world.blob(kind, id, f"brain.{name}", arena) for name in ("parameters", "state"))
    code = code_of(genome.family)
    if code.step and me["brain.workspace"][0]:  # nothing was kept, so think the last thought again
        state = np.zeros(me["brain.workspace"][0])
        code.step(parameters, state, me["inputs"][0].copy(), me["outputs"][0].copy())
    varied = code.vary and isinstance(genome.genes, np.ndarray) and genome.genes.shape == parameters.shape
    return genome.family.graph(parameters if varied else genome.genes, genome.channels, state)
