"""A role's genomes in a snapshot, as in genome files. Living brains' blobs go with their rows, as they are packed."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...brains import Channels, Family, Genome, Scripted
from ...brains.genome import _family_named
from ...ecs import CannotSave, EcotopeError, Scenario, Settings, World
from ...ecs.runtime.snapshots import changes_to_restore, describe_settings
from .roles import channels_of, roles_of
from .rules import ENTRY, Code, array_name, code_of, codes_of
from .seating import brains_of


class SavedRole(NamedTuple):
    """A role of a snapshot, with the families that it names."""

    data: Mapping[str, Any]
    genomes: "_Genomes"
    codes: tuple[Code, ...]


class _Genomes(Sequence[Genome | None]):
    """Genomes as JSON texts, end to end. Each is read when it is first wanted: most are never needed again."""

    def __init__(self, data: Mapping[str, np.ndarray], families: list[Family], channels: Channels) -> None:
        self.data, self.families, self._channels = data, families, channels
        self._read: dict[int, Genome | None] = {}

    def __len__(self) -> int:
        return len(self.data["family"])

    def __getitem__(self, number: Any) -> Any:
        if isinstance(number, slice):
            return [self[one] for one in range(len(self))[number]]
        if (number := range(len(self))[number]) not in self._read:
            start, end = self.data["starts"][number : number + 2]
            family = self.families[self.data["family"][number]] if self.data["family"][number] >= 0 else None
            self._read[number] = family and _decode(self.data["text"][start:end].tobytes(), family, self._channels)
        return self._read[number]


def _decode(text: bytes, family: Family, channels: Channels) -> Genome:
    data = json.loads(text)
    if isinstance(family, Scripted):
        return Genome(family, None, channels, traits=data.get("traits", {}))
    return Genome.from_data(data, [family], channels)


def _encode(genomes: Iterable[Genome | None], families: list[Family]) -> dict[str, np.ndarray]:
    """It adds to `families`."""
    text, starts, numbers = bytearray(), [0], []
    for genome in genomes:
        if genome:
            families += [] if genome.family in families else [genome.family]
            data = {key: value for key, value in genome.to_data().items() if key not in ("inputs", "outputs")}
            try:
                text += json.dumps(data, separators=(",", ":")).encode() + b"\n"
            except TypeError as error:
                raise CannotSave(f"{type(genome.family).__name__}.to_data must give JSON data. {error}.") from None
        numbers.append(families.index(genome.family) if genome else -1)
        starts.append(len(text))
    return {"text": np.frombuffer(text, np.uint8), "starts": np.array(starts), "family": np.array(numbers, int)}


def _encoded(table: Any, channels: Channels) -> _Genomes:
    """The table keeps it, since a long run saves the same genomes again and again."""
    if isinstance(table.genomes, _Genomes):
        return table.genomes
    genomes, encoded = vars(table).get("encoded", ((), None))
    if encoded is None or genomes != list(table.genomes):
        families: list[Family] = []
        encoded = _Genomes(_encode(table.genomes, families), families, channels)
        vars(table)["encoded"] = list(table.genomes), encoded
    return encoded


def save_role(world: World, role: str) -> dict[str, Any]:
    table, channels = brains_of(world)._table(role), channels_of(world.scenario, role)
    genomes = _encoded(table, channels)
    mutants = _encode(table.mutants.values(), families := list(genomes.families))
    return {
        "inputs": channels.inputs,
        "outputs": channels.outputs,
        "families": [_describe(one) | {"code": table.codes.index(code_of(one, channels))} for one in families],
        "genomes": genomes.data,
        "viable": table.viable,
        "mutants": mutants | {"keys": np.array([*table.mutants], np.int64)},
    } | {name: world.provided(array_name(role, name)).tolist() for name in ("role", "lesions")}


def open_role(scenario: Scenario, role: str, data: Mapping[str, Any], known: Sequence[Family]) -> SavedRole:
    """`known` are the families that are at hand. The saved ones keep their numbers among the codes."""
    channels = channels_of(scenario, role)
    for side in "inputs", "outputs":
        was, now = data[side], getattr(channels, side)
        if tuple(was) != now:
            names = ", ".join(sorted({*was} ^ {*now})) or "their order"
            raise EcotopeError(
                f"the saved brains of {role!r} have other {side} than the kind has now: they differ in {names}. "
                "Put those back as they were."
            )
    families = [_family(role, about, known) for about in data["families"]]
    used = {about["code"]: code_of(family, channels) for about, family in zip(data["families"], families, strict=True)}
    spare = [code for code in codes_of(known, channels) if code not in used.values()]
    codes = [used.get(number) or (spare or [*used.values()]).pop(0) for number in range(max(used, default=-1) + 1)]
    return SavedRole(data, _Genomes(data["genomes"], families, channels), (*codes, *spare))


def restore_role(world: World, role: str, saved: SavedRole) -> None:
    """The world has its arrays and rows back, and the role has been added."""
    table, genomes = brains_of(world)._table(role), saved.genomes
    table.genomes, table.viable = genomes, saved.data["viable"]
    mutants = _Genomes(saved.data["mutants"], genomes.families, channels_of(world.scenario, role))
    table.mutants |= {(arena, number): mutants[i] for i, (arena, number) in enumerate(mutants.data["keys"].tolist())}
    index, values = (world.provided(array_name(role, name)) for name in ("index", "values"))
    index = index.reshape(-1, ENTRY).astype(int)
    viable = np.flatnonzero(table.viable)
    for number in viable[np.unique(genomes.data["family"][viable], return_index=True)[1]].tolist():
        _, start, length, state, _ = index[number]
        _check_packing(role, genomes[number], values[start : start + length], state)


def renumber_roles(world: World, saved: Mapping[str, Any]) -> None:
    """Rows hold their role's number, which changes if an edited scenario lists its kinds in another order."""
    roles, numbers = roles_of(world.scenario), np.arange(len(world.scenario.kinds))
    numbers[[int(data["role"][0]) for data in saved.values()]] = [*map(roles.index, saved)]
    for role in saved if any(roles.index(role) != data["role"][0] for role, data in saved.items()) else ():
        rows, _ = world.gather(role)
        for name in "brain.role", "brain.mate_role":
            rows[name] = numbers[rows[name]]
        world.scatter(role, rows)


