"""The way into and out of a world's brains. Their genomes are packed here for the compiled tick."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ...brains import Genome, Graph
from ...brains.genome import networks_of, one_of_each
from ...ecs import EcotopeError, World, unknown
from .roles import channels_of, roles_of
from .rules import ENTRY, Code, array_name, code_of


@dataclass
class _GenomeTable:
    """What a world keeps for one role."""

    codes: tuple[Code, ...]
    genomes: Sequence[Genome | None] = ()
    viable: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    mutants: dict[tuple[int, int], Genome] = field(default_factory=dict)


class Brains:
    """A view of one world's brains, from `brains_of`.

    An agent takes its genome as its life starts, so `load` and `seat` go with `world.reset`.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._tables: dict[str, _GenomeTable] = world.attached.setdefault("think", {})

    @property
    def roles(self) -> Collection[str]:
        """Empty if the schedule has no `think`."""
        return self._tables.keys()

    def add_role(self, role: str, codes: tuple[Code, ...], lesions: Sequence[float]) -> None:
        """`think` calls this as the world is made, with what it has compiled for the role."""
        self._tables[role] = _GenomeTable(codes)
        self._provide(role, "role", np.array([roles_of(self._world.scenario).index(role)]))
        self._provide(role, "lesions", np.array(lesions))

    def load(self, role: str, genomes: Sequence[Genome | None]) -> None:
        """Make these the genomes that `seat` picks from. One that is None or cannot live leaves its agent idle."""
        table, numbers = self._table(role), self._family_numbers(role, genomes)
        networks = networks_of(genomes)
        viable = np.array([network is not None for network in networks], bool)
        living = [network for network in networks if network is not None]
        pieces = [piece for network in living for piece in (network.parameters, network.state)]
        lengths = np.fromiter(map(len, pieces), int, len(pieces)).reshape(-1, 2)
        if len(numbers) == 1:
            families = [*numbers.values()] * len(living)
        else:
            families = [numbers[id(genome.family)] for genome in genomes if genome and genome.network]
        starts, remembers = lengths.sum(axis=1).cumsum() - lengths.sum(axis=1), [n.remembers for n in living]
        index = np.full((len(genomes), ENTRY), -1.0)
        index[viable] = np.column_stack([families, starts, lengths, remembers])
        self._provide(role, "index", index)
        self._provide(role, "values", np.concatenate([np.zeros(0), *pieces]))
        table.genomes, table.viable = genomes, viable
        self._world.count_as_agents(role, bool(table.viable.any()))

    def seat(self, role: str, seating: ArrayLike) -> None:
        """Say which genome takes each seat: one row for all arenas, or one each. A short row is repeated."""
        viable, plan = self._table(role).viable, np.asarray(seating)
        if plan.ndim not in (1, 2) or plan.dtype.kind not in "iu" or not plan.size:
            raise EcotopeError(f"the seating of {role!r} must be a row of whole numbers, or one for each arena.")
        if not 0 <= plan.min() <= plan.max() < len(viable):
            raise EcotopeError(f"the seating of {role!r} must pick from its {len(viable)} genomes, counting from 0.")
        self._provide(role, "seats", np.where(viable[plan], plan, -1), per_arena=plan.ndim == 2)

    def genomes(self, role: str) -> Sequence[Genome | None]:
        """Those that were last loaded."""
        return self._table(role).genomes

    def mutants(self, role: str) -> dict[tuple[int, int], Genome]:
        """The genomes that Python has made for newborns, by arena and `Brain.genome`."""
        return self._table(role).mutants

    def genome(self, role: str, arena: int, number: int) -> Genome:
        """The one that an agent's `Brain.genome` stands for."""
        genome = self.genomes(role)[number] if number >= 0 else self.mutants(role)[arena, number]
        if genome is None:
            raise EcotopeError(f"this {role} has no brain.")
        return genome

    def _table(self, role: str) -> _GenomeTable:
        if role not in self._tables:
            raise EcotopeError(
                f"{unknown('role', role, self._tables)} A role needs a Brain, and `think` in the schedule."
            )
        return self._tables[role]

    def _family_numbers(self, role: str, genomes: Sequence[Genome | None]) -> dict[int, int]:
        """Each family's `Brain.family`, by its `id`. Refuses genomes that this world cannot step."""
        codes, channels, numbers = self._table(role).codes, channels_of(self._world.scenario, role), {}
        for genome in filter(None, one_of_each(genomes)):
            if genome.channels != channels:
                raise EcotopeError(f"a genome does not have the channels of {role!r}. Use `genome.adapted(channels)`.")
            if id(genome.family) not in numbers:
                if (code := code_of(genome.family)) not in codes:
                    raise EcotopeError(
                        f"this world was not compiled for {genome.family.name} brains in {role!r}. "
                        "Make it with one of them among its `brains`."
                    )
                numbers[id(genome.family)] = codes.index(code)
        return numbers

    def _provide(self, role: str, parameter: str, values: np.ndarray, per_arena: bool = False) -> None:
        self._world.provide(array_name(role, parameter), values, per_arena=per_arena)


def brains_of(world: World) -> Brains:
    """The genomes that a world's agents think with, to read or to replace."""
    return Brains(world)


def brain_graph(world: World, kind: str, id: int, arena: int = 0) -> Graph | None:
    """A living agent's brain with its present signals and weights, or None if there is none to draw."""
    brains = brains_of(world)
    if kind not in brains.roles:
        return None
    rows = world.rows(kind, arena)
    awake = (rows["brain.life"] == id) & (rows["brain.family"] >= 0) & (rows["brain.mutation_seed"] == 0)
    me = rows[(rows["id"] == id) & awake]
    if not len(me):
        return None
    genome = brains.genome(kind, arena, int(me["brain.genome"][0]))
    parameters, state = (world.blob(kind, id, f"brain.{name}", arena) for name in ("parameters", "state"))
    code = code_of(genome.family)
    if code.step and me["brain.workspace"][0]:  # nothing was kept, so think the last thought again
        state = np.zeros(me["brain.workspace"][0])
        code.step(parameters, state, me["inputs"][0].copy(), me["outputs"][0].copy())
    genes = genome.family.varied(genome.genes, genome.channels, parameters) if code.vary else genome.genes
    return genome.family.graph(genes, genome.channels, state)
