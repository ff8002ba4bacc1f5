"""A hash of a world's whole state."""

import hashlib

import numpy as np

from ...model.rows import RowLayout
from ...views.entity import Entity
from .arenas import Storage, blob_floats, word
from .links import read_links

_NEGATIVE_ZERO = -(2**63)


def digest(storage: Storage) -> str:
    """Of every arena's clock, entities, links, layers and state, with no address and no system's number in it."""
    summary, layout = hashlib.sha256(), storage.layout
    for arena in range(storage.count):
        summary.update(storage.headers[arena, [word("_done"), word("_serial")]].tobytes())
        for kind, row_layout in layout.kinds.items():
            rows = storage.peek(kind, arena)
            for start in range(0, len(rows), 1 << 14):
                summary.update(_comparable(row_layout, rows[start : start + (1 << 14)]))
        for name in storage.model.links:
            summary.update(_one_zero(read_links(storage, name, arena)))
        for key in layout.keys("state"):
            start = layout.parts[key].offset // 8
            summary.update(_one_zero(storage.headers[arena, start : start + layout.parts[key].view._size // 8]))
    for key in layout.keys("layer"):
        if not key.before:
            summary.update(_one_zero(storage.layers[key]))
    return summary.hexdigest()[:16]


def _one_zero(values: np.ndarray) -> memoryview:
    """-0.0 counts as 0.0: Python's int 0 has no sign, and has one where compiled code must hold it in a float."""
    words = values.view(np.int64)
    return (
        (np.where(words == _NEGATIVE_ZERO, 0, words) if words.min(initial=0) == _NEGATIVE_ZERO else words)
        .reshape(-1)
        .data
    )


def _comparable(layout: RowLayout, rows: np.ndarray) -> bytes:
    raw = rows.view(np.uint8).reshape(len(rows), -1).copy()
    raw[:, Entity._birth_cause.offset] = 0
    contents = []
    for name, offset in layout.blobs.items():
        raw[:, offset : offset + 8] = 0
        contents += [_one_zero(blob_floats(blob)) for blob in rows[name][rows[name]["owned"] != 0]]
    return b"".join([_one_zero(raw), *contents])
