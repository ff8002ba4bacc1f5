"""Weights as PyTorch's arrays, and from one plan to another."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...ecs import EcotopeError
from .plan import Label, Plan


def arrays_of(plan: Plan, weights: np.ndarray) -> dict[str, np.ndarray]:
    return {one.name: np.zeros(one.genes.shape) if one.spare else weights[one.genes] for one in plan.matrices}


def weights_from(plan: Plan, arrays: Any) -> np.ndarray:
    """Arrays are matched by their order, since a model's own names for its layers may be any."""
    if not isinstance(arrays, Mapping | list | tuple):
        raise EcotopeError(
            f"weights are a dict or a list of arrays, such as a state_dict, not {type(arrays).__name__}."
        )
    named = arrays.items() if isinstance(arrays, Mapping) else enumerate(arrays)
    given = {name: _as_floats(name, array) for name, array in named}
    if len(given) != len(plan.matrices):
        needed = ", ".join(f"{one.name} {one.genes.shape}" for one in plan.matrices)
        listed = ", ".join(f"{name} {array.shape}" for name, array in given.items())
        raise EcotopeError(f"the layers take {len(plan.matrices)} arrays: {needed}. These are {len(given)}: {listed}.")
    weights = np.zeros(len(plan.places))
    for one, (name, array) in zip(plan.matrices, given.items(), strict=True):
        part, wanted = str(name).rpartition(".")[2], one.name.partition(".")[2]
        if part.startswith(("weight_", "bias_")) and not part.startswith(wanted):
            raise EcotopeError(f"the array {name} stands where the layers take {one.name}. Keep a state_dict's order.")
        if array.shape != one.genes.shape:
            fix = "Transpose it" if array.shape == one.genes.shape[::-1] else "Give the layers the model's own sizes"
            raise EcotopeError(
                f"the array {name} has the shape {array.shape}, and the layers take {one.name} of the shape "
                f"{one.genes.shape} there. {fix}."
            )
        weights[one.genes] += array
    return weights


def _as_floats(name: Any, array: Any) -> np.ndarray:
    try:
        floats = np.asarray(array.detach().cpu().numpy() if hasattr(array, "detach") else array, dtype=float)
    except (TypeError, ValueError) as error:
        raise EcotopeError(f"the array {name} is not one of numbers: {error}") from None
    if not np.isfinite(floats).all():
        raise EcotopeError(f"the array {name} holds NaN or an infinity.")
    return floats


def moved(weights: np.ndarray, old: Plan, new: Plan) -> np.ndarray:
    """Each weight follows its unit and its source. Those that are new are 0."""
    result = np.zeros(len(new.places))
    known = {one.name: one for one in old.matrices}
    for now in new.matrices:
        if (was := known.get(now.name)) and was.genes.shape[2:] == now.genes.shape[2:]:
            axes = [_shared(was.units, now.units), *([_shared(was.sources, now.sources)] if now.genes.ndim > 1 else [])]
            before, after = (np.ix_(*side) for side in zip(*axes, strict=True))
            result[now.genes[after]] = weights[was.genes[before]]
    return result


def _shared(old: Sequence[Label] | None, new: Sequence[Label] | None) -> tuple[list[int], list[int]]:
    places = {label: at for at, label in enumerate(old or ())}
    pairs = [(places[label], at) for at, label in enumerate(new or ()) if label in places]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
