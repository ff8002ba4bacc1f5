"""Compiled loops that paint antialiased shapes from arrays. A pixel is a uint32 whose bytes are blue, green, red, 255.

That is the order of a screen, so the window copies a frame without converting it. Each loop takes `clip`,
the (left, top, right, bottom) that it may touch, and paints nothing for a NaN.
"""

import math

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True, error_model="numpy")
inlined = njit(inline="always")

Clip = tuple[int, int, int, int]
Edge = tuple[float, float, float]

SMALLEST_SHAPE = 1.6
"""Below this radius in pixels, no outline could be made out, so every shape is a dot."""
_LARGEST_SPECK = 0.8


@inlined
def _spread(pixel: int) -> int:
    """With a spare byte above each channel, so that one multiplication mixes all three."""
    return (pixel & 0xFF00FF) | (pixel & 0xFF00) << 24


@inlined
def _mix(under: int, over: int, cover: float) -> int:
    below = _spread(under)
    mixed = ((below << 8) + (_spread(over) - below) * int(cover * 256.0)) >> 8
    return 0xFF000000 | (mixed & 0xFF00FF) | (mixed >> 24 & 0xFF00)


@inlined
def _share(value: float) -> float:
    return min(1.0, max(0.0, value))


@inlined
def _span(low: float, high: float, first: int, last: int) -> tuple[int, int]:
    """The pixels from `first` to before `last` whose centres lie between `low` and `high`."""
    if not (low < last and high > first):
        return 0, 0
    return int(max(low + 0.5, first)), int(min(high + 0.5, last))


@inlined
def _speck(pixels: np.ndarray, x: float, y: float, radius: float, colour: int) -> None:
    """A dot that hardly reaches beyond the four pixels about it. Loops of a fixed length take under half the time."""
    for down in range(2):
        for across in range(2):
            row, column = np.uint64(int(y) + down), np.uint64(int(x) + across)
            depth = radius - math.sqrt((int(x) + across - x) ** 2 + (int(y) + down - y) ** 2)
            pixels[row, column] = _mix(pixels[row, column], colour, _share(depth + 0.5))


@compiled
def marks(
    pixels: np.ndarray,
    clip: Clip,
    xs: np.ndarray,
    ys: np.ndarray,
    radii: np.ndarray,
    degrees: np.ndarray,
    edges: tuple[Edge, Edge, Edge],
    reach: float,
    colours: np.ndarray,
    rim: float,
) -> None:
    """Discs, or shapes that are mirrored about their heading and have three `edges` on each side.

    An edge is its outward normal (ahead, aside) and its distance in radii. No corner is over `reach` radii out;
    a reach of 1 means a disc. A large shape's outline is darker by the share `rim`.
    """
    front, side, back = edges
    for i in range(len(xs)):
        x, y, radius = xs[i] - 0.5, ys[i] - 0.5, radii[i]
        if radius < _LARGEST_SPECK and clip[0] <= x < clip[2] - 1 and clip[1] <= y < clip[3] - 1:
            _speck(pixels, x, y, radius, np.int64(colours[i]))
            continue
        is_disc = reach == 1.0 or radius < SMALLEST_SHAPE
        extent = radius * (1.0 if is_disc else reach) + 0.5
        left, right = _span(xs[i] - extent, xs[i] + extent, clip[0], clip[2])
        top, bottom = _span(ys[i] - extent, ys[i] + extent, clip[1], clip[3])
        if left >= right or top >= bottom or not radius < 1e9:
            continue
        cos = sin = 0.0
        if not is_disc:
            cos, sin = math.cos(math.radians(degrees[i])), math.sin(math.radians(degrees[i]))
        rim_width, colour = min(1.5, (radius - 5.0) * 0.12), np.int64(colours[i])
        dark = _mix(colour, 0, rim)
        for row in range(np.uint64(top), np.uint64(bottom)):
            dy = row - y
            for column in range(np.uint64(left), np.uint64(right)):
                dx = column - x
                if is_disc:
                    depth = radius - math.sqrt(dx * dx + dy * dy)
                else:
                    ahead, aside = dx * cos + dy * sin, abs(dy * cos - dx * sin)
                    depth = min(
                        front[2] * radius - front[0] * ahead - front[1] * aside,
                        side[2] * radius - side[0] * ahead - side[1] * aside,
                        back[2] * radius - back[0] * ahead - back[1] * aside,
                    )
                paint = colour
                if rim_width > 0.0:
                    paint = _mix(dark, colour, _share(depth + 0.5 - rim_width))
                pixels[row, column] = _mix(pixels[row, column], paint, _share(depth + 0.5))


