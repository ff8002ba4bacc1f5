"""A table with a column for each setting and a row for each combination, as SALib or a Latin hypercube gives."""

import csv
import io
import math
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...ecs import EcotopeError, read_text, unknown
from ...ecs.runtime.tables import columns_of
from ..store.folder import absolute, as_data, as_text

_ROW_NAMES = ("", "Unnamed: 0")  # what pandas and R call the column of row numbers that they write
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_PLAINLY = "Write numbers like 1234.5, with commas between the columns."


class SettingsTable(NamedTuple):
    columns: dict[str, list[Any]]
    places: list[str]
    """What a message calls each row."""


def read_table(table: Any, known: Mapping[str, Any]) -> SettingsTable:
    """From a CSV file, a DataFrame or a dict of arrays. `known` has each setting's present value."""
    if isinstance(table, str | os.PathLike):
        what = f"the table {os.fspath(table)}"
        columns, places = _from_text(read_text(absolute(table), "table"), what, known)
    else:
        what = "the table of settings"
        if getattr(table, "ndim", 0) == 2 and not hasattr(table, "columns"):
            raise EcotopeError(f"{what} needs names for its columns. Pass dict(zip(names, samples.T)).")
        columns = {key: column.tolist() for key, column in columns_of(table, what).items() if key not in _ROW_NAMES}
        places = [f"{what}, row {row}" for row in range(max(map(len, columns.values()), default=0))]
    for key in (key for key in columns if key not in known):
        raise EcotopeError(f"{what} has a column for an {unknown('setting', key, known, known)}")
    if not places:
        raise EcotopeError(
            f"{what} has no rows. It needs a line of settings' names, and then one for each combination."
        )
    values = {
        key: [_value(*cell, key, known[key]) for cell in zip(columns[key], places, strict=True)] for key in columns
    }
    return SettingsTable(values, places)


def table_as_csv(columns: Mapping[str, list[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([list(columns), *(map(as_text, row) for row in zip(*columns.values(), strict=True))])
    return text.getvalue().encode()


def is_number(present: Any) -> bool:
    """Whether a setting with this value takes numbers."""
    return type(present) in (int, float)


def _value(cell: Any, place: str, key: str, present: Any) -> Any:
    if cell is None or type(cell).__name__ == "NAType" or cell != cell or (cell == "" and not isinstance(present, str)):
        raise EcotopeError(f"{place}: {key} has no value. Fill it in, or remove the row.")
    if isinstance(cell, str) and (is_number(present) or isinstance(present, bool)):
        try:
            cell = int(cell) if cell.lstrip("+-").isdecimal() else float(cell)  # numpy writes 5 as 5.000e+00
        except ValueError:
            return cell
    if isinstance(cell, float) and not math.isfinite(cell):
        raise EcotopeError(f"{place}: {key} is {cell}. Give it a finite number, or remove the row.")
    return as_data(cell)


def _from_text(text: str, what: str, known: Mapping[str, Any]) -> tuple[dict[str, list[str]], list[str]]:
    """The first line that names a setting is the head. Names hold no separator, so that line shows which it is."""
    lines = io.StringIO(text).readlines()
    heads = (at for at, line in enumerate(lines) if known.keys() & re.split(r"""[\s,;|"'#]""", line))
    if (start := next(heads, None)) is None:
        word = re.search(r"[^\W\d]\w+(\.\w+)?", text)
        near = f" It begins with an {unknown('setting', word[0], known, known)}" if word else ""
        raise EcotopeError(f"{what} needs a first line that names a setting for each column, like a.b,c.d.{near}")
    head = lines[start].lstrip("# ").rstrip("\n")
    separator = next((mark for mark in ",;\t|" if mark in head), " " if " " in head.strip() else ",")
    body = [line.strip() if separator == " " else line for line in (head, *lines[start + 1 :])]
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows = {f"{what}, line {start + reader.line_num}": [cell.strip() for cell in row] for row in reader}
    except csv.Error as error:
        raise EcotopeError(f"{what}, line {start + reader.line_num} is not CSV: {error}.") from None
    names = rows.pop(next(iter(rows)))
    rows = {place: row for place, row in rows.items() if any(row) and row != names}
    while not names[-1]:
        names.pop()
    for place, row in rows.items():
        if len(row) < len(names) or any(row[len(names) :]):
            raise EcotopeError(f"{place} has {len(row)} values for the {len(names)} columns. Give each column one.")
    for at, name in enumerate(names):
        if name and name in names[:at]:
            raise EcotopeError(f"{what} has two columns named {name!r}. Drop one.")
        if at and not name and any(row[at] for row in rows.values()):
            raise EcotopeError(f"column {at + 1} of {what} has no name. Name its setting, or drop it.")
    columns = {name: [row[at] for row in rows.values()] for at, name in enumerate(names) if name not in _ROW_NAMES}
    numbers = {key: column for key, column in columns.items() if is_number(known.get(key))}
    return columns | _with_points(numbers, list(rows), separator), list(rows)


def _with_points(columns: dict[str, list[str]], places: list[str], separator: str) -> dict[str, list[str]]:
    """Decimal commas become points. A comma or a point that might mark thousands is refused."""
    cells = [(cell, place) for column in columns.values() for cell, place in zip(column, places, strict=True)]
    commas = [(cell, place) for cell, place in cells if _DECIMAL_COMMA.fullmatch(cell)]
    points = [(cell, place) for cell, place in cells if "." in cell]
    if commas and points:
        (comma, place), point = commas[0], points[0][0]
        raise EcotopeError(
            f"{place}: the comma in {comma} and the point in {point} cannot both mark decimals. {_PLAINLY}"
        )
    marked = commas or points * (separator == ";")  # where semicolons part the columns, a point often marks thousands
    if marked and all(_THOUSANDS.fullmatch(cell) for cell, _ in marked):
        raise EcotopeError(
            f"{marked[0][1]}: {marked[0][0]} could have a mark for thousands or for decimals. {_PLAINLY}"
        )
    return {key: [cell.replace(",", ".") for cell in column] for key, column in columns.items()} if commas else columns
