"""Layers in plain numpy, from PyTorch's definitions and its arrays, and random brains to hold against them.

`python -m tests.brains.layered.reference 40` compiles that many, which takes too long for the tests.
"""

import functools
import sys

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ecotope.brains import GRU, LSTM, Conv, Genome, Layered, Linear, Pool, Recurrent, Take
from ecotope.components import Brain
from ecotope.ecs import EcotopeError, Kind, Scenario, actuator, array, sensor, system
from ecotope.systems import think
from ecotope.systems.brain import channels_of


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


ACTIVATIONS = {
    "linear": lambda x: x,
    "tanh": np.tanh,
    "sigmoid": sigmoid,
    "relu": lambda x: np.maximum(x, 0),
    "softsign": lambda x: x / (1 + abs(x)),
}


def patches(picture, size, stride, padding=0):
    """[plane, cell..., place in the patch...]"""
    axes = range(1, picture.ndim)
    padded = np.pad(picture, [(0, 0), *[(padding, padding) for _ in axes]])
    return sliding_window_view(padded, [size for _ in axes], axes)[:, *[slice(None, None, stride) for _ in axes]]


def forward(layers, arrays, picture, others, memory):
    """One step. `memory` is a dict that it keeps."""
    x = heard = picture
    for number, layer in enumerate(layers):
        own = {name.partition(".")[2]: value for name, value in arrays.items() if name.startswith(f"{number}.")}
        if isinstance(layer, Conv):
            seen, axes = patches(x, layer.size, layer.stride, layer.padding), x.ndim - 1
            x = np.tensordot(own["weight"], seen, [range(1, axes + 2), [0, *range(-axes, 0)]])
            x = ACTIVATIONS[layer.activation]((x.T + own.get("bias", 0)).T)
        elif isinstance(layer, Pool):
            x = getattr(patches(x, layer.size, layer.stride or layer.size), layer.by)(tuple(range(1 - x.ndim, 0)))
        elif isinstance(layer, Linear | Recurrent | GRU | LSTM):
            x = np.append(x, others) if x.ndim > 1 else x
            heard = np.append(heard, x) if layer.direct else x
            x = _units(layer, own, heard, memory.setdefault(number, {}) if getattr(layer, "memory", 0) else {})
    return x


def _units(layer, own, x, kept):
    if isinstance(layer, Linear):
        return ACTIVATIONS[layer.activation](own["weight"] @ x + own.get("bias", 0))
    h = kept.get("h", np.zeros(own["weight_hh"].shape[1]))
    now, past = own["weight_ih"] @ x + own.get("bias_ih", 0), own["weight_hh"] @ h + own.get("bias_hh", 0)
    if isinstance(layer, Recurrent):
        kept["h"] = ACTIVATIONS[layer.activation](now + past)
    elif isinstance(layer, GRU):
        reset, update, _ = np.split(sigmoid(now + past), 3)
        kept["h"] = (1 - update) * np.tanh(now[-len(h) :] + reset * past[-len(h) :]) + update * h
    else:
        enter, forget, candidate, leave = np.split(now + past, 4)
        kept["c"] = sigmoid(forget) * kept.get("c", 0) + sigmoid(enter) * np.tanh(candidate)
        kept["h"] = sigmoid(leave) * np.tanh(kept["c"])
    return kept["h"]


@system
def hatch(bug: Kind) -> None:
    bug.spawn()


@functools.cache
def bugs(size, planes, outputs):
    """Two arrays of this size, with other inputs before, between and after them."""

    @sensor
    class Eye:
        mood: float
        near: np.ndarray = array(*size)
        smell: np.ndarray = array(2)
        far: np.ndarray = array(*[planes] * (len(size) - 1), *size)
        hunger: float

    @actuator
    class Legs:
        push: np.ndarray = array(outputs)

    return Scenario(kinds={"bug": [Eye, Brain, Legs]}, setup=[hatch], systems=[think])


def random_brain(seed):
    """A scenario, and layers that fit it."""
    rng = np.random.default_rng(seed)

    def one_of(*things):
        return things[rng.integers(len(things))]

    def flat(units, first):
        cls, options = one_of(Linear, Linear, Recurrent, GRU, LSTM), {"bias": one_of(True, True, False)}
        options |= {"direct": not first and one_of(True, False)}
        options |= {"activation": one_of(*ACTIVATIONS)} if cls in (Linear, Recurrent) else {}
        return cls(units, **options, **({} if cls is Linear else {"memory": one_of(True, True, False)}))

    size, outputs = rng.integers(1, 10, one_of(1, 2, 2)).tolist(), one_of(1, 3, 8, 11)
    scenario = bugs(tuple(size), one_of(1, 2, 5), outputs)
    while True:
        layers = []
        for _ in range(one_of(0, 1, 2, 3)):
            sees = ("eye.near", "eye.far") if not layers and len(size) == 1 else ()
            shape = one_of(1, 3, 4, 7, 16, 35), one_of(1, 2, 3, 4), one_of(1, 2, 3), one_of(0, 1, 2)
            conv = Conv(*shape, one_of(*ACTIVATIONS), one_of(True, False), sees)
            layers.append(one_of(conv, conv, Pool(one_of(1, 2, 3), one_of(None, 1), one_of("max", "mean"), sees)))
        hidden = [flat(one_of(1, 3, 8, 9, 17, 33, 70), not number) for number in range(one_of(0, 1, 1, 2))]
        ending = one_of([flat(None, not hidden)], [flat(None, not hidden)], [flat(outputs + 2, not hidden), Take()])
        family = Layered([*layers, *hidden, *ending])
        try:
            family.check(channels_of(scenario, "bug"))
        except EcotopeError:  # a patch is larger than its picture
            continue
        return scenario, family


def compare(scenario, family, debug, steps=4):
    """Fails unless a world's outputs are numpy's. Gives its digest."""
    rng, channels, memory = np.random.default_rng(0), channels_of(scenario, "bug"), {}
    genome = Genome(family, family.make(channels, rng), channels)
    world = scenario.world(brains={"bug": genome}, debug=debug)
    for _ in range(steps):
        eye, filled = world["bug"].eye, rng.choice([0.1, 0.5, 1.0])
        fields = eye.mood, eye.near, eye.smell, eye.far, eye.hunger
        for field in fields:
            field[:] = rng.normal(size=field.shape) * (rng.random(field.shape) < filled)
        mood, near, smell, far, hunger = (np.array(field[0]) for field in fields)
        picture, others = np.concatenate([near[None], far.reshape(-1, *near.shape)]), [mood, *smell, hunger]
        if not isinstance(family.layers[0], Conv | Pool):
            picture = np.concatenate([np.ravel(field) for field in fields])
        outputs = world.step()["bug"].legs.push[0]
        wanted = forward(family.layers, family.arrays(genome), picture, others, memory)[: len(outputs)]
        np.testing.assert_allclose(outputs, wanted, atol=1e-5, rtol=1e-5, err_msg=str(family.layers))
    return world.digest()


if __name__ == "__main__":
    for seed in range(int(sys.argv[1])):
        assert compare(*random_brain(seed), debug=False) == compare(*random_brain(seed), debug=True), seed
        print(f"brain {seed} agrees", flush=True)
