"""Layers meet channels: the shapes are checked, each weight gets its place, and the stages of a step are made.

The genes list each layer's units in turn: a unit's bias, its weights from its sources, and those from its memory.
"""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...ecs import EcotopeError, unknown
from ...ecs.views.vec import Vec, zeros
from ..protocol import Channels
from ..squash import ACTIVATIONS, linear_of_sums
from . import pictures, stages
from .layers import GRU, LSTM, Conv, Flat, Layer, Linear, Only, Pool, Recurrent, Take, in_words
from .packed import FIRST_ROW, blank_rows
from .pictures import Patch, Picture
from .stages import NOTHING, SPILL, Blocks, Span, Stage
from .units import NARROW

INPUTS = -1
Label = tuple[Any, ...]
"""A layer's number or `INPUTS`; a unit's number, or the name of a channel or a plane; then any cell or gate."""
_MOST_NUMBERS = 2**25
_PICTURE_WIDTHS = 4, 8, 16, 32


class Matrix(NamedTuple):
    """One of the arrays that PyTorch would have."""

    name: str
    genes: np.ndarray  # in its shape, the number of each weight
    units: Sequence[Label]
    sources: Sequence[Label] | None  # a bias has none
    spare: bool = False  # a second bias, which stands for the same weights as the first


@dataclass(frozen=True, eq=False)
class Plan:
    places: np.ndarray  # of each weight among the singles
    blank: np.ndarray
    scales: list[tuple[int, float]]  # for each run of weights, its length and 1 / sqrt(a unit's sources)
    matrices: list[Matrix]
    names: dict[int, Sequence[Any]]  # of each layer's units
    memories: dict[int, int]  # where in the state a layer keeps its signals
    state: int
    shapes: list[tuple[int, ...]]  # of what each layer gives
    step: Callable[..., None]


class _Signals(NamedTuple):
    """Some that lie together. `slots` has the place of each after `start`, as `labels` are in PyTorch's order."""

    start: int
    labels: list[Label]
    slots: np.ndarray

    @property
    def span(self) -> Span:
        return Span(self.start, len(self.labels))

    def then(self, following: "_Signals") -> "_Signals":
        slots = np.append(self.slots, len(self.slots) + following.slots)
        return _Signals(self.start, self.labels + following.labels, slots)


class _Array(NamedTuple):
    """A field among the inputs."""

    start: int
    shape: tuple[int, ...]


def make_plan(layers: Sequence[Layer], channels: Channels, shape: int, widths: Sequence[int] = (8, 16, 32)) -> Plan:
    """`shape` is a number for these layers, and `widths` are those of the vectors that hidden units may fill."""
    return _Planner(layers, channels, widths).plan(shape)


