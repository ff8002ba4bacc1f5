"""Where the cells of a hexagonal grid lie. They are one unit wide, point up, and odd rows are shifted to the right."""

import math
from typing import Any

import numpy as np

ROW = math.sqrt(3) / 2
"""From one row to the next."""
CORNER = 1 / math.sqrt(3)
"""From a centre to a corner."""


def is_hexagonal(space: Any) -> bool:
    return getattr(space, "neighbours", None) == 6


def extent(width: int, height: int) -> tuple[float, float]:
    return width + 0.5 * (height > 1), (height - 1) * ROW + 2 * CORNER


def centres(column: Any, row: Any) -> tuple[Any, Any]:
    return column + 0.5 + 0.5 * (row % 2), row * ROW + CORNER


def cells_at(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The column and row of the cell that holds each place, on a grid without end."""
    above = np.floor((y - CORNER) / ROW).astype(int)
    candidates = [(np.floor(x - 0.5 * (row % 2)).astype(int), row) for row in (above, above + 1)]
    first, second = ((x - across) ** 2 + (y - down) ** 2 for across, down in (centres(*cell) for cell in candidates))
    return np.where(first <= second, candidates[0][0], candidates[1][0]), above + (first > second)


def outlines(column: np.ndarray, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The x and the y of seven corners for each cell, of which the last is the first again."""
    turns, (x, y) = np.radians(30 + 60 * np.arange(7)), centres(column, row)
    return x[..., None] + CORNER * np.cos(turns), y[..., None] + CORNER * np.sin(turns)
