"""What series need in an arena's header: a place for a function's value, and the way to a quantile."""

import math

import numpy as np

from .arena import Arena
from .memory import floats, high_product
from .random import mix
from .view import Slot, View, out_of_line


class Reading(View):
    value = Slot(np.float64, checked=True)


Reading.value.refuses_nan, Reading.value.label = False, "a series"


class WithQuantiles(Arena):
    @out_of_line
    def _record_quantile(self, count: int, share: float) -> None:
        """In place of the last `count` values recorded."""
        self._recorded -= count
        start = self._series.address + 8 * self._recorded
        values, place = floats(start), share * (count - 1)
        rank, result = int(place), math.nan
        is_known = count > 0
        for i in range(count):
            is_known &= values[i] == values[i]
        if is_known:
            result = _select(start, count, rank)
            if place > rank:
                above = _select(start + 8 * (rank + 1), count - rank - 1, 0)
                result += (above - result) * (place - rank) if above != result else 0.0
        self._record(result)


def _select(address: int, count: int, rank: int) -> float:
    """Hoare's selection: the value that sorting would put at `rank`, with none smaller left after it."""
    values, low, high = floats(address), 0, count - 1
    while low < high:
        pivot, left, right = values[low + high_product(mix(low, high), high - low + 1)], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while pivot < values[right]:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        if right < rank:
            low = left
        if rank < left:
            high = right
    return values[rank]