def _check_packing(role: str, genome: Genome, parameters: np.ndarray, state: int) -> None:
    """Living brains cannot be stepped by a family that would now build the same genes in another way."""
    built = genome.network
    fits = built is not None and (len(built.parameters), len(built.state)) == (len(parameters), state)
    if not (built and fits and np.allclose(built.parameters, parameters, rtol=1e-5, atol=0, equal_nan=True)):
        raise EcotopeError(
            f"the {genome.family.name} brains of {role!r} were saved when that family built other networks from the "
            "same genes. Put its `build` back as it was."
        )


def _describe(family: Family) -> dict[str, Any]:
    return {
        "name": family.name,
        "rule": _rule_name(family),
        "packing": family.packing,
        "architecture": family.architecture,
        "settings": describe_settings(Settings({"brain": family})),
    }


def _rule_name(family: Family) -> str | None:
    """A scripted brain is known by its function's name, and the numbers that it closes over."""
    if not isinstance(family, Scripted):
        return None
    cells = [cell.cell_contents for cell in getattr(family.rule, "__closure__", None) or ()]
    numbers = [value for value in cells if isinstance(value, int | float)]
    return getattr(family.rule, "__qualname__", "") + (str(numbers) if numbers else "")


def _family(role: str, about: Mapping[str, Any], known: Iterable[Family]) -> Family:
    alike = [family for family in known if (family.name, _rule_name(family)) == (about["name"], about["rule"])]
    if about["rule"] is not None and not alike:
        raise EcotopeError(
            f"the saved world's {role!r} has the scripted brain {about['rule']}, which is code. "
            f'Pass it again, as brains={{"{role}": Scripted(...)}}, or list it in `champions`.'
        )
    same = [family for family in alike if _describe(family)["settings"] == about["settings"]]
    family = (same or alike or [_family_named(about["name"], ())])[0]
    if about["packing"] != family.packing:
        raise EcotopeError(
            f"the {family.name} brains of {role!r} were saved with packing {about['packing']}, and the family now has "
            f"{family.packing}. Load it with the version that saved it."
        )
    if about.get("architecture") is not None:
        family = family.with_architecture(about["architecture"])
    group = Settings({"brain": family})
    return group.override(changes_to_restore(about["settings"], group, about["settings"]["values"]))["brain"]
