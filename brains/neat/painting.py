"""Asking a CPPN for all of a substrate's weights, in one compiled loop around NEAT's own `step`."""

import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numba
import numpy as np

from ...ecs import EcotopeError
from ...ecs.model.reach import Reach
from ..protocol import Network
from .substrate import Substrate

_painters: dict[Callable[..., None], tuple[Reach, Callable[..., bool]]] = {}


def _step(parameters: np.ndarray, state: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
    """Each compiled copy of `_paint` has a family's step under this name. Numba cannot cache a closure over one."""


def _paint(
    parameters: np.ndarray,
    state: np.ndarray,
    questions: np.ndarray,
    answers: np.ndarray,
    picks: np.ndarray,
    strengths: np.ndarray,
    threshold: float,
    weights: np.ndarray,
) -> bool:
    """False if an answer is NaN."""
    outputs = len(answers) // max(len(questions), 1)
    for at in range(len(questions)):
        _step(parameters, state, questions[at], answers[at * outputs : (at + 1) * outputs])
    for at in range(len(picks)):
        answer = answers[picks[at]]
        if answer != answer:
            return False
        size = max(min(abs(answer), 1.0) - threshold, 0.0) / (1.0 - threshold)
        weights[at] = (size if answer > 0.0 else -size) * strengths[at] + 0.0  # which leaves no -0.0
    return True


def paint(step: Callable[..., None], cppns: Sequence[Network], substrate: Substrate) -> Iterator[np.ndarray]:
    """The weights that each CPPN gives the substrate."""
    painter, (questions, picks, strengths) = _painter(step), substrate.plan
    answers = np.zeros(len(questions) * len(substrate.cppn_channels.outputs))
    for cppn in cppns:
        weights = np.empty(len(picks))
        try:
            fine = painter(
                cppn.parameters, cppn.state, questions, answers, picks, strengths, substrate.threshold, weights
            )
        except (numba.NumbaError, ArithmeticError, IndexError, ValueError) as error:
            why = next((line for line in str(error).splitlines() if "nopython mode pipeline" not in line), "")
            raise EcotopeError(
                f"an activation or aggregation that you gave the CPPN fails, or numba cannot compile it: {why}"
            ) from error
        if not fine:
            raise EcotopeError("a CPPN put out NaN. Look at the activations and aggregations that you gave it.")
        yield weights


def _painter(step: Callable[..., None]) -> Callable[..., bool]:
    if step not in _painters or not _painters[step][0].is_current():
        reach, copies = Reach([step]), {}  # type: ignore[var-annotated]
        function = _copy(_paint, copies)
        function.__globals__["_step"] = _compiled(step, copies)
        function.__qualname__ += reach.hash  # numba's cache goes by the name, and watches no file but this one
        _painters[step] = reach, numba.njit(function, cache=True, nogil=True)
    return _painters[step][1]


def _compiled(value: Any, copies: dict[Any, Any]) -> Any:
    if not isinstance(value, types.FunctionType):
        return value
    if value not in copies:
        copies[value] = value  # numba refuses one that calls itself
        ours = value.__module__.startswith(__name__.rpartition(".neat.")[0])
        inline = ours and not hasattr(value, "__attributes__")
        copies[value] = numba.njit(_copy(value, copies), forceinline=inline, boundscheck=not ours)
    return copies[value]


def _copy(function: Any, copies: dict[Any, Any]) -> types.FunctionType:
    """One that finds compiled functions wherever the original finds plain ones."""
    named = function.__globals__.keys() & function.__code__.co_names
    scope = {name: _compiled(function.__globals__[name], copies) for name in named} | {"__name__": __name__}
    cells = tuple(types.CellType(_compiled(cell.cell_contents, copies)) for cell in function.__closure__ or ())
    return types.FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
