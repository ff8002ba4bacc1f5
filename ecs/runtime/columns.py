"""Whole columns of a kind as numpy arrays."""

import enum
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import EcotopeError, unknown
from ..model.rows import ComponentLayout
from ..views.checked import checked
from ..views.faults import Fault
from .storage import Storage
from .summaries import Summarised, Summary, of_columns


def _by_value(thing: Any) -> Any:
    """With enum members as their numbers, and `EnumColumn`s as plain arrays."""
    if isinstance(thing, enum.Enum):
        return thing.value
    if type(thing) in (list, tuple):
        return type(thing)(map(_by_value, thing))
    if isinstance(thing, np.ndarray):
        return np.array(_by_value(thing.tolist())) if thing.dtype == object else thing.view(np.ndarray)
    return thing


class EnumColumn(np.ndarray):
    """The numbers of an enum field. They compare with its members, and take them."""

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        return self.__array_function__(getattr(ufunc, method), (), inputs, options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return function(*_by_value(arguments), **{k: _by_value(v) for k, v in options.items()})

    def __setitem__(self, where: Any, value: Any) -> None:
        super().__setitem__(where, _by_value(value))


def _checked_ints(column: np.ndarray) -> np.ndarray:
    return checked(column) if column.dtype.kind in "iu" else column


class ComponentColumns(Summarised):
    """One component of all the living of a kind. Each field is an array to read, change in place, or assign to."""

    def __init__(self, rows: np.ndarray, placement: ComponentLayout) -> None:
        vars(self).update(_values=rows.view(placement.dtype(rows.itemsize)), _name=placement.type.__name__)
        vars(self).update(_rows=rows, _placement=placement)
        vars(self)["_enums"] = [field.name for field, _ in placement.fields if field.members]

    def __getattr__(self, field: str) -> np.ndarray:
        values = vars(self)["_values"]
        if field not in values.dtype.names:
            raise AttributeError(f"{self._name}: {unknown('field', field, values.dtype.names)}")
        return values[field].view(EnumColumn) if field in self._enums else _checked_ints(values[field])

    def __setattr__(self, field: str, value: Any) -> None:
        column = getattr(self, field)
        if column.dtype.kind != "f" and np.asarray(value).dtype.kind == "f":
            raise Fault(
                f"{self._name}.{field} holds whole numbers, and this stores floats. Round them and use astype(int)."
            )
        column[...] = value

    def __len__(self) -> int:
        return len(vars(self)["_values"])

    def _summary(self) -> Summary:
        placement = vars(self)["_placement"]
        return of_columns(placement.type.__name__, self._rows, placement.named_fields)


class Columns(Summarised):
    """All the living of a kind in one arena: `sheep.energy.value`, `sheep.id`. Fetch it again after a step."""

    def __init__(self, storage: Storage, kind: str, arena: int) -> None:
        rows = storage.rows(kind, arena)
        components = {placement.name: placement for placement in storage.layout.kinds[kind].components.values()}
        vars(self).update(_storage=storage, _kind=kind, _arena=arena, _rows=rows, _components=components)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._components:
            return ComponentColumns(self._rows, self._components[name])
        if name not in (history := ("id", "parent", "born", "seat", "inputs", "outputs")):
            fields = [f"{p.name}.{field.name}" for p in self._components.values() for field, _ in p.fields]
            raise AttributeError(f"{self._kind}: {unknown('component', name, [*self._components, *history], fields)}")
        column = self._rows[name]
        column.flags.writeable = name in ("inputs", "outputs")
        return column

    def __setattr__(self, name: str, value: Any) -> None:
        column = getattr(self, name)
        if name not in ("inputs", "outputs"):
            raise Fault(f"{self._kind}.{name} cannot be replaced. Assign to the fields of a component instead.")
        column[...] = value

    def __len__(self) -> int:
        return len(self._rows)

    def _summary(self) -> Summary:
        return of_columns(self._kind, self._rows, self._storage.layout.kinds[self._kind].named_fields)

    def kill(self, which: Any) -> None:
        """Kill those picked by a mask or by row numbers."""
        self._storage.kill(self._kind, self._rows["id"][which], self._arena)


def refuse_nan(rows: np.ndarray, placements: Iterable[ComponentLayout], culprit: str) -> None:
    for placement in placements:
        for field, _ in placement.fields:
            if field.dtype.kind == "f" and np.isnan(rows[f"{placement.name}.{field.name}"]).any():
                raise EcotopeError(f"{culprit} left a NaN in {placement.type.__name__}.{field.name}.")
