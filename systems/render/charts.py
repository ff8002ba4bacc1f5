"""Curves and bars, quick enough to be painted for every frame."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .canvas import Box, Canvas, shortened, text_width
from .colours import Theme, mix
from .legend import number, round_up


def paint_curves(
    canvas: Canvas,
    box: Box,
    theme: Theme,
    x: np.ndarray,
    lines: Sequence[tuple[int, np.ndarray]],
    marks: Sequence[float] = (),
    x_label: str = "tick",
    size: int = 11,
) -> Box:
    """A line is a colour and a y for each x, or NaN for a gap. Gives the box within the axes."""
    low, high = _ends(np.concatenate([np.zeros(0), *(y for _, y in lines)]))
    first, last = (x[0], x[-1]) if len(x) else (0, 0)
    plot = _paint_axes(canvas, box, theme, (low, high), (f"{x_label} {number(first, 7)}", number(last, 7)), size)

    def across(values: Any) -> Any:
        return plot.left + (values - first) / ((last - first) or 1) * plot.width

    for mark in marks:
        canvas.lines([across(mark), plot.top, across(mark), plot.bottom], theme.muted, 1, 0.55)
        canvas.marks("triangle", across(mark), plot.top + 2, 3.5, theme.muted, 90)
    for colour, y in lines:
        down = plot.bottom - (y - low) / (high - low) * plot.height
        canvas.curves(across(x), down, colour, size / 7)
        canvas.marks("circle", across(x[-1:]), down[-1:], size / 5, colour)
    return plot


def paint_bars(
    canvas: Canvas, box: Box, theme: Theme, edges: Any, counts: Any, colour: int, names: Sequence[str] | None
) -> None:
    high = math.ceil(round_up(max(*counts, 1)))
    ends = ("", "") if names else (number(edges[0], 6), number(edges[-1], 6))
    plot = _paint_axes(canvas, box, theme, (0, high), ends, 11)
    width = plot.width / len(counts)
    for at, count in enumerate(counts):
        left, height = plot.left + at * width, max(count / high * plot.height, bool(count))
        canvas.fill(Box(left + 1, plot.bottom - height, left + width, plot.bottom), colour)
        if names and width > 20:
            canvas.text(left + width / 2, plot.bottom + 11, shortened(names[at], width - 2, 10), theme.muted, 10, 0.5)


def _paint_axes(canvas: Canvas, box: Box, theme: Theme, ys: tuple[float, float], xs: tuple[str, str], size: int) -> Box:
    low, high = (number(y, 6) for y in ys)
    margin = max(text_width(low, size), text_width(high, size), 2.6 * size) + 6
    plot = Box(box.left + margin, box.top + size / 2 + 1, box.right - 3, box.bottom - 1.7 * size)
    canvas.fill(plot, theme.floor)
    canvas.fill(Box(plot.left, plot.centre[1], plot.right, plot.centre[1] + 1), mix(theme.floor, theme.ink, 0.07))
    canvas.outline(plot, theme.rule)
    canvas.text(plot.left - 5, plot.top, high, theme.muted, size, align=1)
    canvas.text(plot.left - 5, plot.bottom, low, theme.muted, size, align=1)
    canvas.text(plot.left, plot.bottom + size, xs[0], theme.muted, size)
    canvas.text(plot.right, plot.bottom + size, xs[1], theme.muted, size, align=1)
    return plot


def _ends(values: np.ndarray) -> tuple[float, float]:
    """Round numbers about the values, and about 0 unless they are measurements that lie far from it."""
    values = values[abs(values) < 1e300]
    if (values % 1).any() and 1e-4 < (spread := np.ptp(values)) / abs(values).max() < 0.5:
        step = 10.0 ** math.floor(math.log10(spread))
        return math.floor(values.min() / step - 0.1) * step, math.ceil(values.max() / step + 0.1) * step
    low, high = values.min(initial=0), values.max(initial=0)
    return -round_up(-low) if low < -1e-300 else 0.0, round_up(high) if high > 1e-300 else 0.0 if low < -1e-300 else 1.0
