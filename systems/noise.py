"""Noise on a brain's channels."""

from ..components import Brain
from ..ecs import Entity, Random, setting, settings, system


@settings
class Noise:
    inputs: float = setting(0.05, min=0, doc="standard deviation of the noise on each input")
    outputs: float = setting(0.05, min=0, doc="standard deviation of the noise on each output")


@system
def blur_inputs(me: Entity, _: Brain, noise: Noise, rng: Random) -> None:
    inputs = me.inputs
    for i in range(len(inputs)):
        inputs[i] += noise.inputs * rng.normal()


@system
def blur_outputs(me: Entity, _: Brain, noise: Noise, rng: Random) -> None:
    outputs = me.outputs
    for i in range(len(outputs)):
        outputs[i] += noise.outputs * rng.normal()
