"""Heritable fields: how they are declared, and their variation outside a world.

"Traits" are the values of some genes by name, as rows store them: numbers, bools, arrays, and for an enum its value.
"""

import dataclasses
import enum
import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ..errors import at_caller, unknown
from ..views.variation import BOOL, CHOICE, FLOAT, INT, difference, inherit

Traits = dict[str, Any]

_DISCRETE_CHANCE = 0.01
_LARGEST_INT = 2**52
_FORMS = {np.dtype(np.float64): FLOAT, np.dtype(np.int64): INT, np.dtype(np.bool_): BOOL}


@dataclass(frozen=True)
class Gene:
    """How a heritable field varies. A `sigma` or `chance` that is a string names another gene of the component."""

    low: float
    high: float
    sigma: float | str
    chance: float | str
    recombination: float = 0.5
    """The chance of a crossover between the elements of an array, and after the gene that it is linked to."""
    linked_to: str | None = None
    dtype: np.dtype = dataclasses.field(default_factory=lambda: np.dtype(float))
    shape: tuple[int, ...] = ()
    options: tuple[int, ...] = ()
    """The values of an enum's members."""


class _Asked(NamedTuple):
    """What `gene` was given. Its meaning depends on the field's annotation."""

    low: float | None
    high: float | None
    sigma: float | str | None
    chance: float | str | None
    recombination: float | None
    linked_to: str | None


def gene(
    default: Any,
    low: float | None = None,
    high: float | None = None,
    *,
    sigma: float | str | None = None,
    chance: float | str | None = None,
    recombination: float | None = None,
    linked_to: str | None = None,
) -> Any:
    """The default of a heritable float, int, bool or enum, or with `gene(array(8), ...)` of an array of genes.

    With `chance`, `breed` moves a number by about `sigma` within [low, high], and changes a choice to another. `chance`
    defaults to 1 for floats and 0.01 for the rest, and `sigma` to a twentieth of the range. Either may name a gene.

    `recombination` is the chance of a crossover between an array's neighbours, and between this gene and the one before
    it if it is `linked_to` that. It defaults to 0 with `linked_to`, and otherwise to 0.5, which is no linkage.
    """
    field = default if isinstance(default, dataclasses.Field) else dataclasses.field(default=default)
    if field.metadata.keys() & {"per_life", "from_mate"}:
        raise at_caller("a gene is inherited from both parents, so it cannot be per_life() or from_mate(). Choose one.")
    asked = _Asked(low, high, sigma, chance, recombination, linked_to)
    field.metadata = MappingProxyType({**field.metadata, "gene": asked})
    return field


def declared_gene(
    where: str, field: dataclasses.Field[Any], dtype: np.dtype, shape: tuple[int, ...], members: type[enum.Enum] | None
) -> Gene:
    """The gene of a field that was declared with `gene`, now that its type is known."""
    low, high, sigma, chance, recombination, linked_to = field.metadata["gene"]
    if dtype not in _FORMS:
        raise at_caller(f"{where}: a gene is a float, an int, a bool, an enum, or an array of floats, ints or bools.")
    options = tuple(member.value for member in members or ())
    if members or dtype.kind == "b":
        if (low, high, sigma) != (None, None, None):
            raise at_caller(f"{where} is a choice, so it has no `low`, `high` or `sigma`. Give only its `chance`.")
        low, high, sigma = min(options, default=0), max(options, default=1), 0.0
    else:
        _check_bounds(where, field.default_factory() if shape else field.default, low, high, dtype)  # type: ignore[operator]
    if recombination is not None and not (shape or linked_to):
        raise at_caller(f'{where}: `recombination` needs a neighbour. Add linked_to="the gene before it".')
    sigma = (high - low) / 20 if sigma is None else sigma
    chance = (1.0 if dtype.kind == "f" else _DISCRETE_CHANCE) if chance is None else chance
    recombination = (0.0 if linked_to else 0.5) if recombination is None else recombination
    if not (isinstance(sigma, str) or _is_within(sigma, 0, 1e300)):
        raise at_caller(f"{where}: `sigma` must be finite and not negative, or name a gene, and is {sigma!r}.")
    if not (isinstance(chance, str) or _is_within(chance, 0, 1)):
        raise at_caller(f"{where}: `chance` must be from 0 to 1, or name a gene, and is {chance!r}.")
    if not _is_within(recombination, 0, 0.5):
        raise at_caller(f"{where}: `recombination` must be from 0 to 0.5, which is no linkage, not {recombination!r}.")
    sigma, chance = (rate if isinstance(rate, str) else float(rate) for rate in (sigma, chance))
    return Gene(float(low), float(high), sigma, chance, float(recombination), linked_to, dtype, shape, options)


def _is_within(value: Any, low: float, high: float) -> bool:
    return isinstance(value, numbers.Real) and low <= float(value) <= high


