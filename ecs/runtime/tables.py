"""A user's table, checked and converted to the types of fields. Rows are counted from 0, as `DataFrame.iloc` does."""

import enum
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import EcotopeError, unknown
from ..model.components import Field
from .export import Table, element_names

_TRUTHS = {"true": True, "false": False}


def columns_of(table: Any, what: str, unnamed: Sequence[str] = ()) -> Table:
    """Of a DataFrame, an Arrow table, a structured array or a dict; or of plain rows, whose columns are `unnamed`."""
    names = getattr(table, "column_names", None) or getattr(getattr(table, "dtype", None), "names", None)
    names = names or (table if isinstance(table, Mapping) else getattr(table, "columns", None))
    if names is None:
        if unnamed and isinstance(table, np.ndarray | list | tuple):
            rows = as_column(table)
            if rows.shape[1:] == (len(unnamed),) or not len(rows):
                return dict(zip(unnamed, rows.reshape(-1, len(unnamed)).T, strict=True))
        fix = "Read a file with pandas first." if isinstance(table, str) or hasattr(table, "__fspath__") else ""
        raise EcotopeError(
            f"{what} must be a DataFrame or a dict of arrays, not a {type(table).__name__}. {fix}".strip()
        )
    stripped = [str(name).strip() for name in names]
    for name in (name for name in stripped if stripped.count(name) > 1):
        raise EcotopeError(f"{what} has two columns named {name!r}. Drop one.")
    columns = {name: as_column(table[key]) for name, key in zip(stripped, names, strict=True)}
    lengths = {name: len(column) for name, column in columns.items() if column.ndim}
    if not lengths:
        raise EcotopeError(f"{what} needs a column with a value for each row.")
    first, count = next(iter(lengths.items()))
    for name in (name for name, length in lengths.items() if length != count):
        raise EcotopeError(f"{what} has {count} rows of {first!r} and {lengths[name]} of {name!r}. Make them equal.")
    return {name: column if column.ndim else np.repeat(column, count) for name, column in columns.items()}


