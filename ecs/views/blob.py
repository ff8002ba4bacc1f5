"""A field of any number of floats."""

import numpy as np

from .arena import InArena
from .buffers import Data, require
from .faults import Fault
from .memory import allocate, copy_bytes, fill_bytes, float_array, read_only, release, words
from .view import Maker, Slot, effect, out_of_line, rare

_HEADER = 16  # before the floats: a word for `Arena._retire`, and how many there is room for


def _new_floats(room: int) -> int:
    block = require(allocate(_HEADER + 8 * room))
    words(block)[1] = room
    return block + _HEADER


class BlobView(InArena):
    """Floats that belong to one entity. A copy of the entity gets its own.

    `_data` spans the header's `Data` parts. Memory that a blob gives up is freed only once the system's call is over,
    since the rule may still hold an array over it.
    """

    _address = Slot()
    _length = Slot(np.int32)
    _owned = Slot(np.int32)
    _provided = Maker(Data)

    @property
    @effect("write", "blobs")
    def values(self) -> np.ndarray:
        """The floats, to read and write. Borrowed ones are copied first, so that a write changes this blob alone."""
        if self._length and not self._owned:
            self._make_own()
        return float_array(self._address, self._length)

    @property
    @effect("read", "blobs")
    def shared(self) -> np.ndarray:
        """The floats, to read only. They are never copied."""
        return read_only(float_array(self._address, self._length))

    @effect("write", "blobs")
    @out_of_line
    def resize(self, length: int) -> None:
        """Keep the first `length` floats, with zeros after those that there were."""
        if not 0 <= length < 2**31:
            raise Fault("a blob's length must be between 0 and 2**31.")
        length = int(length)  # plain Python may give one of numpy's
        kept = min(self._length, length)
        if self._owned and 0 < length <= words(self._address)[-1] <= 4 * length:
            fill_bytes(self._address + 8 * kept, 0, 8 * (length - kept))
            self._length = length
            return
        address = _new_floats(max(length, 2 * kept * (length > kept))) if length else 0
        copy_bytes(address, self._address, 8 * kept)
        self._hold(address, length, length > 0)

    @effect("write", "blobs")
    @out_of_line
    def assign(self, values: np.ndarray) -> None:
        """Hold a copy of `values`."""
        length = len(values)
        address = _new_floats(length) if length else 0
        copy = float_array(address, length)
        for i in range(length):
            copy[i] = values[i]
        self._hold(address, length, length > 0)

    @effect("write", "blobs")
    @out_of_line
    def borrow(self, values: np.ndarray) -> None:
        """Like `assign`, but an unbroken slice of a `Data` array is not copied until `values` is asked for."""
        address = int(values.ctypes.data)
        if values.strides[0] == values.itemsize == 8 and self._is_provided(address, len(values)):
            self._hold(address, len(values), False)
        else:
            self.assign(values)

    def _is_provided(self, address: int, length: int) -> bool:
        for offset in range(self._data[0], self._data[1], 16):
            data = self._provided(self._base + offset)
            if data.address <= address and address + 8 * length <= data.address + 8 * data.length:
                return True
        return False

    def _hold(self, address: int, length: int, owned: bool) -> None:
        if self._owned:
            self._arena._retire(self._address - _HEADER)
        self._address, self._length, self._owned = address, length, owned

    @rare
    def _make_own(self) -> None:
        self._owned = 1
        self._separate()

    def _separate(self) -> None:
        """After a row was copied: stop sharing the original's memory."""
        if self._owned:
            address = _new_floats(self._length)
            copy_bytes(address, self._address, 8 * self._length)
            self._address = address

    def _release(self) -> None:
        if self._owned:
            release(self._address - _HEADER)
        self._address = self._length = self._owned = 0