@compiled
def lines(
    pixels: np.ndarray, clip: Clip, ends: np.ndarray, widths: np.ndarray, colours: np.ndarray, opacity: float
) -> None:
    """Round-ended lines, one for each (x1, y1, x2, y2)."""
    for i in range(len(ends)):
        half, colour = widths[i] / 2 + 0.5, np.int64(colours[i])
        x, y = ends[i, 0], ends[i, 1]
        dx, dy = ends[i, 2] - x, ends[i, 3] - y
        squared = dx * dx + dy * dy + 1e-12
        if not squared < math.inf:
            continue
        top, bottom = _span(min(y, y + dy) - half, max(y, y + dy) + half, clip[1], clip[3])
        for row in range(top, bottom):
            down = row + 0.5 - y
            first, last = 0.0, 1.0  # the part of the line that can touch this row
            if abs(dy) > 1e-9:
                first, last = max(0.0, min(1.0, (down - half) / dy)), max(0.0, min(1.0, (down + half) / dy))
            low, high = x + min(first * dx, last * dx), x + max(first * dx, last * dx)
            left, right = _span(low - half, high + half, clip[0], clip[2])
            for column in range(left, right):
                across = column + 0.5 - x
                along = max(0.0, min(1.0, (across * dx + down * dy) / squared))
                cover = half - math.sqrt((across - along * dx) ** 2 + (down - along * dy) ** 2)
                if cover > 0.0:
                    pixels[row, column] = _mix(pixels[row, column], colour, min(cover, 1.0) * opacity)


@compiled
def sectors(pixels: np.ndarray, clip: Clip, fans: np.ndarray, colour: int, opacity: float) -> None:
    """Faint fills, one for each (x, y, radius, heading, half angle). Their outlines hide their hard edges."""
    for i in range(len(fans)):
        x, y, radius = fans[i, 0], fans[i, 1], fans[i, 2]
        cos, sin = math.cos(math.radians(fans[i, 3])), math.sin(math.radians(fans[i, 3]))
        least = math.cos(math.radians(fans[i, 4])) if fans[i, 4] < 180 else -2.0
        left, right = _span(x - radius, x + radius, clip[0], clip[2])
        top, bottom = _span(y - radius, y + radius, clip[1], clip[3])
        for row in range(top, bottom):
            for column in range(left, right):
                dx, dy = column + 0.5 - x, row + 0.5 - y
                distance = math.sqrt(dx * dx + dy * dy)
                if distance <= radius and dx * cos + dy * sin >= least * distance:
                    pixels[row, column] = _mix(pixels[row, column], colour, opacity)


@compiled
def stencil(pixels: np.ndarray, clip: Clip, x: int, y: int, mask: np.ndarray, colour: int) -> None:
    """Paint through a mask of bytes whose top left corner is at (x, y)."""
    for row in range(max(y, clip[1]), min(y + mask.shape[0], clip[3])):
        for column in range(max(x, clip[0]), min(x + mask.shape[1], clip[2])):
            pixels[row, column] = _mix(pixels[row, column], colour, mask[row - y, column - x] / 255)


@compiled
def tint(cells: np.ndarray, levels: np.ndarray, colours: np.ndarray, opacities: np.ndarray) -> None:
    """Lay the colour of each cell's level over it."""
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            level = levels[row, column]
            cells[row, column] = _mix(cells[row, column], colours[level], opacities[level])


@compiled
def graded(values: np.ndarray, low: float, span: float, top: int) -> np.ndarray:
    """Each value's level, from 0 at `low` to `top` at `low + span`. That of a NaN is 0."""
    levels = np.empty(len(values), np.int32)
    for i in range(len(values)):
        share = (values[i] - low) / span
        levels[i] = int(min(share, 1.0) * top + 0.5) if share > 0.0 else 0
    return levels


@compiled
def tile(pixels: np.ndarray, clip: Clip, cells: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> None:
    """Give each pixel the colour `cells[column, row]`, by the column of its x and the row of its y."""
    for y in range(len(rows)):
        line = pixels[clip[1] + y, clip[0] :]
        for x in range(len(columns)):
            line[x] = cells[columns[x], rows[y]]
