"""Runs a system on whole columns, as Python."""

from typing import Any

import numpy as np

from ..compiler.table_ops import Op
from ..errors import EcotopeError
from ..model.binding import Call
from ..views.parts import PartKey
from . import editing, networks
from .columns import Columns, refuse_nan
from .storage import Storage

_LOADERS: dict[str, Any] = {
    "spawn_table": editing.spawn_table,
    "spawn_graph": networks.spawn_graph,
    "link": networks.link,
}


def run_column_system(storage: Storage, call: Call, arena: int) -> None:
    root, settings = storage.root(arena), storage.model.settings
    period = settings.flat()[call.period] if isinstance(call.period, str) else call.period
    if period is not None and (period <= 0 or root.tick % period):
        return
    storage.do(Op.SETTLE, arena)
    root._begin_python_call(call.key, storage.plan.causes.index(call.system.name))
    columns = Columns(storage, call.kind, arena) if call.kind else None

    def argument(key: PartKey) -> Any:
        match key.role:
            case "component":
                return getattr(columns, key.name)
            case "entity":
                return columns
            case "random":
                return np.random.default_rng(root._random._bits() % 2**64)
            case "settings":
                return settings[key.name]
            case "data":
                return getattr(root, str(key)).values()
            case "layer":
                cells = storage.layers[key.original][arena]
                return cells.copy() if key.before else cells
            case "kind":
                table = getattr(root, str(key))
                table._mirror(storage.table(key.name, arena)) if key.before else table._outdate()
                return table
        return getattr(root, str(key))

    result = call.system.function(*map(argument, call.parts))
    try:
        if call.system.loads:
            method, name = call.system.loads
            _LOADERS[method](storage, name, result, arena)
        if columns is not None:
            refuse_nan(columns._rows, columns._components.values(), call.system.name)
        for key in call.keys("layer"):
            if np.isnan(storage.layers[key][arena]).any():
                raise EcotopeError(f"{call.system.name} left a NaN in the layer {key.name!r}.")
        storage.do(Op.REFIT, arena)
    except EcotopeError as error:
        raise call.system.error(str(error)) from None
