"""The control tasks of `benchmarks.control` in JAX: `jit`, `vmap` and `scan`, in float32, on one core.

Each function here is called in a process of its own, which `start` has set up.
"""

import functools
import itertools
import os
import time
from typing import NamedTuple

import numpy as np

FLAGS = ["", "--xla_cpu_prefer_vector_width=512"]
TICKS = 200


class Way(NamedTuple):
    """One way to write the same program."""

    layers: str  # "matmul", "sum" of products, or the sum "unrolled"
    brains_last: bool  # the brains are the weights' last axis, and so lie in the vector lanes
    chunks: int  # how many groups of brains play one after another, so that their weights stay in the cache


WAYS = [
    Way(layers, brains_last, chunks)
    for layers, brains_last, chunks in itertools.product(["matmul", "sum", "unrolled"], [False, True], [1, 16])
    if not (layers == "matmul" and brains_last)
]


def start(flags):
    """XLA sizes its pool of threads by the cores that it may use, so this comes before JAX is imported."""
    os.environ.update(JAX_PLATFORMS="cpu", XLA_FLAGS=f"--xla_cpu_multi_thread_eigen=false {flags}")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


class CartPole:
    start = 0.0, 0.0, 0.03, 0.0

    @staticmethod
    def sense(np, state):
        return state

    @staticmethod
    def act(np, state, outputs):
        x, speed, angle, spin = state
        sine, cosine = angle - angle**3 / 6, 1 - angle**2 / 2
        push = (np.where(outputs[0] > 0, 10.0, -10.0) + 0.05 * spin**2 * sine) / 1.1
        turn = (9.8 * sine - cosine * push) / (0.5 * (4 / 3 - 0.1 * cosine**2 / 1.1))
        rush = push - 0.05 * turn * cosine / 1.1
        state = x + 0.02 * speed, speed + 0.02 * rush, angle + 0.02 * spin, spin + 0.02 * turn
        fallen = (abs(state[0]) > 2.4) | (abs(state[2]) > 0.2095)
        return tuple(np.where(fallen, *pair) for pair in zip(CartPole.start, state, strict=True)), fallen


class Chase:
    start = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0

    @staticmethod
    def sense(np, state):
        x, y, z, vx, vy, vz, bait_x, bait_y = state
        return bait_x - x, bait_y - y, -z, vx, vy, vz, bait_x, bait_y, x * x + y * y, vx * vx + vy * vy + vz * vz

    @staticmethod
    def act(np, state, outputs):
        x, y, z, *velocity, bait_x, bait_y = state
        vx, vy, vz = (0.9 * speed + 0.1 * thrust for speed, thrust in zip(velocity, outputs, strict=True))
        x, y, z = (np.clip(place, -2.0, 2.0) for place in (x + 0.05 * vx, y + 0.05 * vy, z + 0.05 * vz))
        bait_x, bait_y = 0.9992 * bait_x - 0.04 * bait_y, 0.04 * bait_x + 0.9992 * bait_y
        return (x, y, z, vx, vy, vz, bait_x, bait_y), 1 / (1 + (bait_x - x) ** 2 + (bait_y - y) ** 2 + z**2)


TASKS = {"cart-pole": CartPole, "chase": Chase}


@functools.cache
def _program(task_name, recurrent, way):
    import jax
    from jax import numpy as jnp

    task = TASKS[task_name]

    def layer(weights, bias, signals):
        """`weights` is [source, unit]."""
        if way.layers == "unrolled":
            return jnp.tanh(sum((row * signal for row, signal in zip(weights, signals, strict=True)), bias))
        signals = jnp.stack(signals) if isinstance(signals, tuple) else signals
        return jnp.tanh(bias + (signals @ weights if way.layers == "matmul" else (weights * signals[:, None]).sum(0)))

    def tick(brain, carried):
        state, memory, score = carried
        first, first_bias, second, second_bias = brain
        inputs = task.sense(jnp, state)
        if recurrent:
            inputs = (*inputs, *memory) if way.layers == "unrolled" else jnp.concatenate([jnp.stack(inputs), memory])
        hidden = layer(first, first_bias, inputs)
        if way.layers == "unrolled" and len(hidden) > 32:
            outputs = jnp.tanh(second_bias + (second * hidden[:, None]).sum(0))
        else:
            outputs = layer(second, second_bias, hidden)
        state, reward = task.act(jnp, state, outputs)
        return state, hidden if recurrent else memory, score + reward

    axis = -1 if way.brains_last else 0
    tick_all = jax.vmap(tick, axis, axis)

    def play(brains):
        zeros = jnp.zeros(brains[1].shape[axis])
        first = tuple(zeros + value for value in task.start), jnp.zeros_like(brains[1]) if recurrent else zeros, zeros
        return jax.lax.scan(lambda carried, _: (tick_all(brains, carried), None), first, length=TICKS)[0][2]

    return jax.jit(lambda chunks: jax.lax.map(play, chunks))


def run(task, recurrent, layers, way):
    """Each brain's score, and the CPU time of a call. `layers` are two arrays [brain, unit, bias and sources]."""
    import jax

    parts = [part for layer in layers for part in (layer[:, :, 1:].swapaxes(1, 2), layer[:, :, 0])]
    parts = [part.reshape(way.chunks, -1, *part.shape[1:]) for part in parts]
    parts = [np.moveaxis(part, 1, -1) if way.brains_last else part for part in parts]
    chunks = jax.block_until_ready(tuple(jax.numpy.asarray(np.ascontiguousarray(part, np.float32)) for part in parts))
    program = _program(task, recurrent, way)
    program(chunks).block_until_ready()
    started = time.process_time()
    scores = program(chunks).block_until_ready()
    return np.asarray(scores).ravel(), time.process_time() - started
