"""The stages of convolution and pooling. A picture's signals lie cell by cell, with each cell's planes together.

A block of a convolution's planes has a row of biases, then a row for each place in its patch and each plane there.
"""

from typing import NamedTuple

import numpy as np

from ...ecs.views.vec import Vec, add_products, at_least, load, nonzero, scratch, span, store
from .stages import SPILL, Blocks, Stage
from .units import WIDE, Activate

_Array = np.ndarray


class Picture(NamedTuple):
    start: int
    planes: int
    width: int
    height: int


class Patch(NamedTuple):
    """Each is a pair, for x and y."""

    size: tuple[int, int]
    stride: tuple[int, int]
    padding: tuple[int, int]


def convolving(blocks: Blocks, activate: Activate, source: Picture, patch: Patch, target: Picture) -> Stage:
    """Each cell gathers from its patch."""
    (at, like, number), (start, planes, width, height), (first, made, across, down) = blocks, source, target
    (size_x, size_y), (stride_x, stride_y), (pad_x, pad_y) = patch
    lanes = len(like)
    block_length = lanes * (1 + size_x * size_y * planes)

    def convolve(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        for cell in range(across * down):
            left, top = cell // down * stride_x - pad_x, cell % down * stride_y - pad_y
            for block in range(number):
                total = load(like, rows, at + block * block_length)
                for dx in range(size_x):
                    for dy in range(size_y):
                        if 0 <= left + dx < width and 0 <= top + dy < height:
                            row = at + block * block_length + lanes * (1 + (dx * size_y + dy) * planes)
                            seen = span(signals, start + ((left + dx) * height + top + dy) * planes, planes)
                            total = add_products(total, rows, row, seen, None)
                store(activate(total), signals, first + cell * made + block * lanes)

    return convolve


def starting_from_biases(blocks: Blocks, block_rows: int, target: Picture) -> Stage:
    (at, like, number), (first, made, across, down) = blocks, target
    lanes = len(like)

    def start(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        for cell in range(across * down):
            for block in range(number):
                store(load(like, rows, at + block * block_rows * lanes), signals, first + cell * made + block * lanes)

    return start


def scattering(blocks: Blocks, source: Picture, before: int, planes: int, patch: Patch, target: Picture) -> Stage:
    """Each input that is not 0 adds to the cells whose patches it is in, since most of what a creature sees is empty.

    `source` lies among the inputs, plane by plane. It has some of all the `planes`, after those `before` it.
    """
    (at, like, number), (start, own, width, height), (first, made, across, down) = blocks, source, target
    (size_x, size_y), (stride_x, stride_y), (pad_x, pad_y) = patch
    lanes, count = len(like), own * width * height
    block_length, room = lanes * (1 + size_x * size_y * planes), count + SPILL
    reach_x, reach_y = -(-size_x // stride_x), -(-size_y // stride_y)

    def scatter(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        seen = span(inputs, start, count)
        for place in nonzero(seen, scratch(room)):
            value, plane = seen[place], before + int(place) // (width * height)
            x, y = int(place) // height % width + pad_x, int(place) % height + pad_y
            for i in range(reach_x):
                column, dx, in_x = _patch_with(x, i, size_x, stride_x, across)
                for j in range(reach_y):
                    line, dy, in_y = _patch_with(y, j, size_y, stride_y, down)
                    cell = first + (column * down + line) * made
                    row = at + lanes * (1 + (dx * size_y + dy) * planes + plane)
                    for block in range(number):
                        added = load(like, rows, row + block * block_length) * (value * (in_x & in_y))
                        store(load(like, signals, cell + block * lanes) + added, signals, cell + block * lanes)

    return scatter


def _patch_with(x: int, back: int, size: int, stride: int, patches: int) -> tuple[int, int, bool]:
    """So many patches `back` from the last to begin by `x`: its number, the place of `x` in it, and if both exist.

    Those that do not are brought within range, to be given 0. That is quicker than a branch that is often misjudged.
    """
    patch, place = x // stride - back, x % stride + back * stride
    return min(max(patch, 0), patches - 1), min(place, size - 1), (patch >= 0) & (patch < patches) & (place < size)


def activating(activate: Activate, target: Picture) -> Stage:
    first, count = target.start, target.planes * target.width * target.height

    def fire(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        for at in range(first, first + count, len(WIDE)):
            store(activate(load(WIDE, signals, at)), signals, at)

    return fire


def pooling(like: Vec, largest: bool, source: Picture, patch: Patch, target: Picture) -> Stage:
    (start, planes, _, height), (first, _, across, down) = source, target
    (size_x, size_y), (stride_x, stride_y), _ = patch
    lanes, share = len(like), 1.0 if largest else 1 / (size_x * size_y)

    def pool(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        for x in range(across):
            for y in range(down):
                for plane in range(0, planes, lanes):
                    corner = start + (x * stride_x * height + y * stride_y) * planes + plane
                    total = load(like, signals, corner)
                    for place in range(1, size_x * size_y):
                        other = load(like, signals, corner + (place // size_y * height + place % size_y) * planes)
                        total = at_least(total, other) if largest else total + other
                    store(total * share, signals, first + (x * down + y) * planes + plane)

    return pool
