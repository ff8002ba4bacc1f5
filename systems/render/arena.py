"""Painting a scene: its floor and layers, links, walls and entities."""

import math
from typing import Any

import numpy as np

from ...ecs import Grid
from .camera import Lens
from .canvas import Canvas
from .colours import Theme
from .floor import paint_floor
from .hexagons import is_hexagonal
from .links import paint_links
from .scene import Crowd, Scene
from .sight_lines import paint_sight_lines


def paint_arena(
    canvas: Canvas, scene: Scene, lens: Lens, theme: Theme, lines: bool = False, chosen: int | None = None
) -> None:
    """With `lines`, everyone's lines of sight; those of the entity with the `chosen` id in any case."""
    arena = lens.arena(scene)
    inside = canvas.within(arena)
    paint_floor(inside, scene, lens, theme)
    if not is_hexagonal(scene.space):
        canvas.outline(arena, theme.rule)
    for links in scene.links:
        paint_links(inside, scene, links, lens)
    for walls in scene.walls:
        width = 3.0 if walls.width is None else np.maximum(walls.width * lens.scale, 1.0)
        canvas.lines(walls.ends * lens.scale + (lens.left, lens.top) * 2, walls.colours, width)
    paint_sight_lines(inside, scene, lens, theme, lines, chosen)
    # However small they are, entities stay visible: the more so, the fewer they are.
    room = arena.width * arena.height / max(sum(len(crowd.x) for crowd in scene.crowds), 1)
    least = min(max(0.12 * math.sqrt(room), 0.6), 2.5)
    for crowd in scene.crowds:
        _paint_crowd(inside if scene.wraps else canvas, scene, crowd, lens, least)


def _paint_crowd(canvas: Canvas, scene: Scene, crowd: Crowd, lens: Lens, least: float) -> None:
    radius = np.maximum(crowd.size * lens.scale / 2, least)
    x, y = lens.to_screen(crowd.x, crowd.y)
    for shape, which in crowd.shapes:
        is_tile = shape == scene.cell_shape and np.ndim(crowd.size) == 0 and crowd.size == 1
        parts = x, y, radius + 0.4 * is_tile, crowd.colours, crowd.degrees  # tiles overlap, or their seams would show
        _paint_marks(canvas, scene, lens, shape, *_some(parts, which))


def _paint_marks(canvas: Canvas, scene: Scene, lens: Lens, shape: str, *parts: Any) -> None:
    canvas.marks(shape, *parts)
    x, y, radius, *_ = parts
    if scene.wraps and len(x) and not isinstance(scene.space, Grid):  # what crosses an edge shows on the far side
        arena = lens.arena(scene)
        x, y, *rest = _some(parts, np.flatnonzero(~arena.inset(float(radius.max()) * 1.5).holds(x, y)))
        far_x = x - np.copysign(arena.width, x - arena.centre[0])
        far_y = y - np.copysign(arena.height, y - arena.centre[1])
        for place in (far_x, y), (x, far_y), (far_x, far_y):
            canvas.marks(shape, *place, *rest)


def _some(parts: tuple[Any, ...], which: Any) -> list[Any]:
    return [part[which] if np.ndim(part) else part for part in parts]
