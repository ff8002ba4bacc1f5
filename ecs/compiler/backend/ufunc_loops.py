"""Where numpy's own inner loops are. Machine code finds them by name, so that it can be cached."""

import ctypes
import functools
from collections.abc import Sequence

import numpy as np
from llvmlite import binding

_LOOPS = object.__basicsize__ + 4 * ctypes.sizeof(ctypes.c_int)  # where numpy's C API has a ufunc's `functions`, `data`


def symbol_of(ufunc: np.ufunc) -> str:
    return f"ecotope_ufunc_{ufunc.__name__}"


def loop_number(ufunc: np.ufunc, taken: Sequence[np.dtype], made: np.dtype) -> int | None:
    letters = f"{''.join(dtype.char for dtype in taken)}->{made.char}"
    if letters not in ufunc.types or getattr(np, ufunc.__name__, None) is not ufunc:
        return None
    number = ufunc.types.index(letters)
    functions = ctypes.POINTER(ctypes.c_void_p).from_address(id(ufunc) + _LOOPS)
    return number if functions and functions[number] else None


@functools.cache
def publish_loops() -> None:
    for ufunc in (value for value in vars(np).values() if isinstance(value, np.ufunc)):
        binding.add_symbol(symbol_of(ufunc), id(ufunc) + _LOOPS)
