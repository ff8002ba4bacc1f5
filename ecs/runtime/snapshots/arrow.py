"""Between numpy columns and the bytes of an Arrow file. pyarrow's own conversions would import pandas."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

_NUMBERS = {"halffloat": "float16", "float": "float32", "double": "float64"}
_NUMBERS |= {name: name for bits in (8, 16, 32, 64) for name in (f"int{bits}", f"uint{bits}")}


class Ragged(NamedTuple):
    """A column of lists of floats."""

    lengths: np.ndarray
    values: np.ndarray


def encode(columns: Mapping[str, Any]) -> Any:
    """An array field becomes a list of fixed size, in C order."""
    import pyarrow

    def array(column: Any) -> Any:
        if isinstance(column, Ragged):
            offsets, values = np.concatenate([[0], column.lengths.cumsum(dtype=np.int64)]), array(column.values)
            kind, buffers = pyarrow.large_list(values.type), [None, pyarrow.py_buffer(offsets)]
            return pyarrow.Array.from_buffers(kind, len(column.lengths), buffers, children=[values])
        if column.ndim > 1:
            values = array(column.reshape(-1))
            kind = pyarrow.list_(values.type, math.prod(column.shape[1:]))
            return pyarrow.Array.from_buffers(kind, len(column), [None], children=[values])
        data = np.ascontiguousarray(column)
        data = np.packbits(data, bitorder="little") if data.dtype == bool else data
        kind = pyarrow.from_numpy_dtype(column.dtype)
        return pyarrow.Array.from_buffers(kind, len(column), [None, pyarrow.py_buffer(data)])

    batch = pyarrow.RecordBatch.from_arrays([array(column) for column in columns.values()], list(columns))
    contents = pyarrow.allocate_buffer(batch.nbytes + 512 * (len(columns) + 2) + 8 * len("".join(columns)))
    sink = pyarrow.FixedSizeBufferWriter(contents)
    with pyarrow.ipc.new_file(sink, batch.schema) as file:
        file.write_batch(batch)
    return memoryview(contents)[: sink.tell()]


def decode(contents: bytes) -> dict[str, Any]:
    """Read-only columns over these bytes. An array field has a row of its elements for each row."""
    import pyarrow

    def column(array: Any) -> Any:
        kind = str(array.type)
        if kind.startswith("large_list"):
            return Ragged(np.diff(column(array.offsets)), column(array.values))
        if kind.startswith("fixed_size_list"):
            return column(array.values).reshape(len(array), array.type.list_size)
        data = array.buffers()[1] or b""
        if kind == "bool":
            return np.unpackbits(np.frombuffer(data, np.uint8), count=len(array), bitorder="little").view(bool)
        return np.frombuffer(data, _NUMBERS[kind], len(array))

    try:
        batch = pyarrow.ipc.open_file(pyarrow.py_buffer(contents)).get_batch(0)
        batch.validate()
    except pyarrow.ArrowException as error:
        raise ValueError(error) from None
    return {name: column(array) for name, array in zip(batch.schema.names, batch.columns, strict=True)}