class _Planner:
    def __init__(self, layers: Sequence[Layer], channels: Channels, widths: Sequence[int]) -> None:
        self._layers, self._channels, self._widths = layers, channels, widths
        self._first = int(isinstance(layers[0], Only))  # the layer that meets the inputs
        self._last = max(number for number, layer in enumerate(layers) if isinstance(layer, Flat))
        self._taken = any(isinstance(layer, Take) for layer in layers)
        self._weights, self._singles, self._signals, self._room, self._state = 0, FIRST_ROW, 0, 0, 0
        self._places: list[np.ndarray] = []
        self._scales: list[tuple[int, float]] = []
        self._matrices: list[Matrix] = []
        self._names: dict[int, Sequence[Any]] = {}
        self._memories: dict[int, int] = {}
        self._shapes: list[tuple[int, ...]] = []
        self._stages: list[Stage] = []
        self._readout: np.ndarray | None = None  # the places of the last hidden units' weights to the outputs

    def plan(self, shape: int) -> Plan:
        heard = given = self._first_signals()
        for number, layer in enumerate(self._layers):
            if isinstance(layer, Flat):
                heard = heard.then(given) if layer.direct else given
                given = self._flat(number, layer, heard)
        if not self._ends_in_outputs():
            self._stages.append(stages.giving_out(given.start))
        self._shapes += [(len(self._channels.outputs),)] * (len(self._layers) - len(self._shapes))
        self._singles += self._singles % 2
        return Plan(
            np.concatenate(self._places),
            blank_rows(self._singles, shape),
            self._scales,
            self._matrices,
            self._names,
            self._memories,
            self._state,
            self._shapes,
            stages.step_of(self._stages, shape, self._singles, max(self._room, self._signals)),
        )

    def _ends_in_outputs(self) -> bool:
        """Whether the last units are plain ones, with one for each output."""
        return isinstance(self._layers[self._last], Linear) and not self._taken

    def _refusal(self, number: int, problem: str) -> EcotopeError:
        return EcotopeError(f"layer {number} of the brain, {in_words(self._layers[number])}, {problem}")

    # Room

    def _new_signals(self, number: int, count: int) -> int:
        start, self._signals = self._signals, self._signals + count
        if self._signals > _MOST_NUMBERS:
            raise self._refusal(number, f"takes it past {_MOST_NUMBERS:,} signals. Make it smaller.")
        return start

    def _new_state(self, units: int) -> int:
        start, self._state = self._state, self._state + -(-units // len(NARROW)) * len(NARROW)
        return start

    def _new_rows(self, number: int, units: int, rows: int, widths: Sequence[int]) -> tuple[Blocks, np.ndarray]:
        """Blocks of so many rows, and the place of each unit's lane in each row."""
        like = _vector_for(units, widths)
        lanes, start = len(like), self._singles
        blocks = Blocks(start, like, -(-units // lanes))
        self._singles += blocks.number * rows * lanes
        if self._singles > _MOST_NUMBERS:
            raise self._refusal(number, f"takes it past {_MOST_NUMBERS:,} weights. Make it smaller.")
        block, lane = np.divmod(np.arange(units)[:, None], lanes)
        return blocks, start + lanes * (rows * block + np.arange(rows)) + lane

    def _new_genes(self, places: np.ndarray, bias: bool) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the biases, if any, and of the other weights. The first column of `places` is for biases."""
        sources, places = places.shape[1] - 1, places[:, not bias :]
        genes = np.arange(self._weights, self._weights + places.size).reshape(places.shape)
        self._weights += places.size
        self._places.append(places.ravel())
        self._scales.append((places.size, max(sources, 1) ** -0.5))
        return genes[:, :bias].ravel(), genes[:, bias:]

    def _add_matrices(self, number: int, units: Sequence[Label], **arrays: tuple[Any, ...]) -> None:
        for name, (genes, *rest) in arrays.items():
            if genes.ndim > 1 or genes.size:
                self._matrices.append(Matrix(f"{number}.{name}", genes, units, *rest))

    # Fully connected layers

    def _flat(self, number: int, layer: Flat, heard: _Signals) -> _Signals:
        outputs = self._channels.outputs
        units = layer.units or len(outputs)
        if number == self._last and (units < len(outputs) or (units > len(outputs) and not self._taken)):
            fix = "Leave out its `units`" + ", or put Take() after it" * (units > len(outputs))
            raise self._refusal(
                number,
                f"gives the shape {(units,)}, and the outputs have the shape {(len(outputs),)}: "
                f"{', '.join(_fields_of(outputs)) or 'there are none'}. {fix}.",
            )
        self._names[number] = [*outputs, *range(len(outputs), units)] if number == self._last else range(units)
        self._shapes.append((units,))
        labels = [(number, name) for name in self._names[number]]
        own = _Signals(self._new_signals(number, units), labels, np.arange(units))
        kept = 0 if isinstance(layer, Linear) else self._new_state(units)
        if isinstance(layer, Linear) and number == self._last and not self._taken:
            self._outputs(number, layer, heard, own)
        elif isinstance(layer, Linear | Recurrent):
            self._plain(number, layer, heard, own, kept)
        else:
            self._gated(number, layer, heard, own, kept)
        if not isinstance(layer, Linear) and layer.memory:
            self._memories[number] = kept
            self._stages.append(stages.remembering(own.start, Span(kept, units)))
        return own

    def _outputs(self, number: int, layer: Linear, heard: _Signals, own: _Signals) -> None:
        summed = 0 if self._readout is None else self._readout.shape[1]
        count = len(heard.labels) - summed
        blocks, places = self._new_rows(number, len(own.labels), 1 + count, [len(NARROW)])
        places = _in_order(places, heard.slots[:count])
        bias, weights = self._new_genes(np.hstack([places, self._readout]) if summed else places, layer.bias)  # type: ignore[list-item]
        self._add_matrices(number, own.labels, weight=(weights, heard.labels), bias=(bias, None))
        activate = ACTIVATIONS[layer.activation]
        self._stages.append(stages.output_units(blocks.at, activate, summed > 0, Span(heard.start, count)))

    def _plain(self, number: int, layer: Linear | Recurrent, heard: _Signals, own: _Signals, kept: int) -> None:
        units, count = len(own.labels), len(heard.labels)
        memory = Span(kept, units) if isinstance(layer, Recurrent) else NOTHING
        sums = len(self._channels.outputs) * (number + 1 == self._last and self._ends_in_outputs())
        rows = 1 + count + memory.size
        blocks, places = self._new_rows(number, units, rows + sums, self._widths)
        self._readout = places[:, rows:].T if sums else None
        bias, weights = self._new_genes(_in_order(places[:, :rows], heard.slots), layer.bias)
        if isinstance(layer, Recurrent):
            self._add_recurrent(number, own.labels, heard, own, np.split(weights, [count], 1), [bias, bias])
        else:
            self._add_matrices(number, own.labels, weight=(weights, heard.labels), bias=(bias, None))
        activate, sparse = ACTIVATIONS[layer.activation], _is_sparse(heard, units)
        self._stages.append(stages.hidden_units(blocks, activate, heard.span, sparse, memory, own.start, sums))

    def _gated(self, number: int, layer: GRU | LSTM, heard: _Signals, own: _Signals, kept: int) -> None:
        units, count = len(own.labels), len(heard.labels)
        gates = [(*label, gate) for gate in range(4 if isinstance(layer, LSTM) else 3) for label in own.labels]
        sums = self._signals + SPILL  # the sums are soon done with
        self._room = max(self._room, sums + len(gates) + SPILL)
        memory = Span(kept, units) if isinstance(layer, LSTM) else NOTHING
        blocks, places = self._new_rows(number, len(gates), 1 + count + memory.size, self._widths)
        bias, weights = self._new_genes(_in_order(places, heard.slots), layer.bias)
        sparse = _is_sparse(heard, len(gates))
        self._stages.append(stages.hidden_units(blocks, linear_of_sums, heard.span, sparse, memory, sums, 0))
        if isinstance(layer, LSTM):
            self._add_recurrent(number, gates, heard, own, np.split(weights, [count], 1), [bias, bias])
            self._stages.append(stages.lstm_cells(sums, units, own.start, self._new_state(units), layer.memory))
        else:
            blocks, places = self._new_rows(number, len(gates), 1 + units, self._widths)
            past_bias, past_weights = self._new_genes(places, layer.bias)
            self._add_recurrent(number, gates, heard, own, [weights, past_weights], [bias, past_bias])
            self._stages.append(stages.gru_cells(sums, units, own.start, blocks, kept))

    def _add_recurrent(
        self, number: int, units: list[Label], heard: _Signals, own: _Signals, weights: Any, biases: Any
    ) -> None:
        self._add_matrices(
            number,
            units,
            weight_ih=(weights[0], heard.labels),
            weight_hh=(weights[1], own.labels),
            bias_ih=(biases[0], None),
            bias_hh=(biases[1], None, biases[0] is biases[1]),
        )

    # The inputs, and layers that work on pictures

    def _first_signals(self) -> _Signals:
        """What the first fully connected layer hears: any picture as the layers before leave it, then other inputs."""
        inputs, first = self._channels.inputs, self._layers[self._first]
        signals, rest = _Signals(0, [], np.arange(0)), self._passed_on()
        self._names[INPUTS] = []
        if isinstance(first, Conv | Pool):
            seen = self._seen_by(first, rest)
            signals = self._pictures(seen)
            for start, shape in seen.values():
                rest[start : start + math.prod(shape)] = False
        others = np.flatnonzero(rest)
        for run in np.split(others, 1 + np.flatnonzero(np.diff(others) > 1)):
            start = self._new_signals(0, len(run))
            self._stages.append(stages.taking_in(int(run[0]) if len(run) else 0, 1, len(run), start, 1))
        self._names[INPUTS] = [*self._names[INPUTS], *(inputs[at] for at in others)]
        return signals.then(_Signals(0, [(INPUTS, inputs[at]) for at in others], np.arange(len(others))))

    def _passed_on(self) -> np.ndarray:
        inputs, layer = self._channels.inputs, self._layers[0]
        if not isinstance(layer, Only):
            return np.ones(len(inputs), bool)
        spellings = [{name, name.partition("[")[0], name.partition(".")[0]} for name in inputs]
        for name in (name for name in layer.inputs if not any(name in own for own in spellings)):
            raise self._refusal(0, f"names an {unknown('input', name, _fields_of(inputs))}")
        passed = np.array([not own.isdisjoint(layer.inputs) for own in spellings], bool)
        self._shapes.append((int(passed.sum()),))
        return passed

    def _seen_by(self, layer: Conv | Pool, passed: np.ndarray) -> dict[str, _Array]:
        fields = _fields_of(self._channels.inputs)
        fields = {name: one for name, one in fields.items() if passed[one.start :][: math.prod(one.shape)].all()}
        arrays = {name: field for name, field in fields.items() if 1 <= len(field.shape) <= 3}
        for name in (name for name in layer.sees if name not in arrays):
            raise self._refusal(self._first, f"sees an {unknown('array of inputs', name, arrays)}")
        seen = {name: arrays[name] for name in layer.sees or arrays if layer.sees or len(arrays[name].shape) > 1}
        if not seen:
            raise self._refusal(
                self._first,
                f"needs inputs of the shape (x, y) or (planes, x, y), and they are {_listed(fields) or 'none'}. "
                "Give a sensor such an array, or name one with a single axis in `sees`.",
            )
        if len({field.shape[-2:] for field in seen.values()}) > 1:
            problem = f"sees arrays that differ in size: {_listed(seen)}. Name some alike in `sees`."
            raise self._refusal(self._first, problem)
        return seen

    def _pictures(self, seen: dict[str, _Array]) -> _Signals:
        size = next(iter(seen.values())).shape[-2:]
        parts: list[Picture] = []  # as they lie among the inputs
        for name, (start, shape) in seen.items():
            names = [f"{name}[{plane}]" for plane in range(shape[0])] if len(shape) == 3 else [name]
            self._names[INPUTS] = [*self._names[INPUTS], *names]
            if parts and parts[-1].start + parts[-1].planes * math.prod(size) == start:
                parts[-1] = parts[-1]._replace(planes=parts[-1].planes + len(names))
            else:
                parts.append(Picture(start, len(names), *(*size, 1)[:2]))
        planes: list[Label] = [(INPUTS, name) for name in self._names[INPUTS]]
        picture = parts[0]._replace(planes=len(planes))
        for number, layer in enumerate(self._layers):
            if not isinstance(layer, Conv | Pool):
                continue
            at_inputs = number == self._first
            if at_inputs and isinstance(layer, Pool):
                picture = self._take_in(parts, picture)
            patch, target = self._patch_and_target(number, layer, picture, len(size))
            if isinstance(layer, Conv):
                planes = self._convolution(number, layer, planes, picture, patch, target, parts * at_inputs)
            else:
                like = _vector_for(picture.planes, _PICTURE_WIDTHS)
                self._stages.append(pictures.pooling(like, layer.by == "max", picture, patch, target))
            picture = target
        cells = list(itertools.product(range(picture.width), range(picture.height)))
        slots = np.arange(len(cells) * len(planes)).reshape(-1, len(planes)).T.ravel()
        return _Signals(picture.start, [(*plane, *cell) for plane in planes for cell in cells], slots)

    def _take_in(self, parts: list[Picture], whole: Picture) -> Picture:
        cells = whole.width * whole.height
        start = target = self._new_signals(0, whole.planes * cells)
        for part in parts:
            self._stages.append(stages.taking_in(part.start, part.planes, cells, target, whole.planes))
            target += part.planes
        return whole._replace(start=start)

    def _patch_and_target(self, number: int, layer: Conv | Pool, source: Picture, axes: int) -> tuple[Patch, Picture]:
        stride, padding = layer.stride or layer.size, layer.padding if isinstance(layer, Conv) else 0
        sides = [(side + 2 * padding - layer.size) // stride + 1 for side in source[2 : 2 + axes]]
        if min(sides) < 1:
            raise self._refusal(
                number,
                f"has a patch of the shape {(layer.size,) * axes}, and is given planes of the shape "
                f"{source[2 : 2 + axes]}. Make it smaller, or pad or stride less before it.",
            )
        planes = layer.planes if isinstance(layer, Conv) else source.planes
        self._shapes.append((planes, *sides))
        along = [(layer.size, stride, padding), (layer.size, stride, padding) if axes == 2 else (1, 1, 0)]
        start = self._new_signals(number, planes * math.prod(sides))
        return Patch(*zip(*along, strict=True)), Picture(start, planes, *(*sides, 1)[:2])

    def _convolution(
        self, number: int, layer: Conv, planes: list[Label], source: Picture, patch: Patch, target: Picture, parts: Any
    ) -> list[Label]:
        """`parts` are the pictures among the inputs, if it sees those."""
        rows = 1 + math.prod(patch.size) * source.planes
        blocks, places = self._new_rows(number, layer.planes, rows, _PICTURE_WIDTHS)
        slots = np.arange(rows - 1).reshape(-1, source.planes).T.ravel()
        bias, weights = self._new_genes(_in_order(places, slots), layer.bias)
        self._names[number] = range(layer.planes)
        own: list[Label] = [(number, plane) for plane in range(layer.planes)]
        kernel = weights.reshape(layer.planes, source.planes, *patch.size[: len(self._shapes[-1]) - 1])
        self._add_matrices(number, own, weight=(kernel, planes), bias=(bias, None))
        self._room = max(self._room, self._signals + layer.planes)  # for a spare cell
        self._stages.append(pictures.starting_from_biases(blocks, rows, target))
        if not parts:
            self._stages.append(pictures.gathering(blocks, source, patch, target))
        for part, before in zip(parts, itertools.accumulate((part.planes for part in parts), initial=0), strict=False):
            self._stages.append(pictures.scattering(blocks, part, before, source.planes, patch, target))
        self._stages.append(pictures.activating(ACTIVATIONS[layer.activation], target))
        return own


def _vector_for(units: int, widths: Sequence[int]) -> Vec:
    return zeros(np.float32, next((lanes for lanes in widths if lanes >= units), widths[-1]))


def _in_order(places: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """With the sources' columns, which follow the bias's, in the order of their labels."""
    return np.hstack([places[:, :1], places[:, 1 + slots], places[:, 1 + len(slots) :]])


def _is_sparse(heard: _Signals, units: int) -> bool:
    """Whether to look for zeros. Many inputs often have them, and it costs little beside a wide layer's sums."""
    return units > 16 and len(heard.labels) >= 32 and heard.labels[0][0] == INPUTS


def _fields_of(channels: Sequence[str]) -> dict[str, _Array]:
    """The channels of an array are named like "eye.cells[0][4]"."""
    fields, start = {}, 0
    for name, run in itertools.groupby(channels, lambda channel: channel.partition("[")[0]):
        names = list(run)
        shape = tuple(int(last) + 1 for last in re.findall(r"\[(\d+)]", names[-1]))
        fields[name] = _Array(start, shape if math.prod(shape) == len(names) else (len(names),))
        start += len(names)
    return fields


def _listed(fields: dict[str, _Array]) -> str:
    return ", ".join(f"{name} {field.shape}" for name, field in fields.items())
