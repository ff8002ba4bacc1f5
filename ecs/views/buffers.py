"""Memory that grows while a system runs."""

import numpy as np

from .memory import address_of, allocate, copy_bytes, float_array, read_only, reallocate, release
from .view import Fault, Slot, View, effect, out_of_line, rare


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


class BlobView(View):
    """Any number of floats that belong to one entity. A copy of the entity gets its own."""

    _address = Slot()
    _length = Slot(np.int32)
    _owned = Slot(np.int32)

    @property
    @effect("write", "blobs")
    def values(self) -> np.ndarray:
        """The floats. Fetch them again after `resize`, `assign` or `borrow`."""
        return float_array(self._address, self._length)

    @effect("write", "blobs")
    def resize(self, length: int) -> None:
        """Hold `length` zeros."""
        if not 0 <= length < 2**31:
            raise Fault("a blob's length must be between 0 and 2**31.")
        self._hold(require(allocate(8 * length)) if length else 0, length, length > 0)

    @effect("write", "blobs")
    @out_of_line
    def assign(self, values: np.ndarray) -> None:
        """Hold a copy of `values`."""
        length = len(values)
        address = require(allocate(8 * length)) if length else 0
        copy = float_array(address, length)
        for i in range(length):
            copy[i] = values[i]
        self._hold(address, length, length > 0)

    @effect("write", "blobs")
    def borrow(self, values: np.ndarray) -> None:
        """Refer to an unbroken slice of a `Data` array, without a copy."""
        self._hold(address_of(values), len(values), False)

    def _hold(self, address: int, length: int, owned: bool) -> None:
        if self._owned:
            release(self._address)
        self._address = address
        self._length = length
        self._owned = owned

    def _separate(self) -> None:
        """After a row was copied: stop sharing the original's memory."""
        if self._owned:
            address = require(allocate(8 * self._length))
            copy_bytes(address, self._address, 8 * self._length)
            self._address = address
