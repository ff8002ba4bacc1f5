"""Reading the Parquet files of which a recorded table consists."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow.parquet import ParquetFile

from ...ecs import EcotopeError
from ...ecs.runtime.export import Table


def read_part(part: Path, columns: list[str] | None = None, coded: list[str] | None = None) -> pyarrow.Table:
    """The `coded` columns of text come as dictionaries."""
    with _reading(part), ParquetFile(part, read_dictionary=coded) as file:
        return file.read(columns, use_threads=False)


def read_columns(parts: Sequence[Path], columns: list[str] | None = None) -> Table:
    with _reading(parts[0]):
        table = pyarrow.concat_tables(read_part(part, columns) for part in parts)
    return {name: _array(table[name]) for name in table.column_names}


def _array(column: pyarrow.ChunkedArray) -> np.ndarray:
    if pyarrow.types.is_primitive(column.type):
        return np.require(column.to_numpy(), requirements="W")
    coded = column.dictionary_encode().combine_chunks()
    return np.array(coded.dictionary.to_pylist(), str)[coded.indices.to_numpy()]


@contextlib.contextmanager
def _reading(part: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, pyarrow.ArrowException) as error:
        raise EcotopeError(f"the recording in {part.parent} is damaged: {error}") from None
