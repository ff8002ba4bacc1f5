"""Makes Python's and numpy's global generators follow a world's seed, while a step of it runs as Python."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def set_aside() -> Iterator[None]:
    """The program's own draws go on afterwards as if no step had run."""
    pythons, numpys = random.getstate(), np.random.get_state(legacy=False)
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)


def seed(key: int) -> None:
    random.seed(key % 2**64)
    np.random.seed(key % 2**32)
