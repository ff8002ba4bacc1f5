"""The look that the figures share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from .gestures import gestures

INK, MUTED, RULE = "#1a2029", "#56606c", "#e3e7ec"
_COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6f5bd0", "#7a5230", "#4d4d4d", "#94a61e",
)  # fmt: skip
COLOURS = len(_COLOURS)
MOST_PANELS = 24
_MOST_LABELS = 12
DPI = 180
HALF, FULL = 6.4, 12.8
"""Widths in inches that fill half a page and a whole one with text of the same size."""


def colour(number: int) -> str:
    return _COLOURS[number % COLOURS]


def shortened(text: Any, most: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def plain(text: Any, most: int = 60) -> str:
    """A user's words, cut to fit, and never taken for a formula."""
    return shortened(text, most).replace("$", r"\$")


def new_figure(title: str, width: float = HALF, height: float = 3.9) -> Figure:
    figure = Figure(figsize=(width, height), dpi=DPI, facecolor="white")
    figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.07)
    figure.suptitle(title, x=0.12 / width, ha="left", fontsize=13, fontweight="bold", color=INK)
    return figure


def panels(title: str, count: int, height: float = 3.0, **options: Any) -> tuple[Figure, list[Axes]]:
    """Small charts in rows of up to three."""
    across = 2 if count == 4 else min(count, 3)
    down = math.ceil(count / across)
    figure = new_figure(title, HALF if count == 1 else FULL, 0.9 + height * down)
    grid = list(figure.subplots(down, across, squeeze=False, **options).flat)
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def dress(axes: Axes, x: str = "", y: str = "", title: str = "", *, whole_x: bool = True) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("#aab2bd")
    axes.tick_params(which="both", color="#aab2bd", labelcolor=MUTED, labelsize=10)
    axes.grid(axis="y", color=RULE, linewidth=0.8)
    axes.set_axisbelow(True)
    axes.set_xlabel(x, color=MUTED, fontsize=10.5)
    axes.set_ylabel(y, color=MUTED, fontsize=10.5)
    axes.set_title(title, loc="left", color=INK, fontsize=11)
    if whole_x:
        axes.margins(x=0)
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(SHORT)
    return axes


def _short(value: float, _: Any) -> str:
    size, suffix = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e4 else (1, "")
    return f"{value / size:g}{suffix}"


SHORT = FuncFormatter(_short)


def line(axes: Axes, x: Any, y: Any, shade: Any, width: float = 1.8, **options: Any) -> Any:
    """With dots where there are few points, so that a single one shows too."""
    dots: dict[str, Any] = {"marker": "o", "markersize": 4, "clip_on": False} if len(x) < 12 else {}
    return axes.plot(x, y, color=shade, linewidth=width, **dots, **options)[0]


def mark_interventions(axes: Axes, changes: Sequence[Mapping[str, Any]], start: int, labelled: bool = False) -> None:
    """A dashed line where each intervention from `start` on began. Only a few, and not crowded, are labelled."""
    words: dict[int, list[str]] = {}
    for gesture in gestures(change for change in changes if change["tick"] >= start):
        words.setdefault(gesture.first, []).append(gesture.label)
    left, right = axes.get_xlim()
    last = -math.inf
    for tick, texts in words.items():
        axes.axvline(tick, color=MUTED, linewidth=0.9, linestyle=(0, (4, 3)), alpha=0.8 if len(words) < 20 else 0.3)
        if labelled and len(words) <= _MOST_LABELS and tick - last > 0.02 * (right - left):
            axes.annotate(
                plain(", ".join(texts), 44), (tick, 1), (3, -3), ("data", "axes fraction"), "offset points",
                rotation=90, va="top", fontsize=9, color=INK,
                bbox={"fc": "white", "ec": "none", "alpha": 0.8, "pad": 1},
            ).set_in_layout(False)  # fmt: skip
            last = tick


def key(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """A legend below the charts, for which the figure grows."""
    width, height = figure.get_size_inches()
    entry = 0.65 + 0.085 * max(map(len, labels))
    width = FULL if entry > 0.8 * width else width
    across = max(min(int(width / entry), len(labels)), 1)
    figure.set_size_inches(width, height + 0.22 * (math.ceil(len(labels) / across) - 1))
    figure.legend(handles, labels, loc="outside lower center", ncols=across, frameon=False, labelcolor=INK)
