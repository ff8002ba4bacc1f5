"""How genes are crossed, mutated and compared. It works on bare rows, so births and training share it.

A locus is a tuple that `model.genes.loci_of` makes: one gene, or one array of them.
"""

from typing import Any

from .memory import copy_bytes, fill_bytes, floats, words

FLOAT, INT, CHOICE, BOOL = range(4)


def inherit(child: int, mate: int, loci: Any, options: Any, rng: Any, mutating: bool) -> None:
    """Change a copy of one parent's row into their child's. `rng` is a `Random` or one of numpy's generators."""
    from_mate = False
    for (start, end, size, form), (first_crossover, crossover), sizes, (sigma_at, chance_at), choices in loci:
        for offset in range(start, end, size):
            if rng.random() < (first_crossover if offset == start else crossover):
                from_mate = not from_mate
            if from_mate and size == 8:
                copy_bytes(child + offset, mate + offset, 8)
            elif from_mate:
                copy_bytes(child + offset, mate + offset, 1)
            low, high, sigma, chance = sizes
            if not (mutating and rng.random() < (floats(child + chance_at)[0] if chance_at >= 0 else chance)):
                continue
            address = child + offset
            if form == BOOL:
                fill_bytes(address, 1 - _flag(address), 1)
            elif form == CHOICE:
                first, last = choices
                drawn = options[first + int(rng.random() * (last - first))]
                words(address)[0] = options[last] if drawn == words(address)[0] else drawn
            else:
                step = rng.normal(0.0, floats(child + sigma_at)[0] if sigma_at >= 0 else sigma)
                if form == FLOAT:
                    floats(address)[0] = min(max(floats(address)[0] + step, low), high)
                elif step:
                    whole = int(min(max(abs(step) + 0.5, 1.0), high - low))
                    words(address)[0] = int(min(max(words(address)[0] + (whole if step > 0 else -whole), low), high))


def difference(first: int, second: int, loci: Any) -> float:
    """The mean over two rows' genes of how far apart they are: as a share of the range, or 1 for other choices."""
    total, count = 0.0, 0
    for (start, end, size, form), _, (low, high, _, _), _, _ in loci:
        for offset in range(start, end, size):
            count += 1
            if form == BOOL:
                total += _flag(first + offset) != _flag(second + offset)
            elif form == CHOICE:
                total += words(first + offset)[0] != words(second + offset)[0]
            elif form == INT and high > low:
                total += abs(float(words(first + offset)[0]) - float(words(second + offset)[0])) / (high - low)
            elif high > low:
                total += abs(floats(first + offset)[0] - floats(second + offset)[0]) / (high - low)
    return total / count


def _flag(address: int) -> int:
    return words(address & ~7)[0] >> 8 * (address & 7) & 1