def as_column(values: Any) -> np.ndarray:
    """What is not plainly numbers stays as objects, so that each can be judged as it was given."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data.astype(object))
    try:
        column = np.asarray(values)
    except ValueError:  # rows of several shapes
        return np.fromiter(values, object)
    return column if column.dtype.kind in "biufMm" else np.asarray(values, object)


def converted(columns: Table, fields: Mapping[str, Field], what: str) -> Table:
    """An array for each field that has columns. An array field has one column, or one for each element."""
    elements = {name: list(element_names(name, field.shape)) for name, field in fields.items()}
    known = [*fields, *(element for names in elements.values() for element in names)]
    for name in (name for name in columns if name not in known):
        problem = f"unknown column {name!r}. {hint}" if (hint := _hint(name)) else None
        raise EcotopeError(f"{what} has an {problem or unknown('column', name, dict.fromkeys(known), known)}")
    values = {}
    for name, field in fields.items():
        if name in columns:
            values[name] = _converted(columns[name], field, field.shape, what, name)
        elif given := [element for element in elements[name] if element in columns]:
            for missing in (element for element in elements[name] if element not in columns):
                raise EcotopeError(f"{what} has {given[0]!r} and lacks {missing!r}. Give every element, or none.")
            parts = [_converted(columns[element], field, (), what, element) for element in given]
            values[name] = np.stack(parts, axis=1).reshape(-1, *field.shape)
    return values


def refuse(wrong: Any, column: np.ndarray, what: str, name: str, problem: str) -> None:
    """If any value is `wrong`, name the first."""
    if wrong.any():
        at = np.unravel_index(wrong.argmax(), wrong.shape)
        value = column[at].item() if isinstance(column[at], np.generic) else column[at]
        raise EcotopeError(f"{what}, row {at[0]}: {name} is {value!r}, {problem}")


def _hint(name: str) -> str:
    if name.startswith("Unnamed: ") or not name:
        return "It has no name, so drop it. If it is a saved index, read the file with index_col=0."
    if separator := next((mark for mark in ";\t|" if mark in name), None):
        return f"It looks like several: read the file with sep={separator!r}."
    return "The engine gives out the ids, so drop it or rename it to a field." if name == "id" else ""


def _converted(column: np.ndarray, field: Field, shape: tuple[int, ...], what: str, name: str) -> np.ndarray:
    if shape and column.dtype == object and column.ndim == 1:  # an array in each cell
        refuse(np.array([np.shape(cell) != shape for cell in column]), column, what, name, f"not of shape {shape}.")
        column = as_column(column.tolist())
    if column.shape[1:] != shape and len(column):
        raise EcotopeError(f"{what}: each row of {name} has the shape {column.shape[1:]}, and the field has {shape}.")
    given = column = column.reshape(-1, *shape)
    if field.members:
        wanted = f"not a {field.members.__name__}. Choose from: {', '.join(field.members.__members__)}."
    else:
        wanted = {"f": "not a number.", "b": "not True or False."}.get(field.dtype.kind, "not a whole number.")
    if column.dtype.kind in "Mm":
        refuse(np.ones(column.shape, bool), given, what, name, f"{wanted} Convert dates to numbers first.")
    if column.dtype == object:
        column = _numbers(column, field, what, name, wanted)
    refuse(column != column, given, what, name, "which is missing or NaN. Fill it in, or drop the row.")
    if field.members or field.dtype.kind == "b":
        allowed = [member.value for member in field.members] if field.members else [0, 1]
        refuse(~np.isin(column, allowed), given, what, name, wanted)
    elif field.dtype.kind != "f" and column.dtype != field.dtype:
        bounds = np.iinfo(field.dtype)
        fits = (column >= bounds.min) & (column < bounds.max + 1) if column.dtype != bool else np.True_
        refuse(~fits, given, what, name, f"which does not fit in {field.dtype}.")
        refuse(column != column.astype(field.dtype), given, what, name, f"{wanted} Round it, or use a float field.")
    elif field.dtype == np.float32:
        too_large = np.isfinite(column.astype(float)) & (abs(column) > np.finfo(np.float32).max)
        refuse(too_large, given, what, name, "which does not fit in float32.")
    if field.gene:
        low, high = field.gene.low, field.gene.high
        refuse((column < low) | (column > high), given, what, name, f"outside the gene's bounds, {low} to {high}.")
    return column.astype(field.dtype, copy=False)


def _numbers(column: np.ndarray, field: Field, what: str, name: str, wanted: str) -> np.ndarray:
    """Members and their names, and for a bool its words, become numbers; what is missing becomes NaN."""
    words: dict[str, Any] = _TRUTHS if field.dtype.kind == "b" else {}
    if field.members:
        members = field.members.__members__.items()
        words = {key.lower(): member.value for key, member in members} | {key: member.value for key, member in members}

    def number(cell: Any) -> Any:
        if isinstance(cell, enum.Enum):
            fits = type(cell) is field.members or (isinstance(cell, int) and not field.members)
            return cell.value if fits else None
        if isinstance(cell, str):
            return words.get(cell.strip(), words.get(cell.strip().lower())) if cell.strip() else np.nan
        if isinstance(cell, numbers.Real | np.bool_):
            return cell.item() if isinstance(cell, np.generic) else cell
        return np.nan if cell is None or type(cell).__name__ == "NAType" else None

    found = np.fromiter(map(number, column.flat), object, column.size).reshape(column.shape)
    wrong = np.equal(found, np.array(None))
    if wrong.any() and not words:  # one stray word makes a reader take a whole column as text
        stray = wrong & ~np.vectorize(_spells_number, [bool])(column)
        has_comma = "," in str(column.flat[stray.argmax()])
        fix = "Read the file with decimal=',' or thousands=','." if has_comma else "Mend it, or drop the row."
        refuse(stray, column, what, name, f"{wanted} {fix}")
        wanted = "which is text. Convert the column with pandas.to_numeric."
    refuse(wrong, column, what, name, wanted)
    return found


def _spells_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError):
        return False
    return isinstance(cell, str)
