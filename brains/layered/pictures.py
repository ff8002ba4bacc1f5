"""The stages of convolution and pooling. A picture's signals lie cell by cell, with each cell's planes together.

A block of a convolution's planes has a row of biases, then a row for each place in its patch and each plane there.
"""

from collections.abc import Iterator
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


def starting_from_biases(blocks: Blocks, block_rows: int, target: Picture) -> Stage:
    (at, like, number), (first, made, across, down) = blocks, target
    lanes = len(like)

    def start(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        for cell in range(across * down):
            for block in range(number):
                store(load(like, rows, at + block * block_rows * lanes), signals, first + cell * made + block * lanes)

    return start


def gathering(blocks: Blocks, source: Picture, patch: Patch, target: Picture) -> Stage:
    """Each place in the patch adds to all the cells in turn, so that no sum waits for the one before."""
    (at, like, number), (start, planes, width, height), (first, made, across, down) = blocks, source, target
    (size_x, size_y), (stride_x, stride_y), (pad_x, pad_y) = patch
    lanes, places = len(like), size_x * size_y
    sweeps = np.array(  # for each place: its first signal and first cell, and how many cells it has across and down
        [
            (start + (x * height + y) * planes, first + (column * down + line) * made, columns, lines)
            for x, column, columns in _within(size_x, stride_x, pad_x, width, across)
            for y, line, lines in _within(size_y, stride_y, pad_y, height, down)
        ],
        np.uint32,
    )

    def gather(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        for block in range(number):
            for place in range(places):
                weights = span(rows, at + lanes * (block * (1 + places * planes) + 1 + place * planes), lanes * planes)
                corner, first_cell = int(sweeps[place, 0]), int(sweeps[place, 1]) + block * lanes
                for _ in range(int(sweeps[place, 2])):
                    seen, cell = corner, first_cell
                    for _ in range(int(sweeps[place, 3])):
                        total = add_products(load(like, signals, cell), weights, 0, span(signals, seen, planes), None)
                        store(total, signals, cell)
                        seen, cell = seen + stride_y * planes, cell + made
                    corner, first_cell = corner + stride_x * height * planes, first_cell + down * made

    return gather


def _within(size: int, stride: int, padding: int, side: int, patches: int) -> Iterator[tuple[int, int, int]]:
    """For each place along a patch: its first cell that is no padding, the patch of that, and how many there are."""
    for place in range(size):
        inside = [patch for patch in range(patches) if 0 <= patch * stride + place - padding < side]
        yield (inside[0] * stride + place - padding, inside[0], len(inside)) if inside else (0, 0, 0)


def scattering(blocks: Blocks, source: Picture, before: int, planes: int, patch: Patch, target: Picture) -> Stage:
    """Each input that is not 0 adds to the cells whose patches it is in, since most of what a creature sees is empty.

    `source` lies among the inputs, plane by plane. It has some of all the `planes`, after those `before` it. Where a
    patch is missing, the sum goes to a spare cell after the last, which is quicker than a branch that is often wrong.
    """
    (at, like, number), (start, own, width, height), (first, made, across, down) = blocks, source, target
    (size_x, size_y), (stride_x, stride_y), (pad_x, pad_y) = patch
    lanes, count, spare = len(like), own * width * height, across * down * made
    block_length, room = lanes * (1 + size_x * size_y * planes), count + SPILL
    columns = _patches_with(size_x, stride_x, pad_x, width, across, (down * made, lanes * size_y * planes), spare)
    lines = _patches_with(size_y, stride_y, pad_y, height, down, (made, lanes * planes), spare)
    reach_x, reach_y = columns.shape[1], lines.shape[1]

    def scatter(rows: _Array, signals: _Array, state: _Array, inputs: _Array, outputs: _Array) -> None:
        seen = span(inputs, start, count)
        for place in nonzero(seen, scratch(room)):
            value, x, y = seen[place], int(place) // height % width, int(place) % height
            plane = at + lanes * (1 + before + int(place) // (width * height))
            for i in range(reach_x):
                for j in range(reach_y):
                    cell = first + min(int(columns[x, i, 0]) + int(lines[y, j, 0]), spare)
                    row = plane + int(columns[x, i, 1]) + int(lines[y, j, 1])
                    for block in range(number):
                        added = load(like, rows, row + block * block_length) * value
                        store(load(like, signals, cell + block * lanes) + added, signals, cell + block * lanes)

    return scatter


def _patches_with(
    size: int, stride: int, padding: int, side: int, patches: int, scales: tuple[int, int], spare: int
) -> _Array:
    """For each cell along a side, the patches that it is in and its place in each, both multiplied by `scales`."""
    last, place = np.divmod(np.arange(side)[:, None] + padding, stride)
    back = np.arange(-(-size // stride))
    pairs = np.stack([last - back, place + back * stride], axis=-1)
    exists = ((pairs >= 0) & (pairs < (patches, size))).all(axis=-1, keepdims=True)
    return np.where(exists, pairs * scales, (spare, 0)).astype(np.uint32)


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
