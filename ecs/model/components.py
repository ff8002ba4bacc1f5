"""Components and arena state: small typed classes whose fields live in the engine's tables."""

import dataclasses
import enum
import functools
import inspect
import math
import re
import typing
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType, MappingProxyType
from typing import Any, TypeVar, dataclass_transform

import numpy as np

from ..errors import at_caller, unknown
from .genes import Gene, check_references, declared_gene

T = TypeVar("T")

Id = int
"""The type of a field that refers to another entity. 0 refers to none."""


class Blob:
    """The type of a field that holds any number of floats, which may differ from entity to entity."""

    values: np.ndarray
    shared: np.ndarray

    if typing.TYPE_CHECKING:

        def resize(self, length: int) -> None: ...
        def assign(self, values: np.ndarray) -> None: ...
        def borrow(self, values: np.ndarray) -> None: ...


BLOB = np.dtype([("address", np.int64), ("length", np.int32), ("owned", np.int32)])
_SCALARS: dict[Any, Any] = {float: np.float64, int: np.int64, bool: np.bool_}
_SCALARS |= {t: t for t in (np.float32, np.float64, np.int8, np.int16, np.int32, np.int64, np.uint8, np.bool_)}


@dataclass(frozen=True)
class Field:
    """One field of a component, as the tables store it."""

    name: str
    dtype: np.dtype
    shape: tuple[int, ...] = ()
    members: type[enum.Enum] | None = None
    gene: Gene | None = None
    per_life: bool = False
    from_mate: str | None = None

    @property
    def size(self) -> int:
        return self.dtype.itemsize * math.prod(self.shape)


def array(*shape: Any, default: float = 0, dtype: Any = float) -> Any:
    """The default of a fixed-length array field: `rays: np.ndarray = array(16)`. A shape may be a tuple."""
    shape = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape
    if not (shape and all(isinstance(n, int | np.integer) and n > 0 for n in shape) and dtype in _SCALARS):
        raise at_caller(
            "array() takes whole lengths of at least 1, and a dtype of float, int, bool or a numpy number, as in "
            "array(2, 16, dtype=int)."
        )
    stored = np.dtype(_SCALARS[dtype])
    return dataclasses.field(
        default_factory=lambda: np.full(shape, default, stored), metadata={"array": (stored, shape)}
    )


def per_life(default: Any) -> Any:
    """The default of a field that is not inherited: a child of `breed` starts with its kind's value.

    `meals: int = per_life(0)`, or `visited: np.ndarray = per_life(array(8))`.
    """
    field = default if isinstance(default, dataclasses.Field) else dataclasses.field(default=default)
    if field.metadata.keys() & {"gene", "from_mate"}:
        raise at_caller("a gene is inherited, as is a from_mate() field, so it cannot be per_life(). Choose one.")
    field.metadata = MappingProxyType({**field.metadata, "per_life": True})
    return field


def from_mate(source: str, default: Any = None) -> Any:
    """The default of a field in which a child of `breed(mate)` finds its mate's value of the field `source`.

    It is for inheritance of your own, and outlasts the mate. A child without a mate has `default`, or zero.
    """
    field = default if isinstance(default, dataclasses.Field) else dataclasses.field(default=default)
    if field.metadata.keys() & {"gene", "per_life"}:
        raise at_caller("a field that is from_mate() cannot be a gene() or per_life() as well. Choose one.")
    field.metadata = MappingProxyType({**field.metadata, "from_mate": source})
    return field


def _declare(role: str, channels: str | None = None) -> Callable[[Any], Any]:
    def declare(cls: Any) -> Any:
        refuse_unannotated(cls)
        frame: Any = inspect.currentframe()
        declarer = frame.f_back.f_back
        try:
            hints = typing.get_type_hints(cls, localns={**declarer.f_globals, **declarer.f_locals})
        except NameError as error:
            raise at_caller(f"an annotation of {cls.__name__} is not defined yet: {error}.") from None
        for name in inspect.get_annotations(cls):
            if not hasattr(cls, name) and name in hints:
                setattr(cls, name, _zero(hints[name]))
            if isinstance(field := getattr(cls, name, None), dataclasses.Field) and field.default is None:
                field.default = _zero(hints[name])
            if isinstance(getattr(cls, name, None), np.ndarray | list):
                shape = ", ".join(map(str, np.shape(getattr(cls, name))))
                raise at_caller(f"{cls.__name__}.{name} is an array. Write `{name}: np.ndarray = array({shape})`.")
        cls = dataclass(cls)
        cls.__ecotope__ = role
        cls.__channels__ = channels
        cls.__layout__ = tuple(_field(cls, field, hints[field.name]) for field in dataclasses.fields(cls))
        _check_heredity(cls)
        return cls

    return declare


@dataclass_transform()
def component(cls: type[T]) -> type[T]:
    """Declare data that an entity can have. A field without a default starts at zero."""
    return _declare("component")(cls)


@dataclass_transform()
def sensor(cls: type[T]) -> type[T]:
    """Declare a component whose float fields are input channels."""
    return _declare("component", "inputs")(cls)


@dataclass_transform()
def actuator(cls: type[T]) -> type[T]:
    """Declare a component whose float fields are output channels."""
    return _declare("component", "outputs")(cls)


@dataclass_transform()
def state(cls: type[T]) -> type[T]:
    """Declare data that each arena has once, and that systems may write."""
    return _declare("state")(cls)


