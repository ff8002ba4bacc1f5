"""Keeping Python's cycle collector off a generation of genomes, which is very many small objects and no cycles."""

import contextlib
import gc
import itertools
from collections.abc import Iterator

_WORTH_AGEING = 5000  # objects
_ageings = itertools.count(1)


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """What is made meanwhile counts as old at once. Looking through it as it aged would take a sixth of a training."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            if gc.get_count()[0] > _WORTH_AGEING and not gc.get_freeze_count():  # what a user froze stays so
                gc.freeze()
                gc.unfreeze()
                if next(_ageings) % 1000 == 0:  # ageing resets the counts by which Python would do this itself
                    gc.collect()
            gc.enable()
