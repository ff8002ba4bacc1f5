"""What "Toggle lines" shows: field of view, danger zone, body box, heading and the line to a target."""

import itertools

import numpy as np

from .camera import Lens
from .canvas import Box, Canvas
from .colours import ACCENT, Theme, mix, pixel
from .scene import Crowd, Scene

MOST_LINED = 200
"""Of each kind in view, only the oldest so many get lines. More would hide the arena."""
_MOST_FILLED = 12
_DANGER = pixel("#ff8c42")


def paint_sight_lines(
    canvas: Canvas, scene: Scene, lens: Lens, theme: Theme, everyone: bool, chosen: int | None
) -> None:
    if everyone:
        for crowd in scene.crowds:
            in_view = Box(*canvas.clip).inset(-1).holds(*lens.to_screen(crowd.x, crowd.y))
            _paint(canvas, scene, lens, theme, crowd, np.flatnonzero(in_view)[:MOST_LINED])
    if chosen is not None and (found := scene.find(chosen)):
        _paint(canvas, scene, lens, theme, found[0], np.array([found[1]]))


def _paint(canvas: Canvas, scene: Scene, lens: Lens, theme: Theme, crowd: Crowd, which: np.ndarray) -> None:
    if not len(which):
        return
    x, y, colour = crowd.x[which], crowd.y[which], mix(crowd.style.colour, theme.ink, 0.15)
    degrees, size = (np.broadcast_to(part, crowd.x.shape)[which] for part in (crowd.degrees, crowd.size))
    half = crowd.amount("half_angle", which)
    half = np.full(len(which), 180.0) if half is None else np.minimum(half, 180.0)
    few = len(which) <= _MOST_FILLED
    crosses = scene.wraps and scene.space.see_across
    curves, fans = [], []  # in world units, each with a row for each entity

    for part, paint in ("sight", colour), ("danger", _DANGER):
        if (radius := crowd.amount(part, which)) is not None:
            turns = np.radians(degrees[:, None] + half[:, None] * np.linspace(-1, 1, 65 if few else 33))
            arc_x, arc_y = x[:, None] + radius[:, None] * np.cos(turns), y[:, None] + radius[:, None] * np.sin(turns)
            hub_x, hub_y = np.where(half < 180, x, np.nan), np.where(half < 180, y, np.nan)
            outline = np.column_stack([hub_x, arc_x, hub_x]), np.column_stack([hub_y, arc_y, hub_y])
            curves.append((*outline, paint, 0.7 if few else 0.38))
            fans += [(radius, paint)] * few
    if (side := crowd.amount("body", which)) is not None:
        corners = side[:, None] / 2 * np.array([[[-1, 1, 1, -1, -1]], [[-1, -1, 1, 1, -1]]])
        curves.append((x[:, None] + corners[0], y[:, None] + corners[1], theme.ink, 0.6))
    if np.ndim(crowd.degrees):
        dx, dy = 1.8 * size * np.cos(np.radians(degrees)), 1.8 * size * np.sin(np.radians(degrees))
        curves.append((np.column_stack([x, x + dx]), np.column_stack([y, y + dy]), theme.ink, 0.8))
    if crowd.style.target:
        dx, dy = scene.shortest(scene.places(crowd.rows[crowd.style.target][which]) - np.column_stack([x, y])).T
        curves.append((np.column_stack([x, x + dx]), np.column_stack([y, y + dy]), ACCENT, 0.9))

    for across, down in itertools.product((-1, 0, 1) if crosses else (0,), repeat=2):
        shifted = Lens(lens.scale, *lens.to_screen(across * scene.period[0], down * scene.period[1]))
        for radius, paint in fans:
            canvas.sectors(np.column_stack([*shifted.to_screen(x, y), radius * lens.scale, degrees, half]), paint, 0.07)
        for xs, ys, paint, opacity in curves:
            canvas.curves(*shifted.to_screen(xs, ys), paint, 1.1, opacity)
