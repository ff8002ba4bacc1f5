"""Stand-ins whose number of loops or names varies with the call. Each is written out when it is first needed."""

import functools
from collections.abc import Sequence
from typing import Any

from ...views.faults import Fault
from .iteration import flattened
from .marks import inlined, snapshot


def _defined(*lines: str) -> Any:
    """The last function that some lines define."""
    names = {"__name__": __name__, "Fault": Fault, "snapshot": snapshot, "flattened": flattened}
    exec("\n".join(lines), names)
    return list(names.values())[-1]


def _nested(parameters: str, pools: Sequence[str], loops: Sequence[str], row: Sequence[str]) -> Any:
    lines = [
        *(f"{' ' * depth} {loop}:" for depth, loop in enumerate(loops)),
        f"{' ' * len(loops)} yield {', '.join(row)},",
    ]
    copies = ", ".join(f"snapshot({pool})" for pool in pools)
    return _defined(f"def rows({', '.join(pools)}):", *lines, f"def make({parameters}):", f" return rows({copies})")


@functools.cache
def chain(count: int) -> Any:
    parts = ", ".join(f"part{n}" for n in range(count))
    return _defined(f"def make({parts}):", f" return flattened([{parts}])")


@functools.cache
def product(count: int, repeat: int) -> Any:
    pools, row = [f"pool{n}" for n in range(count)], [f"item{n}" for n in range(count * repeat)]
    loops = [f"for {item} in {pool}" for item, pool in zip(row, pools * repeat, strict=True)]
    return _nested(f"{', '.join(pools)}, *, repeat=1", pools, loops, row)


@functools.cache
def selections(size: int, gap: int | None) -> Any:
    """Combinations, in which each place is at least `gap` after the last; or with None, permutations."""
    loops = []
    for n in range(size):
        loops.append(f"for at{n} in range({f'at{n - 1} + {gap}' if n and gap is not None else 0}, len(pool))")
        loops += [f"if at{n} != at{earlier}" for earlier in range(n) if gap is None]
    return _nested("pool, r", ["pool"], loops, [f"pool[at{n}]" for n in range(size)])


@functools.cache
def getter(*paths: str) -> Any:
    """`itemgetter` or `attrgetter`, for paths such as `[1]` or `.body.mass`."""
    return _defined("def make(*_):", f" return lambda item: ({', '.join(f'item{path}' for path in paths)})")


@functools.cache
def unpack_starred(before: int, after: int) -> Any:
    """For `a, *rest, z = items`: a function that gives a value for each name."""
    parts = [*(f"items[{n}]" for n in range(before)), f"items[{before}:len(items) - {after}]"]
    parts += [f"items[{n}]" for n in range(-after, 0)]
    unpack = _defined(
        "def unpack(given):",
        " items = list(given)",
        f" if len(items) < {before + after}:",
        f"  raise Fault('there are fewer than {before + after} items to unpack. Check the len() first.')",
        f" return {', '.join(parts)},",
    )
    return inlined(unpack)


@functools.cache
def columns_of(count: int) -> Any:
    """For `zip(*rows)`, where the rows are tuples."""
    return _defined(
        "def columns(rows):",
        " if not rows:",
        "  raise Fault('zip(*rows) has no rows to take apart. Check the len() first.')",
        f" return {', '.join(f'[row[{n}] for row in rows]' for n in range(count))},",
    )
