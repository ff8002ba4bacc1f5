"""Painting links: lines between entities, which take the short way over a wrapped edge."""

from typing import Any

import numpy as np

from .camera import Lens
from .canvas import Canvas
from .scene import Lines, Scene

_MOST_ARROWS = 2000


def paint_links(canvas: Canvas, scene: Scene, links: Lines, lens: Lens) -> None:
    starts, ends = links.ends[:, :2], links.ends[:, 2:]
    ways = scene.shortest(ends - starts)
    crossing = np.flatnonzero((abs(starts + ways - ends) > 1e-9 * scene.width).any(axis=1))
    which = np.concatenate([np.arange(len(ways)), crossing])  # one that crosses an edge is drawn from both its ends
    starts = np.concatenate([starts, (ends - ways)[crossing]]) * lens.scale + (lens.left, lens.top)
    ways = ways[which] * lens.scale
    widths: Any = 1.3 if links.width is None else np.maximum(links.width * lens.scale, 1.0)
    colours, widths = (part[which] if np.ndim(part) else part for part in (links.colours, widths))
    # The more ink there is, the fainter each line, or a dense network would be one blot.
    arena = lens.arena(scene)
    cover = np.nansum(np.hypot(*ways.T) * widths) / (arena.width * arena.height)
    canvas.lines(np.hstack([starts, starts + ways]), colours, widths, np.clip(0.3 / (cover or 1), 0.04, 0.9))
    if links.directed and len(links.ends) <= _MOST_ARROWS:
        radius = np.minimum(3 + 1.2 * widths, np.hypot(*ways.T) / 6)
        x, y = (starts + 0.62 * ways).T
        canvas.marks("boid", x, y, radius, colours, np.degrees(np.arctan2(ways[:, 1], ways[:, 0])))
