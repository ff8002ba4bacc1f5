"""Taking a kind's rows through a loop's sieve, which gives most of them their turn at once and marks the others.

A sieve is vector code that the compiler derives from the loop's own. Plain Python has none.
"""

from .arena import InArena
from .memory import halves
from .view import for_all_kinds, out_of_line

WIDTH = 8
"""How many rows a sieve takes at once."""
_FEWEST, _FIRST_TRY, _CHUNK = 32, 2 * WIDTH, 32 * WIDTH


def sift(sieve: int, header: int, row: int, count: int, marks: int) -> int:
    """Set an int32 for each row to whether it is left over, and give how many are; or -1 if there is no such sieve."""
    return -1


class Sifting(InArena):
    """A part of `Kind`. The marks lie in the arena's `_order`, after the room for a lot."""

    def _sift(self, sieve: int, first: int, stop: int) -> int:
        """Gives a row before which all have had their turn; or -1 if none has, and there are no marks."""
        return self._mark(sieve, first, stop) if stop - first >= _FEWEST else -1

    def _is_left_over(self, row: int, first: int, stop: int) -> int:
        return halves(self._arena._order.address)[stop - first + 1 + row - first]

    @for_all_kinds
    def _next_run(self, row: int, first: int, stop: int) -> tuple[int, int]:
        """The start and end of the next rows that are left over, from this one on."""
        while row < stop and not self._is_left_over(row, first, stop):
            row += 1
        return row, min(row + 1, stop)

    @out_of_line
    @for_all_kinds
    def _mark(self, sieve: int, first: int, stop: int) -> int:
        """Where most rows are left over, it soon stops looking."""
        marks = self._arena._order.reserve(8 * (stop - first) + 4) + 4 * (stop - first + 1)
        row, start, left, size = first, first, 0, _FIRST_TRY
        while size > 0 and 4 * left <= 3 * (row - first):
            left += sift(sieve, self._base, self._item(row)._at, size, marks + 4 * (row - first))
            if left < 0:
                return -1
            row += size
            start, size = start if left else row, min(stop - row, _CHUNK) & -WIDTH
        for rest in range(row, stop):
            halves(marks)[rest - first] = 1
        return start

    @out_of_line
    @for_all_kinds
    def _shuffle_left_over(self, sieve: int, key: int) -> int:
        """As `_shuffle`, but of the lot only those remain that the sieve has left over."""
        count, kept = self._count, 0
        start = self._sift(sieve, 0, count)
        turns = self._shuffle(key) if start < count else 0
        if start < 0:
            return turns
        order = halves(self._arena._order.address)
        for turn in range(turns):
            row = order[kept] = order[turn]
            kept += self._is_left_over(row, 0, count)
        order[kept] = 0  # a loop looks one turn ahead
        return kept
