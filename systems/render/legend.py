"""The key to a scene, and the running chart of its populations."""

import itertools
from typing import Any

import numpy as np

from .canvas import Box, Canvas, text_width
from .colours import Theme, mix
from .scene import Key, Scene


class Legend:
    """A scene's keys, in rows. Nothing moves as the numbers change."""

    def __init__(self, scene: Scene, width: float, size: int) -> None:
        self._size, self._places = size, []
        x = y = 0.0
        for keys in scene.keys:
            total = keys[0].count or 0
            widths = [self._width(key, total * 10 if key is keys[0] else total) for key in keys]
            for at, needed in enumerate(widths):
                if x and x + (needed if at else sum(widths) + 0.8 * size * (len(keys) - 1)) > width:
                    x, y = 0.0, y + 1.7 * size
                self._places.append((x, y + 0.85 * size))
                x += needed + 0.8 * size
        self.height = round(y + 1.7 * size)

    def paint(self, canvas: Canvas, scene: Scene, left: float, top: float, theme: Theme) -> None:
        for key, (x, y) in zip(itertools.chain(*scene.keys), self._places, strict=True):
            if key.count or not key.is_rare:
                self._paint_key(canvas, key, left + x, top + y, theme)

    def _width(self, key: Key, most: int) -> float:
        if key.bar:
            return text_width(f"{key.label} 0.00 00.0", self._size) + 4.2 * self._size
        count = "" if key.count is None else f" {max(most, 100):,}"
        return 1.3 * self._size * bool(key.shape) + text_width(key.label + count + key.note, self._size)

    def _paint_key(self, canvas: Canvas, key: Key, x: float, y: float, theme: Theme) -> None:
        size = self._size
        if key.shape == "line":
            canvas.lines([x + 1, y, x + size - 1, y], key.colour, 3)
        elif key.shape:
            canvas.marks(key.shape, x + size / 2, y, size / 2, key.colour, 0 if key.shape in ("boid", "agent") else -90)
        x += 1.3 * size * bool(key.shape)
        x += canvas.text(x, y, f"{key.label} ", theme.ink, size)
        if key.count is not None:
            canvas.text(x, y, f"{key.count:,}{key.note}", theme.muted, size)
        if key.bar:
            x += canvas.text(x, y, f"{number(key.bar.low, 3)} ", theme.muted, size)
            palette, step = key.bar.palette, max(size // 4, 1)
            for level in np.linspace(0, len(palette.colours) - 1, 14).astype(int):
                colour = mix(theme.floor, int(palette.colours[level]), palette.opacities[level])
                canvas.fill(Box(x, y - 0.35 * size, x + step, y + 0.35 * size), colour)
                x += step
            canvas.text(x, y, f" {number(key.bar.high, 3)}", theme.muted, size)


class Populations:
    """The counts of a whole run in bounded memory: when it is full, every other one is dropped."""

    _MOST = 600

    def __init__(self) -> None:
        self.samples: list[list[int]] = []
        self._gap = 1

    def add(self, tick: int, counts: list[Any]) -> None:
        if self.samples and tick < self.samples[-1][0]:
            self.samples, self._gap = [], 1
        if not self.samples or tick >= self.samples[-1][0] + self._gap:
            self.samples.append([tick, *counts])
        if len(self.samples) > self._MOST:
            self.samples = self.samples[::2]
            self._gap = max((tick - self.samples[0][0]) // len(self.samples), 1)

    def paint(self, canvas: Canvas, scene: Scene, box: Box, theme: Theme, size: int = 11) -> None:
        keys = scene.populations
        samples = np.array([*self.samples, [scene.tick, *(key.count for key in keys)]], float)
        first, counts = samples[0, 0], samples[:, 1:]
        # A constant count that is far above the changing ones, such as that of walls, would flatten their curves.
        changing = np.ptp(counts, axis=0) > 0
        shown = (counts[0] <= 2 * counts[:, changing].max(initial=0)) | (not changing.any())
        shown &= counts.any(axis=0) | np.array([not key.is_rare for key in keys], bool)
        most = _round_up(counts[:, shown].max(initial=1))
        plot = Box(box.left + text_width(f"{most:,}", size) + 6, box.top + size / 2, box.right, box.bottom - 1.6 * size)
        canvas.fill(plot, theme.floor)
        canvas.outline(plot, theme.rule)
        canvas.text(plot.left - 5, plot.top, f"{most:,}", theme.muted, size, align=1)
        canvas.text(plot.left - 5, plot.bottom, "0", theme.muted, size, align=1)
        canvas.text(plot.left, plot.bottom + size, f"tick {int(first):,}", theme.muted, size)
        canvas.text(plot.right, plot.bottom + size, f"{scene.tick:,}", theme.muted, size, align=1)
        x = plot.left + (samples[:, 0] - first) / max(scene.tick - first, 1) * plot.width
        for at in np.flatnonzero(shown):
            canvas.curves(x, plot.bottom - counts[:, at] / most * plot.height, keys[at].colour, size / 7)


def number(value: float, digits: int = 4) -> str:
    """Short, and without an exponent where that can be helped."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"


def _round_up(count: float) -> int:
    unit = 10 ** int(np.log10(count))
    return next(int(unit * step) for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if int(unit * step) > count)
