"""The few operations below Python's reach. `compiler.primitives` gives each its machine instruction."""

import ctypes
import functools
import math
from fractions import Fraction
from typing import Any

import numpy as np

_MASK, _SIGN = 2**64 - 1, 2**63
_SIZE, _ADDRESS = ctypes.c_size_t, ctypes.c_void_p
_calloc = ctypes.PYFUNCTYPE(_ADDRESS, _SIZE, _SIZE)(("PyMem_RawCalloc", ctypes.pythonapi))
_realloc = ctypes.PYFUNCTYPE(_ADDRESS, _ADDRESS, _SIZE)(("PyMem_RawRealloc", ctypes.pythonapi))
_free = ctypes.PYFUNCTYPE(None, _ADDRESS)(("PyMem_RawFree", ctypes.pythonapi))


def allocate(size: int) -> int:
    """The address of `size` zeroed bytes, or 0 when memory has run out."""
    return _calloc(size, 1) or 0


def reallocate(address: int, size: int) -> int:
    """Like `allocate`, but keeps the old contents and leaves the rest unset."""
    return _realloc(address, size) or 0


def release(address: int) -> None:
    _free(address)


def copy_bytes(target: int, source: int, size: int) -> None:
    ctypes.memmove(target, source, size)


def fill_bytes(target: int, value: int, size: int) -> None:
    ctypes.memset(target, value, size)


def _pointers(element: Any) -> Any:
    return functools.lru_cache(256)(lambda address: ctypes.cast(address, ctypes.POINTER(element)))


_floats, _words, _halves = map(_pointers, (ctypes.c_double, ctypes.c_int64, ctypes.c_int32))


def floats(address: int) -> Any:
    """An unchecked pointer to float64 values."""
    return _floats(address)


def words(address: int) -> Any:
    """An unchecked pointer to int64 values."""
    return _words(address)


def halves(address: int) -> Any:
    """An unchecked pointer to int32 values."""
    return _halves(address)


class _Fields(ctypes.Structure):
    """It has an attribute for each type and offset that `field` was asked for."""

    __slots__ = ()


fields_at = _Fields.from_address
"""The numbers that follow an address, as attributes. For Python only."""


@functools.cache
def field(dtype: np.dtype, offset: int) -> str:
    """The attribute of `fields_at` that reads and writes a number at an aligned offset. For Python only."""
    fields = [("before", ctypes.c_char * offset), ("number", np.ctypeslib.as_ctypes_type(dtype))]
    descriptor = vars(type("Field", (ctypes.Structure,), {"_fields_": fields}))["number"]
    assert descriptor.offset == offset
    setattr(_Fields, name := f"{dtype.name}_{offset}", descriptor)
    return name


class _Span:
    def __init__(self, address: int, size: int, owner: Any) -> None:
        self._owner = owner
        self.__array_interface__ = {"data": (address, False), "shape": (size,), "typestr": "|u1", "version": 3}


def array_at(address: int, shape: tuple[int, ...], dtype: Any, owner: Any = None) -> np.ndarray:
    """An array over memory that it does not own. It keeps `owner` alive. For Python only."""
    dtype = np.dtype(dtype)
    size = math.prod(shape) * dtype.itemsize
    return np.asarray(_Span(address, size, owner)).view(dtype).reshape(shape) if size else np.zeros(shape, dtype)


def float_array(address: int, length: int) -> np.ndarray:
    """A checked array over memory that it does not own."""
    return array_at(address, (length,), np.float64)


def read_only(values: np.ndarray) -> np.ndarray:
    """The same array, refusing writes."""
    view = values.view()
    view.flags.writeable = False
    return view


def swap(address: int, value: int) -> int:
    """Put a word in place of another, and give that. Compiled, it is one step, and orders memory between threads."""
    old, words(address)[0] = words(address)[0], value
    return old


def is_compiled() -> bool:
    return False


def prefetch(address: int) -> None:
    """Ask for a line of memory that will be wanted soon."""


BLOCK = 8


def list_within(
    found: Any, entries: int, pitch: int, first: int, count: int, query: tuple[float, ...], skip: int, labels: int
) -> int:
    """Of up to `BLOCK` entries from `first`, list the numbers of those in a circle, and say how many they are.

    `entries` holds x values, then y values `pitch` bytes on. `query` is the circle's x, y and squared radius, and the
    periods of the two axes. If `labels` is not 0, the words there are listed in place of the numbers. Compiled, it is a
    few vector instructions, and may read and write a whole block.
    """
    x, y, limit, period_x, period_y = query
    listed, xs, ys = 0, floats(entries), floats(entries + pitch)
    for entry in range(first, first + min(count, BLOCK)):
        dx, dy = abs(xs[entry] - x), abs(ys[entry] - y)
        dx, dy = period_x - dx if period_x - dx < dx else dx, period_y - dy if period_y - dy < dy else dy
        if dx * dx + dy * dy < limit and entry != skip:
            found[listed] = words(labels)[entry] if labels else entry
            listed += 1
    return listed


def fused(a: float, b: float, c: float) -> float:
    """`a * b + c`, rounded once."""
    return float(Fraction(a) * Fraction(b) + Fraction(c))


def c_power(x: float, y: float) -> float:
    """The C library's `pow`, which the optimiser may not replace."""
    return math.pow(x, y)


def signed(value: int) -> int:
    """The low 64 bits of any integer, as compiled code sees them. For Python only."""
    return ((value + _SIGN) & _MASK) - _SIGN


def wrapping_add(a: int, b: int) -> int:
    return signed(a + b)


def high_product(a: int, b: int) -> int:
    """The upper half of the unsigned 128-bit product."""
    return signed((a & _MASK) * (int(b) & _MASK) >> 64)


def folded_product(a: int, b: int) -> int:
    """The two halves of the unsigned 128-bit product, exclusive-ored: a strong and cheap mixer."""
    product = (a & _MASK) * (b & _MASK)
    return signed(product >> 64 ^ product)
