"""Painting a scene: its floor and layers, walls and entities."""

import math

import numpy as np

from ...ecs import Grid
from .camera import Lens
from .canvas import Box, Canvas
from .colours import Theme, mix
from .raster import tint
from .scene import Crowd, Scene
from .sight_lines import paint_sight_lines
from .styles import LEVELS


def paint_arena(
    canvas: Canvas, scene: Scene, lens: Lens, theme: Theme, lines: bool = False, chosen: int | None = None
) -> None:
    """With `lines`, everyone's lines of sight; those of the entity with the `chosen` id in any case."""
    arena = lens.arena(scene)
    inside = canvas.within(arena)
    _paint_floor(inside, scene, lens, theme)
    canvas.outline(arena, theme.rule)
    for style, ends in scene.walls:
        size = style.amounts.get("size")
        width = max(size * lens.scale, 1.0) if isinstance(size, float) else 3.0
        canvas.lines(ends * lens.scale + (lens.left, lens.top) * 2, style.colour, width)
    paint_sight_lines(inside, scene, lens, theme, lines, chosen)
    # However small they are, entities stay visible: the more so, the fewer they are.
    room = arena.width * arena.height / max(sum(len(crowd.x) for crowd in scene.crowds), 1)
    least = min(max(0.12 * math.sqrt(room), 0.6), 2.5)
    for crowd in scene.crowds:
        _paint_crowd(inside if scene.wraps else canvas, scene, crowd, lens, least)


def _paint_floor(canvas: Canvas, scene: Scene, lens: Lens, theme: Theme) -> None:
    left, top, right, bottom = canvas.clip
    on_grid = isinstance(scene.space, Grid)
    if scene.layers and canvas.area.size:
        cell, shape = 1.0 if on_grid else scene.space.cell, scene.layers[0].values.shape
        places = lens.to_world(np.arange(left, right) + 0.5, np.arange(top, bottom) + 0.5)
        (xs, columns), (ys, rows) = (
            np.unique(np.clip(place // cell, 0, count - 1).astype(int), return_inverse=True)
            for place, count in zip(places, shape, strict=True)
        )
        cells = np.full((len(xs), len(ys)), theme.floor, np.uint32)  # only those under a pixel
        for layer in scene.layers:
            shares = (layer.values[xs][:, ys] - layer.low) / ((layer.high - layer.low) or 1.0)
            levels = (np.fmin(np.fmax(shares, 0.0), 1.0) * (LEVELS - 1) + 0.5).astype(np.uint8, order="C")
            tint(cells, levels, layer.style.colours, layer.style.opacities)
        canvas.area[:] = cells.T.take(columns, axis=1)[rows]
        return
    canvas.area[:] = theme.floor
    if on_grid and lens.scale >= 9:
        faint = mix(theme.floor, theme.ink, 0.08)
        for x in np.arange(left + (lens.left - left) % lens.scale, right, lens.scale).round():
            canvas.fill(Box(x, top, x + 1, bottom), faint)
        for y in np.arange(top + (lens.top - top) % lens.scale, bottom, lens.scale).round():
            canvas.fill(Box(left, y, right, y + 1), faint)


def _paint_crowd(canvas: Canvas, scene: Scene, crowd: Crowd, lens: Lens, least: float) -> None:
    x, y = lens.to_screen(crowd.x, crowd.y)
    radius = np.maximum(crowd.size * lens.scale / 2, least)
    canvas.marks(crowd.style.shape, x, y, radius, crowd.style.colour, crowd.degrees)
    if scene.wraps and len(x) and not isinstance(scene.space, Grid):  # what crosses an edge shows on the far side
        arena = lens.arena(scene)
        near = np.flatnonzero(~arena.inset(float(radius.max()) * 1.5).holds(x, y))
        radius, degrees = (part[near] if np.ndim(part) else part for part in (radius, crowd.degrees))
        x, y = x[near], y[near]
        far_x = x - np.copysign(arena.width, x - arena.centre[0])
        far_y = y - np.copysign(arena.height, y - arena.centre[1])
        for place in (far_x, y), (x, far_y), (far_x, far_y):
            canvas.marks(crowd.style.shape, *place, radius, crowd.style.colour, degrees)
