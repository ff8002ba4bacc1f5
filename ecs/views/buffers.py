"""Memory that grows while a system runs."""

import numpy as np

from .faults import Fault
from .memory import float_array, read_only, reallocate, release
from .view import Slot, View, rare


def require(address: int) -> int:
    if address == 0:
        raise Fault("the machine has run out of memory. Use fewer entities or arenas, or smaller queries.")
    return address


class Buffer(View):
    """A block that keeps its contents as it grows. A world that is reset keeps its buffers."""

    address = Slot()
    capacity = Slot()

    def reserve(self, size: int) -> int:
        """Make room for `size` bytes, and give the address, which may have moved."""
        if size > self.capacity:
            self._grow(size)
        return self.address

    def release(self) -> None:
        release(self.address)

    @rare
    def _grow(self, size: int) -> None:
        size = size + self.capacity + 256
        self.address = require(reallocate(self.address, size))
        self.capacity = size


class Data(View):
    """Where an array that Python provided lies."""

    address = Slot(fixed=True)
    length = Slot(fixed=True)

    def values(self) -> np.ndarray:
        return read_only(float_array(self.address, self.length))
