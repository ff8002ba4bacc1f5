"""The genome: a first subpopulation of inputs, any number of middle ones, and a last one of outputs."""

import reprlib
from typing import Any, NamedTuple

from ...ecs import EcotopeError

Quad = tuple[tuple[float, float], ...]


class First(NamedTuple):
    space: float
    axon: float
    threshold: float
    rate: float


class Middle(NamedTuple):
    neurons: int
    space: float
    quad: Quad
    axon: float
    threshold: float
    rate: float


class Last(NamedTuple):
    space: float
    threshold: float


Genes = tuple[Any, ...]
"""`(First, Middle, ..., Last)`."""


def hidden_neurons(genes: Genes) -> int:
    """How many neurons the middle subpopulations hold."""
    return sum(middle.neurons for middle in genes[1:-1])


def to_lists(genes: Genes) -> list[list[Any]]:
    """The genome as the paper's table prints it."""
    middles = [[*middle[:2], [list(vertex) for vertex in middle.quad], *middle[3:]] for middle in genes[1:-1]]
    return [list(genes[0]), *middles, list(genes[-1])]


def from_lists(data: Any, max_neurons: int) -> Genes:
    """The reverse of `to_lists`, refusing anything that is not a genome."""
    if not isinstance(data, list | tuple) or len(data) < 2:
        raise EcotopeError(
            "a developmental genome is a list of at least two subpopulations, the inputs first and the outputs last, "
            f"not {reprlib.repr(data)}."
        )
    parts, neurons = [_subpopulation(First, data[0], "the first subpopulation")], 0
    for number in range(1, len(data) - 1):
        parts.append(_subpopulation(Middle, data[number], f"middle subpopulation {number}"))
        neurons += parts[-1].neurons
        if neurons > max_neurons:
            raise EcotopeError(
                f"the genome has more hidden neurons than the limit of {max_neurons}. "
                "Raise the brain's setting `max_neurons` if that is meant."
            )
    return (*parts, _subpopulation(Last, data[-1], "the last subpopulation"))


def _subpopulation(kind: Any, values: Any, where: str) -> Any:
    _expect_list(values, len(kind._fields), where, f"[{', '.join(kind._fields)}]")
    readers = {"neurons": _count, "quad": _quad}
    fields = zip(kind._fields, values, strict=True)
    return kind(*(readers.get(name, _gene)(value, f"`{name}` of {where}") for name, value in fields))


def _expect_list(value: Any, length: int, where: str, form: str) -> None:
    if not isinstance(value, list | tuple) or len(value) != length:
        raise EcotopeError(f"{where} must be {form}, not {reprlib.repr(value)}.")


def _count(value: Any, where: str) -> int:
    if type(value) is not int or value < 1:
        raise EcotopeError(f"{where} must be a whole number of at least 1, not {reprlib.repr(value)}.")
    return value


def _gene(value: Any, where: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise EcotopeError(f"{where} must be a number from 0 to 1, not {reprlib.repr(value)}.")
    return float(value)


def _quad(value: Any, where: str) -> Quad:
    _expect_list(value, 4, where, "four [x, y] vertices")
    for vertex in value:
        _expect_list(vertex, 2, f"each vertex in {where}", "[x, y]")
    return tuple((_gene(x, f"each x in {where}"), _gene(y, f"each y in {where}")) for x, y in value)
