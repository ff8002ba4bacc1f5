"""Numpy's way into an arena's links."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...compiler.table_ops import Op
from ...views import memory
from ...views.parts import PartKey
from ...views.space.link_table import PAGE
from .arenas import Storage


def read_links(storage: Storage, name: str, arena: int) -> np.ndarray:
    """A copy of the links, oldest first. "source" and "target" are places among the living of their kinds."""
    storage.do(Op.SETTLE, arena)
    links = _copy(storage, name, arena)
    if _table(storage, name, arena)._removed:
        links = links.view(f"V{links.itemsize}")[links["source"] >= 0].view(links.dtype)  # byte for byte
    for end in ("source", "target"):
        links[end] >>= storage.model.links[name].shift
    return links


def join(storage: Storage, name: str, arena: int, ends: np.ndarray, fields: Mapping[str, np.ndarray]) -> None:
    """Link pairs of such places, and set these fields of their links. `ends`, of int32, is used up."""
    table, shift = _table(storage, name, arena), storage.model.links[name].shift
    ends <<= shift
    ends[:, 1] |= shift
    table._exchange_at, table._exchange_count = ends.ctypes.data, len(ends)
    try:
        storage.do(Op.SCATTER, arena)
    finally:
        table._exchange_at = table._exchange_count = 0
    if fields:
        links = _copy(storage, name, arena)
        for field, values in fields.items():
            links[field][ends.view(np.int64)[:, 0]] = values
        for page, address, size in _stretches(table, links):
            memory.copy_bytes(page, address, size)
    storage.do(Op.COMMIT, arena)


def _table(storage: Storage, name: str, arena: int) -> Any:
    return getattr(storage.root(arena), str(PartKey("links", name)))


def _copy(storage: Storage, name: str, arena: int) -> np.ndarray:
    table = _table(storage, name, arena)
    links = np.zeros(table._total, storage.model.links[name].dtype)
    for page, address, size in _stretches(table, links):
        memory.copy_bytes(address, page, size)
    return links


def _stretches(table: Any, links: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Each page in use, the address of the stretch of `links` that matches it, and its bytes."""
    pages, address, size = memory.words(table._pages.address), links.ctypes.data, PAGE * links.itemsize
    for number, start in enumerate(range(0, links.nbytes, size)):
        yield pages[number], address + start, min(size, links.nbytes - start)
