"""The key to a scene, and numbers as people write them."""

import itertools
import math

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
            ends = (max(number(end, 3), "0.0000", key=len) for end in (key.bar.low, key.bar.high))
            return text_width(" ".join([key.label, *ends, ""]), self._size) + 3.5 * self._size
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


def number(value: float, digits: int = 4) -> str:
    """Short, and without an exponent where that can be helped."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value + 0.0:,.{digits}g}"


def round_up(value: float) -> float:
    """The next round number above a positive one."""
    unit = 10.0 ** math.floor(math.log10(value))
    return next(float(f"{unit * step:.2g}") for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10, 15) if unit * step > value)


def ramp(palette: Palette, theme: Theme) -> list[int]:
    """A colour map as it looks on the floor, in a few steps."""
    levels = np.linspace(0, len(palette.colours) - 1, 14).astype(int)
    return [mix(theme.floor, int(palette.colours[level]), palette.opacities[level]) for level in levels]
