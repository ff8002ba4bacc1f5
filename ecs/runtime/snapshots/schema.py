"""What a world holds, by name and type, and whether a scenario has a place for all that a snapshot holds."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...errors import EcotopeError
from ...model.components import BLOB, Field
from ...model.layers import layer_shape, number_type
from ...model.rows import RowLayout
from ..storage import Storage


def fields_of(layout: RowLayout) -> dict[str, Field]:
    return layout.named_fields | {name: Field(name, BLOB) for name in layout.blobs}


def plain_columns(layout: RowLayout) -> list[str]:
    """Those of the engine and of the components, blobs aside. The table that a row is in says whether it is alive."""
    return [name for name in layout.dtype.names or () if name not in ("alive", "inputs", "outputs", *layout.blobs)]


def describe(storage: Storage) -> dict[str, Any]:
    """For each sort of part, each one's name and the types of its fields, in words."""
    model, states = storage.model, storage.plan.states

    def types(fields: Mapping[str, Field]) -> dict[str, Any]:
        return {name: _type_of(field) for name, field in fields.items()}

    def cells(values: Any) -> dict[str, Any]:
        return types({"cells": Field("cells", np.dtype(number_type(values)), layer_shape(model.space)[:2])})

    return {
        "kind": {kind: types(fields_of(layout)) for kind, layout in model.rows.items()},
        "links": {
            name: {"source and target": (" to " if links.directed else " with ").join(links.kinds)}
            | types(links.columns)
            for name, links in model.links.items()
        },
        "layer": {name: cells(values) for name, values in model.layers.items()},
        "state": {name: types({field.name: field for field in states[name].__layout__}) for name in states},
    }


def _type_of(field: Field) -> Any:
    if field.members:
        return {member.name: member.value for member in field.members}
    return "Blob" if field.dtype == BLOB else field.dtype.name + (str(list(field.shape)) if field.shape else "")


def check_fit(name: str, saved: Mapping[str, Any], storage: Storage) -> None:
    """What is new in the scenario is welcome, and so are an enum's new members."""
    if problems := list(_misfits(saved, describe(storage))):
        raise EcotopeError(
            f"{name} does not fit this scenario: {'; '.join(problems)}. Put that back as it was. "
            "New fields, kinds, layers and links are welcome."
        )


def _misfits(saved: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    for sort, parts in saved.items():
        for part, fields in parts.items():
            if part not in now.get(sort, ()):
                yield f"it lacks the {sort} {part!r}"
                continue
            for field, was in fields.items():
                if (new := now[sort][part].get(field)) is None:
                    yield f"the {sort} {part!r} lacks the field {field}"
                elif not (
                    was.items() <= new.items() if isinstance(was, dict) and isinstance(new, dict) else was == new
                ):
                    yield f"in the {sort} {part!r}, {field} was {was} and is now {new}"
