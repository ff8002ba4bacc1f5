"""The way into and out of a world's brains. Their genomes are packed here for the compiled tick."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from ...brains import Genome, Graph
from ...brains.genome import networks_of, one_of_each
from ...ecs import EcotopeError, World, unknown
from ...ecs.runtime.storage import blob_floats
from ...ecs.runtime.travel import by_arena, living_row, living_rows
from .roles import channels_of, roles_of
from .rules import ENTRY, Code, array_name, code_of
from .traits import trait_columns, trait_table

_MATES = 2**61  # a migrant's mate's genome is numbered minus this, less the migrant's id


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
        self.embodied: list[str] = world.attached.setdefault("embody", [])
        """The kinds whose seats come with traits."""

    @property
    def roles(self) -> Collection[str]:
        """Empty if the schedule has no `think`."""
        return self._tables.keys()

    def add_role(self, role: str, codes: tuple[Code, ...], lesions: Sequence[float]) -> None:
        """`think` calls this as the world is made, with what it has compiled for the role."""
        self._tables[role] = _GenomeTable(codes)
        self._provide(role, "role", np.array([self._number(role)]))
        self._provide(role, "lesions", np.array(lesions))

    def load(self, role: str, genomes: Sequence[Genome | None]) -> None:
        """Make these the genomes that `seat` picks from. One that is None or cannot live leaves its agent idle."""
        if role in self.embodied:
            self._provide(role, "traits", trait_table(self._world.scenario, role, genomes))
            if role not in self._tables:
                return
        elif any(genome and genome.traits for genome in genomes) and trait_columns(self._world.scenario, role, genomes):
            raise EcotopeError(
                f"this world was not made for traits in {role!r}. Make it with such a genome among its `brains`."
            )
        if not all(genome.has_brain for genome in one_of_each(genomes) if genome):  # they keep the scripted one
            own = Genome(self._world.scenario.brains[role], None, channels_of(self._world.scenario, role))
            genomes = [own if genome and not genome.has_brain else genome for genome in genomes]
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
        table.genomes, table.viable = list(genomes), viable
        self._world.count_as_agents(role, bool(table.viable.any()))

    def add(self, role: str, genome: Genome) -> int:
        """Put the brain of a genome that can live after those that were loaded, and give its number."""
        table, (family,) = self._table(role), self._family_numbers(role, [genome]).values()
        network, number = genome.network, len(table.genomes)
        assert network is not None
        index, floats = self._with_room(role, "index", number + 1), np.concatenate([network.parameters, network.state])
        last = number - 1 - int(table.viable[::-1].argmax())
        start = int(index[last, 1:4].sum()) if table.viable[last] else 0
        self._with_room(role, "values", start + len(floats))[start : start + len(floats)] = floats
        index[number] = family, start, len(network.parameters), len(network.state), network.remembers
        table.genomes = table.genomes if isinstance(table.genomes, list) else list(table.genomes)
        table.genomes.append(replace(genome, traits={}))
        table.viable = np.append(table.viable, True)
        self._world.count_as_agents(role, True)
        return number

    def give(self, role: str, arena: int, id: int, number: int) -> None:
        """Start an agent's life with this one of the role's genomes, as `wake` would. With -1 it is idle."""
        _, me = living_row(self._world, id, arena)
        me["brain.life"], me["brain.role"], me["brain.family"] = id, self._number(role), -1
        if number >= 0:
            family, start, parameters, state, remembers = self._provided(role, "index")[number].astype(int).tolist()
            me["brain.genome"], me["brain.family"], me["brain.workspace"] = number, family, state * (not remembers)
            floats = self._provided(role, "values")[start : start + parameters + state * remembers]
            self._world.assign(id, "brain.parameters", floats[:parameters], arena)
            self._world.assign(id, "brain.state", floats[parameters:], arena)

    def seat(self, role: str, seating: ArrayLike) -> None:
        """Say which genome takes each seat: one row for all arenas, or one each. A short row is repeated."""
        count = len(self._provided(role, "traits") if role in self.embodied else self._table(role).viable)
        plan = np.asarray(seating)
        if plan.ndim not in (1, 2) or plan.dtype.kind not in "iu" or not plan.size:
            raise EcotopeError(f"the seating of {role!r} must be a row of whole numbers, or one for each arena.")
        if not 0 <= plan.min() <= plan.max() < count:
            raise EcotopeError(f"the seating of {role!r} must pick from its {count} genomes, counting from 0.")
        if role in self.embodied:
            self._provide(role, "trait_seats", plan, per_arena=plan.ndim == 2)
        if table := self._tables.get(role):
            self._provide(role, "seats", np.where(table.viable[plan], plan, -1), per_arena=plan.ndim == 2)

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

    def living(self, role: str, arena: int, me: np.void) -> Genome | None:
        """The brain in an agent's row, with any change to its parameters; or the one that it is about to be dealt."""
        if not self._dealt(role, me):
            return self.genomes(role)[number] if (number := self._seated(role, arena, me)) >= 0 else None
        if me["brain.family"] < 0:
            return None
        genome, parameters = self.genome(role, arena, int(me["brain.genome"])), blob_floats(me["brain.parameters"])
        if genome.network is None or parameters.tobytes() == genome.network.parameters.tobytes():
            return genome
        return replace(genome, genes=genome.family.varied(genome.genes, genome.channels, parameters.copy()))

    def follow(self, role: str, rows: np.ndarray, homes: np.ndarray, ids: np.ndarray, arenas: np.ndarray) -> None:
        """Let the agents whose `rows` lay in `homes` keep their brains, now that they have `ids` in other `arenas`."""
        mutants, dealt = self.mutants(role), self._dealt(role, rows)
        awake = rows["brain.life"] == rows["id"]
        mated = (rows["brain.mate_family"] >= 0) & (~awake | (rows["brain.mutation_seed"] != 0))
        now = {"brain.life": np.where(awake, ids, -1)}
        for name, used, offset in ("brain.genome", rows["brain.family"] >= 0, 0), ("brain.mate_genome", mated, _MATES):
            now[name] = rows[name].copy()
            for at in np.flatnonzero(dealt & used & (rows[name] < 0)).tolist():
                now[name][at] = number = -offset - int(ids[at])
                mutants[int(arenas[at]), number] = mutants[int(homes[at]), int(rows[name][at])]
        for arena, places in by_arena(arenas):
            living = living_rows(self._world, role, arena)
            arrived = living["id"].searchsorted(ids[places])
            for name, values in now.items():
                living[name][arrived] = values[places]
        for at in np.flatnonzero(~dealt).tolist():
            self.give(role, int(arenas[at]), int(ids[at]), self._seated(role, int(homes[at]), rows[at]))

    def _dealt(self, role: str, rows: np.ndarray | np.void) -> np.ndarray:
        return (rows["brain.life"] != 0) & (rows["brain.role"] == self._number(role))

    def _seated(self, role: str, arena: int, me: np.void) -> int:
        seats = self._provided(role, "seats")
        seats = seats[arena] if seats.ndim == 2 else seats
        return int(seats[int(me["seat"] if me["seat"] >= 0 else me["id"]) % len(seats)])

    def _number(self, role: str) -> int:
        return roles_of(self._world.scenario).index(role)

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
                if (code := code_of(genome.family, channels)) not in codes:
                    such = " of this architecture" * (genome.family.architecture is not None)
                    raise EcotopeError(
                        f"this world was not compiled for {genome.family.name} brains{such} in {role!r}. "
                        "Make it with one of them among its `brains`."
                    )
                numbers[id(genome.family)] = codes.index(code)
        return numbers

    def _with_room(self, role: str, parameter: str, length: int) -> np.ndarray:
        """It doubles when it must grow, since the world keeps every array that a brain may have borrowed from."""
        if length > len(array := self._provided(role, parameter)):
            self._provide(role, parameter, np.concatenate([array, np.zeros((length, *array.shape[1:]))]))
        return self._provided(role, parameter)

    def _provided(self, role: str, parameter: str) -> np.ndarray:
        return self._world.provided(array_name(role, parameter))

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
    genome = brains.living(kind, arena, me[0])
    assert genome is not None
    parameters, state = (world.blob(kind, id, f"brain.{name}", arena) for name in ("parameters", "state"))
    code = code_of(genome.family, genome.channels)
    if code.step and me["brain.workspace"][0]:  # nothing was kept, so think the last thought again
        state = np.zeros(me["brain.workspace"][0])
        code.step(parameters, state, me["inputs"][0].copy(), me["outputs"][0].copy())
    return genome.family.graph(genome.genes, genome.channels, state)
