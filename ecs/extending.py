"""The edits that `Scenario.extend` makes to a scenario's parts, which it hands over as a dict."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from .errors import at_caller, unknown
from .model.components import name_of
from .model.groups import is_settings
from .model.relations import named_relations
from .model.rows import component_type
from .model.systems import System, continues_lot, step_name, together

_ENTRIES = {
    "layers": '"name": 0.0',
    "measures": '"name": "component.field"',
    "series": '"name": mean("kind.component.field")',
}


def check_mapping(part: str, value: Any) -> None:
    if not isinstance(value, Mapping):
        entry = _ENTRIES.get(part, '"kind": ...')
        raise at_caller(f"`{part}` takes a dict, like {part}={{{entry}}}, not a {type(value).__name__}.")


def listed(things: Any) -> Sequence[Any]:
    return things if isinstance(things, list | tuple) else [things]


def named_groups(groups: Any) -> dict[str, Any]:
    pairs = groups.items() if isinstance(groups, Mapping) else ((name_of(component_type(g)), g) for g in listed(groups))
    named = {name: group() if isinstance(group, type) else group for name, group in pairs}
    for group in named.values():
        if not is_settings(group):
            raise at_caller(f"{type(group).__name__} is not a group of settings. Declare it with @settings.")
    return named


_NAMERS = {"settings": named_groups, "links": named_relations}  # these parts may be given as lists


def merge(parts: dict[str, Any], changes: Mapping[str, Any], components: Mapping[str, Sequence[Any]]) -> None:
    for name, value in changes.items():
        if name not in parts:
            raise at_caller(unknown("part of a scenario", name, [*parts, "components", "replace", "remove", "set"]))
        if isinstance(parts[name], Mapping):
            check_mapping(name, value := _NAMERS[name](value) if name in _NAMERS else value)
            parts[name] = {**parts[name], **value}
        else:
            parts[name] = (*parts[name], *listed(value)) if name in ("setup", "checks", "scales") else value
    check_mapping("components", components)
    for kind, added in components.items():
        if kind not in parts["kinds"]:
            raise at_caller(f"{unknown('kind', kind, parts['kinds'])} Add a new kind with `kinds=`.")
        parts["kinds"] = {**parts["kinds"], kind: [*parts["kinds"][kind], *listed(added)]}


def inserted(steps: Sequence[Any], added: Any, before: Any, after: Any) -> list[Any]:
    if before and after:
        raise at_caller("give `before` or `after`, not both.")
    anchor = before or after
    places = [i for i, step in enumerate(steps) if anchor and _is(step, anchor)]
    if anchor and not places:
        raise at_caller(unknown("system", _name(anchor), map(step_name, steps)))
    at = places[0] if before else places[-1] + 1 if after else len(steps)
    while continues_lot(steps, at):
        at += -1 if before else 1
    return [*steps[:at], added, *steps[at:]]


def _name(thing: Any) -> str:
    return thing if isinstance(thing, str) else getattr(thing, "__name__", None) or step_name(thing)


def _is(step: Any, wanted: Any) -> bool:
    """A system stands for all its variants unless it names kinds itself; a name, for every step of that name."""
    if isinstance(step, System) and isinstance(wanted, System):
        return step.function is wanted.function and wanted.kinds in ((), step.kinds)
    return step is wanted or type(step) is wanted or step_name(step) == wanted


def _in_place_of(step: Any, stand_in: list[Any]) -> list[Any]:
    """What replaces one of a `together` takes turns with the others."""
    if not (isinstance(step, System) and step.lot and stand_in):
        return stand_in
    return [dataclasses.replace(one, lot=step.lot) for one in together(step, *listed(stand_in[0]))[1:]]


def swap(parts: dict[str, Any], old: Any, new: Any) -> None:
    """Put `new`, or nothing, wherever `old` stands in a scenario's parts."""
    swapped = dict(parts)
    stand_in = [] if new is None else [new]
    for name in ("setup", "systems"):
        swapped[name] = tuple(
            kept for step in parts[name] for kept in (_in_place_of(step, stand_in) if _is(step, old) else [step])
        )
    swapped["checks"] = tuple(kept for check in parts["checks"] for kept in (stand_in if check is old else [check]))
    classes = {component_type(part) for kind in parts["kinds"].values() for part in kind}
    if going := {cls for cls in classes if old is cls or old == cls.__name__}:
        swapped["kinds"] = {
            name: [kept for part in kind for kept in (stand_in if component_type(part) in going else [part])]
            for name, kind in parts["kinds"].items()
        }
    named = [name for name, part in parts.items() if isinstance(part, Mapping) and name != "settings"]
    if isinstance(old, str) and new is None:
        swapped |= {name: {k: v for k, v in parts[name].items() if k != old} for name in named if old in parts[name]}
    if all(
        swapped[name] is part or (name not in named and swapped[name] == tuple(part)) for name, part in parts.items()
    ):
        known = [*map(step_name, (*parts["setup"], *parts["systems"])), *(key for name in named for key in parts[name])]
        raise at_caller(f"nothing to {'replace' if new else 'remove'}: {unknown('part', _name(old), known)}")
    parts.update(swapped)
