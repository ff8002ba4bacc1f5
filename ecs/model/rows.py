"""The rows of each kind of entity: which components it has, where their fields lie, and what they start as."""

import dataclasses
import keyword
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import at_caller
from ..views.entity import Entity
from ..views.view import size_of
from .components import BLOB, Field, OptionalComponent, name_of
from .genes import Gene
from .spaces import Position

HISTORY = ("id", "parent", "born", "stamp", "seat", "alive", "bred", "birth_cause", "death_cause")
"""What the engine keeps in every row."""


def _rank(cls: Any) -> int:
    """Position lies alike in all kinds, so that their verbs are compiled once. The inputs and the outputs follow."""
    return 0 if cls is Position else {"inputs": 1, "outputs": 2, None: 3}[cls.__channels__]


@dataclass(frozen=True)
class ComponentLayout:
    """Where one component lies in a row."""

    type: type
    defaults: Any
    fields: tuple[tuple[Field, int], ...]
    start: int
    end: int
    switch: int | None = None  # where an optional component's `active` lies
    active: bool = True

    @cached_property
    def name(self) -> str:
        return name_of(self.type)

    @cached_property
    def named_fields(self) -> dict[str, Field]:
        """Its fields as "component.field", with `active` and without blobs."""
        fields = [field for field, _ in self.fields if field.dtype != BLOB]
        fields += [] if self.switch is None else [Field("active", np.dtype(bool))]
        return {f"{self.name}.{field.name}": field for field in fields}

    def dtype(self, size: int) -> np.dtype:
        """The component's fields, within a row of `size` bytes."""
        entries = [(field.name, (field.dtype, field.shape), offset) for field, offset in self.fields]
        return record(entries + ([] if self.switch is None else [("active", np.bool_, self.switch)]), size)


def record(entries: Sequence[tuple[str, Any, int]], size: int) -> np.dtype:
    names, formats, offsets = zip(*entries, strict=True) if entries else ((), (), ())
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})


