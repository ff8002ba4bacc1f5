"""The floats of a whole column of blobs, in and out."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ...views import memory
from ...views.blob import _HEADER


def owned_floats(blobs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many floats each one owns, and all of those end to end."""
    lengths = (blobs["length"] * blobs["owned"]).astype(np.int64)
    values = np.empty(lengths.sum())
    for heap, in_heap, flat, in_flat in _by_length(blobs["address"], lengths, values):
        flat[in_flat] = heap[in_heap]
    return lengths, values


def own(blobs: np.ndarray, lengths: np.ndarray, values: np.ndarray) -> None:
    """The reverse, for blobs that are empty."""
    if lengths.min() < 0 or lengths.max() >= 2**31 or lengths.sum() > len(values):
        raise ValueError("a blob has the wrong length")
    if not len(holders := np.flatnonzero(lengths)):
        return
    blocks = np.fromiter(map(memory.allocate, (_HEADER + 8 * lengths[holders]).tolist()), np.int64, len(holders))
    blobs["address"][holders], blobs["owned"][holders] = blocks + _HEADER, blocks != 0
    if not blocks.all():
        raise MemoryError
    blobs["length"] = lengths
    heap, in_heap = _stretches(blocks + _HEADER - 8, 1)
    heap[in_heap] = lengths[holders].astype(np.int64).view("V8")  # how many there is room for
    for heap, in_heap, flat, in_flat in _by_length(blobs["address"], lengths, values):
        heap[in_heap] = flat[in_flat]


def loans(blobs: np.ndarray, lenders: Sequence[np.ndarray]) -> np.ndarray | None:
    """For each blob, the number of the array that it borrows from, and its start and length there; else zeros."""
    lengths = blobs["length"] * (blobs["owned"] == 0)
    if not lengths.any():
        return None
    found, addresses = np.zeros((3, len(blobs)), np.int64), blobs["address"] * (lengths > 0)
    found[2] = lengths
    for number, values in enumerate(lenders):
        starts = (addresses - values.ctypes.data) >> 3
        if (inside := (starts >= 0) & (starts + lengths <= values.size)).any():
            found[0][inside], found[1][inside], addresses[inside] = number, starts[inside], 0
    assert not addresses.any()
    return found.T


def borrow(blobs: np.ndarray, found: np.ndarray, lenders: Sequence[np.ndarray]) -> None:
    """The reverse of `loans`."""
    numbers, starts, lengths = np.ascontiguousarray(found.T)
    addresses = np.array([values.ctypes.data for values in lenders], np.int64).take(numbers)
    sizes, borrows = np.array([values.size for values in lenders]).take(numbers), lengths > 0
    if found.min() < 0 or (lengths > sizes - starts).any() or (borrows & (blobs["owned"] != 0)).any():
        raise ValueError("a blob borrows what is not there")
    np.copyto(blobs["address"], addresses + 8 * starts, where=borrows)
    np.copyto(blobs["length"], lengths, where=borrows)


def _by_length(addresses: np.ndarray, lengths: np.ndarray, values: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """For the blobs of each length: which items of one array they are, and which of another they are in `values`."""
    if not lengths.any():
        return
    places, order = values.ctypes.data + 8 * (lengths.cumsum() - lengths), lengths.argsort(kind="stable")
    edges = np.flatnonzero(np.diff(lengths[order], prepend=0, append=-1))
    for start, end in itertools.pairwise(edges.tolist()):
        alike, length = order[start:end], int(lengths[order[start]])
        yield *_stretches(addresses[alike], length), *_stretches(places[alike], length)


def _stretches(addresses: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """An array with an item of so many floats at every word of memory, and those at these addresses. Touch no other."""
    first = int(addresses.min())
    rows = (addresses - first) // 8
    stretch = memory.array_at(first, (1,), f"V{8 * length}")
    return as_strided(stretch, (int(rows.max()) + 1,), (8,)), rows
