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

    def _after(self, x: int, y: int, dx: float, dy: float) -> tuple[int, int]:
        """The centre nearest to an offset lies in one of the two lines that it is between."""
        lines = abs(dy) / self._pitch
        _, down = self._snap(0.0, lines)
        even_x, _ = self._snap(abs(dx) + 0.5, 0.0)  # halves go outward, so no way is favoured
        odd_x, _ = self._snap(abs(dx), 0.0)
        even_y, odd_y = down + (down & 1), down | 1
        to_even = self._squared(abs(dx) - even_x, lines - even_y)
        to_odd = self._squared(abs(dx) - odd_x - 0.5, lines - odd_y)
        halves, down = (2 * even_x, even_y) if to_even < to_odd else (2 * odd_x + 1, odd_y)
        rightward = dx > 0 or (dx == 0 and y & 1 == 0)  # straight up or down stays in its column
        return x + (((halves if rightward else -halves) + (y & 1)) >> 1), y + (down if dy > 0 else -down)
