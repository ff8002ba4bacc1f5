"""Whole columns of a kind as numpy arrays, and the systems that work on them."""

import enum
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..compiler.table_ops import Op
from ..errors import EcotopeError, unknown
from ..model.binding import Call
from ..model.rows import Placement
from ..views.checked import checked
from ..views.faults import Fault

if TYPE_CHECKING:
    from ..contents import Contents
    from ..world import World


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


class ComponentColumns:
    """One component of all the living of a kind. Each field is an array to read, change in place, or assign to."""

    def __init__(self, rows: np.ndarray, placement: Placement) -> None:
        vars(self).update(_values=rows.view(placement.dtype(rows.itemsize)), _name=placement.type.__name__)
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


class Columns:
    """All the living of a kind in one arena: `sheep.energy.value`, `sheep.id`. Fetch it again after a step."""

    def __init__(self, world: "Contents", kind: str, arena: int) -> None:
        rows = world.rows(kind, arena)
        components = {placement.name: placement for placement in world.scenario.rows[kind].components.values()}
        vars(self).update(_world=world, _kind=kind, _arena=arena, _rows=rows, _components=components)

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

    def kill(self, which: Any) -> None:
        """Kill those picked by a mask or by row numbers."""
        self._world._storage.kill(self._kind, self._rows["id"][which], self._arena)


def refuse_nan(rows: np.ndarray, placements: Iterable[Placement], culprit: str) -> None:
    for placement in placements:
        for field, _ in placement.fields:
            if field.dtype.kind == "f" and np.isnan(rows[f"{placement.name}.{field.name}"]).any():
                raise EcotopeError(f"{culprit} left a NaN in {placement.type.__name__}.{field.name}.")


def run_column_system(world: "World", call: Call, arena: int) -> None:
    storage = world._storage
    root = storage.root(arena)
    period = world.settings.flat()[call.period] if isinstance(call.period, str) else call.period
    if period is not None and (period <= 0 or root.tick % period):
        return
    storage.do(Op.SETTLE, arena)
    root._random._stream = root._stream_for(call.key, 0)
    root._free_retired()
    root._top, root._workspace_used, root._tracked, root._cause = 0, 0, -1, storage.plan.causes.index(call.system.name)
    columns = Columns(world, call.kind, arena) if call.kind else None

    def argument(role: str, part: str) -> Any:
        name = part.removeprefix("before_").partition("_")[2]
        if role == "kind":
            table = getattr(root, part)
            table._mirror(getattr(root, f"kind_{name}")) if part.startswith("before_") else table._outdate()
            return table
        if role == "layer":
            return world.layer(name, arena).copy() if part.startswith("before_") else world.layer(name, arena)
        makers = {
            "component": lambda: getattr(columns, part),
            "entity": lambda: columns,
            "random": lambda: np.random.default_rng(root._random._bits() % 2**64),
            "settings": lambda: world.settings[name],
            "data": lambda: getattr(root, part).values(),
        }
        return makers[role]() if role in makers else getattr(root, part)

    call.system.function(*[argument(p.role, part) for p, part in zip(call.system.parameters, call.parts, strict=True)])
    try:
        if columns is not None:
            refuse_nan(columns._rows, columns._components.values(), call.system.name)
        for _, part in call.wanted("layer"):
            if np.isnan(storage.layers[part][arena]).any():
                raise EcotopeError(f"{call.system.name} left a NaN in the layer {part.partition('layer_')[2]!r}.")
        storage.do(Op.REFIT, arena)
    except EcotopeError as error:
        raise call.system.error(str(error)) from None
