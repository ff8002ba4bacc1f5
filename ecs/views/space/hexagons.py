"""A grid of hexagons in a rectangle. Odd lines lie half a cell to the right, and neighbours' centres are 1 apart."""

import math
from typing import Any

from .grid import GridView


class HexagonView(GridView):
    """Places are still `(column, line)`. Offsets, distances and angles go from centre to centre, as in the picture."""

    _ways = _sides = 6
    _slant = 0.5
    _inscribed = 0.75
    _pitch_squared = 0.75
    _pitch = math.sqrt(0.75)
    _leeway = 1e-9
    _stagger = 1
    _around_x = (-1, 1, -2, 2, -1, 1)
    _around_y = (-1, -1, 0, 0, 1, 1)

    def _centre(self, x: int, y: int) -> tuple[float, float]:
        return x + 0.5 * (y & 1), float(y)

    def _true_offset(self, dx: Any, dy: Any) -> tuple[float, float]:
        return dx, dy * self._pitch
