"""Settings: typed, read-only groups of values that change without a recompile."""

import dataclasses
import enum
import inspect
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, dataclass_transform, get_args, get_origin

import pydantic

from ..errors import EcotopeError, unknown
from ..files import read_text, too_deep
from .components import refuse_unannotated

T = TypeVar("T")

_CONFIG = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, validate_default=True, defer_build=True)
_INT64 = range(-(2**63), 2**63)


def setting(default: T, *, min: float | None = None, max: float | None = None, doc: str | None = None) -> T:
    """A default with inclusive bounds, and a description for `ecotope list`."""
    return pydantic.Field(default=default, ge=min, le=max, description=doc)


@dataclass_transform(frozen_default=True)
def settings(cls: type[T]) -> type[T]:
    """Declare a group of settings. A `__post_init__` may raise ValueError to refuse a combination."""
    if not hasattr(cls, "step"):  # brain families carry class attributes of their own
        refuse_unannotated(cls)
    group: Any = cls
    validator: Any = classmethod(_explain_refusal)
    group._explain_refusal = pydantic.model_validator(mode="wrap")(validator)
    group = pydantic.dataclasses.dataclass(cls, frozen=True, config=_CONFIG)
    group.__ecotope__ = "settings"
    return group


class _Refusal(EcotopeError):
    """A value that a group does not take. `problem` is what follows the name of the group."""

    def __init__(self, group: str, problem: str) -> None:
        super().__init__(group, problem)
        self.problem = problem

    def __str__(self) -> str:
        return "".join(self.args)


def _explain_refusal(cls: Any, values: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        group = validate(values)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
        names = [field.name for field in dataclasses.fields(cls)]
        place = problem["loc"][0] if problem["loc"] else None
        name = names[place] if isinstance(place, int) and place < len(names) else place
        if problem["type"] == "unexpected_keyword_argument":
            raise _Refusal(cls.__name__, f": {unknown('setting', str(name), names)}") from None
        if problem["type"] == "missing":
            raise _Refusal(cls.__name__, f".{name} has no value. Give it a default.") from None
        where = f".{name} cannot be {problem['input']!r}" if name in names else ""
        raise _Refusal(cls.__name__, f"{where}: {reason}.") from None
    for name, value in vars(group).items():
        if type(value) is int and value not in _INT64:
            raise _Refusal(cls.__name__, f".{name} cannot be {value}: it does not fit in 64 bits.")
    return group


def is_settings(thing: object) -> bool:
    """Whether `thing` is a group of settings, or the class of one."""
    return getattr(thing, "__ecotope__", None) == "settings"


class Settings(Mapping[str, Any]):
    """A scenario's groups of settings by name: `settings.weather.heat` or `settings["weather"].heat`."""

    def __init__(self, groups: Mapping[str, Any]) -> None:
        self._groups = dict(groups)

    def __getitem__(self, name: str) -> Any:
        return self._groups[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._groups:
            raise AttributeError(unknown("group of settings", name, self._groups))
        return self._groups[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._groups)

    def __len__(self) -> int:
        return len(self._groups)

    def __repr__(self) -> str:
        return f"Settings({self.flat()})"

    def flat(self) -> dict[str, Any]:
        """Every value by its `group.field` key, as JSON data that `override` takes back."""
        return {key: _as_data(getattr(group, name)) for key, (group, name) in self._fields().items()}

    def descriptions(self) -> dict[str, str]:
        """The `doc` of every setting, by key."""
        fields = self._fields().items()
        return {key: type(group).__pydantic_fields__[name].description or "" for key, (group, name) in fields}

    def override(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with `{"group.field": value}` applied. Values may be text, as typed on a command line."""
        if not changes:
            return self
        fields = self._fields()
        by_group: dict[str, dict[str, Any]] = {}
        for key, value in changes.items():
            if key not in fields:
                raise EcotopeError(unknown("setting", key, fields, fields))
            group, _, name = key.partition(".")
            by_group.setdefault(group, {})[name] = value
        return Settings(self._groups | {name: _replace(name, self[name], new) for name, new in by_group.items()})

    def _fields(self) -> dict[str, tuple[Any, str]]:
        return {
            f"{name}.{field.name}": (group, field.name)
            for name, group in self._groups.items()
            for field in dataclasses.fields(group)
            if field.repr  # fields that hold code are declared with repr=False
        }


def read_settings(path: str | Path) -> dict[str, Any]:
    """Read a TOML file with a table for each group into `{"group.field": value}`."""
    try:
        tables = tomllib.loads(read_text(Path(path), "settings file", limit=1 << 20))
    except ValueError as error:
        raise EcotopeError(f"the settings file {path} is not valid TOML: {error}.") from None
    except RecursionError:
        tables = None
    if tables is None or too_deep(tables):
        raise EcotopeError(f"the settings file {path} is nested too deeply. It needs only a table for each group.")
    changes: dict[str, Any] = {}
    for group, table in tables.items():
        changes |= {f"{group}.{k}": v for k, v in table.items()} if isinstance(table, dict) else {group: table}
    return changes


def names_a_path(value: Any) -> bool:
    """Whether a setting's value is or holds a Path, or an absolute path as text."""
    if isinstance(value, Mapping | list | tuple):
        return any(map(names_a_path, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, os.PathLike) or (isinstance(value, str) and os.path.isabs(value))


def _as_data(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.name.lower()
    return str(value) if isinstance(value, Path) else value


def _replace(name: str, group: Any, changes: dict[str, Any]) -> Any:
    for field, value in changes.items():
        kind = type(group).__pydantic_fields__[field].annotation
        if inspect.isclass(kind) and issubclass(kind, enum.Enum) and isinstance(value, str):
            members = {member.name.lower(): member for member in kind}
            if value.lower() not in members:
                raise EcotopeError(unknown(f"value of {name}.{field}", value, members))
            changes[field] = members[value.lower()]
        elif isinstance(value, str):
            literals = (part for part in (kind, *get_args(kind)) if get_origin(part) is Literal)
            changes[field] = next((one for part in literals for one in get_args(part) if str(one) == value), value)
        elif isinstance(value, bool) and kind in (int, float):
            raise EcotopeError(f"{name}.{field} cannot be {value!r}: it takes a number.")
    try:
        return dataclasses.replace(group, **changes)
    except _Refusal as refusal:
        raise EcotopeError(name + refusal.problem) from None
