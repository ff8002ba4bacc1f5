"""Where a world's agents went, as a matplotlib figure."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...ecs import Grid, World
from .arena import paint_arena
from .camera import Camera
from .canvas import Canvas
from .colours import DARK, RISING, Theme, rgb
from .paths import Paths, trace_paths
from .scene import Scene

_TIME = LinearSegmentedColormap.from_list("time", RISING)


def draw_path(
    world: World, ticks: int | None = None, *, title: str | None = None, arena: int = 0, background: str = DARK
) -> Figure:
    """Step the world on, and draw the paths of the agents that it has now over the arena as it is now.

    A lone path is coloured by time, and several by kind.
    """
    Theme.on(background)  # a bad colour is refused before the world moves
    return draw_traced(trace_paths(world, ticks, arena), title, background)


def draw_traced(paths: Paths, title: str | None = None, background: str = DARK) -> Figure:
    start, duration = paths.scene(), paths.ticks
    backdrop = _backdrop(start, Theme.on(background))
    figure = Figure(figsize=(6.6, np.clip(5.4 * start.height / start.width, 2, 8) + 0.8), dpi=150, layout="compressed")
    axes = figure.add_subplot(xticks=[], yticks=[])
    axes.imshow(backdrop, extent=(0, start.width, start.height, 0), interpolation="antialiased")
    axes.set(xlim=(0, start.width), ylim=(start.height, 0))
    if title:
        axes.set_title(title, parse_math=False)
    alone, key = sum(len(traced.places) for traced in paths.tracks) == 1, []
    ending: dict[str, Any] = {"marker": "X", "markeredgecolor": "black", "markeredgewidth": 0.6, "linestyle": ""}
    for traced in paths.tracks:
        track, colour = _padded(traced.places), rgb(traced.colour)
        if isinstance(start.space, Grid):  # drift across the cell, so that a second visit does not hide the first
            track = track + np.linspace(0, 0.3, len(track))[:, None, None] * (1, 0.8)
        steps, times = _steps(track, start)
        lines = LineCollection(list(steps), linewidths=2 if alone else 1.1, capstyle="round")
        axes.add_collection(lines, autolim=False)
        if alone:
            lines.set(array=start.tick + times, cmap=_TIME, norm=Normalize(start.tick, start.tick + max(duration, 1)))
            figure.colorbar(lines, ax=axes, label="tick", aspect=30)
        else:
            lines.set_color([(*colour, 0.35 + 0.6 * time / len(track)) for time in times])
            count, everyone = track.shape[1], traced.everyone
            label = traced.kind.replace("$", r"\$") + f" ({count} of {everyone:,})" * (count < everyone)
            key.append(Line2D([], [], color="#555" if min(colour) > 0.9 else colour, label=label))
        last = np.isfinite(track[..., 0]).sum(axis=0) - 1
        axes.plot(*track[last, np.arange(len(last))].T, color="white" if alone else colour, markersize=8, **ending)
    key.append(Line2D([], [], color="white", markersize=8, label="end of path", **ending))
    axes.legend(handles=key, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=min(len(key), 4), frameon=False)
    return figure


def _backdrop(scene: Scene, theme: Theme) -> np.ndarray:
    scale = 1200 / max(scene.width, scene.height)
    canvas = Canvas(max(round(scene.width * scale), 1), max(round(scene.height * scale), 1))
    canvas.fill(canvas.box, theme.floor)
    paint_arena(canvas, scene, Camera().lens(scene, canvas.box), theme)
    return np.asarray(canvas.image()) / 255 * 0.7 + 0.3 * np.array(rgb(theme.floor))  # faded, for the paths to show


def _padded(places: list[list[tuple[float, float]]]) -> np.ndarray:
    """`[tick, agent, axis]`; NaN after an agent's death."""
    track = np.full((max(map(len, places)), len(places), 2), np.nan)
    for agent, path in enumerate(places):
        track[: len(path), agent] = path
    return track


def _steps(track: np.ndarray, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """The moves as segments, and when each was made. A move over a wrapped edge is drawn on both sides."""
    times, agents = np.nonzero(np.isfinite(track[1:, :, 0]))
    before, after = track[times, agents], track[times + 1, agents]
    sides = np.array(scene.period)
    jump = sides * np.round((after - before) / sides) * scene.wraps
    crossed = jump.any(axis=1)
    steps = np.stack([before, after - jump], axis=1), np.stack([before + jump, after], axis=1)[crossed]
    return np.concatenate(steps), np.concatenate([times, times[crossed]])
