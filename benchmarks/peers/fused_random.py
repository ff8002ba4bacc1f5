"""Random draws for the hand-fused loops: wyrand, whose one word of state is passed along and so stays in a register.

The loops that use this file are not cached, because numba's cache would not notice an edit here.
"""

import math

import numpy as np
from llvmlite import ir
from numba import float64, int64, njit, uint64
from numba.extending import intrinsic

LAYERS = 256
TAIL_START, LAYER_AREA = 3.6541528853610088, 0.00492867323399  # Marsaglia and Tsang's, for 256 layers


def _ziggurat_edges() -> np.ndarray:
    edges = [LAYER_AREA / math.exp(-0.5 * TAIL_START**2), TAIL_START]
    while len(edges) < LAYERS:
        edges.append(math.sqrt(-2 * math.log(LAYER_AREA / edges[-1] + math.exp(-0.5 * edges[-1] ** 2))))
    return np.array([*edges, 0.0])


EDGES = _ziggurat_edges()
HEIGHTS = np.exp(-0.5 * EDGES**2)


def first_state(seed: int) -> np.uint64:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]


@intrinsic
def _folded_product(typing_context, a, b):
    """The high half of the 128-bit product, xor its low half."""

    def generate(context, builder, signature, arguments):
        wide, word = ir.IntType(128), ir.IntType(64)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        return builder.xor(builder.trunc(builder.lshr(product, wide(64)), word), builder.trunc(product, word))

    return uint64(uint64, uint64), generate


@njit(forceinline=True)
def bits(state):
    state += uint64(0xA0761D6478BD642F)
    return state, _folded_product(state, state ^ uint64(0xE7037ED1A0B428DB))


@njit(forceinline=True)
def halves(state):
    """Two 32-bit draws."""
    state, word = bits(state)
    return state, word >> uint64(32), word & uint64(0xFFFFFFFF)


@njit(forceinline=True)
def scaled(half, count):
    """A 32-bit draw as an index below `count`. It is unsigned, which spares numba's test for negative indices."""
    return (half * uint64(count)) >> uint64(32)


@njit(forceinline=True)
def below(state, count):
    state, half, _ = halves(state)
    return state, scaled(half, count)


@njit(forceinline=True)
def uniform(state):
    state, word = bits(state)
    return state, float64(int64(word >> uint64(11))) * 2.0**-53


@njit(forceinline=True)
def _ziggurat_point(state):
    state, word = bits(state)
    layer = word & uint64(LAYERS - 1)
    return state, layer, float64(int64(word) >> 11) * 2.0**-52 * EDGES[layer]


@njit(error_model="numpy")
def _normal_near_edge(state, layer, x):
    while abs(x) >= EDGES[layer + uint64(1)]:
        state, u = uniform(state)
        if layer == 0:
            while True:
                state, v = uniform(state)
                beyond = -math.log(1.0 - u) / TAIL_START
                if -2.0 * math.log(1.0 - v) > beyond * beyond:
                    return state, math.copysign(TAIL_START + beyond, x)
                state, u = uniform(state)
        if HEIGHTS[layer] + u * (HEIGHTS[layer + uint64(1)] - HEIGHTS[layer]) < math.exp(-0.5 * x * x):
            break
        state, layer, x = _ziggurat_point(state)
    return state, x


@njit(forceinline=True)
def normal(state):
    state, layer, x = _ziggurat_point(state)
    if abs(x) < EDGES[layer + uint64(1)]:
        return state, x
    return _normal_near_edge(state, layer, x)
