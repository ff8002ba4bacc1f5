"""A genome's traits: checking them against a kind's genes, and giving them to the creatures that take its seats."""

import copy
import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...brains import Genome
from ...ecs import Data, EcotopeError, Entity, Scenario, System, system, unknown
from ...ecs.model.components import Field
from ...ecs.model.reach import Reach
from ...ecs.model.systems import continues_lot
from ...ecs.runtime import tables
from .rules import array_name

_SPAWNING = {"spawn", "scatter"}


def traits_of(scenario: Scenario, kind: str, row: np.void) -> dict[str, Any]:
    return {name: row[name].tolist() for name in scenario.rows[kind].genes}


def trait_columns(
    scenario: Scenario, kind: str, genomes: Sequence[Genome | None]
) -> dict[str, tuple[list[int], np.ndarray]]:
    """For each gene that some of the genomes set: which do, and to what. Refuses a trait that does not fit the kind."""
    layout, columns = scenario.rows[kind], {}
    for name in dict.fromkeys(name for genome in genomes if genome for name in genome.traits):
        if name not in layout.genes:
            raise EcotopeError(
                f"a genome for {kind!r} has a trait for an {unknown('gene', name, layout.genes)} Give the kind that "
                "gene, or leave the trait out with `dataclasses.replace(genome, traits=...)`."
            )
        given = {number: g.traits[name] for number, g in enumerate(genomes) if g and name in g.traits}
        column = {name: tables.as_column(list(given.values()))}
        values = tables.converted(column, {name: layout.named_fields[name]}, f"the list of genomes for {kind!r}")
        columns[name] = list(given), values[name]
    return columns


def trait_table(scenario: Scenario, kind: str, genomes: Sequence[Genome | None]) -> np.ndarray:
    """What `embody` reads. Each genome's row has, for each gene, whether it is set and then its elements."""
    columns, pieces = trait_columns(scenario, kind, genomes), []
    for name, gene in scenario.rows[kind].genes.items():
        pieces.append(piece := np.zeros((len(genomes), 1 + math.prod(gene.shape))))
        if name in columns:
            numbers, values = columns[name]
            piece[numbers, 0], piece[numbers, 1:] = 1, values.reshape(len(numbers), -1)
    return np.hstack(pieces)


def rearranged(table: np.ndarray, old: Mapping[str, int], new: Mapping[str, int]) -> np.ndarray:
    """A `trait_table` for genes of other names and sizes. No genome sets a new one."""
    pieces = dict(zip(old, np.hsplit(table, np.cumsum([1 + size for size in old.values()])), strict=False))
    return np.hstack([pieces.get(name, np.zeros((len(table), 1 + size))) for name, size in new.items()])


def with_embodiment(scenario: Scenario, kinds: Sequence[str], plugin: Any) -> Scenario:
    """The scenario with `plugin` first in set-up, and with traits written after every step that could bring a founder.

    So later steps of set-up see the traits, and none overwrites them.
    """
    rules = {kind: _embody(kind, _genes_of(scenario, kind)) for kind in kinds}
    setup, tick = [plugin], []
    due: dict[str, System] = {}
    for place, step in enumerate(scenario.setup):
        setup += [step, *(() if continues_lot(scenario.setup, place + 1) else rules.values())]
    for place, step in enumerate(scenario.systems):
        tick.append(step)
        due |= {kind: _with_period(rules[kind], step.period) for kind in kinds if _spawns(step, kind)}
        if not continues_lot(scenario.systems, place + 1):
            tick, due = [*tick, *due.values()], {}
    changed = copy.copy(scenario)  # its layout, settings and compiled schedules are the same
    vars(changed).update(setup=tuple(setup), systems=tuple(tick), plans=scenario.plans)
    return changed


def _genes_of(scenario: Scenario, kind: str) -> tuple[tuple[str, Field], ...]:
    return tuple((name, scenario.rows[kind].named_fields[name]) for name in scenario.rows[kind].genes)


def _spawns(step: Any, kind: str) -> bool:
    if not isinstance(step, System):
        return False
    names = Reach([step], compiled=False).names if kind in step.asks_for("kind") else set()
    return step.loads is not None or not _SPAWNING.isdisjoint(names)


@functools.cache
def _with_period(rule: System, period: int | str | None) -> System:
    return dataclasses.replace(rule, period=period)


@functools.cache
def _embody(kind: str, genes: tuple[tuple[str, Field], ...]) -> System:
    """It is written out field by field, so that the compiler sees what it changes."""
    names: dict[str, Any] = {"__name__": __name__, "Entity": Entity, "Data": Data}
    lines, width = [], 0
    for name, field in genes:
        convert = {"f": "float", "i": "int", "b": "bool"}[field.dtype.kind]
        lines.append(f"if traits[at + {width}]:")
        if field.shape:
            index = ", ".join(f"i // {math.prod(field.shape[n + 1 :])} % {size}" for n, size in enumerate(field.shape))
            lines.append(f"    for i in range({math.prod(field.shape)}):")
            lines.append(f"        me.{name}[{index}] = {convert}(traits[at + {width + 1} + i])")
        elif field.members:
            for member in field.members:
                names[constant := f"MEMBER_{len(names)}"] = member
                lines += [f"    if traits[at + {width + 1}] == {member.value}:", f"        me.{name} = {constant}"]
        else:
            lines.append(f"    me.{name} = {convert}(traits[at + {width + 1}])")
        width += 1 + math.prod(field.shape)
    head = [
        "def embody(me: Entity, traits: Data, trait_seats: Data):",
        "if me.age > 0 or (me.seat < 0 and (me.parent != 0 or me._birth_cause == 0)):  # not newly spawned by a rule",
        "    return",
        f"at = {width} * int(trait_seats[(me.seat if me.seat >= 0 else me.id) % len(trait_seats)])",
    ]
    exec(compile("\n    ".join([*head, *lines]), "<embody>", "exec"), names)
    arrays: Mapping[str, str] = {name: array_name(kind, name) for name in ("traits", "trait_seats")}
    return system(names["embody"]).on(kind).using(**arrays)
