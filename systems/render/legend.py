"""The key to a scene, and the running chart of its populations."""

import itertools
import math
from typing import Any

import numpy as np

from .canvas import Box, Canvas, text_width
from .colours import Theme, mix
from .palettes import Palette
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
            step = max(size // 4, 1)
            for colour in ramp(key.bar.palette, theme):
                canvas.fill(Box(x, y - 0.35 * size, x + step, y + 0.35 * size), colour)
                x += step
            canvas.text(x, y, f" {number(key.bar.high, 3)}", theme.muted, size)


class Trace:
    """Numbers over a whole run in bounded memory: when it is full, every other sample is dropped."""

    _MOST = 600

    def __init__(self) -> None:
        self._table = np.zeros((self._MOST + 2, 1))  # a tick and its numbers; the last row in use is the latest
        self._count, self._gap = 0, 1

    def add(self, tick: int, numbers: Any) -> None:
        """Those of a tick that is not after the latest are passed over, unless it is the latest."""
        count = self._count
        if not count:
            self._table = np.zeros((self._MOST + 2, 1 + len(numbers)))
        ticks = self._table[:count, 0]
        if count and tick < ticks[-1]:
            return
        if count and (tick == ticks[-1] or (count > 1 and ticks[-1] < ticks[-2] + self._gap)):
            count -= 1  # that one was only there for being the latest
        self._table[count, 0], self._table[count, 1:], self._count = tick, numbers, count + 1
        if self._count > self._MOST:
            self._keep(np.r_[0:count:2, count])

    def add_many(self, tick: int, rows: np.ndarray) -> None:
        """A row for each tick up to this one."""
        first = tick + 1 - len(rows)
        start = max(first, int(self._table[self._count - 1, 0]) + 1) if self._count else first
        step = max(self._gap, (tick - start) // self._MOST)
        for at in [*range(start + (-start % step if self._count else 0), tick, step), tick] if len(rows) else ():
            self.add(at, rows[at - first])

    def until(self, tick: int) -> tuple[np.ndarray, np.ndarray]:
        """The ticks up to this one, and a row of numbers for each."""
        table = self._table[: self._table[: self._count, 0].searchsorted(tick, "right")]
        return table[:, 0], table[:, 1:]

    def cut(self, tick: int) -> None:
        self._keep(np.arange(len(self.until(tick)[0])))

    def _keep(self, which: np.ndarray) -> None:
        self._table[: len(which)], self._count = self._table[which], len(which)
        self._gap = max(int(np.ptp(self._table[: len(which), 0])) // (self._MOST // 2), 1) if len(which) else 1


class Populations(Trace):
    """A video's chart."""

    def paint(self, canvas: Canvas, scene: Scene, box: Box, theme: Theme, size: int = 11) -> None:
        keys = scene.populations
        if self._count and scene.tick < self._table[self._count - 1, 0]:  # the world has been reset
            self.cut(-1)
        self.add(scene.tick, [key.count for key in keys])
        ticks, counts = self.until(scene.tick)
        first, shown = ticks[0], worth_charting(counts)
        shown &= counts.any(axis=0) | np.array([not key.is_rare for key in keys], bool)
        most = math.ceil(round_up(counts[:, shown].max(initial=1)))
        plot = Box(box.left + text_width(f"{most:,}", size) + 6, box.top + size / 2, box.right, box.bottom - 1.6 * size)
        canvas.fill(plot, theme.floor)
        canvas.outline(plot, theme.rule)
        canvas.text(plot.left - 5, plot.top, f"{most:,}", theme.muted, size, align=1)
        canvas.text(plot.left - 5, plot.bottom, "0", theme.muted, size, align=1)
        canvas.text(plot.left, plot.bottom + size, f"tick {int(first):,}", theme.muted, size)
        canvas.text(plot.right, plot.bottom + size, f"{scene.tick:,}", theme.muted, size, align=1)
        x = plot.left + (ticks - first) / max(scene.tick - first, 1) * plot.width
        for at in np.flatnonzero(shown):
            canvas.curves(x, plot.bottom - counts[:, at] / most * plot.height, keys[at].colour, size / 7)


def number(value: float, digits: int = 4) -> str:
    """Short, and without an exponent where that can be helped."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"


def round_up(value: float) -> float:
    """The next round number above a positive one."""
    unit = 10.0 ** math.floor(math.log10(value))
    return next(float(f"{unit * step:.2g}") for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10, 15) if unit * step > value)


def ramp(palette: Palette, theme: Theme) -> list[int]:
    """A colour map as it looks on the floor, in a few steps."""
    levels = np.linspace(0, len(palette.colours) - 1, 14).astype(int)
    return [mix(theme.floor, int(palette.colours[level]), palette.opacities[level]) for level in levels]


def worth_charting(counts: np.ndarray) -> np.ndarray:
    """For each column. A constant count far above the changing ones, such as that of walls, would flatten those."""
    changing = np.ptp(counts, axis=0) > 0
    return (counts[0] <= 2 * counts[:, changing].max(initial=0)) | (not changing.any())