@functools.cache
def named(cls: type[T], name: str, **shapes: int | tuple[int, ...]) -> type[T]:
    """A component under another name, so that a kind can hold it twice, and perhaps with arrays of other shapes.

    `Far = named(Rays, "far", closeness=32)` is `me.far`, and `see_rays.using(rays=Far)` fills it.
    """
    if getattr(cls, "__ecotope__", None) != "component":
        raise at_caller(f"named() takes a component, sensor or actuator, and {cls!r} is none.")
    title = name.title().replace("_", "")
    if not title.isidentifier() or name_of(type(title, (), {})) != name:
        raise at_caller(f"{name!r} cannot name a component. Use lower-case words joined by underscores, like far_eye.")
    arrays = {field.name: field for field in dataclasses.fields(cls) if "array" in field.metadata}  # type: ignore[arg-type]
    members: dict[str, Any] = {"__annotations__": dict.fromkeys(shapes, np.ndarray), "__doc__": cls.__doc__}
    for field, shape in shapes.items():
        if field not in arrays:
            raise at_caller(f"{cls.__name__} has an {unknown('array field', field, arrays)}")
        start = getattr(cls(), field)
        members[field] = array(*np.atleast_1d(shape).tolist(), default=start.flat[0], dtype=start.dtype.type)
        members[field].metadata = {**arrays[field].metadata, **members[field].metadata}
    made: Any = dataclass(type(title, (cls,), {**members, "__module__": cls.__module__}))
    fields = {field.name: field for field in dataclasses.fields(made)}
    made.__layout__ = tuple(_field(made, fields[f.name], None) if f.name in shapes else f for f in made.__layout__)
    _check_heredity(made)
    return made


@dataclass(frozen=True)
class OptionalComponent:
    """A component that each entity switches on and off through its `active` field."""

    part: Any
    active: bool


def optional(part: Any, *, active: bool = False) -> OptionalComponent:
    """Give a kind a component that starts switched off. Systems that ask for it skip entities where it is off."""
    return OptionalComponent(part, active)


def name_of(cls: type) -> str:
    """The name a class goes by in attributes, keys and tables: `BodySize` is `body_size`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()


def method_of(cls: Any, name: str) -> Any:
    """A user's own method, property or class constant, which works on views as it does on instances; else None."""
    if name.startswith("__") or any(field.name == name for field in dataclasses.fields(cls)):
        return None
    member = inspect.getattr_static(cls, name)
    return member if isinstance(member, FunctionType | property | int | float) else None


def methods_of(cls: type) -> dict[str, Any]:
    return {name: member for name in dir(cls) if (member := method_of(cls, name)) is not None}


def declared_type(part: Any) -> type:
    """The component class of an instance, or of a live view of one."""
    return next((cls for cls in type(part).__mro__ if "__layout__" in vars(cls)), type(part))


def refuse_unannotated(cls: type) -> None:
    """A value without an annotation would silently be no field at all."""
    annotated = inspect.get_annotations(cls)
    for name, value in vars(cls).items():
        is_value = not callable(value) and not isinstance(value, property | staticmethod | classmethod)
        if is_value and not name.startswith("_") and name not in annotated:
            kind = type(value).__name__ if type(value) in (int, float, bool, str) else "float"
            raise at_caller(f"{cls.__name__}.{name} has no annotation. Write `{name}: {kind} = ...`.")


def _zero(hint: Any) -> Any:
    if inspect.isclass(hint) and issubclass(hint, enum.Enum):
        return next(iter(hint))
    return hint(0) if hint in _SCALARS else None


def _field(cls: type, field: dataclasses.Field[Any], hint: Any) -> Field:
    where = f"{cls.__name__}.{field.name}"
    if field.name.startswith("_") or field.name == "active":
        raise at_caller(f"{where}: `active` and names that start with an underscore belong to the engine. Rename it.")
    if "array" in field.metadata:
        made = Field(field.name, *field.metadata["array"])
    elif hint is Blob:
        if getattr(cls, "__ecotope__", None) == "state":
            raise at_caller(f"{where}: only a component can have a Blob. Use `np.ndarray = array(n)`.")
        made = Field(field.name, BLOB)
    elif inspect.isclass(hint) and issubclass(hint, enum.Enum):
        if not all(isinstance(member.value, int) for member in hint):
            raise at_caller(f"{where}: the members of {hint.__name__} must be whole numbers. Use enum.auto().")
        made = Field(field.name, np.dtype(np.int64), members=hint)
    elif hint in _SCALARS:
        made = Field(field.name, np.dtype(_SCALARS[hint]))
    else:
        raise at_caller(
            f"{where} is a {getattr(hint, '__name__', hint)}, which tables cannot store. Use float, int, bool, an "
            "enum, Id or `np.ndarray = array(n)`; other Python objects can live in a plain esper component."
        )
    if getattr(cls, "__channels__", None) and made.dtype != np.float64:
        raise at_caller(f"{where}: channels are floats. Annotate it as float.")
    if "per_life" in field.metadata and hint is Blob:
        raise at_caller(f"{where}: a Blob cannot be per_life(). Resize it to 0 in the child instead.")
    marks = field.metadata
    gene = declared_gene(where, field, made.dtype, made.shape, made.members) if "gene" in marks else None
    return dataclasses.replace(made, gene=gene, per_life="per_life" in marks, from_mate=marks.get("from_mate"))


def _check_heredity(cls: Any) -> None:
    """Refuse a field that names another which does not fit."""
    fields = {field.name: field for field in cls.__layout__}
    check_references(cls.__name__, {name: field.gene for name, field in fields.items() if field.gene})
    for field in (field for field in fields.values() if field.from_mate is not None):
        where = f"{cls.__name__}.{field.name}"
        if (source := fields.get(field.from_mate)) is None:
            raise at_caller(f"{where} names an {unknown(f'field of {cls.__name__}', field.from_mate, fields)}")
        if (source.dtype, source.shape, source.members) != (field.dtype, field.shape, field.members):
            raise at_caller(f"{where} holds a mate's {source.name}, so it must have the same type and shape.")
