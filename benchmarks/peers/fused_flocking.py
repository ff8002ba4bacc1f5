"""Flocking as one hand-fused numba loop.

Positions are also kept as 16-bit fractions of the side, whose overflow is the wrap. A vector comparison of those finds
the birds in a box round the sight circle, 64 at a time, and only they get the exact float64 test. The cost grows with
the square of the flock, but for a few hundred birds it is less than a cell list's.
"""

import math

import numpy as np
from llvmlite import ir
from numba import int64, njit, uint16, uint64
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from .fused_random import below, first_state, uniform
from .outcome import Outcome
from .rules import ALIGNMENT, COHESION, SEPARATION, SEPARATION_DISTANCE, Flocking

BIRD = np.dtype([("x", "f8"), ("y", "f8"), ("vx", "f8"), ("vy", "f8")])
BLOCK, UNROLL = 64, 8
ONE = np.uint64(1)


@intrinsic
def _within(typing_context, values, start, low, span):
    """Bit k says whether values[start + k] - low, in 16 bits, is at most `span`."""

    def generate(context, builder, signature, arguments):
        array, offset, *bounds = arguments
        vector, index = ir.VectorType(ir.IntType(16), BLOCK), ir.IntType(32)
        first_lane = ir.VectorType(index, BLOCK)(None)
        lows, spans = (
            builder.shuffle_vector(builder.insert_element(vector(None), bound, index(0)), vector(None), first_lane)
            for bound in bounds
        )
        data = context.make_array(signature.args[0])(context, builder, array).data
        block = builder.load(builder.bitcast(builder.gep(data, [offset]), vector.as_pointer()), align=2)
        return builder.bitcast(builder.icmp_unsigned("<=", builder.sub(block, lows), spans), ir.IntType(BLOCK))

    return uint64(values, int64, uint16, uint16), generate


@intrinsic
def _bit_count(typing_context, word):
    return uint64(uint64), lambda context, builder, signature, arguments: builder.ctpop(*arguments)


@njit(forceinline=True)
def _wrapped(offset, side):
    return offset - side * np.rint(offset * (1.0 / side))


@njit(error_model="numpy")
def _simulate(state, ticks, side, count, radius):
    blocks = (count + BLOCK - 1) // BLOCK
    birds, order = np.empty(count, BIRD), np.arange(count).astype(np.uint32)
    coarse_x, coarse_y = np.zeros(blocks * BLOCK, np.uint16), np.zeros(blocks * BLOCK, np.uint16)
    present, candidates = np.zeros(blocks, np.uint64), np.empty(count + UNROLL, np.uint32)
    scale = 65536 / side
    reach = int(radius * scale) + 2  # with room for the rounding of both positions
    span = uint16(min(2 * reach, 65535))
    for row in range(count):
        bird = birds[row]
        state, x = uniform(state)
        state, y = uniform(state)
        state, vx = uniform(state)
        state, vy = uniform(state)
        bird.x, bird.y, bird.vx, bird.vy = x * side, y * side, 2.0 * vx - 1.0, 2.0 * vy - 1.0
        coarse_x[row], coarse_y[row] = int(bird.x * scale), int(bird.y * scale)
        present[row // BLOCK] |= ONE << uint64(row % BLOCK)

    sightings = 0
    for _ in range(ticks):
        for turn in range(count):
            state, pick = below(state, count - turn)
            pick += uint64(turn)
            row = order[pick]
            order[pick], order[turn] = order[turn], row
            bird = birds[row]

            low_x, low_y = uint16(coarse_x[row] - reach), uint16(coarse_y[row] - reach)
            own_block, own_bit = row // BLOCK, ONE << uint64(row % BLOCK)
            found = uint64(0)
            for block in range(blocks):
                start = block * BLOCK
                near = _within(coarse_x, start, low_x, span) & _within(coarse_y, start, low_y, span) & present[block]
                near ^= own_bit * uint64(block == own_block)
                slot = found
                found += _bit_count(near)
                while True:  # writing a few rows too many costs less than a mispredicted branch
                    for _ in range(UNROLL):
                        candidates[slot] = start + int64(trailing_zeros(near))
                        slot += ONE
                        near &= near - ONE
                    if not near:
                        break

            seen, steer_x, steer_y = 0, 0.0, 0.0
            for index in range(found):
                other = birds[candidates[index]]
                dx, dy = _wrapped(other.x - bird.x, side), _wrapped(other.y - bird.y, side)
                squared = dx * dx + dy * dy
                sees = int64(squared <= radius * radius)
                pull = COHESION - SEPARATION * (squared < SEPARATION_DISTANCE * SEPARATION_DISTANCE)
                steer_x += sees * (pull * dx + ALIGNMENT * other.vx)
                steer_y += sees * (pull * dy + ALIGNMENT * other.vy)
                seen += sees
            sightings += seen

            # Scaling the velocity by the count gives the same direction as dividing the steer by it.
            vx, vy = bird.vx * max(seen, 1) + steer_x, bird.vy * max(seen, 1) + steer_y
            speed = math.sqrt(vx * vx + vy * vy)
            bird.vx, bird.vy = vx / speed, vy / speed
            x, y = bird.x + bird.vx, bird.y + bird.vy
            if not (0.0 <= x < side and 0.0 <= y < side):
                x, y = x % side, y % side
            bird.x, bird.y = x, y
            coarse_x[row], coarse_y[row] = int(x * scale), int(y * scale)

    total_x = total_y = 0.0
    for bird in birds:
        total_x += bird.vx
        total_y += bird.vy
    return math.hypot(total_x, total_y) / count, sightings


def run(seed: int, size: Flocking, ticks: int = 100) -> Outcome:
    polarisation, sightings = _simulate(first_state(seed), ticks, float(size.side), size.birds, float(size.radius))
    agent_steps = size.birds * ticks
    return Outcome(agent_steps, {"polarisation": polarisation, "neighbours": sightings / max(agent_steps, 1)})
