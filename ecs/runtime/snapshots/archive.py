"""A snapshot's container: a ZIP file of JSON documents and Arrow tables, written and read a part at a time."""

import contextlib
import hashlib
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ...errors import EcotopeError
from . import arrow

FORMAT = 1
PART_BYTES = 1 << 20
"""A part stays in the processor's cache while its rows are turned into columns."""
_ABOUT, _ARRAY = "snapshot", "$array"


def _seal(archive: zipfile.ZipFile, format: int) -> bytes:
    """The file's comment. ZIP checks each member against its CRC, and this covers the list of those."""
    members = "".join(f"{member.filename} {member.CRC} {member.file_size}\n" for member in archive.infolist())
    return f"ecotope snapshot {format} {hashlib.sha256(members.encode()).hexdigest()}".encode()


class Writer:
    def __init__(self, file: BinaryIO) -> None:
        self._archive = zipfile.ZipFile(file, "w")
        self._parts: defaultdict[str, int] = defaultdict(int)
        self._arrays = 0

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, *exception: Any) -> None:
        self._archive.comment = _seal(self._archive, FORMAT)
        self._archive.close()

    def add(self, table: str, columns: Mapping[str, Any]) -> None:
        """The next rows of a table."""
        self._write(f"{table}/{self._parts[table]:07}.arrow", arrow.encode(columns))
        self._parts[table] += 1

    def array(self, table: str, values: np.ndarray) -> None:
        """As a table of one column, in C order."""
        flat, size = values.reshape(-1), PART_BYTES // values.itemsize
        for start in range(0, len(flat), size):
            self.add(table, {"value": flat[start : start + size]})

    def document(self, name: str, data: Any) -> None:
        """JSON data, in which arrays of numbers may stand."""
        self._write(f"{name}.json", json.dumps(data, default=self._stand_in).encode())

    def describe(self, about: Mapping[str, Any]) -> None:
        self.document(_ABOUT, {"format": FORMAT, **about})

    def _stand_in(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not (isinstance(value, np.ndarray) and value.dtype.kind in "biuf"):
            raise EcotopeError(
                f"a {type(value).__name__} cannot be saved. What `save` returns must consist of numbers, text, lists, "
                "dicts and arrays of numbers."
            )
        self._arrays += 1
        self.array(table := f"arrays/{self._arrays}", value)
        return {_ARRAY: table, "type": value.dtype.name, "shape": value.shape}

    def _write(self, name: str, contents: Any) -> None:
        self._archive.writestr(zipfile.ZipInfo(name), contents)  # with no date, so that one world gives one file


class Reader:
    """Within `with`, whatever goes wrong in making sense of the contents is reported as damage."""

    def __init__(self, source: Path | BinaryIO) -> None:
        self.name = f"the snapshot {source}" if isinstance(source, Path) else "the saved world"
        try:
            self._archive = zipfile.ZipFile(source)
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise self._unopened(source) from None
        except OSError as error:
            raise EcotopeError(f"cannot read {self.name}: {error.strerror}.") from None
        self._tables = defaultdict(list)
        for name in self._archive.namelist():
            self._tables[name.rpartition("/")[0]].append(name)
        try:
            self._check_seal()
            with self.making_sense():
                self.about: dict[str, Any] = self.document(_ABOUT)
        except BaseException:
            self._archive.close()
            raise

    def __enter__(self) -> "Reader":
        return self

    def __exit__(self, *exception: Any) -> None:
        self._archive.close()

    @contextlib.contextmanager
    def making_sense(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
            raise self.damaged(f"its contents do not fit together ({error})") from error

    def parts(self, table: str) -> Iterator[dict[str, Any]]:
        return (arrow.decode(self._read(name)) for name in self._tables[table])

    def table(self, table: str) -> dict[str, np.ndarray]:
        parts = list(self.parts(table))
        return {name: np.concatenate([part[name] for part in parts]) for name in (parts[0] if parts else ())}

    def fill(self, table: str, values: np.ndarray) -> np.ndarray:
        """The reverse of `Writer.array`."""
        flat, start = values.reshape(-1), 0
        for part in self.parts(table):
            flat[start : (start := start + len(part["value"]))] = part["value"]
        if start != len(flat):
            raise ValueError(f"{table} has {start} values in place of {len(flat)}")
        return values

    def document(self, name: str) -> Any:
        def revive(data: dict[str, Any]) -> Any:
            return self.fill(data[_ARRAY], np.empty(data["shape"], data["type"])) if _ARRAY in data else data

        return json.loads(self._read(f"{name}.json"), object_hook=revive)

    def damaged(self, cause: str) -> EcotopeError:
        return EcotopeError(f"{self.name} is damaged or has been altered: {cause}. Use a copy, or an earlier one.")

    def _read(self, name: str) -> bytes:
        try:
            return self._archive.read(name)
        except (zipfile.BadZipFile, EOFError, NotImplementedError, RuntimeError, OSError):
            raise self.damaged(f"{name} does not match its checksum") from None

    def _check_seal(self) -> None:
        seal = re.match(rb"ecotope snapshot (\d{1,9}) ", self._archive.comment)
        if not seal and f"{_ABOUT}.json" not in self._tables[""]:
            raise EcotopeError(f"{self.name} is a ZIP file, but no snapshot. `world.save` writes one.")
        if seal and int(seal[1]) > FORMAT:
            raise EcotopeError(
                f"{self.name} has format {int(seal[1])}, and this version reads {FORMAT}. Upgrade ecotope."
            )
        packed = any(member.compress_type != zipfile.ZIP_STORED for member in self._archive.infolist())
        if not seal or packed or self._archive.comment != _seal(self._archive, int(seal[1])):
            raise self.damaged("its end is cut off, or its members are not those that were saved")

    def _unopened(self, source: Path | BinaryIO) -> EcotopeError:
        if isinstance(source, Path):
            with source.open("rb") as file:
                if not b"PK\x03\x04".startswith(file.read(4)):
                    return EcotopeError(f"{source} is not a snapshot. `world.save` writes one.")
        return EcotopeError(f"{self.name} is cut off, or its end is damaged. Use a copy, or an earlier one.")
