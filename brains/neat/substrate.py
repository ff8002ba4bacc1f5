"""The network that a CPPN paints: its neurons' places, and which of the CPPN's answers is each weight."""

import functools
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np
import pydantic

from ...ecs import EcotopeError, unknown
from ..protocol import Channels
from .places import OPEN_PLANE, Spot, fields_of, usual_spots

MOST_HIDDEN = 1024
_BIAS = Spot("(bias)", 0.0, 0.0)
_QUESTION = ("x1", "y1", "x2", "y2", "one")


class Plan(NamedTuple):
    """How to paint the weights, which are in the order of a Dense genome's."""

    questions: np.ndarray
    """The CPPN's inputs, a row for each distinct pair of places."""
    picks: np.ndarray
    """Where each weight is among the answers, which have a row for each question."""
    strengths: np.ndarray
    """Each weight when its answer is 1."""


@dataclass(frozen=True)
class Substrate:
    """The CPPN has an output for each pair of sheets that are joined. If `flat`, it has one, and each sheet a band."""

    channels: Channels
    chosen: tuple[tuple[str, Spot], ...]
    """The channels that are not at their usual spots."""
    hidden: tuple[Spot, ...]
    recurrent: bool
    flat: bool
    constant: bool
    """Whether the CPPN has a fifth input, which is always 1."""
    max_weight: float
    threshold: float

    @functools.cached_property
    def neurons(self) -> tuple[list[Spot], list[Spot], list[Spot], list[Spot]]:
        """The bias, inputs, hidden units and outputs, where the CPPN is told that they are."""
        inputs, outputs = self.channels.inputs, self.channels.outputs
        spots = usual_spots((*inputs, *outputs), self.flat) | dict(self.chosen)
        for side in inputs, outputs:
            taken: dict[Any, str] = {}
            for name in side:
                if (other := taken.setdefault(spots[name][:3], name)) != name:
                    raise EcotopeError(
                        f"{other} and {name} are both placed at {spots[name][1:3]}, so no CPPN can tell them apart. "
                        "Move one."
                    )
        layers = [_BIAS], [spots[name] for name in inputs], list(self.hidden), [spots[name] for name in outputs]
        return _in_bands(layers) if self.flat else layers

    @functools.cached_property
    def cppn_channels(self) -> Channels:
        pairs = (
            f"{source} to {target}"
            for sources, targets in self._joined()
            for target in _sheets(targets)
            for source in _sheets(sources)
        )
        return Channels(_QUESTION[: 4 + self.constant], ("weight",) if self.flat else tuple(pairs))

    @functools.cached_property
    def plan(self) -> Plan:
        pairs, outputs, gains, earlier = [], [], [], 0
        for sources, targets in self._joined():
            target, source = np.divmod(np.arange(len(targets) * len(sources)), len(sources))
            starts, ends = (np.array([spot[1:] for spot in spots]).reshape(-1, 3) for spots in (sources, targets))
            pairs.append(np.hstack([starts[source, :2], ends[target, :2]]))
            gains.append(starts[source, 2])
            count = len(_sheets(sources))
            outputs.append(earlier + count * _sheet_numbers(targets)[target] + _sheet_numbers(sources)[source])
            earlier += count * len(_sheets(targets))
        distinct, question = np.unique(np.vstack(pairs), axis=0, return_inverse=True)
        picks = question.ravel() if self.flat else earlier * question.ravel() + np.concatenate(outputs)
        questions = np.hstack([distinct, np.ones((len(distinct), int(self.constant)))])
        return Plan(questions, picks.astype(np.int64), self.max_weight * np.concatenate(gains))

    def moved(self, channels: Channels, chosen: dict[str, Spot]) -> "Substrate":
        """For other channels. Fields that are as they were stay in place, and the rest go where `chosen` says."""
        old, new = (fields_of((*side.inputs, *side.outputs)) for side in (self.channels, channels))
        own = dict(self.chosen)
        spots: dict[str, Spot] = {}
        for field, names in new.items():
            source = own if old.get(field) == names else chosen
            spots |= {name: source[name] for name in names if name in source}
        return shared(replace(self, channels=channels, chosen=tuple(spots.items())))

    def to_data(self) -> dict[str, Any]:
        spots = {"places": {name: list(spot) for name, spot in self.chosen}, "hidden": list(map(list, self.hidden))}
        return spots | {name: getattr(self, name) for name in _Schema.model_fields if name not in spots}

    def _joined(self) -> list[tuple[list[Spot], list[Spot]]]:
        """The sources and the targets of each layer."""
        bias, inputs, hidden, outputs = self.neurons
        if not hidden:
            return [(bias + inputs, outputs)]
        return [(bias + inputs + hidden * self.recurrent, hidden), (bias + hidden, outputs)]