def place(defaults: Any, start: int, coordinate: type = float) -> ComponentLayout:
    """Lay out a component or a state from a word boundary."""
    fields, end = [], start
    for field in type(defaults).__layout__:
        if type(defaults) is Position:
            field = Field(field.name, np.dtype(coordinate))
        alignment = min(field.dtype.itemsize, 8)
        offset = -(-end // alignment) * alignment
        fields.append((field, offset))
        end = offset + field.size
    return ComponentLayout(type(defaults), defaults, tuple(fields), start, -(-end // 8) * 8)


def write_defaults(placement: ComponentLayout, row: np.ndarray) -> None:
    """Put a component's starting values into a row of bytes."""
    values = row.view(placement.dtype(len(row)))
    for field, _ in placement.fields:
        value = getattr(placement.defaults, field.name)
        if field.dtype == BLOB:
            continue
        try:
            values[field.name] = stored = field.members(value).value if field.members else value
            kept = values[field.name][0]
            fits = np.all(kept == stored) or (field.dtype == np.float32 and np.allclose(kept, stored))
        except (TypeError, ValueError, OverflowError):
            fits = False
        if not fits:
            raise at_caller(f"{placement.type.__name__}.{field.name} is {field.dtype}, and cannot start as {value!r}.")
    if placement.switch is not None:
        values["active"] = placement.active


def component_type(part: Any) -> type:
    """The class of a component, of its starting values, or of an optional one."""
    part = part.part if isinstance(part, OptionalComponent) else part
    return part if isinstance(part, type) else type(part)


class RowLayout:
    """The layout of one kind."""

    def __init__(self, name: str, parts: Sequence[Any], coordinate: type, mates: bool = False) -> None:
        """`coordinate` is the type of a Position's fields, and `mates` whether any system breeds with a mate."""
        self.name = name
        self.components: dict[type, ComponentLayout] = {}
        if not isinstance(parts, list | tuple):
            raise at_caller(f'a kind is a list of components, like kinds={{"{name}": [Position, Energy]}}.')
        chosen = {component_type(part): part for part in parts}
        for cls in chosen:
            self._check(cls, chosen)
        end = size_of(Entity)
        for cls in sorted(chosen, key=_rank):
            part = chosen[cls].part if isinstance(chosen[cls], OptionalComponent) else chosen[cls]
            self.components[cls] = place(part() if isinstance(part, type) else part, end, coordinate)
            end = self.components[cls].end
        self.mate: int | None = None
        """Where the id of its second parent lies. A kind that can have no use for it has no room for it."""
        if mates or any(field.gene or field.from_mate for _, field, _ in self.fields()):
            self.mate, end = end, end + 8
        for cls, part in chosen.items():
            if isinstance(part, OptionalComponent):
                self.components[cls] = dataclasses.replace(self.components[cls], switch=end, active=part.active)
                end += 1
        self.stride = -(-end // 8) * 8
        self.template = np.zeros(self.stride, np.uint8)
        for placement in self.components.values():
            write_defaults(placement, self.template)

    def _check(self, cls: Any, chosen: dict[type, Any]) -> None:
        if getattr(cls, "__ecotope__", None) != "component" or "__layout__" not in vars(cls):
            raise at_caller(f"the kind {self.name!r} lists {cls.__name__}, which is not a component. Add @component.")
        name = name_of(cls)
        if sum(name_of(other) == name for other in chosen) > 1:
            raise at_caller(f"the kind {self.name!r} has two components named {cls.__name__}. Remove or rename one.")
        if name in ("inputs", "outputs") or (hasattr(Entity, name) and name not in ("age", "born", "parent")):
            raise at_caller(f"every entity has `{name}` already, so a component cannot be named {cls.__name__}.")
        if keyword.iskeyword(name):
            raise at_caller(f"`entity.{name}` is not valid Python, so a component cannot be named {cls.__name__}.")
        if cls is Position and isinstance(chosen[cls], OptionalComponent):
            raise at_caller("Position cannot be optional.")

    def fields(self) -> Iterator[tuple[ComponentLayout, Field, int]]:
        for placement in self.components.values():
            for field, offset in placement.fields:
                yield placement, field, offset

    def channels(self, side: str) -> tuple[str, ...]:
        """The names of the kind's "inputs" or "outputs", in the order they lie in."""
        return self._channels[side]

    @cached_property
    def _channels(self) -> dict[str, tuple[str, ...]]:
        return {
            side: tuple(
                f"{placement.name}.{field.name}" + "".join(f"[{i}]" for i in index)
                for placement, field, _ in self.fields()
                if placement.type.__channels__ == side  # type: ignore[attr-defined]
                for index in np.ndindex(field.shape)
            )
            for side in ("inputs", "outputs")
        }

    @cached_property
    def channel_spans(self) -> dict[str, tuple[int, int]]:
        """The offset and number of the inputs and of the outputs."""
        inputs, outputs = len(self.channels("inputs")), len(self.channels("outputs"))
        start = self.components[Position].end if Position in self.components else size_of(Entity)
        return {"inputs": (start, inputs), "outputs": (start + 8 * inputs, outputs)}

    @cached_property
    def blobs(self) -> dict[str, int]:
        return {f"{part.name}.{field.name}": offset for part, field, offset in self.fields() if field.dtype == BLOB}

    @cached_property
    def offsets(self) -> dict[str, int]:
        """Where each "component.field" lies."""
        return {f"{part.name}.{field.name}": offset for part, field, offset in self.fields()}

    @cached_property
    def genes(self) -> dict[str, Gene]:
        """By "component.field", in the order that they are inherited in."""
        return {name: field.gene for name, field in self.named_fields.items() if field.gene}

    @cached_property
    def dtype(self) -> np.dtype:
        """A whole row, with fields named `component.field`; `inputs` and `outputs` overlap their components."""
        slots = {name: getattr(Entity, f"_{name}") for name in HISTORY}
        entries: list[tuple[str, Any, int]] = [(name, slot.dtype, slot.offset) for name, slot in slots.items()]
        entries += [] if self.mate is None else [("mate", np.int64, self.mate)]
        entries += [(side, (np.float64, (n,)), offset) for side, (offset, n) in self.channel_spans.items()]
        for placement in self.components.values():
            fields: Any = placement.dtype(self.stride).fields
            entries += [(f"{placement.name}.{name}", dtype, offset) for name, (dtype, offset) in fields.items()]
        return record(entries, self.stride)

    @cached_property
    def named_fields(self) -> dict[str, Field]:
        """The field behind each of `columns`."""
        return {name: field for part in self.components.values() for name, field in part.named_fields.items()}

    @cached_property
    def columns(self) -> list[str]:
        """The names in `dtype` of the components' fields, blobs aside."""
        return list(self.named_fields)
