"""Painting what entities stand on: the layers, or else the lines of a grid."""

import functools

import numpy as np

from ...ecs import Grid
from . import hexagons
from .camera import Lens
from .canvas import Box, Canvas
from .colours import Theme, mix
from .raster import Clip, tile, tint
from .scene import Scene

_SMALLEST_RULED = 9  # pixels across a cell


def paint_floor(canvas: Canvas, scene: Scene, lens: Lens, theme: Theme) -> None:
    if not canvas.area.size:
        return
    if hexagons.is_hexagonal(scene.space):
        _paint_hexagons(canvas, scene, lens, theme)
    elif scene.layers:
        _paint_squares(canvas, scene, lens, theme)
    else:
        canvas.area[:] = theme.floor
        if isinstance(scene.space, Grid) and lens.scale >= _SMALLEST_RULED:
            _rule_squares(canvas, lens, mix(theme.floor, theme.ink, 0.08))


def _colours(scene: Scene, columns: np.ndarray, rows: np.ndarray, floor: int) -> np.ndarray:
    """Of the cells in these columns and rows, `[column, row]`."""
    cells = np.full((len(columns), len(rows)), floor, np.uint32)
    for shading, values in scene.layers:
        levels = shading.levels(values.take(columns, 0).take(rows, 1))
        tint(cells, levels, shading.palette.colours, shading.palette.opacities)
    return cells


def _pixel_places(lens: Lens, clip: Clip) -> tuple[np.ndarray, np.ndarray]:
    left, top, right, bottom = clip
    return lens.to_world(np.arange(left, right) + 0.5, np.arange(top, bottom) + 0.5)


def _paint_squares(canvas: Canvas, scene: Scene, lens: Lens, theme: Theme) -> None:
    (xs, columns), (ys, rows) = (  # only the cells under a pixel
        np.unique(np.clip(place // scene.space.layer_cell, 0, count - 1).astype(int), return_inverse=True)
        for place, count in zip(_pixel_places(lens, canvas.clip), scene.layers[0][1].shape, strict=True)
    )
    tile(canvas.pixels, canvas.clip, _colours(scene, xs, ys, theme.floor), columns, rows)


def _rule_squares(canvas: Canvas, lens: Lens, colour: int) -> None:
    left, top, right, bottom = canvas.clip
    for x in np.arange(left + (lens.left - left) % lens.scale, right, lens.scale).round():
        canvas.fill(Box(x, top, x + 1, bottom), colour)
    for y in np.arange(top + (lens.top - top) % lens.scale, bottom, lens.scale).round():
        canvas.fill(Box(left, y, right, y + 1), colour)


def _paint_hexagons(canvas: Canvas, scene: Scene, lens: Lens, theme: Theme) -> None:
    columns, rows, cells = _hexagons_in_view(lens, canvas.clip, scene.space.width, scene.space.height)
    canvas.area[:] = np.append(_colours(scene, columns, rows, theme.floor), np.uint32(theme.page)).take(cells)
    if lens.scale >= _SMALLEST_RULED:
        corners = lens.to_screen(*hexagons.outlines(*np.meshgrid(columns, rows)))
        canvas.curves(*corners, mix(theme.floor, theme.ink, 0.12))


@functools.lru_cache(maxsize=1)
def _hexagons_in_view(lens: Lens, clip: Clip, width: int, height: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns and rows under a pixel, and each pixel's place in a flat table of those; -1 off the grid."""
    x, y = _pixel_places(lens, clip)
    column, row = hexagons.cells_at(x[None, :], y[:, None])
    inside = (column >= 0) & (column < width) & (row >= 0) & (row < height)
    columns, rows = np.unique(column[inside]), np.unique(row[inside])
    return columns, rows, np.where(inside, columns.searchsorted(column) * len(rows) + rows.searchsorted(row), -1)
