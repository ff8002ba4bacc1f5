"""The layers that a user lists, and their form in files. They compute what PyTorch's of the same names do."""

import dataclasses
import json
import reprlib
from typing import Any, Literal, get_args

from ...ecs import EcotopeError, setting, settings, unknown

Activation = Literal["linear", "tanh", "sigmoid", "relu", "softsign"]
_MOST_UNITS = 4096


@settings
class Linear:
    """Fully connected units; without a number, one for each output.

    A `direct` layer also hears what the layer before it heard, ahead of that layer's own signals.
    """

    units: int | None = setting(None, min=1, max=_MOST_UNITS)
    activation: Activation = "tanh"
    bias: bool = True
    direct: bool = False


@settings
class Recurrent:
    """Fully connected units that also hear each other's signals of the step before.

    Without `memory` it has the same weights, but begins every step from zeros.
    """

    units: int | None = setting(None, min=1, max=_MOST_UNITS)
    activation: Activation = "tanh"
    bias: bool = True
    direct: bool = False
    memory: bool = True


@settings
class GRU:
    """Gated recurrent units."""

    units: int | None = setting(None, min=1, max=_MOST_UNITS)
    bias: bool = True
    direct: bool = False
    memory: bool = True


@settings
class LSTM:
    """Long short-term memory cells, with one bias for each gate."""

    units: int | None = setting(None, min=1, max=_MOST_UNITS)
    bias: bool = True
    direct: bool = False
    memory: bool = True


@settings
class Conv:
    """A convolution that gives this many `planes`, with zeros for `padding`.

    As the first layer it `sees` these arrays among the inputs, named as "component.field"; by default, all that have
    two or three axes.
    """

    planes: int = setting(8, min=1, max=_MOST_UNITS)
    size: int = setting(3, min=1, max=64)
    stride: int = setting(1, min=1, max=64)
    padding: int = setting(0, min=0, max=64)
    activation: Activation = "relu"
    bias: bool = True
    sees: tuple[str, ...] = ()


@settings
class Pool:
    """The largest or the mean value of each patch. Without a `stride`, the patches do not overlap."""

    size: int = setting(2, min=1, max=_MOST_UNITS)
    stride: int | None = setting(None, min=1, max=_MOST_UNITS)
    by: Literal["max", "mean"] = "max"
    sees: tuple[str, ...] = ()


@settings
class Only:
    """As the first layer, it passes on these inputs and no others. Each is a channel, a field or a component."""

    inputs: tuple[str, ...] = ()


@settings
class Take:
    """The first units of the layer before are the outputs, and the rest stay hidden."""


@settings
class Sample:
    """Draws one output, with the chances softmax(outputs / temperature). That one becomes 1, and the others 0."""

    temperature: float = setting(1.0, min=1e-30)


@settings
class Strongest:
    """The largest output, or the first of several, becomes 1, and the others 0."""


Flat = Linear | Recurrent | GRU | LSTM
Layer = Flat | Conv | Pool | Only | Take | Sample | Strongest
_BY_NAME = {cls.__name__: cls for cls in get_args(Layer)}


def in_words(layer: Layer) -> str:
    """As a user would write it."""
    defaults = _fields(type(layer)())
    changed = {name: value for name, value in _fields(layer).items() if value != defaults[name]}
    return f"{type(layer).__name__}({', '.join(f'{name}={value!r}' for name, value in changed.items())})"


def checked_layers(layers: Any) -> tuple[Layer, ...]:
    """Refuses an order that no channels could fit."""
    if not isinstance(layers, list | tuple) or not all(isinstance(layer, Layer) for layer in layers):
        raise EcotopeError(
            f"Layered takes a list of layers, such as [Linear(8), Linear()], not {reprlib.repr(layers)}. "
            f"The layers are {', '.join(_BY_NAME)}."
        )
    rest = list(layers[1:] if layers and isinstance(layers[0], Only) else layers)
    later = rest[1:]
    while rest and isinstance(rest[0], Conv | Pool):
        rest.pop(0)
    for ending in Sample | Strongest, Take:
        if rest and isinstance(rest[-1], ending):
            rest.pop()
    if not rest or not all(isinstance(layer, Flat) for layer in rest):
        raise EcotopeError(
            f"the layers {', '.join(type(layer).__name__ for layer in layers) or '[]'} make no brain. It needs one or "
            "more of Linear, Recurrent, GRU and LSTM. Before those may come Only, then any Conv and Pool layers. "
            "After them may come Take, then Sample or Strongest."
        )
    if rest[0].direct:
        raise EcotopeError(
            f"{in_words(rest[0])} cannot be direct: no Linear, Recurrent, GRU or LSTM layer comes before it to be "
            "passed by. Set `direct` on the layer that the links lead to."
        )
    for layer in later:
        if isinstance(layer, Conv | Pool) and layer.sees:
            raise EcotopeError(
                f"only the first Conv or Pool sees the inputs, so {in_words(layer)} cannot say what it sees."
            )
    return tuple(layers)


def layers_to_data(layers: tuple[Layer, ...]) -> list[dict[str, Any]]:
    return json.loads(json.dumps([{"layer": type(layer).__name__, **_fields(layer)} for layer in layers]))


def _fields(layer: Any) -> dict[str, Any]:
    return dataclasses.asdict(layer)


def layers_from_data(data: Any) -> tuple[Layer, ...]:
    if not (isinstance(data, list) and all(isinstance(own, dict) and "layer" in own for own in data)):
        raise EcotopeError(f'an architecture is a list such as [{{"layer": "Linear"}}], not {reprlib.repr(data)}.')
    for name in (str(own["layer"]) for own in data):
        if name not in _BY_NAME:
            raise EcotopeError(unknown("layer", name, _BY_NAME))
    return checked_layers([_BY_NAME[own["layer"]](**{k: v for k, v in own.items() if k != "layer"}) for own in data])