@functools.lru_cache(maxsize=16)
def shared(substrate: Substrate) -> Substrate:
    """The first that was equal to it, so that a population works its plan out once."""
    return substrate


_Number = Annotated[float, pydantic.Field(strict=True, ge=-1e30, le=1e30)]
_Row = tuple[str, _Number, _Number, _Number]


class _Schema(pydantic.BaseModel, extra="forbid", defer_build=True):
    places: dict[str, _Row]
    hidden: Annotated[list[_Row], pydantic.Field(max_length=MOST_HIDDEN)]
    recurrent: pydantic.StrictBool
    flat: pydantic.StrictBool
    constant: pydantic.StrictBool
    max_weight: Annotated[_Number, pydantic.Field(ge=0)]
    threshold: Annotated[_Number, pydantic.Field(ge=0, lt=1)]


def substrate_from_data(data: Any, channels: Channels) -> Substrate:
    try:
        read = dict(_Schema.model_validate(data))
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        where = "substrate" + "".join(f"[{part}]" for part in problem["loc"])
        raise EcotopeError(
            f"`{where}` of the HyperNEAT genome is wrong: {problem['msg'].lower()}. A place is [sheet, x, y, gain]."
        ) from None
    names, places = dict.fromkeys((*channels.inputs, *channels.outputs)), read.pop("places")
    for name in (name for name in places if name not in names):
        raise EcotopeError(f"the HyperNEAT genome places an {unknown('channel', name, names)}")
    if read["recurrent"] and not read["hidden"]:
        raise EcotopeError("the HyperNEAT genome is recurrent, and needs at least 1 hidden unit for that.")
    chosen = tuple((name, Spot(*row)) for name, row in places.items())
    hidden = tuple(Spot(*row) for row in read.pop("hidden"))
    return shared(Substrate(channels, chosen, hidden, **read))


def _sheets(spots: list[Spot]) -> dict[str, int]:
    return {sheet: at for at, sheet in enumerate(dict.fromkeys(spot.sheet for spot in spots))}


def _sheet_numbers(spots: list[Spot]) -> np.ndarray:
    numbers = _sheets(spots)
    return np.array([numbers[spot.sheet] for spot in spots], int)


def _in_bands(layers: tuple[list[Spot], ...]) -> Any:
    """Squeeze each sheet into its own stretch of y, from the bias at -1 to the last outputs at 1."""
    reaches: dict[tuple[int, str], float] = {}
    for at, layer in enumerate(layers):
        for spot in (spot for spot in layer if spot.sheet != OPEN_PLANE):
            reaches[at, spot.sheet] = max(reaches.get((at, spot.sheet), 1.0), abs(spot.y))
    gap = 2 / max(len(reaches) - 1, 1)
    bands = {key: (number * gap - 1, 0.4 * gap / reach) for number, (key, reach) in enumerate(reaches.items())}

    def banded(at: int, spot: Spot) -> Spot:
        middle, scale = bands.get((at, spot.sheet), (0.0, 1.0))
        return spot._replace(y=middle + scale * spot.y)

    return tuple([banded(at, spot) for spot in layer] for at, layer in enumerate(layers))
