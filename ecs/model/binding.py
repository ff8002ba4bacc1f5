"""Matching systems to a scenario: which kinds each runs on, and what each parameter is given."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import unknown
from ..views.parts import PartKey
from ..views.random import mix
from .components import name_of
from .model import Model
from .systems import Parameter, System, continues_lot

REDEFINE = "After defining a class again, run the code that defines its systems and the scenario again too."


@dataclass(frozen=True, eq=False)
class Call:
    """A system applied to one kind, or to the arena."""

    system: System
    kind: str | None
    parts: tuple[PartKey, ...]
    """What each parameter is given: a component, or a part of the header."""
    key: int
    """Keys its random streams. It comes from names, so that adding a system disturbs no other."""
    arrays: dict[str, np.ndarray]
    step: int
    """The calls of one system on several kinds, and those of a `together`, have the same number."""
    compiled: bool = True
    """Whether all calls of the step are."""
    copies: tuple[PartKey, ...] = ()
    """What is copied as the step begins, for any of its `Before` parameters."""

    @property
    def period(self) -> int | str | None:
        return self.system.period

    def wanted(self, *roles: str) -> Iterator[tuple[Parameter, PartKey]]:
        return ((p, part) for p, part in zip(self.system.parameters, self.parts, strict=True) if p.role in roles)

    def keys(self, *roles: str) -> list[PartKey]:
        return [key for key in self.parts if key.role in roles]


def bind(model: Model, steps: Sequence[Any]) -> list[Any]:
    """The steps, with each system replaced by its calls."""
    seen: Counter[str] = Counter()
    bound = []
    taken: dict[str | None, str]
    for place, step in enumerate(steps):
        if not continues_lot(steps, place):
            number, taken = place, {}
        if not isinstance(step, System):
            bound.append(step)
            continue
        if isinstance(step.period, str):
            whole = [key for key, value in model.settings.flat().items() if type(value) is int]
            if step.period not in whole:
                raise step.error(f"{step.name}.every() names an {unknown('whole-number setting', step.period, whole)}")
        for kind in _kinds(model, step):
            if kind in taken:
                raise step.error(
                    f"{taken[kind]} and {step.name} take turns together, and both run on {kind!r}. An entity has one "
                    'turn, so give each system its own kinds with .on("...").'
                )
            taken[kind] = step.name
            label = f"{step.name} {kind}"
            seen[label] += 1
            key = mix(zlib.crc32(label.encode()), seen[label])
            arrays: dict[str, np.ndarray] = {}
            parts = tuple(_part(model, step, kind, parameter, key, arrays) for parameter in step.parameters)
            bound.append(Call(step, kind, parts, key, arrays, number))
    calls = [call for call in bound if isinstance(call, Call)]
    return [_in_step(one, calls) if isinstance(one, Call) else one for one in bound]


def _in_step(call: Call, calls: Sequence[Call]) -> Call:
    step = [other for other in calls if other.step == call.step]
    copies = dict.fromkeys(key for other in step for key in other.parts if key.before)
    return replace(call, compiled=all(other.system.compiled for other in step), copies=tuple(copies))


def _kinds(model: Model, system: System) -> Sequence[str | None]:
    if system.loads:
        method, name = system.loads
        what, known = ("an unknown kind", model.rows) if method == "spawn_table" else ("unknown links", model.links)
        if name not in known:
            raise system.error(f"{system.name} is for {what}{unknown('', name, known).removeprefix('unknown ')}")
    if not system.per_entity:
        return [None]
    needed = [parameter.type for parameter in system.parameters if parameter.role == "component"]
    lacks = {kind: [cls for cls in needed if cls not in rows.components] for kind, rows in model.rows.items()}
    for kind in system.kinds:
        if kind not in lacks:
            raise system.error(f"{system.name} runs on an {unknown('kind', kind, lacks)}")
    matching = [kind for kind in dict.fromkeys(system.kinds or lacks) if not lacks[kind]]
    if len(matching) >= max(len(set(system.kinds)), 1):
        return matching
    if not lacks:
        raise system.error(f"{system.name} matches no kind, since the scenario has none. Give it `kinds=`.")
    nearest = min((kind for kind in system.kinds or lacks if lacks[kind]), key=lambda kind: len(lacks[kind]))
    names = ", ".join(cls.__name__ for cls in lacks[nearest])
    problem = f"cannot run on {nearest!r}, which" if system.kinds else f"matches no kind. The nearest, {nearest!r},"
    fix = f'Add it with extend(components={{"{nearest}": [{names}]}}).'
    if {cls.__name__ for cls in lacks[nearest]} & {cls.__name__ for cls in model.rows[nearest].components}:
        fix = f"The kind has another class of that name. {REDEFINE}"
    raise system.error(f"{system.name} {problem} lacks {names}. {fix}")


def _part(model: Model, system: System, kind: str | None, parameter: Parameter, key: int, arrays: Any) -> PartKey:
    role, name = parameter.role, system.bindings.get(parameter.name, parameter.name)
    if role in ("component", "state"):
        return PartKey(role, name_of(parameter.type))
    if role == "settings":
        return PartKey(role, settings_group(model.settings, system, kind, parameter))
    if role == "series":
        return PartKey(role, name)
    if role == "data":
        if not isinstance(name, str):
            values, name = name, f"{parameter.name}_{key % 2**32}"
            arrays[name] = np.array(values, dtype=float).ravel()
        return PartKey(role, name)
    if role in ("kind", "layer", "links"):
        known: Any = {"kind": model.rows, "layer": model.layers, "links": model.links}[role]
        if name not in known:
            raise system.error(
                f"{system.name} asks for {'an ' * (role != 'links')}{unknown(role, name, known)} "
                f"Name the parameter after the {role}, "
                f'or write {system.name}.using({parameter.name}="...").'
            )
        return PartKey(role, name, parameter.before)
    if role == "space" and model.space is None:
        raise system.error(f"{system.name} asks for the space, but there is none. Give the scenario a Grid or a Plane.")
    return PartKey(role)


def settings_group(groups: Any, system: System, kind: str | None, parameter: Parameter) -> str:
    """The group that is bound, else the one named after the parameter or the entity's kind, else the only one."""
    fitting = [name for name, group in groups.items() if isinstance(group, parameter.type)]
    if (bound := system.bindings.get(parameter.name)) is not None:
        if bound not in fitting:
            raise system.error(
                f"{system.name} asks for an {unknown(f'group of {parameter.type.__name__}', bound, fitting)}"
            )
        return bound
    if not fitting:
        raise system.error(f"{system.name} asks for an earlier class named {parameter.type.__name__}. {REDEFINE}")
    for name in (parameter.name, kind):
        if name and name in fitting:
            return name
    if len(fitting) == 1:
        return fitting[0]
    raise system.error(
        f"{system.name} could read its {parameter.type.__name__} from any of {', '.join(fitting)}. "
        f'Name the parameter after one, or write {system.name}.using({parameter.name}="...").'
    )