def _check_bounds(where: str, default: Any, low: Any, high: Any, dtype: np.dtype) -> None:
    if not all(_is_within(bound, -math.inf, math.inf) for bound in (low, high)):
        raise at_caller(f"{where}: a gene that is a number needs bounds. Write gene(default, low, high).")
    if dtype == np.int64 and not all(abs(bound) <= _LARGEST_INT and bound == int(bound) for bound in (low, high)):
        raise at_caller(f"{where}: the bounds of an int gene must be whole numbers, of size 2**52 at most.")
    if isinstance(default, list | tuple):
        raise at_caller(f"{where}: for an array of genes, write gene(array({len(default)}), low, high).")
    if not _is_within(start := np.ravel(default)[0], low, high):
        raise at_caller(f"{where}: the gene's default {start} lies outside its bounds [{low}, {high}].")


def check_references(component: str, genes: Mapping[str, Gene]) -> None:
    """Refuse a link or a rate that names no fitting gene of a component."""
    names = list(genes)
    for number, (name, own) in enumerate(genes.items()):
        where = f"{component}.{name}"
        for other in own.linked_to, own.sigma, own.chance:
            if isinstance(other, str) and other not in genes:
                raise at_caller(f"{where} names an {unknown(f'gene of {component}', other, names)}")
        if own.linked_to is not None and [own.linked_to] != names[:number][-1:]:
            raise at_caller(f"{where} can be linked only to the gene just before it. Declare them in their order.")
        for what, rate, most in (("sigma", own.sigma, 1e300), ("chance", own.chance, 1)):
            if not isinstance(rate, str):
                continue
            if names.index(rate) > number:
                raise at_caller(f"{where} takes its {what} from {rate}, which must mutate first. Declare that earlier.")
            if (source := genes[rate]).dtype.kind != "f" or source.shape or source.low < 0 or source.high > most:
                bounds = "from 0 to 1" if most == 1 else "that are finite and not negative"
                raise at_caller(f"{where} takes its {what} from {rate}, which must be one float with bounds {bounds}.")


def loci_of(genes: Mapping[str, Gene], offsets: Mapping[str, int]) -> tuple[tuple[Any, ...], tuple[int, ...]]:
    """The `loci` and `options` that `views.variation` takes, for genes named "component.field" in their order."""
    loci, options = [], [0]  # compiled code cannot index an empty tuple
    for name, own in genes.items():
        start, size, rates = offsets[name], own.dtype.itemsize, (own.sigma, own.chance)
        component = name[: name.rfind(".") + 1]
        loci.append(
            (
                (start, start + size * math.prod(own.shape), size, CHOICE if own.options else _FORMS[own.dtype]),
                (own.recombination if own.linked_to else 0.5, own.recombination),
                (own.low, own.high, *(0.0 if isinstance(rate, str) else rate for rate in rates)),
                tuple(offsets[component + rate] if isinstance(rate, str) else -1 for rate in rates),
                (len(options), len(options) + len(own.options) - 1),
            )
        )
        options += own.options
    return tuple(loci), tuple(options)


def mutated(genes: Mapping[str, Gene], traits: Mapping[str, Any], rng: np.random.Generator) -> Traits:
    """The traits of a child of `breed()`. `genes` are those of a kind: `scenario.rows[kind].genes`."""
    return _child(genes, traits, traits, rng, mutating=True)


def crossed(
    genes: Mapping[str, Gene], first: Mapping[str, Any], second: Mapping[str, Any], rng: np.random.Generator
) -> Traits:
    """The traits of a child of `breed(mate)`, before they mutate."""
    return _child(genes, first, second, rng, mutating=False)


def distance(genes: Mapping[str, Gene], first: Mapping[str, Any], second: Mapping[str, Any]) -> float:
    """What `genetic_distance` gives for creatures with these traits."""
    rows, loci, _ = _as_rows(genes, [first, second])
    return difference(rows.ctypes.data, rows[1:].ctypes.data, loci) if genes else 0.0


def _child(
    genes: Mapping[str, Gene], own: Mapping[str, Any], mate: Mapping[str, Any], rng: np.random.Generator, mutating: bool
) -> Traits:
    rows, loci, options = _as_rows(genes, [own, mate])
    inherit(rows.ctypes.data, rows[1:].ctypes.data, loci, options, rng, mutating)
    return {name: rows[name][0].copy() if genes[name].shape else rows[name][0].item() for name in genes}


def _as_rows(genes: Mapping[str, Gene], creatures: Iterable[Mapping[str, Any]]) -> tuple[np.ndarray, Any, Any]:
    last_word = ("_", np.int64)  # a bool is read with its whole word
    dtype = np.dtype([*((name, own.dtype, own.shape) for name, own in genes.items()), last_word], align=True)
    rows = np.array([(*(traits[name] for name in genes), 0) for traits in creatures], dtype)
    return rows, *loci_of(genes, {name: dtype.fields[name][1] for name in genes})  # type: ignore[index]
